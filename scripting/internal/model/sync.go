package model

// This file carries out operations of the class ir.Sync, such as those of locks and
// channels. It knows none of them. It shows package primitive the state of the cell,
// and applies the primitive.Move that it gets back.
//
// A thread's choices at such an operation are first the ways to take that move, of which
// there is one for each partner in a hand-over. Last comes giving up, if it may.
//
// An operation, op below, is the thread's next instruction or one case of it (select.go).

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
	queue     []int64 // scratch, for a primitive that sees its queue

	move primitive.Move
}

func (m *machine) cellOfOperation(t *thread, op *ir.Instr) cell {
	return m.cellAt(op.Field, t.value(op.Index))
}

// nextSyncMove returns what an operation of a thread would do now. The result is valid until the next call.
func (m *machine) nextSyncMove(t *thread, op *ir.Instr) *primitive.Move {
	c := m.cellOfOperation(t, op)
	arg := t.value(op.A)
	word := m.read(c)
	queued := 0
	if len(m.queued) > 0 {
		queued = m.queueLen(c)
	}

	last := &m.lastSync
	sameCall := last.instr == op && last.phase == t.phase && last.arg == arg
	if sameCall && last.word == word && last.queued == queued && len(last.queue) == 0 {
		return &last.move
	}
	last.instr = op
	last.phase = t.phase
	last.arg = arg
	last.word = word
	last.queued = queued
	last.queue = last.queue[:0]
	field := &m.Fields[op.Field]
	kind := primitive.Of(field.Kind)
	if kind.SeesQueue {
		last.queue = m.appendQueue(last.queue, c)
	}
	last.move = kind.Step(primitive.View{
		Op: op.Op, Phase: t.phase, A: arg,
		Word: word, Queued: queued, Queue: last.queue, Field: field, Used: m.usedOps[op.Field],
	})
	return &last.move
}

func (m *machine) syncChoices(t *thread) int64 {
	in := t.instr()
	if in.Op == ir.Select {
		return m.selectChoices(t)
	}
	move := m.nextSyncMove(t, in)
	mayGiveUp := ir.Bit(move.GivesUp != "")
	if move.Kind == primitive.Blocks {
		return mayGiveUp
	}
	return m.waysToTake(t, in, move) + mayGiveUp
}

// waysToTake returns in how many ways a thread can take an operation's move, apart from giving up.
func (m *machine) waysToTake(t *thread, op *ir.Instr, move *primitive.Move) int64 {
	switch {
	case move.Kind == primitive.Blocks:
		return 0
	case !move.OnlyReads && m.waitsForMemory(t):
		return 0
	case move.Kind == primitive.HandsOver || move.Kind == primitive.TakesOver:
		return int64(len(m.partners(side{t, op}, move.Kind)))
	default:
		return 1
	}
}

// waitsForMemory reports whether a thread's pending accesses hold up a Sync step that writes.
func (m *machine) waitsForMemory(t *thread) bool {
	return t.pending && m.memory.pendingBlocksSync(t)
}

// A side is one of the two threads of a hand-over, with its operation.
type side struct {
	*thread
	op *ir.Instr
}

// partners returns the operations of other threads that are ready to be the other side of a hand-over.
func (m *machine) partners(own side, kind primitive.MoveKind) (ready []side) {
	wanted := kind.Partner()
	c := m.cellOfOperation(own.thread, own.op)
	m.budget.work += int64(len(m.threads))
	for i := range m.threads {
		other := &m.threads[i]
		if other == own.thread || other.status != running {
			continue
		}
		for op := range other.instr().Operations {
			if op.Op == wanted && m.cellOfOperation(other, op) == c && !m.waitsForMemory(other) {
				ready = append(ready, side{other, op})
			}
		}
	}
	return ready
}

// performSync makes one of the choices of a thread's Sync instruction.
func (m *machine) performSync(t *thread, choice int64) {
	if m.arm != nil && choice >= m.syncChoices(t) {
		m.arm.takeEarlySync(t, choice-m.syncChoices(t))
		return
	}
	in := t.instr()
	if in.Op == ir.Select {
		m.performSelect(t, choice)
		return
	}
	move := m.nextSyncMove(t, in)
	if move.GivesUp != "" && choice == m.waysToTake(t, in, move) {
		m.finishSync(t, effect{onlyReads: true, words: move.GivesUp})
		return
	}
	m.takeMove(t, in, move, choice)
}

// takeMove takes an operation's move in one of its ways.
func (m *machine) takeMove(t *thread, op *ir.Instr, move *primitive.Move, way int64) {
	c := m.cellOfOperation(t, op)
	eff := effectOfMove(op, move)
	if m.races != nil {
		m.observeMove(t, c, move)
	}
	if m.arm != nil && !move.OnlyReads {
		m.arm.announce(t, c)
	}
	switch move.Kind {
	case primitive.Completes:
		m.write(c, move.Word)
		m.finishSync(t, eff)
	case primitive.Continues:
		m.write(c, move.Word)
		t.phase = move.Phase
		if m.trace != nil {
			m.recordStep(t, eff)
		}
	case primitive.Fails:
		m.fail(t)
	case primitive.Enqueues:
		m.write(c, move.Word)
		m.enqueue(c, move.Item)
		m.finishSync(t, eff)
	case primitive.Dequeues:
		m.write(c, move.Word)
		eff.result = m.dequeue(c, int(move.Item))
		eff.ok = true
		m.finishSync(t, eff)
	case primitive.HandsOver:
		receiver := m.partners(side{t, op}, move.Kind)[way]
		m.handOver(side{t, op}, receiver)
		m.runPrivateSteps(receiver.thread)
	case primitive.TakesOver:
		sender := m.partners(side{t, op}, move.Kind)[way]
		m.handOver(sender, side{t, op})
		m.runPrivateSteps(sender.thread)
	default:
		panic(fmt.Sprintf("model: a thread cannot take a move of kind %d", move.Kind))
	}
}

func effectOfMove(op *ir.Instr, move *primitive.Move) effect {
	return effect{op: op, result: move.Result, ok: move.OK, onlyReads: move.OnlyReads, acquires: move.Acquires != 0, words: move.Says}
}

// finishSync ends a thread's Sync instruction.
func (m *machine) finishSync(t *thread, eff effect) {
	if m.arm != nil && t.actor != noActor {
		eff.at = m.arm.synchronize(t, eff)
	}
	m.finish(t, eff)
}

// handOver passes one thread's argument to another, and ends the operations of both.
func (m *machine) handOver(sender, receiver side) {
	m.touch(sender.thread)
	m.touch(receiver.thread)
	m.noteChange() // no cell changes, but a value passes between threads, which counts as a change of shared state
	observeHandOver(sender.thread, receiver.thread)
	value := sender.value(sender.op.A)
	m.finishSync(sender.thread, effect{kind: handedOver, op: sender.op, result: 1})
	m.finishSync(receiver.thread, effect{op: receiver.op, result: value, ok: true})
}
