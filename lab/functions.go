package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/base/words"
	"github.com/contentionlab/contentionlab/internal/engine"
)

// functions is the Subject of a Workload.
type functions[S any] struct {
	Workload[S]
	kept      *S
	keyLength sync.Once
}

func (f *functions[S]) Traits() engine.Traits {
	t := engine.Traits{Opaque: true, Outcome: f.Outcome != nil, EndOfCycle: f.EndOfCycle != nil, States: 1024}
	if f.Workload.Close != nil { // such states hold files or goroutines, of which there may be few
		t.States = 128
	}
	return t
}

func (f *functions[S]) newState() (*S, error) {
	s := f.New()
	if f.Workload.Before == nil {
		return s, nil
	}
	return s, f.Workload.Before(s)
}

func (f *functions[S]) Before(context.Context, *engine.Tally) (err error) {
	if !f.Fresh {
		f.kept, err = f.newState()
	}
	return err
}

func (f *functions[S]) Close() {
	if f.Workload.Close != nil && f.kept != nil {
		f.Workload.Close(f.kept)
	}
}

func (f *functions[S]) EndOfSet(_ context.Context, set Set, _ *engine.Tally) error {
	if f.Workload.EndOfSet == nil {
		return nil
	}
	return f.Workload.EndOfSet(f.kept, set)
}

func (f *functions[S]) After(_ context.Context, run Result, _ *engine.Tally) error {
	if f.Workload.After == nil {
		return nil
	}
	return f.Workload.After(f.kept, run)
}

func (*functions[S]) State(bool) State    { return nil }
func (*functions[S]) Where(string) string { return "" }

func (f *functions[S]) Stage(setup engine.Setup) (engine.Stage, error) {
	g := &functionStage[S]{of: f, cast: setup.Cast, states: make([]*S, setup.States), calls: make([]counter, len(setup.Cast))}
	g.states[0] = f.kept
	return g, nil
}

// checkKeys refuses graded keys that could never match, given one real key.
func (f *functions[S]) checkKeys(like Key) error {
	for _, key := range slices.Concat(f.Allow, f.Interesting, f.Forbid, f.Expect) {
		if key.Len() != like.Len() {
			return Stop{Status: Errored, Message: fmt.Sprintf("graded key %v has %s, but Outcome returned %v", key, words.Count(key.Len(), "value"), like)}
		}
	}
	return nil
}

// A functionStage runs each thread on a goroutine of its own.
type functionStage[S any] struct {
	of         *functions[S]
	cast       []int
	states     []*S
	calls      []counter
	signal     atomic.Int32
	firstError atomic.Pointer[string]
}

// A counter has one writer, and a reader that only needs to see it change some
// time. An atomic store would be a fence, and hide reorderings in the actors.
type counter struct {
	n      uint64
	start  uint64 // n when Call began, plus the calls that have failed since
	warmth byte   // the sum of what Warm has read, so that it must
	_      cpu.Pad
}

//go:norace
func (c *counter) add() { c.n++ }

//go:norace
func (c *counter) mark(succeeded int) { c.start = c.n - uint64(succeeded) }

//go:norace
func (c *counter) read() uint64 { return c.n }

func (g *functionStage[S]) Reset(from, to int) error {
	g.release(from, to)
	for i := from; i < to; i++ {
		var err error
		if g.states[i], err = g.of.newState(); err != nil {
			return err
		}
	}
	return nil
}

func (g *functionStage[S]) release(from, to int) {
	if g.of.Workload.Close == nil || !g.of.Fresh {
		return
	}
	for i := from; i < to; i++ {
		if s := g.states[i]; s != nil {
			g.states[i] = nil
			g.of.Workload.Close(s)
		}
	}
}

func (g *functionStage[S]) Close() { g.release(0, len(g.states)) }

var errHalted = errors.New("the run has stopped")

func (g *functionStage[S]) Race(thread, from, to int, _ *engine.Schedule, tether engine.Tether) error {
	actor, calls := g.of.Actors[g.cast[thread]], &g.calls[thread]
	for _, s := range g.states[from:to] {
		if tether.Tied() {
			tether = tether.Step(1)
		}
		actor(s, thread+1)
		if calls.add(); g.signal.Load() != 0 {
			return errHalted
		}
	}
	return nil
}

//go:norace
func (g *functionStage[S]) Unreported(thread int) int {
	return int(g.calls[thread].n - g.calls[thread].start)
}

func (g *functionStage[S]) Call(thread, n int) (done, failed int, err error) {
	s, calls, role := g.states[0], &g.calls[thread], g.cast[thread]
	calls.mark(0)
	if role >= len(g.of.Actors) {
		done, failed = g.callTask(g.of.Tasks[role-len(g.of.Actors)], thread, n)
		return done, failed, nil
	}
	for actor := g.of.Actors[role]; done < n; {
		actor(s, thread+1)
		calls.add()
		if done++; g.signal.Load() != 0 {
			break
		}
	}
	return done, 0, nil
}

func (g *functionStage[S]) callTask(task Task[S], thread, n int) (done, failed int) {
	for done+failed < n {
		if err := task(g.states[0], thread+1); err == nil {
			done++
		} else if failed++; g.firstError.Load() == nil {
			g.firstError.CompareAndSwap(nil, new(err.Error()))
		}
		g.calls[thread].add()
		g.calls[thread].mark(done)
		if g.signal.Load() != 0 {
			break
		}
	}
	return done, failed
}

func (g *functionStage[S]) FirstError() string {
	if message := g.firstError.Load(); message != nil {
		return *message
	}
	return ""
}

func (g *functionStage[S]) Tally(_, from, to int, t *engine.Tally) (err error) {
	for i := from; i < to; i++ {
		key := g.of.Outcome(g.states[i])
		if t.Empty() {
			g.of.keyLength.Do(func() { err = g.of.checkKeys(key) })
		}
		t.Add(&key, i)
	}
	return err
}

func (g *functionStage[S]) EndOfCycle(_ context.Context, state int, cycle int64, _ *engine.Tally) error {
	return g.of.EndOfCycle(g.states[state], cycle)
}

func (g *functionStage[S]) Progress() (n uint64) {
	for i := range g.calls {
		n += g.calls[i].read()
	}
	return n
}

func (g *functionStage[S]) Signal(s engine.Signal) { g.signal.Store(int32(s)) }
func (*functionStage[S]) Look() []engine.Activity  { return nil }

// Warm reads the first line of each state: what it points to cannot be known.
//
//go:norace
func (g *functionStage[S]) Warm(worker, from, to int, _ *engine.Schedule) {
	for _, s := range g.states[from:to] {
		if s != nil && unsafe.Sizeof(*s) > 0 {
			g.calls[worker].warmth += *(*byte)(unsafe.Pointer(s))
		}
	}
}
