package condition

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
	"github.com/expr-lang/expr/vm"
)

const (
	maxLength = 4096 // bytes in a condition
	// maxDepth bounds its brackets. A chain such as a < (b) < c has its middle
	// twice, so each level can double the work.
	maxDepth = 10
)

// A truth is what a condition says of a run. A comparison with a value that the
// run does not have yet is unknown, and so is its negation: neither matches.
type truth int

const (
	no truth = iota
	unknown
	yes
)

// An expression is a test, or the not, and, or of others.
type expression struct {
	operator string // "" for a test
	operands []*expression

	text    string
	program *vm.Program
	uses    []reference // of a test, or of all those below
}

// compile checks a condition whose names must be among names.
func compile(text string, names []string) (*expression, error) {
	if len(text) > maxLength {
		return nil, errors.New("it is past the limit of 4,096 bytes")
	}
	if depth(text) > maxDepth {
		return nil, errors.New("it is past the limit of 10 brackets inside each other")
	}
	config := conf.CreateNew()
	expr.DisableAllBuiltins()(config) // count is one of them
	tree, err := parser.ParseWithConfig(fromLua(text), config)
	if err != nil {
		return nil, plain(err)
	}
	return build(tree.Node, names)
}

var stringOrOperator = regexp.MustCompile(`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|~=`)

// depth returns how deep the text's brackets go, by the parser's own tokens.
func depth(text string) (deepest int) {
	all, _ := lexer.Lex(file.NewSource(fromLua(text))) // the parser will report the error
	open := 0
	for _, token := range all {
		if token.Is(lexer.Bracket, "(", "[", "{") {
			open++
		} else if token.Is(lexer.Bracket) {
			open--
		}
		deepest = max(deepest, open)
	}
	return deepest
}

// fromLua respells Lua's "not equal", outside strings.
func fromLua(text string) string {
	return stringOrOperator.ReplaceAllStringFunc(text, func(token string) string {
		if token == "~=" {
			return "!="
		}
		return token
	})
}

// plain drops the library's drawing of the source, which would show the respelt text.
func plain(err error) error {
	located, ok := errors.AsType[*file.Error](err)
	switch {
	case !ok:
		return err
	case located.Message == `unexpected token Operator("=")`:
		return errors.New("compare with ==, not =")
	case located.Message == `unexpected token Operator(",")`:
		return errors.New("a comma has no meaning here; write a number as 1000000, 1_000_000 or 1e6, and join tests with and")
	case located.Message == "unexpected token EOF":
		return errors.New("it ends too soon; quote the whole condition, so that the shell leaves it alone")
	}
	return errors.New(located.Message)
}

var connectives = map[string]string{"and": "and", "&&": "and", "or": "or", "||": "or", "not": "not", "!": "not"}

func build(node ast.Node, names []string) (*expression, error) {
	e := &expression{}
	var operands []ast.Node
	switch n := node.(type) {
	case *ast.UnaryNode:
		e.operator, operands = connectives[n.Operator], []ast.Node{n.Node}
	case *ast.BinaryNode:
		e.operator, operands = connectives[n.Operator], []ast.Node{n.Left, n.Right}
	}
	if e.operator == "" {
		return buildTest(node, names)
	}
	for _, node := range operands {
		operand, err := build(node, names)
		if err != nil {
			return nil, err
		}
		e.operands = append(e.operands, operand)
		e.uses = append(e.uses, operand.uses...)
	}
	return e, nil
}

func buildTest(node ast.Node, names []string) (e *expression, err error) {
	e = &expression{text: node.String()}
	if e.uses, err = references(node, names); err != nil {
		return nil, err
	}
	e.program, err = expr.Compile(e.text, expr.Env(values{}), expr.AsBool(), expr.DisableAllBuiltins(),
		expr.Function(moduloName, modulo), expr.Patch(luaModulo{}))
	if err != nil {
		return nil, e.explain(err)
	}
	return e, nil
}

// explain names the test in an error from compiling or running it.
func (e *expression) explain(err error) error {
	err = plain(err)
	if strings.HasPrefix(err.Error(), "expected bool") || strings.HasPrefix(err.Error(), "invalid operation: bool(") {
		return fmt.Errorf("%s is neither true nor false; compare it, as in %[1]s > 0", e.text)
	}
	return fmt.Errorf("%s: %w", e.text, err)
}

// holds evaluates the expression in Kleene's logic. A nil one does not hold.
func (e *expression) holds(v *values) (truth, error) {
	if e == nil {
		return no, nil
	}
	if e.operator == "" {
		return e.test(v)
	}
	left, err := e.operands[0].holds(v)
	switch {
	case err != nil:
		return no, err
	case e.operator == "not":
		return yes - left, nil
	case e.operator == "and" && left == no, e.operator == "or" && left == yes:
		return left, nil
	}
	right, err := e.operands[1].holds(v)
	if e.operator == "and" {
		return min(left, right), err
	}
	return max(left, right), err
}

func (e *expression) test(v *values) (truth, error) {
	for _, r := range e.uses {
		if !v.has(r) {
			return unknown, nil
		}
	}
	answer, err := v.machine.Run(e.program, v)
	if err != nil {
		return no, e.explain(err)
	}
	if answer == true {
		return yes, nil
	}
	return no, nil
}

// luaModulo makes % what it is in a script: it takes fractions, and its result has the divisor's sign.
type luaModulo struct{}

const moduloName = "modulo"

func (luaModulo) Visit(node *ast.Node) {
	if n, ok := (*node).(*ast.BinaryNode); ok && n.Operator == "%" {
		ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: moduloName}, Arguments: []ast.Node{n.Left, n.Right}})
	}
}

func modulo(operands ...any) (any, error) {
	a, b := reflect.ValueOf(operands[0]), reflect.ValueOf(operands[1])
	switch {
	case !a.CanInt() && !a.CanFloat() || !b.CanInt() && !b.CanFloat():
		return nil, fmt.Errorf("%% needs two numbers, not %#v and %#v", operands[0], operands[1])
	case b.IsZero():
		return nil, errors.New("the divisor is zero")
	case a.CanInt() && b.CanInt():
		rest := a.Int() % b.Int()
		if rest != 0 && rest < 0 != (b.Int() < 0) {
			rest += b.Int()
		}
		return int(rest), nil
	}
	float := reflect.TypeFor[float64]()
	x, y := a.Convert(float).Float(), b.Convert(float).Float()
	return x - math.Floor(x/y)*y, nil
}
