package lua51

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxCaptures     = 32
	maxPatternDepth = 5000 // repetitions and captures, each of which takes a Go call
	noMatch         = -1
)

// capture is subject[start:end], unless end is one of these.
type capture struct{ start, end int }

const (
	unfinished = -1
	positional = -2
)

// matcher matches a Lua pattern by backtracking. The library's own matcher
// lacks %f, differs in corners, and cannot be stopped.
type matcher struct {
	state            *State
	l                *lua.LState
	subject, pattern string
	captures         []capture
	depth, steps     int
}

// newMatcher takes its subject and pattern from the first two arguments.
func (s *State) newMatcher(l *lua.LState) *matcher {
	return &matcher{state: s, l: l, subject: stringArg(l, 1), pattern: beforeZero(stringArg(l, 2))}
}

// anchor removes a leading ^ from the pattern, and reports whether there was one.
func (m *matcher) anchor() (anchored bool) {
	m.pattern, anchored = strings.CutPrefix(m.pattern, "^")
	return anchored
}

// search returns the bounds of the first match at or, unless anchored, after from.
func (m *matcher) search(from int, anchored bool) (start, end int) {
	for start = from; start <= len(m.subject); start++ {
		m.captures = m.captures[:0]
		if end = m.match(start, 0); end != noMatch || anchored {
			return start, end
		}
	}
	return start, noMatch
}

// spend counts work, so that any long match notices a cancellation.
func (m *matcher) spend(steps int) {
	if m.steps += steps; m.steps > pollEvery {
		m.steps = 0
		m.state.poll()
	}
}

// match returns the end of a match of pattern[p:] at subject[s:], or noMatch.
func (m *matcher) match(s, p int) int {
	if m.depth++; m.depth > maxPatternDepth {
		fail(m.l, "pattern too complex")
	}
	for done := false; !done && s != noMatch && p < len(m.pattern); {
		s, p, done = m.step(s, p)
	}
	m.depth--
	return s
}

// step matches the item at p, and returns the places after it. An item that
// can be matched in several ways goes on to match the rest, and is then done.
func (m *matcher) step(s, p int) (_, _ int, done bool) {
	m.spend(1)
	switch rest := m.pattern[p:]; {
	case strings.HasPrefix(rest, "()"):
		return m.open(s, p+2, positional), 0, true
	case rest[0] == '(':
		return m.open(s, p+1, unfinished), 0, true
	case rest[0] == ')':
		return m.close(s, p+1), 0, true
	case rest == "$":
		return advance(s == len(m.subject), s), 0, true
	case strings.HasPrefix(rest, "%b"):
		return m.balanced(s, rest[2:]), p + 4, false
	case strings.HasPrefix(rest, "%f"):
		return m.frontier(s, p+2)
	case len(rest) > 1 && rest[0] == '%' && isDigit(rest[1]):
		text := m.captured(int(rest[1]) - '1')
		m.spend(len(text))
		return advance(m.captures[rest[1]-'1'].end != positional && strings.HasPrefix(m.subject[s:], text), s+len(text)), p + 2, false
	}
	end := m.classEnd(p)
	class := m.pattern[p:end]
	if end == len(m.pattern) || !strings.ContainsRune("?*+-", rune(m.pattern[end])) {
		return advance(m.accepts(class, s), s+1), end, false
	}
	return m.repeat(class, s, end), 0, true
}

func advance(matched bool, s int) int {
	if matched {
		return s
	}
	return noMatch
}

// repeat matches class as often as the suffix at p allows, and then the rest.
func (m *matcher) repeat(class string, s, p int) int {
	least, most := s, len(m.subject)
	switch m.pattern[p] {
	case '-':
		for ; ; s++ {
			if end := m.match(s, p+1); end != noMatch || !m.accepts(class, s) {
				return end
			}
		}
	case '+':
		least++
	case '?':
		most = s + 1
	}
	for s < most && m.accepts(class, s) {
		s++
	}
	for ; s >= least; s-- {
		if end := m.match(s, p+1); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (m *matcher) open(s, p, kind int) int {
	n := len(m.captures)
	if n == maxCaptures {
		fail(m.l, "too many captures")
	}
	m.captures = append(m.captures, capture{s, kind})
	end := m.match(s, p)
	if end == noMatch {
		m.captures = m.captures[:n]
	}
	return end
}

func (m *matcher) close(s, p int) int {
	i := len(m.captures) - 1
	for i >= 0 && m.captures[i].end != unfinished {
		i--
	}
	if i < 0 {
		fail(m.l, "invalid pattern capture")
	}
	m.captures[i].end = s
	end := m.match(s, p)
	if end == noMatch {
		m.captures[i].end = unfinished
	}
	return end
}

// captured returns the text of capture i, for a back-reference.
func (m *matcher) captured(i int) string {
	if i < 0 || i >= len(m.captures) || m.captures[i].end == unfinished {
		fail(m.l, "invalid capture index")
	}
	c := m.captures[i]
	return m.subject[c.start:max(c.start, c.end)]
}

// balanced matches %b, given the pattern that follows it.
func (m *matcher) balanced(s int, pair string) int {
	if len(pair) < 2 {
		fail(m.l, "unbalanced pattern")
	}
	if s == len(m.subject) || m.subject[s] != pair[0] {
		return noMatch
	}
	for level := 1; s+1 < len(m.subject); {
		m.spend(1)
		switch s++; m.subject[s] {
		case pair[1]:
			if level--; level == 0 {
				return s + 1
			}
		case pair[0]:
			level++
		}
	}
	return noMatch
}

// frontier is step for %f, whose set is at p.
func (m *matcher) frontier(s, p int) (_, _ int, done bool) {
	if !strings.HasPrefix(m.pattern[p:], "[") {
		fail(m.l, "missing '[' after '%%f' in pattern")
	}
	end := m.classEnd(p)
	var before, after byte // the subject has a zero at each end
	if s > 0 {
		before = m.subject[s-1]
	}
	if s < len(m.subject) {
		after = m.subject[s]
	}
	return advance(!inSet(m.pattern[p:end], before) && inSet(m.pattern[p:end], after), s), end, false
}

// classEnd returns the end of the character class that starts at p.
func (m *matcher) classEnd(p int) int {
	switch m.pattern[p] {
	case '%':
		if p+1 == len(m.pattern) {
			fail(m.l, "malformed pattern (ends with '%%')")
		}
		return p + 2
	case '[':
		first := p + 1
		if strings.HasPrefix(m.pattern[first:], "^") {
			first++
		}
		for i := first; i < len(m.pattern); i++ {
			if m.pattern[i] == '%' {
				i++
			} else if m.pattern[i] == ']' && i > first {
				m.spend(i - p)
				return i + 1
			}
		}
		fail(m.l, "malformed pattern (missing ']')")
	}
	return p + 1
}

// accepts reports whether the subject has a character of that class at s.
func (m *matcher) accepts(class string, s int) bool {
	if s >= len(m.subject) {
		return false
	}
	m.spend(len(class))
	switch c := m.subject[s]; class[0] {
	case '.':
		return true
	case '%':
		return inClass(class[1], c)
	case '[':
		return inSet(class, c)
	default:
		return class[0] == c
	}
}

// inSet reports whether c is in a set, which is given with its brackets.
func inSet(set string, c byte) bool {
	set, negated := strings.CutPrefix(set[1:], "^")
	for i := 0; i < len(set)-1; i++ {
		found := set[i] == c
		if set[i] == '%' {
			i++
			found = inClass(set[i], c)
		} else if i+3 < len(set) && set[i+1] == '-' {
			found = set[i] <= c && c <= set[i+2]
			i += 2
		}
		if found {
			return !negated
		}
	}
	return negated
}

// inClass reports whether c matches % followed by letter.
func inClass(letter, c byte) bool {
	var in bool
	switch letter | 0x20 {
	case 'a':
		in = isAlpha(c)
	case 'c':
		in = c < ' ' || c == 0x7f
	case 'd':
		in = isDigit(c)
	case 'l':
		in = 'a' <= c && c <= 'z'
	case 'p':
		in = ' ' < c && c < 0x7f && !isAlnum(c)
	case 's':
		in = strings.IndexByte(spaces, c) >= 0
	case 'u':
		in = 'A' <= c && c <= 'Z'
	case 'w':
		in = isAlnum(c)
	case 'x':
		in = isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f'
	case 'z':
		in = c == 0
	default:
		return letter == c
	}
	return in == (letter >= 'a')
}
