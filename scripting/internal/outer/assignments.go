package outer

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// Assignments are the outer variables that a script's hooks assign by name,
// in their own text or in that of a function which they name.
//
// A [Reach] would find more, but it is an upper bound: it includes every
// function of a table that a hook holds. A script must not be refused for a
// function that no hook calls.
type Assignments struct {
	lua     *lua51.State
	scanned map[*lua.LFunction]bool
	first   map[variable]Assignment
}

// An Assignment is a line at which a hook assigns an outer variable.
type Assignment struct {
	Hook string
	Line int
}

// NewAssignments returns an empty set for the functions of a Lua state.
func NewAssignments(state *lua51.State) *Assignments {
	return &Assignments{lua: state, scanned: map[*lua.LFunction]bool{}, first: map[variable]Assignment{}}
}

// Add finds the assignments of a hook. A value that is not a function has none.
func (a *Assignments) Add(hook string, value lua.LValue) {
	for pending := []lua.LValue{value}; len(pending) > 0; pending = pending[1:] {
		closure, isFunction := pending[0].(*lua.LFunction)
		if !isFunction || a.scanned[closure] {
			continue
		}
		a.scanned[closure] = true
		tree, hasText := a.lua.Source(closure)
		if !hasText {
			continue
		}
		for _, u := range usesIn(closure, tree) {
			if u.role != assigned {
				pending = append(pending, u.value)
			} else if _, known := a.first[u.variable]; !known {
				a.first[u.variable] = Assignment{Hook: hook, Line: u.expr.Line()}
			}
		}
	}
}

// Find returns the first of the constants that a hook assigns, or nil.
func (a *Assignments) Find(constants *Constants) (*Constant, Assignment) {
	for i := range constants.list {
		constant := &constants.list[i]
		if assignment, ok := a.first[constant.place.variable]; ok {
			return constant, assignment
		}
	}
	return nil, Assignment{}
}
