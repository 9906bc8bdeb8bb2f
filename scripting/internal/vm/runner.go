package vm

import (
	"context"
	"sync/atomic"
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

var _ engine.RoundRunner = (*runner)(nil)

// A runner holds the threads and states of one set, and is the engine's runner in every mode.
type runner struct {
	*linker
	signal    *engine.Signal
	subject   *subject
	strategy  strategy
	hookState *State // what end_of_cycle sees

	// released is set once Interrupt has opened a lock by force.
	released atomic.Bool

	threads []*thread
	workers []worker        // none for wholeCalls
	readers []outcomeReader // one for each worker that tallies
	guards  []guard         // by block of states

	// A reset passes over what nothing writes.
	writtenCells  []ir.Cell // the fixed cells that actors may write
	writtenFields []bool    // by field: actors may write any of its cells

	loaded []unsafe.Pointer // some columns that actors read
}

func (r *runner) Reset(from, to int) error {
	if from == to {
		return nil
	}
	start := &r.subject.start
	for _, c := range r.writtenCells {
		r.memory.reset(start, c, from, to-from)
	}
	for field, byActors := range r.writtenFields {
		if byActors || r.hookState.written[field] {
			r.memory.resetField(start, field, from, to-from)
		}
	}
	return nil
}

func (r *runner) Tally(worker, from, to int, t *engine.Tally) error {
	return r.readers[worker].tally(from, to, t)
}

func (r *runner) EndOfCycle(ctx context.Context, state int, cycle int64, t *engine.Tally) error {
	r.hookState.at = state
	return r.subject.hooks.EndOfCycle(ctx, r.hookState, cycle, t)
}

//go:norace
func (r *runner) Prime(thread int) { r.threads[thread].sink = readColumns(r.loaded, 0, 1) }

//go:norace
func (r *runner) Prefetch(worker, from, to int, s *engine.Schedule) {
	for _, t := range r.groupOf(worker, s) {
		t.sink = readColumns(t.prefetched, from, to)
	}
}

// readColumns reads a word from each cache line of some columns.
//
//go:norace
func readColumns(columns []unsafe.Pointer, from, to int) (sum int64) {
	for _, column := range columns {
		cells := words(column, to)
		for i := from; i < to; i += statesPerLine {
			sum += cells[i]
		}
	}
	return sum
}

//go:norace
func (r *runner) Race(worker, from, to int, s *engine.Schedule, pacer engine.Pacer) error {
	w := &r.workers[worker]
	group := r.groupOf(worker, s)
	switch {
	case len(group) == 0:
		return nil
	case len(group) == 1 && group[0].onlyMoves != nil && r.suitsMoveLines(s, to) && !pacer.Enabled():
		moveLines(group[0].onlyMoves, from, to, s.Width, w.contended, s.DelayLines)
		group[0].calls++
		group[0].begun += to - from
		return nil
	default:
		return w.race(group, from, to, min(s.Width, r.width), s, pacer)
	}
}

// groupOf returns the threads that a schedule gives to a worker.
func (r *runner) groupOf(worker int, s *engine.Schedule) []*thread {
	if r.strategy != sharedColumns {
		return r.threads[worker : worker+1]
	}
	indexes := s.Groups[worker]
	if len(indexes) == 1 { // the usual case, which writes nothing that another worker's cache may hold
		return r.threads[indexes[0] : indexes[0]+1]
	}
	w := &r.workers[worker]
	w.group = w.group[:0]
	for _, i := range indexes {
		w.group = append(w.group, r.threads[i])
	}
	return w.group
}

// suitsMoveLines reports whether a schedule asks for just what moveLines does, up to a state.
func (r *runner) suitsMoveLines(s *engine.Schedule, to int) bool {
	wholeLines := s.Width >= statesPerLine && s.Width <= min(r.width, maxMoveLinesWidth) && to%s.Width == 0
	return wholeLines && s.Delay == engine.DelayAtStart && len(s.Rounds) == 0 && s.Pause == 0
}

// Lockstep threads on one CPU give way to each other after about so many shared
// accesses. Short turns find close races, and long ones let a call run undisturbed.
var lockstepTurns = [...]engine.Schedule{{Quantum: 1}, {Quantum: 2}, {Quantum: 5}, {Quantum: 50}}

//go:norace
func (r *runner) Call(thread int) error {
	if r.strategy == wholeCalls {
		t := r.threads[thread]
		t.state, t.at = 0, nil // first, or for a moment the watchdog would take the cycle to be finished
		t.begun++
		_, err := r.Repeat(thread, 1)
		return err
	}
	w := &r.workers[thread]
	turns := &lockstepTurns[w.below(len(lockstepTurns))]
	return w.race(r.threads[thread:thread+1], 0, 1, 1, turns, engine.Pacer{})
}

//go:norace
func (r *runner) Repeat(thread, n int) (count engine.CallCount, err error) {
	t := r.threads[thread]
	t.state, t.at = 0, nil
	if t.onlyIncrement != nil {
		t.onlyIncrement.run(t, n)
		t.calls++
		count.Done = n
	} else {
		count.Done, err = t.call(n)
	}
	t.state = idle
	if r.released.Load() { // a deadlocked call may have gone on through a short critical section, and must not count
		return engine.CallCount{}, errAborted
	}
	return count, err
}
