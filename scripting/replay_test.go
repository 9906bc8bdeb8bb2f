package scripting

import (
	"maps"
	"testing"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// Each script runs two sets of three cycles, in which s.n takes the values 1, 0, 1, 0, 1, 0.
func TestReplayCountsWhatCallsWould(t *testing.T) {
	type counts = map[string]int64
	const nextOf = "local k = 0; local function next() k = k + 1; return k % 3 end;"
	alternating, thirds := counts{"0": 3, "1": 3}, counts{"0": 2, "1": 2, "2": 2}
	for name, c := range map[string]struct {
		top, body string
		replayed  bool
		want      counts
	}{
		"format":            {"", `lab.count(("%d"):format(s.n))`, true, alternating},
		"own table":         {"", `local t = {}; table.insert(t, s.n); lab.count(table.concat(t))`, true, alternating},
		"helper":            {"local m = { key = function(s) return s.n end }", `lab.count(m.key(s))`, true, alternating},
		"none or two":       {"", `if s.n == 1 then lab.count("x"); lab.count("x") end`, true, counts{"x": 6}},
		"changed in a set":  {"function ended() set = 2 end; set = 1", `lab.count(set)`, true, counts{"1": 3, "2": 3}},
		"writes the state":  {"", `lab.count(s.n); s.n = 0`, true, counts{"1": 6}},
		"uses a channel":    {"", `lab.count(s.ch:trysend(1))`, true, counts{"1": 5, "0": 1}},
		"cycle":             {"", `lab.count(cycle % 3)`, false, thirds},
		"outer variable":    {nextOf, `lab.count(next())`, false, thirds},
		"outer field":       {"local t = { k = 0 }", `t.k = t.k + 1; lab.count(t.k % 3)`, false, thirds},
		"outer table":       {"local t = {}", `table.insert(t, 0); lab.count(#t % 3)`, false, thirds},
		"method":            {"local t = { k = 0 }; function t:next() self.k = self.k + 1; return self.k % 3 end", `lab.count(t:next())`, false, thirds},
		"metatable":         {nextOf + "local t = setmetatable({}, { __index = next })", `lab.count(t.k)`, false, thirds},
		"method of strings": {nextOf + "string.next = next", `lab.count((""):next())`, false, thirds},
		"random":            {"", `lab.count(math.random(1))`, false, counts{"1": 6}},
	} {
		w := loadOne(t, runs.Request{Script: c.top + `
			return { cycles = 3, threads = "1,1", state = { n = 0, ch = lab.chan(5) }, actors = { function(s) s.n = 1 - s.n end },
			end_of_set = function() if ended then ended() end end,
			end_of_cycle = function(s, cycle) ` + c.body + ` end }`}, Options{})
		res := run(t, w)
		if got, replayed := res.Counts(), w.hooks.replay.counts != nil; !maps.Equal(got, c.want) || replayed != c.replayed {
			t.Errorf("%s: counted %v, want %v; replayed is %v; %s", name, got, c.want, replayed, res.Message)
		}
	}
}
