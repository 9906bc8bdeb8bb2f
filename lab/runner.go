package lab

import (
	"context"
	"errors"
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/engine"
)

// A runner calls a workload's functions for one set, in any mode. Each thread has
// a worker of its own, so the two have the same number.
type runner[S any] struct {
	subject *subject[S]
	states  []*S
	threads []thread[S]
	signal  *engine.Signal
}

// A thread has either an actor or a task.
type thread[S any] struct {
	actor Actor[S]
	task  Task[S]
	calls callCounter
	sink  byte // keeps the compiler from removing the loads of Prefetch
	_     cpu.Pad
}

// A callCounter has one writer, and a reader that only needs to see it change
// some time. An atomic store would be a fence, and hide reorderings in the actors.
type callCounter uint64

//go:norace
func (c *callCounter) add() { *c++ }

//go:norace
func (c *callCounter) read() uint64 { return uint64(*c) }

// A runner is generic, so it is compiled in the user's package. The compiler can
// inline a function of the engine there only if some plain function of this package
// has inlined it. Without these, a call of an empty actor would cost twice as much.

func raised(signal *engine.Signal) bool       { return signal.Raised() }
func aborted(signal *engine.Signal) bool      { return signal.Aborted() }
func enabled(pacer engine.Pacer) bool         { return pacer.Enabled() }
func advance(pacer engine.Pacer) engine.Pacer { return pacer.Advance(1) }
func empty(tally *engine.Tally) bool          { return tally.Empty() }

func (s *subject[S]) newRunner(setup engine.Setup) *runner[S] {
	s.states = make([]*S, setup.States)
	s.states[0] = s.kept
	r := &runner[S]{subject: s, states: s.states, threads: make([]thread[S], len(setup.Actors)), signal: setup.Signal}
	actors, tasks := s.workload.Actors, s.workload.Tasks
	for i, index := range setup.Actors {
		if index < len(actors) {
			r.threads[i].actor = actors[index]
		} else {
			r.threads[i].task = tasks[index-len(actors)]
		}
	}
	return r
}

// Progress counts closed states too, so that a batch of slow Close calls is no hang.
func (r *runner[S]) Progress(thread int) uint64 {
	return r.threads[thread].calls.read() + r.subject.closed.Load()
}

func (r *runner[S]) Reset(from, to int) error {
	if r.subject.workload.Close != nil {
		r.subject.closeStates(r.states[from:to])
	}
	for i := from; i < to; i++ {
		if err := r.subject.makeState(&r.states[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner[S]) Tally(_, from, to int, tally *engine.Tally) (err error) {
	for i := from; i < to; i++ {
		key := r.subject.callOutcome(r.states[i])
		if empty(tally) {
			r.subject.checkKeysOnce.Do(func() { err = r.subject.checkKeys(key) })
		}
		tally.Add(&key, i)
	}
	return err
}

func (r *runner[S]) EndOfCycle(_ context.Context, state int, cycle int64, _ *engine.Tally) error {
	return r.subject.callEndOfCycle(r.states[state], cycle)
}

func (r *runner[S]) Prime(thread int) { r.Prefetch(thread, 0, 1, nil) }

// Prefetch reads the first line of each state, since what it points to cannot be known.
//
//go:norace
func (r *runner[S]) Prefetch(thread, from, to int, _ *engine.Schedule) {
	for _, state := range r.states[from:to] {
		if state != nil && unsafe.Sizeof(*state) > 0 {
			r.threads[thread].sink += *(*byte)(unsafe.Pointer(state))
		}
	}
}

func (r *runner[S]) Call(thread int) error {
	t := &r.threads[thread]
	t.actor(r.states[0], thread+1)
	t.calls.add()
	return nil
}

var errAborted = errors.New("the run has stopped")

func (r *runner[S]) Race(thread, from, to int, _ *engine.Schedule, pacer engine.Pacer) error {
	t := &r.threads[thread]
	actor, signal := t.actor, r.signal
	for _, state := range r.states[from:to] {
		if enabled(pacer) {
			pacer = advance(pacer)
		}
		actor(state, thread+1)
		t.calls.add()
		if aborted(signal) {
			return errAborted
		}
	}
	return nil
}

func (r *runner[S]) Repeat(thread, n int) (engine.CallCount, error) {
	t := &r.threads[thread]
	if t.task != nil {
		return r.repeatTask(thread, n), nil
	}
	actor, state, signal := t.actor, r.states[0], r.signal
	done := 0
	for done < n {
		actor(state, thread+1)
		t.calls.add()
		done++
		if raised(signal) {
			break
		}
	}
	return engine.CallCount{Done: done}, nil
}

func (r *runner[S]) repeatTask(thread, n int) (count engine.CallCount) {
	t := &r.threads[thread]
	for range n {
		err := t.task(r.states[0], thread+1)
		t.calls.add()
		if err == nil {
			count.Done++
		} else {
			count.Failed++
		}
		if count.FirstError == nil {
			count.FirstError = err
		}
		if raised(r.signal) {
			break
		}
	}
	return count
}
