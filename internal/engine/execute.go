package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/base/words"
	"github.com/contentionlab/contentionlab/lab/results"
)

// Execute runs a subject as a plan says. Run and scripts are built on it.
//
// It returns an error if the plan is wrong or the run could not be finished; a
// verdict is no error. It returns even if a thread or a hook never does.
func Execute(ctx context.Context, plan Plan, subject Subject) (results.Result, error) {
	plan, err := plan.Normalize()
	if err != nil {
		return results.Result{Name: plan.Name, Mode: plan.Mode, Status: results.Errored, Message: err.Error()}, err
	}
	r := &run{plan: plan, subject: subject, traits: subject.Traits(), cpus: cpu.Usable(), abandoned: make(chan struct{})}
	if plan.CPUs > 0 {
		r.cpus = min(r.cpus, plan.CPUs)
	}
	r.book.grade, r.book.keys = plan.Grader(), map[string]bool{}
	r.random = rand.New(rand.NewPCG(plan.Seed, 0))
	r.ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)
	activeRuns.Add(1)
	defer activeRuns.Add(-1)

	start := time.Now()
	r.roundTrip = r.measureRoundTrip(true)
	conductor := r.spawn(1, func(int) string { return conductorName }, func(int) error { return r.conduct() })
	cause := r.watch(conductor)

	res := r.snapshot(true)
	if time.Since(start) > 20*time.Millisecond {
		res.RoundTripAfterNs = r.measureRoundTrip(false)
	}
	if plan.Explain != nil && r.worthExplaining(cause) {
		plan.Explain(ctx, res.Sets)
		if cause == nil {
			cause = context.Cause(ctx)
		}
	}
	res.Status, res.Message = r.verdict(res, cause)
	if res.Status == results.Errored {
		return res, results.Stop{Status: res.Status, Message: res.Message}
	}
	return res, nil
}

// A run is one call of Execute. Its caller's goroutine watches, one more
// conducts, and that one starts the workers of each set.
type run struct {
	plan      Plan
	subject   Subject
	traits    Traits
	cpus      int
	roundTrip float64
	timedOut  bool       // the plan's timeout has stopped the run
	random    *rand.Rand // the conductor's
	book      book

	ctx       context.Context
	stop      context.CancelCauseFunc // the first cause is the one reported
	abandoned chan struct{}           // closed when nobody waits for stuck goroutines any longer

	scene      atomic.Pointer[scene]  // nil between sets
	hook       atomic.Pointer[string] // the one that is running
	resting    atomic.Bool            // a paced set waits for its next cycle
	goroutines sync.Map               // id to name, of those still running opaque code

	_     cpu.Pad
	beats atomic.Uint64 // grows with all progress that is not a thread's
	_     cpu.Pad
}

// A scene is what is needed to inspect or halt the workers of a set.
type scene struct {
	stage   Stage
	barrier *barrier // nil in throughput mode
	cast    []int
}

const conductorName = "a hook"

var errFailFast = errors.New("a forbidden outcome showed")

// conduct stops the run with its first fault before it closes the subject, which may have another.
func (r *run) conduct() error {
	r.protect(func() string { return conductorName }, r.play)
	select {
	case <-r.abandoned:
	default:
		r.hook.Store(new("close"))
		r.subject.Close()
	}
	return nil
}

func (r *run) play() error {
	early := make([]Tally, 1) // what before counts belongs to the first set
	if err := r.callHook("before", func() error { return r.subject.Before(r.ctx, &early[0]) }); err != nil {
		return err
	}
	open := func(copies int) (*ledger, error) {
		threads, calls := len(r.plan.Cast(copies)), 1
		if r.plan.Mode != results.Throughput {
			calls = threads
		}
		l := r.book.open(results.Set{Copies: copies, Threads: threads, Oversubscribed: threads > r.cpus}, calls)
		return l, l.post(0, 0, early, nil)
	}
	sets := r.cycleSets
	if r.plan.Mode == results.Throughput {
		sets = r.throughputSets
	}
	if err := sets(open); err != nil {
		return err
	}
	return r.closingHook("after", r.book.ledgers[len(r.book.ledgers)-1], func(t *Tally) error {
		return r.subject.After(r.ctx, r.snapshot(false), t)
	})
}

// cycleSets runs lockstep or stress sets, one after another.
func (r *run) cycleSets(open func(copies int) (*ledger, error)) error {
	runSet := r.lockstepSet
	if r.plan.Mode == results.Stress {
		runSet = r.stressSet
	}
	for _, copies := range r.plan.Threads {
		l, err := open(copies)
		if err != nil {
			return err
		}
		if err := runSet(l, r.plan.Cast(copies)); err != nil {
			return err
		}
		if r.plan.FailFast && r.book.forbidden {
			return errFailFast
		}
		if err := r.endOfSet(l); err != nil {
			return err
		}
	}
	return nil
}

// perform runs workers that meet at a barrier, and closes their stage when all have
// returned. They look at the clock seldom, so it hurries them once they are overdue.
func (r *run) perform(stage Stage, cast []int, workers int, length time.Duration, work func(worker int, s *seat) error) error {
	sc := &scene{stage, newBarrier(workers, r.cpus, r.roundTrip, r.random.Uint64()), cast}
	r.scene.Store(sc)
	defer context.AfterFunc(r.ctx, sc.barrier.hurry)()
	if length > 0 {
		defer time.AfterFunc(length+watchPeriod, sc.barrier.hurry).Stop()
	}
	done := r.spawn(workers, r.threadNamer(cast), func(w int) error {
		return work(w, &sc.barrier.seats[w])
	})
	select {
	case <-done:
		r.scene.Store(nil)
		sc.stage.Close()
	case <-r.abandoned:
	}
	return context.Cause(r.ctx)
}

func (r *run) endOfSet(l *ledger) error {
	return r.closingHook("end_of_set", l, func(t *Tally) error { return r.subject.EndOfSet(r.ctx, l.snapshot(), t) })
}

// closingHook calls a hook that follows a set's last cycle, and adds what it counts to that set.
func (r *run) closingHook(name string, l *ledger, hook func(*Tally) error) error {
	tally := []Tally{{cycle: l.set.Cycles}}
	err := r.callHook(name, func() error { return hook(&tally[0]) })
	return errors.Join(err, l.post(0, 0, tally, nil))
}

func (r *run) callHook(name string, hook func() error) error {
	if err := context.Cause(r.ctx); err != nil {
		return err
	}
	r.beats.Add(1)
	r.hook.Store(&name)
	defer r.hook.Store(nil)
	defer r.beats.Add(1)
	return hook()
}

var endOfCycleHook = "end_of_cycle"

// endOfCycles calls that hook on the first n states, whose cycles are numbered from
// first. It returns how many it got to, which is fewer once enough returns true.
func (r *run) endOfCycles(stage Stage, n int, first int64, t *Tally, enough func() bool) (int, error) {
	r.hook.Store(&endOfCycleHook)
	defer r.hook.Store(nil)
	for state := range n {
		r.beats.Add(1)
		t.cycle = first + int64(state)
		if err := stage.EndOfCycle(r.ctx, state, t.cycle, t); err != nil || state+1 < n && enough() {
			return state + 1, err
		}
	}
	return n, nil
}

func (r *run) threadNamer(cast []int) func(thread int) string {
	return func(thread int) string {
		if name := r.plan.Roles[cast[thread]].Name; name != "" {
			return fmt.Sprintf("thread %d (%s)", thread+1, name)
		}
		return fmt.Sprintf("thread %d", thread+1)
	}
}

func (r *run) snapshot(whole bool) results.Result {
	res := results.Result{
		Name: r.plan.Name, Mode: r.plan.Mode, Status: results.Running,
		OutcomeFields: append([]string{}, r.plan.OutcomeFields...), Sets: r.book.sets(),
		Notes: slices.Clone(r.plan.Notes), CPUs: r.cpus, RoundTripNs: r.roundTrip,
	}
	if r.plan.Search != nil {
		slices.SortFunc(res.Sets, func(a, b results.Set) int { return a.Copies - b.Copies })
	}
	for _, set := range res.Sets {
		if set.Calls != nil && set.Calls.Waiting > 0 {
			res.Notes = append(res.Notes, fmt.Sprintf("the set of %s ended with %s still waiting", words.Count(set.Threads, "thread"), words.Count(set.Calls.Waiting, "call")))
		}
	}
	if !r.plan.Fresh {
		res.State = r.subject.State(whole)
	}
	if r.cpus == 1 && r.plan.Mode == results.Throughput {
		res.Notes = append(res.Notes, "on one CPU, threads took turns between calls, so they hardly contended")
	} else if r.cpus == 1 && !r.traits.Opaque {
		res.Notes = append(res.Notes, "on one CPU, threads were switched between instructions: interleavings show, reorderings cannot")
	}
	return res
}

// A program may make hundreds of short runs a second, and they can share a measurement.
var latestRoundTrip struct {
	sync.Mutex
	ns float64
	at time.Time
}

func (r *run) measureRoundTrip(reuse bool) float64 {
	if r.cpus < 2 {
		return 0
	}
	latest := &latestRoundTrip
	latest.Lock()
	defer latest.Unlock()
	if !reuse || time.Since(latest.at) > 200*time.Millisecond {
		latest.ns, latest.at = cpu.RoundTrip(), time.Now()
	}
	return latest.ns
}
