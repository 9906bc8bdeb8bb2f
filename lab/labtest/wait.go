package labtest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab/poll"
)

const defaultTimeout = 10 * time.Second

// Await returns the value of the first check that reports true. It stops the
// test as failed if a check returns an error, or after 10 s (see [poll.Timeout]),
// and then shows the last value.
func Await[T any](t testing.TB, check func(ctx context.Context) (T, bool, error), opts ...poll.Option) T {
	t.Helper()
	value, err := wait(t, check, append([]poll.Option{poll.Timeout(defaultTimeout)}, opts...))
	if err != nil {
		t.Fatalf("the condition was not met: %v; last value: %+v", err, value)
	}
	return value
}

// Eventually stops the test as failed unless the condition becomes true within
// 10 s (see [poll.Timeout]).
func Eventually(t testing.TB, condition func() bool, opts ...poll.Option) {
	t.Helper()
	_, err := wait(t, func(context.Context) (struct{}, bool, error) {
		return struct{}{}, condition(), nil
	}, append([]poll.Option{poll.Timeout(defaultTimeout)}, opts...))
	if err != nil {
		t.Fatalf("the condition was not met: %v", err)
	}
}

// Consistently stops the test as failed as soon as the condition is false, and
// returns once it has been true at every check for that long.
func Consistently(t testing.TB, condition func() bool, hold time.Duration, opts ...poll.Option) {
	t.Helper()
	began := time.Now()
	_, err := wait(t, func(context.Context) (struct{}, bool, error) {
		if !condition() {
			return struct{}{}, false, fmt.Errorf("it was false after %v", time.Since(began).Round(time.Millisecond))
		}
		return struct{}{}, true, nil
	}, append([]poll.Option{poll.For(hold), poll.Timeout(hold + defaultTimeout)}, opts...))
	if err != nil {
		t.Fatalf("the condition did not hold for %v: %v", hold, err)
	}
}

func wait[T any](t testing.TB, check func(context.Context) (T, bool, error), opts []poll.Option) (T, error) {
	ctx, cancel := contextBeforeDeadline(t)
	defer cancel()
	value, err := poll.Until(ctx, check, opts...)
	if errors.Is(err, poll.ErrTimeout) && ctx.Err() != nil {
		err = fmt.Errorf("%w (%w)", err, context.Cause(ctx))
	}
	return value, err
}
