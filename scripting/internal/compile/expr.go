package compile

import (
	"strconv"

	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// expr compiles an expression for its first value.
func (c *compiler) expr(e ast.Expr) *value {
	if !c.spend(1) {
		return nilValue
	}
	before := c.at(e)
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
		return literal(e.Value)
	case *ast.StringExpr:
		return text(e.Value)
	case *ast.IdentExpr:
		return c.variable(e.Value)
	case *ast.AttrGetExpr:
		return c.binary(e.Object, e.Key, c.index)
	case *ast.FuncCallExpr:
		return nth(c.call(e), 0)
	case *ast.FunctionExpr:
		return &value{kind: kindFunc, fn: &function{tree: e, closure: c.frame.fn.closure, scope: c.scope}}
	case *ast.LogicalOpExpr:
		return c.logical(e)
	case *ast.RelationalOpExpr:
		return c.binary(e.Lhs, e.Rhs, func(a, b *value) *value { return c.compare(e.Operator, a, b) })
	case *ast.ArithmeticOpExpr:
		return c.binary(e.Lhs, e.Rhs, func(a, b *value) *value { return c.arithmetic(e.Operator, a, b) })
	case *ast.StringConcatOpExpr:
		return c.pair(c.expr(e.Lhs), c.expr(e.Rhs), c.concat)
	case *ast.UnaryMinusOpExpr:
		return c.each(c.expr(e.Expr), func(v *value) *value { return c.arithmetic("-", integer(ir.K(0)), v) })
	case *ast.UnaryNotOpExpr:
		return c.each(c.expr(e.Expr), func(v *value) *value { return c.not(c.condition(v)) })
	case *ast.UnaryLenOpExpr:
		return c.each(c.expr(e.Expr), c.length)
	case *ast.TableExpr:
		return c.refuse("%s cannot make a table; use locals, a constant table made at the top level, or a lab.array in state", c.subject)
	}
	return c.refuse("%s cannot use ...; name each parameter", c.subject)
}

// literal keeps all 64 bits of an integer, where Lua's own numbers have 53.
func literal(s string) *value {
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return integer(ir.K(n))
	}
	f, _ := strconv.ParseFloat(s, 64) // one too large is infinite, as in Lua
	return number(f)
}

// list compiles expressions, of which the last may be a call with any number of results.
func (c *compiler) list(exprs []ast.Expr) []*value {
	var values []*value
	for i, e := range exprs {
		if call, ok := e.(*ast.FuncCallExpr); ok && i == len(exprs)-1 && !call.AdjustRet {
			return append(values, c.call(call)...)
		}
		values = append(values, c.expr(e))
	}
	return values
}

// operand compiles an expression whose value is wanted after others have been.
// Lua reads a function's own local in place, so it sees what those assign.
func (c *compiler) operand(e ast.Expr, inPlace bool) func() *value {
	if name, ok := e.(*ast.IdentExpr); ok && inPlace {
		if v := c.lookup(name.Value); v != nil && v.frame == c.frame {
			return func() *value { return v.value }
		}
	}
	v := c.expr(e)
	return func() *value { return v }
}

func (c *compiler) binary(left, right ast.Expr, op func(a, b *value) *value) *value {
	a := c.operand(left, true)
	b := c.expr(right)
	return c.pair(a(), b, op)
}

func (c *compiler) pair(a, b *value, op func(a, b *value) *value) *value {
	return c.each(a, func(a *value) *value {
		return c.each(b, func(b *value) *value { return op(a, b) })
	})
}

// condition returns whether a value counts as true.
func (c *compiler) condition(v *value) *value {
	switch v.kind {
	case kindBool:
		return v
	case kindInt, kindFraction:
		c.refuse("an integer is not a condition, since 0 is true in Lua; compare it (n ~= 0), or use a boolean")
	case kindNil, kindAbsent:
		if v == unsettled {
			c.mistyped(v, "a condition", "a boolean")
		}
		return falseValue
	}
	return trueValue
}

func (v *value) asTest() comparison {
	if v.test != nil {
		return *v.test
	}
	return comparison{ir.Ne, v.operand, ir.K(0)}
}

func (c *compiler) not(v *value) *value {
	t := v.asTest()
	t.cond = t.cond.Not()
	return c.holds(t)
}

func (c *compiler) holds(t comparison) *value {
	if !t.a.IsReg && !t.b.IsReg {
		return truth(t.cond.Holds(t.a.Const, t.b.Const))
	}
	return &value{kind: kindBool, test: &t, operand: c.emit(ir.Instr{Op: ir.Compare, Cond: t.cond, A: t.a, B: t.b})}
}

func (c *compiler) logical(e *ast.LogicalOpExpr) *value {
	done, right := c.label(), c.label()
	done.carries = true
	if e.Operator == "and" {
		c.test(e.Lhs, right, done)
	} else {
		c.test(e.Lhs, done, right)
	}
	c.join(right)
	c.jump(done, c.expr(e.Rhs))
	return nth(c.join(done), 0)
}

// test ends the path at one of two labels, by whether an expression counts as true.
func (c *compiler) test(e ast.Expr, yes, no *label) { c.testPicked(e, yes, no, false) }

// testPicked is test, for an expression that may be the a of "c and a or b".
// Only there is an integer not a mistake, since its value is wanted.
func (c *compiler) testPicked(e ast.Expr, yes, no *label, picked bool) {
	before := c.at(e)
	defer func() { c.line = before }()
	if e, ok := e.(*ast.LogicalOpExpr); ok {
		right := c.label()
		if e.Operator == "and" {
			c.test(e.Lhs, right, no)
			picked = true
		} else {
			c.testPicked(e.Lhs, yes, right, picked)
		}
		c.join(right)
		c.testPicked(e.Rhs, yes, no, picked)
		return
	}
	if e, ok := e.(*ast.UnaryNotOpExpr); ok && !yes.carries && !no.carries {
		c.test(e.Expr, no, yes)
		return
	}
	tested := c.expr(e)
	// In "t[id] or 1" the question is whether a constant table has the element.
	_, indexed := e.(*ast.AttrGetExpr)
	picked = picked || indexed && tested.origin == nil || tested.mayBeAbsent()
	// So it is in "step or 1", where a helper was given a step: only 0 could surprise.
	if n, ok := tested.constant(); ok && n != 0 {
		picked = true
	}
	c.split(tested, func(v *value) {
		if v.kind == kindInt && picked && yes.carries {
			c.jump(yes, v)
			return
		}
		leave := func(to *label, known *value) func() {
			return func() {
				switch {
				case !to.carries:
					c.jump(to)
				case v.kind == kindBool:
					c.jump(to, known)
				default:
					c.jump(to, v)
				}
			}
		}
		c.branch(c.condition(v).asTest(), leave(yes, trueValue), leave(no, falseValue))
	})
}

func (v *value) mayBeAbsent() bool {
	for _, option := range v.options {
		if option.kind == kindAbsent {
			return true
		}
	}
	return false
}
