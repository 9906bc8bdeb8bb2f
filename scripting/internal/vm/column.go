package vm

import (
	"errors"
	"sync/atomic"
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/cpu"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A span is a range of states in which a thread has come to the same instruction.
//
// A span splits where its states branch apart or find a mutex locked, and the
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
		case ir.Sub, ir.Mul, ir.Div, ir.Mod, ir.Min, ir.Max, ir.Compare:
			if err := compute(in, in.d.column(from, n), in.a.column(from, n), in.b.column(from, n)); err != nil {
				return finished, t.failure(in, err)
			}
		case loadOrdered:
			moveOrdered(in.d.column(from, n), in.a.column(from, n))
		case ir.Jump, ifEq, ifNe, ifLt, ifLe:
			taken, alike := decide(in.op, in.a.column(from, n), in.b.column(from, n))
			if alike < n {
				t.spans.push(span{in, from + alike, to})
				to = from + alike
			}
			if !taken {
				break
			}
			if fuel -= int(in.fuel); fuel <= 0 || in.waits && in.fuel > 0 {
				t.spans.push(span{in.to, from, to})
				t.show(in, nil)
				return waiting, nil
			}
			in = in.to
			continue
		case ir.Fence: // one after all of a span's stores serves each of its states
			t.fence.Add(1)
		case ir.Yield:
			t.spans.push(span{in.next(), from, to})
			t.show(in, nil)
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
			if err != nil && !errors.Is(err, errBusy) {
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

// line is how many states' cells share a cache line.
const line = 8

// moveLines runs code of nothing but moves over whole lines of states, each
// behind a held store. A store stays buffered only while the buffer has room for
// those that follow, so this keeps to registers and stores nothing to the stack.
//
//go:norace
func moveLines(moves []instr, from, to int, hot *hotLines, lines int) {
	mask := uintptr(lines-1) * cpu.Line
	for at, end := uintptr(from)*word, uintptr(to)*word; at < end; at += line * word {
		*(*int64)(unsafe.Add(unsafe.Pointer(hot), at*(cpu.Line/line/word)&mask)) = 1
		for i := range moves {
			in := &moves[i]
			d, a := (*[line]int64)(unsafe.Add(in.d.at, at&in.d.mask)), (*[line]int64)(unsafe.Add(in.a.at, at&in.a.mask))
			d[0] = a[0]
			d[1] = a[1]
			d[2] = a[2]
			d[3] = a[3]
			d[4] = a[4]
			d[5] = a[5]
			d[6] = a[6]
			d[7] = a[7]
		}
	}
}

// performEach returns the first state in which the instruction did not succeed.
func (t *thread) performEach(in *instr, from, to int) (int, error) {
	for state := from; state < to; state++ {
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
	if in := oldest.at; in.op == ir.Lock {
		if index := *in.index.of(t.state); index >= 1 && index <= int64(in.field.Len) {
			t.cell = in.place.cell(index, t.state)
		}
	}
}

// The loops below make each load and store once, 64 bits wide, and in the order of the states.

//go:norace
func move(d, a []int64) {
	a = a[:len(d)]
	i := 0
	for ; i < len(d)-3; i += 4 {
		d[i] = a[i]
		d[i+1] = a[i+1]
		d[i+2] = a[i+2]
		d[i+3] = a[i+3]
	}
	for ; i < len(d); i++ {
		d[i] = a[i]
	}
}

//go:norace
func moveOrdered(d, a []int64) {
	a = a[:len(d)]
	for i := range d {
		d[i] = atomic.LoadInt64(&a[i])
	}
}

//go:norace
func add(d, a, b []int64) {
	a, b = a[:len(d)], b[:len(d)]
	i := 0
	for ; i < len(d)-3; i += 4 {
		d[i] = a[i] + b[i]
		d[i+1] = a[i+1] + b[i+1]
		d[i+2] = a[i+2] + b[i+2]
		d[i+3] = a[i+3] + b[i+3]
	}
	for ; i < len(d); i++ {
		d[i] = a[i] + b[i]
	}
}

//go:norace
func compute(in *instr, d, a, b []int64) (err error) {
	a, b = a[:len(d)], b[:len(d)]
	op, cond := in.op, in.source.Cond
	for i := 0; i < len(d) && err == nil; i++ {
		d[i], err = ir.Eval(op, cond, a[i], b[i])
	}
	return err
}

// decide returns whether the first state takes a jump, and how many states in a row do as it does.
//
//go:norace
func decide(op ir.Op, a, b []int64) (taken bool, alike int) {
	switch op {
	case ir.Jump:
		return true, len(a)
	case ifEq, ifNe:
		b = b[:len(a)]
		equal := a[0] == b[0]
		for alike = 1; alike < len(a) && a[alike] == b[alike] == equal; {
			alike++
		}
		return equal == (op == ifEq), alike
	case ifLe: // not b < a
		a, b = b, a
	default:
	}
	b = b[:len(a)]
	less := a[0] < b[0]
	for alike = 1; alike < len(a) && a[alike] < b[alike] == less; {
		alike++
	}
	return less == (op == ifLt), alike
}
