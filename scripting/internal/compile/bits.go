package compile

import (
	"math"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A BitFunction is one of lab's functions on the bits of integers, for actors and hooks alike.
type BitFunction struct {
	Op          ir.Op // applied to the arguments from left to right
	Least, Most int   // arguments. A function of one has -1 for its second operand
	Usage       string
}

// BitFunctions has them by their names.
var BitFunctions = map[string]BitFunction{
	"lab.band": {ir.And, 2, math.MaxInt, "lab.band(a, b, ...)"},
	"lab.bor":  {ir.Or, 2, math.MaxInt, "lab.bor(a, b, ...)"},
	"lab.bxor": {ir.Xor, 2, math.MaxInt, "lab.bxor(a, b, ...)"},
	"lab.bnot": {ir.Xor, 1, 1, "lab.bnot(a)"},
	"lab.shl":  {ir.Shl, 2, 2, "lab.shl(a, count)"},
	"lab.shr":  {ir.Shr, 2, 2, "lab.shr(a, count)"},
}

// Shifts reports whether the second argument is a count, which must not be negative.
func (f BitFunction) Shifts() bool { return f.Op == ir.Shl || f.Op == ir.Shr }

// NegativeShift begins the failure of such a count, which follows it.
const NegativeShift = "a shift cannot have the negative count "

func (c *compiler) bitFunction(name string, f BitFunction) builtin {
	return func(args arguments) []*value {
		c.checkCount(args, f.Least, f.Most, f.Usage)
		role := "an argument of " + name
		result := c.wantInteger(args.at(0), role)
		if f.Most == 1 {
			return []*value{integer(c.compute(f.Op, result, ir.K(-1)))}
		}
		for i := 1; i < min(len(args.values), f.Most); i++ {
			operand := c.wantInteger(args.at(i), role)
			if f.Shifts() {
				c.failIf(comparison{ir.Lt, operand, ir.K(0)}, text(NegativeShift), integer(operand))
			}
			result = c.compute(f.Op, result, operand)
		}
		return []*value{integer(result)}
	}
}
