package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/control"
	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/lab/results"
)

// Execute runs a subject as a normalized plan says.
//
// It returns an error if the run could not be finished; a verdict is no error.
// It returns even if a thread or a hook never does.
func Execute(ctx context.Context, plan Plan, subject Subject) (results.Result, error) {
	if !plan.normalized {
		panic("engine: Execute needs a plan from Normalize")
	}
	r := newRun(ctx, plan, subject)
	defer r.stop(nil)
	if r.scheduler != nil {
		return r.executeControlled()
	}
	activeRuns.Add(1)
	defer activeRuns.Add(-1)

	start := time.Now()
	r.roundTripNs = r.measureRoundTrip(roundTripMaxAge)
	driverDone := make(chan struct{})
	r.spawn(driver, r.drive, func() { close(driverDone) })
	cause := r.watch(driverDone)

	res := r.snapshot(true)
	if time.Since(start) > remeasureAfter {
		res.RoundTripAfterNs = r.measureRoundTrip(0)
	}
	if plan.Explain != nil && worthExplaining(cause) {
		plan.Explain(ctx, res.Sets)
		if cause == nil {
			cause = context.Cause(ctx) // a model that was cut short vouches for nothing
		}
	}
	return r.conclude(res, cause)
}

// conclude gives a result its verdict.
func (r *run) conclude(res results.Result, cause error) (results.Result, error) {
	res.Status, res.Message = r.verdict(res, cause)
	if res.Status == results.Errored {
		return res, results.Stop{Status: res.Status, Message: res.Message}
	}
	return res, nil
}

// A run is one call of Execute.
type run struct {
	plan        Plan
	subject     Subject
	traits      Traits
	hooks       Hooks
	cpus        int // 0 under the scheduler, where they make no difference
	roundTripNs float64
	record      *runRecord

	scheduler    *control.Scheduler // nil unless `lab test` controls the threads
	synchronises bool               // under that scheduler, some thread's call has taken a step

	// The driver owns these, and lends them to a barrier's leader.
	random     *rand.Rand
	earlyTally []Tally    // what the before hook counted, until the first set takes it
	lastSet    *setRecord // the latest to be opened
	leaks      *leakCheck // nil if leaks are not looked for

	ctx       context.Context
	stop      context.CancelCauseFunc // the first cause is the one reported
	abandoned chan struct{}           // closed when nobody waits for stuck goroutines any longer

	// What the watchdog looks at.
	active     atomic.Pointer[activeSet] // nil while no workers run
	hook       atomic.Pointer[string]    // the name of the hook that is running, or nil
	waiting    atomic.Bool               // the engine waits on purpose, so the run is not stalled
	goroutines sync.Map                  // the owner of each live goroutine of the run, by its id
	_          cpu.Pad
	heartbeat  atomic.Uint64 // grows with all progress that is not a thread's
	_          cpu.Pad
}

func newRun(ctx context.Context, plan Plan, subject Subject) *run {
	r := &run{
		plan:       plan,
		subject:    subject,
		traits:     subject.Traits(),
		hooks:      subject.Hooks(),
		record:     newRunRecord(&plan),
		random:     rand.New(rand.NewPCG(plan.Seed, 0)),
		earlyTally: make([]Tally, 1),
		abandoned:  make(chan struct{}),
	}
	if r.traits.Threads == Native {
		r.scheduler = control.Lookup()
	}
	if r.scheduler == nil {
		r.cpus = cpu.Usable()
	}
	if plan.CPUs > 0 {
		r.cpus = min(r.cpus, plan.CPUs)
	}
	r.ctx, r.stop = context.WithCancelCause(ctx)
	return r
}

// drive is the driver goroutine's work.
func (r *run) drive() error {
	if r.traits.Threads == Native && !r.plan.AllowLeaks {
		r.leaks = startLeakCheck(r)
	}
	// Close may fail too. This stops the run first, so that the first fault is the one reported.
	r.protect(driver, r.runHooksAndSets)
	select {
	case <-r.abandoned:
		return nil
	default:
	}
	if r.hooks.Close != nil {
		r.enterHook(new("close"))
		r.hooks.Close()
		r.leaveHook()
	}
	if r.leaks != nil {
		if err := r.leaks.check(); err != nil {
			return err
		}
	}
	return r.externalFailure()
}

func (r *run) runHooksAndSets() error {
	if r.hooks.Before != nil {
		err := r.callHook("before", func() error { return r.hooks.Before(r.ctx, &r.earlyTally[0]) })
		if err != nil {
			return err
		}
	}
	if r.leaks != nil {
		r.leaks.setBaseline()
	}
	var err error
	switch mode := r.plan.Mode; {
	case r.scheduler != nil:
		err = r.runCycleSets(r.runControlledSet)
	case mode == results.Lockstep:
		err = r.runCycleSets(r.runLockstepSet)
	case mode == results.Stress:
		err = r.runCycleSets(r.runStressSet)
	case mode == results.Throughput:
		err = r.runThroughputSets()
	default:
		panic("engine: unknown mode " + r.plan.Mode)
	}
	if err != nil || r.hooks.After == nil {
		return err
	}
	return r.callHookAfterSet("after", r.lastSet, func(tally *Tally) error {
		return r.hooks.After(r.ctx, r.snapshot(false), tally)
	})
}

// runCycleSets runs lockstep or stress sets, one after another.
func (r *run) runCycleSets(runSet func(*setRecord, Setup) error) error {
	for _, copies := range r.plan.Threads {
		record, setup, err := r.openSet(copies)
		if err != nil {
			return err
		}
		if err := runSet(record, setup); err != nil {
			return err
		}
		if r.plan.FailFast && r.record.sawForbidden {
			return errFailFast
		}
		if err := r.callEndOfSet(record); err != nil {
			return err
		}
	}
	return nil
}

// openSet adds a set to the record. The setup that it returns has a worker for
// each thread, and one state.
func (r *run) openSet(copies int) (*setRecord, Setup, error) {
	actors := r.plan.ThreadActors(copies)
	threads := len(actors)
	callsPerCycle := threads
	if r.plan.Mode == results.Throughput {
		callsPerCycle = 1
	}
	set := results.Set{Copies: copies, Threads: threads, Oversubscribed: r.scheduler == nil && threads > r.cpus}
	r.lastSet = r.record.addSet(set, callsPerCycle)
	setup := Setup{Actors: actors, Workers: threads, States: 1, CPUs: r.cpus, Seed: r.random.Uint64(), Signal: new(Signal)}
	return r.lastSet, setup, r.lastSet.addTallies(0, 0, r.earlyTally, nil)
}

// runWorkers runs workers that meet at a barrier. It returns when they all have,
// or when the run is abandoned. runner is nil if their calls cannot hang.
func (r *run) runWorkers(setup Setup, runner Runner, duration time.Duration, work func(worker int, w *waiter) error) error {
	b := newBarrier(setup.Workers, r.cpus, r.roundTripNs, r.random.Uint64())
	r.active.Store(&activeSet{setup: setup, runner: runner, barrier: b})

	// Workers look at the clock only after as many cycles as should take a moment.
	// If calls turn slow, they must be told that their time is up.
	defer context.AfterFunc(r.ctx, b.markOverdue)()
	if duration > 0 {
		defer time.AfterFunc(duration+watchPeriod, b.markOverdue).Stop()
	}

	done := make(chan struct{})
	var running atomic.Int64
	running.Store(int64(setup.Workers))
	exited := func() {
		if running.Add(-1) == 0 {
			close(done)
		}
	}
	for worker := range setup.Workers {
		r.spawn(owner{&setup, worker}, func() error { return work(worker, &b.waiters[worker]) }, exited)
	}
	select {
	case <-done:
		r.closeStates(0)
		r.active.Store(nil)
	case <-r.abandoned:
	}
	return context.Cause(r.ctx)
}

func (r *run) closeStates(from int) {
	if r.hooks.CloseStates != nil {
		r.hooks.CloseStates(from)
	}
}

func (r *run) externalFailure() error {
	if r.plan.ExternalFailure == nil {
		return nil
	}
	return r.plan.ExternalFailure()
}

// checkBetweenCycles makes the checks that are due now and then, while no thread runs.
func (r *run) checkBetweenCycles() error {
	if r.leaks != nil {
		if err := r.leaks.checkMidRun(); err != nil {
			return err
		}
	}
	return r.externalFailure()
}

func (r *run) callEndOfSet(record *setRecord) error {
	if r.hooks.EndOfSet == nil {
		return context.Cause(r.ctx)
	}
	return r.callHookAfterSet("end_of_set", record, func(tally *Tally) error {
		return r.hooks.EndOfSet(r.ctx, record.snapshot(), tally)
	})
}

// callHookAfterSet calls a hook that follows a set's last cycle, and adds what it counts to that set.
func (r *run) callHookAfterSet(name string, record *setRecord, hook func(*Tally) error) error {
	tally := []Tally{{firstCycle: record.set.Cycles}}
	err := r.callHook(name, func() error { return hook(&tally[0]) })
	return errors.Join(err, record.addTallies(0, 0, tally, nil))
}

// callHook calls a hook under the watchdog's eye, unless the run has stopped.
func (r *run) callHook(name string, hook func() error) error {
	if err := context.Cause(r.ctx); err != nil {
		return err
	}
	r.enterHook(&name)
	defer r.leaveHook()
	return hook()
}

func (r *run) enterHook(name *string) {
	r.heartbeat.Add(1)
	r.hook.Store(name)
}

func (r *run) leaveHook() {
	r.heartbeat.Add(1)
	r.hook.Store(nil)
}

// endOfCycleHook is a variable so that naming the hook allocates nothing.
var endOfCycleHook = "end_of_cycle"

// callEndOfCycle calls that hook on the first n states, whose cycles are numbered
// from first. It returns how many it got to, which is fewer once enough returns
// true. enough may be nil if n is 1.
func (r *run) callEndOfCycle(states States, n int, first int64, tally *Tally, enough func() bool) (int, error) {
	r.hook.Store(&endOfCycleHook)
	defer r.hook.Store(nil)
	for state := range n {
		if state > 0 && enough() {
			return state, nil
		}
		r.heartbeat.Add(1)
		tally.firstCycle = first + int64(state)
		if err := states.EndOfCycle(r.ctx, state, tally.firstCycle, tally); err != nil {
			return state + 1, err
		}
	}
	return n, nil
}

// snapshot returns the result so far. Unless whole is set, its state may lack large arrays.
func (r *run) snapshot(whole bool) results.Result {
	res := results.Result{
		Name:          r.plan.Name,
		Mode:          r.plan.Mode,
		Status:        results.Running,
		OutcomeFields: append([]string{}, r.plan.OutcomeFields...), // never nil: its JSON is a list
		Sets:          r.record.snapshot(),
		Notes:         slices.Clone(r.plan.Notes),
		CPUs:          r.cpus,
		RoundTripNs:   r.roundTripNs,
	}
	if r.plan.Search != nil {
		slices.SortFunc(res.Sets, func(a, b results.Set) int { return a.Copies - b.Copies })
	}
	if !r.plan.Fresh && r.hooks.State != nil {
		res.State = r.hooks.State(whole)
	}
	switch {
	case r.cpus > 1 || r.scheduler != nil:
	case r.plan.Mode == results.Throughput:
		res.Notes = append(res.Notes, "on one CPU, threads took turns between calls, so they hardly contended")
	case r.traits.Threads != Native:
		res.Notes = append(res.Notes, "on one CPU, threads were switched between instructions: interleavings show, reorderings cannot")
	}
	return res
}

const (
	// A program may make hundreds of short runs a second. Those that start within
	// roundTripMaxAge of a measurement share it.
	roundTripMaxAge = 200 * time.Millisecond
	// A run that is shorter than this is not worth a second measurement at its end.
	remeasureAfter = 20 * time.Millisecond
)

var latestRoundTrip struct {
	sync.Mutex
	ns float64
	at time.Time
}

// measureRoundTrip returns cpu.RoundTrip, as measured no longer ago than maxAge.
func (r *run) measureRoundTrip(maxAge time.Duration) float64 {
	if r.cpus < 2 {
		return 0
	}
	latest := &latestRoundTrip
	latest.Lock()
	defer latest.Unlock()
	if time.Since(latest.at) >= maxAge {
		latest.ns = cpu.RoundTrip()
		latest.at = time.Now()
	}
	return latest.ns
}
