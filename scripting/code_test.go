package scripting

import (
	"fmt"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// The VM fuses short patterns and the model explores every instruction, so the
// shape of the code matters, and no access to the state may come or go.
func TestCodeIsTight(t *testing.T) {
	names := map[ir.Op]string{
		ir.Move: "move", ir.Add: "add", ir.Sub: "sub", ir.Load: "load", ir.Store: "store", ir.FetchAdd: "fetchadd", ir.CAS: "cas",
		ir.Jump: "jump", ir.Branch: "branch", ir.Fail: "fail", ir.Return: "return",
	}
	for body, want := range map[string]string{
		`s.x = s.x + 2 * 3`:                                                "load add store return",
		`local _ = s.x; s.y = 1; s.y = 1`:                                  "load store store return",
		`local unused = id + 1`:                                            "return",
		`lab.increment(s.n)`:                                               "fetchadd return",
		`lab.increment(s.x, 10)`:                                           "move load add store add branch return",
		`while s.x ~= id do end`:                                           "load branch return",
		`while s.x < 3 do s.y = 1 end`:                                     "jump store load branch return",
		`if s.x == 1 and not s.flag then s.y = 1 end`:                      "load branch load branch store return",
		`assert(s.x == 0)`:                                                 "load branch fail return",
		`repeat local v = s.n:load() until s.n:cas(v, v + 1)`:              "load add cas branch return",
		`local sum = 0; for i = 1, 3 do sum = sum + s.a[i] end; s.x = sum`: "move move load add add branch store return",
		`local function set() if s.x == 1 then return true end return false end; if set() then s.y = 1 end`: "load branch store return",
	} {
		w := loadOne(t, runs.Request{Script: prelude + "return actor(function(s, id) " + body + " end)"}, Options{})
		var ops []string
		for _, in := range w.program.Actors[0].Code {
			ops = append(ops, names[in.Op])
		}
		if got := strings.Join(ops, " "); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", body, got, want)
		}
	}
}

func TestInliningIsBounded(t *testing.T) {
	for body, want := range map[string]string{
		`g(s, text); g(s, text)`: "too large to compile .* limit of",
		`g(s, text .. text)`:     "limit of 65,536 bytes",
	} {
		_, err := load(t, prelude+`local f = idle
			for _ = 1, 180 do local g = f; f = function(s, text) `+body+` end end
			return actor(function(s) f(s, "x") end)`)
		wantError(t, err, want)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, statements := range []int{1, 1000, 10000} {
		text := prelude + "return actor(function(s) " + strings.Repeat("if s.x > 0 then s.y = s.y + 1 end\n", statements) + "end)"
		b.Run(fmt.Sprint(statements), func(b *testing.B) {
			for b.Loop() {
				loadOne(b, runs.Request{Script: text}, Options{})
			}
		})
	}
}

func BenchmarkEndOfCycle(b *testing.B) {
	for name, body := range map[string]string{
		"count":  `lab.count(s.a .. "_" .. s.b .. "_" .. s.c)`,
		"locals": `local a, b, c = s.a, s.b, s.c; lab.count(a .. "_" .. b .. "_" .. c)`,
		"format": `lab.count(string.format("%d_%d_%d", s.a, s.b, s.c))`,
		"list":   `lab.count(table.concat({ s.a, s.b, s.c }, "_"))`,
		"method": `lab.count(("%s_%s_%s"):format(s.a, s.b, s.c))`,
		"text":   `lab.count(tostring(s.a) .. "_" .. tostring(s.b) .. "_" .. tostring(s.c))`,
		"table":  `local key = s.a .. "_" .. s.b .. "_" .. s.c; seen[key] = (seen[key] or 0) + 1`,
		"both":   `local key = string.format("%d_%d_%d", s.a, s.b, s.c); seen[key] = (seen[key] or 0) + 1`,
		"digits": `local key = s.a * 100 + s.b * 10 + s.c; seen[key] = (seen[key] or 0) + 1`,
		"array":  `lab.count(s.r[1] .. "_" .. s.r[2] .. "_" .. s.r[3])`,
		"record": "lab.record(s.a)",
	} {
		b.Run(name, func(b *testing.B) {
			run(b, loadOne(b, runs.Request{Settings: runs.Settings{Cycles: int64(b.N)}, Script: `local seen = {}; return {
				mode = "stress", state = { x = 0, a = 0, b = 0, c = 0, r = lab.array(3, 0) },
				actors = { function(s) s.x = 1; s.a = s.x end, function(s) s.x = 2; s.b = s.x end, function(s) s.c = s.x end },
				end_of_cycle = function(s) ` + body + ` end }`}, Options{Record: func(runs.Record) {}}))
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "cycles/s")
		})
	}
}
