package model

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// The model keeps no queue of blocked threads. No thread can tell one that has
// parked from one that is about to, so any order of service is also Go's
// first-come order under some timing. The exception is a writer that waits for
// readers to leave, for it keeps new readers out.

// writerWaits is added to the number of a lock's readers while a writer waits for them.
const writerWaits = 1 << 32

// syncChoices returns in how many ways a thread's lock or channel operation can
// take effect (or fail the run), and 1 if it can give up.
func (m *machine) syncChoices(t *thread) (succeed, giveUp int64) {
	in, c := t.instr(), m.cellOf(t)
	v, mayBeEarly := m.read(c), false
	switch in.Op {
	case ir.Lock, ir.RLock:
		succeed = ir.Bit(v != ir.Locked && v < writerWaits)
		if t.status == announced {
			succeed = ir.Bit(v == writerWaits)
		}
	case ir.TryLock:
		succeed = ir.Bit(v == 0)
	case ir.Send, ir.TrySend, ir.Recv, ir.TryRecv:
		succeed, mayBeEarly = m.channelChoices(in, c, v != 0)
	default:
		succeed = 1
	}
	giveUp = ir.Bit(tries(in.Op) && (succeed == 0 || mayBeEarly))
	if len(t.buffer) > 0 {
		succeed = 0
	}
	return succeed, giveUp
}

// channelChoices also reports whether the operation needs a partner, who may not have parked yet.
func (m *machine) channelChoices(in *ir.Instr, c cell, closed bool) (succeed int64, mayBeEarly bool) {
	sends := in.Op == ir.Send || in.Op == ir.TrySend
	capacity := m.Fields[in.Field].Capacity
	queued := find(m.queued, c+1) - find(m.queued, c)
	switch {
	case !sends && queued > 0, closed && in.Op != ir.TryRecv:
		return 1, false
	case closed || capacity > 0:
		return ir.Bit(sends && queued < capacity), false
	case in.Op == ir.Recv: // the meeting is its sender's move
		return 0, false
	default:
		return int64(len(m.partners(c, sends))), true
	}
}

// partners returns the threads that wait at the other end of an unbuffered channel.
func (m *machine) partners(c cell, sends bool) (waiting []*thread) {
	op := ir.Send
	if sends {
		op = ir.Recv
	}
	m.budget.work += int64(len(m.threads))
	for i := range m.threads {
		if t := &m.threads[i]; t.active() && t.instr().Op == op && len(t.buffer) == 0 && m.cellOf(t) == c {
			waiting = append(waiting, t)
		}
	}
	return waiting
}

// synchronize performs a lock or channel operation.
func (m *machine) synchronize(t *thread, e *event, choice int64) {
	op, v := t.instr().Op, m.read(e.cell)
	if succeed, _ := m.syncChoices(t); choice == succeed {
		e.kind = gaveUp
		m.finish(t, e)
		return
	}
	if misuses(op, v) {
		m.fail(t)
		return
	}
	switch op {
	case ir.Lock, ir.TryLock:
		if v > 0 && t.status == running {
			t.status, e.kind = announced, announces
			m.write(e.cell, v+writerWaits)
			m.record(e)
			return
		}
		t.status, e.result = running, 1
		m.write(e.cell, ir.Locked)
	case ir.Unlock:
		m.write(e.cell, 0)
	case ir.RLock, ir.Close:
		m.write(e.cell, v+1)
	case ir.RUnlock:
		m.write(e.cell, v-1)
	default:
		m.communicate(t, e, v != 0, choice)
		return
	}
	m.finish(t, e)
}

func misuses(op ir.Op, v int64) bool {
	switch op {
	case ir.Unlock:
		return v != ir.Locked
	case ir.RUnlock:
		return v%writerWaits <= 0
	case ir.Send, ir.TrySend, ir.Close:
		return v != 0
	default:
		return false
	}
}

func (m *machine) communicate(t *thread, e *event, closed bool, choice int64) {
	in, queued := t.instr(), m.queued
	sends := in.Op == ir.Send || in.Op == ir.TrySend
	switch oldest, end := find(queued, e.cell), find(queued, e.cell+1); {
	case !sends && oldest < end:
		e.result = queued[oldest].value
		m.queued = slices.Delete(queued, oldest, oldest+1)
	case closed:
		e.kind = foundClosed
	case m.Fields[in.Field].Capacity > 0:
		e.result = 1
		m.queued = slices.Insert(queued, end, entry{cell: e.cell, value: e.a})
	case sends:
		m.meet(t, m.partners(e.cell, sends)[choice], t)
		return
	default:
		m.meet(m.partners(e.cell, sends)[choice], t, t)
		return
	}
	m.sharedTouched = true
	m.finish(t, e)
}

// meet hands a value over an unbuffered channel, and advances the thread that is not the mover.
func (m *machine) meet(sender, receiver, mover *thread) {
	other := sender
	if mover == sender {
		other = receiver
	}
	m.touch(other)
	c, value := m.cellOf(sender), sender.value(sender.instr().A)
	m.finish(sender, &event{kind: handsOver, thread: sender.index, pc: sender.pc, cell: c, a: value, result: 1})
	m.finish(receiver, &event{thread: receiver.index, pc: receiver.pc, cell: c, result: value})
	m.advance(other)
}
