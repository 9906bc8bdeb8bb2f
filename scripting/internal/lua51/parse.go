package lua51

import (
	"errors"
	"math/big"
	"strings"

	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

const (
	// maxSourceBytes bounds the time and memory that loading can take.
	maxSourceBytes = 1 << 20

	// maxNesting is Lua 5.1's own limit on levels of syntax.
	//
	// Trap: gopher-lua has none, and its compiler overflows the Go stack, which
	// kills the process.
	//
	//	return {{{{{ ... }}}}}
	maxNesting = 200

	// maxTreeDepth bounds the tree where Lua sees no nesting. In a chain such as
	// a + b + c, a.b.c or elseif, each link is a node that holds the rest.
	maxTreeDepth = 5000
)

// Parse returns the syntax tree of text, which may start with a #! line. Every
// number in it is decimal, with no leading zero. Any error is a [*SyntaxError].
func Parse(file, text string) (chunk []ast.Stmt, err error) {
	defer recoverRefusal(file, &err)
	if len(text) > maxSourceBytes {
		refuse(1, "the script is larger than the size limit of 1 MiB")
	}
	// Trap: gopher-lua skips a first line that starts with # only in LoadFile.
	//
	//	#!/usr/bin/env lab
	if strings.HasPrefix(text, "#") {
		text = "--" + text
	}
	text = prescan(text)
	chunk, err = parse.Parse(strings.NewReader(text), "")
	if fault, ok := errors.AsType[*parse.Error](err); ok {
		refuseSyntax(text, fault)
	}
	for _, stmt := range chunk {
		checkTree(stmt, 0, 0)
	}
	return chunk, err
}

// checkTree enforces the limits on the shape of a tree, and makes its numerals
// decimal. The node has depth ancestors, of which nesting are levels of syntax.
func checkTree(node ast.PositionHolder, nesting, depth int) {
	if nesting > maxNesting+1 { // The innermost operand is not a level.
		refuseNesting(node.Line())
	}
	if depth > maxTreeDepth {
		refuse(node.Line(), "a chain of more than %d operators, calls or elseifs is past the limit on nesting; split it, or use a loop", maxTreeDepth)
	}
	switch node := node.(type) {
	case *ast.NumberExpr:
		node.Value = toDecimal(node.Value)
	case *ast.GotoStmt, *ast.LabelStmt:
		refuse(node.Line(), "Lua 5.1 has no goto and no labels; use if or break")
	}
	forEachChild(node, func(child ast.PositionHolder, nested bool) {
		if nested {
			checkTree(child, nesting+1, depth+1)
		} else {
			checkTree(child, nesting, depth+1)
		}
	})
}

func refuseNesting(line int) {
	refuse(line, "syntax is nested more than %d levels deep, which is the limit; move inner parts into locals or functions", maxNesting)
}

// toDecimal respells a numeral in base ten, with no leading zero. A whole number
// keeps every digit, since actors have 64-bit integers.
//
// Trap: gopher-lua reads a leading zero as octal.
//
//	return 0010  --> 8
func toDecimal(numeral string) string {
	if len(numeral) > 2 && toLower(numeral[1]) == 'x' {
		n, _ := new(big.Int).SetString(numeral[2:], 16) // prescan has checked the digits.
		return n.String()
	}
	for len(numeral) > 1 && numeral[0] == '0' && isDigit(numeral[1]) {
		numeral = numeral[1:]
	}
	return numeral
}
