package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/results"
)

// The engine's limits.
const (
	MaxThreads   = 4096             // in a set
	MaxOutcomes  = 65536            // distinct, in a run
	DefaultStall = 10 * time.Second // for a call or a hook
)

// DefaultDuration is the length of a set for which the plan gives none.
const DefaultDuration = time.Second

// A Plan says how Execute runs a Subject. The fields that lab.Workload also has
// mean the same here.
type Plan struct {
	Name     string
	Mode     results.Mode
	Cycles   int64
	Duration time.Duration
	Threads  []int // for each set, the copies of each actor
	Fresh    bool
	Every    time.Duration
	Actors   []Actor

	OutcomeFields                      []string
	Allow, Interesting, Forbid, Expect []string
	// FaultWords has the words in those lists that stand for faults. A Go workload has none.
	FaultWords []string
	// Model is the weakest machine that the workload must be right on. The default is Arm.
	Model explain.Model
	// HasCheck says that the subject looks at what its threads do: it has an
	// outcome, a hook that can fail or count, or an assertion in an actor. Grades
	// count as a check by themselves. A check of several threads needs many cycles.
	HasCheck bool

	Stall    time.Duration
	Timeout  time.Duration // for the whole run; past it the run is hung
	FailFast bool
	Seed     uint64
	CPUs     int // use at most this many
	Search   Search
	Notes    []string // copied to the result

	// Progress, if set, receives the result so far about every 100 ms, away from
	// the measured threads. It must not block.
	Progress func(results.Result)
	// Explain, if set, is called once the sets have ended, and gives those that it
	// can a Model. The verdict takes those models into account.
	Explain func(ctx context.Context, sets []results.Set)

	Tweaks

	normalized    bool
	defaultLength bool // Normalize chose the length
}

// An Actor is what a plan knows of an actor.
type Actor struct {
	Name   string
	Copies int // if not 0, its number of threads in every set
}

// A Search chooses the sets of a throughput run as it goes. Given the sets so
// far, it returns the copies to measure next and the time to give each, or no
// copies to end the run. Measuring a count again adds samples to its set.
type Search = func(sofar []results.Set) (copies []int, each time.Duration)

// A PlanError is a mistake in a Plan.
type PlanError struct {
	Key     string // the setting at fault, as a script spells it: "threads", "forbid"
	Message string
}

// Error returns the message.
func (e *PlanError) Error() string { return e.Message }

func planErrorf(key, format string, args ...any) *PlanError {
	return &PlanError{Key: key, Message: fmt.Sprintf(format, args...)}
}

// Normalize returns the plan with its defaults filled in. Any error is a
// *PlanError. Execute accepts only a plan that has come from here; Search,
// Progress and Explain may be set afterwards.
func (p Plan) Normalize() (Plan, error) {
	p.Mode = cmp.Or(p.Mode, results.Lockstep)
	p.Model = cmp.Or(p.Model, explain.Arm)
	p.Stall = cmp.Or(p.Stall, DefaultStall)
	p.Fresh = p.Fresh || p.Mode == results.Stress
	p.HasCheck = p.HasCheck || p.hasGrades() || p.ExternalFailure != nil
	if len(p.Threads) == 0 {
		p.Threads = []int{1}
		if p.Mode == results.Stress && len(p.Actors) == 1 {
			p.Threads = []int{2}
		}
	}
	if err := p.validate(); err != nil {
		return p, err
	}
	if p.Cycles == 0 && p.Duration == 0 {
		p.defaultLength = true
		if p.Mode == results.Lockstep && !p.checksARace() {
			p.Cycles = 1
		} else {
			p.Duration = DefaultDuration
		}
	}
	p.normalized = true
	return p, nil
}

// checksARace reports whether the plan has a check and a set of several threads.
// One cycle would then pass or fail by luck.
func (p Plan) checksARace() bool {
	return p.HasCheck && p.threadCount(slices.Max(p.Threads)) > 1
}

func (p Plan) validate() *PlanError {
	switch {
	case p.Mode != results.Lockstep && p.Mode != results.Stress && p.Mode != results.Throughput:
		return planErrorf("mode", "mode %q is not lockstep, stress or throughput", p.Mode)
	case !slices.Contains(explain.Models(explain.Arm), p.Model):
		return planErrorf("model", "model %q is not sc, tso or arm", p.Model)
	case len(p.Actors) == 0:
		return planErrorf("actors", "a workload needs at least one actor")
	case p.Every != 0 && p.Mode != results.Lockstep:
		return planErrorf("every", "every paces lockstep cycles; %s mode cannot honour it", p.Mode)
	case p.Fresh && p.Mode == results.Throughput:
		return planErrorf("fresh", "throughput mode keeps one state, so it cannot be fresh")
	case p.Search != nil && p.Mode != results.Throughput:
		return planErrorf("mode", "a search for thread counts needs throughput mode")
	}
	return cmp.Or(p.validateAmounts(), p.validateThreads(), p.validateGrades())
}

func (p Plan) validateAmounts() *PlanError {
	amounts := []struct {
		key      string
		negative bool
	}{
		{"cycles", p.Cycles < 0},
		{"duration", p.Duration < 0},
		{"every", p.Every < 0},
		{"stall", p.Stall < 0},
		{"timeout", p.Timeout < 0},
		{"cpus", p.CPUs < 0},
	}
	for _, amount := range amounts {
		if amount.negative {
			return planErrorf(amount.key, "%s cannot be negative", amount.key)
		}
	}
	return nil
}

func (p Plan) validateThreads() *PlanError {
	for _, actor := range p.Actors {
		if actor.Copies < 0 {
			return planErrorf("actors", "copies of actor %s must be at least 1, not %d", actor.Name, actor.Copies)
		}
	}
	for _, copies := range p.Threads {
		if err := p.validateCopies(copies); err != nil {
			return err
		}
	}
	return nil
}

func (p Plan) validateCopies(copies int) *PlanError {
	if copies < 1 {
		return planErrorf("threads", "threads must be at least 1, not %d", copies)
	}
	if p.threadCount(copies) > MaxThreads {
		return planErrorf("threads", "threads = %d is past the limit of 4,096 threads in a set", copies)
	}
	return nil
}

// threadCount returns the number of threads in a set. It is exact up to
// MaxThreads, and cannot overflow beyond that.
func (p Plan) threadCount(copies int) int {
	threads := 0
	for _, actor := range p.Actors {
		threads += min(cmp.Or(actor.Copies, copies), MaxThreads+1)
	}
	return threads
}

// ThreadActors returns, for each thread of a set, the index of its actor. A
// thread's id is its position plus one.
func (p Plan) ThreadActors(copies int) []int {
	var actors []int
	for index, actor := range p.Actors {
		for range cmp.Or(actor.Copies, copies) {
			actors = append(actors, index)
		}
	}
	return actors
}
