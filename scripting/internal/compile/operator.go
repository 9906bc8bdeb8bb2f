package compile

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

var (
	integerOps = map[string]ir.Op{"+": ir.Add, "-": ir.Sub, "*": ir.Mul, "%": ir.Mod}
	conditions = map[string]ir.Cond{"<": ir.Lt, "<=": ir.Le, ">": ir.Gt, ">=": ir.Ge, "==": ir.Eq, "~=": ir.Ne}
)

// compute folds an operation from Add to Max, or else emits it.
func (c *compiler) compute(op ir.Op, a, b ir.Operand) ir.Operand {
	if !a.IsReg && !b.IsReg {
		// A zero divisor is left to fail the run, if it is ever reached.
		if v, err := ir.Eval(op, 0, a.Const, b.Const); err == nil {
			return ir.K(v)
		}
	}
	if !a.IsReg && (op == ir.Add || op == ir.Mul || op == ir.Min || op == ir.Max) {
		a, b = b, a
	}
	if b == ir.K(0) && (op == ir.Add || op == ir.Sub) || b == ir.K(1) && (op == ir.Mul || op == ir.Div) {
		return a
	}
	return c.emit(ir.Instr{Op: op, A: a, B: b})
}

func (c *compiler) arithmetic(operator string, a, b *value) *value {
	op, onIntegers := integerOps[operator]
	x, xKnown := a.constant()
	y, yKnown := b.constant()
	if xKnown && yKnown && (!onIntegers || a.kind == kindFraction || b.kind == kindFraction) {
		return c.fold(operator, x, y)
	}
	role := "an operand of " + operator
	left, right := c.integer(a, role), c.integer(b, role)
	switch operator {
	case "/":
		return c.refuse("/ gives a fraction, and %s has only integers; write math.floor(a / b)", c.subject)
	case "^":
		return c.refuse("^ needs two constants; multiply instead, or index a constant table of powers")
	}
	return integer(c.compute(op, left, right))
}

// fold does Lua's own arithmetic on constants, such as 2^20 or 0.5 * size.
func (c *compiler) fold(operator string, x, y float64) *value {
	if y == 0 && (operator == "/" || operator == "%") {
		return integer(c.compute(ir.Div, ir.K(0), ir.K(0)))
	}
	switch operator {
	case "+":
		return number(x + y)
	case "-":
		return number(x - y)
	case "*":
		return number(x * y)
	case "/":
		return number(x / y)
	case "%":
		return number(x - math.Floor(x/y)*y)
	}
	return number(math.Pow(x, y))
}

func (c *compiler) compare(operator string, a, b *value) *value {
	cond := conditions[operator]
	equality := cond == ir.Eq || cond == ir.Ne
	x, xKnown := a.constant()
	y, yKnown := b.constant()
	switch {
	case a.kind == b.kind && (a.kind == kindInt || a.kind == kindBool && equality):
		return c.holds(comparison{cond, a.operand, b.operand})
	case xKnown && yKnown && !math.IsNaN(x) && !math.IsNaN(y):
		return truth(cond.Holds(int64(cmp.Compare(x, y)), 0))
	case a.kind == kindString && b.kind == kindString:
		return truth(cond.Holds(int64(strings.Compare(a.text, b.text)), 0))
	case !equality || a == unsettled || b == unsettled || a.kind == kindFraction || b.kind == kindFraction:
		role := "an operand of " + operator
		c.integer(a, role)
		c.integer(b, role)
		return nilValue
	case a.isNil() || b.isNil():
		return truth((a.isNil() == b.isNil()) == (cond == ir.Eq))
	case a.kind == kindTable && b.kind == kindTable && a.table.Metatable == lua.LNil:
		return truth((a.table == b.table) == (cond == ir.Eq))
	}
	return c.refuse("%s cannot be compared with %s; compare two integers, or two booleans", c.describe(a), c.describe(b))
}

func (v *value) isNil() bool { return v.kind == kindNil || v.kind == kindAbsent }

// maxMessage bounds the bytes and the parts of a string, which each helper could double.
const maxMessage = 1 << 16

func (c *compiler) concat(a, b *value) *value {
	parts := slices.Concat(c.parts(a, "an operand of .."), c.parts(b, "an operand of .."))
	size := len(parts)
	for _, part := range parts {
		size += len(part.text)
	}
	if size > maxMessage || !c.spend(size) {
		return c.refuse("this string is past the limit of 65,536 bytes in compiled code")
	}
	if len(parts) == 2 && parts[0].kind == kindString && parts[1].kind == kindString {
		return text(parts[0].text + parts[1].text)
	}
	return &value{kind: kindMessage, parts: parts}
}

// parts returns a string or a number as the pieces of a message.
func (c *compiler) parts(v *value, role string) []*value {
	switch {
	case v.kind == kindMessage:
		return v.parts
	case v.kind == kindFraction:
		v = text(lua51.ToString(lua.LNumber(v.number)))
	case v.kind == kindInt && !v.operand.IsReg:
		v = text(strconv.FormatInt(v.operand.Const, 10))
	case v.kind == kindBool:
		c.refuse("%s cannot be a boolean, as in Lua; write tostring(b)", role)
	case v.kind != kindInt && v.kind != kindString:
		c.mistyped(v, role, "a string or an integer")
	}
	return []*value{v}
}

// fail ends the path by failing the run.
func (c *compiler) fail(parts ...*value) {
	in := ir.Instr{Op: ir.Fail}
	for _, part := range parts {
		if part.kind == kindString {
			in.Message = append(in.Message, ir.Part{Text: part.text})
			continue
		}
		in.Message = append(in.Message, ir.Part{Value: true, Bool: part.kind == kindBool})
		in.Args = append(in.Args, part.operand)
	}
	c.code += len(parts)
	c.finish(in)
}

func (c *compiler) length(v *value) *value {
	switch v.kind {
	case kindArray:
		return integer(ir.K(int64(c.Fields.List[v.field].Len)))
	case kindString:
		return integer(ir.K(int64(len(v.text))))
	case kindTable:
		c.Constants.Table(v.table, v.text, c.line)
		return integer(ir.K(int64(v.table.Len())))
	}
	return c.mistyped(v, "the operand of #", "a lab.array or a constant table")
}
