package model

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// This file applies the moves that package primitive gives to locks and channels.
// A thread's choices at such an instruction are first the ways to take its move
// (one for each partner, in a meeting), and then to give up, if it may.

// nextMove returns what a thread's lock or channel operation would do now.
func (m *machine) nextMove(t *thread) primitive.Move {
	in, c := t.instr(), m.cellOf(t)
	field := &m.Fields[in.Field]
	view := primitive.View{
		Op: in.Op, Phase: t.phase, A: t.value(in.A),
		Word: m.read(c), Capacity: field.Capacity, Used: m.used[in.Field],
	}
	if len(m.queued) > 0 {
		view.Queued = find(m.queued, c+1) - find(m.queued, c)
	}
	return primitive.Of(field.Kind).Step(view)
}

// syncChoices returns in how many ways a thread's lock or channel operation can go.
func (m *machine) syncChoices(t *thread) int64 {
	move := m.nextMove(t)
	return m.ways(t, &move) + ir.Bit(move.GivesUp != "")
}

// ways returns in how many ways the thread can take a move, apart from giving up.
func (m *machine) ways(t *thread, move *primitive.Move) int64 {
	switch {
	case move.Kind == primitive.Blocks:
		return 0
	case len(t.buffer) > 0 && !move.OnlyReads: // a barrier waits for the store buffer to empty
		return 0
	case move.Kind == primitive.HandsOver || move.Kind == primitive.TakesOver:
		return int64(len(m.partners(t, move.Kind)))
	default:
		return 1
	}
}

// partners returns the threads that wait at the other end of a thread's unbuffered channel.
func (m *machine) partners(t *thread, meeting primitive.MoveKind) (waiting []*thread) {
	c, op := m.cellOf(t), ir.Send
	if meeting == primitive.HandsOver {
		op = ir.Recv
	}
	m.budget.work += int64(len(m.threads))
	for i := range m.threads {
		other := &m.threads[i]
		if other.active() && other.instr().Op == op && len(other.buffer) == 0 && m.cellOf(other) == c {
			waiting = append(waiting, other)
		}
	}
	return waiting
}

// synchronize makes one of the choices of a lock or channel operation.
func (m *machine) synchronize(t *thread, e *event, choice int64) {
	move := m.nextMove(t)
	if choice == m.ways(t, &move) {
		e.says, e.onlyReads = move.GivesUp, true
		m.finish(t, e, false)
		return
	}
	e.says, e.onlyReads, e.result = move.Says, move.OnlyReads, move.Result
	switch move.Kind {
	case primitive.Completes:
		m.write(e.cell, move.Word)
		m.finish(t, e, move.OK)
	case primitive.Continues:
		m.write(e.cell, move.Word)
		t.phase = move.Phase
		m.record(e)
	case primitive.Fails:
		m.fail(t)
	case primitive.Enqueues:
		m.queued = slices.Insert(m.queued, find(m.queued, e.cell+1), entry{cell: e.cell, value: e.a})
		m.sharedTouched = true
		m.finish(t, e, false)
	case primitive.Dequeues:
		oldest := find(m.queued, e.cell)
		e.result = m.queued[oldest].value
		m.queued = slices.Delete(m.queued, oldest, oldest+1)
		m.sharedTouched = true
		m.finish(t, e, true)
	case primitive.HandsOver:
		receiver := m.partners(t, move.Kind)[choice]
		m.meet(t, receiver, receiver)
	case primitive.TakesOver:
		sender := m.partners(t, move.Kind)[choice]
		m.meet(sender, t, sender)
	default:
		panic("model: a blocked thread has moved")
	}
}

// meet hands a value over an unbuffered channel. One of the two is the partner
// of the thread whose move this is, and is advanced here.
func (m *machine) meet(sender, receiver, partner *thread) {
	m.touch(partner)
	c, value := m.cellOf(sender), sender.value(sender.instr().A)
	m.finish(sender, &event{kind: handsOver, thread: sender.index, pc: sender.pc, cell: c, a: value, result: 1}, false)
	m.finish(receiver, &event{thread: receiver.index, pc: receiver.pc, cell: c, result: value}, true)
	m.advance(partner)
}
