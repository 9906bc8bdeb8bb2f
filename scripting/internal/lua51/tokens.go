package lua51

import (
	"bufio"
	"fmt"
	"regexp"
	"strings"

	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// closers maps each token that opens a level of syntax to the one that ends it.
var closers = map[int]string{
	'(': ")", '[': "]", '{': "}",
	parse.TFunction: "end", parse.TIf: "end", parse.TDo: "end", parse.TRepeat: "until",
}

// tokens reads a text with the library's scanner, and follows its nesting.
type tokens struct {
	scanner *parse.Scanner
	unread  *strings.Reader
	buffer  *bufio.Reader
	lexer   parse.Lexer
	open    []ast.Token
	last    ast.Token
}

func newTokens(text string) *tokens {
	t := &tokens{unread: strings.NewReader(text)}
	t.buffer = bufio.NewReader(t.unread)
	t.scanner = parse.NewScanner(t.buffer, "") // it uses a reader that is buffered as it is
	return t
}

// offset returns how much of the text has been scanned.
func (t *tokens) offset() int { return int(t.unread.Size()) - t.unread.Len() - t.buffer.Buffered() }

// next returns false at the end of the text, or at something that is no token.
func (t *tokens) next() (ast.Token, bool) {
	token, err := t.scanner.Scan(&t.lexer)
	return token, err == nil && token.Type != parse.EOF
}

func (t *tokens) accept(token ast.Token) {
	t.last = token
	if _, opens := closers[token.Type]; opens {
		t.open = append(t.open, token)
	} else if n := len(t.open); n > 0 && token.Type != parse.TString && token.Str == closers[t.open[n-1].Type] {
		t.open = t.open[:n-1]
	}
}

var (
	longBracket = regexp.MustCompile(`^\[=*\[`)
	runOn       = regexp.MustCompile(`^[\w.]+`)
	escape      = regexp.MustCompile(`(?s)\\(\d\d\d|.)`)
)

// screen refuses what the tree would not show, such as parentheses nested too
// deep. It returns text with the spaces and comments that the scanner knows.
func screen(text string) string {
	t, screened := newTokens(text), []byte(text)
	for {
		start := t.skipBlanks(text, screened)
		token, ok := t.next()
		if !ok {
			return string(screened)
		}
		if t.accept(token); len(t.open) > maxNesting {
			refuseNesting(token.Pos.Line)
		}
		switch {
		case token.Type == parse.TNumber:
			checkNumeral(token, text[t.offset():])
		case token.Type == parse.TString && text[start] != '[':
			checkEscapes(token, text[start:t.offset()])
		}
	}
}

// skipBlanks moves to the next token and returns its offset. The scanner would
// stop at a form feed, and take a comment that starts with --[= for a long one.
func (t *tokens) skipBlanks(text string, screened []byte) int {
	for {
		i := t.offset()
		length := 1
		switch comment, isComment := strings.CutPrefix(text[i:], "--"); {
		case isComment && longBracket.MatchString(comment):
			opener := longBracket.FindString(comment)
			if length = strings.Index(comment, strings.ReplaceAll(opener, "[", "]")); length < 0 {
				refuse(t.scanner.Pos.Line, "unfinished long comment")
			}
			length += len("--") + len(opener)
		case isComment:
			if length = strings.IndexAny(text[i:], "\r\n"); length < 0 {
				length = len(text) - i
			}
			copy(screened[i+len("--"):i+length], " ")
		case i == len(text) || strings.IndexByte(spaces, text[i]) < 0:
			return i
		case text[i] == '\f' || text[i] == '\v':
			screened[i] = ' '
		}
		for t.offset() < i+length {
			t.scanner.Next()
		}
	}
}

func checkNumeral(token ast.Token, after string) {
	const longest = 1000 // changing a numeral's base takes more than linear time
	numeral := token.Str + runOn.FindString(after)
	if _, ok := parseNumber(token.Str); !ok || numeral != token.Str || len(numeral) > longest {
		refuse(token.Pos.Line, "malformed number near '%s'", excerpt(numeral))
	}
}

func checkEscapes(token ast.Token, quoted string) {
	for _, e := range escape.FindAllString(quoted, -1) {
		if len(e) == len(`\255`) && isDigit(e[1]) && e > `\255` {
			refuse(token.Pos.Line, "escape sequence too large near '%s'", e)
		}
	}
}

// refuseSyntax explains the parser's fault, which says little more than where it stopped.
func refuseSyntax(text string, fault *parse.Error) {
	t := newTokens(text)
	token, ok := t.next()
	for ; ok && (fault.Pos.Line == parse.EOF || t.scanner.Pos != fault.Pos); token, ok = t.next() {
		t.accept(token)
	}
	switch {
	case !ok && token.Type != parse.EOF:
		refuse(token.Pos.Line, "%s", lexicalFault(fault))
	case strings.HasPrefix(fault.Message, "ambiguous"):
		refuse(fault.Pos.Line, "%s near '('", fault.Message)
	case !ok:
		refuse(max(t.last.Pos.Line, 1), "syntax error at the end of the file%s", t.hint(token))
	}
	refuse(token.Pos.Line, "syntax error near '%s'%s", excerpt(token.Str), t.hint(token))
}

func lexicalFault(fault *parse.Error) string {
	switch fault.Message {
	case "unterminated string":
		return fmt.Sprintf("unfinished string near '%s'", excerpt(fault.Token))
	case "unterminated multiline string":
		return "unfinished long string"
	case "invalid multiline string":
		return "invalid long string delimiter"
	case "illegal hexadecimal number":
		return fmt.Sprintf("malformed number near '%s'", fault.Token)
	}
	switch c := fault.Token; {
	case c == "!":
		return "unexpected symbol '!'; Lua writes != as ~= and ! as not"
	case c == "&" || c == "|":
		return fmt.Sprintf("unexpected symbol '%s'; Lua writes && as and, || as or, and has no bit operators", c)
	case c >= "\x80":
		return "unexpected non-ASCII character outside a string or comment; look for a typographic quote or space"
	}
	return fmt.Sprintf("unexpected symbol %q", fault.Token)
}

// hint guesses what was meant, when the parser stops at token.
func (t *tokens) hint(token ast.Token) string {
	switch {
	case t.last.Type == parse.TIdent && strings.ContainsRune("+-*/%", rune(token.Type)):
		return "; Lua has no += or ++, so write x = x + 1"
	case token.Type == '/' && (t.last.Type == '/' || t.scanner.Peek() == '/'):
		return "; a comment starts with --, and whole division is math.floor(a / b)"
	case t.last.Type == parse.TIdent && t.last.Str == "continue":
		return "; Lua has no continue"
	case len(t.open) == 0:
		return ""
	}
	opener := t.open[len(t.open)-1]
	switch token.Type {
	case parse.EOF, parse.TEnd, parse.TUntil, ')', ']', '}':
		if token.Str != closers[opener.Type] {
			return fmt.Sprintf("; '%s' expected, to close '%s' at line %d", closers[opener.Type], opener.Str, opener.Pos.Line)
		}
	case parse.TIdent:
		if opener.Type == '{' {
			return fmt.Sprintf("; is a ',' missing before it, or the '}' for line %d?", opener.Pos.Line)
		}
	}
	return ""
}

// excerpt shortens text for a message.
func excerpt(text string) string {
	const most = 40
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "..."
	}
	return text
}
