package vm

import (
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// The way to a primitive through its Runtime takes several calls, which cost more than a
// signal that finds no waiter, or an addition to a wait group. So in scalar code an operation
// on a fixed cell is a direct one: runFast tries it in line, and only if that has done nothing
// does it take the general way. The cell is in the operand b, which no such operation has.
//
// Those that block do so in line too. A goroutine that has been switched back in mispredicts
// each return from a call, so every frame around a wait costs some nanoseconds.

// directOps has the direct operation for each that has one.
var directOps = map[ir.Op]ir.Op{
	ir.Lock: tryLockMutex, ir.Unlock: tryUnlockMutex,
	ir.Send: trySend, ir.Len: channelLength,
	ir.Signal: signal, ir.Broadcast: broadcast,
	ir.GroupAdd: addToGroup, ir.GroupDone: addToGroup, ir.GroupWait: passGroup,
	ir.TakePermit: takePermit, ir.ReturnPermit: returnPermit,
}

// markDirectOps gives scalar code its direct operations.
func (lf *linkedFunc) markDirectOps() {
	for i, fu := range lf.fused {
		in := &lf.code[i]
		cell, fixed := fixedCell(lf.fields, fu.source)
		if !fixed || lf.fields[cell.Field].Kind == ir.RWMutex {
			continue
		}
		if in.op == ir.GroupDone {
			in.a = lf.operand(ir.K(-1))
		}
		if op, ok := directOps[in.op]; ok {
			in.op = op
		}
		switch in.op {
		case ir.CondWait:
			lf.markDirectWait(in)
		case ir.Select:
			lf.markDirectSelect(in)
		}
		if in.op >= tryLockMutex && in.op <= selectChannel {
			in.b, in.to = lf.cellOperand(cell), in.next()
		}
	}
}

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
