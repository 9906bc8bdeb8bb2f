// Package supervisor takes runs from a queue, gives them to a worker, and stores
// what the worker reports.
//
// A [Supervisor] carries out one run at a time: [Supervisor.Run] those of its
// caller, and [Supervisor.Serve] those that others have queued. The verdict is
// the worker's, and is stored as it comes. The supervisor gives a run a status
// only if the worker ends without one, so that every run ends, whatever becomes
// of its worker.
package supervisor

import (
	"context"
	"errors"

	"github.com/contentionlab/contentionlab/internal/service/queue"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// The reasons for stopping a worker. It reports the reason as its run's status and message.
var (
	errCallerStopped = lab.Stop{Status: lab.Cancelled, Message: "stopped before its end"}
	errCancelled     = lab.Stop{Status: lab.Cancelled, Message: "cancelled on request"}
	errDaemonStopped = lab.Stop{Status: lab.Cancelled, Message: "cancelled, because the daemon was stopped"}
)

// A Worker carries out runs. Package worker has the real one.
type Worker interface {
	// Execute passes a run's updates to commit, one at a time. It stops soon
	// after ctx ends, whose cause is then a [lab.Stop]. If it returns with no
	// final update, its error says why, and a lab.Stop also gives the status.
	Execute(ctx context.Context, run runs.Run, commit func(runs.Update) error) error
	// Reset frees whatever the worker keeps from one run for the next.
	Reset()
}

// A Supervisor gives the runs of a queue to a worker.
type Supervisor struct {
	Queue  *queue.Queue
	Worker Worker
	Events daemon.Events
	// Dashboard is as in daemon.Options. Only Serve uses it.
	Dashboard string

	// beforeUnregister lets a test act between a daemon's last look at the queue and its exit.
	beforeUnregister func()
}

// Run carries out runs that were added under the lease, as their turns come, and
// returns them as they ended. When ctx ends, those that are left are cancelled.
func (s Supervisor) Run(ctx context.Context, lease *queue.Lease, queued []runs.Run) ([]runs.Run, error) {
	storeCtx, release := withGrace(ctx)
	defer release()
	var ended []runs.Run
	for i, run := range queued {
		err := s.supervise(ctx, lease, run.ID)
		stopped := ctx.Err() != nil && (err == nil || errors.Is(err, ctx.Err()))
		if stopped {
			rest, err := s.cancelAll(storeCtx, queued[i:])
			return append(ended, rest...), err
		}
		if err != nil {
			return ended, err
		}
		run, err = s.reportEnded(storeCtx, run.ID)
		if err != nil {
			return ended, err
		}
		ended = append(ended, run)
	}
	return ended, nil
}

// cancelAll cancels those of the runs that have not ended, and returns them all as they ended.
func (s Supervisor) cancelAll(ctx context.Context, left []runs.Run) ([]runs.Run, error) {
	var ids []int64
	for _, run := range left {
		ids = append(ids, run.ID)
	}
	if err := s.Queue.Cancel(ctx, ids...); err != nil {
		return nil, err
	}
	var ended []runs.Run
	for _, id := range ids {
		run, err := s.reportEnded(ctx, id)
		if err != nil {
			return ended, err
		}
		ended = append(ended, run)
	}
	return ended, nil
}

// reportEnded reads a run that has ended, and passes it to the Ended event.
func (s Supervisor) reportEnded(ctx context.Context, id int64) (runs.Run, error) {
	run, err := s.Queue.Store().Get(ctx, id)
	if err == nil && s.Events.Ended != nil {
		s.Events.Ended(run)
	}
	return run, err
}

// supervise waits for a run's turn and carries it out, unless it is cancelled first.
// If ctx ends before the turn comes, the run stays queued.
func (s Supervisor) supervise(ctx context.Context, lease *queue.Lease, id int64) error {
	if err := s.WaitForTurn(ctx, id, lease.Claim); err != nil {
		return err
	}
	storeCtx, release := withGrace(ctx)
	defer release()
	run, err := s.Queue.Store().Get(storeCtx, id)
	if err != nil || run.Status != lab.Running {
		return err
	}
	if s.Events.Started != nil {
		s.Events.Started(run)
	}
	return s.execute(ctx, storeCtx, lease, run)
}

// WaitForTurn calls try, which is a lease's Claim or Ahead, until no run is ahead of the given one.
func (s Supervisor) WaitForTurn(ctx context.Context, id int64, try func(context.Context, int64) (ahead int64, err error)) error {
	reported := false
	return s.waitFor(ctx, func() (bool, error) {
		ahead, err := try(ctx, id)
		if ahead != 0 && !reported && s.Events.Waiting != nil {
			reported = true
			s.Events.Waiting(id, ahead)
		}
		return ahead == 0, err
	})
}

// execute runs the worker until ctx ends, and stores what comes of it until storeCtx does.
func (s Supervisor) execute(ctx, storeCtx context.Context, lease *queue.Lease, run runs.Run) error {
	ctx, stop := withStopCause(ctx, errCallerStopped)
	defer stop(nil)
	cancelRequested := func(ctx context.Context) (bool, error) { return s.Queue.CancelRequested(ctx, run.ID) }
	unwatch := stopWhen(ctx, cancelRequested, stop, errCancelled)
	defer unwatch()

	var hasVerdict bool
	var storeErr error
	workerErr := s.Worker.Execute(ctx, run, func(u runs.Update) error {
		storeErr = lease.Commit(storeCtx, run.ID, u)
		if storeErr != nil {
			return storeErr
		}
		hasVerdict = u.Final()
		if s.Events.Updated != nil {
			s.Events.Updated(run.ID, u)
		}
		return nil
	})
	switch {
	case hasVerdict:
		return nil
	case storeErr != nil:
		// This small commit may succeed where the last did not. If not, the run reads as interrupted.
		_ = lease.End(storeCtx, run.ID, lab.Stop{Status: lab.Errored, Message: storeErr.Error()})
		return storeErr
	case ctx.Err() != nil:
		// A worker that is slow to stop is killed, so its death is not the reason.
		return lease.End(storeCtx, run.ID, asStop(context.Cause(ctx)))
	}
	return lease.End(storeCtx, run.ID, asStop(workerErr))
}

// asStop returns the status and message of a run whose worker gave no verdict, for this reason.
func asStop(reason error) lab.Stop {
	if reason == nil {
		return lab.Stop{Status: lab.Errored, Message: "its worker ended without a result"}
	}
	if stop, ok := errors.AsType[lab.Stop](reason); ok {
		return stop
	}
	return lab.Stop{Status: lab.Errored, Message: reason.Error()}
}
