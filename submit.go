package contentionlab

import (
	"context"
	"runtime"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// keptLines is how many of the last lines that a script printed go with its ScriptError.
const keptLines = 100

// A ScriptError says why a script does not load. It matches runs.ErrScript.
type ScriptError struct {
	Message string   // file, line and the way out
	Log     []string // the last lines that its top level printed
}

// Error returns the message.
func (e *ScriptError) Error() string { return e.Message }

// Is reports whether target is runs.ErrScript.
func (e *ScriptError) Is(target error) bool { return target == runs.ErrScript }

// draft loads scripts, and returns a run, not yet stored, for each of their workloads.
func draft(ctx context.Context, runner worker.Runner, requests []runs.Request) ([]runs.Run, error) {
	machine := runs.Machine{
		CPUModel: cpu.Model(), CPUs: cpu.Usable(), CPUSet: cpu.Set(),
		OS: runtime.GOOS, Arch: runtime.GOARCH, GoVersion: runtime.Version(),
	}
	var drafts []runs.Run
	for _, req := range requests {
		outlines, err := describe(ctx, runner, req)
		if err != nil {
			return nil, err
		}
		for i, o := range outlines {
			req.Index = i
			result := lab.Result{Name: o.Name, Mode: o.Mode, OutcomeFields: o.OutcomeFields}
			drafts = append(drafts, runs.Run{Result: result, Request: req, Machine: machine})
		}
	}
	return drafts, nil
}

// describe shows what the top level prints only if it fails: each run executes it again, into its own log.
func describe(ctx context.Context, runner worker.Runner, req runs.Request) ([]worker.Outline, error) {
	var log []string
	outlines, err := worker.Describe.Call(ctx, runner, req, func(u runs.Update) error {
		log = append(log, u.Log...)
		log = log[max(0, len(log)-keptLines):]
		return nil
	})
	switch {
	case err == nil:
		return outlines, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, &ScriptError{Message: worker.Blame(req.File, err).Error(), Log: log}
}
