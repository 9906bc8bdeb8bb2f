package engine

import (
	"errors"
	"fmt"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/results"
)

// An owner says whose work one of the run's goroutines does: a worker of a set,
// or the driver. Unless threads are multiplexed, a worker runs the thread of its own number.
type owner struct {
	setup  *Setup
	worker int
}

var driver = owner{}

// spawn runs work on a new goroutine, and then exited. An error or a panic stops the run.
func (r *run) spawn(who owner, work func() error, exited func()) {
	go func() {
		defer exited()
		id := currentGoroutineID()
		r.goroutines.Store(id, who)
		defer r.goroutines.Delete(id)
		r.protect(who, work)
	}()
}

// protect calls work, and stops the run if it returns an error, panics or ends its goroutine.
func (r *run) protect(who owner, work func() error) {
	returned := false
	defer func() {
		if returned {
			return
		}
		what := "called runtime.Goexit, as t.FailNow does"
		if value := recover(); value != nil {
			what = fmt.Sprint("panicked: ", value)
		}
		g := currentGoroutine().belowPanic()
		r.fail(fmt.Errorf("%s %s\n\n%s", r.blame(who, g), what, g.trace()))
	}()
	err := work()
	returned = true
	if err != nil {
		r.fail(err)
	}
}

// blame names the user's code that a goroutine of the run is in.
func (r *run) blame(who owner, g goroutine) string {
	if callee := r.callee(g); callee != "" {
		return callee
	}
	if who == driver || r.hook.Load() != nil {
		return "a hook"
	}
	return r.threadName(who.setup, who.worker)
}

// callee names the user's function that a goroutine is in, if that is neither an actor nor a hook.
func (r *run) callee(g goroutine) string {
	if r.hooks.Callee == nil {
		return ""
	}
	for _, caller := range g.ownCallers() {
		if name := r.hooks.Callee(caller.function); name != "" {
			return name
		}
	}
	return ""
}

func (r *run) threadName(setup *Setup, thread int) string {
	if name := r.plan.Actors[setup.Actors[thread]].Name; name != "" {
		return fmt.Sprintf("thread %d (%s)", thread+1, name)
	}
	return fmt.Sprintf("thread %d", thread+1)
}

// A fault is a cause for stopping a run that the engine itself has found.
type fault struct {
	results.Stop
	// kind is what a model would call it, or "" if a model cannot know of it.
	kind explain.Kind
	// word is what a plan can expect it as, or "".
	word string

	// These describe a hang.
	hook     string // the one that was running, or ""
	stalled  bool   // nothing at all made progress
	timedOut bool   // the plan's timeout ended the run
}

// Unwrap lets a hook that is interrupted find the status in its context's cause.
func (f *fault) Unwrap() error { return f.Stop }

// actorFault marks an error as one that an actor met.
func actorFault(err error) error {
	if _, hasStatus := errors.AsType[results.Stop](err); hasStatus {
		return err
	}
	return &fault{Stop: results.Stop{Status: results.Failed, Message: err.Error()}, kind: explain.Failure, word: FailureWord}
}

// CheckFailure marks an error as the failure of a check that is no actor's, such as an
// assertion in a hook. A plan may expect that, but not a mere mistake in the hook.
func CheckFailure(err error) error {
	return &fault{Stop: results.Stop{Status: results.Failed, Message: err.Error()}, word: FailureWord}
}

var errFailFast = errors.New("a forbidden outcome showed")

// fail stops the run and aborts its threads. If the run has stopped already, the error is ignored.
func (r *run) fail(err error) {
	_, hasStatus := errors.AsType[results.Stop](err)
	if !hasStatus && !errors.Is(err, errFailFast) {
		err = results.Stop{Status: results.Failed, Message: err.Error()}
	}
	r.stop(err)
	r.abortThreads()
}

func (r *run) abortThreads() {
	set := r.active.Load()
	if set == nil {
		return
	}
	set.setup.Signal.abort()
	if inspector, ok := set.runner.(Inspector); ok {
		inspector.Interrupt()
	}
	if set.barrier != nil {
		set.barrier.abort()
	}
}
