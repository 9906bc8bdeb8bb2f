package vm

import (
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// The way to a primitive through its Runtime takes several calls, which cost more than a
// signal that finds no waiter, or an addition to a wait group. So runFast calls Go's own lock
// or channel directly, and only if that has done nothing does it take the general way.
//
// For most instructions, the operation says all that runFast needs to know. This file marks
// those for which it also matters what the operands are.

// maxBriefSpin is the most turns of a lab.spin that runs with no check for a signal. They take a microsecond or two.
const maxBriefSpin = 4096

// markDirectOps gives scalar code the VM's own operations, where they apply.
func (lf *linkedFunc) markDirectOps() {
	for i, fu := range lf.fused {
		switch in := &lf.code[i]; {
		case in.op == ir.Lock && in.layout.field.Kind == ir.Mutex:
			in.op = tryLockMutex
		case in.op == ir.Unlock && in.layout.field.Kind == ir.Mutex:
			in.op = tryUnlockMutex
		case in.op == ir.GroupDone:
			in.op, in.a = ir.GroupAdd, lf.operand(ir.K(-1))
		case in.op == ir.Spin && fu.a.isConstant() && fu.a.Const <= maxBriefSpin:
			in.op = spinBriefly
		case in.op == ir.CondWait:
			lf.markDirectWait(in)
		case in.op == ir.Select:
			lf.markDirectSelect(in)
		}
	}
}

// markDirectWait leaves the cell of a wait's lock in the operand b of its unlock, if that cell is fixed.
func (lf *linkedFunc) markDirectWait(in *instr) {
	if lock, fixed := fixedCell(lf.fields, in.unlock.source); fixed {
		in.op, in.unlock.b = awaitSignal, lf.cellOperand(lock)
	}
}

// markDirectSelect sets the cases of a select once and for all, if their cells are fixed.
func (lf *linkedFunc) markDirectSelect(in *instr) {
	s := in.selection
	for i := range s.cases {
		cell, fixed := fixedCell(lf.fields, s.cases[i].source)
		if !fixed {
			return
		}
		s.goSelect.Set(i, lf.cellOperand(cell).at, s.cases[i].a.word())
	}
	s.isSet = true
	switch {
	case len(s.cases) == 1 && s.cases[0].op == ir.TryRecv: // Go takes no lock for this one
		in.op = pollChannel
	case !s.hasTimeout:
		in.op = selectChannel
	}
}
