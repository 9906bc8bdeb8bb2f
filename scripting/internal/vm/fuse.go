package vm

import "github.com/contentionlab/contentionlab/scripting/internal/ir"

// A value is what a draft reads or writes: an operand or, in place of a plain load or store, a cell.
type value struct {
	ir.Operand
	cell   ir.Cell
	isCell bool
}

// A draft is one or more IR instructions that the VM runs as one.
type draft struct {
	op      ir.Op
	d, a, b value
	source  *ir.Instr // has the rest: its condition, target, cell and line
	pc      int       // of the last of them
}

// A fuser turns a function into drafts. No load or store is added, dropped or moved past another.
type fuser struct {
	fields []ir.Field
	f      *ir.Func
	live   ir.Liveness
	// oneStep reports whether a load and a store to the given field may become
	// one step, between whose halves no thread can be switched in.
	oneStep func(field int) bool
}

// drafts also returns, for each position that is jumped to, the draft that starts there.
func (z *fuser) drafts() (out []draft, starts []int) {
	z.live, starts = z.f.Live(), make([]int, len(z.f.Code))
	targets, floor := jumpTargets(z.f), 0
	for pc := range z.f.Code {
		if starts[pc] = len(out); targets[pc] {
			floor = len(out)
		}
		in := &z.f.Code[pc]
		if jumps(in.Op) && in.Target == pc+1 || in.Op == ir.Move && !z.needed(pc, in.Dst) {
			continue
		}
		next := z.draft(pc)
		for len(out) > floor && z.absorb(&next, &out[len(out)-1]) {
			out = out[:len(out)-1]
		}
		out = append(out, next)
	}
	return out, starts
}

func (z *fuser) draft(pc int) draft {
	in := &z.f.Code[pc]
	d := draft{op: in.Op, a: value{Operand: in.A}, b: value{Operand: in.B}, source: in, pc: pc}
	if in.Op.HasDst() {
		d.d.Operand = ir.R(in.Dst)
	}
	if c, ok := fixedCell(z.fields, in); ok && in.Order == ir.Unordered {
		switch in.Op {
		case ir.Load:
			d.op, d.a = ir.Move, value{cell: c, isCell: true}
		case ir.Store:
			d.op, d.d = ir.Move, value{cell: c, isCell: true}
		default:
		}
	}
	return d
}

// needed reports whether a register may be read after the instruction at pc.
func (z *fuser) needed(pc int, r ir.Reg) bool {
	for _, next := range z.f.Next(pc) {
		if z.live.At(next, r) {
			return true
		}
	}
	return false
}

// absorb makes next do the work of prev too, if prev only hands it a value.
func (z *fuser) absorb(next, prev *draft) bool {
	handed := prev.d
	if !pure(prev.op) || !handed.IsReg || !pure(next.op) && next.op != ir.Branch ||
		next.d != handed && z.needed(next.pc, handed.Reg) || (next.a == handed) == (next.b == handed) {
		return false
	}
	merged := *next
	switch {
	case next.op == ir.Move:
		merged = *prev
		merged.d, merged.pc = next.d, next.pc
	case prev.op != ir.Move:
		return false
	case next.a == handed:
		merged.a = prev.a
	default:
		merged.b = prev.a
	}
	// Go may make two loads in either order, so a step has at most one.
	if merged.a.isCell && merged.b.isCell || (merged.a.isCell || merged.b.isCell) && merged.d.isCell && !z.oneStep(merged.d.cell.Field) {
		return false
	}
	*next = merged
	return true
}
