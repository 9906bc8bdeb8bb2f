package scripting

import (
	lua "github.com/yuin/gopher-lua"
)

// The model explores what follows from one program and one starting state. If
// the top level or the before hook drew a random number or read the clock, then
// another run may have another program or start, and what the model did not
// find is not impossible. This file notices such calls.

// chance notes the first call of a builtin whose result may differ from run to run.
type chance struct {
	source string // its name, or "" if there has been none
	seeded bool   // the script has called math.randomseed, so the run's seed no longer decides math.random
	// sawAddress says that tostring has shown where a value lies in memory. That is
	// harmless when printed, but is also Lua's usual way to make a seed without a clock.
	sawAddress bool
}

func (c *chance) note(builtin string) {
	if c.source == "" {
		c.source = builtin
	}
}

// take returns the first source since the last take, or "".
func (c *chance) take() string {
	source := c.source
	c.source = ""
	return source
}

// watch makes Lua's own builtins report to c. Those of the lab table call note themselves.
func (c *chance) watch(builtins map[*lua.LFunction]string) {
	always := func(*lua.LState) bool { return true }
	// Each says whether a call with the arguments on the stack depends on chance.
	dependsOnChance := map[string]func(*lua.LState) bool{
		"math.random": func(*lua.LState) bool { return !c.seeded },
		// Any other seed that is a matter of chance has been noted where it was made.
		"math.randomseed": func(*lua.LState) bool {
			c.seeded = !c.sawAddress
			return false
		},
		"tostring": func(l *lua.LState) bool {
			switch l.Get(1).(type) {
			case *lua.LTable, *lua.LFunction, *lua.LState, *lua.LUserData:
				c.sawAddress = true
			}
			return false
		},
		"os.clock":       always,
		"os.time":        func(l *lua.LState) bool { return l.Get(1) == lua.LNil },
		"os.date":        func(l *lua.LState) bool { return l.Get(2) == lua.LNil },
		"gcinfo":         always,
		"collectgarbage": func(l *lua.LState) bool { return l.Get(1) == lua.LString("count") },
	}
	for function, name := range builtins {
		depends, ok := dependsOnChance[name]
		if !ok {
			continue
		}
		original := function.GFunction
		function.GFunction = func(l *lua.LState) int {
			if depends(l) {
				c.note(name)
			}
			return original(l)
		}
	}
}

// doubtOfStart says why another run may start differently, given the sources of
// chance that the top level and the before hook called. It is "" if neither called any.
func doubtOfStart(inTopLevel, inBefore string) string {
	const consequence = ", so another run or seed may start differently"
	switch {
	case inTopLevel != "":
		return "the top level calls " + inTopLevel + consequence
	case inBefore != "":
		return "before calls " + inBefore + consequence
	default:
		return ""
	}
}
