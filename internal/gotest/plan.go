package gotest

// This file chooses the tests, and drafts a run for each.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/internal/gotest/explore"
	"github.com/contentionlab/contentionlab/internal/gotest/toolchain"
	"github.com/contentionlab/contentionlab/internal/service/queue"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// buildFailedName is that of the run which stands for a package that has no test to
// run and does not compile. Without it, polls and JUnit would see only passes.
const buildFailedName = "[build failed]"

// A testPackage is a package on its way from the listing to the end of its last test.
type testPackage struct {
	toolchain.Package
	runs     []runs.Run
	binary   string
	buildErr error
	sharing  *sharing
	verdicts map[string]*verdict // by the name of the run
}

// plan returns the packages that the options name. At least one of them has a run.
func plan(ctx context.Context, tools *toolchain.Toolchain, opts Options) ([]*testPackage, error) {
	selects, err := selection(opts)
	if err != nil {
		return nil, err
	}
	listed, err := tools.List(ctx, opts.Packages)
	if err != nil {
		return nil, err
	}
	machine := queue.ThisMachine()
	machine.GoVersion = tools.Version

	var packages []*testPackage
	var untested []toolchain.Package
	for _, entry := range listed {
		pkg := &testPackage{Package: entry, sharing: newSharing()}
		for _, name := range entry.Tests {
			if selects(name) {
				pkg.runs = append(pkg.runs, draft(entry, name, opts, machine))
			}
		}
		// One whose tests were all left out on purpose is not worth a build.
		leftOut := len(entry.Tests) > 0 && !entry.Faulty
		if len(pkg.runs) == 0 && !leftOut {
			untested = append(untested, entry)
		}
		packages = append(packages, pkg)
	}

	failures := tools.Check(ctx, untested)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for _, pkg := range packages {
		pkg.buildErr = failures[pkg.ImportPath]
		if pkg.buildErr != nil {
			pkg.runs = []runs.Run{draft(pkg.Package, buildFailedName, opts, machine)}
		}
		pkg.verdicts = map[string]*verdict{}
		for _, run := range pkg.runs {
			pkg.verdicts[run.Name] = &verdict{ended: make(chan struct{})}
		}
	}
	return packages, checkChoice(packages, opts)
}

// selection returns a function that reports whether the options select a top-level test.
func selection(opts Options) (func(name string) bool, error) {
	matches := func(name string) bool {
		_, ok := opts.Run.match(name)
		return ok
	}
	if opts.Replay == "" {
		return matches, nil
	}
	token, err := explore.ParseToken(opts.Replay)
	if err != nil {
		return nil, fmt.Errorf("--replay: %w", err)
	}
	return func(name string) bool { return matches(name) && token.IsFor(name) }, nil
}

func draft(pkg toolchain.Package, name string, opts Options, machine runs.Machine) runs.Run {
	settings := runs.TestSettings{
		Race: opts.Race, Short: opts.Short, Leaks: opts.Search.Leaks, Late: opts.Search.Late, Replay: opts.Replay,
		Packages: pkg.Args, BuildFlags: opts.BuildFlags,
	}
	// A replay needs the pattern only to choose the same subtests, or the same other tests.
	subtests, _ := opts.Run.match(name)
	if subtests != "" || hasCompany(pkg, name, opts.Run) {
		settings.Run = opts.Run.text
	}
	return runs.Run{
		Result: lab.Result{Name: name, Mode: runs.Explore},
		Request: runs.Request{
			Kind: runs.Test, Package: pkg.ImportPath, Test: settings, Seed: opts.Search.Seed,
			Settings: runs.Settings{Cycles: opts.Search.Schedules, Duration: opts.Search.Duration, Stall: opts.Search.Stall},
		},
		Machine: machine,
	}
}

// hasCompany reports whether go test would run other tests before or beside the named one, under the pattern.
func hasCompany(pkg toolchain.Package, name string, pattern Pattern) bool {
	first := slices.IndexFunc(pkg.Tests, func(test string) bool {
		_, selected := pattern.match(test)
		return selected
	})
	return first >= 0 && (pkg.Tests[first] != name || parallelPattern(pkg, name, pattern) != "")
}

// parallelPattern returns a pattern for the tests that go test would run at once with the named one. It is empty if there are none.
func parallelPattern(pkg toolchain.Package, name string, pattern Pattern) string {
	i := slices.Index(pkg.Parallel, name)
	if i < 0 {
		return ""
	}
	return pattern.restrict(slices.Concat(pkg.Parallel[:i], pkg.Parallel[i+1:]))
}

// mostNamed is how many packages a message names.
const mostNamed = 3

// checkChoice refuses a command that would run nothing, since that would look like a pass.
// It also refuses to replay a token in more than one package.
func checkChoice(packages []*testPackage, opts Options) error {
	var chosen, names []string
	failed := false
	for _, pkg := range packages {
		names = append(names, pkg.Tests...)
		if pkg.buildErr != nil {
			failed = true
		} else if len(pkg.runs) > 0 {
			chosen = append(chosen, pkg.ImportPath)
		}
	}
	where := strings.Join(opts.Packages, " ")
	switch {
	case opts.Replay != "" && len(chosen) > 1:
		return fmt.Errorf("--replay: the token fits a test in each of %s; name one package", display.List(chosen, mostNamed))
	case len(chosen) > 0 || failed:
		return nil
	case len(packages) == 0:
		return fmt.Errorf("no package matches %s", where)
	case len(names) == 0:
		return fmt.Errorf("there are no tests in %s; `lab test ./...` also looks in the folders below this one", where)
	case opts.Replay != "":
		return fmt.Errorf("--replay: the token is for none of the selected tests in %s; name the package that it came from", where)
	}
	message := fmt.Sprintf("--run %q matches no test in %s", opts.Run.text, where)
	if nearest := suggest.Nearest(opts.Run.text, names); nearest != "" {
		message += "; did you mean " + nearest + "?"
	}
	return errors.New(message)
}
