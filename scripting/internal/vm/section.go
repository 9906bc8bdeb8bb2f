package vm

import "github.com/contentionlab/contentionlab/scripting/internal/ir"

// A lock of the state counts its holders, so that a wrong unlock can fail the run
// without ending the process (see primitive.GoMutex). That doubles the atomic
// operations of a read lock, which would bias any comparison of locks.
//
// A short critical section needs no count. It is a lock and an unlock of one fixed
// cell, between which the thread can neither wait, loop nor fail, and which no jump
// enters or leaves. Such a pair cannot be misused, so it calls Go's lock directly.

// A sectionForm gives the VM's operations for one way of holding a lock.
type sectionForm struct {
	kind         ir.Kind
	lock, unlock ir.Op
	enter, leave ir.Op
}

var sectionForms = []sectionForm{
	{ir.Mutex, ir.Lock, ir.Unlock, lockMutex, unlockMutex},
	{ir.RWMutex, ir.Lock, ir.Unlock, lockWriter, unlockWriter},
	{ir.RWMutex, ir.RLock, ir.RUnlock, lockReader, unlockReader},
}

// markShortSections finds the short critical sections of scalar code.
func (lf *linkedFunc) markShortSections() {
	arrivals := make([]int, len(lf.fused)) // how many jumps go to each position
	for _, fu := range lf.fused {
		if fu.op.Jumps() {
			arrivals[fu.target]++
		}
	}
	for start, fu := range lf.fused {
		cell, fixed := fixedCell(lf.fields, fu.source)
		for _, form := range sectionForms {
			if !fixed || lf.code[start].op != form.lock || lf.fields[cell.Field].Kind != form.kind {
				continue
			}
			end, closed := lf.straightRun(start+1, arrivals)
			released, fixed := fixedCell(lf.fields, lf.fused[end].source)
			if closed && lf.code[end].op == form.unlock && fixed && released == cell {
				lf.code[start].op, lf.code[start].a = form.enter, lf.cellOperand(cell)
				lf.code[end].op, lf.code[end].a = form.leave, lf.cellOperand(cell)
			}
		}
	}
}

// straightRun returns the first position from start on whose instruction may
// wait, loop, fail or return. It also reports whether the run up to there is
// closed: all jumps to it come from inside, and all jumps from it stay inside.
func (lf *linkedFunc) straightRun(start int, arrivals []int) (end int, closed bool) {
	jumpsFrom, jumpsTo, farthest := 0, 0, start
	for end = start; ; end++ {
		jumpsTo += arrivals[end]
		switch in := &lf.code[end]; {
		case in.op == branch && lf.fused[end].target > end:
			jumpsFrom++
			farthest = max(farthest, lf.fused[end].target)
		case in.op == ir.Signal || in.op == ir.Broadcast:
			if _, fixed := fixedCell(lf.fields, in.source); !fixed {
				return end, false
			}
		case !cannotFail(in.op):
			return end, farthest <= end && jumpsTo == jumpsFrom
		}
	}
}

// cannotFail reports whether an operation always goes on at once to the next.
func cannotFail(op ir.Op) bool {
	return op == loadOrdered || isArithmetic(op) && op != ir.Div && op != ir.Mod
}

// isArithmetic takes the VM's own operations too, which the opcode table does not.
func isArithmetic(op ir.Op) bool { return op < ir.NumOps && op.Class() == ir.Arithmetic }
