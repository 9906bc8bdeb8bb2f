package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/contentionlab/contentionlab/internal/engine"
)

// An Actor is what one thread does in one cycle. id counts all threads from 1.
type Actor[S any] func(s *S, id int)

// A Task is an actor that can fail, for throughput mode. A call that returns an
// error is counted in Calls.Errors and in no other figure.
type Task[S any] func(s *S, id int) error

// A Workload is some shared state, and actors that use it at the same time.
// Only its actors are required.
type Workload[S any] struct {
	Name string
	Mode Mode // Lockstep by default
	// Cycles and Duration are the length of each set; with both, whichever ends
	// first. The default is one second. In lockstep it is one cycle if there is only
	// one thread, or nothing checks the cycles: no Outcome, grade or hook but Before.
	Cycles   int64
	Duration time.Duration
	// Threads gives one set for each value: that many copies of each actor. The
	// default is 1, or 2 for a lone actor in stress mode.
	Threads []int
	// Fresh gives each cycle a new state. It is implied by stress mode and by
	// Outcome; otherwise one state lives through all cycles and sets.
	Fresh bool
	Every time.Duration // in lockstep, start a cycle no more often than this

	// New makes a state; the default is new(S). Close releases one after its last
	// use, unless an actor is stuck, and should stop the goroutines that it has.
	// New, Close and Outcome run on several goroutines at once, each on a state of its own.
	New   func() *S
	Close func(s *S)

	Actors []Actor[S]
	Tasks  []Task[S] // more actors, numbered after Actors
	// Copies[i], if it is there and not 0, is the number of threads of actor i in every set.
	Copies []int

	Outcome       func(s *S) Key // what a cycle left in its state
	OutcomeFields []string       // names for the values of a key
	// A forbidden outcome fails the run. Where Allow is given, a key in no list is
	// forbidden. Stress mode seeks out all but the allowed.
	Allow, Interesting, Forbid []Key
	// Expect lists outcomes that must show, or the run is inconclusive: proof that it can find its bug.
	Expect []Key

	// An error from a hook fails the run. Before prepares a state for its first
	// cycle: Go states cannot be copied, so a fresh run calls it after each New.
	Before     func(s *S) error
	EndOfCycle func(s *S, cycle int64) error // while no actor runs; cycle counts from 1 in each set
	EndOfSet   func(s *S, set Set) error     // s is nil in a fresh run
	After      func(s *S, run Result) error  // likewise

	// Stall is how long a hook, a cycle or a throughput call may take before the run
	// is hung. The default is DefaultStall.
	Stall    time.Duration
	FailFast bool   // stop at the first forbidden outcome
	Seed     uint64 // of the schedules that stress mode tries; 0 picks one
	Search   Search // in throughput mode, chooses the sets in place of Threads
	// Progress receives the result so far about every 100 ms. It must not block.
	Progress func(Result)
}

// Run runs a workload, and returns when it has ended, hung or been cancelled.
//
// The error says that the workload could not be run; a verdict is no error, and
// [Passed] lists them. A panic is a failed run, with its stack in the message. A
// hung run's message has the stacks of the stuck actors, whose goroutines are left
// behind, and of the goroutines that they may be waiting for. A cancelled run
// keeps its results so far.
//
// Run changes no process-wide setting, and adds no report of its own under the
// race detector. Actors that race on plain variables are reported as usual.
//
// Under `lab test`, lockstep and stress cycles run on its scheduler. The run then stops
// at the first forbidden outcome, its result has no timings, and a hang is the
// test's finding. A throughput run makes no calls there, and is inconclusive.
func Run[S any](ctx context.Context, w Workload[S]) (Result, error) {
	w.Fresh = w.Fresh || w.Mode == Stress || w.Outcome != nil
	if w.New == nil {
		w.New = func() *S { return new(S) }
	}
	plan, err := w.plan(engine.TweaksFrom(ctx))
	if err != nil {
		return Result{Name: w.Name, Mode: w.Mode, Status: Errored, Message: err.Error()}, err
	}
	return engine.Execute(ctx, plan, &subject[S]{workload: w})
}

// validate finds the mistakes that only a Go workload can have.
func (w *Workload[S]) validate() error {
	for i, actor := range w.Actors {
		if actor == nil {
			return fmt.Errorf("the workload's Actors[%d] is nil", i)
		}
	}
	for i, task := range w.Tasks {
		if task == nil {
			return fmt.Errorf("the workload's Tasks[%d] is nil", i)
		}
	}
	switch {
	case w.Mode == Throughput && (w.Outcome != nil || w.EndOfCycle != nil):
		return errors.New("throughput mode has no end of a cycle, so it cannot honour Outcome or EndOfCycle")
	case w.Mode != Throughput && len(w.Tasks) > 0:
		return errors.New("only throughput mode counts the errors of Tasks; use Actors")
	case len(w.Copies) > len(w.Actors)+len(w.Tasks):
		return errors.New("the workload has more Copies than actors")
	}
	return nil
}

// plan returns the workload's normalized plan, or what is wrong with it.
func (w *Workload[S]) plan(tweaks engine.Tweaks) (engine.Plan, error) {
	if err := w.validate(); err != nil {
		return engine.Plan{}, err
	}
	actors := make([]engine.Actor, len(w.Actors)+len(w.Tasks))
	for i := range actors {
		actors[i].Name = fmt.Sprint("actor ", i+1)
	}
	for i, copies := range w.Copies {
		actors[i].Copies = copies
	}
	// An actor may check by panicking, which cannot be seen from here. Stress mode
	// has no other purpose than to check.
	hasCheck := w.Mode == Stress || w.Outcome != nil || w.EndOfCycle != nil || w.EndOfSet != nil || w.After != nil
	return engine.Plan{
		Name:          w.Name,
		Mode:          w.Mode,
		Cycles:        w.Cycles,
		Duration:      w.Duration,
		Threads:       w.Threads,
		Fresh:         w.Fresh,
		Every:         w.Every,
		Actors:        actors,
		OutcomeFields: w.OutcomeFields,
		Allow:         keyTexts(w.Allow),
		Interesting:   keyTexts(w.Interesting),
		Forbid:        keyTexts(w.Forbid),
		Expect:        keyTexts(w.Expect),
		HasCheck:      hasCheck,
		Stall:         w.Stall,
		FailFast:      w.FailFast,
		Seed:          cmp.Or(w.Seed, rand.Uint64()),
		Search:        w.Search,
		Progress:      w.Progress,
		Tweaks:        tweaks,
	}.Normalize()
}

// keyTexts keeps nil apart from empty, since an empty Allow forbids every outcome.
func keyTexts(keys []Key) []string {
	if keys == nil {
		return nil
	}
	texts := make([]string, len(keys))
	for i, key := range keys {
		texts[i] = key.String()
	}
	return texts
}
