package vm

import (
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A lock of the state counts its holders, so that a wrong unlock can fail the run
// without ending the process (see primitive.GoMutex). That doubles the atomic
// operations of a read lock, which would bias any comparison of locks.
//
// A short critical section needs no count. It is a lock, from which every path leads to an
// unlock of the same cell, or to a failure. On the way the thread can neither wait nor loop, and no
// other path joins it. Such a section cannot be misused, so it calls Go's lock directly.
// From the lock to the unlock, the thread publishes that it is inside the lock's instruction.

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
	arrivals := make([]int, len(lf.code)) // how many instructions can lead to each position
	for at := range lf.fused {
		for _, next := range lf.successors(at) {
			arrivals[next]++
		}
	}
	for start, fu := range lf.fused {
		for _, form := range sectionForms {
			if fu.op != form.lock || lf.code[start].op == repeat || lf.fields[fu.source.Field].Kind != form.kind {
				continue
			}
			for _, end := range lf.endsOfSection(start, form.unlock, arrivals) {
				lf.code[start].op, lf.code[end].op = form.enter, form.leave
			}
		}
	}
}

// successors returns the positions that can follow the instruction at a position.
func (lf *linkedFunc) successors(at int) []int {
	switch fu := lf.fused[at]; fu.op {
	case ir.Return, ir.Fail:
		return nil
	case ir.Jump:
		return []int{fu.target}
	case ir.Branch:
		return []int{at + 1, fu.target}
	default:
		return []int{at + 1}
	}
}

// endsOfSection returns the positions of the unlocks, if the lock at start begins a short critical section.
func (lf *linkedFunc) endsOfSection(start int, unlock ir.Op, arrivals []int) (ends []int) {
	lock := lf.fused[start].source
	// Every jump in a section goes forward, so one pass in order meets each path to a position before the position.
	open := map[int]int{start + 1: 1} // how many paths of the section lead to each position that is still ahead
	for at := start + 1; len(open) > 0; at++ {
		paths, inSection := open[at]
		if !inSection {
			continue
		}
		delete(open, at)
		fu := lf.fused[at]
		switch {
		case paths != arrivals[at]:
			return nil
		case fu.op == unlock && fu.source.Field == lock.Field && fu.source.Index == lock.Index:
			ends = append(ends, at)
			continue
		case !neverWaits(lf.code[at].op), fu.d.IsReg && fu.d.Operand == lock.Index:
			return nil
		}
		for _, next := range lf.successors(at) {
			if next <= at {
				return nil
			}
			open[next]++
		}
	}
	return ends
}

// neverWaits reports whether an operation goes on or fails at once, and publishes nothing.
// Each of these writes at most one register.
func neverWaits(op ir.Op) bool {
	switch op {
	case branch, loadOrdered, loadOrderedAt, storeOrdered, spinBriefly, ir.Random, ir.Fence, ir.Signal, ir.Broadcast, ir.Len, ir.Fail:
		return true
	default: // the opcode table does not have the VM's own operations
		return op < ir.NumOps && (op.Class() == ir.Arithmetic || op.Class() == ir.Access)
	}
}

// abandonSection is for a thread that has failed. If that was in a short critical section,
// it has the lock count its holder after all, so that Interrupt can let other threads past it.
//
//go:norace
func (t *thread) abandonSection() {
	in, cell := t.insideOf()
	if in == nil {
		return
	}
	t.inside = nowhere
	switch in.op {
	case lockMutex:
		(*primitive.GoMutex)(cell).Flag()
	case lockWriter:
		(*primitive.GoRWMutex)(cell).CountHolder(ir.Lock)
	case lockReader:
		(*primitive.GoRWMutex)(cell).CountHolder(ir.RLock)
	}
}
