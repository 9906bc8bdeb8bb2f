package lua51

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// This file matches Lua's patterns, which section 5.4.1 of the Lua 5.1 manual defines.
//
// Trap: gopher-lua's matcher lacks %f, differs in other corners, and cannot be stopped.
//
//	return ("THE (quick) fox"):find("%f[%a]%a+")  --> 13, 15
//
// The matcher backtracks over the pattern's text, with no compiling. It takes one
// item at a time in a loop. An item that it may have to undo, which is a
// repetition or a capture, instead matches the rest of the pattern by recursion.
// The invariant is that a call that fails leaves the captures as it found them.
//
// Throughout, pos is an offset in the subject and item is an offset in the pattern.

const (
	// noMatch takes the place of an offset in the subject.
	noMatch = -1

	// maxCaptures is Lua 5.1's limit.
	maxCaptures = 32

	// maxMatchDepth bounds the Go stack. Each repetition or capture takes a level.
	maxMatchDepth = 5000
)

// capture is subject[start:end], unless end is one of the constants below.
type capture struct{ start, end int }

const (
	unclosedCapture = -1 // The matcher has not reached its ")".
	positionCapture = -2 // It is "()", whose value is its position.
)

type matcher struct {
	state    *State
	l        *lua.LState
	subject  string
	pattern  string
	captures []capture
	depth    int // of calls of match
	steps    int // since the last check for a cancellation
}

// newMatcher takes its subject and pattern from the first two arguments. In Lua
// 5.1 a pattern ends at a zero byte.
func (s *State) newMatcher(l *lua.LState) *matcher {
	return &matcher{state: s, l: l, subject: stringArg(l, 1), pattern: beforeZeroByte(stringArg(l, 2))}
}

// cutAnchor removes a leading ^ from the pattern, and reports whether there was one.
func (m *matcher) cutAnchor() (anchored bool) {
	m.pattern, anchored = strings.CutPrefix(m.pattern, "^")
	return anchored
}

// search returns the bounds of the first match at or, unless anchored, after from.
// If there is none, end is noMatch.
func (m *matcher) search(from int, anchored bool) (start, end int) {
	for start = from; start <= len(m.subject); start++ {
		m.captures = m.captures[:0]
		end = m.match(start, 0)
		if end != noMatch || anchored {
			return start, end
		}
	}
	return start, noMatch
}

// countSteps counts work, so that any long match notices a cancellation.
func (m *matcher) countSteps(steps int) {
	m.steps += steps
	if m.steps > stepsPerCancelCheck {
		m.steps = 0
		m.state.checkCancelled()
	}
}

// match returns the end of a match of pattern[item:] at subject[pos:], or noMatch.
func (m *matcher) match(pos, item int) int {
	m.depth++
	if m.depth > maxMatchDepth {
		fail(m.l, "pattern too complex")
	}
	for pos != noMatch && item < len(m.pattern) {
		pos, item = m.matchItem(pos, item)
	}
	m.depth--
	return pos
}

// matchItem matches one item, or that and all the rest. It returns the offsets
// after what it matched, of which the first is noMatch if it failed.
func (m *matcher) matchItem(pos, item int) (nextPos, nextItem int) {
	m.countSteps(1)
	patternEnd := len(m.pattern)
	switch rest := m.pattern[item:]; {
	case strings.HasPrefix(rest, "()"):
		return m.openCapture(pos, item+len("()"), positionCapture), patternEnd
	case rest[0] == '(':
		return m.openCapture(pos, item+len("("), unclosedCapture), patternEnd
	case rest[0] == ')':
		return m.closeCapture(pos, item+len(")")), patternEnd
	case rest == "$":
		return posIf(pos == len(m.subject), pos), patternEnd
	case strings.HasPrefix(rest, "%b"):
		return m.matchBalanced(pos, rest[len("%b"):]), item + len("%bxy")
	case strings.HasPrefix(rest, "%f"):
		return m.matchFrontier(pos, item+len("%f"))
	case len(rest) > 1 && rest[0] == '%' && isDigit(rest[1]):
		return m.matchBackReference(pos, captureIndex(rest[1])), item + len("%1")
	}
	classEnd := m.classEnd(item)
	class := m.pattern[item:classEnd]
	if classEnd < patternEnd && strings.IndexByte("?*+-", m.pattern[classEnd]) >= 0 {
		return m.matchRepetition(pos, class, m.pattern[classEnd], classEnd+1), patternEnd
	}
	return posIf(m.hasClassAt(pos, class), pos+1), classEnd
}

func posIf(matched bool, pos int) int {
	if matched {
		return pos
	}
	return noMatch
}

// matchRepetition matches class as often as its suffix allows, and then the rest of
// the pattern, from nextItem.
func (m *matcher) matchRepetition(pos int, class string, suffix byte, nextItem int) int {
	shortest, longest := pos, len(m.subject)
	switch suffix {
	case '-':
		return m.matchFewest(pos, class, nextItem)
	case '+':
		shortest = pos + 1
	case '?':
		longest = pos + 1
	}
	// Take all that match, and then give them back one by one.
	for pos < longest && m.hasClassAt(pos, class) {
		pos++
	}
	for ; pos >= shortest; pos-- {
		end := m.match(pos, nextItem)
		if end != noMatch {
			return end
		}
	}
	return noMatch
}

// matchFewest takes one more character of class only when the rest does not match.
func (m *matcher) matchFewest(pos int, class string, nextItem int) int {
	for {
		end := m.match(pos, nextItem)
		if end != noMatch || !m.hasClassAt(pos, class) {
			return end
		}
		pos++
	}
}

// openCapture starts a capture, whose end is kind for now, and matches the rest.
func (m *matcher) openCapture(pos, nextItem, kind int) int {
	count := len(m.captures)
	if count == maxCaptures {
		fail(m.l, "too many captures")
	}
	m.captures = append(m.captures, capture{start: pos, end: kind})
	end := m.match(pos, nextItem)
	if end == noMatch {
		m.captures = m.captures[:count]
	}
	return end
}

// closeCapture ends the innermost open capture, and matches the rest.
func (m *matcher) closeCapture(pos, nextItem int) int {
	i := len(m.captures) - 1
	for i >= 0 && m.captures[i].end != unclosedCapture {
		i--
	}
	if i < 0 {
		fail(m.l, "invalid pattern capture")
	}
	m.captures[i].end = pos
	end := m.match(pos, nextItem)
	if end == noMatch {
		m.captures[i].end = unclosedCapture
	}
	return end
}

// captureIndex returns the index in captures that the digit of %1 stands for.
func captureIndex(digit byte) int { return int(digit) - '1' }

// matchBackReference matches the text of capture i again.
func (m *matcher) matchBackReference(pos, i int) int {
	if i < 0 || i >= len(m.captures) || m.captures[i].end == unclosedCapture {
		fail(m.l, "invalid capture index")
	}
	c := m.captures[i]
	if c.end == positionCapture {
		return noMatch
	}
	text := m.subject[c.start:c.end]
	m.countSteps(len(text))
	return posIf(strings.HasPrefix(m.subject[pos:], text), pos+len(text))
}

// matchBalanced matches %bxy, given the pattern from the x on.
func (m *matcher) matchBalanced(pos int, delimiters string) int {
	if len(delimiters) < 2 {
		fail(m.l, "unbalanced pattern")
	}
	opener, closer := delimiters[0], delimiters[1]
	if pos == len(m.subject) || m.subject[pos] != opener {
		return noMatch
	}
	unclosed := 1
	for i := pos + 1; i < len(m.subject); i++ {
		m.countSteps(1)
		switch m.subject[i] {
		case closer: // It comes first, for when the two are the same.
			unclosed--
			if unclosed == 0 {
				return i + 1
			}
		case opener:
			unclosed++
		}
	}
	return noMatch
}

// matchFrontier is matchItem for %f[set]. It matches no text, at a place where the
// character before is outside the set and the one after is in it.
func (m *matcher) matchFrontier(pos, setStart int) (nextPos, nextItem int) {
	if !strings.HasPrefix(m.pattern[setStart:], "[") {
		fail(m.l, "missing '[' after '%%f' in pattern")
	}
	setEnd := m.classEnd(setStart)
	set := m.pattern[setStart:setEnd]
	// Beyond each end of the subject is a zero byte.
	var before, after byte
	if pos > 0 {
		before = m.subject[pos-1]
	}
	if pos < len(m.subject) {
		after = m.subject[pos]
	}
	return posIf(!inSet(set, before) && inSet(set, after), pos), setEnd
}

// classEnd returns the end of the character class that starts at item. A class is
// a single character, a dot, % and a character, or a set in brackets.
func (m *matcher) classEnd(item int) int {
	switch m.pattern[item] {
	case '%':
		if item+1 == len(m.pattern) {
			fail(m.l, "malformed pattern (ends with '%%')")
		}
		return item + 2
	case '[':
		firstMember := item + 1
		if strings.HasPrefix(m.pattern[firstMember:], "^") {
			firstMember++
		}
		for i := firstMember; i < len(m.pattern); i++ {
			switch {
			case m.pattern[i] == '%':
				i++ // Skip what it escapes.
			case m.pattern[i] == ']' && i > firstMember: // A ] that comes first is a member.
				m.countSteps(i - item)
				return i + 1
			}
		}
		fail(m.l, "malformed pattern (missing ']')")
	}
	return item + 1
}

// hasClassAt reports whether the subject has a character of that class at pos.
func (m *matcher) hasClassAt(pos int, class string) bool {
	if pos >= len(m.subject) {
		return false
	}
	m.countSteps(len(class))
	c := m.subject[pos]
	switch class[0] {
	case '.':
		return true
	case '%':
		return inEscapeClass(class[1], c)
	case '[':
		return inSet(class, c)
	}
	return class[0] == c
}

// inSet reports whether c is in a set, which is given with its brackets.
func inSet(set string, c byte) bool {
	members, negated := strings.CutPrefix(set[1:], "^")
	closingBracket := len(members) - 1
	for i := 0; i < closingBracket; {
		var found bool
		switch {
		case members[i] == '%':
			found = inEscapeClass(members[i+1], c)
			i += len("%a")
		case i+2 < closingBracket && members[i+1] == '-':
			found = members[i] <= c && c <= members[i+2]
			i += len("a-z")
		default:
			found = members[i] == c
			i++
		}
		if found {
			return !negated
		}
	}
	return negated
}

// inEscapeClass reports whether c matches % followed by letter.
func inEscapeClass(letter, c byte) bool {
	var in bool
	switch toLower(letter) {
	case 'a':
		in = isAlpha(c)
	case 'c':
		in = isControl(c)
	case 'd':
		in = isDigit(c)
	case 'l':
		in = isLower(c)
	case 'p':
		in = isPunct(c)
	case 's':
		in = isSpace(c)
	case 'u':
		in = isUpper(c)
	case 'w':
		in = isAlnum(c)
	case 'x':
		in = isHexDigit(c)
	case 'z':
		in = c == 0
	default:
		return letter == c
	}
	if isUpper(letter) { // A capital stands for the complement.
		return !in
	}
	return in
}
