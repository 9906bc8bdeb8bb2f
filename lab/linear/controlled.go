package linear

import (
	"context"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/control"
	"github.com/contentionlab/contentionlab/lab"
)

// Under `lab test`, the engine runs each try as one round of the scheduler. The search,
// the shrinking and the confirming are much as usual, with their time counted in the
// scheduler's steps. So they all repeat exactly when the schedule is replayed.
//
// The failure of a test gets the timeline of its last round. After shrinking, that
// would be some candidate which passed. So the finding is shown once more at the end.

// showAgainTries is far more than a finding has taken to show during shrinking.
const showAgainTries = 100_000

// controlledBatchTries returns far fewer tries than real CPUs need, since the scheduler
// can suspend a thread anywhere. A third thread is there for bugs that need two suspended.
func controlledBatchTries(calls scenario) int64 {
	if len(calls.threads()) == maxThreads {
		return 128
	}
	return 24
}

func checkControlled[T any](ctx context.Context, spec Spec[T], firstSeed uint64, scheduler *control.Scheduler) Report {
	c := &checker[T]{Spec: spec, scheduler: scheduler, began: scheduler.Now(), cpus: maxThreads}
	found := c.search(ctx, firstSeed)
	if found != nil {
		found = c.showAgain(ctx, found)
	}
	report := c.report(found)
	scheduler.Report(c.result(report))
	return report
}

// showAgain runs a finding's scenario until it goes wrong, and returns what was seen then.
func (c *checker[T]) showAgain(ctx context.Context, found *finding) *finding {
	if found.kind != violation && found.kind != modelMismatch && found.kind != panicked {
		return found
	}
	limit := limits{time: time.Hour, stall: c.Stall, tries: showAgainTries} // It is the count that matters.
	o, again := c.newOracle(ctx, found.calls, limit)
	if o != nil && found.calls.hasThreads() {
		_, again = c.race(ctx, o, limit)
	}
	if again == nil || again.kind != found.kind {
		return found
	}
	again.seed = found.seed
	return again
}

// result returns a report in the form that is stored: a set for each number of threads, whose cycles are the tries.
func (c *checker[T]) result(report Report) lab.Result {
	result := lab.Result{Name: "linear.Check", Mode: lab.Stress, Status: lab.Status(report.Verdict), OutcomeFields: []string{}, Sets: []lab.Set{}}
	switch {
	case report.Verdict == Violated:
		result.Status = lab.Failed
	case report.Verdict == Inconclusive && c.scheduler.Failed():
		result.Status = lab.Cancelled // It must not be taken for the cause of that failure.
	}
	if report.Verdict != Passed {
		result.Message = report.Message
	}
	for threads, tries := range c.tries {
		if tries > 0 {
			result.Sets = append(result.Sets, lab.Set{Copies: 1, Threads: threads, Cycles: tries, Outcomes: []lab.Outcome{}})
		}
	}
	return result
}

// runNextOrder is the engine's actor in place of makeNextCall, so that a timeline has the whole order.
func (r *replayer[T]) runNextOrder(id int) {
	r.makeNextCall(id)
	for r.callsMade > 0 {
		r.makeNextCall(id)
	}
}

// controlledActor returns the actor for a thread whose results begin at first.
func (r *racer[T]) controlledActor(calls scenario, first int) lab.Actor[trial[T]] {
	return func(t *trial[T], _ int) {
		r.counter.begin(&t.overlapped)
		for i, c := range calls {
			if r.takeTurns {
				t.results[first+i] = r.doInTurn(t, c)
			} else {
				t.results[first+i] = r.spec.do(t.object, c)
			}
		}
		r.counter.end()
	}
}

// An overlapCounter counts the tries in which a thread began while another was under way.
//
// Atomics would order the threads, and so hide their data races from the detector. Plain
// fields are safe, since the scheduler runs one goroutine, and one try, at a time.
type overlapCounter struct {
	underWay int
	tries    int64
}

//go:norace
func (o *overlapCounter) begin(counted *bool) {
	if o.underWay > 0 && !*counted {
		*counted = true
		o.tries++
	}
	o.underWay++
}

//go:norace
func (o *overlapCounter) end() { o.underWay-- }

//go:norace
func (o *overlapCounter) total() int64 { return o.tries }
