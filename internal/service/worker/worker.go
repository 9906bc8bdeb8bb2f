// Package worker executes scripts, in a process of its own or in the caller's.
//
// A [Job] is the same code either way. A worker process never opens the store:
// it reads jobs on standard input and writes updates to standard output, so its
// threads make no cgo calls and its death can tear no transaction.
//
// Starting a process and loading a script each cost more than a small run does,
// so a [Worker] keeps both from one job to the next where that is safe. This is
// what makes the time for a suite linear in its length.
package worker

import (
	"context"
	"time"

	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
	"github.com/contentionlab/contentionlab/scripting"
)

// briefJob is the longest that a job may have taken for its process to go on to
// another script. In that time a script cannot leave enough garbage to matter.
const briefJob = 50 * time.Millisecond

// A Config says where a worker does its jobs.
type Config struct {
	// Program is the lab binary that worker processes run. If it is empty, jobs
	// are done in this process.
	Program string
	Funcs   map[string]scripting.Func // for jobs done in this process
}

// A Worker does one job at a time. It is not safe for concurrent use.
type Worker struct {
	config Config

	// At most one of these two is set: the one that did the last job, if that succeeded.
	process *process
	session *Session

	lastRequest  *runs.Request // whose script the last job loaded, if that is known
	lastWasBrief bool
}

// New returns a worker, which starts no process before its first job. Call Reset when done with it.
func New(config Config) *Worker { return &Worker{config: config} }

// Reset ends the worker's process and forgets its script, so that the next job starts afresh.
func (w *Worker) Reset() {
	if w.process != nil {
		w.process.end()
	}
	*w = Worker{config: w.config}
}

// Describe loads a script and outlines its workloads. What its top level prints goes to commit.
func (w *Worker) Describe(ctx context.Context, req runs.Request, commit func(runs.Update) error) ([]Outline, error) {
	return describeJob.call(ctx, w, &req, req, commit)
}

// Execute carries out a run. If it returns no error, its last update was final.
func (w *Worker) Execute(ctx context.Context, run runs.Run, commit func(runs.Update) error) error {
	return w.execute(ctx, run, nil, commit)
}

// TakeTurn is Execute for one turn of a comparison.
func (w *Worker) TakeTurn(ctx context.Context, run runs.Run, turn scaling.Turn, commit func(runs.Update) error) error {
	return w.execute(ctx, run, &turn, commit)
}

func (w *Worker) execute(ctx context.Context, run runs.Run, turn *scaling.Turn, commit func(runs.Update) error) error {
	in := executeInput{Run: run, Turn: turn, SameScript: w.hasLoaded(&run.Request)}
	if in.SameScript {
		in.Run.Script = ""
	}
	clean, err := executeJob.call(ctx, w, &run.Request, in, commit)
	if !clean {
		w.Reset()
	}
	return err
}

// hasLoaded reports whether the last job loaded the request's script. The request is nil if it is not known.
func (w *Worker) hasLoaded(req *runs.Request) bool {
	return req != nil && w.lastRequest != nil && sameScript(*req, *w.lastRequest)
}
