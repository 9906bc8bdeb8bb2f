// Package vm runs compiled actors on the engine.
//
// Stress mode keeps each cell of the state as a column, with one element for
// each cycle in flight, and runs an instruction over a span of cycles before the
// next (column.go). Each cycle still sees its actors in program order on real
// CPUs. The other modes have one state, and run it a call at a time (scalar.go),
// unless lockstep threads must be switched on one CPU.
//
// Functions that touch the state, or what a thread shows to the watchdog, race
// on purpose and are marked go:norace.
package vm

import (
	"context"
	"slices"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// Hooks are the parts of a script that are not compiled. Each may be nil.
// EndOfSet and After get a nil state in a fresh run.
type Hooks struct {
	Before     func(ctx context.Context, s *State, t *engine.Tally) error
	EndOfCycle func(ctx context.Context, s *State, cycle int64, t *engine.Tally) error
	EndOfSet   func(ctx context.Context, s *State, set lab.Set, t *engine.Tally) error
	After      func(ctx context.Context, s *State, run lab.Result, t *engine.Tally) error
	// Where returns the file and line of a hook that has stalled. It is called from another goroutine.
	Where func(hook string) string
}

type subject struct {
	program *ir.Program
	plan    engine.Plan
	hooks   Hooks
	state   *State   // the kept one, or the pattern of fresh ones
	start   ir.Start // of a fresh run, once before has run
}

// New returns the subject that runs a program under a normalized plan.
func New(p *ir.Program, plan engine.Plan, hooks Hooks) engine.Subject {
	return &subject{program: p, plan: plan, hooks: hooks, state: NewState(p)}
}

func (s *subject) Traits() engine.Traits {
	threads := engine.Multiplexed
	if slices.ContainsFunc(s.program.Actors, s.blocks) {
		threads = engine.Interpreted
	}
	return engine.Traits{
		Threads:       threads,
		HasOutcome:    s.program.Outcome != nil,
		HasEndOfCycle: s.hooks.EndOfCycle != nil,
		MaxStates:     batchSize(s.program),
	}
}

func (s *subject) Hooks() engine.Hooks {
	return engine.Hooks{Before: s.Before, EndOfSet: s.EndOfSet, After: s.After, State: s.State, Where: s.hooks.Where}
}

func (s *subject) Lockstep(setup engine.Setup) (engine.LockstepRunner, error) {
	return s.newStage(setup)
}
func (s *subject) Stress(setup engine.Setup) (engine.StressRunner, error) { return s.newStage(setup) }
func (s *subject) Throughput(setup engine.Setup) (engine.ThroughputRunner, error) {
	return s.newStage(setup)
}

// blocks reports whether an actor needs a goroutine of its own. A lock can be
// tried until it yields, but two threads that only try a channel may never meet.
func (s *subject) blocks(f ir.Func) bool {
	return slices.ContainsFunc(f.Code, func(in ir.Instr) bool {
		return in.Op == ir.Sleep || in.Op == ir.Call || in.Op.HasCell() && s.program.Fields[in.Field].Kind == ir.Chan
	})
}

func (s *subject) Before(ctx context.Context, t *engine.Tally) error {
	if s.hooks.Before != nil {
		if err := s.hooks.Before(ctx, s.state, t); err != nil {
			return err
		}
	}
	if s.plan.Fresh {
		s.start = s.state.Start()
	}
	return nil
}

func (s *subject) kept() *State {
	if s.plan.Fresh {
		return nil
	}
	return s.state
}

func (s *subject) EndOfSet(ctx context.Context, set lab.Set, t *engine.Tally) error {
	if s.hooks.EndOfSet == nil {
		return nil
	}
	return s.hooks.EndOfSet(ctx, s.kept(), set, t)
}

func (s *subject) After(ctx context.Context, run lab.Result, t *engine.Tally) error {
	if s.hooks.After == nil {
		return nil
	}
	return s.hooks.After(ctx, s.kept(), run, t)
}

// Larger arrays are left out of a run's progress.
const shownCells = 1024

func (s *subject) State(whole bool) lab.State {
	state := lab.State{}
	for field, f := range s.program.Fields {
		if f.Kind.Holds() && (whole || f.Len <= shownCells) {
			state[f.Name] = lab.Value{Cells: s.state.values(field), Bool: f.Bool, Array: f.Array}
		}
	}
	return state
}
