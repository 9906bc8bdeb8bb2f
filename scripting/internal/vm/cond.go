package vm

import (
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A wait on a condition compiles to a CondEnter, an Unlock, a CondWait and a Lock, always
// in a row. The VM drops the first two, and does their work in the CondWait.

// beginsWait reports whether the instruction at pc is one of those two.
func beginsWait(f *ir.Func, pc int) bool {
	return f.Code[pc].Op == ir.CondEnter || pc > 0 && f.Code[pc-1].Op == ir.CondEnter
}

// bindUnlock returns the Unlock that comes before the CondWait at pc.
func (lf *linkedFunc) bindUnlock(pc int) *instr {
	return new(lf.bind(fused{op: ir.Unlock, source: &lf.f.Code[pc-1]}))
}

// findVaryingLocks marks the conditions on which actors may wait with more than one lock.
func findVaryingLocks(p *ir.Program) (byField []bool) {
	byField = make([]bool, len(p.Fields))
	firstLock := map[int]ir.Cell{}
	for _, actor := range p.Actors {
		for pc := range actor.Code {
			in := &actor.Code[pc]
			if in.Op != ir.CondEnter {
				continue
			}
			lock, fixed := fixedCell(p.Fields, &actor.Code[pc+1])
			if _, seen := firstLock[in.Field]; !seen {
				firstLock[in.Field] = lock
			}
			byField[in.Field] = byField[in.Field] || !fixed || lock != firstLock[in.Field]
		}
	}
	return byField
}

// waitOnCondition runs a CondWait on one state.
//
//go:norace
func (t *thread) waitOnCondition(in *instr, state int) error {
	for _, part := range [...]*instr{in, in.unlock} {
		if index := *part.index.of(state); !part.inRange(index) {
			return t.failure(in, part.layout.field.BadIndex(index))
		}
	}
	lock, lockIndex := &in.unlock.layout, *in.unlock.index.of(state)
	cell := in.layout.cell(*in.index.of(state), state)
	t.publish(in, cell)
	held := (*primitive.GoCond)(cell).UnlockAndWait(lock.field.Kind, lock.cell(lockIndex, state), in.locksVary)
	t.publish(nil, nil)
	switch {
	case !held:
		return t.failure(in, primitive.Misuse(lock.field, ir.Unlock, lockIndex, 0))
	case t.signal.Aborted(): // Interrupt may have woken it
		return errAborted
	default:
		return nil
	}
}
