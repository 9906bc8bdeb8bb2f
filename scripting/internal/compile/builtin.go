package compile

import (
	"math"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/duration"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A builtin compiles a call of a library function.
type builtin func(arguments) []*value

// waysOut says what to do instead of calling a function that compiled code lacks.
var waysOut = map[string]string{
	"print":       "store the value in state, and print it from a hook",
	"lab.count":   "store the value in state, and count it with outcome or in end_of_cycle",
	"lab.record":  "store the value in state, and record it in end_of_cycle",
	"lab.param":   "call it at the top level, and keep its value in a local",
	"math.random": "use lab.random(lo, hi)",
	"math.fmod":   "use a % b",
	"math.ceil":   "use -math.floor(-a / b)",
}

// builtin finds a library function, or refuses it.
func (c *compiler) builtin(name string) builtin {
	switch name {
	case "assert":
		return c.assert
	case "error":
		return c.raise
	case "tostring":
		return c.unary("tostring(v)", c.toString)
	case "math.floor":
		return c.unary("math.floor(a / b)", c.floor)
	case "math.abs":
		return c.unary("math.abs(n)", c.abs)
	case "math.min":
		return c.extreme(name, ir.Min)
	case "math.max":
		return c.extreme(name, ir.Max)
	case "lab.increment":
		return c.increment
	case "lab.fence":
		return c.simple(ir.Fence, 0, "lab.fence()")
	case "lab.yield":
		return c.simple(ir.Yield, 0, "lab.yield()")
	case "lab.spin":
		return c.simple(ir.Spin, 1, "lab.spin(n)")
	case "lab.random":
		return c.simple(ir.Random, 2, "lab.random(lo, hi)")
	case "lab.sleep":
		return c.sleep
	}
	if i := slices.IndexFunc(c.Natives, func(n ir.Native) bool { return n.Name == name }); i >= 0 {
		return func(args arguments) []*value { return c.native(i, args) }
	}
	wayOut, ok := waysOut[name]
	if !ok {
		wayOut = "call it at the top level or in a hook, which are full Lua"
	}
	c.refuse("%s is compiled, so it cannot call %s; %s", c.subject, name, wayOut)
	return func(arguments) []*value { return nil }
}

func (c *compiler) unary(usage string, f func(*value) *value) builtin {
	return func(args arguments) []*value {
		c.takes(args, 1, 1, usage)
		return []*value{c.each(nth(args.values, 0), f)}
	}
}

// simple is a function that is one instruction on n integers.
func (c *compiler) simple(op ir.Op, n int, usage string) builtin {
	return func(args arguments) []*value {
		c.takes(args, n, n, usage)
		in := ir.Instr{Op: op}
		for i, operand := range []*ir.Operand{&in.A, &in.B}[:n] {
			*operand = c.integer(nth(args.values, i), "an argument of "+usage)
		}
		return []*value{integer(c.emit(in))}[:results(op)]
	}
}

func (c *compiler) floor(v *value) *value {
	if v.kind == kindFraction {
		return number(math.Floor(v.number))
	}
	return integer(c.integer(v, "the argument of math.floor"))
}

func (c *compiler) abs(v *value) *value {
	n := c.integer(v, "the argument of math.abs")
	return integer(c.compute(ir.Max, n, c.compute(ir.Sub, ir.K(0), n)))
}

func (c *compiler) extreme(name string, op ir.Op) builtin {
	return func(args arguments) []*value {
		c.takes(args, 1, math.MaxInt, name+"(a, b, ...)")
		role := "an argument of " + name
		best := c.integer(nth(args.values, 0), role)
		for i := 1; i < len(args.values); i++ {
			best = c.compute(op, best, c.integer(args.values[i], role))
		}
		return []*value{integer(best)}
	}
}

func (c *compiler) toString(v *value) *value {
	if v.kind == kindBool {
		return &value{kind: kindMessage, parts: []*value{v}}
	}
	return c.concat(text(""), v)
}

func (c *compiler) assert(args arguments) []*value {
	c.takes(args, 1, math.MaxInt, "assert(condition, message)")
	message := text("assertion failed!")
	if len(args.values) > 1 && args.values[1].kind != kindNil {
		message = args.values[1]
	}
	held := c.label()
	c.split(nth(args.values, 0), func(v *value) {
		c.branch(c.not(c.condition(v)).asTest(), func() { c.failWith(message) }, func() { c.jump(held) })
	})
	c.join(held)
	return args.values
}

func (c *compiler) raise(args arguments) []*value {
	c.takes(args, 0, 2, "error(message)")
	c.failWith(append(args.values, text("error was called"))[0])
	return nil
}

func (c *compiler) failWith(message *value) {
	c.split(message, func(v *value) { c.fail(c.parts(v, "a message")...) })
}

func (c *compiler) increment(args arguments) []*value {
	c.takes(args, 1, 2, "lab.increment(s.count) or lab.increment(s.count, times)")
	times := ir.K(1)
	if n := nth(args.values, 1); n != nilValue {
		times = c.integer(n, "how many times lab.increment adds one")
	}
	if times.Const < 0 {
		c.refuse("lab.increment cannot add one %d times; to subtract, assign the field or use :add", times.Const)
	}
	c.each(nth(args.values, 0), func(v *value) *value {
		return c.each(c.cell(v), func(cell *value) *value {
			if cell.kind != kindCell || !HoldsInteger(&c.Fields.List[cell.field]) {
				return c.mistyped(cell, "the first argument of lab.increment", "an integer field, such as s.count")
			}
			if times == ir.K(1) {
				c.addOne(cell)
			} else {
				c.count(nil, ir.K(1), times, ir.K(1), func(*value) { c.addOne(cell) })
			}
			return nilValue
		})
	})
	return nil
}

func (c *compiler) addOne(cell *value) {
	kind := c.Fields.List[cell.field].Kind
	if kind == ir.Atomic {
		c.emit(ir.Instr{Op: ir.FetchAdd, Field: cell.field, Index: cell.operand, A: ir.K(1)})
		return
	}
	access := ir.Instr{Op: ir.Load, Order: kind.Order(), Field: cell.field, Index: cell.operand}
	sum := c.compute(ir.Add, c.emit(access), ir.K(1))
	access.Op, access.A = ir.Store, sum
	c.emit(access)
}

func (c *compiler) sleep(args arguments) []*value {
	c.takes(args, 1, 1, `lab.sleep("1ms")`)
	c.each(nth(args.values, 0), func(v *value) *value {
		times, spelt := ir.K(1), v.text
		switch p := v.parts; {
		case len(p) == 2 && p[0].kind == kindInt && p[1].kind == kindString && !strings.ContainsAny(p[1].text, ".0123456789"):
			times, spelt = p[0].operand, "1"+p[1].text // lab.random(1, 5) .. "ms"
		case v.kind != kindString:
			return c.mistyped(v, "the argument of lab.sleep", `a duration with a unit, such as "1ms" or n .. "ms"`)
		}
		d, err := duration.Parse(spelt)
		if err != nil {
			return c.refuse("lab.sleep: %v", err)
		}
		c.emit(ir.Instr{Op: ir.Sleep, A: c.compute(ir.Mul, times, ir.K(int64(d)))})
		return nilValue
	})
	return nil
}

func (c *compiler) native(i int, args arguments) []*value {
	in := ir.Instr{Op: ir.Call, Target: i}
	for _, arg := range args.values {
		in.Args = append(in.Args, c.integer(arg, "an argument of "+c.Natives[i].Name))
	}
	return []*value{integer(c.emit(in))}
}
