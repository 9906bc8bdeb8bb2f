package lua51

import (
	"math"

	lua "github.com/yuin/gopher-lua"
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

func (s *State) openOperators(stringMeta *lua.LTable) {
	s.ops = operators{
		arithmetic: map[string]*lua.LFunction{
			"+": s.binary("__add", func(a, b float64) float64 { return a + b }),
			"-": s.binary("__sub", func(a, b float64) float64 { return a - b }),
			"*": s.binary("__mul", func(a, b float64) float64 { return a * b }),
			"/": s.binary("__div", func(a, b float64) float64 { return a / b }),
			"%": s.binary("__mod", modulo),
			"^": s.binary("__pow", power),
		},
		concat:      s.NewFunction(s.concat),
		length:      s.NewFunction(lengthOperator),
		bound:       s.NewFunction(forBound),
		builder:     s.NewFunction(newBuilder),
		environment: s.NewFunction(func(l *lua.LState) int { return push(l, frameAt(l, 1).fn.Env) }),
	}
	// The interpreter tries these before its own reading of numerals, in which "010" is 8.
	stringMeta.RawSetString("__add", s.ops.arithmetic["+"])
	stringMeta.RawSetString("__sub", s.ops.arithmetic["-"])
	stringMeta.RawSetString("__unm", s.NewFunction(negateString))
}

// modulo rounds the product before it subtracts, as C does; Go may otherwise fuse the two.
func modulo(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) }

func (s *State) binary(event string, op func(a, b float64) float64) *lua.LFunction {
	var self *lua.LFunction
	self = s.NewFunction(func(l *lua.LState) int {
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

// concat is a whole chain of `..`, which groups to the right.
func (s *State) concat(l *lua.LState) int {
	if joined, ok := s.joinShort(l); ok {
		return push(l, joined)
	}
	for top := l.GetTop(); top > 1; top = l.GetTop() {
		first := top + 1
		for first > 1 && lua.LVCanConvToString(l.Get(first-1)) {
			first--
		}
		if first < top {
			l.Replace(first, join(top-first+1, "", func(i int) string { return ToString(l.Get(first + i)) }))
		} else {
			first = top - 1
			l.Replace(first, concatEvent(l, first))
		}
		l.SetTop(first)
	}
	return 1
}

// joinShort joins the arguments if they are all numbers and short strings.
func (s *State) joinShort(l *lua.LState) (lua.LValue, bool) {
	const short = 256
	text := s.scratch[:0]
	for i, top := 1, l.GetTop(); i <= top; i++ {
		switch v := l.Get(i).(type) {
		case lua.LNumber:
			text = appendNumber(text, float64(v))
		case lua.LString:
			if len(v) > short {
				return nil, false
			}
			text = append(text, v...)
		default:
			return nil, false
		}
	}
	s.scratch = text
	return lua.LString(text), true
}

// concatEvent joins arguments i and i+1 by a metamethod.
func concatEvent(l *lua.LState, i int) lua.LValue {
	a, b := l.Get(i), l.Get(i+1)
	for _, v := range []lua.LValue{a, b} {
		if handler := l.GetMetaField(v, "__concat"); handler != lua.LNil {
			return invoke(l, handler, a, b)
		}
	}
	if lua.LVCanConvToString(a) {
		i++
	}
	failOperand(l, "concatenate", l.Get(i), i-1)
	return nil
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
