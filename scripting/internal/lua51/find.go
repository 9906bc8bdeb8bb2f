package lua51

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// value returns capture i of the match subject[start:end]. A pattern without
// captures has the whole match as its first.
func (m *matcher) value(i, start, end int) lua.LValue {
	if i == 0 && len(m.captures) == 0 {
		return lua.LString(m.subject[start:end])
	}
	if i < len(m.captures) {
		switch c := m.captures[i]; c.end {
		case unfinished:
			fail(m.l, "unfinished capture")
		case positional:
			return integer(c.start + 1)
		}
	}
	return lua.LString(m.captured(i))
}

// pushCaptures pushes the captures of a match, at least that many, and counts them.
func (m *matcher) pushCaptures(least, start, end int) int {
	n := max(len(m.captures), least)
	for i := range n {
		m.l.Push(m.value(i, start, end))
	}
	return n
}

// initArg returns the offset at which find and match begin.
func (m *matcher) initArg() int {
	return min(max(fromStart(optional(m.l, 3, intArg, 1), m.subject)-1, 0), len(m.subject))
}

func (s *State) stringFind(l *lua.LState) int {
	m := s.newMatcher(l)
	from := m.initArg()
	if l.ToBool(4) || !strings.ContainsAny(m.pattern, "^$*+?.([%-") {
		text := stringArg(l, 2)
		if i := strings.Index(m.subject[from:], text); i >= 0 {
			return push(l, integer(from+i+1), integer(from+i+len(text)))
		}
	} else if start, end := m.search(from, m.anchor()); end != noMatch {
		return push(l, integer(start+1), integer(end)) + m.pushCaptures(0, start, end)
	}
	return push(l, lua.LNil)
}

func (s *State) stringMatch(l *lua.LState) int {
	m := s.newMatcher(l)
	if start, end := m.search(m.initArg(), m.anchor()); end != noMatch {
		return m.pushCaptures(1, start, end)
	}
	return push(l, lua.LNil)
}

func (s *State) stringGMatch(l *lua.LState) int {
	m, from := s.newMatcher(l), 0
	return push(l, l.NewFunction(func(l *lua.LState) int {
		m.l, m.depth = l, 0
		start, end := m.search(from, false)
		if end == noMatch {
			return 0
		}
		from = max(end, start+1)
		return m.pushCaptures(1, start, end)
	}))
}

func (s *State) stringGSub(l *lua.LState) int {
	m := s.newMatcher(l)
	most, anchored := optional(l, 4, intArg, len(m.subject)+1), m.anchor()
	if kind := l.Get(3).Type(); kind != lua.LTFunction && kind != lua.LTTable && !lua.LVCanConvToString(l.Get(3)) {
		failArg(l, 3, "string/function/table expected")
	}
	if anchored {
		most = min(most, 1)
	}
	var text builder
	count, copied := 0, 0
	for from := 0; count < most; count++ {
		start, end := m.search(from, anchored)
		if end == noMatch {
			break
		}
		text.add(m.subject[copied:start])
		m.replace(&text, l.Get(3), start, end)
		copied, from = end, max(end, start+1)
	}
	text.add(m.subject[copied:])
	return push(l, lua.LString(text.String()), integer(count))
}

// replace adds the replacement of the match subject[start:end] to text.
func (m *matcher) replace(text *builder, with lua.LValue, start, end int) {
	m.spend(1)
	var v lua.LValue
	switch with.Type() {
	case lua.LTFunction:
		m.l.Push(with)
		m.l.Call(m.pushCaptures(1, start, end), 1)
		v = m.l.Get(-1)
		m.l.Pop(1)
	case lua.LTTable:
		v = m.l.GetTable(with, m.value(0, start, end))
	default:
		m.expand(text, ToString(with), start, end)
		return
	}
	replacement, ok := asString(v)
	if lua.LVIsFalse(v) {
		replacement = m.subject[start:end]
	} else if !ok {
		fail(m.l, "invalid replacement value (a %s)", v.Type())
	}
	text.add(replacement)
}

// expand adds template to text, with captures in place of %0 to %9.
func (m *matcher) expand(text *builder, template string, start, end int) {
	for template != "" {
		m.spend(1)
		plain, rest, found := strings.Cut(template, "%")
		text.add(plain)
		switch {
		case !found:
		case rest == "":
			text.add("\x00") // Lua reads on, into the string's terminator
		case rest[0] == '0':
			text.add(m.subject[start:end])
		case isDigit(rest[0]):
			text.add(ToString(m.value(int(rest[0]-'1'), start, end)))
		default:
			text.add(rest[:1])
		}
		template = rest[min(1, len(rest)):]
	}
}
