package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
	"github.com/contentionlab/contentionlab/scripting"
)

// An Outline describes a workload that loads.
type Outline struct {
	Name          string   `json:"name"`
	Mode          lab.Mode `json:"mode"`
	Threads       []int    `json:"threads"` // in each set
	OutcomeFields []string `json:"outcome_fields"`
	Notes         []string `json:"notes,omitempty"`
}

// Describe loads a script and outlines its workloads.
var Describe = Job[runs.Request, []Outline]{Name: "describe", Do: describe}

// Execute carries out a run. If it returns no error, its last update was final.
var Execute = Job[runs.Run, struct{}]{Name: "execute", Do: execute}

func describe(ctx context.Context, s *Session, req runs.Request) ([]Outline, error) {
	if set := req.Settings; min(set.Cycles, int64(set.CPUs)) < 0 || min(set.Duration, set.Stall, set.Timeout) < 0 {
		return nil, errors.New("the settings cycles, duration, cpus, stall and timeout cannot be negative; 0 keeps the default")
	}
	if timeout := req.Settings.Timeout; timeout > 0 {
		// A very short timeout is for the run to pass, and no reason to refuse its script.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, max(timeout, time.Second),
			fmt.Errorf("the top level did not return within the timeout of %v; look for an endless loop, or raise --timeout", timeout))
		defer cancel()
	}
	workloads, err := s.Load(ctx, req)
	if err != nil {
		return nil, err
	}
	outlines := make([]Outline, len(workloads))
	for i, w := range workloads {
		o := w.Outline()
		outlines[i] = Outline{Name: o.Name, Mode: o.Mode, Threads: o.Threads, OutcomeFields: append([]string{}, o.OutcomeFields...), Notes: o.Notes}
	}
	return outlines, nil
}

func execute(ctx context.Context, s *Session, run runs.Run) (none struct{}, err error) {
	cpus := min(run.Machine.CPUs, cmp.Or(run.Settings.CPUs, run.Machine.CPUs))
	if s.process {
		// The daemon's starter may have had other CPUs than the run's submitter.
		if err := cpu.Confine(run.Machine.CPUSet, cpus); err != nil {
			return none, err
		}
	}
	workloads, err := s.Load(ctx, run.Request)
	if err != nil {
		return none, err
	}
	if run.Index >= len(workloads) {
		return none, fmt.Errorf("%s returned fewer workloads than when it was submitted; its top level must give the same list each time", run.File)
	}
	result, err := workloads[run.Index].RunWith(ctx, scripting.RunOptions{Progress: s.out.checkpoint, CPUs: cpus})
	if !result.Status.Done() || result.Status == "" {
		return none, err
	}
	result.Message = cut(result.Message)
	final := runs.Update{Result: &result}
	if run.Settings.PoolSize && result.Status == lab.Passed {
		final.RecommendedThreads = scaling.Recommend(result.Sets).Threads
	}
	s.out.finish(final)
	return none, nil
}
