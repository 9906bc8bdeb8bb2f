package lua51

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/base/luamath"
)

// operators are the Go functions that rewritten code calls in place of the
// interpreter's own instructions.
type operators struct {
	arithmetic      map[string]*lua.LFunction // by symbol
	concat          *lua.LFunction
	length          *lua.LFunction
	forBound        *lua.LFunction
	newTableBuilder *lua.LFunction
	environment     *lua.LFunction
}

// newOperator makes a function without an environment. Every other function has
// one, which is how isOperator tells them apart.
func newOperator(fn lua.LGFunction) *lua.LFunction { return &lua.LFunction{IsG: true, GFunction: fn} }

func isOperator(fn *lua.LFunction) bool { return fn != nil && fn.Env == nil }

var arithmeticOperators = []struct {
	symbol     string
	metamethod string
	compute    func(a, b float64) float64
}{
	{"+", "__add", func(a, b float64) float64 { return a + b }},
	{"-", "__sub", func(a, b float64) float64 { return a - b }},
	{"*", "__mul", func(a, b float64) float64 { return a * b }},
	{"/", "__div", func(a, b float64) float64 { return a / b }},
	{"%", "__mod", luamath.Mod},
	{"^", "__pow", luamath.Pow},
}

// openOperators makes the operators, and adds arithmetic to the metatable of strings.
//
// Trap: the interpreter reads a numeral in a string as Go does. But it tries the
// string's metamethods first, so these take over.
//
//	return "010" + 1  --> 9
func (s *State) openOperators(stringMeta *lua.LTable) {
	s.operators = operators{
		arithmetic:      map[string]*lua.LFunction{},
		concat:          newOperator(concatOperator),
		length:          newOperator(lengthOperator),
		forBound:        newOperator(forBoundOperator),
		newTableBuilder: newOperator(newTableBuilder),
		environment:     newOperator(callerEnvironment),
	}
	stringMeta.RawSetString("__unm", newOperator(negateString))
	for _, op := range arithmeticOperators {
		fn := newArithmeticOperator(op.metamethod, op.compute)
		s.operators.arithmetic[op.symbol] = fn
		stringMeta.RawSetString(op.metamethod, fn)
	}
}

func newArithmeticOperator(metamethod string, compute func(a, b float64) float64) *lua.LFunction {
	var self *lua.LFunction
	self = newOperator(func(l *lua.LState) int {
		left, right := l.Get(1), l.Get(2)
		x, leftIsNumber := asNumber(left)
		y, rightIsNumber := asNumber(right)
		if leftIsNumber && rightIsNumber {
			return push(l, Number(compute(x, y)))
		}
		for _, v := range []lua.LValue{left, right} {
			// A string's metamethod is this very function.
			if handler := l.GetMetaField(v, metamethod); handler != lua.LNil && handler != self {
				return push(l, invoke(l, handler, left, right))
			}
		}
		if leftIsNumber {
			failOperand(l, arithmeticAction, 2)
		} else {
			failOperand(l, arithmeticAction, 1)
		}
		return 0
	})
	return self
}

func negateString(l *lua.LState) int {
	n, ok := asNumber(l.Get(1))
	if !ok {
		failOperand(l, arithmeticAction, 1)
	}
	return push(l, lua.LNumber(-n))
}

// lengthOperator is the operator #.
//
// Trap: the interpreter obeys a table's __len, which Lua 5.1 ignores.
//
//	return #setmetatable({}, {__len = function() return 3 end})  --> 3
func lengthOperator(l *lua.LState) int {
	switch v := l.Get(1).(type) {
	case lua.LString:
		return push(l, integer(len(v)))
	case *lua.LTable:
		return push(l, integer(tableLength(v)))
	default:
		handler := l.GetMetaField(v, "__len")
		if handler == lua.LNil {
			failOperand(l, "get length of", 1)
		}
		return push(l, invoke(l, handler, v))
	}
}

// forBoundOperator takes the role of a value in a numeric for, and the value. It
// returns the value as a number.
func forBoundOperator(l *lua.LState) int {
	role, value := l.Get(1), l.Get(2)
	n, ok := asNumber(value)
	if !ok {
		fail(l, "'for' %s must be a number", role)
	}
	return push(l, Number(n))
}

// callerEnvironment returns the table that holds its caller's globals.
func callerEnvironment(l *lua.LState) int { return push(l, frameAt(l, 1).fn.Env) }
