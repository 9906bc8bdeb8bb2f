package lua51

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// openString opens the string library, and returns the metatable of strings.
func (s *State) openString() (meta *lua.LTable) {
	library := s.openLibrary("string", builtins{
		"byte":    stringByte,
		"char":    stringChar,
		"find":    s.stringFind,
		"format":  stringFormat,
		"gmatch":  s.stringGMatch,
		"gsub":    s.stringGSub,
		"len":     stringLen,
		"lower":   stringLower,
		"match":   s.stringMatch,
		"rep":     stringRep,
		"reverse": stringReverse,
		"sub":     stringSub,
		"upper":   stringUpper,
	})
	// In Lua 5.1 the old name is the very same function.
	library.RawSetString("gfind", library.RawGetString("gmatch"))

	meta = s.CreateTable(0, len(arithmeticOperators)+2) // and __index and __unm
	meta.RawSetString("__index", library)
	s.SetMetatable(lua.LString(""), meta)
	return meta
}

func stringLen(l *lua.LState) int { return push(l, integer(len(stringArg(l, 1)))) }

func stringLower(l *lua.LState) int {
	text := []byte(stringArg(l, 1))
	for i, c := range text {
		text[i] = toLower(c)
	}
	return push(l, lua.LString(text))
}

func stringUpper(l *lua.LState) int {
	text := []byte(stringArg(l, 1))
	for i, c := range text {
		text[i] = toUpper(c)
	}
	return push(l, lua.LString(text))
}

// absolutePosition turns a position that may be negative, and so count from the
// end of text, into one that counts from 1.
func absolutePosition(text string, position int) int {
	if position < 0 {
		return max(position+len(text)+1, 0)
	}
	return position
}

// substring returns text from position first to last, as far as they lie in it.
func substring(text string, first, last int) string {
	first = max(absolutePosition(text, first), 1)
	last = min(absolutePosition(text, last), len(text))
	if first > last {
		return ""
	}
	return text[first-1 : last]
}

func stringSub(l *lua.LState) int {
	text := stringArg(l, 1)
	first := intArg(l, 2)
	last := optional(l, 3, intArg, -1)
	return push(l, lua.LString(substring(text, first, last)))
}

func stringByte(l *lua.LState) int {
	text := stringArg(l, 1)
	first := optional(l, 2, intArg, 1)
	last := optional(l, 3, intArg, first)
	bytes := substring(text, first, last)
	if l.GetTop()+len(bytes) > maxBuiltinValues {
		fail(l, "stack overflow (string slice too long)")
	}
	for i := range len(bytes) {
		l.Push(integer(int(bytes[i])))
	}
	return len(bytes)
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
	// Capping the count keeps the size from overflowing.
	count := int(min(numberArg(l, 2), MaxMemory))
	if count <= 0 {
		return push(l, lua.LString(""))
	}
	checkSize(len(text) * count)
	return push(l, lua.LString(strings.Repeat(text, count)))
}

func stringReverse(l *lua.LState) int {
	text := []byte(stringArg(l, 1))
	slices.Reverse(text)
	return push(l, lua.LString(text))
}

// join joins n parts. It asks for each twice, so that it can check the size of
// the result before it allocates any of it.
func join(n int, separator string, part func(i int) string) lua.LString {
	size := 0
	for i := range n {
		size += len(part(i)) + len(separator)
		checkSize(size)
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

// limitedBuilder makes a string whose size is not known in advance, within the
// memory limit.
type limitedBuilder struct{ text strings.Builder }

func (b *limitedBuilder) add(text string) {
	// Growing needs room for the old bytes and the new at once.
	checkSize(2 * (b.text.Len() + len(text)))
	b.text.WriteString(text)
}

func (b *limitedBuilder) result() lua.LString { return lua.LString(b.text.String()) }
