package gotest

// Under go test, a package's tests share one process. Those that call Parallel run at once,
// and any of them can leave behind a variable or a goroutine that makes a later one fail.
// Here each is first searched alone, which says best whose a fault is. If all of a group
// pass, the last of them runs again with the others, and takes what that finds.

import (
	"context"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/gotest/explore"
	"github.com/contentionlab/contentionlab/lab"
)

// A verdict says whether a test passed, once its run has ended.
type verdict struct {
	ended  chan struct{}
	passed bool
}

// allPassed waits for the verdicts of some tests.
func (pkg *testPackage) allPassed(ctx context.Context, names []string) bool {
	for _, name := range names {
		select {
		case <-pkg.verdicts[name].ended:
			if !pkg.verdicts[name].passed {
				return false
			}
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// searchTogether adds to the report of a test that has passed alone, for each group that it is the last of.
func (w *testWorker) searchTogether(ctx context.Context, name string, report explore.Report) (explore.Report, error) {
	// Tests start in order, so the last never waits for one that waits for its CPU.
	isDue := func(group []string) bool {
		last := len(group) - 1
		return report.Status == lab.Passed && last > 0 && group[last] == name && w.pkg.allPassed(ctx, group[:last])
	}
	parallel := w.driver.opts.Run.filter(w.pkg.Parallel)
	all := slices.DeleteFunc(w.driver.opts.Run.filter(w.pkg.Tests), func(test string) bool { return !strings.HasPrefix(test, "Test") })

	var err error
	if isDue(parallel) {
		report, err = w.searchParallel(ctx, name, report)
	}
	if err == nil && len(all) > len(parallel) && isDue(all) {
		report, err = w.runInOrder(ctx, name, report)
	}
	if report.Status == lab.Passed && ctx.Err() != nil {
		report.Status = lab.Cancelled
	}
	return report, err
}

// searchParallel searches the tests that call Parallel, all at once.
func (w *testWorker) searchParallel(ctx context.Context, name string, alone explore.Report) (explore.Report, error) {
	search := w.driver.opts.Search
	search.Company = explore.BesideParallel
	together, err := w.search(ctx, name, search, func(int64) {})
	if err != nil {
		return alone, err
	}
	if together.Status == lab.Passed {
		alone.Notes = append(alone.Notes, "The package's parallel tests also passed together, in "+display.Plural(together.Schedules, "schedule")+".")
		return alone, nil
	}
	return replace(alone, together, "Each of the package's parallel tests passed alone. This came of running them at once, as go test does."), nil
}

// runInOrder runs one schedule of all the tests in one process.
//
// A goroutine that one test leaves busy can keep the next from reaching the end of a long sleep,
// since fake time passes by steps. That is no fault of the code, so a run that does not end is no verdict.
func (w *testWorker) runInOrder(ctx context.Context, name string, alone explore.Report) (explore.Report, error) {
	options := w.driver.opts.Search
	search := explore.Search{Company: explore.AmongAll, Schedules: 1, Seed: options.Seed, Stall: options.Stall}
	together, err := w.search(ctx, name, search, func(int64) {})
	switch {
	case err != nil || together.Status == lab.Passed || together.Status == lab.Cancelled:
		return alone, err
	case together.Finding == nil:
		alone.Notes = append(alone.Notes, "The package's tests were also run in one process, but that gave no verdict: "+together.Message+".")
		return alone, nil
	}
	return replace(alone, together, "Each of the package's tests passed alone. This came of running them all in one process, as go test does."), nil
}

// replace returns the report of tests that did not pass together, as that of the last of them.
func replace(alone, together explore.Report, note string) explore.Report {
	together.Schedules += alone.Schedules
	together.Elapsed += alone.Elapsed
	together.Notes = append(together.Notes, note)
	return together
}
