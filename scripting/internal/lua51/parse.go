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
	checkTokens(text)
	chunk, err = parse.Parse(strings.NewReader(text), file)
	if fault := (*parse.Error)(nil); errors.As(err, &fault) {
		refuseSyntax(text, fault)
	}
	checker{}.block(chunk)
	return chunk, err
}

// checker enforces the limits on a tree's shape, and tidies its numbers.
type checker struct{ nesting, depth int }

func (c checker) link(n ast.PositionHolder) {
	if c.depth++; c.depth > maxDepth {
		refuse(n.Line(), "a chain of more than %d operators, calls or elseifs is past the limit on nesting; split it, or use a loop", maxDepth)
	}
	c.visit(n)
}

func (c checker) nest(n ast.PositionHolder) {
	if c.nesting++; c.nesting > maxNesting+2 { // a statement and its innermost operand are not levels
		refuseNesting(n.Line())
	}
	c.link(n)
}

func (c checker) block(stmts []ast.Stmt) {
	for _, stmt := range stmts {
		c.nest(stmt)
	}
}

func (c checker) list(exprs ...ast.Expr) {
	for _, e := range exprs {
		if e != nil {
			c.nest(e)
		}
	}
}

func (c checker) chain(left ast.Expr, rest ...ast.Expr) {
	c.link(left)
	c.list(rest...)
}

func (c checker) visit(n ast.PositionHolder) {
	switch n := n.(type) {
	case ast.Expr:
		c.expr(n)
	case *ast.AssignStmt:
		c.list(n.Lhs...)
		c.list(n.Rhs...)
	case *ast.LocalAssignStmt:
		c.list(n.Exprs...)
	case *ast.FuncCallStmt:
		c.link(n.Expr)
	case *ast.DoBlockStmt:
		c.block(n.Stmts)
	case *ast.WhileStmt:
		c.list(n.Condition)
		c.block(n.Stmts)
	case *ast.RepeatStmt:
		c.list(n.Condition)
		c.block(n.Stmts)
	case *ast.IfStmt:
		c.list(n.Condition)
		c.block(n.Then)
		if len(n.Else) == 1 && n.Else[0].LastLine() == 0 { // an elseif has no end of its own
			c.link(n.Else[0])
		} else {
			c.block(n.Else)
		}
	case *ast.NumberForStmt:
		c.list(n.Init, n.Limit, n.Step)
		c.block(n.Stmts)
	case *ast.GenericForStmt:
		c.list(n.Exprs...)
		c.block(n.Stmts)
	case *ast.FuncDefStmt:
		c.list(n.Name.Func, n.Name.Receiver)
		c.link(n.Func)
	case *ast.ReturnStmt:
		c.list(n.Exprs...)
	case *ast.GotoStmt, *ast.LabelStmt:
		refuse(n.Line(), "Lua 5.1 has no goto and no labels; use if or break")
	}
}

func (c checker) expr(e ast.Expr) {
	switch e := e.(type) {
	case *ast.NumberExpr:
		e.Value = decimal(e.Value)
	case *ast.AttrGetExpr:
		c.chain(e.Object, e.Key)
	case *ast.TableExpr:
		for _, f := range e.Fields {
			c.list(f.Key, f.Value)
		}
	case *ast.FuncCallExpr:
		if e.Func != nil {
			c.chain(e.Func, e.Args...)
		} else {
			c.chain(e.Receiver, e.Args...)
		}
	case *ast.LogicalOpExpr:
		c.chain(e.Lhs, e.Rhs)
	case *ast.RelationalOpExpr:
		c.chain(e.Lhs, e.Rhs)
	case *ast.StringConcatOpExpr:
		c.chain(e.Lhs, e.Rhs)
	case *ast.ArithmeticOpExpr:
		c.chain(e.Lhs, e.Rhs)
	case *ast.UnaryMinusOpExpr:
		c.list(e.Expr)
	case *ast.UnaryNotOpExpr:
		c.list(e.Expr)
	case *ast.UnaryLenOpExpr:
		c.list(e.Expr)
	case *ast.FunctionExpr:
		c.block(e.Stmts)
	}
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
