package vm

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

func jumps(op ir.Op) bool { return op == ir.Jump || op == ir.Branch }

func pure(op ir.Op) bool { return op <= ir.Compare }

// jumpTargets marks the positions that control can reach other than from the one before.
func jumpTargets(f *ir.Func) []bool {
	targets := make([]bool, len(f.Code))
	for pc, in := range f.Code {
		if jumps(in.Op) && in.Target != pc+1 {
			targets[in.Target] = true
		}
	}
	return targets
}

// specialise returns a function as one thread runs it, with its id and all that
// follows from it made constant. So s.slot[id] becomes a cell at a fixed address.
func specialise(f *ir.Func, id int64) *ir.Func {
	writes := make([]int, f.Regs)
	for _, in := range f.Code {
		if in.Op.HasDst() {
			writes[in.Dst]++
		}
		if in.Op.HasOK() {
			writes[in.OK]++
		}
	}
	// A register that is written once has that value at every read. Others are known until control joins.
	always, here := map[ir.Reg]int64{ir.ID: id}, map[ir.Reg]int64{}
	fold := func(o *ir.Operand) {
		if !o.IsReg {
			return
		}
		if v, ok := always[o.Reg]; ok {
			*o = ir.K(v)
		} else if v, ok := here[o.Reg]; ok {
			*o = ir.K(v)
		}
	}
	special, targets := &ir.Func{Code: slices.Clone(f.Code), Regs: f.Regs}, jumpTargets(f)
	for pc := range special.Code {
		in := &special.Code[pc]
		if targets[pc] {
			clear(here)
		}
		fold(&in.A)
		fold(&in.B)
		fold(&in.Index)
		if in.Op.HasDst() {
			delete(here, in.Dst)
		}
		if in.Op.HasOK() {
			delete(here, in.OK)
		}
		if in.A.IsReg || in.B.IsReg {
			continue
		}
		if in.Op == ir.Branch {
			if in.Op = ir.Jump; !in.Cond.Holds(in.A.Const, in.B.Const) {
				in.Target = pc + 1
			}
		} else if v, err := ir.Eval(in.Op, in.Cond, in.A.Const, in.B.Const); pure(in.Op) && err == nil {
			*in = ir.Instr{Op: ir.Move, Dst: in.Dst, A: ir.K(v), Line: in.Line}
			if here[in.Dst] = v; writes[in.Dst] == 1 {
				always[in.Dst] = v
			}
		}
	}
	return special
}

// waitLoops marks the instructions of loops that may go round until another
// thread acts: those that read the state and do not count their turns.
func waitLoops(f *ir.Func) []bool {
	reads := make([]int64, len(f.Code)+1) // how many instructions before each position read the state
	for pc, in := range f.Code {
		reads[pc+1] = reads[pc] + ir.Bit(in.Op.HasDst() && (in.Op.HasCell() || in.Op == ir.Call))
	}
	waits := make([]bool, len(f.Code))
	for pc, in := range f.Code {
		if jumps(in.Op) && in.Target <= pc && reads[pc+1] > reads[in.Target] && !counts(f, pc) {
			for i := in.Target; i <= pc; i++ {
				waits[i] = true
			}
		}
	}
	return waits
}

// counts reports whether the branch at pc tests a register that has just been stepped.
func counts(f *ir.Func, pc int) bool {
	if pc == 0 || f.Code[pc].Op != ir.Branch {
		return false
	}
	step, counter := &f.Code[pc-1], f.Code[pc].A
	return (step.Op == ir.Add || step.Op == ir.Sub) && counter == ir.R(step.Dst) && counter == step.A
}

// gatherKey returns the outcome function with every key left in the same registers, which it also returns.
func gatherKey(f *ir.Func) (*ir.Func, []ir.Reg) {
	gathered := &ir.Func{Code: slices.Clone(f.Code), Regs: f.Regs}
	var key []ir.Reg
	for pc, in := range f.Code {
		if in.Op != ir.Return {
			continue
		}
		gathered.Code[pc] = ir.Instr{Op: ir.Jump, Target: len(gathered.Code), Line: in.Line}
		in.Args = slices.Clone(in.Args)
		for i, arg := range in.Args {
			if i == len(key) {
				key = append(key, ir.Reg(gathered.Regs))
				gathered.Regs++
			}
			gathered.Code = append(gathered.Code, ir.Instr{Op: ir.Move, Dst: key[i], A: arg, Line: in.Line})
			in.Args[i] = ir.R(key[i])
		}
		gathered.Code = append(gathered.Code, in)
	}
	return gathered, key
}

// keyCells returns the cells that an outcome function returns, if it does nothing else.
func keyCells(p *ir.Program) ([]ir.Cell, bool) {
	loaded := map[ir.Operand]ir.Cell{}
	for _, in := range p.Outcome.Code {
		if c, ok := fixedCell(p.Fields, &in); ok && in.Op == ir.Load {
			loaded[ir.R(in.Dst)] = c
			continue
		}
		var cells []ir.Cell
		for _, arg := range in.Args {
			if c, ok := loaded[arg]; ok {
				cells = append(cells, c)
			}
		}
		return cells, in.Op == ir.Return && len(cells) == len(in.Args)
	}
	return nil, false
}

// fixedCell returns an instruction's cell, if it has one that is always the same and in range.
func fixedCell(fields []ir.Field, in *ir.Instr) (ir.Cell, bool) {
	c := ir.Cell{Field: in.Field, Index: in.Index.Const}
	return c, in.Op.HasCell() && !in.Index.IsReg && c.Index >= 1 && c.Index <= int64(fields[c.Field].Len)
}
