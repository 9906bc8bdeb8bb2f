package lua51

import (
	"bufio"
	"regexp"
	"strings"

	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// closers maps each token that opens a level of syntax to the text that closes it.
var closers = map[int]string{
	'(':             ")",
	'[':             "]",
	'{':             "}",
	parse.TFunction: "end",
	parse.TIf:       "end",
	parse.TDo:       "end",
	parse.TRepeat:   "until",
}

var (
	longBracketOpener = regexp.MustCompile(`^\[=*\[`)
	numeralTail       = regexp.MustCompile(`^[\w.]+`)
	escapeSequence    = regexp.MustCompile(`(?s)\\(\d\d\d|.)`)
)

// tokenizer reads a text with gopher-lua's scanner, and follows its nesting.
type tokenizer struct {
	scanner *parse.Scanner
	lexer   parse.Lexer // The scanner needs one to keep its state in.

	// The scanner tells only lines and columns, so offset asks its readers.
	source   *strings.Reader
	buffered *bufio.Reader

	unclosed []ast.Token // the tokens that opened the current levels, innermost last
	previous ast.Token   // the last one given to track
}

func newTokenizer(text string) *tokenizer {
	source := strings.NewReader(text)
	// The scanner wraps its reader in a bufio.Reader unless it already is one.
	buffered := bufio.NewReader(source)
	return &tokenizer{scanner: parse.NewScanner(buffered, ""), source: source, buffered: buffered}
}

// offset returns how many bytes of the text have been scanned.
func (t *tokenizer) offset() int {
	return int(t.source.Size()) - t.source.Len() - t.buffered.Buffered()
}

// next returns false at the end of the text, or at something that is no token.
func (t *tokenizer) next() (ast.Token, bool) {
	token, err := t.scanner.Scan(&t.lexer)
	return token, err == nil && token.Type != parse.EOF
}

// track opens or closes a level of syntax, if the token does.
func (t *tokenizer) track(token ast.Token) {
	t.previous = token
	if _, opens := closers[token.Type]; opens {
		t.unclosed = append(t.unclosed, token)
		return
	}
	last := len(t.unclosed) - 1
	if last < 0 || token.Type == parse.TString { // The string "end" closes nothing.
		return
	}
	if token.Str == closers[t.unclosed[last].Type] {
		t.unclosed = t.unclosed[:last]
	}
}

// prescan refuses what the syntax tree would not show, such as parentheses
// nested too deep. It returns the text with the white space and comments that
// gopher-lua's scanner would misread made harmless, in the same places.
func prescan(text string) string {
	t := newTokenizer(text)
	cleaned := []byte(text)
	for {
		start := t.skipBlanks(text, cleaned)
		token, ok := t.next()
		if !ok {
			return string(cleaned)
		}
		t.track(token)
		if len(t.unclosed) > maxNesting {
			refuseNesting(token.Pos.Line)
		}
		switch {
		case token.Type == parse.TNumber:
			checkNumeral(token, text[t.offset():])
		case token.Type == parse.TString && text[start] != '[': // A long string has no escapes.
			checkEscapes(token, text[start:t.offset()])
		}
	}
}

// skipBlanks moves past white space and comments, and returns the offset of the
// next token. It overwrites in cleaned what the scanner would misread.
//
// Trap: the scanner stops at a form feed or a vertical tab, and takes a line
// comment that starts with --[= for a malformed long one.
//
//	--[= note
func (t *tokenizer) skipBlanks(text string, cleaned []byte) int {
	for {
		start := t.offset()
		end := start + 1
		comment, isComment := strings.CutPrefix(text[start:], "--")
		commentStart := start + len("--")
		switch {
		case isComment && longBracketOpener.MatchString(comment):
			end = commentStart + t.longCommentLength(comment)
		case isComment:
			end = commentStart + lineLength(comment)
			copy(cleaned[commentStart:end], " ") // The comment may be empty.
		case start == len(text) || !isSpace(text[start]):
			return start
		case text[start] == '\f' || text[start] == '\v':
			cleaned[start] = ' '
		}
		for t.offset() < end {
			t.scanner.Next()
		}
	}
}

// longCommentLength returns the length of the [[ ]] or [==[ ]==] that starts text.
func (t *tokenizer) longCommentLength(text string) int {
	closer := strings.ReplaceAll(longBracketOpener.FindString(text), "[", "]")
	closerStart := strings.Index(text, closer)
	if closerStart < 0 {
		refuse(t.scanner.Pos.Line, "unfinished long comment")
	}
	return closerStart + len(closer)
}

// lineLength returns the length of text's first line.
func lineLength(text string) int {
	if end := strings.IndexAny(text, "\r\n"); end >= 0 {
		return end
	}
	return len(text)
}

// checkNumeral refuses a malformed numeral, given the text that follows it.
//
// Trap: the scanner ends a numeral at the first letter and starts a name there.
//
//	x = 10ms
func checkNumeral(token ast.Token, after string) {
	// The time that toDecimal takes grows faster than the number of digits.
	const maxDigits = 1000
	tail := numeralTail.FindString(after)
	_, valid := parseNumber(token.Str)
	if !valid || tail != "" || len(token.Str) > maxDigits {
		refuse(token.Pos.Line, "malformed number near '%s'", excerpt(token.Str+tail))
	}
}

// checkEscapes refuses a decimal escape that is not a byte.
//
// Trap: the scanner keeps its low eight bits.
//
//	return "\300"  --> ","
func checkEscapes(token ast.Token, quoted string) {
	const largest = `\255`
	for _, escape := range escapeSequence.FindAllString(quoted, -1) {
		hasThreeDigits := len(escape) == len(largest) && isDigit(escape[1])
		if hasThreeDigits && escape > largest {
			refuse(token.Pos.Line, "escape sequence too large near '%s'", escape)
		}
	}
}
