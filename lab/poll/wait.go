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

// A wait is one call of Until. Its run method is the goroutine that makes the checks.
type wait[T any] struct {
	settings
	check func(context.Context) (T, bool, error)
	began time.Time

	// lastValue is that of the last check that finished without an error. It is
	// atomic because the caller reads it when it leaves a check behind.
	lastValue atomic.Pointer[T]

	// ended has no buffer, so the goroutine knows whether the caller took its ending.
	ended      chan ending[T]
	callerLeft chan struct{} // closed when Until returns
}

func newWait[T any](s settings, check func(context.Context) (T, bool, error)) *wait[T] {
	w := &wait[T]{
		settings:   s,
		check:      check,
		began:      time.Now(),
		ended:      make(chan ending[T]),
		callerLeft: make(chan struct{}),
	}
	w.lastValue.Store(new(T))
	return w
}

// An ending is how the checking goroutine finished. If it neither returned nor
// panicked, a check called runtime.Goexit, as t.Fatal does.
type ending[T any] struct {
	returned bool
	value    T
	err      error

	panicValue any // as recover gives it
	panicStack []byte
}

// run makes the checks, and hands the way in which they ended to the caller.
func (w *wait[T]) run(ctx context.Context) {
	var end ending[T]
	defer func() {
		end.panicValue = recover()
		if end.panicValue != nil {
			end.panicStack = debug.Stack()
		}
		select {
		case w.ended <- end:
		case <-w.callerLeft:
			// Nobody is left to take a panic, and it must not be lost.
			if end.panicValue != nil {
				panic(end.panicValue)
			}
		}
	}()
	end.value, end.err = w.checkUntilMet(ctx)
	end.returned = true
}

// deliver ends the caller's wait in the way that the checking goroutine ended.
func (e ending[T]) deliver() (T, error) {
	if e.panicValue != nil {
		// There are two panics. A crash prints both, so it shows the check's stack.
		// A recover gets only the later one, which has the check's own value.
		defer func() { panic(e.panicValue) }()
		panic("poll: a check panicked in " + string(e.panicStack))
	}
	if !e.returned {
		runtime.Goexit()
	}
	return e.value, e.err
}

func (w *wait[T]) checkUntilMet(ctx context.Context) (T, error) {
	// heldAt is when the unbroken run of true checks will have lasted long enough.
	// It is zero while there is no such run.
	var heldAt time.Time
	for {
		start := time.Now()
		value, isTrue, err := w.check(ctx)
		if err != nil && ctx.Err() != nil {
			// The end of the wait has probably caused the error, so it is named first.
			return *w.lastValue.Load(), fmt.Errorf("%w: %w", w.unmetError(ctx), err)
		}
		if err != nil {
			return value, err
		}
		w.lastValue.Store(&value)

		nextCheck := start.Add(w.period)
		if isTrue {
			if heldAt.IsZero() {
				heldAt = start.Add(w.hold)
			}
			// Only a check that began after the hold shows that the condition lasted.
			if !start.Before(heldAt) {
				return value, nil
			}
			if heldAt.Before(nextCheck) {
				nextCheck = heldAt
			}
		} else {
			heldAt = time.Time{}
		}

		if w.singleCheck {
			return value, w.unmetError(ctx)
		}
		w.sleepUntil(ctx, nextCheck)
		if ctx.Err() != nil {
			return value, w.unmetError(ctx)
		}
	}
}

// sleepUntil returns early if the wake channel delivers or ctx ends.
func (w *wait[T]) sleepUntil(ctx context.Context, due time.Time) {
	select {
	case <-time.After(time.Until(due)):
	case _, open := <-w.wake:
		if !open {
			w.wake = nil // A closed channel would wake every sleep from now on.
		}
	case <-ctx.Done():
	}
}

// unmetError says why the wait ended with its condition unmet.
func (w *wait[T]) unmetError(ctx context.Context) error {
	if !errors.Is(ctx.Err(), context.Canceled) {
		return timeoutError{waited: time.Since(w.began).Round(time.Millisecond)}
	}
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return fmt.Errorf("%w: %w", context.Canceled, cause)
	}
	return context.Canceled
}

// timeoutError wraps both ErrTimeout and context.DeadlineExceeded. Unlike an error
// from fmt.Errorf, it need not print both.
type timeoutError struct{ waited time.Duration }

func (e timeoutError) Error() string { return fmt.Sprintf("%v after %v", ErrTimeout, e.waited) }

func (timeoutError) Unwrap() []error { return []error{ErrTimeout, context.DeadlineExceeded} }
