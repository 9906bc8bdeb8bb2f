package lab

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/engine"
)

// A subject presents a Workload to the engine.
type subject[S any] struct {
	workload Workload[S]
	kept     *S   // nil in a fresh run
	states   []*S // of the present set; nil where a fresh state is closed or not yet made

	closed        atomic.Uint64 // how many states Close has returned from
	checkKeysOnce sync.Once
}

const (
	// maxStates is the largest batch of fresh states in stress mode.
	maxStates = 1024
	// States that need closing may hold files or goroutines, of which a process can have only so many.
	maxStatesToClose = 128
)

func (s *subject[S]) Traits() engine.Traits {
	traits := engine.Traits{
		Threads:       engine.Native,
		HasOutcome:    s.workload.Outcome != nil,
		HasEndOfCycle: s.workload.EndOfCycle != nil,
		MaxStates:     maxStates,
	}
	if s.workload.Close != nil {
		traits.MaxStates = maxStatesToClose
	}
	return traits
}

func (s *subject[S]) Hooks() engine.Hooks {
	w := &s.workload
	hooks := engine.Hooks{Callee: callee}
	if !w.Fresh {
		hooks.Before = func(context.Context, *engine.Tally) error { return s.makeState(&s.kept) }
	}
	if w.EndOfSet != nil {
		hooks.EndOfSet = func(_ context.Context, set Set, _ *engine.Tally) error { return w.EndOfSet(s.kept, set) }
	}
	if w.After != nil {
		hooks.After = func(_ context.Context, run Result, _ *engine.Tally) error { return w.After(s.kept, run) }
	}
	switch {
	case w.Close == nil:
	case w.Fresh:
		hooks.CloseStates = func(from int) { s.closeStates(s.states[from:]) }
	default:
		hooks.Close = func() { s.closeStates([]*S{s.kept}) }
	}
	return hooks
}

func (s *subject[S]) Lockstep(setup engine.Setup) (engine.LockstepRunner, error) {
	return s.newRunner(setup), nil
}

func (s *subject[S]) Stress(setup engine.Setup) (engine.StressRunner, error) {
	return s.newRunner(setup), nil
}

func (s *subject[S]) Throughput(setup engine.Setup) (engine.ThroughputRunner, error) {
	return s.newRunner(setup), nil
}

// makeState stores a new state before it prepares it, so that it is closed even if that fails.
func (s *subject[S]) makeState(state **S) error {
	*state = s.callNew()
	if s.workload.Before == nil {
		return nil
	}
	return s.callBefore(*state)
}

func (s *subject[S]) closeStates(states []*S) {
	for i, state := range states {
		if state != nil {
			states[i] = nil // first, so that a Close that panics is not called again
			s.callClose(state)
			s.closed.Add(1)
		}
	}
}

// checkKeys refuses graded keys that could never match, given one real key.
func (s *subject[S]) checkKeys(actual Key) error {
	w := &s.workload
	for _, key := range slices.Concat(w.Allow, w.Interesting, w.Forbid, w.Expect) {
		if key.Len() != actual.Len() {
			message := fmt.Sprintf("graded key %v has %s, but Outcome returned %v", key, display.Plural(key.Len(), "value"), actual)
			return Stop{Status: Errored, Message: message}
		}
	}
	return nil
}

// These five functions of a workload run on its threads' goroutines. Each is called
// through a method of its own, whose name on a stack tells callee whom to blame.

func (s *subject[S]) callNew() *S               { return s.workload.New() }
func (s *subject[S]) callBefore(state *S) error { return s.workload.Before(state) }
func (s *subject[S]) callOutcome(state *S) Key  { return s.workload.Outcome(state) }
func (s *subject[S]) callClose(state *S)        { s.workload.Close(state) }

func (s *subject[S]) callEndOfCycle(state *S, cycle int64) error {
	return s.workload.EndOfCycle(state, cycle)
}

func callee(caller string) string {
	for _, name := range []string{"New", "Before", "Outcome", "EndOfCycle", "Close"} {
		// The bracket ends the type arguments of subject. The engine has methods of the same names.
		if strings.HasSuffix(caller, "]).call"+name) {
			return name
		}
	}
	return ""
}
