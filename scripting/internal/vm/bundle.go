package vm

// Scalar code is grouped into bundles, so that the interpreter has little to dispatch.
//
// The problem. Choosing what an instruction does takes about a nanosecond, which is twice
// what Go needs for the whole of a short actor.
//
// The idea. Most actors follow a few habits: they take a lock, test something, update a field or
// an element of an array, and unlock. A bundle has a stage for each of those, in a fixed order,
// and the interpreter runs through the stages with one well-predicted branch to skip each that
// is unused. Instructions join a bundle for as long as each fits a later stage than the one before.
// The builder follows jumps, so a jump costs nothing, and an instruction may be in several bundles.
//
// The invariants. A bundle does just what its instructions do, in their order. Every loop has a
// bundle that passes its jump back and then runs to its end, where the thread counts the turn.

import (
	"math"
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A stage is one part of a bundle. They run in the order of their values, and several make a set.
type stage uint16

const (
	// These two begin a short critical section on a fixed cell.
	lockMutexStage stage = 1 << iota
	lockReaderStage
	operationStage // any instruction that has no stage of its own
	firstTestStage // a branch, which may leave the bundle
	firstSumStage
	elementStage
	copyStage // stores the first sum's result again
	secondSumStage
	// These two end one.
	unlockMutexStage
	unlockReaderStage
	returnStage
	lastTestStage // only a jump back may follow it
	loopStage     // counts a jump back

	// A bundle has at most one of each pair, since a section cannot begin inside another.
	lockStages   = lockMutexStage | lockReaderStage
	unlockStages = unlockMutexStage | unlockReaderStage
)

// A bundle is up to one instruction for each stage, with what each needs close at hand.
type bundle struct {
	stages       stage
	lockPosition position
	lock, unlock unsafe.Pointer // their cells

	firstTest, lastTest test
	first, second       sum
	element             element
	copy                *int64
	operation           operation

	then *bundle // nil after a return or a failure
	loop *instr  // the jump back
}

// An operation is an instruction that runFast chooses among many.
type operation struct {
	op        ir.Op
	isIndexed bool // it has a cell, and that is not fixed
	position  position
	cell      unsafe.Pointer // if it is fixed
	in        *instr
}

// A test leaves its bundle unless a is from low to low+span, counting round from the
// greatest integer to the least. That covers every comparison with a constant.
type test struct {
	a    *int64
	low  int64
	span uint64
	exit *bundle // nil if the call ends there
}

//go:norace
func (t *test) leaves() bool { return uint64(*t.a-t.low) > t.span }

// testFor returns the test that stays in its bundle if a compares so with k. Some value of a must.
func testFor(a *int64, cond ir.Cond, k int64) test {
	low, high := k, k
	switch cond {
	case ir.Lt:
		low, high = math.MinInt64, k-1
	case ir.Le:
		low = math.MinInt64
	case ir.Gt:
		low, high = k+1, math.MaxInt64
	case ir.Ge:
		high = math.MaxInt64
	case ir.Ne:
		low, high = k+1, k-1
	}
	return test{a: a, low: low, span: uint64(high - low)}
}

// A sum sets d to a&mask + b. That covers a copy, an addition, and a count modulo a power of two.
type sum struct {
	d, a, b *int64
	mask    int64
}

// An element sets d to a + b, where d, a or both are the element of an array at an index.
// One that is not has a stride of 0. That covers a plain load, a store, and an addition in place.
type element struct {
	d, a             unsafe.Pointer
	b, index         *int64
	dStride, aStride uintptr
	cells            uint64
	in               *instr
}

// A bundler groups one function's code.
type bundler struct {
	*linkedFunc
	starting map[int]*bundle // by position
	unfilled []int
	scratch  operand // a word of the thread's own, for the result of a comparison, or one that nothing needs
}

// bundles returns the bundle with which each call begins.
func (lf *linkedFunc) bundles() *bundle {
	z := &bundler{linkedFunc: lf, starting: map[int]*bundle{}, scratch: operand{at: allocate(wordSize)}}
	first := z.bundleAt(0)
	for len(z.unfilled) > 0 {
		start := z.unfilled[0]
		z.unfilled = z.unfilled[1:]
		z.fill(z.starting[start], start)
	}
	return first
}

// bundleAt returns the bundle that starts at a position. It may have yet to be filled.
func (z *bundler) bundleAt(at int) *bundle {
	if z.starting[at] == nil {
		// The first sum always runs, since one that does nothing costs less than a branch around it.
		z.starting[at] = &bundle{first: sum{d: z.scratch.word(), a: z.zero(), b: z.zero()}}
		z.unfilled = append(z.unfilled, at)
	}
	return z.starting[at]
}

// fill gives a bundle the instructions from a position on, for as long as they fit.
func (z *bundler) fill(b *bundle, at int) {
	for z.code[at].op != ir.Return {
		next, added := z.add(b, at)
		if !added {
			b.then = z.bundleAt(at)
			return
		}
		if z.code[at].op == ir.Fail { // nothing follows it
			return
		}
		at = next
	}
	if !b.claim(returnStage) {
		b.then = z.bundleAt(at)
	}
}

// claim takes a stage, and reports whether it comes after all that the bundle has.
func (b *bundle) claim(s stage) bool {
	// After a jump back nothing may leave the bundle, or the loop's turn would go uncounted.
	if b.stages&^loopStage >= s || b.loop != nil && (s <= firstTestStage || s == lastTestStage) {
		return false
	}
	b.stages |= s
	return true
}

// add puts the instruction at a position in a bundle, perhaps with some that follow
// it. It returns the position of the next, and reports whether there was room.
func (z *bundler) add(b *bundle, at int) (next int, added bool) {
	switch in := &z.code[at]; in.op {
	case branch:
		return z.addBranch(b, at)
	case ir.Move, ir.Add, ir.And:
		if in.op != ir.And || z.fused[at].b.isConstant() {
			return z.addSum(b, at)
		}
	case ir.Load, ir.Store: // a plain one of a fixed cell is a Move
		return z.addElement(b, at)
	case lockMutex, lockReader, unlockMutex, unlockReader:
		if cell, fixed := fixedCell(z.fields, in.source); fixed {
			return at + 1, b.addLock(in.op, z.cellOperand(cell).at, positionOf(at))
		}
	case repeat:
		return z.fused[at].target, z.addOperation(b, at)
	}
	return at + 1, z.addOperation(b, at)
}

var stageOfLock = map[ir.Op]stage{
	lockMutex: lockMutexStage, unlockMutex: unlockMutexStage,
	lockReader: lockReaderStage, unlockReader: unlockReaderStage,
}

// addLock adds either end of a short critical section.
func (b *bundle) addLock(op ir.Op, cell unsafe.Pointer, at position) bool {
	s := stageOfLock[op]
	switch {
	case !b.claim(s):
		return false
	case s&lockStages != 0:
		b.lock, b.lockPosition = cell, at
	default:
		b.unlock = cell
	}
	return true
}

func (z *bundler) addOperation(b *bundle, at int) bool {
	if !b.claim(operationStage) {
		return false
	}
	in := &z.code[at]
	b.operation = operation{op: in.op, position: positionOf(at), in: in}
	if cell, fixed := fixedCell(z.fields, in.source); fixed {
		b.operation.cell = z.cellOperand(cell).at
	} else {
		b.operation.isIndexed = in.cells != 0
	}
	return true
}

// addTest adds the test of the branch at a position, which stays in the bundle if the branch is taken, or else if it is not.
// It returns nil if there is no room.
func (z *bundler) addTest(b *bundle, at int, ifTaken bool) *test {
	fu := z.fused[at]
	cond := fu.source.Cond
	if !ifTaken {
		cond = cond.Not()
	}
	a, k := z.locate(fu.a), fu.b.Const
	// No integer is less than the least, and a test cannot say so.
	if fu.b.isConstant() && k != math.MinInt64 && k != math.MaxInt64 {
		switch {
		case b.claim(firstTestStage):
			b.firstTest = testFor(a.word(), cond, k)
			return &b.firstTest
		case b.claim(lastTestStage):
			b.lastTest = testFor(a.word(), cond, k)
			return &b.lastTest
		default:
			return nil
		}
	}
	if !b.claim(operationStage) {
		return nil
	}
	holds := z.scratch
	b.operation = operation{op: ir.Compare, in: &instr{op: ir.Compare, cond: cond, d: holds, a: a, b: z.locate(fu.b)}}
	b.firstTest = testFor(holds.word(), ir.Eq, 1)
	b.stages |= firstTestStage
	return &b.firstTest
}

// addBranch adds a jump or a branch. Of a branch's two ways, the bundle goes on
// along the likelier, which is round a loop, or past a failure or an early return.
func (z *bundler) addBranch(b *bundle, at int) (next int, added bool) {
	in, target := &z.code[at], z.fused[at].target
	goesBack := target <= at
	next = target
	if z.fused[at].op == ir.Branch {
		exit := at + 1
		likelyTaken := goesBack || z.code[exit].op == ir.Fail || z.code[exit].op == ir.Return
		test := z.addTest(b, at, likelyTaken)
		if test == nil {
			return at, false
		}
		if !likelyTaken {
			next, exit = exit, target
		}
		if z.code[exit].op != ir.Return {
			test.exit = z.bundleAt(exit)
		}
	}
	if goesBack {
		if b.loop != nil {
			return at, false
		}
		b.stages |= loopStage
		b.loop = in
	}
	return next, true
}

// addSum adds a Move, an Add, or an And with a constant. That takes along an Add of its result.
func (z *bundler) addSum(b *bundle, at int) (next int, added bool) {
	in, fu := &z.code[at], z.fused[at]
	s := sum{d: in.d.word(), a: in.a.word(), b: z.zero(), mask: -1}
	next = at + 1
	switch in.op {
	case ir.Add:
		s.b = in.b.word()
	case ir.And:
		s.mask = *in.b.word()
		addend, isCell, adds := z.addendTo(fu.d, next)
		loadsTwice := isCell && fu.a.isCell // which Go could do in either order
		if adds && !loadsTwice {
			s.d, s.b = z.code[next].d.word(), addend
			next++
		}
	}
	// The element may have loaded another value into the register since.
	copiesFirst := in.op == ir.Move && fu.a.IsReg && s.a == b.first.d && b.element.d != unsafe.Pointer(s.a)
	switch {
	case b.claim(firstSumStage):
		b.first = s
	case copiesFirst && b.claim(copyStage):
		b.copy = s.d
	case b.claim(secondSumStage):
		b.second = s
	default:
		return at, false
	}
	return next, true
}

// addendTo returns what the instruction at a position adds to a register, if it is an Add and the register's last use.
func (z *bundler) addendTo(register location, at int) (addend *int64, isCell, adds bool) {
	in, fu := &z.code[at], z.fused[at]
	if in.op != ir.Add || !register.IsReg || fu.d != register && z.neededAfter(fu.pc, register.Reg) {
		return nil, false, false
	}
	if fu.a == register {
		return in.b.word(), fu.b.isCell, fu.b != register
	}
	return in.a.word(), fu.a.isCell, fu.b == register
}

// addElement adds a load or a store at an index. A load takes along an addition and a store back to the same cell.
func (z *bundler) addElement(b *bundle, at int) (next int, added bool) {
	if !b.claim(elementStage) {
		return at, false
	}
	in := &z.code[at]
	base, stride := in.layout.base, in.layout.stride
	b.element = element{d: base, dStride: stride, a: base, aStride: stride, b: z.zero(), index: in.index.word(), cells: in.cells, in: in}
	if in.op == ir.Store {
		b.element.a, b.element.aStride = in.a.at, 0
		return at + 1, true
	}
	if addend, isCell, adds := z.addendTo(z.fused[at].d, at+1); adds && !isCell && z.storesBack(at) {
		b.element.b = addend
		return at + 3, true
	}
	b.element.d, b.element.dStride = in.d.at, 0
	return at + 1, true
}

// storesBack reports whether the result of the Add after the load at a position
// serves only for a store to the cell that was loaded.
func (z *bundler) storesBack(at int) bool {
	load, total, store := z.fused[at], z.fused[at+1].d, z.fused[at+2]
	if z.code[at+2].op != ir.Store || store.a != total || z.neededAfter(store.pc, total.Reg) {
		return false
	}
	index := load.source.Index
	indexChanges := index == load.d.Operand || index == total.Operand
	return store.source.Field == load.source.Field && store.source.Index == index && !indexChanges
}

func (z *bundler) zero() *int64 { return (*int64)(z.operand(ir.K(0)).at) }
