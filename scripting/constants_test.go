package scripting

import (
	"errors"
	"fmt"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// changingScript takes a top level, what the actor reads, and a change that
// end_of_cycle makes with v = 1000 in one late cycle, and undoes with v = 1 in the next.
const changingScript = `local steps = {}; for i = 1, 500 do steps[i] = 1 end; %s
return {
  cycles = 200, state = { n = 0 },
  actors = { function(s, id) s.n = s.n + %s end },
  end_of_cycle = function(_, cycle)
    if cycle == 100 or cycle == 101 then local v = cycle == 100 and 1000 or 1; %s end
  end,
}`

func TestChangeOfAConstantForOneCycleFailsTheRun(t *testing.T) {
	const setter = "local step = 1; local function set(v) step = v end;"
	for _, c := range []struct{ name, topLevel, read, change, changed string }{
		{"element", "", "steps[id]", "steps[1] = v", "the table steps"},
		{"fixed element", "", "steps[1]", "steps[1] = v", `steps\[1\]`},
		{"alias", "local alias = steps", "steps[id]", "local t = alias; t[1] = v", "the table steps"},
		{"rawset", "", "steps[id]", "rawset(steps, 1, v)", "the table steps"},
		{"insert", "", "#steps", "if v > 1 then table.insert(steps, 1) else table.remove(steps) end", "the table steps"},
		{"nested table", "local c = { inner = { step = 1 } }", "c.inner.step", "c.inner.step = v", "c.inner.step"},
		{"row of a list", "local rows = { { step = 1 } }", "rows[id].step", "rows[1].step = v", ".*step"},
		{"key of a set", "local set = { [steps] = true }", "steps[id]", "next(set)[1] = v", "the table steps"},
		{"missing key", "local c = {}", "(c.step or 1)", "c.step = v > 1 and v or nil", "c.step"},
		{"closure in a list", setter + "local list = { set }", "step", "list[1](v)", "step"},
		{"closure in a coroutine", setter + "local co = coroutine.wrap(function(v) while true do set(v); v = coroutine.yield() end end)",
			"step", "co(v)", "step"},
		{"closure as __newindex", setter + "local t = setmetatable({}, { __newindex = function(_, _, v) set(v) end })", "step", "t.x = v", "step"},
		{"closure as __index", setter + "local t = setmetatable({}, { __index = function(_, v) set(v) end })", "step", "local _ = t[v]", "step"},
		{"closure as __call", setter + "local t = setmetatable({}, { __call = function(_, v) set(v) end })", "step", "t(v)", "step"},
		{"closure as a method of strings", setter + "function string.set(_, v) set(v) end", "step", `(""):set(v)`, "step"},
		{"closure as tostring", setter + `function tostring(v) set(v); return "" end`, "step", "print(v)", "step"},
		{"inherited entry", "local base = { step = 1 }; local c = setmetatable({}, { __index = base })", "c.step", "base.step = v", "c.step"},
		{"new metatable", "local c = {}", "(c.step or 1)", "setmetatable(c, v > 1 and { __index = { step = v } } or nil)", "the metatable of c"},
		{"new __index", "local meta = {}; local c = setmetatable({}, meta)", "(c.step or 1)",
			"meta.__index = v > 1 and { step = v } or nil", "the metatable of c"},
		{"global through _G", "step = 1", "step", "_G.step = v", "step"},
		{"global through loadstring", "step = 1", "step", `loadstring("step = " .. v)()`, "step"},
		{"environment", "step = 1; local function get() return step end", "get()",
			"setfenv(get, v > 1 and { step = v } or _G)", "the environment that holds step"},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := runScript(t, fmt.Sprintf(changingScript, c.topLevel, c.read, c.change))
			if result.Status != lab.Failed || result.Cycles() > 100 {
				t.Errorf("the run is %s after %d cycles, want it to fail after 100", result.Status, result.Cycles())
			}
			wantError(t, errors.New(result.Message), `^test.lua:\d: end_of_cycle changed `+c.changed+", which is compiled")
		})
	}
}

func TestChangeIsSeenAfterAnotherHookHandsOverTheTable(t *testing.T) {
	result := runScript(t, `local steps, target = { 1 }, {}
		return {
		  cycles = 3, threads = "1,1", state = { n = 0 },
		  actors = { function(s, id) s.n = s.n + steps[id] end },
		  end_of_cycle = function(_, cycle) target[1] = cycle == 1 and 1000 or 1 end,
		  end_of_set = function() target = steps end,
		}`)
	wantError(t, errors.New(result.Message), "end_of_cycle changed the table steps")
}

// These pass. Where the hook cannot reach a constant, none is compared after each cycle.
func TestHookThatLeavesConstantsAlone(t *testing.T) {
	for _, c := range []struct {
		name, topLevel, read, hook string
		compared                   bool
	}{
		{"own table", "local seen = {}", "steps[id]", "seen[v] = true", false},
		{"own variable", "local calls = 0", "steps[id]", "calls = calls + 1; print(calls)", false},
		{"reads the table", "local seen = {}", "steps[id]", "seen[v] = steps[cycle] + #steps", false},
		{"passes the table on", "", "steps[id]", "assert(table.concat(steps))", true},
		{"another key of the table", "local c = { step = 1 }", "c.step", "c.last = v", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := loadOne(t, runs.Request{Script: fmt.Sprintf(changingScript, c.topLevel, c.read, c.hook)}, Options{})
			if result := run(t, w); result.Status != lab.Passed || result.State["n"].Native() != int64(200) {
				t.Errorf("the run is %s with %v: %s", result.Status, result.State, result.Message)
			}
			if compared := w.script.hooks.exposed.Len() > 0; compared != c.compared {
				t.Errorf("compares constants: %v, want %v", compared, c.compared)
			}
		})
	}
}
