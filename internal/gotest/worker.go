package gotest

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/internal/gotest/explore"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// checkpointPeriod is as for scripts: often enough for a poll or a progress line, and cheap for the store.
const checkpointPeriod = 100 * time.Millisecond

// A testWorker is the supervisor.Worker for the tests of one package.
type testWorker struct {
	driver *driver
	pkg    *testPackage
}

// Reset has nothing to free, since each search has processes of its own.
func (w *testWorker) Reset() {}

// Execute searches or replays a test, and commits its progress and its result.
func (w *testWorker) Execute(ctx context.Context, run runs.Run, commit func(runs.Update) error) error {
	if w.pkg.buildErr != nil {
		return w.pkg.buildErr
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var schedules atomic.Int64
	var report explore.Report
	ended := make(chan error, 1)
	go func() {
		var err error
		report, err = w.search(ctx, run.Name, w.driver.opts.Search, schedules.Store)
		if err == nil && w.driver.opts.Replay == "" {
			report, err = w.searchTogether(ctx, run.Name, report)
		}
		ended <- err
	}()

	// The search never waits for the store, which another process may be holding.
	ticker := time.NewTicker(checkpointPeriod)
	defer ticker.Stop()
	for {
		w.driver.notify(func() { w.driver.observer.Searching(run) })
		select {
		case err := <-ended:
			if err != nil {
				return err
			}
			return commit(finalUpdate(ctx, run, report))
		case <-ticker.C:
		}
		// A test that is searched again counts from 0, but a poll's count never goes back before the end.
		if count := schedules.Load(); count > run.Schedules {
			run.Schedules = count
			run.CPUs = 1
			if err := commit(runs.Update{Result: &run.Result}); err != nil {
				stop()
				return cmp.Or(err, <-ended)
			}
		}
	}
}

// search searches a test, or replays the options' token.
func (w *testWorker) search(ctx context.Context, name string, search explore.Search, progress func(int64)) (explore.Report, error) {
	opts := w.driver.opts
	subtests, _ := opts.Run.match(name)
	test := explore.Test{
		Binary: w.pkg.binary, Dir: w.pkg.Dir, Scratch: w.driver.tools.Scratch(), Name: name, Subtests: subtests,
		Parallel: parallelPattern(w.pkg.Package, name, opts.Run),
		Short:    opts.Short, Race: opts.Race, GOROOT: w.driver.tools.GOROOT, Code: w.pkg.Code,
	}
	if hasCompany(w.pkg.Package, name, opts.Run) {
		test.Selected = cmp.Or(opts.Run.text, ".")
	}
	return w.pkg.sharing.search(ctx, opts.Replay, func(replay string) (explore.Report, error) {
		if replay == "" {
			return explore.Explore(ctx, test, search, progress)
		}
		token, err := explore.ParseToken(replay)
		if err != nil {
			return explore.Report{}, err
		}
		return explore.Replay(ctx, test, token)
	})
}

func finalUpdate(ctx context.Context, run runs.Run, report explore.Report) runs.Update {
	result := lab.Result{
		Name: run.Name, Mode: run.Mode, Status: report.Status, Message: report.Message, Notes: report.Notes, CPUs: 1,
		Schedules: report.Schedules, Searched: report.Elapsed, Skipped: report.Skipped, Workloads: report.Workloads,
	}
	// The supervisor knows who stopped the search.
	if reason, stopped := errors.AsType[lab.Stop](context.Cause(ctx)); stopped && report.Status == lab.Cancelled {
		result.Status = reason.Status
		result.Message = reason.Message
	}
	return runs.Update{Result: &result, Finding: report.Finding, Log: report.Output}
}
