package lua51

import (
	lua "github.com/yuin/gopher-lua"
)

// The library has its own checks of a builtin's arguments, but they convert
// between numbers and text in Go's way, and their messages are not Lua's.

// push pushes values, and returns how many.
func push(l *lua.LState, values ...lua.LValue) int {
	for _, v := range values {
		l.Push(v)
	}
	return len(values)
}

func failArg(l *lua.LState, n int, problem string) {
	callee := operand{name: "?"}
	if _, operands := frameAt(l, 1).instruction(); len(operands) > 0 && operands[0].kind != "" {
		callee = operands[0]
	}
	if callee.kind == "method" {
		if n--; n == 0 {
			fail(l, "calling '%s' on bad self (%s)", callee.name, problem)
		}
	}
	fail(l, "bad argument #%d to '%s' (%s)", n, callee.name, problem)
}

func failType(l *lua.LState, n int, want string) {
	got := l.Get(n).Type().String()
	if n > l.GetTop() {
		got = "no value"
	}
	failArg(l, n, want+" expected, got "+got)
}

func anyArg(l *lua.LState, n int) lua.LValue {
	if n > l.GetTop() {
		failArg(l, n, "value expected")
	}
	return l.Get(n)
}

func typedArg[T lua.LValue](l *lua.LState, n int) T {
	v, ok := l.Get(n).(T)
	if !ok {
		failType(l, n, v.Type().String())
	}
	return v
}

func tableArg(l *lua.LState, n int) *lua.LTable { return typedArg[*lua.LTable](l, n) }

// Collection is the Value of a userdata that pairs, ipairs, unpack and
// table.concat accept. Table returns a copy of its contents.
type Collection interface {
	Table(l *lua.LState) *lua.LTable
}

// contentsArg reads the first argument of a builtin that only reads a table.
func contentsArg(l *lua.LState) *lua.LTable {
	if box, ok := l.Get(1).(*lua.LUserData); ok {
		if c, ok := box.Value.(Collection); ok {
			return c.Table(l)
		}
	}
	return tableArg(l, 1)
}

func stringArg(l *lua.LState, n int) string {
	text, ok := asString(l.Get(n))
	if !ok {
		failType(l, n, "string")
	}
	return text
}

func numberArg(l *lua.LState, n int) float64 {
	f, ok := asNumber(l.Get(n))
	if !ok {
		failType(l, n, "number")
	}
	return f
}

// intArg keeps far from the ends of int, so that sums of positions cannot overflow.
func intArg(l *lua.LState, n int) int {
	const far = 1 << 60
	return int(min(max(truncate(numberArg(l, n)), -far), far))
}

// optional reads argument n, unless it is nil or absent.
func optional[T any](l *lua.LState, n int, read func(*lua.LState, int) T, otherwise T) T {
	if l.Get(n) == lua.LNil {
		return otherwise
	}
	return read(l, n)
}
