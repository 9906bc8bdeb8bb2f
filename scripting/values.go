package scripting

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// This file reads Lua values, and the arguments of the functions that Lua calls.
// Tables are walked with Next wherever order can show, because gopher-lua's
// ForEach has a random order.

// listItems returns the items of a table whose keys are 1 to n.
func listItems(table *lua.LTable) (items []lua.LValue, ok bool) {
	for key, item := table.Next(lua.LNil); key != lua.LNil; key, item = table.Next(key) {
		if key != lua.LNumber(len(items)+1) {
			return nil, false
		}
		items = append(items, item)
	}
	return items, true
}

// describe names a value in a message.
func describe(value lua.LValue) string {
	switch v := value.(type) {
	case lua.LString:
		return fmt.Sprintf("%.40q", string(v))
	case *lua.LTable, *lua.LFunction, *lua.LState:
		return "a " + v.Type().String()
	case *lua.LUserData:
		return "a part of the state"
	default:
		return lua51.ToString(v)
	}
}

// whole returns a Lua value that is a whole number of 64 bits.
func whole(value lua.LValue) (int64, bool) {
	number, ok := value.(lua.LNumber)
	if !ok {
		return 0, false
	}
	return compile.Whole(float64(number))
}

// takes raises an error in Lua unless the call has from least to most arguments.
func takes(l *lua.LState, least, most int, usage string) {
	if l.GetTop() < least || l.GetTop() > most {
		l.RaiseError("wrong number of arguments; write %s", usage)
	}
}

// integer returns an argument that must be a whole number. role names it in the error.
func integer(l *lua.LState, arg int, role string) int64 {
	n, ok := whole(l.Get(arg))
	if !ok {
		l.RaiseError("%s must be an integer, not %s", role, describe(l.Get(arg)))
	}
	return n
}

// atLeast is integer, for an argument with a lower bound.
func atLeast(l *lua.LState, arg int, least int64, role string) int64 {
	n := integer(l, arg, role)
	if n < least {
		l.RaiseError("%s must be at least %d, not %d", role, least, n)
	}
	return n
}

// check raises a Go error in Lua, at the line that made the call.
func check(l *lua.LState, err error) {
	if err != nil {
		l.RaiseError("%s", err.Error())
	}
}
