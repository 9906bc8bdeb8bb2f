// Package daemon takes runs from a queue and supervises their workers.
//
// A [Supervisor] carries out one run at a time: [Supervisor.Run] those of its
// caller, and [Supervisor.Serve] those that others have queued. It alone
// writes a run's results, so whatever becomes of the worker, the run ends with
// a status and keeps its last checkpoint.
package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/poll"
	"github.com/contentionlab/contentionlab/lab/runs"
)

const (
	// idlePeriod is the time between looks at a queue that has announced no change.
	idlePeriod = 200 * time.Millisecond
	// stopPeriod is the time between looks for a request to stop, while a run
	// is in progress. Changes are no guide then: most are the run's own.
	stopPeriod = 25 * time.Millisecond
	// lastCommit is how long a supervisor that has been stopped waits to store a run's end.
	lastCommit = 5 * time.Second
)

// A Queue holds runs. The methods are those of the store package's Store.
type Queue interface {
	Lease(ctx context.Context) (owner string, release func(), err error)
	Add(ctx context.Context, owner string, drafts ...runs.Run) ([]runs.Run, error)
	Next(ctx context.Context) (id int64, err error)
	Claim(ctx context.Context, id int64, owner string) (ahead int64, err error)
	Get(ctx context.Context, id int64) (runs.Run, error)
	Commit(ctx context.Context, id int64, owner string, u runs.Update) error
	End(ctx context.Context, id int64, owner string, status lab.Status, message string) error
	Cancel(ctx context.Context, ids ...int64) error
	Cancelling(ctx context.Context, id int64) (bool, error)
	Notify(ctx context.Context, wake chan<- struct{})
	Enlist(ctx context.Context, info Info) (resign func(), err error)
	Daemon() (info Info, serving bool, err error)
}

// A Worker carries out a run, and passes its updates to commit, one at a time.
// It stops soon after ctx ends. If it returns with no final update, its error
// says why; a [lab.Stop] also gives the status.
type Worker func(ctx context.Context, run runs.Run, commit func(runs.Update) error) error

// Events tell of runs as they go. Each may be nil, and none tells of anything that is not yet stored.
type Events struct {
	Waiting func(id, ahead int64) // the run must wait for another
	Started func(run runs.Run)
	Updated func(id int64, u runs.Update)
	Ended   func(run runs.Run)
}

// A Supervisor gives the runs of a queue to a worker.
type Supervisor struct {
	Queue  Queue
	Worker Worker

	events Events
}

// Run queues the runs as its own, carries them out as their turns come, and
// returns them as they ended. When ctx ends, those that are left are cancelled.
func (s Supervisor) Run(ctx context.Context, events Events, drafts ...runs.Run) ([]runs.Run, error) {
	s.events = events
	owner, release, err := s.Queue.Lease(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	queued, err := s.Queue.Add(ctx, owner, drafts...)
	if err != nil {
		return nil, err
	}
	ids := make([]int64, len(queued))
	for i, run := range queued {
		ids[i] = run.ID
	}
	finish, done := outlast(ctx)
	defer done()
	var ended []runs.Run
	for i, id := range ids {
		if err = s.supervise(ctx, id, owner); ctx.Err() != nil && (err == nil || errors.Is(err, ctx.Err())) {
			break
		}
		if err == nil {
			ended, err = s.collect(finish, ended, ids[i:i+1])
		}
		if err != nil {
			return ended, err
		}
	}
	if left := ids[len(ended):]; len(left) > 0 {
		if err := s.Queue.Cancel(finish, left...); err != nil {
			return ended, err
		}
		return s.collect(finish, ended, left)
	}
	return ended, nil
}

// collect appends runs that have ended, and tells of each.
func (s Supervisor) collect(ctx context.Context, ended []runs.Run, ids []int64) ([]runs.Run, error) {
	for _, id := range ids {
		run, err := s.Queue.Get(ctx, id)
		if err != nil {
			return ended, err
		}
		ended = append(ended, run)
		if s.events.Ended != nil {
			s.events.Ended(run)
		}
	}
	return ended, nil
}

// supervise waits for a run's turn and carries it out, unless it is cancelled first.
// If ctx ends before the turn comes, the run stays queued.
func (s Supervisor) supervise(ctx context.Context, id int64, owner string) error {
	if err := s.claim(ctx, id, owner); err != nil {
		return err
	}
	finish, done := outlast(ctx)
	defer done()
	run, err := s.Queue.Get(finish, id)
	if err != nil || run.Status != lab.Running {
		return err
	}
	if s.events.Started != nil {
		s.events.Started(run)
	}
	return s.work(ctx, finish, run, owner)
}

func (s Supervisor) claim(ctx context.Context, id int64, owner string) error {
	told := s.events.Waiting == nil
	return s.await(ctx, func() (bool, error) {
		ahead, err := s.Queue.Claim(ctx, id, owner)
		if ahead != 0 && !told {
			told = true
			s.events.Waiting(id, ahead)
		}
		return ahead == 0, err
	})
}

// await calls try until it reports true or fails. Unlike package poll it never
// leaves a call behind, since one may claim a run.
func (s Supervisor) await(ctx context.Context, try func() (bool, error)) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	var wake chan struct{}
	for ctx.Err() == nil {
		if ok, err := try(); ok || err != nil {
			return err
		}
		if wake == nil { // a watch takes milliseconds to close, so only a wait has one
			wake = make(chan struct{}, 1)
			s.Queue.Notify(watching, wake)
		}
		select {
		case <-wake:
		case <-time.After(idlePeriod):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// work runs the worker until ctx ends, and stores what comes of it until finish does.
func (s Supervisor) work(ctx, finish context.Context, run runs.Run, owner string) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer watch(ctx, stop, func(ctx context.Context) (bool, error) { return s.Queue.Cancelling(ctx, run.ID) },
		lab.Stop{Status: lab.Cancelled, Message: "cancelled on request"})()

	var final bool
	var fault error
	err := s.Worker(ctx, run, func(u runs.Update) error {
		if u.Final() && u.Result.Status == lab.Cancelled && ctx.Err() != nil {
			end := ending(ctx, nil) // a worker process is not told why
			u.Result.Status, u.Result.Message = end.Status, end.Message
		}
		if fault = s.Queue.Commit(finish, run.ID, owner, u); fault != nil {
			return fault
		}
		final = u.Final()
		if s.events.Updated != nil {
			s.events.Updated(run.ID, u)
		}
		return nil
	})
	switch {
	case final:
		return nil
	case fault != nil:
		// This small commit may succeed where the last did not. If not, the run reads as interrupted.
		_ = s.Queue.End(finish, run.ID, owner, lab.Errored, fault.Error())
		return fault
	}
	end := ending(ctx, err)
	return s.Queue.End(finish, run.ID, owner, end.Status, end.Message)
}

// ending says how a run ends whose worker returned err and no verdict.
func ending(ctx context.Context, err error) lab.Stop {
	if ctx.Err() != nil {
		if end, ok := errors.AsType[lab.Stop](context.Cause(ctx)); ok {
			return end
		}
		return lab.Stop{Status: lab.Cancelled, Message: "stopped before its end"}
	}
	if end, ok := errors.AsType[lab.Stop](err); ok {
		return end
	}
	if err == nil {
		err = errors.New("its worker ended without a result")
	}
	return lab.Stop{Status: lab.Errored, Message: err.Error()}
}

// watch calls stop with cause once asked reports true, until the function that it returns is called.
func watch(ctx context.Context, stop context.CancelCauseFunc, asked func(context.Context) (bool, error), cause error) (unwatch func()) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		switch err := poll.True(ctx, asked, poll.Every(stopPeriod)); {
		case ctx.Err() != nil:
		case err != nil:
			stop(lab.Stop{Status: lab.Errored, Message: err.Error()})
		default:
			stop(cause)
		}
	}()
	return func() {
		cancel()
		<-ended
	}
}

// outlast returns a context that ends a little after ctx, for storing what a stopped run has found.
func outlast(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(lastCommit, cancel) })
	return longer, func() {
		forget()
		cancel()
	}
}
