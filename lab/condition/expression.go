package condition

// A run may not have a value yet: a queued one has no count. Neither "count < 5"
// nor "not (count >= 5)" may match it, but `count > 5 or status == "queued"` must.
// expr has only true and false, so this file evaluates and, or and not itself, in
// Kleene's three-valued logic, and leaves only the tests between them to expr.

import (
	"fmt"
	"reflect"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"
)

// A truth is what a condition says of a run. In this order, "and" is the minimum
// of two truths, "or" is their maximum, and "not" is the mirror image.
type truth int

const (
	no truth = iota
	unknown
	yes
)

// A connective joins expressions.
type connective int

const (
	noConnective connective = iota
	and
	or
	not
)

var connectives = map[string]connective{"and": and, "&&": and, "or": or, "||": or, "not": not, "!": not}

// An expression is a test, such as count > 5, or a connective with its operands.
type expression struct {
	connective connective
	operands   []*expression

	// Only a test has these.
	text    string
	program *vm.Program

	references []reference // of the test, or of all tests among the operands
}

// compile checks a condition whose names must be among names.
func compile(text string, names []string) (*expression, error) {
	tree, err := parse(text)
	if err != nil {
		return nil, err
	}
	return compileNode(tree, names)
}

func compileNode(node ast.Node, names []string) (*expression, error) {
	e := &expression{}
	var operands []ast.Node
	switch n := node.(type) {
	case *ast.UnaryNode:
		e.connective = connectives[n.Operator]
		operands = []ast.Node{n.Node}
	case *ast.BinaryNode:
		e.connective = connectives[n.Operator]
		operands = []ast.Node{n.Left, n.Right}
	}
	if e.connective == noConnective {
		return compileTest(node, names)
	}
	for _, node := range operands {
		operand, err := compileNode(node, names)
		if err != nil {
			return nil, err
		}
		e.operands = append(e.operands, operand)
		e.references = append(e.references, operand.references...)
	}
	return e, nil
}

func compileTest(node ast.Node, names []string) (*expression, error) {
	references, err := findReferences(node, names)
	if err != nil {
		return nil, err
	}
	e := &expression{text: node.String(), references: references}
	e.program, err = expr.Compile(e.text, expr.Env(values{}), expr.DisableAllBuiltins(),
		expr.Function(moduloName, modulo), expr.Patch(moduloPatch{}))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.text, withoutSource(err))
	}
	// The type of a state field or of a record's value is known only at evaluation.
	kind := e.program.Node().Type().Kind()
	if kind != reflect.Bool && kind != reflect.Interface {
		return nil, e.notBoolean()
	}
	return e, nil
}

func (e *expression) notBoolean() error {
	return fmt.Errorf("%s is neither true nor false; compare it, as in %[1]s > 0", e.text)
}

// evaluate returns what the expression says of a run's values.
func (e *expression) evaluate(v *values) (truth, error) {
	if e.connective == noConnective {
		return e.evaluateTest(v)
	}
	left, err := e.operands[0].evaluate(v)
	if err != nil {
		return no, err
	}
	switch e.connective {
	case not:
		return yes - left, nil
	case and:
		if left == no {
			return no, nil
		}
		right, err := e.operands[1].evaluate(v)
		return min(left, right), err
	case or:
		if left == yes {
			return yes, nil
		}
		right, err := e.operands[1].evaluate(v)
		return max(left, right), err
	}
	panic(fmt.Sprint("condition: unknown connective ", e.connective))
}

func (e *expression) evaluateTest(v *values) (truth, error) {
	for _, ref := range e.references {
		if !v.has(ref) {
			return unknown, nil
		}
	}
	result, err := v.machine.Run(e.program, v)
	if err != nil {
		return no, fmt.Errorf("%s: %w", e.text, withoutSource(err))
	}
	holds, ok := result.(bool)
	switch {
	case !ok:
		return no, e.notBoolean()
	case holds:
		return yes, nil
	}
	return no, nil
}
