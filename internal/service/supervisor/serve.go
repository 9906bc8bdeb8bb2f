package supervisor

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/contentionlab/contentionlab/internal/service/queue"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// These errors end one term of service, and are no failure.
var (
	errIdle          = errors.New("the queue has been empty for the idle time")
	errStopRequested = errors.New("another process asked the daemon to stop")
)

// Serve makes the caller the store's daemon, and calls ready, if it is not nil.
// It carries out queued runs, oldest first, until ctx ends or the daemon is asked
// to stop. A run in progress is then cancelled, and the rest stay queued. If idle
// is not zero, Serve also returns once the queue has been empty for so long.
func (s Supervisor) Serve(ctx context.Context, idle time.Duration, ready func()) error {
	err := s.serveTerm(ctx, idle, ready)
	// A submitter commits its runs before it looks for a daemon. If it saw this
	// one just before the end of its term, it started no other, and its runs show now.
	for errors.Is(err, errIdle) {
		id, _, nextErr := s.Queue.Next(ctx)
		if id == 0 {
			return nextErr
		}
		err = s.serveTerm(ctx, idle, nil)
		if errors.Is(err, daemon.ErrServed) {
			return nil
		}
	}
	return err
}

// serveTerm registers as the daemon, serves, and unregisters.
func (s Supervisor) serveTerm(ctx context.Context, idle time.Duration, ready func()) error {
	self := queue.DaemonInfo{PID: os.Getpid(), Since: time.Now(), Dashboard: s.Dashboard}
	unregister, err := s.Queue.RegisterDaemon(ctx, self)
	if err != nil {
		return err
	}
	defer unregister()
	if s.beforeUnregister != nil {
		defer s.beforeUnregister()
	}
	if ready != nil {
		ready()
	}
	err = s.takeRuns(ctx, self, idle)
	if errors.Is(err, errStopRequested) || errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// takeRuns carries out one run after another, and returns why it stopped.
func (s Supervisor) takeRuns(ctx context.Context, self queue.DaemonInfo, idle time.Duration) error {
	ctx, stop := withStopCause(ctx, errDaemonStopped)
	defer stop(nil)
	defer s.Worker.Reset()
	// The info file is also gone if the store has been deleted, and another's if it was then made anew.
	stopRequested := func(context.Context) (bool, error) {
		current, serving, err := s.Queue.Daemon()
		return !serving || !current.Since.Equal(self.Since), err
	}
	var lastGroup string
	for {
		id, group, err := s.waitForRun(ctx, idle, stopRequested)
		if err != nil {
			return err
		}
		// Groups come from different submitters, so they share no worker.
		if group != lastGroup {
			s.Worker.Reset()
			lastGroup = group
		}
		unwatch := stopWhen(ctx, stopRequested, stop, errDaemonStopped)
		err = s.takeRun(ctx, id)
		unwatch()
		if err != nil {
			return err
		}
	}
}

// waitForRun returns the next run for the daemon, once there is one.
func (s Supervisor) waitForRun(ctx context.Context, idle time.Duration, stopRequested func(context.Context) (bool, error)) (id int64, group string, err error) {
	began := time.Now()
	err = s.waitFor(ctx, func() (bool, error) {
		requested, err := stopRequested(ctx)
		if err != nil {
			return false, err
		}
		if requested {
			return false, errStopRequested
		}
		id, group, err = s.Queue.Next(ctx)
		if id != 0 || err != nil {
			return true, err
		}
		s.Worker.Reset()
		// A foreground run that was killed has left its commits unflushed.
		s.Queue.Flush(ctx)
		if idle > 0 && time.Since(began) > idle {
			return false, errIdle
		}
		return false, nil
	})
	return id, group, err
}

// takeRun carries out one run under a lease of its own, so that a run whose end
// could not be stored reads as interrupted while the daemon lives on.
func (s Supervisor) takeRun(ctx context.Context, id int64) error {
	lease, err := s.Queue.Lease(ctx)
	if err != nil {
		return err
	}
	storeErr := s.supervise(ctx, lease, id)
	lease.Release()

	storeCtx, release := withGrace(ctx)
	defer release()
	run, err := s.Queue.Store().Get(storeCtx, id)
	switch {
	case errors.Is(err, runs.ErrNotFound):
		return nil // it was cancelled and pruned in the meantime
	case err != nil:
		return err
	case !run.Status.Done():
		return storeErr // it could not even be claimed, so the next one could not be either
	case storeErr != nil:
		run.Message = storeErr.Error() // the store may have been unable to take the reason
	}
	if s.Events.Ended != nil {
		s.Events.Ended(run)
	}
	return nil
}
