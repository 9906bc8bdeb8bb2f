package compile

import (
	"cmp"
	"math"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/luamath"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

var (
	integerOps  = map[string]ir.Op{"+": ir.Add, "-": ir.Sub, "*": ir.Mul, "%": ir.Mod}
	comparisons = map[string]ir.Cond{"<": ir.Lt, "<=": ir.Le, ">": ir.Gt, ">=": ir.Ge, "==": ir.Eq, "~=": ir.Ne}
)

// compute returns the result of an arithmetic operation, and emits it only if it must.
func (c *compiler) compute(op ir.Op, a, b ir.Operand) ir.Operand {
	if !a.IsReg && !b.IsReg {
		// A zero divisor is left to fail the run, if it is ever reached.
		if result, err := ir.Eval(op, 0, a.Const, b.Const); err == nil {
			return ir.K(result)
		}
	}
	// A constant goes on the right, where the checks below and the VM's fast paths look for it.
	commutes := op == ir.Add || op == ir.Mul || op == ir.Min || op == ir.Max
	if commutes && !a.IsReg {
		a, b = b, a
	}
	addsZero := b == ir.K(0) && (op == ir.Add || op == ir.Sub)
	scalesByOne := b == ir.K(1) && (op == ir.Mul || op == ir.Div)
	if addsZero || scalesByOne {
		return a
	}
	return c.emit(ir.Instr{Op: op, A: a, B: b})
}

// arithmetic compiles one of + - * / % ^.
func (c *compiler) arithmetic(operator string, a, b *value) *value {
	op, isIntegerOp := integerOps[operator]
	staysInteger := isIntegerOp && a.kind == kindInt && b.kind == kindInt
	x, xKnown := a.knownNumber()
	y, yKnown := b.knownNumber()
	if xKnown && yKnown && !staysInteger {
		return c.foldFloats(operator, x, y)
	}
	role := "an operand of " + operator
	left := c.wantInteger(a, role)
	right := c.wantInteger(b, role)
	switch operator {
	case "/":
		return c.refuse("/ gives a fraction, and %s has only integers; write math.floor(a / b)", c.subject)
	case "^":
		return c.refuse("^ needs two constants; multiply instead, or index a constant table of powers")
	default:
		return integer(c.compute(op, left, right))
	}
}

// foldFloats does Lua's own arithmetic on constants, such as 2^20 or 0.5 * size.
func (c *compiler) foldFloats(operator string, x, y float64) *value {
	if y == 0 && (operator == "/" || operator == "%") {
		return integer(c.compute(ir.Div, ir.K(0), ir.K(0))) // fails the run, as any zero divisor does
	}
	var result float64
	switch operator {
	case "+":
		result = x + y
	case "-":
		result = x - y
	case "*":
		result = x * y
	case "/":
		result = x / y
	case "%":
		// The plain formula would differ on arm64, where Go fuses its product and its difference.
		result = luamath.Mod(x, y)
	case "^":
		result = luamath.Pow(x, y)
	default:
		panic("compile: unknown operator " + operator)
	}
	v := number(result)
	if v.kind == kindFraction {
		v.madeAt = c.steps
	}
	return v
}

// floorDivide compiles math.floor(a / b).
func (c *compiler) floorDivide(a, b *value) *value {
	if a.kind == kindFraction || b.kind == kindFraction {
		return c.floor(c.arithmetic("/", a, b))
	}
	const role = "an operand of /"
	return integer(c.compute(ir.Div, c.wantInteger(a, role), c.wantInteger(b, role)))
}

// compare compiles one of < <= > >= == ~=.
func (c *compiler) compare(operator string, a, b *value) *value {
	cond := comparisons[operator]
	isEquality := cond == ir.Eq || cond == ir.Ne
	both := func(k kind) bool { return a.kind == k && b.kind == k }
	either := func(k kind) bool { return a.kind == k || b.kind == k }
	byOrder := func(order int) *value { return knownBool(cond.Holds(int64(order), 0)) }
	byEquality := func(equal bool) *value { return knownBool(equal == (cond == ir.Eq)) }
	x, xKnown := a.knownNumber()
	y, yKnown := b.knownNumber()

	switch {
	case both(kindInt), both(kindBool) && isEquality:
		return c.asBoolean(comparison{cond, a.operand, b.operand})
	case xKnown && yKnown && !math.IsNaN(x) && !math.IsNaN(y):
		return byOrder(cmp.Compare(x, y))
	case both(kindString):
		return byOrder(strings.Compare(a.text, b.text))
	case isEquality && (a.isNil() || b.isNil()):
		return byEquality(a.isNil() == b.isNil())
	case isEquality && both(kindTable) && !c.definesEquality(a):
		return byEquality(a.table == b.table)
	case isEquality && a.node != nil && a.node == b.node:
		return c.asBoolean(comparison{cond, a.operand, b.operand})
	case isEquality && a.node != nil && b.node != nil:
		return byEquality(false)
	case isEquality && !either(kindFraction):
		return c.refuse("%s cannot be compared with %s; compare two integers, or two booleans", c.describe(a), c.describe(b))
	}
	// One of the two is no integer, so this ends the path. A nil is the likelier cause.
	culprit := a
	if a.kind == kindInt || b.isNil() && !a.isNil() {
		culprit = b
	}
	return c.mistyped(culprit, "an operand of "+operator, anInteger)
}

// length compiles #v.
func (c *compiler) length(v *value) *value {
	const role, want = "the operand of #", "an array, a channel or a constant table"
	var n int
	switch v.kind {
	case kindArray:
		n = v.node.Len
	case kindCell:
		if c.fieldOf(v).Kind != ir.Chan {
			return c.mistyped(v, role, want)
		}
		return integer(c.emit(ir.Instr{Op: ir.Len, Field: v.node.Field, Index: v.operand}))
	case kindString:
		n = len(v.text)
	case kindTable:
		c.Constants.Table(v.table, v.text, c.line)
		n = v.table.Len()
	default:
		return c.mistyped(v, role, want)
	}
	return integer(ir.K(int64(n)))
}
