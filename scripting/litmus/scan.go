package litmus

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A token is a word, a number or an operator. Its text is empty at the end of the file.
type token struct {
	text   string
	line   int
	offset int
}

// A scanner hands out the tokens of a test, from its initial state on.
//
// It keeps only the first error, and is at the end of the file from then on. So
// the parser need not check for errors as it goes: every loop over tokens ends.
type scanner struct {
	file      string
	text      string  // with its comments blanked out
	remaining []token // those not yet taken
	previous  token   // the last one taken
	err       error
}

var (
	// preambleItem matches what matters before the initial state: a comment, the
	// brace that ends the preamble, and the two things in which those mean nothing,
	// which are quoted text and Key=value lines.
	preambleItem = regexp.MustCompile(`"[^"]*"|(?m:^[ \t]*[A-Za-z][\w.-]*[ \t]*=.*)|\(\*|\{`)

	// bodyItem matches a token, a comment's start, or the << of a postscript.
	bodyItem = regexp.MustCompile(`<<|\(\*|/\\|\\/|=>|==|!=|<>|-?\w+|\S`)

	commentBracket = regexp.MustCompile(`\(\*|\*\)`)
)

// scan splits text into tokens, starting at an offset in the preamble.
func (s *scanner) scan(text string, offset int) {
	blanked := []byte(text)
	inBody := false
	line := 1
	lineCountedTo := 0
	for s.err == nil {
		pattern := preambleItem
		if inBody {
			pattern = bodyItem
		}
		match := pattern.FindStringIndex(text[offset:])
		if match == nil {
			break
		}
		start, end := offset+match[0], offset+match[1]
		line += strings.Count(text[lineCountedTo:start], "\n")
		lineCountedTo = start

		switch item := text[start:end]; {
		case item == "(*":
			end = s.commentEnd(text, start, line)
			copy(blanked[start:], strings.Repeat(" ", end-start))
		case item == "<<": // A postscript is for other tools.
			end = len(text)
		case item == "{" || inBody:
			inBody = true
			s.remaining = append(s.remaining, token{text: item, line: line, offset: start})
		}
		offset = end
	}
	s.text = string(blanked)
	s.previous.line = line // If there are no tokens, this is the line of the end of the file.
}

// commentEnd returns the end of the comment at an offset. Others may nest in it.
func (s *scanner) commentEnd(text string, offset, line int) int {
	depth := 0
	for {
		match := commentBracket.FindStringIndex(text[offset:])
		if match == nil {
			s.fail(line, "this comment has no closing *)")
			return len(text)
		}
		if text[offset+match[0]] == '(' {
			depth++
		} else {
			depth--
		}
		offset += match[1]
		if depth == 0 {
			return offset
		}
	}
}

// fail records an error, unless there already is one, and skips to the end of the file.
func (s *scanner) fail(line int, format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("%s:%d: %s", s.file, line, fmt.Sprintf(format, args...))
	}
	s.remaining = nil
}

// failExpected fails at the next token, which is not what was wanted.
func (s *scanner) failExpected(want string) {
	next := s.peek(0)
	if s.atEnd() {
		s.fail(next.line, "expected %s, but the file ends", want)
	} else {
		s.fail(next.line, "expected %s, but found %.40q", want, next.text)
	}
}

// peek returns a token without taking it. The next one is at 0.
func (s *scanner) peek(ahead int) token {
	if ahead >= len(s.remaining) {
		return token{line: s.previous.line, offset: len(s.text)}
	}
	return s.remaining[ahead]
}

func (s *scanner) take() token {
	next := s.peek(0)
	if !s.atEnd() {
		s.previous = next
		s.remaining = s.remaining[1:]
	}
	return next
}

func (s *scanner) atEnd() bool { return len(s.remaining) == 0 }

// at reports whether the next token is one of the words, in any letter case.
func (s *scanner) at(words ...string) bool {
	next := s.peek(0).text
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(next, word) })
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (s *scanner) atIdentifier() bool { return identifier.MatchString(s.peek(0).text) }

// accept takes the next token if it is one of the words, and reports whether it did.
func (s *scanner) accept(words ...string) bool {
	if !s.at(words...) {
		return false
	}
	s.take()
	return true
}

// expect takes the next token, which must be that word.
func (s *scanner) expect(word string) {
	if !s.at(word) {
		s.failExpected(word)
	}
	s.take()
}

// textSince returns, on one line, the text from a token to the last one taken.
func (s *scanner) textSince(first token) string {
	end := max(first.offset, s.previous.offset+len(s.previous.text))
	return strings.Join(strings.Fields(s.text[first.offset:end]), " ")
}
