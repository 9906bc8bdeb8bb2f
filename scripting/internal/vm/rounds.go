package vm

// Rounds show reorderings that several threads must witness.
//
// The problem. Such an outcome needs one thread's stores to stay in the store buffer while
// other threads take several steps, in a certain order. A cache miss keeps them there for
// about as long as one of those steps takes. A longer delay uses up half of the buffer, and
// the column interpreter's own stores would fill the rest within a few instructions.
//
// The idea. A column of a few states runs in rounds, with a barrier before each. Before the
// barrier, a worker draws some turns for its threads, differently for each state, and writes
// them down as a list of loads and stores (plan.go). After it, the round's holder starts a long
// delay, and runs its list behind that, while the other workers run theirs. So one round
// tries several interleavings. The column interpreter then finishes whatever is left.
//
// The invariant. Threads on one CPU share its store buffer. That is as if each had its own,
// and those happened to drain in one order, as long as no thread loads a cell that another
// has a buffered store to. So there is a fence before any such load, and after each round.

import (
	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// slowLines make a long delay. A CPU fetches the lines of all its buffered stores at once, so many
// misses take hardly longer than one. But lines that are a page apart fall into one set of the
// first-level cache, which holds only about a dozen, so the others have to wait their turn.
// Nothing uses their values, so all runs can share them.
var slowLines [engine.MaxDelayDepth][pageSize / cpu.Line]struct {
	word int64
	_    [cpu.Line - wordSize]byte
}

// slowLine returns the nth of the lines that a worker stores to in a round. It uses two sets
// by turns, so that its neighbour can take one from its cache while it stores to the other.
func slowLine(worker, round, n int) *int64 {
	// The step is odd, so it reaches every page, and large, so the CPU does not fetch the next ahead.
	const step = 37
	page := &slowLines[uint(n*step)%uint(len(slowLines))]
	return &page[uint(2*worker+round&1)%uint(len(page))].word
}

// usesRounds reports whether a schedule has rounds, and the registers have room for its
// columns. If they have not, the rounds are empty.
func (r *runner) usesRounds(s *engine.Schedule) bool { return len(s.Rounds) > 0 && s.Width <= r.width }

//go:norace
func (r *runner) PrepareRound(worker, from, to, round int, s *engine.Schedule) {
	w := &r.workers[worker]
	group := r.groupOf(worker, s)
	if !r.usesRounds(s) {
		group = nil
	}
	if round == 0 {
		for _, t := range group {
			t.beginRounds(from, to)
		}
	}
	w.planRound(group, from, to, s.Rounds[round], s)

	neighbour := (worker + 1) % len(r.workers)
	for n := range s.Rounds[round].DelayDepth(neighbour) {
		w.sink += *slowLine(neighbour, w.plan.number, n)
	}
}

//go:norace
func (r *runner) Round(worker int) error {
	w := &r.workers[worker]
	p := &w.plan
	for n := range p.delayDepth {
		*slowLine(worker, p.number, n) = 1
	}
	if err := w.runSteps(p.early.steps); err != nil {
		return err
	}
	cpu.Idle(p.pause)
	if err := w.runSteps(p.late.steps); err != nil {
		return err
	}
	fence(&w.fenceWord)

	for _, open := range p.branches {
		in := open.place.at
		open.place.at = in.next()
		if in.cond.Holds(*open.a, *open.b) {
			open.place.at = in.to
		}
	}
	return nil
}

//go:norace
func (w *worker) runSteps(steps []step) error {
	for {
		steps = runPlain(steps)
		if len(steps) == 0 {
			return nil
		}
		s := &steps[0]
		steps = steps[1:]
		if s.in == nil {
			fence(&w.fenceWord)
		} else if _, err := s.thread.performEach(s.in, s.state, s.state+1); err != nil {
			return err
		}
	}
}

// runPlain runs steps until it meets one that has no d, and returns the rest from there.
// It is a function of its own so that it keeps to registers, and stores nothing to the stack.
//
//go:norace
//go:noinline
func runPlain(steps []step) []step {
	for i := range steps {
		s := &steps[i]
		if s.d == nil {
			return steps[i:]
		}
		*s.d = *s.a + *s.b
	}
	return nil
}

func (t *thread) placeIn(state int) *place { return &t.places[uint(state)%engine.MaxRoundWidth] }

// beginRounds starts a call in each of a range of states.
//
//go:norace
func (t *thread) beginRounds(from, to int) {
	for state := from; state < to; state++ {
		t.placeIn(state).at = &t.code[0]
	}
	t.state, t.at = from, nil
	t.begun += to - from
}

// endRounds queues those states for the column interpreter, in one span for each instruction that they have come to.
//
//go:norace
func (t *thread) endRounds(from, to int) {
	column := span{from: from, to: to}
	for left := column.states(); left != 0; {
		column.at = t.placeIn(from + left.first()).at
		var alike stateSet
		for rest := left; rest != 0; rest = rest.rest() {
			alike |= stateSet(ir.Bit(t.placeIn(from+rest.first()).at == column.at)) << rest.first()
		}
		t.spans.push(column.part(alike))
		left &^= alike
	}
}
