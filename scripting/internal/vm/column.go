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
// Its parts wait in the thread's queue and take turns. They do not join again.
//
// The invariants. Cycles share no cell, and within each cycle a thread's accesses
// are real loads and stores, in program order. So each cycle is a true execution of
// its actors on this CPU. Spans add no deadlock either: in every thread that has not
// finished it, the oldest unfinished cycle is the first of some span, and the first
// cycle of a span never waits for the others.

import "github.com/contentionlab/contentionlab/scripting/internal/ir"

// A span is a range of states in which a thread has come to the same instruction.
type span struct {
	at       *instr
	from, to int
}

// A spanQueue is a ring buffer. Its length is a power of two, and the width of the
// widest span, so that there is room even if that splits into single states.
type spanQueue struct {
	ring       []span
	head, tail int
}

func (q *spanQueue) empty() bool      { return q.head == q.tail }
func (q *spanQueue) slot(i int) *span { return &q.ring[i&(len(q.ring)-1)] }

func (q *spanQueue) push(s span) {
	*q.slot(q.tail) = s
	q.tail++
}

func (q *spanQueue) pushFront(s span) {
	q.head--
	*q.slot(q.head) = s
}

func (q *spanQueue) pop() (at *instr, from, to int) {
	s := q.slot(q.head)
	q.head++
	return s.at, s.from, s.to
}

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
	t.spans.push(span{&t.code[0], from, to})
	t.state, t.at = from, nil
	t.begun += to - from
}

// advance runs the thread's spans until all have returned, or one has to stop.
//
//go:norace
func (t *thread) advance(w *worker) (stopReason, error) {
	in, from, to := t.spans.pop()
	for loopsLeft := loopsPerTurn; ; {
		if w.perturbs && in.shared && !w.beforeAccess() {
			t.spans.pushFront(span{in, from, to})
			return preempted, nil
		}
		n := to - from
		switch in.op {
		case ir.Move:
			move(in.d.column(from, n), in.a.column(from, n))
		case ir.Add:
			add(in.d.column(from, n), in.a.column(from, n), in.b.column(from, n))
		case ir.Sub, ir.Mul, ir.Div, ir.Mod, ir.Min, ir.Max, ir.Compare, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr:
			if err := compute(in, in.d.column(from, n), in.a.column(from, n), in.b.column(from, n)); err != nil {
				return finished, t.failure(in, err)
			}
		case loadOrdered:
			moveOrdered(in.d.column(from, n), in.a.column(from, n))
		case branch:
			taken, alike := decide(in.cond, in.a.column(from, n), in.b.column(from, n))
			if alike < n { // the rest will take this branch again, by themselves
				t.spans.push(span{in, from + alike, to})
				to = from + alike
			}
			if !taken {
				break
			}
			loopsLeft -= int(in.cost)
			if loopsLeft <= 0 || in.waits && in.cost > 0 { // a wait loop gives way each time round
				t.spans.push(span{in.to, from, to})
				return waiting, nil
			}
			in = in.to
			continue
		case ir.Fence: // one fence after all of a span's stores serves each of its states
			fence(&t.fenceWord)
		case ir.Yield:
			t.spans.push(span{in.next(), from, to})
			return waiting, nil
		case ir.Return:
			t.calls++
			if t.spans.empty() {
				t.state = idle
				return finished, nil
			}
			in, from, to = t.spans.pop()
			continue
		default:
			stopped, err := t.performEach(in, from, to)
			if err != nil && err != errBusy { //nolint:errorlint // it is never wrapped, and this is hot
				return finished, err
			}
			if stopped < to { // the states from there on will try again
				t.spans.push(span{in, stopped, to})
				to = stopped
			}
			if from == to {
				return waiting, nil
			}
			t.performed++
		}
		in = in.next()
	}
}

// performEach runs an instruction state by state. It returns the first in which that did not succeed, and why.
func (t *thread) performEach(in *instr, from, to int) (int, error) {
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
