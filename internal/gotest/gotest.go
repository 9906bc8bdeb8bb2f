// Package gotest carries out `lab test`: it stores a run for each top-level test of
// some packages, builds them with the scheduler, and searches many tests at once.
//
// Nothing else in lab starts Go code. A test's run is added under this process's
// lease, so no daemon claims it, and nothing that is stored says what to execute.
package gotest

import (
	"context"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/internal/database"
	"github.com/contentionlab/contentionlab/internal/gotest/explore"
	"github.com/contentionlab/contentionlab/internal/gotest/patch"
	"github.com/contentionlab/contentionlab/internal/gotest/toolchain"
	"github.com/contentionlab/contentionlab/internal/service/queue"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// Options say which tests to search, and how.
type Options struct {
	Packages   []string // patterns, as the go command takes them
	Run        Pattern
	BuildFlags []string
	Race       bool
	Short      bool
	Search     explore.Search
	// Replay is a token. If it is set, its one schedule is run in place of a search.
	Replay string
}

// The defaults of a search.
const (
	DefaultDuration = time.Second
	// DefaultLate failed none of 205 sound tests of popular libraries, where 1 ms failed one.
	DefaultLate = 100 * time.Microsecond
)

// A Package is one that the options name, with the runs of its selected tests.
type Package struct {
	ImportPath   string
	HasTestFiles bool
	Runs         []runs.Run
}

// An Observer follows the tests. Its methods are called one at a time, and only with what is already stored.
type Observer interface {
	// Queued is called first, and once.
	Queued(packages []Package)
	// Waiting says that a run must wait for a measurement that is ahead of it in the store.
	Waiting(id, ahead int64)
	// BuildFailed comes before the runs of the package end, each with the message as its error.
	BuildFailed(importPath, message string)
	// Searching is called when a test starts, and then from time to time.
	Searching(run runs.Run)
	// Ended gets a run with its log.
	Ended(run runs.Run)
}

// Run searches the tests, and returns once all their runs have ended. A verdict is no
// error, nor is a package that does not compile, nor the cancellation of stored runs.
// The marker is that of this submission, which ends when the runs are stored.
func Run(ctx context.Context, q *queue.Queue, marker *database.Marker, opts Options, observer Observer) error {
	tools, err := toolchain.Open(ctx, toolchain.Config{
		Race: opts.Race, Flags: opts.BuildFlags, Patch: patch.Files, CompilerFlag: patch.CompilerFlag,
	})
	if err != nil {
		return err
	}
	defer tools.Close()
	packages, err := plan(ctx, tools, opts)
	if err != nil {
		return err
	}
	lease, err := q.Lease(ctx)
	if err != nil {
		return err
	}
	defer lease.Release()
	if err := store(ctx, lease, packages); err != nil {
		return err
	}
	marker.Stored()

	var queued []Package
	for _, pkg := range packages {
		queued = append(queued, Package{ImportPath: pkg.ImportPath, HasTestFiles: pkg.HasTestFiles, Runs: slices.Clone(pkg.runs)})
	}
	observer.Queued(queued)
	d := &driver{tools: tools, opts: opts, queue: q, lease: lease, observer: observer, reported: map[int64]bool{}}
	return d.run(ctx, packages)
}

// store queues the runs of all packages as one group, and replaces each by its stored form.
func store(ctx context.Context, lease *queue.Lease, packages []*testPackage) error {
	var drafts []runs.Run
	for _, pkg := range packages {
		drafts = append(drafts, pkg.runs...)
	}
	stored, err := lease.Add(ctx, drafts...)
	if err != nil {
		return err
	}
	for _, pkg := range packages {
		count := copy(pkg.runs, stored)
		stored = stored[count:]
	}
	return nil
}
