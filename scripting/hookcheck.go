package scripting

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/outer"
)

// This file reads a workload's hooks, and refuses the mistakes that show in their text.

// hookFunctions reads the four hooks.
func (p *spec) hookFunctions(fields *compile.Fields) hookFunctions {
	var hooks hookFunctions
	for which, name := range hookNames {
		if function, ok := optional[*lua.LFunction](p, name, "a function"); ok {
			p.checkFieldNames(name, function, fields)
			hooks[which] = function
		}
	}
	return hooks
}

// checkAssignments refuses compiled code that reads a variable which a hook assigns.
func checkAssignments(assignments *outer.Assignments, constants *outer.Constants) error {
	constant, assignment := assignments.Find(constants)
	if constant == nil {
		return nil
	}
	return &mistake{Line: constant.Line, Message: fmt.Sprintf(
		"%s is compiled into this line as a constant, but %s assigns it on line %d; keep what changes in state (s.%[1]s)",
		constant.Name, assignment.Hook, assignment.Line)}
}

// checkStateUses refuses a hook that is sure to use s where a fresh run has none.
// A use under a condition is left to fail if it is ever reached.
func (p *spec) checkStateUses(hooks hookFunctions, fresh bool) {
	for _, which := range []hook{endOfSet, after} {
		if !fresh || hooks[which] == nil {
			continue
		}
		name := hookNames[which]
		for _, use := range p.fieldUses(hooks[which]) {
			if use.certain {
				p.failInFunction(name, &mistake{Line: use.line, Message: noOneState(name)})
			}
		}
	}
}

// noOneState is the message for a use of s in a hook that follows many fresh cycles.
func noOneState(hookName string) string {
	return "each cycle of this run has a fresh state, so " + hookName + " has no one s to use; " +
		"read it in outcome or end_of_cycle, or keep one state with fresh = false in lockstep mode"
}
