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
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
)

// ErrTimeout is wrapped by the error of a wait that reached its [Timeout] or
// its context's deadline.
var ErrTimeout = errors.New("timed out")

// grace is how long a check has to notice that its context has ended.
const grace = 25 * time.Millisecond

// Until calls check until it reports true, and returns that check's value.
//
// If a check fails, Until returns its value and error. If time runs out or ctx
// is cancelled, it returns the value of the last check that finished without
// an error, and an error that wraps [ErrTimeout] or the context's error.
func Until[T any](ctx context.Context, check func(ctx context.Context) (T, bool, error), opts ...Option) (T, error) {
	s, err := settle(opts)
	if err != nil {
		var none T
		return none, err
	}
	ctx, cancel := s.limit(ctx)
	defer cancel()

	w := &wait[T]{settings: s, check: check, began: time.Now()}
	w.last.Store(new(T))
	ended, left := make(chan ending[T]), make(chan struct{})
	defer close(left)
	go w.run(ctx, ended, left)

	select {
	case end := <-ended:
		return end.resume()
	case <-ctx.Done():
	}
	select {
	case end := <-ended:
		return end.resume()
	case <-time.After(grace):
		return *w.last.Load(), fmt.Errorf("%w, with a check still running", w.stopped(ctx))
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

// A wait makes its checks on a goroutine of its own, so that the caller can
// leave one that blocks.
type wait[T any] struct {
	settings
	check func(context.Context) (T, bool, error)
	began time.Time
	last  atomic.Pointer[T]
}

// An ending is how that goroutine finished.
type ending[T any] struct {
	value    T
	err      error
	returned bool
	panicked any
	stack    []byte
}

func (w *wait[T]) run(ctx context.Context, ended chan<- ending[T], left <-chan struct{}) {
	var end ending[T]
	defer func() {
		if end.panicked = recover(); end.panicked != nil {
			end.stack = debug.Stack()
		}
		select {
		case ended <- end:
		case <-left:
			if end.panicked != nil {
				panic(end.panicked)
			}
		}
	}()
	end.value, end.err = w.loop(ctx)
	end.returned = true
}

// resume ends the caller's wait in the way that the checking goroutine ended.
func (e ending[T]) resume() (T, error) {
	if e.panicked != nil {
		// A crash prints both panics, and recover returns the later: the check's own value.
		defer func() { panic(e.panicked) }()
		panic("poll: a check panicked in " + string(e.stack))
	}
	if !e.returned {
		runtime.Goexit()
	}
	return e.value, e.err
}

func (w *wait[T]) loop(ctx context.Context) (T, error) {
	var since time.Time // when the unbroken run of true checks began
	for {
		start := time.Now()
		value, ok, err := w.check(ctx)
		switch {
		case err != nil && ctx.Err() != nil:
			return *w.last.Load(), fmt.Errorf("%w: %w", w.stopped(ctx), err)
		case err != nil:
			return value, err
		case !ok:
			since = time.Time{}
		case since.IsZero():
			since = start
		}
		w.last.Store(&value)
		next := start.Add(w.every)
		if ok {
			held := since.Add(w.hold)
			if !start.Before(held) {
				return value, nil
			}
			if held.Before(next) {
				next = held
			}
		}
		if w.once || !w.pause(ctx, next) {
			return value, w.stopped(ctx)
		}
	}
}

// pause waits until the next check is due, and reports whether to make it.
func (w *wait[T]) pause(ctx context.Context, until time.Time) bool {
	select {
	case <-time.After(time.Until(until)):
	case _, open := <-w.wake:
		if !open {
			w.wake = nil
		}
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// stopped says why the wait ended with its condition unmet.
func (w *wait[T]) stopped(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
			return fmt.Errorf("%w: %w", context.Canceled, cause)
		}
		return context.Canceled
	}
	return timeoutError(time.Since(w.began).Round(time.Millisecond))
}

type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("%v after %v", ErrTimeout, time.Duration(e))
}

func (timeoutError) Unwrap() []error { return []error{ErrTimeout, context.DeadlineExceeded} }
