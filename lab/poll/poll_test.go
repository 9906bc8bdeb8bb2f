package poll_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/contentionlab/contentionlab/lab/poll"
)

var errBroken = errors.New("broken")

// Each case runs on synctest's clock, so its times are exact, and it fails if a goroutine is left.
func TestUntil(t *testing.T) {
	const second = time.Second
	type check = func(ctx context.Context, call int) (bool, error)
	// trueFrom is true from call n on.
	trueFrom := func(n int) check {
		return func(_ context.Context, call int) (bool, error) { return call >= n, nil }
	}
	// fromThird is false twice, and then calls f.
	fromThird := func(f func(context.Context) (bool, error)) check {
		return func(ctx context.Context, call int) (bool, error) {
			if call < 3 {
				return false, nil
			}
			return f(ctx)
		}
	}
	for name, c := range map[string]struct {
		check check
		opt   poll.Option
		value int     // Each check's value is its number.
		errs  []error // All of these must be wrapped.
		took  time.Duration
	}{
		"at once":      {check: trueFrom(1), value: 1},
		"later":        {check: trueFrom(3), value: 3, took: 4 * second},
		"never":        {check: trueFrom(99), value: 5, errs: []error{poll.ErrTimeout, context.DeadlineExceeded}, took: 9 * second},
		"single check": {check: trueFrom(2), opt: poll.Timeout(0), value: 1, errs: []error{poll.ErrTimeout}},
		"holds":        {check: trueFrom(2), opt: poll.For(3 * second), value: 4, took: 5 * second},
		"holds after a lapse": {
			check: func(_ context.Context, call int) (bool, error) { return call != 2, nil },
			opt:   poll.For(3 * second), value: 5, took: 7 * second,
		},
		"error": {
			check: fromThird(func(context.Context) (bool, error) { return true, errBroken }),
			value: 3, errs: []error{errBroken}, took: 4 * second,
		},
		"error at the deadline": {
			check: fromThird(func(ctx context.Context) (bool, error) { <-ctx.Done(); return false, errBroken }),
			value: 2, errs: []error{poll.ErrTimeout, errBroken}, took: 9 * second,
		},
		"check ignores its context": {
			check: fromThird(func(context.Context) (bool, error) { time.Sleep(time.Minute); return true, nil }),
			value: 2, errs: []error{poll.ErrTimeout}, took: 9*second + 25*time.Millisecond,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				opts := []poll.Option{poll.Every(2 * second), poll.Timeout(9 * second)}
				if c.opt != nil {
					opts = append(opts, c.opt)
				}
				began := time.Now()
				calls := 0
				value, err := poll.Until(t.Context(), func(ctx context.Context) (int, bool, error) {
					calls++
					ok, err := c.check(ctx, calls)
					return calls, ok, err
				}, opts...)
				if took := time.Since(began); value != c.value || took != c.took || (err == nil) != (c.errs == nil) {
					t.Errorf("got %d, %v after %v; want %d, %v after %v", value, err, took, c.value, c.errs, c.took)
				}
				for _, want := range c.errs {
					if !errors.Is(err, want) {
						t.Errorf("error %v does not wrap %v", err, want)
					}
				}
				time.Sleep(time.Minute) // A check that was left behind ends by then.
			})
		})
	}
}

func never(context.Context) (bool, error) { return false, nil }

func TestContextEndsTheWait(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errBroken)
	err := poll.True(ctx, never)
	if !errors.Is(err, context.Canceled) || !errors.Is(err, errBroken) || errors.Is(err, poll.ErrTimeout) {
		t.Errorf("cancelled: %v", err)
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Millisecond)
	defer stop()
	err = poll.True(ctx, never)
	if !errors.Is(err, poll.ErrTimeout) {
		t.Errorf("past its deadline: %v", err)
	}
}

func TestWakeChecksOncePerSignal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wake := make(chan struct{}, 2)
		wake <- struct{}{}
		wake <- struct{}{}
		close(wake)
		calls := 0
		err := poll.True(t.Context(), func(context.Context) (bool, error) { calls++; return false, nil },
			poll.Wake(wake), poll.Every(time.Hour), poll.Timeout(time.Second))
		if calls != 4 || !errors.Is(err, poll.ErrTimeout) {
			t.Errorf("%d checks, %v; want the first, two signals and the close", calls, err)
		}
	})
}

func TestPanicAndGoexitReachTheCaller(t *testing.T) {
	for want, leave := range map[error]func(){errBroken: func() { panic(errBroken) }, nil: runtime.Goexit} {
		recovered := make(chan error)
		go func() {
			defer func() {
				err, _ := recover().(error)
				recovered <- err
			}()
			err := poll.True(t.Context(), func(context.Context) (bool, error) { leave(); return true, nil })
			t.Errorf("the wait returned %v", err)
		}()
		got := <-recovered
		if !errors.Is(got, want) {
			t.Errorf("recovered %v, want %v", got, want)
		}
	}
}

func TestPeriodMustBePositive(t *testing.T) {
	err := poll.True(t.Context(), never, poll.Every(0))
	if err == nil || !strings.Contains(err.Error(), "must be positive") {
		t.Error("a period of 0 was accepted")
	}
}
