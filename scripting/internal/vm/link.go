package vm

import (
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A linker replaces the registers, constants and cells of a set's functions by their addresses.
type linker struct {
	program        *ir.Program
	memory         *memory
	width          int                      // the most states in a span; a power of two
	oversubscribed bool                     // there are more threads than CPUs
	varyingLocks   []bool                   // see findVaryingLocks
	constants      map[int64]unsafe.Pointer // a column of each, which all threads share
}

// A linkedFunc is one thread's copy of a function, with registers of its own.
type linkedFunc struct {
	*linker
	fuser
	registers unsafe.Pointer
	fused     []fused
	code      []instr // one for each of fused, and a spare so that next never points past the slice
}

// link binds a function for the thread with an id. See [fuser] for mayJoin.
func (l *linker) link(f *ir.Func, id int64, mayJoin func(field int) bool) *linkedFunc {
	lf := &linkedFunc{
		linker:    l,
		fuser:     fuser{fields: l.program.Fields, f: f, mayJoin: mayJoin},
		registers: allocate(uintptr(f.Regs * l.width * wordSize)),
	}
	fill(words(lf.operand(ir.R(ir.ID)).at, l.width), id)
	lf.fused = lf.fuse()
	lf.code = make([]instr, len(lf.fused)+1)
	waits := waitLoops(f)
	for i, fu := range lf.fused {
		lf.code[i] = lf.bind(fu)
		lf.code[i].waits = waits[fu.pc]
		if fu.op.Jumps() {
			lf.linkJump(i)
		}
	}
	return lf
}

func (lf *linkedFunc) operand(o ir.Operand) operand {
	mask := uintptr(lf.width-1) * wordSize
	if o.IsReg {
		return operand{unsafe.Add(lf.registers, int(o.Reg)*lf.width*wordSize), mask}
	}
	at := lf.constants[o.Const]
	if at == nil {
		at = allocate(uintptr(lf.width * wordSize))
		fill(words(at, lf.width), o.Const)
		lf.constants[o.Const] = at
	}
	return operand{at, mask}
}

func (l *linker) cellOperand(c ir.Cell) operand {
	return operand{l.memory.layouts[c.Field].cell(c.Index, 0), ^uintptr(0)}
}

func (lf *linkedFunc) locate(l location) operand {
	if l.isCell {
		return lf.cellOperand(l.cell)
	}
	return lf.operand(l.Operand)
}

// bind returns an instruction with its addresses, and with the quickest of the VM's operations that does its work.
func (lf *linkedFunc) bind(fu fused) instr {
	source := fu.source
	in := instr{op: fu.op, cond: source.Cond, d: lf.locate(fu.d), a: lf.locate(fu.a), b: lf.locate(fu.b), source: source}
	in.shared = fu.op.HasCell() || fu.op == ir.Call || fu.d.isCell || fu.a.isCell || fu.b.isCell
	for _, arg := range source.Args {
		in.args = append(in.args, lf.operand(arg))
	}
	if fu.op.HasOK() {
		in.ok = lf.operand(ir.R(source.OK))
	}
	if fu.op.HasCell() {
		in.index = lf.operand(source.Index)
		in.layout = lf.memory.layouts[source.Field]
		in.cells = uint64(in.layout.field.Len)
	}

	c, fixed := fixedCell(lf.fields, source)
	ordered := source.Order != ir.Unordered
	switch divisor := fu.b.Const; {
	case fu.op == ir.Load && fixed: // a plain one has become a Move
		in.op, in.a = loadOrdered, lf.cellOperand(c)
	case fu.op == ir.Load && ordered:
		in.op = loadOrderedAt
	case fu.op == ir.Store && ordered:
		in.op = storeOrdered
	case fu.op == ir.Sub && fu.b.isConstant(): // both interpreters are quickest at Add
		in.op, in.b = ir.Add, lf.operand(ir.K(-fu.b.Const))
	case fu.op == ir.Mod && divisor > 0 && divisor&(divisor-1) == 0:
		in.op, in.b = ir.And, lf.operand(ir.K(divisor-1))
	case fu.op == ir.CondWait:
		in.unlock = lf.bindUnlock(fu.pc)
		in.locksVary = lf.varyingLocks[source.Field]
	case fu.op == ir.Select:
		in.selection = lf.bindSelect(source)
	case fu.op.Class() == ir.Sync && in.layout.inWord:
		in.polls = in.layout.primitive.MethodFor(fu.op).Awaits != ""
		lf.bindUsualSteps(&in)
	}
	return in
}

// With more threads than CPUs, the thread that a wait loop waits for may need its
// CPU. So it gives way after this many turns, and not only after stepsPerCheck.
const spinsWhenOversubscribed = 64

// linkJump points the jump at position i to its target.
func (lf *linkedFunc) linkJump(i int) {
	in, fu := &lf.code[i], lf.fused[i]
	in.op, in.to = branch, &lf.code[fu.target]
	switch {
	case fu.op == ir.Jump && lf.fused[fu.target].op == ir.Return:
		in.op = ir.Return
	case fu.op == ir.Jump:
		in.cond, in.b = ir.Eq, in.a
	case in.cond == ir.Gt:
		in.cond, in.a, in.b = ir.Lt, in.b, in.a
	case in.cond == ir.Ge:
		in.cond, in.a, in.b = ir.Le, in.b, in.a
	}
	if testsCounter(lf.f, fu.pc) { // a counted loop inside a wait loop is not itself waiting
		in.waits = false
	}
	switch {
	case fu.target > i:
		in.cost = 0
	case in.waits && lf.oversubscribed:
		in.cost = stepsPerCheck / spinsWhenOversubscribed
	default:
		in.cost = 1
	}
}
