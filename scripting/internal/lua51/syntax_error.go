package lua51

import (
	"fmt"
	"strings"

	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// BitsHint ends a message about a bit operator or a bit library of another Lua.
const BitsHint = "for bits, call lab.band, lab.bor, lab.bxor, lab.bnot, lab.shl or lab.shr"

// SyntaxError says why a text does not load.
type SyntaxError struct {
	File    string
	Line    int
	Message string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// refuse abandons the loading of a text. It panics, to leave a deep walk of the
// tree at once, so some caller must have deferred recoverRefusal.
func refuse(line int, format string, args ...any) {
	panic(&SyntaxError{Line: line, Message: fmt.Sprintf(format, args...)})
}

// recoverRefusal turns the panic of refuse into an error, and lets others go on.
func recoverRefusal(file string, err *error) {
	recovered := recover()
	if recovered == nil {
		return
	}
	refusal, ok := recovered.(*SyntaxError)
	if !ok {
		panic(recovered)
	}
	refusal.File = file
	*err = refusal
}

// refuseSyntax explains an error of gopher-lua's parser, which says little more
// than where it stopped. It scans the text again up to that place, to learn the
// token there, the one before it, and what was still open.
//
// Trap: an error at the end of the text has no line. It gets the last token's.
//
//	x =
func refuseSyntax(text string, fault *parse.Error) {
	t := newTokenizer(text)
	faultAtEnd := fault.Pos.Line == parse.EOF
	token, ok := t.next()
	for ok && (faultAtEnd || t.scanner.Pos != fault.Pos) {
		t.track(token)
		token, ok = t.next()
	}
	switch {
	case !ok && token.Type != parse.EOF:
		refuse(token.Pos.Line, "%s", rewordScanError(fault))
	case strings.HasPrefix(fault.Message, "ambiguous"):
		refuse(fault.Pos.Line, "%s near '('", fault.Message)
	case !ok:
		refuse(max(t.previous.Pos.Line, 1), "syntax error at the end of the file%s", t.hint(token))
	default:
		refuse(token.Pos.Line, "syntax error near '%s'%s", excerpt(token.Str), t.hint(token))
	}
}

// rewordScanError explains text that is no token. The scanner's errors can be
// told apart only by their messages.
func rewordScanError(fault *parse.Error) string {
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
	switch symbol := fault.Token; {
	case symbol == "!":
		return "unexpected symbol '!'; Lua writes != as ~= and ! as not"
	case symbol == "&" || symbol == "|":
		return fmt.Sprintf("unexpected symbol '%s'; Lua writes && as and, and || as or; %s", symbol, BitsHint)
	case symbol == "~":
		return "unexpected symbol '~'; " + BitsHint
	case symbol >= "\x80":
		return "unexpected non-ASCII character outside a string or comment; look for a typographic quote or space"
	}
	return fmt.Sprintf("unexpected symbol %q", fault.Token)
}

// hint guesses what was meant, when the parser stops at token. It returns text to
// append to the message, or none.
func (t *tokenizer) hint(token ast.Token) string {
	afterName := t.previous.Type == parse.TIdent
	besideSlash := t.previous.Type == '/' || t.scanner.Peek() == '/'
	switch {
	case afterName && strings.ContainsRune("+-*/%", rune(token.Type)):
		return "; Lua has no += or ++, so write x = x + 1"
	case token.Type == '/' && besideSlash:
		return "; a comment starts with --, and whole division is math.floor(a / b)"
	case (token.Type == '<' || token.Type == '>') && t.previous.Type == token.Type:
		return "; " + BitsHint
	case afterName && t.previous.Str == "continue":
		return "; Lua has no continue"
	}
	return t.unclosedHint(token)
}

// unclosedHint points to the innermost open level, if token suggests that the
// mistake is there.
func (t *tokenizer) unclosedHint(token ast.Token) string {
	if len(t.unclosed) == 0 {
		return ""
	}
	opener := t.unclosed[len(t.unclosed)-1]
	closer := closers[opener.Type]
	switch token.Type {
	case parse.EOF, parse.TEnd, parse.TUntil, ')', ']', '}':
		if token.Str != closer {
			return fmt.Sprintf("; '%s' expected, to close '%s' at line %d", closer, opener.Str, opener.Pos.Line)
		}
	case parse.TIdent:
		if opener.Type == '{' {
			return fmt.Sprintf("; is a ',' missing before it, or the '}' for line %d?", opener.Pos.Line)
		}
	}
	return ""
}

// excerpt shortens text so that a message that quotes it fits a line.
func excerpt(text string) string {
	const maxBytes = 40
	if len(text) > maxBytes {
		return strings.ToValidUTF8(text[:maxBytes], "") + "..."
	}
	return text
}
