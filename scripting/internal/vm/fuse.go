package vm

import "github.com/contentionlab/contentionlab/scripting/internal/ir"

// Dispatch is most of the cost of a short actor, so the VM merges instructions.
// A plain load or store of a fixed cell becomes a Move whose operand is the cell
// itself, and a Move then merges into the instruction before or after it. So the
// load, add and store of s.x = s.x + 1 become one Add from the cell to the cell.
//
// No load or store is added, dropped or moved past another.

// A location is what a fused instruction reads or writes: an operand, or a fixed cell.
type location struct {
	ir.Operand
	cell   ir.Cell
	isCell bool
}

func (l location) isConstant() bool { return !l.IsReg && !l.isCell }

// A fused is one or more IR instructions that the VM runs as one: d = a op b.
type fused struct {
	op      ir.Op
	d, a, b location
	target  int       // of a jump or a repeat, as a position among the fused instructions
	source  *ir.Instr // has the rest: its condition, cell and line
	pc      int       // of the last of the IR instructions
}

// A fuser merges the instructions of one function.
type fuser struct {
	fields []ir.Field
	f      *ir.Func
	live   ir.Liveness
	// mayJoin reports whether a load and a store to the given field may become one
	// instruction. The VM cannot switch threads inside one, so that could hide a race.
	mayJoin func(field int) bool
}

func (z *fuser) fuse() []fused {
	z.live = z.f.Live()
	targets := jumpTargets(z.f)
	var out []fused
	positions := make([]int, len(z.f.Code)) // in out, of each IR instruction that is jumped to
	blockStart := 0                         // nothing merges across the target of a jump
	for pc := range z.f.Code {
		positions[pc] = len(out)
		if targets[pc] {
			blockStart = len(out)
		}
		if z.useless(pc) || beginsWait(z.f, pc) {
			continue
		}
		next := z.single(pc)
		for len(out) > blockStart && z.absorb(&next, &out[len(out)-1]) {
			out = out[:len(out)-1]
		}
		out = append(out, next)
	}
	for i := range out {
		if out[i].op.Jumps() {
			out[i].target = positions[out[i].source.Target]
		}
	}
	return out
}

// useless reports whether an instruction has no effect. Specialising leaves many such.
func (z *fuser) useless(pc int) bool {
	in := &z.f.Code[pc]
	return in.Op.Jumps() && in.Target == pc+1 || in.Op == ir.Move && !z.neededAfter(pc, in.Dst)
}

// single returns one IR instruction in the fused form.
func (z *fuser) single(pc int) fused {
	in := &z.f.Code[pc]
	out := fused{op: in.Op, a: location{Operand: in.A}, b: location{Operand: in.B}, source: in, pc: pc}
	if in.Op.HasDst() {
		out.d.Operand = ir.R(in.Dst)
	}
	c, fixed := fixedCell(z.fields, in)
	plain := fixed && in.Order == ir.Unordered
	switch {
	case plain && in.Op == ir.Load:
		out.op, out.a = ir.Move, location{cell: c, isCell: true}
	case plain && in.Op == ir.Store:
		out.op, out.d = ir.Move, location{cell: c, isCell: true}
	}
	return out
}

// neededAfter reports whether a register may be read after the instruction at pc.
func (z *fuser) neededAfter(pc int, r ir.Reg) bool {
	for _, next := range z.f.Next(pc) {
		if z.live.At(next, r) {
			return true
		}
	}
	return false
}

// absorb makes next do the work of prev too, if it can, and reports whether it did.
func (z *fuser) absorb(next, prev *fused) bool {
	if !z.onlyFeeds(prev, next) {
		return false
	}
	merged := *next
	switch {
	case next.op == ir.Move: // prev can write where next would have
		merged = *prev
		merged.d, merged.pc = next.d, next.pc
	case prev.op != ir.Move:
		return false
	case next.a == prev.d: // next can read what prev would have
		merged.a = prev.a
	default:
		merged.b = prev.a
	}
	if merged.a.isCell && merged.b.isCell { // Go could make the two loads in either order
		return false
	}
	loadsAndStores := (merged.a.isCell || merged.b.isCell) && merged.d.isCell
	if loadsAndStores && !z.mayJoin(merged.d.cell.Field) {
		return false
	}
	*next = merged
	return true
}

// onlyFeeds reports whether all that prev does is to compute one operand of next.
func (z *fuser) onlyFeeds(prev, next *fused) bool {
	if prev.op.Class() != ir.Arithmetic || !prev.d.IsReg {
		return false
	}
	if next.op.Class() != ir.Arithmetic && next.op != ir.Branch {
		return false
	}
	readOnce := (next.a == prev.d) != (next.b == prev.d)
	readLater := next.d != prev.d && z.neededAfter(next.pc, prev.d.Reg)
	return readOnce && !readLater
}
