package litmus

import (
	"fmt"
	"regexp"
	"strings"
)

// A token is a word, a number or an operator. Its text is empty at the end of the file.
type token struct {
	text   string
	line   int
	offset int
}

// A scanner reads the tokens of a test, from its initial state on. After the
// first error it is at the end of the file, so every loop over it ends.
type scanner struct {
	file   string
	text   string // with comments blanked out
	tokens []token
	taken  token
	err    error
}

var (
	// A heading's quoted text and its Key=value lines may hold anything.
	proseOrComment = regexp.MustCompile(`"[^"]*"|(?m:^[ \t]*[A-Za-z][\w.-]*[ \t]*=.*)|\(\*|\{`)
	commentMark    = regexp.MustCompile(`\(\*|\*\)`)
	tokenText      = regexp.MustCompile(`<<|\(\*|/\\|\\/|=>|==|!=|<>|-?\w+|\S`)
)

// scan skips the heading, which ends at the first brace, and splits up the rest.
func (s *scanner) scan(text string, from int) {
	clean := []byte(text)
	line, counted, pattern := 1, 0, proseOrComment
	for s.err == nil {
		span := pattern.FindStringIndex(text[from:])
		if span == nil {
			break
		}
		start, end := from+span[0], from+span[1]
		line += strings.Count(text[counted:start], "\n")
		counted = start
		switch word := text[start:end]; {
		case word == "(*":
			end = s.commentEnd(text, start, line)
			copy(clean[start:], strings.Repeat(" ", end-start))
		case word == "<<": // what follows the test is for other tools
			end = len(text)
		case word == "{" || pattern == tokenText:
			pattern = tokenText
			s.tokens = append(s.tokens, token{word, line, start})
		}
		from = end
	}
	s.text, s.taken.line = string(clean), line
}

// commentEnd finds the end of a comment, in which others may nest.
func (s *scanner) commentEnd(text string, at, line int) int {
	for depth := 0; ; {
		span := commentMark.FindStringIndex(text[at:])
		if span == nil {
			s.fail(line, "this comment has no closing *)")
			return len(text)
		}
		if text[at+span[0]] == '(' {
			depth++
		} else {
			depth--
		}
		if at += span[1]; depth == 0 {
			return at
		}
	}
}

func (s *scanner) fail(line int, format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("%s:%d: %s", s.file, line, fmt.Sprintf(format, args...))
	}
	s.tokens = nil
}

// peek returns the token n places ahead.
func (s *scanner) peek(n int) token {
	if n >= len(s.tokens) {
		return token{line: s.taken.line, offset: len(s.text)}
	}
	return s.tokens[n]
}

func (s *scanner) done() bool { return len(s.tokens) == 0 }

func (s *scanner) take() token {
	if s.done() {
		return s.peek(0)
	}
	s.taken, s.tokens = s.tokens[0], s.tokens[1:]
	return s.taken
}

// at reports whether the next token is one of the words, in any letter case.
func (s *scanner) at(words ...string) bool {
	for _, word := range words {
		if strings.EqualFold(s.peek(0).text, word) {
			return true
		}
	}
	return false
}

func (s *scanner) accept(words ...string) bool {
	ok := s.at(words...)
	if ok {
		s.take()
	}
	return ok
}

func (s *scanner) expect(word string) {
	if !s.accept(word) {
		s.unexpected(word)
	}
}

func (s *scanner) unexpected(want string) {
	if next := s.peek(0); s.done() {
		s.fail(next.line, "expected %s, but the file ends", want)
	} else {
		s.fail(next.line, "expected %s, but found %.40q", want, next.text)
	}
}

// since returns, on one line, the text from a token to the last one taken.
func (s *scanner) since(first token) string {
	end := max(first.offset, s.taken.offset+len(s.taken.text))
	return strings.Join(strings.Fields(s.text[first.offset:end]), " ")
}
