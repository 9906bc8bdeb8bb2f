package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/lab/results"
)

// The engine's limits.
const (
	MaxThreads   = 4096             // in a set
	MaxOutcomes  = 65536            // distinct, in a run
	DefaultStall = 10 * time.Second // for a hook, or with no thread finishing a cycle
)

// A Plan says how Execute runs a Subject. The fields that Workload also has
// mean the same here.
type Plan struct {
	Name     string
	Mode     results.Mode
	Cycles   int64
	Duration time.Duration
	Threads  []int
	Fresh    bool
	Every    time.Duration
	Roles    []Role

	OutcomeFields                      []string
	Allow, Interesting, Forbid, Expect []string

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
}

// A Role is an actor, as a plan knows it.
type Role struct {
	Name   string
	Copies int // if not 0, its number of threads in every set
}

// A Search chooses the sets of a throughput run as it goes. Given the sets so
// far, it returns the copies to measure next and the time to give each, or no
// copies to end the run. Measuring a count again adds samples to its set.
type Search func(sofar []results.Set) (copies []int, each time.Duration)

// Normalize returns the plan with its defaults filled in, or what is wrong with it.
func (p Plan) Normalize() (Plan, error) {
	p.Mode = cmp.Or(p.Mode, results.Lockstep)
	p.Stall = cmp.Or(p.Stall, DefaultStall)
	p.Fresh = p.Fresh || p.Mode == results.Stress
	switch {
	case p.Cycles != 0 || p.Duration != 0:
	case p.Mode == results.Lockstep:
		p.Cycles = 1
	default:
		p.Duration = time.Second
	}
	if len(p.Threads) == 0 {
		p.Threads = []int{1}
		if p.Mode == results.Stress && len(p.Roles) == 1 {
			p.Threads = []int{2}
		}
	}
	return p, p.check()
}

func (p Plan) check() error {
	switch {
	case p.Mode != results.Lockstep && p.Mode != results.Stress && p.Mode != results.Throughput:
		return fmt.Errorf("mode %q is not lockstep, stress or throughput", p.Mode)
	case len(p.Roles) == 0:
		return errors.New("a workload needs at least one actor")
	case p.Cycles < 0 || p.Duration < 0 || p.Every < 0 || p.Stall < 0 || p.Timeout < 0 || p.CPUs < 0:
		return errors.New("cycles, duration, every, stall, timeout and cpus cannot be negative")
	case p.Every != 0 && p.Mode != results.Lockstep:
		return fmt.Errorf("every paces lockstep cycles; %s mode cannot honour it", p.Mode)
	case p.Fresh && p.Mode == results.Throughput:
		return errors.New("throughput mode keeps one state, so it cannot be fresh")
	case p.Search != nil && p.Mode != results.Throughput:
		return errors.New("a search for thread counts needs throughput mode")
	}
	for _, copies := range p.Threads {
		if err := p.checkCopies(copies); err != nil {
			return err
		}
	}
	for _, key := range p.Forbid {
		if slices.Contains(p.Allow, key) || slices.Contains(p.Interesting, key) || slices.Contains(p.Expect, key) {
			return fmt.Errorf("outcome %q is forbidden, so it cannot also be allowed, interesting or expected", key)
		}
	}
	return nil
}

func (p Plan) checkCopies(copies int) error {
	if copies < 1 {
		return fmt.Errorf("threads must be at least 1, not %d", copies)
	}
	threads := 0
	for _, role := range p.Roles {
		if role.Copies < 0 {
			return fmt.Errorf("copies of actor %s must be at least 1, not %d", role.Name, role.Copies)
		}
		threads += min(cmp.Or(role.Copies, copies), MaxThreads+1)
	}
	if threads > MaxThreads {
		return fmt.Errorf("threads = %d is past the limit of 4,096 threads in a set", copies)
	}
	return nil
}

// Cast returns the index in Roles of each thread of a set. A thread's id is its position plus one.
func (p Plan) Cast(copies int) []int {
	var cast []int
	for actor, role := range p.Roles {
		cast = append(cast, slices.Repeat([]int{actor}, cmp.Or(role.Copies, copies))...)
	}
	return cast
}

// Grader returns the function that grades a key by the plan's lists.
func (p Plan) Grader() func(key string) results.Grade {
	grades := map[string]results.Grade{}
	give := func(grade results.Grade, keys []string) {
		for _, key := range keys {
			grades[key] = grade
		}
	}
	give(results.Allowed, p.Allow)
	give(results.Interesting, p.Interesting)
	give(results.Forbidden, p.Forbid)
	var unlisted results.Grade
	if p.Allow != nil {
		unlisted = results.Forbidden
		for _, key := range p.Expect {
			grades[key] = cmp.Or(grades[key], results.Allowed)
		}
	}
	return func(key string) results.Grade { return cmp.Or(grades[key], unlisted) }
}

func (p Plan) grades() bool {
	return p.Allow != nil || len(p.Interesting)+len(p.Forbid)+len(p.Expect) > 0
}
