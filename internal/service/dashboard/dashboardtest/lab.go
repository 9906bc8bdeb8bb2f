// Package dashboardtest serves a dashboard on loopback, over runs that a test
// controls. The HTTP tests and the browser tests, which are in a module of their
// own, both use it.
package dashboardtest

import (
	"context"
	"slices"
	"sync"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/condition"
	"github.com/contentionlab/contentionlab/lab/runs"
)

const (
	// BrokenScript is the one script that does not load.
	BrokenScript = "broken"
	// LogLine is the log of every run. It holds markup, which a page must show as text.
	LogLine = "a <i>line</i>"
)

// A Lab is a dashboard.Lab that keeps its runs in memory, and carries none out.
type Lab struct {
	// Polls delivers the query of each poll. The poll waits until that is received.
	Polls chan condition.Query

	mu   sync.Mutex // guards runs
	runs []runs.Run // the run with id n is at n-1
}

// Add stores a run under the next id.
func (l *Lab) Add(run runs.Run) runs.Run {
	l.mu.Lock()
	defer l.mu.Unlock()
	run.ID = int64(len(l.runs) + 1)
	l.runs = append(l.runs, run)
	return run
}

// Edit changes a stored run, and returns it.
func (l *Lab) Edit(id int64, change func(*runs.Run)) (runs.Run, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if id > int64(len(l.runs)) {
		return runs.Run{}, runs.ErrNotFound
	}
	change(&l.runs[id-1])
	return l.runs[id-1], nil
}

// Runs returns all the runs, oldest first.
func (l *Lab) Runs() []runs.Run {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.runs)
}

// Submit queues one run for each request.
func (l *Lab) Submit(_ context.Context, reqs ...runs.Request) ([]runs.Run, error) {
	var queued []runs.Run
	for _, req := range reqs {
		if req.Script == BrokenScript {
			return nil, runs.ErrScript
		}
		queued = append(queued, l.Add(runs.Run{Request: req, Result: lab.Result{Status: lab.Queued}}))
	}
	return queued, nil
}

// Get returns one run.
func (l *Lab) Get(_ context.Context, id int64) (runs.Run, error) {
	return l.Edit(id, func(*runs.Run) {})
}

// Cancel marks a run as cancelled.
func (l *Lab) Cancel(_ context.Context, id int64) (runs.Run, error) {
	return l.Edit(id, func(run *runs.Run) { run.Status = lab.Cancelled })
}

// Log returns LogLine.
func (l *Lab) Log(context.Context, int64) ([]string, error) { return []string{LogLine}, nil }

// List returns the runs that the filter selects, newest first.
func (l *Lab) List(_ context.Context, filter runs.Filter) ([]runs.Run, error) {
	var found []runs.Run
	for _, run := range slices.Backward(l.Runs()) {
		nameMatches := filter.Name == "" || filter.Name == run.Name
		statusMatches := filter.Status == "" || filter.Status == run.Status
		onPage := filter.Before == 0 || run.ID < filter.Before
		if nameMatches && statusMatches && onPage {
			found = append(found, run)
		}
	}
	return found[:min(len(found), filter.Limit)], nil
}

// Poll sends its query to Polls. No condition is ever met, so it then times out.
func (l *Lab) Poll(ctx context.Context, query condition.Query) (condition.Answer, error) {
	l.Polls <- query
	if !query.Once {
		<-ctx.Done()
	}
	return condition.Answer{Verdict: condition.TimedOut}, nil
}
