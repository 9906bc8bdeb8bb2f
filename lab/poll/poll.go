// Package poll waits for a condition by checking it again and again.
//
// [Until] returns the value that met the condition, and [True] waits for a
// plain yes. Both keep these promises:
//
//   - The first check is made at once, and no two checks overlap.
//   - A check's error ends the wait and is returned. Its panic, or its call of
//     [runtime.Goexit], carries on in the caller's goroutine.
//   - The deadline holds when a check blocks. The check's context ends, and the
//     wait gives it 25 ms to return before leaving it behind.
//   - No goroutine outlives the last check.
//
// Without [Timeout], a wait lasts as long as its context.
package poll

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrTimeout is wrapped by the error of a wait that reached its [Timeout] or
// its context's deadline.
var ErrTimeout = errors.New("timed out")

// gracePeriod is how long a check has to notice that its context has ended. Most
// checks do, and then their own result or error is the better thing to return.
const gracePeriod = 25 * time.Millisecond

// Until calls check until it reports true, and returns that check's value.
//
// If a check fails, Until returns its value and error. If time runs out or ctx
// is cancelled, it returns the value of the last check that finished without
// an error, and an error that wraps [ErrTimeout] or the context's error.
func Until[T any](ctx context.Context, check func(ctx context.Context) (T, bool, error), opts ...Option) (T, error) {
	s, err := newSettings(opts)
	if err != nil {
		var zero T
		return zero, err
	}
	ctx, cancel := s.withTimeout(ctx)
	defer cancel()

	// The checks run on a goroutine of their own, so that the caller can leave one
	// that blocks.
	w := newWait(s, check)
	defer close(w.callerLeft)
	go w.run(ctx)

	select {
	case end := <-w.ended:
		return end.deliver()
	case <-ctx.Done():
	}
	select {
	case end := <-w.ended:
		return end.deliver()
	case <-time.After(gracePeriod):
		return *w.lastValue.Load(), fmt.Errorf("%w, with a check still running", w.unmetError(ctx))
	}
}

// True is [Until] for a check that has no value.
func True(ctx context.Context, check func(ctx context.Context) (bool, error), opts ...Option) error {
	_, err := Until(ctx, func(ctx context.Context) (struct{}, bool, error) {
		ok, err := check(ctx)
		return struct{}{}, ok, err
	}, opts...)
	return err
}
