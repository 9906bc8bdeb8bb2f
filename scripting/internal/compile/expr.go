package compile

import (
	"fmt"
	"strconv"

	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// expr compiles an expression for its first value.
func (c *compiler) expr(e ast.Expr) *value {
	c.spend(1)
	if c.block == nil {
		return nilValue
	}
	before := c.goToLine(e)
	v := c.evaluate(e)
	c.line = before
	return v
}

func (c *compiler) evaluate(e ast.Expr) *value {
	switch e := e.(type) {
	case *ast.NilExpr:
		return nilValue
	case *ast.TrueExpr:
		return trueValue
	case *ast.FalseExpr:
		return falseValue
	case *ast.NumberExpr:
		return numberLiteral(e.Value)
	case *ast.StringExpr:
		return text(e.Value)
	case *ast.IdentExpr:
		return c.readName(e.Value)
	case *ast.AttrGetExpr:
		return c.binary(e.Object, e.Key, c.index)
	case *ast.FuncCallExpr:
		return nth(c.call(e), 0)
	case *ast.FunctionExpr:
		fn := &function{tree: e, closure: c.frame.fn.closure, scope: c.scope}
		return &value{kind: kindFunc, fn: fn, madeAt: c.steps}
	case *ast.LogicalOpExpr:
		return c.andOr(e)
	case *ast.RelationalOpExpr:
		return c.binary(e.Lhs, e.Rhs, func(a, b *value) *value { return c.compare(e.Operator, a, b) })
	case *ast.ArithmeticOpExpr:
		return c.binary(e.Lhs, e.Rhs, func(a, b *value) *value { return c.arithmetic(e.Operator, a, b) })
	case *ast.StringConcatOpExpr:
		// Lua copies both operands of .., so neither is held as binary holds its left.
		return c.eachPair(c.expr(e.Lhs), c.expr(e.Rhs), c.concat)
	case *ast.UnaryMinusOpExpr:
		return c.each(c.expr(e.Expr), func(v *value) *value { return c.arithmetic("-", integer(ir.K(0)), v) })
	case *ast.UnaryNotOpExpr:
		return c.not(c.expr(e.Expr))
	case *ast.UnaryLenOpExpr:
		return c.each(c.expr(e.Expr), c.length)
	case *ast.TableExpr:
		return c.refuse("%s cannot make a table; use locals, a constant table made at the top level, or a lab.array in state", c.subject)
	case *ast.Comma3Expr:
		return c.refuse("%s cannot use ...; name each parameter", c.subject)
	default:
		panic(fmt.Sprintf("compile: unknown expression %T", e))
	}
}

// numberLiteral keeps all 64 bits of an integer, where Lua's own numbers have 53.
func numberLiteral(digits string) *value {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return integer(ir.K(n))
	}
	// The parser has checked the form. A number that is too large is infinite, as in Lua.
	f, _ := strconv.ParseFloat(digits, 64)
	return number(f)
}

// exprList compiles expressions, of which the last may be a call with any number of results.
func (c *compiler) exprList(exprs []ast.Expr) []*value {
	var values []*value
	for i, e := range exprs {
		call, isCall := e.(*ast.FuncCallExpr)
		isLast := i == len(exprs)-1
		if isCall && isLast && !call.AdjustRet { // AdjustRet means that it is in parentheses
			return append(values, c.call(call)...)
		}
		values = append(values, c.expr(e))
	}
	return values
}

// heldOperand compiles an expression whose value will be read only after other
// expressions have been compiled, and returns the variable to read it from.
//
// Lua makes no copy of a function's own local for this. So in n + f(), where f
// assigns n, it is the new n that is added.
func (c *compiler) heldOperand(e ast.Expr) *variable {
	if name, ok := e.(*ast.IdentExpr); ok {
		if v := c.findLocal(name.Value); v != nil && v.frame == c.frame {
			return v
		}
	}
	return c.copiedOperand(e)
}

// copiedOperand is heldOperand, but keeps the value that a local has now.
func (c *compiler) copiedOperand(e ast.Expr) *variable { return &variable{value: c.expr(e)} }

// binary compiles two operands, and then an operation on them.
func (c *compiler) binary(left, right ast.Expr, operation func(a, b *value) *value) *value {
	held := c.heldOperand(left)
	b := c.expr(right)
	return c.eachPair(held.value, b, operation)
}

// index compiles object[key].
func (c *compiler) index(object, key *value) *value {
	if object.kind == kindTable {
		return c.element(object, key)
	}
	return c.load(c.place(object, key))
}
