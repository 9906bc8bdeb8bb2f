package engine

// Under `lab test`, Go workloads run on its scheduler, which switches between
// goroutines at each synchronising operation, on one CPU and with a fake clock.
//
// Barriers, tuning and timing have no use there. Lockstep and stress mode are then the
// same: each cycle is one round of the scheduler, with a new goroutine for each thread.
// The scheduler finds hangs itself, so there is no watchdog.
//
// A finding's timeline shows only the last round. So the invariant is that no round
// starts after one that went wrong.

import (
	"cmp"
	"context"
	"errors"

	"sync"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/lab/results"
)

// leastCycleCost is how much of a duration a cycle uses up, however few its steps.
// The scheduler cannot count what a cycle computes between them.
const leastCycleCost = 100 * time.Microsecond

var (
	errNoClock = results.Stop{
		Status:  results.Inconclusive,
		Message: "throughput cannot be measured on the fake clock of lab test; run this with go test",
	}
	errTestHasFailed = results.Stop{Status: results.Cancelled, Message: "the run was stopped, because the test has failed"}
)

// executeControlled is Execute under the scheduler.
func (r *run) executeControlled() (results.Result, error) {
	cause := r.driveControlled()
	// lab test takes a failure after an inconclusive run to be that run's doing.
	if (cause == nil || errors.Is(cause, errNoClock)) && r.scheduler.Failed() {
		cause = errTestHasFailed
	}
	res, err := r.conclude(r.snapshot(true), cause)
	if !r.plan.Unreported {
		r.scheduler.Report(res)
	}
	return res, err
}

// driveControlled runs the sets, and returns why the run stopped early, or nil.
func (r *run) driveControlled() error {
	if r.plan.Mode == results.Throughput {
		return r.refuseThroughput()
	}
	driverDone := make(chan struct{})
	go func() {
		defer close(driverDone)
		r.protect(driver, r.drive)
	}()
	select {
	case <-driverDone:
	case <-r.ctx.Done():
		// A thread that has panicked may leave the others waiting for good.
		r.shutDown(driverDone)
	}
	return context.Cause(r.ctx)
}

// refuseThroughput gives the result its sets, with no cycles, since a test may index them.
func (r *run) refuseThroughput() error {
	for _, copies := range r.plan.Threads {
		record, _, err := r.openSet(copies)
		if err != nil {
			return err
		}
		record.set.Calls = &results.Calls{Actors: make([]results.ActorCalls, len(r.plan.Actors))}
	}
	return errNoClock
}

// A controlledSet runs the cycles of one set. Only the driver uses it.
type controlledSet struct {
	*run
	set    *setRecord
	setup  Setup
	runner LockstepRunner
	tally  []Tally

	started     time.Time // by the fake clock
	workStarted time.Time // by the scheduler's Now
	progressDue time.Time // likewise
}

func (r *run) runControlledSet(record *setRecord, setup Setup) error {
	runner, err := r.subject.Lockstep(setup)
	if err != nil {
		return err
	}
	s := &controlledSet{
		run: r, set: record, setup: setup, runner: runner, tally: make([]Tally, 1),
		started: time.Now(), workStarted: r.scheduler.Now(),
	}
	s.progressDue = s.workStarted.Add(progressPeriod)
	r.protect(driver, s.runCycles)
	r.closeStates(0)
	return context.Cause(r.ctx)
}

func (s *controlledSet) runCycles() error {
	for now := s.started; s.ctx.Err() == nil; {
		if s.scheduler.Failed() {
			return errTestHasFailed
		}
		if err := s.runCycle(); err != nil {
			return err
		}
		began := now
		now = time.Now()
		if now.Sub(began) > s.plan.Stall {
			limit := display.Duration(float64(s.plan.Stall))
			return results.Stop{Status: results.Hung, Message: "a cycle took longer than the stall limit of " + limit}
		}
		if s.record.sawForbidden {
			return errFailFast
		}
		if err := s.checkBetweenCycles(); err != nil {
			return err
		}
		s.reportProgress()

		pause := max(s.plan.Every-now.Sub(began), 0)
		if s.isOver(now.Add(pause).Sub(s.started)) {
			return nil
		}
		if pause > 0 {
			s.pause(pause)
			now = time.Now()
		}
	}
	return nil
}

func (s *controlledSet) runCycle() error {
	s.scheduler.NextRound()
	if s.plan.Fresh {
		if err := s.runner.Reset(0, 1); err != nil {
			return err
		}
	}
	s.raceThreads()
	if err := context.Cause(s.ctx); err != nil {
		return err // A thread may not have finished its call.
	}

	tally := &s.tally[0]
	tally.firstCycle = s.set.set.Cycles + 1
	var err error
	if s.traits.HasOutcome {
		err = s.runner.Tally(0, 0, 1, tally)
	}
	if s.traits.HasEndOfCycle && err == nil {
		err = s.runner.EndOfCycle(s.ctx, 0, tally.firstCycle, tally)
	}
	err = cmp.Or(err, s.set.addTallies(1, 0, s.tally, nil))
	s.closeStates(0)
	return err
}

// raceThreads has each thread make one call.
func (s *controlledSet) raceThreads() {
	var calls sync.WaitGroup
	calls.Add(s.setup.Workers)
	for thread := range s.setup.Workers {
		go func() {
			defer calls.Done()
			s.protect(owner{&s.setup, thread}, func() error { return s.call(thread) })
		}()
	}
	calls.Wait()
}

// call makes a thread's call. It must not synchronise with the other threads, which
// would hide their data races. It need not, since only one goroutine runs at a time.
//
//go:norace
func (s *controlledSet) call(thread int) error {
	before := s.scheduler.Steps()
	err := s.runner.Call(thread)
	if s.scheduler.Steps() != before {
		s.synchronises = true
	}
	return err
}

// isOver reports whether the set has had its length, given when the next cycle would start.
func (s *controlledSet) isOver(elapsed time.Duration) bool {
	plan, set := &s.plan, &s.set.set
	if plan.Cycles > 0 && set.Cycles >= plan.Cycles {
		return true
	}
	if plan.Duration == 0 {
		return false
	}
	// Steps cost more of a duration here than on a real machine. That must not cut short
	// the cycles that were asked for, or those that a pass needs.
	switch {
	case plan.tooFewCycles(set):
		return elapsed >= max(plan.Duration, plan.MaxDuration)
	case plan.Cycles > 0 || plan.Every > 0:
		return elapsed >= plan.Duration
	}
	spent := max(s.scheduler.Since(s.workStarted), time.Duration(set.Cycles)*leastCycleCost)
	return spent >= plan.Duration
}

func (s *controlledSet) pause(length time.Duration) {
	select {
	case <-time.After(length):
	case <-s.ctx.Done():
	}
}

func (s *controlledSet) reportProgress() {
	if s.plan.Progress == nil {
		return
	}
	if now := s.scheduler.Now(); now.After(s.progressDue) {
		s.progressDue = now.Add(progressPeriod)
		s.plan.Progress(s.snapshot(false))
	}
}
