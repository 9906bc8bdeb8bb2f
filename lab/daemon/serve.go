package daemon

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// ErrServed is wrapped by the error of a second daemon on one queue.
var ErrServed = errors.New("another daemon already serves")

var (
	errIdle    = errors.New("idle")
	errStopped = lab.Stop{Status: lab.Cancelled, Message: "cancelled, because the daemon was stopped"}
)

// Info describes a daemon to others.
type Info struct {
	PID   int       `json:"pid,omitempty"`
	Since time.Time `json:"since,omitzero"`
}

// Options adjust Serve.
type Options struct {
	// Idle, if not zero, ends the service once the queue has been empty for so long.
	Idle time.Duration
	// Ready, if set, is called once the caller is the queue's daemon.
	Ready  func()
	Events Events
}

// Serve carries out queued runs, oldest first, until ctx ends or the daemon is
// asked to stop. A run in progress is then cancelled, and the rest stay queued.
func (s Supervisor) Serve(ctx context.Context, opts Options) error {
	s.events = opts.Events
	for again := false; ; again = true {
		info := Info{PID: os.Getpid(), Since: time.Now()}
		resign, err := s.Queue.Enlist(ctx, info)
		if again && errors.Is(err, ErrServed) {
			return nil
		}
		if err != nil {
			return err
		}
		if !again && opts.Ready != nil {
			opts.Ready()
		}
		err = s.serve(ctx, info, opts.Idle)
		resign()
		if !errors.Is(err, errIdle) {
			return err
		}
		// A submitter commits before it looks for a daemon. If it saw this one, its run shows now.
		if id, err := s.Queue.Next(ctx); id == 0 {
			return err
		}
	}
}

func (s Supervisor) serve(parent context.Context, info Info, idle time.Duration) error {
	ctx, stop := context.WithCancelCause(context.WithoutCancel(parent))
	defer stop(nil)
	defer context.AfterFunc(parent, func() { stop(errStopped) })()
	dismissed := func(context.Context) (bool, error) {
		current, serving, err := s.Queue.Daemon()
		return !serving || !current.Since.Equal(info.Since), err
	}
	for {
		id, err := s.next(ctx, idle, dismissed)
		if id != 0 {
			unwatch := watch(ctx, stop, dismissed, errStopped)
			err = s.take(ctx, id)
			unwatch()
		}
		if id == 0 || err != nil || ctx.Err() != nil {
			if errors.Is(err, context.Canceled) {
				return nil
			}
			return err
		}
	}
}

// next waits for a run to take. It returns 0 if the daemon is to stop instead.
func (s Supervisor) next(ctx context.Context, idle time.Duration, dismissed func(context.Context) (bool, error)) (id int64, err error) {
	began := time.Now()
	err = s.await(ctx, func() (bool, error) {
		gone, err := dismissed(ctx)
		if gone || err != nil {
			return true, err
		}
		if id, err = s.Queue.Next(ctx); id == 0 && err == nil && idle > 0 && time.Since(began) > idle {
			return true, errIdle
		}
		return id != 0, err
	})
	return id, err
}

// take carries out one run under a lease of its own, so that a run whose end
// could not be stored reads as interrupted while the daemon lives on.
func (s Supervisor) take(ctx context.Context, id int64) error {
	owner, release, err := s.Queue.Lease(ctx)
	if err != nil {
		return err
	}
	fault := s.supervise(ctx, id, owner)
	release()
	finish, done := outlast(ctx)
	defer done()
	run, err := s.Queue.Get(finish, id)
	switch {
	case errors.Is(err, runs.ErrNotFound): // cancelled and pruned in the meantime
		return nil
	case err != nil:
		return err
	case !run.Status.Done(): // it could not even be claimed, and nor could the next
		return fault
	case fault != nil: // the store may not have been able to take the reason
		run.Message = fault.Error()
	}
	if s.events.Ended != nil {
		s.events.Ended(run)
	}
	return nil
}
