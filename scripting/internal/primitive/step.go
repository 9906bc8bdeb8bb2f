package primitive

import (
	"sync/atomic"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A cell's meaning is a state machine. Its state is one word, which is 0 while
// the cell is unused, and a queue of values. A call takes one or more atomic steps.
//
// There is no queue of blocked threads. No thread can tell one that has parked
// from one that is about to, so any order of service is also Go's first-come
// order under some timing.

// A View is all that the next step of a call depends on.
type View struct {
	Field *ir.Field
	Op    ir.Op
	Phase Phase
	A     int64 // the argument

	Word   int64
	Queued int     // how many values the cell's queue has
	Queue  []int64 // those values, oldest first, if the primitive SeesQueue
	// Used has the operations that some actor applies to the field. A primitive
	// may merge steps that none of those can tell apart, which saves states.
	Used ir.OpSet
}

// A Phase says how far a call of several steps has got. Each call starts at 0.
type Phase uint8

// MaxPhase is the greatest Phase.
const MaxPhase = 3

// A Move is the next step of a call.
type Move struct {
	Kind   MoveKind
	Word   int64 // the cell's new word, unless the move is a hand-over, Blocks or Fails
	Item   int64 // the value that Enqueues adds, or the position from which Dequeues takes one
	Phase  Phase // the call's new phase, for Continues
	Result int64
	OK     bool
	// OnlyReads says that Go takes this step with plain loads. Any other step has
	// an atomic write in it, which is a memory barrier.
	OnlyReads bool

	// The thread first learns all that the clocks in Acquires know. Then those in
	// Releases learn all that it knows. A call that gives up does neither.
	Acquires, Releases Clocks

	Says string // the words for the step, if they are not the method's
	// GivesUp, if not empty, says that the call may instead return 0 and false,
	// having only read. It holds the words for that.
	GivesUp string
}

// Clocks is a set of a cell's clocks, which give the happens-before of Go's memory model:
// a move that releases a clock comes before each later move that acquires it.
//
// The values of a channel carry edges of their own. A hand-over orders its two threads
// both ways. An Enqueues comes before the Dequeues of its value, and the kth Dequeues
// before the Enqueues that is Capacity after the kth.
type Clocks uint64

// Most cells have only the first of these.
const (
	mainClock    Clocks = 1 << iota
	readersClock        // of a read-write lock: what its readers did
)

// NeedsAnotherThread reports whether the move is none that a thread can take alone.
func (m *Move) NeedsAnotherThread() bool {
	return m.Kind == Blocks || m.Kind == HandsOver || m.Kind == TakesOver
}

// A MoveKind says what becomes of a call.
type MoveKind uint8

// The kinds of move.
const (
	Blocks    MoveKind = iota // it can take no step until another thread has
	Completes                 // it returns Result and OK
	Continues                 // it takes a step, and has more to take
	Fails                     // it is a misuse, which fails the run
	Enqueues                  // it adds Item to the queue, and returns Result
	Dequeues                  // it takes a value from the queue, and returns that and true
	HandsOver                 // it gives its argument to any one thread that is at a Recv of the cell
	TakesOver                 // it takes the argument of any one thread that is at a Send on the cell
)

// Partner returns the operation that the other thread of a HandsOver or a TakesOver must be at.
func (k MoveKind) Partner() ir.Op {
	if k == HandsOver {
		return ir.Recv
	}
	return ir.Send
}

// TryWord is Runtime.Try for a cell of a Pollable primitive that is kept as its
// word alone. Each step is a compare-and-swap, so this is exactly the meaning
// that the model has. With an empty View.Used, no call has a phase to remember.
func (p *Primitive) TryWord(f *ir.Field, op ir.Op, word *int64, a int64) (v int64, ok bool, status Status) {
	for {
		old := atomic.LoadInt64(word)
		move := p.Step(View{Field: f, Op: op, A: a, Word: old})
		switch {
		case move.Kind == Fails:
			return 0, false, Misused
		case move.Kind == Blocks && move.GivesUp != "":
			return 0, false, Done
		case move.Kind == Blocks:
			return 0, false, MustWait
		}
		swapped := atomic.CompareAndSwapInt64(word, old, move.Word)
		if swapped && move.Kind == Completes {
			return move.Result, move.OK, Done
		}
	}
}
