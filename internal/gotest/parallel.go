package gotest

// Under go test, the top-level tests that call Parallel run at once, and so can race with
// each other. Here each is first searched alone, which says best whose a fault is. If all
// pass, the last of them is searched again beside the others, and takes what that finds.

import (
	"context"
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/internal/gotest/explore"
	"github.com/contentionlab/contentionlab/internal/gotest/toolchain"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// parallelTests returns the other tests that go test would run at once with the named one, under the pattern.
func parallelTests(pkg toolchain.Package, name string, pattern Pattern) []string {
	if !slices.Contains(pkg.Parallel, name) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(pkg.Parallel), func(other string) bool {
		_, selected := pattern.match(other)
		return other == name || !selected
	})
}

// verdicts has a channel for each test of a package, which gets whether the test passed.
type verdicts map[string]chan bool

func newVerdicts(tests []runs.Run) verdicts {
	v := verdicts{}
	for _, test := range tests {
		v[test.Name] = make(chan bool, 1)
	}
	return v
}

func (v verdicts) set(name string, passed bool) {
	select {
	case v[name] <- passed:
	default: // A package and its external tests may each have a test of this name.
	}
}

// allPassed waits for the verdicts of some tests. It may be called once.
func (v verdicts) allPassed(ctx context.Context, names []string) bool {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		select {
		case passed := <-v[name]:
			if !passed {
				return false
			}
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// searchTogether adds the search of the parallel tests at once to the report of
// one that has passed alone, if it is the last of them.
func (w *testWorker) searchTogether(ctx context.Context, name string, alone explore.Report) (explore.Report, error) {
	opts := w.driver.opts
	others := parallelTests(w.pkg.Package, name, opts.Run)
	if len(others) == 0 || opts.Replay != "" {
		return alone, nil
	}
	// Tests start in order, so the last never waits for one that waits for its CPU.
	isLast := slices.Index(w.pkg.Tests, name) > slices.Index(w.pkg.Tests, others[len(others)-1])
	if !isLast {
		return alone, nil
	}
	if !w.pkg.verdicts.allPassed(ctx, others) {
		if ctx.Err() != nil {
			alone.Status = lab.Cancelled
		}
		return alone, nil
	}

	search := opts.Search
	search.Together = true
	together, err := w.search(ctx, name, search, func(int64) {})
	if err != nil {
		return alone, err
	}
	if together.Status == lab.Passed {
		alone.Notes = append(alone.Notes, fmt.Sprintf("The package's parallel tests also passed together, in %d schedules.", together.Schedules))
		return alone, nil
	}
	together.Schedules += alone.Schedules
	together.Elapsed += alone.Elapsed
	together.Notes = append(together.Notes, "Each of the package's parallel tests passed alone. This came of running them at once, as go test does.")
	return together, nil
}
