package lua51

import (
	lua "github.com/yuin/gopher-lua"
)

// shortTextBytes is the size of the buffer, on the stack, in which the key of an
// outcome is usually built. A longer text moves to the heap.
const shortTextBytes = 64

// concatOperator is a whole chain of .., with the operands as its arguments.
//
// The operator groups to the right, which shows when an operand has a metamethod.
// So each pass replaces the last few values on the stack by their concatenation.
func concatOperator(l *lua.LState) int {
	if joined, ok := joinShort(l); ok {
		return push(l, joined)
	}
	for l.GetTop() > 1 {
		last := l.GetTop()
		// Find the run of strings and numbers at the end, first..last.
		first := last + 1
		for first > 1 && lua.LVCanConvToString(l.Get(first-1)) {
			first--
		}
		var joined lua.LValue
		if first < last {
			joined = join(last-first+1, "", func(i int) string { return ToString(l.Get(first + i)) })
		} else {
			first = last - 1
			joined = concatByMetamethod(l, first)
		}
		l.Replace(first, joined)
		l.SetTop(first)
	}
	return 1
}

// joinShort joins the arguments in one pass, if all are numbers or short strings.
// Their number is limited by the registers, so the result needs no checkSize.
func joinShort(l *lua.LState) (lua.LValue, bool) {
	const maxPartBytes = 256
	text := make([]byte, 0, shortTextBytes)
	for i := range l.GetTop() {
		switch v := l.Get(i + 1).(type) {
		case lua.LNumber:
			text = appendNumber(text, float64(v))
		case lua.LString:
			if len(v) > maxPartBytes {
				return nil, false
			}
			text = append(text, v...)
		default:
			return nil, false
		}
	}
	return lua.LString(text), true
}

// concatByMetamethod joins arguments n and n+1, one of which is neither a string
// nor a number.
func concatByMetamethod(l *lua.LState, n int) lua.LValue {
	left, right := l.Get(n), l.Get(n+1)
	for _, v := range []lua.LValue{left, right} {
		if handler := l.GetMetaField(v, "__concat"); handler != lua.LNil {
			return invoke(l, handler, left, right)
		}
	}
	if lua.LVCanConvToString(left) {
		failOperand(l, "concatenate", n+1)
	} else {
		failOperand(l, "concatenate", n)
	}
	return nil
}
