package lua51

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// This file has the builtins that take a pattern. A match is subject[start:end].

// patternSpecials are the characters without which a pattern is plain text.
const patternSpecials = "^$*+?.([%-"

// captureValue returns capture i of a match. A pattern without captures has the
// whole match as its first.
func (m *matcher) captureValue(i, start, end int) lua.LValue {
	if i == 0 && len(m.captures) == 0 {
		return lua.LString(m.subject[start:end])
	}
	if i >= len(m.captures) {
		fail(m.l, "invalid capture index")
	}
	c := m.captures[i]
	switch c.end {
	case unclosedCapture:
		fail(m.l, "unfinished capture")
	case positionCapture:
		return integer(c.start + 1)
	}
	return lua.LString(m.subject[c.start:c.end])
}

// pushCaptures pushes the captures of a match, or else the whole match, and
// returns how many values that is.
func (m *matcher) pushCaptures(start, end int) int {
	count := max(len(m.captures), 1)
	for i := range count {
		m.l.Push(m.captureValue(i, start, end))
	}
	return count
}

// startArg returns the offset at which find and match begin.
func (m *matcher) startArg() int {
	position := absolutePosition(m.subject, optional(m.l, 3, intArg, 1))
	return min(max(position-1, 0), len(m.subject))
}

func (s *State) stringFind(l *lua.LState) int {
	m := s.newMatcher(l)
	from := m.startArg()
	if plain := l.ToBool(4) || !strings.ContainsAny(m.pattern, patternSpecials); plain {
		text := stringArg(l, 2) // Unlike m.pattern, it goes on past a zero byte.
		offset := strings.Index(m.subject[from:], text)
		if offset < 0 {
			return push(l, lua.LNil)
		}
		start := from + offset
		return push(l, integer(start+1), integer(start+len(text)))
	}
	anchored := m.cutAnchor()
	start, end := m.search(from, anchored)
	if end == noMatch {
		return push(l, lua.LNil)
	}
	results := push(l, integer(start+1), integer(end))
	if len(m.captures) > 0 {
		results += m.pushCaptures(start, end)
	}
	return results
}

func (s *State) stringMatch(l *lua.LState) int {
	m := s.newMatcher(l)
	from := m.startArg()
	anchored := m.cutAnchor()
	start, end := m.search(from, anchored)
	if end == noMatch {
		return push(l, lua.LNil)
	}
	return m.pushCaptures(start, end)
}

// afterMatch returns where the search for the next match begins. It steps past an
// empty match, which would otherwise be found for ever.
func afterMatch(start, end int) int { return max(end, start+1) }

func (s *State) stringGMatch(l *lua.LState) int {
	m := s.newMatcher(l)
	from := 0
	iterator := func(l *lua.LState) int {
		// The last call may have been on another thread, or have ended in an error.
		m.l = l
		m.depth = 0
		start, end := m.search(from, false)
		if end == noMatch {
			return 0
		}
		from = afterMatch(start, end)
		return m.pushCaptures(start, end)
	}
	return push(l, l.NewFunction(iterator))
}

func (s *State) stringGSub(l *lua.LState) int {
	m := s.newMatcher(l)
	limit := optional(l, 4, intArg, len(m.subject)+1)
	replacement := l.Get(3)
	switch replacement.Type() {
	case lua.LTString, lua.LTNumber, lua.LTFunction, lua.LTTable:
	default:
		failArg(l, 3, "string/function/table expected")
	}
	anchored := m.cutAnchor()
	if anchored {
		limit = min(limit, 1)
	}

	var text limitedBuilder
	count := 0
	from := 0   // where the next search begins
	copied := 0 // how much of the subject text accounts for
	for count < limit {
		start, end := m.search(from, anchored)
		if end == noMatch {
			break
		}
		text.add(m.subject[copied:start])
		m.addReplacement(&text, replacement, start, end)
		copied = end
		from = afterMatch(start, end)
		count++
	}
	text.add(m.subject[copied:])
	return push(l, text.result(), integer(count))
}

// addReplacement adds to text what gsub puts in the place of a match.
func (m *matcher) addReplacement(text *limitedBuilder, replacement lua.LValue, start, end int) {
	m.countSteps(1)
	var value lua.LValue
	switch replacement.Type() {
	case lua.LTFunction:
		m.l.Push(replacement)
		args := m.pushCaptures(start, end)
		value = callPushed(m.l, args)
	case lua.LTTable:
		value = m.l.GetTable(replacement, m.captureValue(0, start, end))
	default:
		m.addExpansion(text, ToString(replacement), start, end)
		return
	}
	if lua.LVIsFalse(value) { // The match stays as it is.
		text.add(m.subject[start:end])
		return
	}
	valueText, ok := asString(value)
	if !ok {
		fail(m.l, "invalid replacement value (a %s)", value.Type())
	}
	text.add(valueText)
}

// addExpansion adds a replacement string to text, with captures in place of %0 to %9.
func (m *matcher) addExpansion(text *limitedBuilder, replacement string, start, end int) {
	for replacement != "" {
		m.countSteps(1)
		plain, rest, found := strings.Cut(replacement, "%")
		text.add(plain)
		if !found {
			return
		}
		if rest == "" {
			text.add("\x00") // After a final %, Lua reads the C string's terminator.
			return
		}
		switch escaped := rest[0]; {
		case escaped == '0':
			text.add(m.subject[start:end])
		case isDigit(escaped):
			text.add(ToString(m.captureValue(captureIndex(escaped), start, end)))
		default:
			text.add(rest[:1])
		}
		replacement = rest[1:]
	}
}
