package compile

import (
	"math"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/duration"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A builtin compiles a call of a library function, and returns its results.
type builtin func(arguments) []*value

// alternatives says what to do instead of calling a function that compiled code lacks.
var alternatives = map[string]string{
	"print":       "store the value in state, and print it from a hook",
	"lab.count":   "store the value in state, and count it with outcome or in end_of_cycle",
	"lab.record":  "store the value in state, and record it in end_of_cycle",
	"lab.param":   "call it at the top level, and keep its value in a local",
	"math.random": "use lab.random(lo, hi)",
	"math.fmod":   "use a % b",
	"unpack":      "name each value, as in f(t[1], t[2])",
	"math.ceil":   "use -math.floor(-a / b)",
}

// findBuiltin returns a library function by its name, or refuses it.
func (c *compiler) findBuiltin(name string) builtin {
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
		return c.fence
	case "lab.yield":
		return c.oneInstruction(ir.Yield, 0, "lab.yield()")
	case "lab.spin":
		return c.spin
	case "lab.random":
		return c.oneInstruction(ir.Random, 2, "lab.random(lo, hi)")
	case "lab.sleep":
		return c.sleep
	case "lab.select":
		return func(args arguments) []*value { return c.selectOf(receiveArguments(args.values)) }
	}
	if f, ok := BitFunctions[name]; ok {
		return c.bitFunction(name, f)
	}
	if i := slices.IndexFunc(c.Natives, func(n ir.Native) bool { return n.Name == name }); i >= 0 {
		return c.native(i)
	}
	alternative, ok := alternatives[name]
	if !ok {
		alternative = "call it at the top level or in a hook, which are full Lua"
	}
	c.refuse("%s is compiled, so it cannot call %s; %s", c.subject, name, alternative)
	return func(arguments) []*value { return nil }
}

// unary returns a builtin with one argument and one result.
func (c *compiler) unary(usage string, operation func(*value) *value) builtin {
	return func(args arguments) []*value {
		c.checkCount(args, 1, 1, usage)
		return []*value{c.each(args.at(0), operation)}
	}
}

// oneInstruction returns a builtin that is one instruction on count integers.
func (c *compiler) oneInstruction(op ir.Op, count int, usage string) builtin {
	return func(args arguments) []*value {
		c.checkCount(args, count, count, usage)
		a, b := c.operandsAB(args, count, false, "an argument of "+usage)
		result := c.emit(ir.Instr{Op: op, A: a, B: b})
		if !op.HasDst() {
			return nil
		}
		return []*value{integer(result)}
	}
}

// spin compiles lab.spin(n), and lab.spin() as one turn, which is what the body of a wait loop wants.
func (c *compiler) spin(args arguments) []*value {
	if args.written == 0 {
		args.values = []*value{integer(ir.K(1))}
	}
	return c.oneInstruction(ir.Spin, 1, "lab.spin(n)")(args)
}

// native returns the builtin for a Go function that an embedding program registered.
func (c *compiler) native(position int) builtin {
	return func(args arguments) []*value {
		in := ir.Instr{Op: ir.Call, Target: position}
		for _, arg := range args.values {
			in.Args = append(in.Args, c.wantInteger(arg, "an argument of "+c.Natives[position].Name))
		}
		return []*value{integer(c.emit(in))}
	}
}

func (c *compiler) floor(v *value) *value {
	if v.kind == kindFraction {
		return number(math.Floor(v.number))
	}
	return integer(c.wantInteger(v, "the argument of math.floor"))
}

func (c *compiler) abs(v *value) *value {
	n := c.wantInteger(v, "the argument of math.abs")
	negated := c.compute(ir.Sub, ir.K(0), n)
	return integer(c.compute(ir.Max, n, negated))
}

// extreme returns the builtin for math.min or math.max.
func (c *compiler) extreme(name string, op ir.Op) builtin {
	return func(args arguments) []*value {
		c.checkCount(args, 1, math.MaxInt, name+"(a, b, ...)")
		role := "an argument of " + name
		best := c.wantInteger(args.at(0), role)
		for i := 1; i < len(args.values); i++ {
			best = c.compute(op, best, c.wantInteger(args.at(i), role))
		}
		return []*value{integer(best)}
	}
}

// increment compiles lab.increment(cell, times).
func (c *compiler) increment(args arguments) []*value {
	c.checkCount(args, 1, 2, "lab.increment(s.count) or lab.increment(s.count, times)")
	times := c.incrementCount(args.at(1))
	return c.eachCell(args.at(0), func(cell *value) []*value {
		switch {
		case cell.kind != kindCell || !HoldsInteger(c.fieldOf(cell)):
			c.mistyped(cell, "the first argument of lab.increment", "an integer field, such as s.count")
		case times == ir.K(1):
			c.addOne(cell)
		default:
			c.countedLoop(counting{first: ir.K(1), limit: times, step: ir.K(1)}, nil, func(*value) { c.addOne(cell) })
		}
		return nil
	})
}

// incrementCount returns how many times lab.increment adds one, which is once by default.
func (c *compiler) incrementCount(arg *value) ir.Operand {
	withDefault := c.each(arg, func(v *value) *value {
		if v.isLeftOut() {
			return integer(ir.K(1))
		}
		return v
	})
	times := c.wantInteger(withDefault, "how many times lab.increment adds one")
	if times.Const < 0 {
		c.refuse("lab.increment cannot add one %d times; to subtract, assign the field or use :add", times.Const)
	}
	return times
}

// addOne adds one with the cell's own :add if it has one, and otherwise with a load and a store.
func (c *compiler) addOne(cell *value) {
	one := integer(ir.K(1))
	if _, canAdd := MethodOf(c.fieldOf(cell).Kind, "add"); canAdd {
		c.callCellMethod(cell, "add", arguments{values: []*value{one}, written: 1})
		return
	}
	store := c.access(ir.Store, cell)
	store.A = c.compute(ir.Add, c.load(cell).operand, one.operand)
	c.emit(store)
}

// sleep compiles lab.sleep("1ms") and lab.sleep(n .. "ms").
func (c *compiler) sleep(args arguments) []*value {
	c.checkCount(args, 1, 1, `lab.sleep("1ms")`)
	return c.eachList(args.at(0), func(v *value) []*value {
		c.emit(ir.Instr{Op: ir.Sleep, A: c.duration(v, "the argument of lab.sleep", "")})
		return nil
	})
}

// duration returns the nanoseconds of a value that is no choice. orElse ends a
// message with what else the value could have been.
func (c *compiler) duration(v *value, role, orElse string) ir.Operand {
	count, unit, ok := countAndUnit(v)
	if !ok {
		c.mistyped(v, role, `a duration with a unit, such as "1ms" or n .. "ms"`+orElse)
		return count
	}
	length, err := duration.Parse(unit)
	if err != nil {
		c.refuse("%s: %v%s", role, err, orElse)
	}
	return c.compute(ir.Mul, count, ir.K(int64(length)))
}

// countAndUnit returns a duration as a multiple of a constant one: n .. "ms" is n times "1ms".
func countAndUnit(v *value) (count ir.Operand, unit string, ok bool) {
	if v.kind == kindString {
		return ir.K(1), v.text, true
	}
	if len(v.parts) != 2 {
		return count, "", false
	}
	n, suffix := v.parts[0], v.parts[1]
	isBareUnit := suffix.kind == kindString && !strings.ContainsAny(suffix.text, ".0123456789")
	return n.operand, "1" + suffix.text, n.kind == kindInt && isBareUnit
}
