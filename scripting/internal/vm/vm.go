// Package vm runs compiled actors on the engine.
//
// For each set, every thread gets its own copy of its actor's code, in these passes:
//
//   - specialise.go makes the thread's id, and all that follows from it, constant;
//   - fuse.go merges instructions, so that there are fewer to dispatch;
//   - link.go replaces registers, constants and cells by their addresses;
//   - increment.go, section.go and direct.go replace common shapes by Go's own code;
//   - bundle.go groups scalar code, so that there is less still to dispatch.
//
// Two interpreters run that code. Stress mode keeps many states, and runs each
// instruction over a span of them (column.go), under a schedule (worker.go). The
// other modes have one state, and run it a call at a time (scalar.go), unless
// lockstep threads must be switched on a single CPU. What neither has a quick way
// for goes to thread.go, and from there to package primitive.
//
// Functions that touch the state, or what a thread publishes for the watchdog, race
// on purpose. They are marked go:norace, so that the race detector can check the rest.
package vm

import (
	"context"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab/results"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// Hooks are the parts of a script that are not compiled. Each may be nil.
// EndOfSet and After get a nil state in a fresh run.
type Hooks struct {
	Before     func(ctx context.Context, s *State, t *engine.Tally) error
	EndOfCycle func(ctx context.Context, s *State, cycle int64, t *engine.Tally) error
	EndOfSet   func(ctx context.Context, s *State, set results.Set, t *engine.Tally) error
	After      func(ctx context.Context, s *State, run results.Result, t *engine.Tally) error
	// Where returns the file and line of a hook that has stalled. It is called from another goroutine.
	Where func(hook string) string
}

// A subject is a program as the engine sees it, for the length of one run.
type subject struct {
	program *ir.Program
	fresh   bool
	hooks   Hooks
	state   *State   // the kept one; in a fresh run, the one that the before hook prepares
	start   ir.Start // what each fresh state is reset to
}

// New returns the subject that runs a program under a normalized plan.
func New(p *ir.Program, plan engine.Plan, hooks Hooks) engine.Subject {
	return &subject{program: p, fresh: plan.Fresh, hooks: hooks, state: NewState(p)}
}

func (s *subject) Traits() engine.Traits {
	threads := engine.Multiplexed
	if needsGoroutines(s.program) {
		threads = engine.Interpreted
	}
	return engine.Traits{
		Threads:       threads,
		HasOutcome:    s.program.Outcome != nil,
		HasEndOfCycle: s.hooks.EndOfCycle != nil,
		MaxStates:     batchSize(s.program, threads == engine.Multiplexed),
	}
}

// needsGoroutines reports whether an actor waits for time to pass, or calls Go. Either may
// block its goroutine, and with it any other thread that shared that goroutine.
func needsGoroutines(p *ir.Program) bool {
	for _, actor := range p.Actors {
		for _, in := range actor.Code {
			hasTimeout := in.Op == ir.Select && !in.HasDefault() && in.Target != 0
			if hasTimeout || in.Op == ir.Sleep || in.Op == ir.Call {
				return true
			}
		}
	}
	return false
}

func (s *subject) Lockstep(setup engine.Setup) (engine.LockstepRunner, error) {
	// On one CPU, threads overlap only if they are switched between instructions.
	if setup.CPUs == 1 && len(setup.Actors) > 1 {
		return s.newRunner(setup, switchedCalls)
	}
	return s.newRunner(setup, wholeCalls)
}

func (s *subject) Stress(setup engine.Setup) (engine.StressRunner, error) {
	if needsGoroutines(s.program) {
		return s.newRunner(setup, ownColumns)
	}
	return s.newRunner(setup, sharedColumns)
}

func (s *subject) Throughput(setup engine.Setup) (engine.ThroughputRunner, error) {
	return s.newRunner(setup, wholeCalls)
}

func (s *subject) Hooks() engine.Hooks {
	hooks := engine.Hooks{Before: s.before, State: s.report, Where: s.hooks.Where}
	kept := s.state
	if s.fresh {
		kept = nil
	}
	if s.hooks.EndOfSet != nil {
		hooks.EndOfSet = func(ctx context.Context, set results.Set, t *engine.Tally) error {
			return s.hooks.EndOfSet(ctx, kept, set, t)
		}
	}
	if s.hooks.After != nil {
		hooks.After = func(ctx context.Context, run results.Result, t *engine.Tally) error {
			return s.hooks.After(ctx, kept, run, t)
		}
	}
	return hooks
}

func (s *subject) before(ctx context.Context, t *engine.Tally) error {
	if s.hooks.Before != nil {
		if err := s.hooks.Before(ctx, s.state, t); err != nil {
			return err
		}
	}
	if s.fresh {
		s.start = s.state.Start()
	}
	return nil
}

// maxProgressCells is the longest array that a run's progress shows. Each checkpoint stores it anew.
const maxProgressCells = 1024

// report returns the values of the kept state.
func (s *subject) report(whole bool) results.State {
	state := results.State{}
	for _, node := range s.program.State.Members {
		if value, ok := s.valueOf(node, 1, whole); ok {
			state[node.Key] = value
		}
	}
	return state
}

// valueOf returns one instance of a part of the kept state, unless there is no value in it to show.
func (s *subject) valueOf(node *ir.Node, index int64, whole bool) (value results.Value, ok bool) {
	switch {
	case node.IsCell():
		f := &s.program.Fields[node.Field]
		if !f.Kind.HoldsValue() || !whole && f.Len > maxProgressCells {
			return value, false
		}
		return results.Value{Cells: []int64{s.state.Load(node.Field, index)}, Bool: f.Bool}, true
	case node.IsRecord():
		for _, member := range node.Members {
			if inner, ok := s.valueOf(member, index, whole); ok {
				value.Fields = append(value.Fields, results.Field{Name: member.Key, Value: inner})
			}
		}
		return value, value.Fields != nil
	}
	for i := range int64(node.Len) {
		element, ok := s.valueOf(node.Element, node.ElementIndex(index, i+1), whole)
		if !ok {
			return value, false
		}
		value.Append(element)
	}
	return value, true
}
