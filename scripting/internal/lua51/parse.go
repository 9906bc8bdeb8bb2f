package lua51

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

const (
	maxSource  = 1 << 20
	maxNesting = 200
	// maxDepth bounds the tree where Lua sees no nesting: in a chain such as
	// a + b + c, a.b.c or elseif, each link holds the rest.
	maxDepth = 5000
)

// SyntaxError says why a text does not load.
type SyntaxError struct {
	File    string
	Line    int
	Message string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// refuse abandons a walk of the tree that has deferred refused.
func refuse(line int, format string, args ...any) {
	panic(&SyntaxError{Line: line, Message: fmt.Sprintf(format, args...)})
}

func refused(file string, err *error) {
	switch r := recover().(type) {
	case nil:
	case *SyntaxError:
		r.File = file
		*err = r
	default:
		panic(r)
	}
}

func refuseNesting(line int) {
	refuse(line, "syntax is nested more than %d levels deep, which is the limit; move inner parts into locals or functions", maxNesting)
}

// Parse returns the syntax tree of text, which may start with a #! line. Every
// number in it is decimal, with no leading zero. Any error is a [*SyntaxError].
func Parse(file, text string) (chunk []ast.Stmt, err error) {
	defer refused(file, &err)
	if len(text) > maxSource {
		refuse(1, "the script is larger than the size limit of 1 MiB")
	}
	if strings.HasPrefix(text, "#") {
		text = "--" + text
	}
	text = screen(text)
	chunk, err = parse.Parse(strings.NewReader(text), "")
	if fault := (*parse.Error)(nil); errors.As(err, &fault) {
		refuseSyntax(text, fault)
	}
	for _, stmt := range chunk {
		check(stmt, 0, 0)
	}
	return chunk, err
}

// check enforces the limits on the shape of a tree, and tidies its numbers.
func check(node ast.PositionHolder, nesting, depth int) {
	if nesting > maxNesting+1 { // the innermost operand is not a level
		refuseNesting(node.Line())
	}
	if depth > maxDepth {
		refuse(node.Line(), "a chain of more than %d operators, calls or elseifs is past the limit on nesting; split it, or use a loop", maxDepth)
	}
	switch n := node.(type) {
	case *ast.NumberExpr:
		n.Value = decimal(n.Value)
	case *ast.GotoStmt, *ast.LabelStmt:
		refuse(n.Line(), "Lua 5.1 has no goto and no labels; use if or break")
	}
	children(func(child ast.PositionHolder, nested bool) {
		if nested {
			check(child, nesting+1, depth+1)
		} else {
			check(child, nesting, depth+1)
		}
	}).of(node)
}

// decimal respells a numeral so that no reader of it can take another base.
// Whole numbers keep every digit, since actors have 64-bit integers.
func decimal(numeral string) string {
	if len(numeral) > 2 && numeral[1]|0x20 == 'x' {
		n, _ := new(big.Int).SetString(numeral[2:], 16)
		return n.String()
	}
	for len(numeral) > 1 && numeral[0] == '0' && isDigit(numeral[1]) {
		numeral = numeral[1:]
	}
	return numeral
}
