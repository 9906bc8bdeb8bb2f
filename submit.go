package contentionlab

import (
	"cmp"
	"context"
	"fmt"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/database"
	"github.com/contentionlab/contentionlab/internal/service/queue"
	"github.com/contentionlab/contentionlab/internal/service/supervisor"
	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// maxErrorLog is how many of the last lines that a script printed go with its ScriptError.
const maxErrorLog = 100

// maxRunsOfScript bounds a sweep of a large suite, whose runs are all in memory until they are stored.
const maxRunsOfScript = 100_000

// A ScriptError says why a script does not load. It matches runs.ErrScript.
type ScriptError struct {
	Message string   // with the file, the line and a remedy
	Log     []string // the last lines that its top level printed
}

// Error returns the message.
func (e *ScriptError) Error() string { return e.Message }

// Is reports whether target is runs.ErrScript.
func (e *ScriptError) Is(target error) bool { return target == runs.ErrScript }

// Submit loads the scripts and queues a run for each of their workloads, and in a
// sweep for each combination of parameters. The runs form one group, for whoever
// serves the store. If a script does not load or a sweep is refused, the error is a
// *ScriptError and nothing is stored.
func (l *Lab) Submit(ctx context.Context, requests ...runs.Request) ([]runs.Run, error) {
	marker := l.beginSubmission(ctx)
	defer marker.Close()
	w := worker.New(l.workers)
	defer w.Reset()
	drafts, err := draftRuns(ctx, w, requests)
	if err != nil {
		return nil, err
	}
	queued, err := l.queue.Add(ctx, drafts...)
	if err != nil {
		return nil, err
	}
	marker.Stored()
	return queued, nil
}

// Run is Submit for runs that the caller carries out itself, as their turns
// come. It needs no daemon, and returns the runs as they ended: a verdict is
// no error, and nor is the cancellation of runs that were stored.
func (l *Lab) Run(ctx context.Context, events daemon.Events, requests ...runs.Request) ([]runs.Run, error) {
	marker := l.beginSubmission(ctx)
	defer marker.Close()
	// The worker that loads a script also carries out its runs.
	w := worker.New(l.workers)
	defer w.Reset()
	drafts, err := draftRuns(ctx, w, requests)
	if err != nil {
		return nil, err
	}
	lease, err := l.queue.Lease(ctx)
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	queued, err := lease.Add(ctx, drafts...)
	if err != nil {
		return nil, err
	}
	marker.Stored()
	if events.Queued != nil {
		events.Queued(queued)
	}
	return supervisor.Supervisor{Queue: l.queue, Worker: w, Events: events}.Run(ctx, lease, queued)
}

// Announce tells polls that a submission has begun, so that they wait for its runs
// and do not answer for earlier ones. Submit and Run do this themselves; Announce
// is for a caller that first has to read its scripts, which may be slow or fail.
// If neither follows before Close, the submission counts as refused.
func (l *Lab) Announce(ctx context.Context) {
	l.announced.Swap(l.queue.MarkSubmission(ctx)).Close()
}

// beginSubmission returns the marker that Announce made, or else a new one.
func (l *Lab) beginSubmission(ctx context.Context) *database.Marker {
	marker := l.announced.Swap(nil)
	if marker == nil {
		marker = l.queue.MarkSubmission(ctx)
	}
	return marker
}

// draftRuns loads scripts, and returns a run, not yet stored, for each of their workloads.
func draftRuns(ctx context.Context, w *worker.Worker, requests []runs.Request) ([]runs.Run, error) {
	// All sweeps are checked before any script is loaded, so that one which is too large is refused at once.
	sweeps := make([][]runs.Request, len(requests))
	for i, req := range requests {
		req.Kind = cmp.Or(req.Kind, runs.Lua)
		var err error
		sweeps[i], err = req.Combinations()
		if err != nil {
			return nil, &ScriptError{Message: err.Error()}
		}
	}

	machine := queue.ThisMachine()
	var drafts []runs.Run
	for _, combinations := range sweeps {
		for _, req := range combinations {
			outlines, err := describe(ctx, w, req)
			if err != nil {
				return nil, err
			}
			if len(req.Swept) > 0 && len(outlines)*len(combinations) > maxRunsOfScript {
				return nil, tooManyRuns(req.File, len(outlines), len(combinations))
			}
			for _, outline := range outlines {
				drafts = append(drafts, draftRun(req, outline, machine))
			}
		}
	}
	return drafts, nil
}

func draftRun(req runs.Request, outline worker.Outline, machine runs.Machine) runs.Run {
	req.Index = outline.Index
	req.InSuite = outline.InSuite
	return runs.Run{
		Result:    lab.Result{Name: outline.Name, Mode: outline.Mode, OutcomeFields: outline.OutcomeFields},
		KeyFormat: outline.KeyFormat,
		Request:   req,
		Machine:   machine,
	}
}

func tooManyRuns(file string, workloads, combinations int) error {
	return &ScriptError{Message: fmt.Sprintf("%s: %s times %s is past the limit of %s runs; choose workloads with --only, or try fewer values",
		file, display.Plural(workloads, "workload"), display.Plural(combinations, "combination"), display.Count(maxRunsOfScript))}
}

// describe loads a script. It returns what the top level prints only with an
// error: otherwise those lines go to the log of each run.
func describe(ctx context.Context, w *worker.Worker, req runs.Request) ([]worker.Outline, error) {
	// A request may come from the HTTP API, which must never start Go code.
	if req.Kind != runs.Lua || req.Package != "" {
		return nil, &ScriptError{Message: fmt.Sprintf("only a script can be submitted: its kind is %q, and it has no package", runs.Lua)}
	}
	var log []string
	outlines, err := w.Describe(ctx, req, func(u runs.Update) error {
		log = append(log, u.Log...)
		log = log[max(0, len(log)-maxErrorLog):]
		return nil
	})
	switch {
	case err == nil:
		return outlines, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	message := worker.Blame(req.File, err).Error()
	if len(req.Swept) > 0 {
		message += "\nThe sweep had reached " + req.Combination() + "."
	}
	return nil, &ScriptError{Message: message, Log: log}
}
