package compile

// This file compiles conditions, as jumps to one of two labels.
//
// In Lua only nil and false are false. Someone who writes "if s.count then" most
// likely means "if s.count ~= 0 then", and would test something else without a
// word of warning. So an integer is refused as a condition, except where the
// script is plainly asking whether there is one: see asksForNil and picksInteger.

import (
	"cmp"

	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// andOr compiles "a and b" or "a or b" for its value.
func (c *compiler) andOr(e *ast.LogicalOpExpr) *value {
	right, done := c.newLabel(), c.newLabel()
	done.wantsValue = true
	if e.Operator == "and" {
		c.test(e.Lhs, right, done)
	} else {
		c.test(e.Lhs, done, right)
	}
	c.join(right)
	c.jump(done, c.expr(e.Rhs))
	return c.joinValue(done)
}

// test ends the path at one of two labels, by whether an expression counts as true.
func (c *compiler) test(e ast.Expr, ifTrue, ifFalse *label) {
	c.testPart(e, ifTrue, ifFalse, false)
}

// testPart is test, for a part of a condition. afterAnd says that it lies to the right of an and.
func (c *compiler) testPart(e ast.Expr, ifTrue, ifFalse *label, afterAnd bool) {
	before := c.goToLine(e)
	defer func() { c.line = before }()

	if e, ok := e.(*ast.LogicalOpExpr); ok {
		right := c.newLabel()
		if e.Operator == "and" {
			c.test(e.Lhs, right, ifFalse)
			afterAnd = true
		} else {
			c.testPart(e.Lhs, ifTrue, right, afterAnd)
		}
		c.join(right)
		c.testPart(e.Rhs, ifTrue, ifFalse, afterAnd)
		return
	}
	if e, ok := e.(*ast.UnaryNotOpExpr); ok && !ifTrue.wantsValue && !ifFalse.wantsValue {
		c.test(e.Expr, ifFalse, ifTrue)
		return
	}
	tested := c.expr(e)
	allowInteger := asksForNil(tested) || ifTrue.wantsValue && picksInteger(e, tested, afterAnd)
	c.testValue(tested, allowInteger, ifTrue, ifFalse)
}

// asksForNil reports whether a test of v is a test for nil, as in "if best then".
// Any table lacks some index, so for FLAGS[id] that is no evidence: if the table
// holds a 0, it is more likely a table of flags.
func asksForNil(v *value) bool {
	return v.mayBe(func(v *value) bool { return v.isNil() && !v.tableHasZero })
}

// picksInteger reports whether an integer to the left of an or is there for its value.
func picksInteger(e ast.Expr, v *value, afterAnd bool) bool {
	_, indexed := e.(*ast.AttrGetExpr)
	n, known := v.knownNumber()
	switch {
	case afterAnd: // c and a or b
		return true
	case indexed && v.loadedFrom == nil, v.mayBe((*value).isNil): // t[i] or default
		return true
	default: // step or 1, in a helper that was given a step. Only 0 could surprise.
		return known && n != 0
	}
}

// testValue is test, for an expression that has been compiled.
func (c *compiler) testValue(tested *value, allowInteger bool, ifTrue, ifFalse *label) {
	c.split(tested, func(v *value) {
		leave := func(to *label, truth *value) {
			switch {
			case !to.wantsValue:
				c.jump(to)
			case v.kind == kindBool: // the branch has shown which it is
				c.jump(to, truth)
			default:
				c.jump(to, v)
			}
		}
		c.branch(c.truthOf(v, allowInteger),
			func() { leave(ifTrue, trueValue) },
			func() { leave(ifFalse, falseValue) })
	})
}

// truthOf returns a comparison that holds if a value, which is no choice, counts as true.
func (c *compiler) truthOf(v *value, allowInteger bool) comparison {
	truth := trueValue
	switch v.kind {
	case kindBool:
		truth = v
	case kindNil, kindAbsent:
		truth = falseValue
	case kindInt, kindFraction:
		if !allowInteger {
			// The path goes on, since the rest of a loop may yet show that the value can be nil.
			c.noteError("an integer is not a condition, since 0 is true in Lua; " + cmp.Or(v.asCondition, "compare it (n ~= 0), or use a boolean"))
		}
	}
	if truth.comparison != nil {
		return *truth.comparison
	}
	return comparison{ir.Ne, truth.operand, ir.K(0)}
}

// not compiles "not v" for its value.
func (c *compiler) not(v *value) *value {
	allowInteger := asksForNil(v)
	return c.each(v, func(v *value) *value {
		test := c.truthOf(v, allowInteger)
		test.cond = test.cond.Not()
		return c.asBoolean(test)
	})
}

// asBoolean returns whether a comparison holds, as a value.
func (c *compiler) asBoolean(test comparison) *value {
	if holds, known := test.result(); known {
		return knownBool(holds)
	}
	result := c.emit(ir.Instr{Op: ir.Compare, Cond: test.cond, A: test.a, B: test.b})
	return &value{kind: kindBool, operand: result, comparison: &test}
}
