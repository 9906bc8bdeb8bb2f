package gotest

// This file builds packages and searches their tests, several of each at once.
//
// A package is built only when fewer than one for each CPU are being built or have
// tests that wait for a CPU. That bounds the binaries on disk. The waiting packages
// take turns, so tests that run together tend to come from different packages.

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/gotest/toolchain"
	"github.com/contentionlab/contentionlab/internal/service/queue"
	"github.com/contentionlab/contentionlab/internal/service/supervisor"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/runs"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// A driver sees the stored runs of one command to their ends.
type driver struct {
	tools *toolchain.Toolchain
	opts  Options
	queue *queue.Queue
	lease *queue.Lease

	mu       sync.Mutex // protects the rest, and is held during each call of the observer
	observer Observer
	reported map[int64]bool // the runs that the observer has seen end
}

func (d *driver) run(ctx context.Context, packages []*testPackage) error {
	packages = slices.DeleteFunc(slices.Clone(packages), func(pkg *testPackage) bool { return len(pkg.runs) == 0 })
	// A build would disturb a measurement as much as a test would.
	err := d.supervisor(nil).WaitForTurn(ctx, packages[0].runs[0].ID, d.lease.Ahead)
	if err == nil {
		err = d.runAll(ctx, packages)
	}
	if ctx.Err() == nil {
		return err
	}
	var left []runs.Run
	for _, pkg := range packages {
		left = append(left, slices.DeleteFunc(pkg.runs, func(run runs.Run) bool { return d.reported[run.ID] })...)
	}
	_, err = d.supervisor(nil).Run(ctx, d.lease, left) // ctx has ended, so it cancels them in one commit
	return err
}

// runAll returns early if ctx ends or the store fails, and may then leave runs queued.
func (d *driver) runAll(ctx context.Context, packages []*testPackage) error {
	tests, ctx := errgroup.WithContext(ctx)
	cpus := semaphore.NewWeighted(int64(cpu.Usable()))
	var builds errgroup.Group
	builds.SetLimit(cpu.Usable())
	for i, pkg := range packages {
		// The first build has the patched standard library to compile. Others would only repeat that work.
		if i == 0 {
			d.build(ctx, pkg)
		}
		builds.Go(func() error {
			if i > 0 {
				d.build(ctx, pkg)
			}
			return d.startTests(ctx, pkg, tests, cpus)
		})
	}
	errBuilds := builds.Wait()
	return cmp.Or(tests.Wait(), errBuilds)
}

func (d *driver) build(ctx context.Context, pkg *testPackage) {
	if pkg.buildErr == nil {
		pkg.binary, pkg.buildErr = d.tools.Build(ctx, pkg.Package)
	}
	if pkg.buildErr != nil && ctx.Err() == nil {
		d.notify(func() { d.observer.BuildFailed(pkg.ImportPath, pkg.buildErr.Error()) })
	}
}

// startTests starts each test of a package in the group, as CPUs come free. The last to end removes the binary.
func (d *driver) startTests(ctx context.Context, pkg *testPackage, tests *errgroup.Group, cpus *semaphore.Weighted) error {
	var left atomic.Int64
	left.Store(int64(len(pkg.runs)))
	for _, run := range pkg.runs {
		if err := cpus.Acquire(ctx, 1); err != nil {
			return err
		}
		tests.Go(func() error {
			defer cpus.Release(1)
			ended, err := d.supervisor(&testWorker{driver: d, pkg: pkg}).Run(ctx, d.lease, []runs.Run{run})
			pkg.verdicts[run.Name].passed = err == nil && ended[0].Status == lab.Passed
			close(pkg.verdicts[run.Name].ended)
			if left.Add(-1) == 0 {
				os.Remove(pkg.binary)
			}
			return err
		})
	}
	return nil
}

// supervisor returns one that tells the observer of the runs that it sees end. The
// worker is nil if it will execute none.
func (d *driver) supervisor(worker *testWorker) supervisor.Supervisor {
	var log []string
	return supervisor.Supervisor{Queue: d.queue, Worker: worker, Events: daemon.Events{
		Waiting: func(id, ahead int64) { d.notify(func() { d.observer.Waiting(id, ahead) }) },
		Updated: func(_ int64, update runs.Update) { log = append(log, update.Log...) },
		Ended: func(run runs.Run) {
			run.Log = log
			d.notify(func() {
				d.reported[run.ID] = true
				d.observer.Ended(run)
			})
		},
	}}
}

func (d *driver) notify(call func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	call()
}
