package model

// A select is several operations on channels, of which a thread takes any one that can
// go ahead. Its choices are the ways to take each case in turn, and last giving up.
//
// It may give up, by its default or its timeout, unless a case is ready. A partner at
// an unbuffered channel does not make a case ready, since it may not have parked yet.

import (
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

func (m *machine) selectChoices(t *thread) (choices int64) {
	in := t.instr()
	mayGiveUp := in.Target != 0 && (onlyPolls(in) || !m.waitsForMemory(t))
	for i := range in.Cases {
		op := &in.Cases[i]
		move := m.nextSyncMove(t, op)
		mayGiveUp = mayGiveUp && move.NeedsAnotherThread()
		choices += m.waysToTakeCase(t, op, move)
	}
	return choices + ir.Bit(mayGiveUp)
}

// onlyPolls reports whether a select has one case and a default. Go takes the locks of
// the channels for any other, or enters its scheduler, and either is a barrier.
func onlyPolls(in *ir.Instr) bool { return len(in.Cases) == 1 && in.HasDefault() }

func (m *machine) waysToTakeCase(t *thread, op *ir.Instr, move *primitive.Move) int64 {
	if len(t.instr().Cases) > 1 && m.waitsForMemory(t) {
		return 0
	}
	return m.waysToTake(t, op, move)
}

// performSelect makes one of the choices of a thread's select.
func (m *machine) performSelect(t *thread, choice int64) {
	in := t.instr()
	for i := range in.Cases {
		op := &in.Cases[i]
		move := m.nextSyncMove(t, op)
		ways := m.waysToTakeCase(t, op, move)
		if choice < ways {
			m.takeMove(t, op, move, choice)
			return
		}
		choice -= ways
	}
	words := "times out in a select"
	if in.HasDefault() {
		words = "finds no case ready in a select"
	}
	m.finishSync(t, effect{onlyReads: true, words: words})
}

// misusedOperation returns the operation that makes a thread's Sync instruction fail.
func (m *machine) misusedOperation(t *thread) *ir.Instr {
	in := t.instr()
	for i := range in.Cases {
		if m.nextSyncMove(t, &in.Cases[i]).Kind == primitive.Fails {
			return &in.Cases[i]
		}
	}
	return in
}

// badIndex returns the failure of a thread's next instruction, which has a cell, if an index is out of range.
func (m *machine) badIndex(t *thread) error {
	for op := range t.instr().Operations {
		if index := t.value(op.Index); !m.inRange(op.Field, index) {
			return m.Fields[op.Field].BadIndex(index)
		}
	}
	return nil
}

// cellsOf returns the cells of a thread's next instruction, whose indexes must be in range.
func (m *machine) cellsOf(t *thread) (cells cellSet) {
	for op := range t.instr().Operations {
		cells |= m.cellOfOperation(t, op).set()
	}
	return cells
}
