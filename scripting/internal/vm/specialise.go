package vm

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// specialise returns a function as one thread runs it, with its id and all that
// follows from it made constant. So s.slot[id] becomes a cell at a fixed address.
func specialise(f *ir.Func, id int64) *ir.Func {
	writes := make([]int, f.Regs)
	for _, in := range f.Code {
		for _, r := range in.Writes() {
			writes[r]++
		}
	}
	known := knownValues{always: map[ir.Reg]int64{ir.ID: id}, here: map[ir.Reg]int64{}}
	special := &ir.Func{Code: slices.Clone(f.Code), Regs: f.Regs}
	dropNeedlessBarriers(special.Code)
	targets := jumpTargets(f)
	for pc := range special.Code {
		in := &special.Code[pc]
		if targets[pc] {
			clear(known.here)
		}
		in.A, in.B, in.Index = known.fold(in.A), known.fold(in.B), known.fold(in.Index)
		for _, r := range in.Writes() {
			delete(known.here, r)
		}
		if in.A.IsReg || in.B.IsReg {
			continue
		}
		switch {
		case in.Op == ir.Branch:
			in.Op = ir.Jump
			if !in.Cond.Holds(in.A.Const, in.B.Const) {
				in.Target = pc + 1
			}
		case in.Op.Class() == ir.Arithmetic:
			v, err := ir.Eval(in.Op, in.Cond, in.A.Const, in.B.Const)
			if err != nil { // it fails if it is reached, which it may never be
				continue
			}
			*in = ir.Instr{Op: ir.Move, Dst: in.Dst, A: ir.K(v), Line: in.Line}
			known.here[in.Dst] = v
			if writes[in.Dst] == 1 {
				known.always[in.Dst] = v
			}
		}
	}
	return special
}

// knownValues are the registers whose values are constant.
type knownValues struct {
	always map[ir.Reg]int64 // written once, and so the same at every read
	here   map[ir.Reg]int64 // known only until control joins
}

// fold replaces a register by its value, if that is known.
func (k knownValues) fold(o ir.Operand) ir.Operand {
	if !o.IsReg {
		return o
	}
	if v, ok := k.always[o.Reg]; ok {
		return ir.K(v)
	}
	if v, ok := k.here[o.Reg]; ok {
		return ir.K(v)
	}
	return o
}
