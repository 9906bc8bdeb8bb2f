package lua51

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/base/luamath"
)

const arithmetic = "perform arithmetic on"

// operators are the Go functions that mended code calls in place of the
// interpreter's own instructions.
type operators struct {
	arithmetic  map[string]*lua.LFunction
	concat      *lua.LFunction
	length      *lua.LFunction
	bound       *lua.LFunction
	builder     *lua.LFunction
	environment *lua.LFunction
}

// newOperator makes a function without an environment, by which callerAt knows
// that the script did not write the call.
func newOperator(fn lua.LGFunction) *lua.LFunction { return &lua.LFunction{IsG: true, GFunction: fn} }

func (s *State) openOperators(stringMeta *lua.LTable) {
	s.ops = operators{
		arithmetic:  map[string]*lua.LFunction{},
		concat:      newOperator(concat),
		length:      newOperator(lengthOperator),
		bound:       newOperator(forBound),
		builder:     newOperator(newBuilder),
		environment: newOperator(func(l *lua.LState) int { return push(l, frameAt(l, 1).fn.Env) }),
	}
	// The interpreter tries a string's metamethods before its own reading of numerals, in which "010" is 8.
	stringMeta.RawSetString("__unm", newOperator(negateString))
	add := func(symbol, event string, op func(a, b float64) float64) {
		s.ops.arithmetic[symbol] = newArithmetic(event, op)
		stringMeta.RawSetString(event, s.ops.arithmetic[symbol])
	}
	add("+", "__add", func(a, b float64) float64 { return a + b })
	add("-", "__sub", func(a, b float64) float64 { return a - b })
	add("*", "__mul", func(a, b float64) float64 { return a * b })
	add("/", "__div", func(a, b float64) float64 { return a / b })
	add("%", "__mod", luamath.Mod)
	add("^", "__pow", luamath.Pow)
}

func newArithmetic(event string, op func(a, b float64) float64) *lua.LFunction {
	var self *lua.LFunction
	self = newOperator(func(l *lua.LState) int {
		a, b := l.Get(1), l.Get(2)
		x, okA := asNumber(a)
		y, okB := asNumber(b)
		if okA && okB {
			return push(l, Number(op(x, y)))
		}
		for _, v := range []lua.LValue{a, b} {
			if handler := l.GetMetaField(v, event); handler != lua.LNil && handler != self {
				return push(l, invoke(l, handler, a, b))
			}
		}
		if okA {
			failOperand(l, arithmetic, b, 1)
		}
		failOperand(l, arithmetic, a, 0)
		return 0
	})
	return self
}

func negateString(l *lua.LState) int {
	n, ok := asNumber(l.Get(1))
	if !ok {
		failOperand(l, arithmetic, l.Get(1), 0)
	}
	return push(l, lua.LNumber(-n))
}

// invoke calls fn for one result.
func invoke(l *lua.LState, fn lua.LValue, args ...lua.LValue) lua.LValue {
	l.Push(fn)
	l.Call(push(l, args...), 1)
	result := l.Get(-1)
	l.Pop(1)
	return result
}

// lengthOperator is `#`, which in Lua 5.1 ignores the __len of a table.
func lengthOperator(l *lua.LState) int {
	switch v := l.Get(1).(type) {
	case lua.LString:
		return push(l, integer(len(v)))
	case *lua.LTable:
		return push(l, integer(length(v)))
	default:
		handler := l.GetMetaField(v, "__len")
		if handler == lua.LNil {
			failOperand(l, "get length of", v, 0)
		}
		return push(l, invoke(l, handler, v))
	}
}

// forBound takes the role of a bound in a numeric for, and its value.
func forBound(l *lua.LState) int {
	n, ok := asNumber(l.Get(2))
	if !ok {
		fail(l, "'for' %s must be a number", l.Get(1))
	}
	return push(l, Number(n))
}

// newBuilder returns a function that builds the table of a long constructor.
// It takes a mask of the fields that have keys, then the fields, and returns
// itself for more. Called with nothing, it returns the table.
func newBuilder(l *lua.LState) int {
	t, items := l.CreateTable(0, 0), 0
	var self *lua.LFunction
	self = l.NewFunction(func(l *lua.LState) int {
		if l.GetTop() == 0 {
			return push(l, t)
		}
		for i, keyed := 2, l.ToInt(1); i <= l.GetTop(); i, keyed = i+1, keyed>>1 {
			if keyed&1 != 0 {
				l.RawSet(t, l.Get(i), l.Get(i+1))
				i++
			} else {
				items++
				t.RawSetInt(items, l.Get(i))
			}
		}
		return push(l, self)
	})
	return push(l, self)
}
