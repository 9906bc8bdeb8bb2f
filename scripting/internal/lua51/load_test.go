package lua51_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// wantRefusal expects a syntax error that starts, after the file's name, with want.
func wantRefusal(t *testing.T, text, want string) {
	t.Helper()
	_, err := sandbox().Load("t.lua", text)
	_, isSyntaxError := errors.AsType[*lua51.SyntaxError](err)
	if !isSyntaxError || !strings.HasPrefix(err.Error(), "t.lua:"+want) {
		t.Errorf("%.60q:\n got %v\nwant %s", text, err, want)
	}
}

func TestSyntaxErrors(t *testing.T) {
	for text, want := range map[string]string{
		"return {\n  f = function()\n\n":     "2: syntax error at the end of the file; 'end' expected, to close 'function' at line 2",
		"return {\n  f = function()\n}":      "3: syntax error near '}'; 'end' expected, to close 'function' at line 2",
		"return {\n  a = 1\n  b = 2\n}":      "3: syntax error near 'b'; is a ',' missing",
		"x =":                                "1: syntax error at the end of the file",
		"#!/usr/bin/env lab\r\n\r\nx = = 1":  "3: syntax error near '='",
		"x = 1\nend":                         "2: syntax error near 'end'",
		"\ns.n += 1":                         "2: syntax error near '+'; Lua has no +=",
		"x = 1 // note":                      "1: syntax error near '/'; a comment starts with --",
		"while x do continue end":            "1: syntax error near 'end'; Lua has no continue",
		"if a != b then end":                 "1: unexpected symbol '!'; Lua writes != as ~=",
		"x = 1 << n":                         "1: syntax error near '<'; for bits, call lab.band",
		"x = ~n":                             "1: unexpected symbol '~'; for bits, call lab.band",
		"x = a && b":                         "1: unexpected symbol '&'; Lua writes && as and",
		"x = “a”":                            "1: unexpected non-ASCII character",
		"x = \x1b":                           `1: unexpected symbol "\x1b"`,
		"\nx = 'open\ny = 1":                 "2: unfinished string near 'open'",
		"\nx = [[open\n\n":                   "2: unfinished long string",
		"\n--[[open\n\n":                     "2: unfinished long comment",
		"x = 10ms":                           "1: malformed number near '10ms'",
		"x = '\\300'":                        "1: escape sequence too large",
		"\ngoto done":                        "2: Lua 5.1 has no goto",
		"\nbreak":                            "2: no loop to break",
		"function f()\n  return g(...)\nend": "2: cannot use '...' outside a vararg function",
		"\nlocal function f()\n" + numbered("local a%d ", 201) + "end": "2: the function that starts here is past the limit of 200 locals",
	} {
		wantRefusal(t, text, want)
	}
}

// numbered repeats a format with the numbers from 1 to n.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

func TestNestingLimit(t *testing.T) {
	for _, c := range []struct{ start, open, middle, close string }{
		{"return ", "(", "1", ")"},
		{"return ", "not ", "1", ""},
		{"return ", "- ", "1", ""},
		{"return ", "1 .. ", "1", ""},
		{"return ", "1 ^ ", "1", ""},
		{"return ", "{", "", "}"},
		{"return ", "function() return ", "1", " end"},
		{"", "do ", "", " end"},
		{"", "if x then else ", "", " end"},
	} {
		nested := func(n int) string { return c.start + strings.Repeat(c.open, n) + c.middle + strings.Repeat(c.close, n) }
		if _, err := lua51.Parse("t.lua", nested(199)); err != nil {
			t.Errorf("199 of %q: %v", c.open, err)
		}
		wantRefusal(t, nested(201), "1: syntax is nested more than 200 levels")
		wantRefusal(t, nested(6000), "1: syntax is nested more than 200 levels")
	}
}

func TestSizeLimits(t *testing.T) {
	for want, text := range map[string]string{
		"1: the script is larger than the size limit of 1 MiB": strings.Repeat(" ", 1<<20+1),
		"1: a chain of more than 5000":                         "return x" + strings.Repeat("+x", 20000),
		"1: the script has more than 10000 functions":          strings.Repeat("x=function()end ", 10001),
		"1: the function has more than 30000 branches":         strings.Repeat("x=x or x ", 30001),
		"1: the function calls more than 1000 different":       numbered("x:m%d() ", 1500),
		"1: the function uses more than 255 outer locals": numbered("local a%d ", 150) + "return function() " + numbered("local b%d ", 150) +
			"return function() " + numbered("x = a%d + b%[1]d ", 150) + "end end",
		"1: the control structure is past the limit": "for i = 1, 2 do " + strings.Repeat("x=x+1 ", 10000) + "end",
	} {
		wantRefusal(t, text, want)
	}
}

// longScripts each have n parts, and return n.
func longScripts(n int) map[string]string {
	const chain = 2500
	return map[string]string{
		"numbers":    "return #{" + numbered("%d,", n) + "}",
		"fields":     "local n = 0 for _ in pairs{" + numbered("k%d=1,", n) + "} do n = n + 1 end return n",
		"globals":    numbered("g%d=1 ", n) + fmt.Sprintf("return g1 * g%d * %[1]d", n),
		"statements": "local x = 0 " + strings.Repeat("x=x+1 ", n) + "return x",
		"sums":       "local x, y = 0, 1 " + strings.Repeat("x=x"+strings.Repeat("+y", chain)+" ", n/chain) + "return x",
		"elseifs":    "local x, y = 0 " + strings.Repeat("do (function() if y then "+strings.Repeat("elseif y then ", chain)+"else x=x+2500 end end)() end ", n/chain) + "return x",
		"comments":   strings.Repeat("--[[ ]] --\n", n) + fmt.Sprint("return ", n),
	}
}

func TestLongScripts(t *testing.T) {
	for name, text := range longScripts(5000) {
		if got := lua51.ToString(value(t, sandbox(), text)); got != "5000" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestNumeralsAreDecimal(t *testing.T) {
	chunk, err := lua51.Parse("t.lua", "return 0010, 0, 00.5, 0x7fffffffffffffff, 9007199254740993, 01e3")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	lua51.Inspect(chunk[0], func(node ast.PositionHolder) bool {
		if n, ok := node.(*ast.NumberExpr); ok {
			got = append(got, n.Value)
		}
		return true
	})
	if want := []string{"10", "0", "0.5", "9223372036854775807", "9007199254740993", "1e3"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// FuzzLoad checks that any text either loads or is refused at a line.
func FuzzLoad(f *testing.F) {
	f.Add(prelude)
	f.Add(support)
	f.Add("#!x\n--[==[ ]==] --[=\nx = '\\065' .. [[a]] .. 0x1f, 1e3 repeat break until x\f")
	s := sandbox()
	f.Fuzz(func(t *testing.T, text string) {
		_, err := s.Load("t.lua", text)
		if err == nil {
			return
		}
		refusal, ok := errors.AsType[*lua51.SyntaxError](err)
		if !ok || refusal.Line < 1 {
			t.Error(err)
		}
	})
}
