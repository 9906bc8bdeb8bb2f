package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
	"github.com/contentionlab/contentionlab/scripting"
)

// minLoadTimeout is the least time that a top level gets. A shorter timeout is
// meant for the run, and is no reason to refuse its script.
const minLoadTimeout = time.Second

// maxLeftover is how much the runs of a suite may add to the heap before the next
// one starts afresh. What they leave counts against its memory limit of 1 GiB.
const maxLeftover = 64 << 20

// The jobs that every worker knows.
var (
	describeJob = Job[runs.Request, []Outline]{Name: "describe", Do: func(ctx context.Context, s *Session, req runs.Request) ([]Outline, error) {
		return s.Describe(ctx, req)
	}}
	executeJob = Job[executeInput, bool]{Name: "execute", Do: execute}
)

// An Outline describes a workload that loads.
type Outline struct {
	Name          string          `json:"name"`
	Index         int             `json:"index,omitempty"` // as in runs.Request
	InSuite       bool            `json:"in_suite,omitempty"`
	Mode          lab.Mode        `json:"mode"`
	Threads       []int           `json:"threads"` // in each set
	OutcomeFields []string        `json:"outcome_fields"`
	KeyFormat     *runs.KeyFormat `json:"key_format,omitempty"`
	Notes         []string        `json:"notes,omitempty"`
}

// Describe loads a script and outlines its workloads.
func (s *Session) Describe(ctx context.Context, req runs.Request) ([]Outline, error) {
	settings := req.Settings
	if min(settings.Cycles, int64(settings.CPUs)) < 0 || min(settings.Duration, settings.Stall, settings.Timeout) < 0 {
		return nil, inFile(req.File, errors.New("the settings cycles, duration, cpus, stall and timeout cannot be negative; 0 keeps the default"))
	}
	if settings.Timeout > 0 {
		cause := fmt.Errorf("the top level did not return within the timeout of %v; look for an endless loop, or raise --timeout", settings.Timeout)
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, max(settings.Timeout, minLoadTimeout), cause)
		defer cancel()
	}
	workloads, err := s.Load(ctx, req)
	if err != nil {
		return nil, err
	}
	outlines := make([]Outline, len(workloads))
	for i, workload := range workloads {
		outline := workload.Outline()
		outlines[i] = Outline{
			Name:          outline.Name,
			Index:         workload.Index(),
			InSuite:       workload.InSuite(),
			Mode:          outline.Mode,
			Threads:       outline.Threads,
			OutcomeFields: append([]string{}, outline.OutcomeFields...), // JSON has [], not null
			KeyFormat:     outline.KeyFormat,
			Notes:         outline.Notes,
		}
	}
	return outlines, nil
}

type executeInput struct {
	Run  runs.Run
	Turn *scaling.Turn // nil for a whole run
	// SameScript is set in place of the run's script if that is the last job's.
	// Sending a suite's text with each of its runs would take quadratic time.
	SameScript bool
}

// execute carries out a run, and reports whether it left nothing that could affect the next.
func execute(ctx context.Context, s *Session, in executeInput) (clean bool, err error) {
	run := in.Run
	if in.SameScript {
		run.Script = s.script.request.Script
	}
	cpus := min(run.Machine.CPUs, cmp.Or(run.Settings.CPUs, run.Machine.CPUs))
	if s.ownProcess {
		// Whoever started the daemon may have had other CPUs than the run's submitter.
		if err := cpu.Confine(run.Machine.CPUSet, cpus); err != nil {
			return false, err
		}
	}
	workloads, err := s.Load(ctx, run.Request)
	if err != nil {
		return false, err
	}
	position := slices.IndexFunc(workloads, func(w *scripting.Workload) bool { return w.Index() == run.Index })
	if position < 0 {
		return false, fmt.Errorf("%s returned fewer workloads than when it was submitted; its top level must give the same list each time", run.File)
	}
	result, err := runMetered(ctx, workloads[position], scripting.RunOptions{CPUs: cpus, Progress: s.outbox.checkpoint, Turn: in.Turn})
	if result.Status == "" || !result.Status.Done() {
		return false, err
	}
	result.Message = truncate(result.Message)
	final := runs.Update{Result: &result}
	if run.Settings.PoolSize && result.Status == lab.Passed {
		// A search is for its recommendation, so one that supports none has shown nothing.
		pool := scaling.Recommend(result.Sets)
		final.RecommendedThreads = pool.Threads
		if pool.Refusal != "" {
			result.Status = lab.Inconclusive
			result.Message = pool.Refusal
		}
	}
	s.outbox.finish(final)

	// A run that hung or was stopped may have left a hook or a thread running.
	finished := result.Status == lab.Passed || result.Status == lab.Failed || result.Status == lab.Inconclusive
	return finished && heapBytes()-s.script.heapAtLoad < maxLeftover, nil
}

// shortestMetered is about one tick of the system's scheduler. Its accounts say
// nothing about a shorter run, and reading them would take much of that run's time.
const shortestMetered = 4 * time.Millisecond

// runMetered runs a workload, and adds to its result how the system scheduled it.
// A comparison needs that to tell a slower workload from a busier machine.
func runMetered(ctx context.Context, workload *scripting.Workload, opts scripting.RunOptions) (lab.Result, error) {
	began := time.Now()
	before := cpu.ReadUsage()
	result, err := workload.RunWith(ctx, opts)
	if time.Since(began) < shortestMetered {
		return result, err
	}
	after := cpu.ReadUsage()
	seconds := time.Since(began).Seconds()
	result.MeanRunning = max(after.Running-before.Running, 0).Seconds() / seconds
	result.MeanWaiting = max(after.Waiting-before.Waiting, 0).Seconds() / seconds
	return result, err
}
