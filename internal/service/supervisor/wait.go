package supervisor

import (
	"context"
	"errors"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/poll"
)

const (
	// idlePeriod is the time between looks at a queue that has announced no
	// change. The death of a process is a change that nobody announces.
	idlePeriod = 200 * time.Millisecond
	// stopPeriod is the time between looks for a request to stop, while a run is
	// in progress. Notifications are no guide then, since most are the run's own.
	stopPeriod = 25 * time.Millisecond
	// storeGrace is how long a supervisor that has been stopped still waits for
	// the store, to commit the end of its run.
	storeGrace = 5 * time.Second
)

// waitFor calls try until it reports true or fails. Unlike package poll, it never
// abandons a call that is under way, since that call may claim a run.
func (s Supervisor) waitFor(ctx context.Context, try func() (bool, error)) error {
	watchCtx, unwatch := context.WithCancel(ctx)
	defer unwatch()
	var wake chan struct{}
	for ctx.Err() == nil {
		if ok, err := try(); ok || err != nil {
			return err
		}
		// A file watch takes milliseconds to close, so it is started only when there is a wait.
		if wake == nil {
			wake = make(chan struct{}, 1)
			s.Queue.Notify(watchCtx, wake)
		}
		select {
		case <-wake:
		case <-time.After(idlePeriod):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// stopWhen calls stop with the cause once requested reports true, unless unwatch is called first.
func stopWhen(ctx context.Context, requested func(context.Context) (bool, error), stop context.CancelCauseFunc, cause lab.Stop) (unwatch func()) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err := poll.True(ctx, requested, poll.Every(stopPeriod))
		switch {
		case ctx.Err() != nil:
		case err != nil:
			stop(asStop(err))
		default:
			stop(cause)
		}
	}()
	return func() {
		cancel()
		<-ended
	}
}

// withStopCause returns a context that ends when its parent does, but always with
// a lab.Stop as its cause: the parent's own if it has one, and else the fallback.
func withStopCause(parent context.Context, fallback lab.Stop) (context.Context, context.CancelCauseFunc) {
	ctx, stop := context.WithCancelCause(context.WithoutCancel(parent))
	forget := context.AfterFunc(parent, func() {
		cause, ok := errors.AsType[lab.Stop](context.Cause(parent))
		if !ok {
			cause = fallback
		}
		stop(cause)
	})
	return ctx, func(cause error) {
		forget()
		stop(cause)
	}
}

// withGrace returns a context that ends storeGrace after its parent.
func withGrace(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	forget := context.AfterFunc(parent, func() { time.AfterFunc(storeGrace, cancel) })
	return ctx, func() {
		forget()
		cancel()
	}
}
