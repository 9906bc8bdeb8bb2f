package vm

import (
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A span is a range of states in which a thread has come to the same instruction.
//
// A span splits where its states branch apart or find a lock held, and the
// parts take turns. The oldest unfinished state heads a span of every thread
// that has not finished it, so it always gets on: spans add no deadlock.
type span struct {
	at       *instr
	from, to int
}

// A spanQueue is a ring with room for a span of every state in a column.
type spanQueue struct {
	ring       []span
	head, tail int
}

func (q *spanQueue) empty() bool       { return q.head == q.tail }
func (q *spanQueue) index(i int) *span { return &q.ring[i&(len(q.ring)-1)] }
func (q *spanQueue) push(s span)       { *q.index(q.tail) = s; q.tail++ }
func (q *spanQueue) pushFront(s span)  { q.head--; *q.index(q.head) = s }
func (q *spanQueue) pop() (*instr, int, int) {
	s := q.index(q.head)
	q.head++
	return s.at, s.from, s.to
}

// A pause is why advance has returned.
type pause uint8

const (
	finished pause = iota
	switched       // its quantum is over
	waiting        // for another thread, or it has looped for long
)

// begin starts a call in each of a range of states.
//
//go:norace
func (t *thread) begin(from, to int) {
	t.spans.push(span{&t.code[0], from, to})
	t.state, t.at = from, nil
}

// advance runs the thread's spans, one instruction over all of a span before the next.
//
//go:norace
func (t *thread) advance(w *worker) (pause, error) {
	in, from, to := t.spans.pop()
	for fuel := tank / 8; ; {
		if w.fussy && in.shared && !w.permit() {
			t.spans.pushFront(span{in, from, to})
			return switched, nil
		}
		n := to - from
		switch in.op {
		case ir.Move:
			move(in.d.column(from, n), in.a.column(from, n))
		case ir.Add:
			add(in.d.column(from, n), in.a.column(from, n), in.b.column(from, n))
		case ir.Sub, ir.Mul, mask, ir.Div, ir.Mod, ir.Min, ir.Max, ir.Compare:
			if err := compute(in, in.d.column(from, n), in.a.column(from, n), in.b.column(from, n)); err != nil {
				return finished, t.failure(in, err)
			}
		case loadOrdered:
			moveOrdered(in.d.column(from, n), in.a.column(from, n))
		case branch:
			taken, alike := decide(in.cond, in.a.column(from, n), in.b.column(from, n))
			if alike < n {
				t.spans.push(span{in, from + alike, to})
				to = from + alike
			}
			if !taken {
				break
			}
			if fuel -= int(in.fuel); fuel <= 0 || in.waits && in.fuel > 0 {
				t.spans.push(span{in.to, from, to})
				return waiting, nil
			}
			in = in.to
			continue
		case ir.Fence: // one after all of a span's stores serves each of its states
			fence(&t.fenced)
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
			got, err := t.performEach(in, from, to)
			if err != nil && err != errBusy { //nolint:errorlint // never wrapped, and this is hot
				return finished, err
			}
			if got < to {
				t.spans.push(span{in, got, to})
				if to = got; from == to {
					return waiting, nil
				}
			}
		}
		in = in.next()
	}
}

// performEach returns the first state in which the instruction did not succeed, and why.
func (t *thread) performEach(in *instr, from, to int) (int, error) {
	for state := from; state < to; state++ {
		if in.place.size == word {
			if state += accessWords(in, state, to-state); state == to {
				break
			}
		}
		if err := t.perform(in, state); err != nil {
			return state, err
		}
	}
	return to, nil
}

// showOldest tells the watchdog where the thread's oldest state has got to.
//
//go:norace
func (t *thread) showOldest() {
	oldest := t.spans.index(t.spans.head)
	for i := t.spans.head; i != t.spans.tail; i++ {
		if s := t.spans.index(i); s.from < oldest.from {
			oldest = s
		}
	}
	t.state = oldest.from
	t.show(oldest.at, nil)
	if in := oldest.at; in.op == ir.Lock || in.op == ir.RLock {
		if index := *in.index.of(t.state); in.has(index) {
			t.cell = in.place.cell(index, t.state)
		}
	}
}
