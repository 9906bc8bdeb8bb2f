package model

// This file carries out operations of the class ir.Sync, such as those of locks and
// channels. It knows none of them. It shows package primitive the state of the cell,
// and applies the primitive.Move that it gets back.
//
// A thread's choices at such an operation are first the ways to take that move, of which
// there is one for each partner in a hand-over. Last comes giving up, if it may.

import (
	"fmt"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A syncCache has the last answer of a primitive's Step, which is a pure function.
// Threads that wait for one lock all ask the same, one after another.
type syncCache struct {
	instr     *ir.Instr
	phase     primitive.Phase
	arg, word int64
	queued    int

	move primitive.Move
}

// nextSyncMove returns what a thread's Sync operation would do now. The result is valid until the next call.
func (m *machine) nextSyncMove(t *thread) *primitive.Move {
	in := t.instr()
	c := m.cellOf(t)
	arg := t.value(in.A)
	word := m.read(c)
	queued := 0
	if len(m.queued) > 0 {
		queued = m.queueLen(c)
	}

	last := &m.lastSync
	sameCall := last.instr == in && last.phase == t.phase && last.arg == arg
	if sameCall && last.word == word && last.queued == queued {
		return &last.move
	}
	last.instr = in
	last.phase = t.phase
	last.arg = arg
	last.word = word
	last.queued = queued
	field := &m.Fields[in.Field]
	last.move = primitive.Of(field.Kind).Step(primitive.View{
		Op: in.Op, Phase: t.phase, A: arg,
		Word: word, Queued: queued, Field: field, Used: m.usedOps[in.Field],
	})
	return &last.move
}

func (m *machine) syncChoices(t *thread) int64 {
	move := m.nextSyncMove(t)
	mayGiveUp := ir.Bit(move.GivesUp != "")
	if move.Kind == primitive.Blocks {
		return mayGiveUp
	}
	return m.waysToTake(t, move) + mayGiveUp
}

// waysToTake returns in how many ways a thread can take a move, apart from giving up.
func (m *machine) waysToTake(t *thread, move *primitive.Move) int64 {
	switch {
	case move.Kind == primitive.Blocks:
		return 0
	case !move.OnlyReads && m.waitsForMemory(t):
		return 0
	case move.Kind == primitive.HandsOver || move.Kind == primitive.TakesOver:
		return int64(len(m.partners(t, move.Kind)))
	default:
		return 1
	}
}

// waitsForMemory reports whether a thread's pending accesses hold up a Sync step that writes.
func (m *machine) waitsForMemory(t *thread) bool {
	return t.pending && m.memory.pendingBlocksSync(t)
}

// partners returns the threads that are ready to be the other side of a thread's hand-over.
func (m *machine) partners(t *thread, kind primitive.MoveKind) (ready []*thread) {
	op := kind.Partner()
	c := m.cellOf(t)
	m.budget.work += int64(len(m.threads))
	for i := range m.threads {
		other := &m.threads[i]
		atCell := other.status == running && other.instr().Op == op && m.cellOf(other) == c
		if atCell && !m.waitsForMemory(other) {
			ready = append(ready, other)
		}
	}
	return ready
}

// performSync makes one of the choices of a thread's Sync operation.
func (m *machine) performSync(t *thread, choice int64) {
	move := m.nextSyncMove(t)
	if move.GivesUp != "" && choice == m.waysToTake(t, move) {
		m.finish(t, effect{onlyReads: true, words: move.GivesUp})
		return
	}
	c := m.cellOf(t)
	eff := effect{result: move.Result, ok: move.OK, onlyReads: move.OnlyReads, words: move.Says}
	switch move.Kind {
	case primitive.Completes:
		m.write(c, move.Word)
		m.finish(t, eff)
	case primitive.Continues:
		m.write(c, move.Word)
		t.phase = move.Phase
		if m.trace != nil {
			m.recordStep(t, eff)
		}
	case primitive.Fails:
		m.fail(t)
	case primitive.Enqueues:
		m.enqueue(c, t.value(t.instr().A))
		m.finish(t, eff)
	case primitive.Dequeues:
		eff.result = m.dequeue(c)
		eff.ok = true
		m.finish(t, eff)
	case primitive.HandsOver:
		receiver := m.partners(t, move.Kind)[choice]
		m.handOver(t, receiver)
		m.runPrivateSteps(receiver)
	case primitive.TakesOver:
		sender := m.partners(t, move.Kind)[choice]
		m.handOver(sender, t)
		m.runPrivateSteps(sender)
	default:
		panic(fmt.Sprintf("model: a thread cannot take a move of kind %d", move.Kind))
	}
}

// handOver passes one thread's argument to another, and ends the operations of both.
func (m *machine) handOver(sender, receiver *thread) {
	m.touch(sender)
	m.touch(receiver)
	m.noteChange() // no cell changes, but a value passes between threads, which counts as a change of shared state
	value := sender.value(sender.instr().A)
	m.finish(sender, effect{kind: handedOver, result: 1})
	m.finish(receiver, effect{result: value, ok: true})
}
