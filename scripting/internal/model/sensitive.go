package model

import "github.com/contentionlab/contentionlab/scripting/internal/ir"

// Sensitive reports whether the schedule, or chance, can decide whether a cycle
// fails or ends. If not, any one cycle meets every fault that there is, and a
// search could add nothing to a run.
func Sensitive(p *ir.Program) bool {
	for _, actor := range p.Actors {
		varying := findVaryingRegs(actor)
		for i := range actor.Code {
			if varying.decidesFault(&actor.Code[i]) {
				return true
			}
		}
	}
	return false
}

// varyingRegs marks the registers whose values may differ from one cycle to another.
type varyingRegs []bool

func (v varyingRegs) has(o ir.Operand) bool { return o.IsReg && v[o.Reg] }

// findVaryingRegs marks the results of all but arithmetic, and whatever is computed from those.
func findVaryingRegs(f ir.Func) varyingRegs {
	varying := make(varyingRegs, f.Regs)
	for again := true; again; {
		again = false
		for _, in := range f.Code {
			varies := in.Op.Class() != ir.Arithmetic || varying.has(in.A) || varying.has(in.B)
			if varies && in.Op.HasDst() && !varying[in.Dst] {
				varying[in.Dst] = true
				again = true
			}
		}
	}
	return varying
}

// decidesFault reports whether the instruction may block, fail or branch in one cycle and not in another.
func (v varyingRegs) decidesFault(in *ir.Instr) bool {
	switch {
	case in.Op.Class() == ir.Sync:
		return true
	case in.Op == ir.Branch || in.Op == ir.Random:
		return v.has(in.A) || v.has(in.B)
	case in.Op == ir.Div || in.Op == ir.Mod:
		return v.has(in.B)
	default:
		return v.has(in.Index)
	}
}
