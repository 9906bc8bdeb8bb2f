package compile

// Strings do not exist at run time. One that has run-time values in it is kept as
// a list of parts, and only a Fail instruction ever puts those together.

import (
	"math"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// maxStringSize bounds the bytes and the parts of a string, which each helper could double.
const maxStringSize = 1 << 16

// concat compiles a .. b.
func (c *compiler) concat(a, b *value) *value {
	const role = "an operand of .."
	parts := slices.Concat(c.partsOf(a, role), c.partsOf(b, role))
	size := len(parts)
	for _, part := range parts {
		size += len(part.text)
	}
	if size > maxStringSize {
		return c.refuse("this string is past the limit of 65,536 bytes in compiled code")
	}
	c.spend(size)
	if len(parts) == 2 && parts[0].kind == kindString && parts[1].kind == kindString {
		return &value{kind: kindString, text: parts[0].text + parts[1].text, madeAt: c.steps}
	}
	return &value{kind: kindMessage, parts: parts, madeAt: c.steps}
}

// partsOf returns a string or a number as parts of a message.
func (c *compiler) partsOf(v *value, role string) []*value {
	switch v.kind {
	case kindMessage:
		return v.parts
	case kindString:
	case kindFraction:
		v = text(lua51.ToString(lua.LNumber(v.number)))
	case kindInt:
		if !v.operand.IsReg {
			v = text(strconv.FormatInt(v.operand.Const, 10))
		}
	case kindBool:
		c.refuse("%s cannot be a boolean, as in Lua; write tostring(b)", role)
	default:
		c.mistyped(v, role, "a string or an integer")
	}
	return []*value{v}
}

// toString compiles tostring(v).
func (c *compiler) toString(v *value) *value {
	switch {
	case v.isNil():
		return text("nil")
	case v.kind == kindBool:
		return &value{kind: kindMessage, parts: []*value{v}, madeAt: c.steps}
	default:
		return c.concat(text(""), v)
	}
}

// assert compiles assert(condition, message), which returns its arguments.
func (c *compiler) assert(args arguments) []*value {
	c.checkCount(args, 1, math.MaxInt, "assert(condition, message)")
	held, failed := c.newLabel(), c.newLabel()
	c.testValue(args.at(0), asksForNil(args.at(0)), held, failed)
	c.join(failed)
	c.failWith(args.at(1), "assertion failed!")
	c.join(held)
	return args.values
}

// raise compiles error(message, level). The level is ignored.
func (c *compiler) raise(args arguments) []*value {
	c.checkCount(args, 0, 2, "error(message)")
	c.failWith(args.at(0), "error was called")
	return nil
}

// failWith ends the path by failing the run with a message, or with a fallback if that is nil.
func (c *compiler) failWith(message *value, fallback string) {
	c.split(message, func(message *value) {
		if message.isNil() {
			message = text(fallback)
		}
		c.fail(c.partsOf(message, "a message")...)
	})
}

// failIf fails the run where a comparison holds, and goes on where it does not.
func (c *compiler) failIf(test comparison, message ...*value) {
	passed := c.newLabel()
	c.branch(test, func() { c.fail(message...) }, func() { c.jump(passed) })
	c.join(passed)
}

// fail ends the path by failing the run with some strings, integers and booleans.
func (c *compiler) fail(parts ...*value) {
	if c.block == nil {
		return
	}
	in := ir.Instr{Op: ir.Fail}
	for _, part := range parts {
		if part.kind == kindString {
			in.Message = append(in.Message, ir.Part{Text: part.text})
			continue
		}
		in.Message = append(in.Message, ir.Part{Value: true, Bool: part.kind == kindBool})
		in.Args = append(in.Args, part.operand)
	}
	c.instructions += len(parts) // a long message takes as much memory as that many
	c.endPath(in)
}
