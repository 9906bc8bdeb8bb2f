package explore

// The first schedule is the plain one, in a process of its own. The others run in
// batches, many to a process, since starting one takes as long as a thousand small schedules.
//
// Schedules that share a process also share its package-level variables, so a later one
// can fail only because an earlier one ran. That is why no fault counts until it has
// replayed in a new process. If it does not, every further schedule gets its own process.

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
	"github.com/contentionlab/contentionlab/internal/gotest/timeline"
	"github.com/contentionlab/contentionlab/lab"
)

// orderSchedules is how many schedules a test gets if it has nothing to interleave,
// but does depend on the order of a map, on random numbers or on select. A test that skips itself
// gets as many, if it may do so only in some orders.
const orderSchedules = 100

// Code that runs only at first use, such as lazy initialisation, races only in a process's
// first schedule. Where a test has some, single schedules come between the batches, which
// start at firstBatch schedules and double.
const (
	firstBatch      = 200
	firstUseSingles = 8
)

// portRate bounds the sockets that a test opens in a second. A closed connection keeps its
// port for a minute, and a machine has about 28,000. Such a test's batches are short, so
// that the search can rest between them.
const (
	portRate  = 400
	portBatch = 25
)

type search struct {
	*runner
	Search
	progress func(schedules int64)
	report   Report

	occurrence, occurrences int64 // as in protocol.Plan and protocol.State

	spent           time.Duration // of Search.Duration
	length, longest int64         // as in protocol.Plan
	uses            protocol.Uses
	takesPorts      bool
	interleaves     bool // some schedule has had a choice

	trueTime bool // as in protocol.Plan
	steady   bool // a leaping clock has misled the test once, so it keeps its true pace
	alone    bool // each schedule needs its own process
	firstUse bool // the latest batch had code that only its first schedule ran, or none has run yet
	singles  int  // how many schedules come singly before the next batch

	leaks     leaks
	workloads workloads
	// unreplayed describes a fault that a new process had, and that did not happen again.
	unreplayed string
}

// Explore searches the schedules of a test, until it finds a fault or has done what was asked.
// An error means that the test could not be run.
func Explore(ctx context.Context, test Test, options Search, progress func(schedules int64)) (Report, error) {
	r, err := newRunner(test, options.Stall)
	if err != nil {
		return Report{}, err
	}
	defer r.close()
	// Nearly every test has one occurrence. Each further one gets a whole search too.
	total := Report{Skipped: true, Isolated: true}
	for occurrence := int64(0); ; occurrence++ {
		s := &search{runner: r, Search: options, occurrence: occurrence, firstUse: true}
		s.progress = func(schedules int64) { progress(total.Schedules + schedules) }
		for s.report.Status == "" && err == nil {
			err = s.step(ctx)
		}
		report, err := s.finish(err)
		report.Schedules += total.Schedules
		report.Elapsed += total.Elapsed
		report.Skipped = report.Skipped && total.Skipped
		report.Isolated = report.Isolated && total.Isolated
		if err != nil || report.Status != lab.Passed || occurrence+1 >= s.occurrences {
			return report, err
		}
		total = report
	}
}

// step runs one process, and follows up on what it met.
func (s *search) step(ctx context.Context) error {
	j := s.nextJob()
	start := time.Now()
	result, err := s.run(ctx, j)
	if err != nil {
		return err
	}
	if result.fault(0) != (fault{}) && result.Uses&protocol.UsesFileTimes != 0 && !s.trueTime {
		// The fake clock and the times of files disagree, which may be all that is wrong. The same job comes next.
		s.trueTime = true
		s.note("The test reads the times of files, so it ran by the true clock.")
		return nil
	}
	if err := s.account(ctx, j, result, time.Since(start)); err != nil {
		return err
	}
	s.workloads.add(s.memory)
	switch {
	case result.Phase == protocol.NotStarted:
		return fmt.Errorf("the test binary did not start: %s", result.describeEnd())
	case result.stalled && result.Phase != protocol.TearingDown:
		s.conclude(lab.Inconclusive, s.describeStall(result))
	case s.workloads.excuse(): // The search goes on.
	case s.Company == AmongAll && result.fault(0).kind == timeline.Endless:
		s.conclude(lab.Inconclusive, "a goroutine that one of them leaves keeps another from ending")
	case result.fault(0) != fault{}:
		err = s.examine(ctx, j, result)
	case result.Phase == protocol.SettingUp:
		s.report.Skipped = true
		s.note("TestMain ended without running the test.")
		s.conclude(lab.Passed, "")
	default:
		err = s.passed(ctx, j, result)
	}
	if s.report.Status == "" && s.exhausted() {
		s.conclude(lab.Passed, "")
	}
	return err
}

func (s *search) nextJob() job {
	done := s.report.Schedules
	plan := protocol.Plan{
		Seed: s.Seed ^ uint64(hashName(s.test.Name)), First: done, Count: 1 << 40, Late: int64(s.Late),
		Epoch: currentEpoch(), Length: s.length, Longest: s.longest, Hurry: !s.steady && !s.trueTime, Strict: s.Leaks, Replay: done == 0,
		Occurrence: s.occurrence, TrueTime: s.trueTime,
	}
	plan.Usual, plan.Ignored = s.leaks.forPlan()
	switch {
	case done == 0 || s.alone:
		plan.Count = 1
	case s.singles > 0:
		plan.Count = 1
		s.singles--
	case s.hasFewOrders():
		plan.Count = orderSchedules - done
	case s.takesPorts:
		plan.Count = portBatch
	case s.firstUse:
		plan.Count = max(firstBatch, done)
	}
	if s.Schedules != 0 {
		plan.Count = min(plan.Count, s.Schedules-done)
	}
	if s.Duration != 0 {
		plan.Budget = int64(max(s.Duration-s.spent, 1))
	}
	progress := func(ended int64) { s.progress(done + ended) }
	return job{plan: plan, company: s.Company, progress: progress}
}

// account adds a process's schedules and its time to the search's.
func (s *search) account(ctx context.Context, j job, result exit, took time.Duration) error {
	ran := result.Ended
	if result.Phase != protocol.SettingUp && result.Number == j.plan.First+result.Ended {
		ran++ // The last one did not come to its end.
	}
	s.uses |= result.Uses
	s.takesPorts = s.takesPorts || result.Ports > 0
	rest := time.Duration(result.Ports)*time.Second/portRate - took
	if rest > 0 && result.fault(0) == (fault{}) {
		select {
		case <-time.After(rest):
			took += rest
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	s.report.Schedules += ran
	s.report.Elapsed += took
	s.progress(s.report.Schedules)
	if j.plan.First <= 1 && result.Searching != 0 {
		took = time.Duration(result.Searching) // A slow TestMain must leave time for a search.
	}
	s.spent += took
	s.learn(result)
	s.report.Skipped = result.Skipped && (j.plan.First == 0 || s.report.Skipped)
	if result.Ended > 1 {
		s.firstUse = result.FirstUse
		if s.firstUse {
			s.singles = firstUseSingles
		}
	}
	return nil
}

// learn keeps what a process's schedules say about the test.
func (s *search) learn(result exit) {
	s.occurrences = max(s.occurrences, result.Occurrences)
	s.interleaves = s.interleaves || result.Choices > 0 || result.NextLength > 0
	if result.Ended > 0 {
		s.length = result.NextLength
		s.longest = max(s.longest, result.Longest)
	}
}

// passed follows up on a process whose schedules all passed.
func (s *search) passed(ctx context.Context, j job, result exit) error {
	first := result.Number == 0
	if first {
		s.report.Skipped = result.Skipped
	}
	if first && result.Ended > 0 && !result.Ran && !result.Skipped && s.test.Subtests != "" {
		s.conclude(lab.Inconclusive, "no subtest matches --run")
		return nil
	}
	err := s.compareLeaks(ctx, j, result)
	if s.report.Status == "" && first && !s.interleaves && result.Draws == 0 {
		s.conclude(lab.Passed, "")
	}
	return err
}

func (s *search) exhausted() bool {
	done := s.report.Schedules
	timeUp := s.Duration != 0 && s.spent >= s.Duration
	return timeUp || s.Schedules != 0 && done >= s.Schedules || s.hasFewOrders() && done >= orderSchedules
}

// hasFewOrders reports whether the test gets only orderSchedules.
func (s *search) hasFewOrders() bool { return !s.interleaves || s.report.Skipped }

func (s *search) conclude(status lab.Status, message string) {
	if status == lab.Passed && s.unreplayed != "" {
		status, message = lab.Inconclusive, s.unreplayed
	}
	if status == lab.Passed && s.Leaks && s.leaks.first == nil && !s.report.Skipped {
		status, message = lab.Inconclusive, unknownLeaks
	}
	s.report.Status = status
	s.report.Skipped = s.report.Skipped && status == lab.Passed
	s.report.Message = message
}

func (s *search) note(format string, values ...any) {
	s.report.Notes = append(s.report.Notes, fmt.Sprintf(format, values...))
}

// finish completes the report. A search whose context has ended is cancelled, and has not failed.
func (s *search) finish(err error) (Report, error) {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		s.conclude(lab.Cancelled, "")
		err = nil
	}
	s.workloads.complete(&s.report)
	s.report.Isolated = s.uses&(protocol.UsesFiles|protocol.UsesNetwork|protocol.UsesProcesses|protocol.UsesCgo) == 0
	if s.uses != 0 && !s.report.Skipped {
		s.note("The test %s, which lab does not control, so its replay is not exact.", outsideCauses(s.uses))
	}
	return s.report, err
}
