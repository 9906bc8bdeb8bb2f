package vm

// The column interpreter runs stress mode.
//
// The problem. A short actor takes a few nanoseconds. Run one cycle at a time, an
// interpreter would spend nearly all of that on dispatch, and two threads would
// seldom be inside the same cycle's race window together.
//
// The idea. Each cell and each register is a column, with one word for each cycle in
// flight. A thread runs one instruction over a span of neighbouring cycles, and only
// then the next instruction, as a vector machine would. Dispatch is paid once a span.
// And the load and the store of s.x = s.x + 1 are now a whole span apart, so the
// span's width sets how long the race window stays open.
//
// Where the cycles of a span branch apart, or some find a lock held, the span splits.
// Its parts wait in the thread's queue and take turns. They do not join again. If
// neighbours go different ways, as they do after lab.random, a part is scattered: it
// has a bit for each of its cycles (span.go), so that it need not shrink to one or two.
//
// The invariants. Cycles share no cell, and within each cycle a thread's accesses
// are real loads and stores, in program order. So each cycle is a true execution of
// its actors on this CPU. Spans add no deadlock either: in every thread that has not
// finished it, the oldest unfinished cycle is the first of some span, and the first
// cycle of a span never waits for the others.

import (
	"errors"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A stopReason says why advance has returned.
type stopReason uint8

const (
	finished  stopReason = iota
	preempted            // its quantum is over
	waiting              // for another thread; or it has looped for long
)

// loopsPerTurn is how many jumps back a span may take before the others get a turn.
// It is less than stepsPerCheck, because each jump stands for a whole span's work.
const loopsPerTurn = stepsPerCheck / 8

// begin starts a call in each of a range of states.
//
//go:norace
func (t *thread) begin(from, to int) {
	t.spans.restart(span{at: &t.code[0], from: from, to: to})
	t.state, t.at = from, nil
	t.begun += to - from
}

// advance runs the thread's spans until all have returned, or one has to stop.
//
//go:norace
func (t *thread) advance(w *worker) (stopReason, error) {
	s := t.spans.pop()
	for loopsLeft := loopsPerTurn; ; {
		in := s.at
		if w.perturbs && in.shared && !w.beforeAccess() {
			t.spans.pushFront(s)
			return preempted, nil
		}
		op, from, n := in.op, s.from, s.to-s.from
		if s.only != 0 && op != branch && op != ir.Fence && op != ir.Yield && op != ir.Return {
			op = inBlock
		}
		switch op {
		case ir.Move:
			d, a := in.d.column(from, n), in.a.column(from, n)
			if n >= minStaggered {
				start := w.startIn(n)
				move(d[start:], a[start:])
				d = d[:start]
			}
			move(d, a)
		case ir.Add:
			d, a, b := in.d.column(from, n), in.a.column(from, n), in.b.column(from, n)
			if n >= minStaggered {
				start := w.startIn(n)
				add(d[start:], a[start:], b[start:])
				d = d[:start]
			}
			add(d, a, b)
		case branch:
			taken, alike := false, 0
			if s.only == 0 {
				taken, alike = decide(in.cond, in.a.column(from, n), in.b.column(from, n))
			}
			if alike >= min(n, statesPerLine) { // any others will take this branch again, by themselves
				s = t.spans.keepBefore(s, from+alike)
			} else {
				s, taken = t.scatter(s)
			}
			if !taken {
				break
			}
			s.at = in.to
			loopsLeft -= int(in.cost)
			if loopsLeft <= 0 || in.waits && in.cost > 0 { // a wait loop gives way each time round
				t.spans.push(s)
				return waiting, nil
			}
			continue
		case ir.Fence: // one fence after all of a span's stores serves each of its states
			fence(&t.fenceWord)
		case ir.Yield:
			s.at = in.next()
			t.spans.push(s)
			return waiting, nil
		case ir.Return:
			t.calls++
			if t.spans.empty() {
				t.state = idle
				return finished, nil
			}
			s = t.spans.pop()
			continue
		case inBlock:
			s = t.spans.keepFirstBlock(s)
			done, err := t.performInBlock(w, s)
			if err != nil {
				return finished, err
			}
			if left := s.states() &^ done; left != 0 { // those will try again
				t.spans.push(s.part(left))
			}
			if done == 0 {
				return waiting, nil
			}
			s = s.part(done)
			t.performed++
		default:
			stopped, err := t.performEach(in, from, s.to)
			if err != nil && err != errBusy { //nolint:errorlint // it is never wrapped, and this is hot
				return finished, err
			}
			s = t.spans.keepBefore(s, stopped) // the states from there on will try again
			if stopped == from {
				return waiting, nil
			}
			t.performed++
		}
		s.at = in.next()
	}
}

// scatter splits the first block of a span by the way that each state goes at a branch. It
// returns the part that has the first state, and whether that jumps. The rest is queued.
//
//go:norace
func (t *thread) scatter(s span) (kept span, taken bool) {
	s = t.spans.keepFirstBlock(s)
	in, n := s.at, s.to-s.from
	alike := decideEach(in.cond, in.a.column(s.from, n), in.b.column(s.from, n), s.states())
	taken = alike&1 != 0
	otherWay := in.next()
	if !taken {
		alike = s.states() &^ alike
		otherWay = in.to
	}
	if others := s.states() &^ alike; others != 0 {
		other := s.part(others)
		other.at = otherWay
		t.spans.push(other)
	}
	return s.part(alike), taken
}

// performInBlock runs the instruction of a span that lies within one block. It returns
// the states in which that succeeded. In the others the thread has to wait.
//
//go:norace
func (t *thread) performInBlock(w *worker, s span) (done stateSet, err error) {
	in, n, states := s.at, s.to-s.from, s.states()
	switch in.op {
	case inBlock:
		return t.performGuarded(w, in.guarded, s.from, states)
	case ir.Move:
		moveSome(in.d.column(s.from, n), in.a.column(s.from, n), states)
		return states, nil
	case ir.Add:
		addSome(in.d.column(s.from, n), in.a.column(s.from, n), in.b.column(s.from, n), states)
		return states, nil
	}
	for ; states != 0; states = states.rest() {
		state := s.from + states.first()
		_, err := t.performEach(in, state, state+1)
		if err == nil {
			done |= 1 << states.first()
		} else if !errors.Is(err, errBusy) {
			return done, err
		}
	}
	return done, nil
}

// performEach runs an instruction over a range of states. It returns the first in which that did not succeed, and why.
//
//go:norace
func (t *thread) performEach(in *instr, from, to int) (int, error) {
	n := to - from
	switch in.op {
	case ir.Sub, ir.Mul, ir.Div, ir.Mod, ir.Min, ir.Max, ir.Compare, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr:
		if err := compute(in, in.d.column(from, n), in.a.column(from, n), in.b.column(from, n)); err != nil {
			return from, t.failure(in, err)
		}
		return to, nil
	case loadOrdered:
		moveOrdered(in.d.column(from, n), in.a.column(from, n))
		return to, nil
	case ir.Random:
		from += t.drawEach(in.d.column(from, n), in.a.column(from, n), in.b.column(from, n))
	}
	for state := from; state < to; state++ {
		if in.layout.inWord {
			state += accessWords(in, state, to-state)
			if state == to {
				break
			}
		}
		if err := t.perform(in, state); err != nil {
			return state, err
		}
	}
	return to, nil
}
