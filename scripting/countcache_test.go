package scripting

import (
	"fmt"
	"maps"
	"testing"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// In six cycles, s.n takes the values 1, 0, 1, 0, 1, 0.
const alternatingScript = `%s
return {
  cycles = 6, state = { n = 0, ch = lab.chan(5) },
  actors = { function(s) s.n = 1 - s.n end },
  end_of_cycle = function(s, cycle) %s end,
}`

func TestCacheCountsWhatCallsWould(t *testing.T) {
	type counts = map[string]int64
	const counter = "local k = 0; local function next() k = k + 1; return k % 3 end;"
	alternating := counts{"0": 3, "1": 3}
	thirds := counts{"0": 2, "1": 2, "2": 2}

	for _, c := range []struct {
		name, topLevel, hook string
		want                 counts
		cachedStates         int
	}{
		{"format", "", `lab.count(("%d"):format(s.n))`, alternating, 2},
		{"own table", "", `local t = {}; table.insert(t, s.n); lab.count(table.concat(t))`, alternating, 2},
		{"helper", "local m = { key = function(s) return s.n end }", `lab.count(m.key(s))`, alternating, 2},
		{"constant table", "local names = { 0, 1 }", `lab.count(names[s.n + 1])`, alternating, 2},
		{"no key or two", "", `if s.n == 1 then lab.count("x"); lab.count("x") end`, counts{"x": 6}, 2},

		{"writes the state", "", `lab.count(s.n); s.n = 0`, counts{"1": 6}, 0},
		{"uses a channel", "", `lab.count(s.ch:trysend(1))`, counts{"1": 5, "0": 1}, 0},
		{"cycle", "", `lab.count(cycle % 3)`, thirds, 0},
		{"cycle in a closure", "", `lab.count((function() return cycle % 3 end)())`, thirds, 0},
		{"outer variable", counter, `lab.count(next())`, thirds, 0},
		{"function in a list", counter + "local list = { next }", `lab.count(list[1]())`, thirds, 0},
		{"outer field", "local t = { k = 0 }", `t.k = t.k + 1; lab.count(t.k % 3)`, thirds, 0},
		{"outer table", "local t = {}", `table.insert(t, 0); lab.count(#t % 3)`, thirds, 0},
		{"method", "local t = { k = 0 }; function t:next() self.k = self.k + 1; return self.k % 3 end", `lab.count(t:next())`, thirds, 0},
		{"metatable", counter + "local t = setmetatable({}, { __index = next })", `lab.count(t.k)`, thirds, 0},
		{"metatable of the globals", counter + "setmetatable(_G, { __index = next })", `lab.count(missing)`, thirds, 0},
		{"method of strings", counter + "string.next = next", `lab.count((""):next())`, thirds, 0},
		{"iterator", `local digits = ("120120"):gmatch(".")`, `lab.count(digits())`, thirds, 0},
		{"random", "", `lab.count(math.random(1))`, counts{"1": 6}, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := loadOne(t, runs.Request{Script: fmt.Sprintf(alternatingScript, c.topLevel, c.hook)}, Options{})
			result := run(t, w)
			if got := result.Counts(); !maps.Equal(got, c.want) {
				t.Errorf("counted %v, want %v; %s", got, c.want, result.Message)
			}
			cachedStates := 0
			if cache := w.script.hooks.cache; cache != nil {
				cachedStates = len(cache.keys)
			}
			if cachedStates != c.cachedStates {
				t.Errorf("cached %d states, want %d", cachedStates, c.cachedStates)
			}
		})
	}
}

func TestCacheEndsWhenAnotherHookRuns(t *testing.T) {
	result := runScript(t, `local set = 1
		return {
		  cycles = 3, threads = "1,1", actors = { function() end },
		  end_of_cycle = function() lab.count(set) end,
		  end_of_set = function() set = set + 1 end,
		}`)
	want := map[string]int64{"1": 3, "2": 3}
	if got := result.Counts(); !maps.Equal(got, want) {
		t.Errorf("counted %v, want %v", got, want)
	}
}

func BenchmarkEndOfCycle(b *testing.B) {
	const script = `local seen = {}
		return {
		  mode = "stress", state = { x = 0, a = 0, b = 0, c = 0, r = lab.array(3, 0) },
		  actors = { function(s) s.x = 1; s.a = s.x end, function(s) s.x = 2; s.b = s.x end, function(s) s.c = s.x end },
		  end_of_cycle = function(s) %s end,
		}`
	for name, hook := range map[string]string{
		"count":  `lab.count(s.a .. "_" .. s.b .. "_" .. s.c)`,
		"array":  `lab.count(s.r[1] .. "_" .. s.r[2] .. "_" .. s.r[3])`,
		"table":  `local key = s.a .. "_" .. s.b .. "_" .. s.c; seen[key] = (seen[key] or 0) + 1`,
		"format": `local key = string.format("%d_%d_%d", s.a, s.b, s.c); seen[key] = (seen[key] or 0) + 1`,
		"digits": `local key = s.a * 100 + s.b * 10 + s.c; seen[key] = (seen[key] or 0) + 1`,
		"record": `lab.record(s.a)`,
	} {
		b.Run(name, func(b *testing.B) {
			req := runs.Request{Script: fmt.Sprintf(script, hook), Settings: runs.Settings{Cycles: int64(b.N)}}
			run(b, loadOne(b, req, Options{Record: func(runs.Record) {}}))
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "cycles/s")
		})
	}
}
