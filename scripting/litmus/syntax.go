package litmus

import (
	"cmp"
	"fmt"
	"strings"
)

// A test is a parsed litmus file.
type test struct {
	name    string
	isArm   bool
	places  []*place // in the order of comparePlaces
	threads [][]instruction

	proposition   proposition
	condition     string // the quantifier and the proposition, as they were written
	conditionLine int

	// mayWrap is set if a value may lie outside 0 to 2^31-1. Where none can, the
	// size of an access and the type of a place make no difference.
	mayWrap bool
}

// observedPlaces returns the fields of the outcome.
func (t *test) observedPlaces() []*place {
	var observed []*place
	for _, p := range t.places {
		if p.observed {
			observed = append(observed, p)
		}
	}
	return observed
}

// A place is a register of one thread, or a location in memory.
type place struct {
	name   string
	thread int // that owns a register; noThread for a location
	rank   int // of a register, in the architecture's list
	line   int // of its first mention

	// These come from the initial state.
	initial      int64
	pointsTo     *place  // the location whose address a register holds
	declaredType intType // zero if the test gives it no type

	// These come from its uses.
	widestAccess int  // in bits
	locked       bool // It is a lab.atomic: an x86 instruction changes it atomically, or any of Arm's uses it.
	indexed      bool // It is an array of one, because some address of it has an offset.
	written      bool // It is a register to which one of Arm's instructions writes.
	observed     bool // It is a field of the outcome.
}

const noThread = -1

func (p *place) isLocation() bool { return p.thread == noThread }

// comparePlaces gives herd7's order: registers by thread, and then locations by name.
func comparePlaces(a, b *place) int {
	switch {
	case a.isLocation() && b.isLocation():
		return strings.Compare(a.name, b.name)
	case a.isLocation():
		return +1
	case b.isLocation():
		return -1
	}
	return cmp.Or(cmp.Compare(a.thread, b.thread), cmp.Compare(a.rank, b.rank))
}

// field returns the place's name in the script's state.
func (p *place) field() string {
	if p.isLocation() {
		return strings.ToLower(p.name)
	}
	return fmt.Sprintf("%d:%s", p.thread, p.name)
}

// valueType returns the type by which the place's final value is read. As in herd7
// the default is int, unless an instruction is wider.
func (p *place) valueType() intType {
	if p.declaredType != (intType{}) {
		return p.declaredType
	}
	return intType{bits: max(p.widestAccess, intBits)}
}

// intBits is the size of C's int, which is also that of an access with no size.
const intBits = 32

// An intType is one of C's integer types.
type intType struct {
	bits     int
	unsigned bool
}

// convert returns the value that v has in the type. Types of under 32 bits are
// taken for 32: checkSizes allows them only where that makes no difference.
func (t intType) convert(v int64) int64 {
	switch {
	case t.bits == 64:
		return v
	case t.unsigned:
		return int64(uint32(v))
	default:
		return int64(int32(v))
	}
}

type opcode int

const (
	opMove opcode = iota
	opAdd         // INC is an ADD of 1.
	opExchange
	opFence
	opNothing

	// Only AArch64 has these.
	opCompute
	opCompare
	opLoad
	opStore
	opUpdate // an atomic one
	opJump
)

// An instruction is one cell of the program's table.
type instruction struct {
	op       opcode
	locked   bool // It is atomic, by a LOCK or by being an exchange with memory.
	bits     int
	dst, src operand // An exchange with memory has the location as dst.

	// These are for AArch64, whose operands are never locations.
	second     operand
	address    address
	lua        string // the operator, function or method; of a jump, its comparison with 0, if any
	order      string // as a script spells it; empty for the default
	target     int    // the position to which a jump goes
	testsFlags bool   // The jump goes by the last CMP.

	line int
	text string // as it was written
}

// An operand is a place or, where that is nil, a constant.
type operand struct {
	place    *place
	constant int64
}

func (o operand) isConstant() bool { return o.place == nil }
func (o operand) isLocation() bool { return o.place != nil && o.place.isLocation() }
