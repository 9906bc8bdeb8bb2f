package lua51

import (
	lua "github.com/yuin/gopher-lua"
)

// This file is how builtins take arguments and return results. gopher-lua's own
// checks convert between numbers and text in Go's way, and their messages are not
// Lua's. Arguments count from 1.

// push pushes values and returns how many, so a builtin ends "return push(l, ...)".
func push(l *lua.LState, values ...lua.LValue) int {
	for _, v := range values {
		l.Push(v)
	}
	return len(values)
}

// invoke calls fn for one result.
func invoke(l *lua.LState, fn lua.LValue, args ...lua.LValue) lua.LValue {
	l.Push(fn)
	push(l, args...)
	return callPushed(l, len(args))
}

// callPushed calls the function that was pushed before that many arguments, for
// one result.
func callPushed(l *lua.LState, args int) lua.LValue {
	l.Call(args, 1)
	result := l.Get(-1)
	l.Pop(1)
	return result
}

// failArg throws an error about argument n. Like Lua, it names the builtin as the
// caller wrote it.
func failArg(l *lua.LState, n int, problem string) {
	callee := callerOperand(l, 0)
	switch callee.kind {
	case unnamed:
		callee.name = "?"
	case methodOperand:
		n-- // The caller of a method does not count self.
		if n == 0 {
			fail(l, "calling '%s' on bad self (%s)", callee.name, problem)
		}
	}
	fail(l, "bad argument #%d to '%s' (%s)", n, callee.name, problem)
}

func failArgType(l *lua.LState, n int, want string) {
	got := l.Get(n).Type().String()
	if n > l.GetTop() {
		got = "no value"
	}
	failArg(l, n, want+" expected, got "+got)
}

// anyArg reads an argument that may be nil, but must be given.
func anyArg(l *lua.LState, n int) lua.LValue {
	if n > l.GetTop() {
		failArg(l, n, "value expected")
	}
	return l.Get(n)
}

func typedArg[T lua.LValue](l *lua.LState, n int) T {
	v, ok := l.Get(n).(T)
	if !ok {
		failArgType(l, n, v.Type().String()) // Even T's zero value knows its type.
	}
	return v
}

func tableArg(l *lua.LState, n int) *lua.LTable {
	if _, isCollection := userDataValue[Collection](l.Get(n)); isCollection {
		failArg(l, n, "table expected, got a part of the state; copy it first, as in { unpack(s.list) }")
	}
	return typedArg[*lua.LTable](l, n)
}

// Collection is the Value of a userdata that pairs, ipairs, unpack and
// table.concat accept. Table returns a copy of its contents.
type Collection interface {
	Table(l *lua.LState) *lua.LTable
}

// contentsArg reads a table or a Collection, for a builtin that will not change it.
func contentsArg(l *lua.LState, n int) *lua.LTable {
	if collection, ok := userDataValue[Collection](l.Get(n)); ok {
		return collection.Table(l)
	}
	return tableArg(l, n)
}

// userDataValue returns the Go value in v, if v is a userdata that holds a T.
func userDataValue[T any](v lua.LValue) (value T, ok bool) {
	userData, ok := v.(*lua.LUserData)
	if !ok {
		return value, false
	}
	value, ok = userData.Value.(T)
	return value, ok
}

// stringArg reads a string, or the text of a number.
func stringArg(l *lua.LState, n int) string {
	text, ok := asString(l.Get(n))
	if !ok {
		failArgType(l, n, "string")
	}
	return text
}

// numberArg reads a number, or a numeral in a string.
func numberArg(l *lua.LState, n int) float64 {
	f, ok := asNumber(l.Get(n))
	if !ok {
		failArgType(l, n, "number")
	}
	return f
}

// intArg reads a number and drops its fraction. The result is kept far from the
// ends of int, so that sums of positions cannot overflow.
func intArg(l *lua.LState, n int) int {
	const limit = 1 << 60
	whole := truncate(numberArg(l, n))
	return int(min(max(whole, -limit), limit))
}

// optional reads argument n, unless it is nil or absent.
func optional[T any](l *lua.LState, n int, read func(*lua.LState, int) T, otherwise T) T {
	if l.Get(n) == lua.LNil {
		return otherwise
	}
	return read(l, n)
}
