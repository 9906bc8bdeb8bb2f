package vm

import "github.com/contentionlab/contentionlab/scripting/internal/ir"

// jumpTargets marks the positions that control can reach other than from the one before.
func jumpTargets(f *ir.Func) []bool {
	targets := make([]bool, len(f.Code))
	for pc, in := range f.Code {
		if in.Op.Jumps() && in.Target != pc+1 {
			targets[in.Target] = true
		}
	}
	return targets
}

// fixedCell returns an instruction's cell, if it has one that is always the same and in range.
func fixedCell(fields []ir.Field, in *ir.Instr) (ir.Cell, bool) {
	c := ir.Cell{Field: in.Field, Index: in.Index.Const}
	if !in.Op.HasCell() || in.Index.IsReg {
		return c, false
	}
	return c, c.Index >= 1 && c.Index <= int64(fields[c.Field].Len)
}

// waitLoops marks the instructions of loops that may go round until another thread
// acts: those that read the state and do not count their turns. It is a guess, which
// decides only how soon a thread gives up its CPU and how a hang is described.
func waitLoops(f *ir.Func) []bool {
	readsBefore := make([]int, len(f.Code)+1) // how many instructions before each position read the state
	for pc, in := range f.Code {
		readsBefore[pc+1] = readsBefore[pc]
		if in.Op.HasDst() && (in.Op.HasCell() || in.Op == ir.Call) {
			readsBefore[pc+1]++
		}
	}
	waits := make([]bool, len(f.Code))
	for pc, in := range f.Code {
		closesLoop := in.Op.Jumps() && in.Target <= pc
		if closesLoop && readsBefore[pc+1] > readsBefore[in.Target] && !testsCounter(f, pc) {
			for i := in.Target; i <= pc; i++ {
				waits[i] = true
			}
		}
	}
	return waits
}

// testsCounter reports whether the instruction at pc branches on a register that has just been stepped.
func testsCounter(f *ir.Func, pc int) bool {
	if pc == 0 || f.Code[pc].Op != ir.Branch {
		return false
	}
	step, counter := &f.Code[pc-1], f.Code[pc].A
	return (step.Op == ir.Add || step.Op == ir.Sub) && counter == ir.R(step.Dst) && counter == step.A
}

// privateFields marks the fields that only one thread touches, given each thread's actor.
func privateFields(p *ir.Program, actors []int) []bool {
	users := make([]int, len(p.Fields))
	lastUser := make([]int, len(p.Fields)) // a thread's id
	for thread, actor := range actors {
		for _, in := range p.Actors[actor].Code {
			if in.Op.HasCell() && lastUser[in.Field] != thread+1 {
				lastUser[in.Field] = thread + 1
				users[in.Field]++
			}
		}
	}
	private := make([]bool, len(users))
	for field, n := range users {
		private[field] = n == 1
	}
	return private
}

// usedFields marks the fields that any actor touches.
func usedFields(p *ir.Program) []bool {
	used := make([]bool, len(p.Fields))
	for _, actor := range p.Actors {
		for pc := range actor.Code {
			for in := range actor.Code[pc].Operations {
				if in.Op.HasCell() {
					used[in.Field] = true
				}
			}
		}
	}
	return used
}
