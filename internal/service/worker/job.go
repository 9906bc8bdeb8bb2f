// Package worker executes script text, in a process of its own or in the caller's.
//
// A [Job] is the same code either way. A worker process never opens the store:
// it reads jobs on standard input and writes updates to standard output,
// so its threads make no cgo calls and its death can tear no transaction.
package worker

import (
	"context"
	"encoding/json"

	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
)

// A Job is something to do with scripts. In and Out travel as JSON.
type Job[In, Out any] struct {
	Name string
	Do   func(ctx context.Context, s *Session, in In) (Out, error)
}

// A Handler is a Job of any types, as Main takes it.
type Handler interface {
	name() string
	handle(ctx context.Context, s *Session, in json.RawMessage) (json.RawMessage, error)
}

// Call does the job. What its scripts print, record and find goes to commit,
// one update at a time; they wait if it falls behind. An error from commit stops the job.
func (j Job[In, Out]) Call(ctx context.Context, r Runner, in In, commit func(runs.Update) error) (out Out, err error) {
	if r.Program != "" {
		err = r.callProcess(ctx, j.Name, in, &out, commit)
		return out, err
	}
	s := &Session{funcs: r.Funcs}
	err = s.relay(ctx, commit, func(ctx context.Context) (err error) {
		out, err = j.Do(ctx, s, in)
		return err
	})
	return out, err
}

func (j Job[In, Out]) name() string { return j.Name }

func (j Job[In, Out]) handle(ctx context.Context, s *Session, text json.RawMessage) (json.RawMessage, error) {
	var in In
	if err := json.Unmarshal(text, &in); err != nil {
		return nil, err
	}
	out, err := j.Do(ctx, s, in)
	if err != nil {
		return nil, err
	}
	return json.Marshal(out)
}

// A Session is a job's way to scripts.
type Session struct {
	funcs   map[string]scripting.Func
	process bool // this process exists for the job alone
	out     *outbox
}

// Load loads a script whose output goes to the job's caller.
func (s *Session) Load(ctx context.Context, req runs.Request) ([]*scripting.Workload, error) {
	return scripting.Load(ctx, req, scripting.Options{Funcs: s.funcs, Print: s.out.print, Record: s.out.record})
}

// relay calls do, and passes all that it puts in the session's outbox to commit.
func (s *Session) relay(ctx context.Context, commit func(runs.Update) error, do func(ctx context.Context) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s.out = newOutbox(stop)
	sent := make(chan error, 1)
	go func() { sent <- s.out.send(commit) }()
	err := do(ctx)
	s.out.close()
	if fault := <-sent; fault != nil {
		return fault
	}
	return err
}
