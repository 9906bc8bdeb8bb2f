package lua51

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func (s *State) stringLibrary() builtins {
	return builtins{
		"sub": stringSub, "byte": stringByte, "char": stringChar, "rep": stringRep, "reverse": stringReverse,
		"upper": shiftCase('a', 'A'), "lower": shiftCase('A', 'a'), "format": stringFormat,
		"find": s.stringFind, "match": s.stringMatch, "gmatch": s.stringGMatch, "gsub": s.stringGSub,
		"len": func(l *lua.LState) int { return push(l, integer(len(stringArg(l, 1)))) },
	}
}

// shiftCase changes ASCII letters only, since a Lua string is bytes.
func shiftCase(from, to byte) lua.LGFunction {
	return func(l *lua.LState) int {
		text := []byte(stringArg(l, 1))
		for i, c := range text {
			if c-from < 26 {
				text[i] = c - from + to
			}
		}
		return push(l, lua.LString(text))
	}
}

// join joins n parts. It asks for each twice: first to learn the size.
func join(n int, separator string, part func(i int) string) lua.LString {
	size := 0
	for i := range n {
		size += len(part(i)) + len(separator)
		reserve(size)
	}
	var text strings.Builder
	text.Grow(size)
	for i := range n {
		if i > 0 {
			text.WriteString(separator)
		}
		text.WriteString(part(i))
	}
	return lua.LString(text.String())
}

// fromStart turns a position that may count from the end into one that counts from 1.
func fromStart(position int, text string) int {
	if position < 0 {
		return max(position+len(text)+1, 0)
	}
	return position
}

// substring is text from first to last, as far as they lie in it.
func substring(text string, first, last int) string {
	first, last = max(fromStart(first, text), 1), min(fromStart(last, text), len(text))
	if first > last {
		return ""
	}
	return text[first-1 : last]
}

func stringSub(l *lua.LState) int {
	return push(l, lua.LString(substring(stringArg(l, 1), intArg(l, 2), optional(l, 3, intArg, -1))))
}

func stringByte(l *lua.LState) int {
	text, first := stringArg(l, 1), optional(l, 2, intArg, 1)
	text = substring(text, first, optional(l, 3, intArg, first))
	if len(text)+l.GetTop() > maxResults {
		fail(l, "stack overflow (string slice too long)")
	}
	for i := range len(text) {
		l.Push(integer(int(text[i])))
	}
	return len(text)
}

func stringChar(l *lua.LState) int {
	text := make([]byte, l.GetTop())
	for i := range text {
		c := intArg(l, i+1)
		if c < 0 || c > 255 {
			failArg(l, i+1, "invalid value")
		}
		text[i] = byte(c)
	}
	return push(l, lua.LString(text))
}

func stringRep(l *lua.LState) int {
	text := stringArg(l, 1)
	count := int(min(numberArg(l, 2), MaxMemory))
	if count <= 0 {
		return push(l, lua.LString(""))
	}
	reserve(len(text) * count)
	return push(l, lua.LString(strings.Repeat(text, count)))
}

func stringReverse(l *lua.LState) int {
	text := []byte(stringArg(l, 1))
	slices.Reverse(text)
	return push(l, lua.LString(text))
}

// builder makes a string whose size is not known in advance.
type builder struct{ strings.Builder }

func (b *builder) add(text string) {
	reserve(2 * (b.Len() + len(text))) // growing needs the old bytes and the new at once
	b.WriteString(text)
}
