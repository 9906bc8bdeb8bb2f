package litmus

import (
	"math"
	"slices"
)

// A script's cells and locals all have 64 bits, while x86 has four sizes. But
// nearly every litmus test uses only small positive values, for which the sizes
// make no difference. So this file bounds the values that a test can compute. A
// small bound allows any sizes, and gives a script with no conversions. Otherwise
// lua.go makes 32-bit values wrap, and the sizes that it cannot imitate are refused.

// checkSizes sets mayWrap, and refuses the sizes that would give wrong values.
func (p *parser) checkSizes() {
	bound := p.valueBound()
	p.mayWrap = bound > math.MaxInt32

	checkNarrow := func(bits, line int, what string) {
		signBit := math.Ldexp(1, bits-1)
		if bits < intBits && bound >= signBit {
			p.fail(line, "%s: %d bits are supported only where no value can be negative or reach 2^%d; use 32 or 64", what, bits, bits-1)
		}
	}
	for _, used := range p.places {
		checkNarrow(used.valueType().bits, used.line, used.field())
	}
	for _, instr := range slices.Concat(p.threads...) {
		checkNarrow(instr.bits, instr.line, instr.text)
		if p.mayWrap {
			p.checkAccessSize(instr, instr.dst)
			p.checkAccessSize(instr, instr.src)
			p.checkAccessSize(instr, operand{place: instr.address.location})
		}
		// A loop that wrapped the sum would add a control dependency.
		if p.mayWrap && instr.lua == "fetch_add" && instr.bits == intBits {
			p.fail(instr.line, "%s: a 32-bit LDADD is not supported with negative or large values; use 64 bits", instr.text)
		}
	}
}

// checkAccessSize refuses an access that is not of its location's own size.
func (p *parser) checkAccessSize(instr instruction, o operand) {
	if !o.isLocation() {
		return
	}
	if locationBits := o.place.valueType().bits; instr.bits != locationBits {
		p.fail(instr.line, "%s: a %d-bit access to a %d-bit location is not supported with negative or large values; use one size",
			instr.text, instr.bits, locationBits)
	}
}

// valueBound returns a number that no value of any execution exceeds. It is
// infinite if a value can be negative, since that has its high bits set.
//
// No jump goes back, so each instruction runs at most once. A move or an exchange makes no
// new value. Adding a constant raises the largest value by at most that constant,
// and adding a variable at most doubles it, as does any bit operation.
func (t *test) valueBound() float64 {
	magnitude := func(v int64) float64 {
		if v < 0 {
			return math.Inf(1)
		}
		return float64(v)
	}
	var largestConstant, addedConstants float64
	doublings := 0
	for _, p := range t.places {
		largestConstant = max(largestConstant, magnitude(p.initial))
	}
	for _, instr := range slices.Concat(t.threads...) {
		switch {
		case instr.lua == "-":
			return math.Inf(1)
		case instr.lua == "lab.bxor" && instr.src == instr.second:
		case instr.op == opCompute || instr.lua == "fetch_add":
			addedConstants += magnitude(instr.src.constant) + magnitude(instr.second.constant)
			if !instr.second.isConstant() || instr.op == opUpdate {
				doublings++
			}
		case instr.op != opAdd:
			largestConstant = max(largestConstant, magnitude(instr.src.constant))
		case instr.src.isConstant():
			addedConstants += magnitude(instr.src.constant)
		default:
			doublings++
		}
	}
	return math.Ldexp(largestConstant+addedConstants, doublings)
}
