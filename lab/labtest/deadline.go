package labtest

import (
	"context"
	"errors"
	"testing"
	"time"
)

var errDeadline = errors.New("the test's deadline is near; raise go test -timeout")

// bounded returns a context that ends in time for the test to report.
func bounded(t testing.TB) (context.Context, context.CancelFunc) {
	// Not t.Context, which has ended by the time that a cleanup function waits for something.
	ctx := context.Background()
	deadline, ok := deadlineOf(t)
	if !ok {
		return context.WithCancel(ctx)
	}
	margin := min(time.Until(deadline)/5, 5*time.Second)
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

// share returns the time for each of some stretches of work that would like
// that long. Together they take at most half of what the test has left.
func share(ctx context.Context, want time.Duration, stretches int) time.Duration {
	if want <= 0 {
		return want
	}
	if testing.Short() {
		want = max(want/10, min(want, 100*time.Millisecond))
	}
	if deadline, ok := ctx.Deadline(); ok {
		want = min(want, max(time.Until(deadline)/time.Duration(2*stretches), time.Millisecond))
	}
	return want
}

// stall lowers a stall limit so that a hang is reported, with its stacks, before the deadline.
func stall(ctx context.Context, want time.Duration) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return min(want, max(time.Until(deadline)/2, time.Second))
	}
	return want
}
