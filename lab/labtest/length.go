package labtest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
)

const (
	// A test keeps a fifth of its time for reporting, up to maxReportTime.
	maxReportTime = 5 * time.Second
	// Under -short, lengths are divided by shortFactor, but not below these.
	shortFactor      = 10
	minShortDuration = 100 * time.Millisecond
	minShortCycles   = 10_000
	// minStall keeps a near deadline from turning a busy machine's delays into a hang.
	minStall = time.Second
)

var errDeadline = errors.New("the test's deadline is near; raise go test -timeout")

// contextBeforeDeadline returns a context that ends in time for the test to report.
func contextBeforeDeadline(t testing.TB) (context.Context, context.CancelFunc) {
	// Not t.Context, which has ended by the time that a cleanup function waits for something.
	ctx := context.Background()
	deadline, ok := deadlineOf(t)
	if !ok {
		return context.WithCancel(ctx)
	}
	margin := min(time.Until(deadline)/5, maxReportTime)
	return context.WithDeadlineCause(ctx, deadline.Add(-margin), errDeadline)
}

func deadlineOf(t testing.TB) (deadline time.Time, ok bool) {
	// Deadline panics in a synctest bubble, whose clock has no bearing on -timeout.
	defer func() { _ = recover() }()
	if timed, has := t.(interface{ Deadline() (time.Time, bool) }); has {
		return timed.Deadline()
	}
	return time.Time{}, false
}

// shorten fits a workload to -short and to the test's deadline. It returns the
// Duration that it would have had without -short, which must not be the reason
// why a run has too few cycles to pass.
func shorten[S any](ctx context.Context, w *lab.Workload[S]) (maxDuration time.Duration) {
	// A paced workload is left to the engine, which must know that it has no length.
	if w.Duration == 0 && w.Cycles == 0 && w.Every == 0 && runsForDefaultDuration(w) {
		w.Duration = engine.DefaultDuration
	}
	sets := max(len(w.Threads), 1)
	maxDuration = fitDuration(ctx, w.Duration, sets)
	w.Duration = fitDuration(ctx, cutForShort(w.Duration), sets)

	hasHook := w.EndOfCycle != nil || w.EndOfSet != nil || w.After != nil
	keepsState := !w.Fresh && w.Mode != lab.Stress && w.Outcome == nil
	if testing.Short() && !hasHook && !keepsState && w.Cycles > minShortCycles {
		w.Cycles = max(w.Cycles/shortFactor, minShortCycles)
	}
	w.Stall = fitStall(ctx, cmp.Or(w.Stall, lab.DefaultStall))
	return maxDuration
}

// runsForDefaultDuration is false for a workload that would get one cycle: a lone thread in lockstep.
func runsForDefaultDuration[S any](w *lab.Workload[S]) bool {
	if w.Mode == lab.Stress || w.Mode == lab.Throughput || len(w.Actors) > 1 {
		return true
	}
	return slices.ContainsFunc(slices.Concat(w.Threads, w.Copies), func(copies int) bool { return copies > 1 })
}

func cutForShort(d time.Duration) time.Duration {
	if !testing.Short() || d <= minShortDuration {
		return d
	}
	return max(d/shortFactor, minShortDuration)
}

// fitDuration lowers the duration of each of some sets, so that together they
// take at most half of the time that the test has left.
func fitDuration(ctx context.Context, d time.Duration, sets int) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok || d <= 0 {
		return d
	}
	available := time.Until(deadline) / time.Duration(2*sets)
	return min(d, max(available, time.Millisecond)) // 0 would mean no limit
}

// fitStall lowers a stall limit so that a hang is reported, with its stacks, before the deadline.
func fitStall(ctx context.Context, stall time.Duration) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return min(stall, max(time.Until(deadline)/2, minStall))
	}
	return stall
}
