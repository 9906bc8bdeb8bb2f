// Package contentionlab embeds the lab in a Go program: its scripts, its store
// and its queue. The lab command is built on it.
//
// [Open] a store, then either [Lab.Run] a script and get its results, or
// [Lab.Submit] it to the queue, [Lab.Serve] that queue, and [Lab.Poll] for a
// condition. Scripts may call the Go functions in [Options].
//
// To test Go functions with no Lua, cgo or store, use package lab.
package contentionlab

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/contentionlab/contentionlab/internal/database"
	"github.com/contentionlab/contentionlab/internal/service/queue"
	"github.com/contentionlab/contentionlab/internal/service/supervisor"
	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/contentionlab/contentionlab/lab/condition"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/poll"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
	"github.com/contentionlab/contentionlab/store"
)

// Options say where scripts execute. At most one may be set.
type Options struct {
	// Funcs are Go functions that scripts call as lab.NAME. Scripts execute in
	// this process, so one that hangs keeps its goroutines until the process ends.
	Funcs map[string]scripting.Func
	// Program is the path of a lab binary. Scripts then execute in worker
	// processes, which can be killed and cannot harm this one.
	Program string
}

// A Lab is a store and the means to carry out its runs. It is safe for concurrent use.
type Lab struct {
	store   *store.Store
	queue   *queue.Queue
	workers worker.Config

	announced atomic.Pointer[database.Marker] // from Announce, until a submission takes it
}

// Open returns the lab whose store is at path. The first write creates the store.
func Open(path string, opts Options) (*Lab, error) {
	if opts.Program != "" && len(opts.Funcs) > 0 {
		return nil, errors.New("a worker process cannot call this one's functions; set Funcs or Program, not both")
	}
	s, err := store.Open(path)
	if err != nil {
		return nil, err
	}
	return &Lab{store: s, queue: queue.Open(s), workers: worker.Config{Program: opts.Program, Funcs: opts.Funcs}}, nil
}

// Close closes the store. Let Run and Serve return first.
func (l *Lab) Close() error {
	l.announced.Swap(nil).Close()
	return errors.Join(l.queue.Close(), l.store.Close())
}

// Store returns the lab's store, for records, export, import and pruning.
func (l *Lab) Store() *store.Store { return l.store }

// Serve makes this process the store's one daemon, and carries out queued runs
// until ctx ends or `lab daemon stop` asks it to stop.
func (l *Lab) Serve(ctx context.Context, opts daemon.Options) error {
	s := supervisor.Supervisor{Queue: l.queue, Worker: worker.New(l.workers), Events: opts.Events, Dashboard: opts.Dashboard}
	return s.Serve(ctx, opts.Idle, opts.Ready)
}

// Poll waits for a condition over stored runs, until the deadline of ctx. See [condition.Wait].
func (l *Lab) Poll(ctx context.Context, q condition.Query) (condition.Answer, error) {
	answer, err := condition.Wait(ctx, l.store, q)
	if answer.Verdict != condition.TimedOut && answer.ID != 0 && answer.Status.Done() {
		// The caller may copy the store's file next, perhaps before the run's supervisor has flushed it.
		l.queue.Flush(ctx)
	}
	return answer, err
}

// Get returns one run, with its script. The error wraps runs.ErrNotFound if there is none.
func (l *Lab) Get(ctx context.Context, id int64) (runs.Run, error) { return l.store.Get(ctx, id) }

// List returns the runs that the filter selects, newest first, without their scripts.
func (l *Lab) List(ctx context.Context, f runs.Filter) ([]runs.Run, error) {
	return l.store.List(ctx, f)
}

// Group returns the runs of a group, oldest first, without their scripts. The error wraps runs.ErrNotFound if there are none.
func (l *Lab) Group(ctx context.Context, group string) ([]runs.Run, error) {
	return l.store.Group(ctx, group)
}

// Log returns the lines that a run has printed.
func (l *Lab) Log(ctx context.Context, id int64) ([]string, error) { return l.store.Log(ctx, id) }

// Watch returns a channel that delivers after commits to the store, until ctx
// ends. Not every change is a commit, so also read from time to time.
func (l *Lab) Watch(ctx context.Context) <-chan struct{} {
	changes := make(chan struct{}, 1)
	l.store.Notify(ctx, changes)
	return changes
}

// Cancel stops a run, and returns it once it has ended. One that had ended already is left as it is.
func (l *Lab) Cancel(ctx context.Context, id int64) (runs.Run, error) {
	if id > 0 { // to a filter, 0 means every run
		if err := l.cancel(ctx, runs.Filter{ID: id}); err != nil {
			return runs.Run{}, err
		}
	}
	return l.store.Get(ctx, id)
}

// CancelGroup is like Cancel for all the runs of a group, none of which starts afterwards. It returns them as Group does.
func (l *Lab) CancelGroup(ctx context.Context, group string) ([]runs.Run, error) {
	if group != "" { // to a filter, "" means every run
		if err := l.cancel(ctx, runs.Filter{Group: group}); err != nil {
			return nil, err
		}
	}
	return l.Group(ctx, group)
}

// cancel stops the runs that the filter selects, and waits until they have ended.
func (l *Lab) cancel(ctx context.Context, f runs.Filter) error {
	// A mark is far cheaper to read than a run, whose supervisor needs the CPU to store it.
	unfinished := func(ctx context.Context) (ids []int64, err error) {
		marks, err := l.store.Marks(ctx, f)
		for _, mark := range marks {
			if !mark.Status.Done() {
				ids = append(ids, mark.ID)
			}
		}
		return ids, err
	}
	ids, err := unfinished(ctx)
	if err != nil || len(ids) == 0 {
		return err
	}
	if err := l.queue.Cancel(ctx, ids...); err != nil {
		return err
	}
	err = poll.True(ctx, func(ctx context.Context) (bool, error) {
		ids, err := unfinished(ctx)
		return len(ids) == 0, err
	})
	if err != nil {
		return err
	}
	l.queue.Flush(ctx) // as in Poll
	return nil
}
