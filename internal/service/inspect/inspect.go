// Package inspect checks and explains scripts, without running or storing them.
//
// Loading a script executes its top level, which can hang or exhaust memory, so
// the work is done in a worker process. Each script is one job. A worker that
// dies therefore had exactly one script in hand, and the next gets a new worker.
package inspect

import (
	"context"

	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// Jobs returns the jobs that a program must pass to worker.Main to serve an Inspector.
func Jobs() []worker.Handler { return []worker.Handler{checkJob, explainJob} }

// An Inspector takes scripts one at a time. It keeps its worker between them
// where it can, because starting one costs more than explaining a litmus test.
type Inspector struct {
	worker *worker.Worker
	print  func(lines ...string)
}

// New returns an Inspector whose workers are processes of a lab binary.
// What the scripts print goes to printLines.
func New(program string, printLines func(lines ...string)) *Inspector {
	return &Inspector{worker: worker.New(worker.Config{Program: program}), print: printLines}
}

// Close ends the worker.
func (in *Inspector) Close() { in.worker.Reset() }

// call does a job on the script in a file. Its error names that file.
func call[In, Out any](ctx context.Context, in *Inspector, job worker.Job[In, Out], file string, input In) (Out, error) {
	output, err := job.Call(ctx, in.worker, input, func(update runs.Update) error {
		in.print(update.Log...)
		return nil
	})
	if err != nil {
		return output, worker.Blame(file, err)
	}
	return output, nil
}
