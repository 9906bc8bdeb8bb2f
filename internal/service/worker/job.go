package worker

import (
	"context"
	"encoding/json"
	"time"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// A Job is something to do with scripts. In and Out travel as JSON. An error
// from Do should name the script that it is about, as those of Session.Load do.
type Job[In, Out any] struct {
	Name string
	Do   func(ctx context.Context, s *Session, in In) (Out, error)
}

// A Handler is a Job of any types, as Main takes it.
type Handler interface {
	name() string
	handle(ctx context.Context, s *Session, in json.RawMessage) (json.RawMessage, error)
}

// Call has the worker do the job. What its scripts print, record and find goes to
// commit, one update at a time, and they wait if it falls behind. An error from
// commit stops the job.
func (j Job[In, Out]) Call(ctx context.Context, w *Worker, in In, commit func(runs.Update) error) (Out, error) {
	return j.call(ctx, w, nil, in, commit)
}

// call is Call for a job that is known to load the script of req, unless that is nil.
func (j Job[In, Out]) call(ctx context.Context, w *Worker, req *runs.Request, in In, commit func(runs.Update) error) (Out, error) {
	if !w.lastWasBrief && !w.hasLoaded(req) {
		w.Reset()
	}
	do := j.doInProcess
	if w.config.Program == "" {
		do = j.doHere
	}
	began := time.Now()
	out, err := do(ctx, w, in, commit)
	w.lastRequest = req
	w.lastWasBrief = time.Since(began) < briefJob
	if err != nil || ctx.Err() != nil {
		w.Reset()
	}
	return out, err
}

// doHere does the job in the caller's process.
func (j Job[In, Out]) doHere(ctx context.Context, w *Worker, in In, commit func(runs.Update) error) (out Out, err error) {
	if w.session == nil {
		w.session = &Session{funcs: w.config.Funcs}
	}
	err = w.session.runJob(ctx, commit, func(ctx context.Context) error {
		out, err = j.Do(ctx, w.session, in)
		return err
	})
	return out, err
}

// doInProcess does the job in a worker process.
func (j Job[In, Out]) doInProcess(ctx context.Context, w *Worker, in In, commit func(runs.Update) error) (out Out, err error) {
	input, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	if w.process == nil {
		w.process, err = startProcess(w.config.Program)
		if err != nil {
			return out, err
		}
	}
	output, err := w.process.call(ctx, instruction{Job: j.Name, In: input}, commit)
	if w.process.stopped {
		w.Reset()
	}
	if err != nil {
		return out, err
	}
	err = json.Unmarshal(output, &out)
	return out, err
}

func (j Job[In, Out]) name() string { return j.Name }

// handle is the worker process's side of doInProcess.
func (j Job[In, Out]) handle(ctx context.Context, s *Session, input json.RawMessage) (json.RawMessage, error) {
	var in In
	if err := json.Unmarshal(input, &in); err != nil {
		return nil, err
	}
	out, err := j.Do(ctx, s, in)
	if err != nil {
		return nil, err
	}
	return json.Marshal(out)
}
