// Package outer keeps track of what a script's functions use outside
// themselves: upvalues, globals and the tables that those lead to.
//
// The problem: the compiler builds the outer values that an actor reads into
// its code. A hook is ordinary Lua and can change any of them, after which the
// actor would go on with the old value and the run would count the wrong thing.
//
// The rule: after every call of a hook, each value that compiled code relies on
// is what it was at compile time, or the run fails. [Constants] records those
// values and compares them. Since end_of_cycle may run a million times a
// second, [Reach] first works out which of them it could possibly change, and
// only those are compared; usually there are none. [Assignments] finds the
// plainest cases in the text, so that they are refused before any run.
package outer

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// A variable is a place outside a function that holds one value: an upvalue,
// or else an entry of a table. A global is an entry of a function's environment.
type variable struct {
	upvalue *lua.Upvalue
	table   *lua.LTable
	key     lua.LValue
}

// variableNamed returns what a name means in a closure that does not declare it.
func variableNamed(closure *lua.LFunction, name string) variable {
	if i := slices.Index(closure.Proto.DbgUpvalues, name); i >= 0 {
		return variable{upvalue: closure.Upvalues[i]}
	}
	return variable{table: closure.Env, key: lua.LString(name)}
}

// get returns the variable's present value, without consulting any metatable.
func (v variable) get() lua.LValue {
	if v.upvalue != nil {
		return v.upvalue.Value()
	}
	return v.table.RawGet(v.key)
}

// IsUpvalue reports whether a name that a closure does not declare is a local
// of an enclosing function, as opposed to a global.
func IsUpvalue(closure *lua.LFunction, name string) bool {
	return variableNamed(closure, name).upvalue != nil
}
