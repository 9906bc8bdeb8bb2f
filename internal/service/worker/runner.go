package worker

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
)

// brief is the longest that a process may have spent describing a script and
// still be reused. In that time a script cannot leave enough garbage to matter.
const brief = 50 * time.Millisecond

// A Runner says where jobs are done.
type Runner struct {
	// Program is a lab binary, of which each job gets a new process. If it is
	// empty, jobs are done in this one.
	Program string
	Funcs   map[string]scripting.Func // for jobs done in this process

	spare chan *child // nil, or room for one idle process
}

// Thrifty returns a runner for the calling goroutine alone, until it calls
// done. A process that has only described a script does its next job too:
// starting one is a third of the time of a short `lab run`.
func (r Runner) Thrifty() (_ Runner, done func()) {
	if r.Program == "" {
		return r, func() {}
	}
	runtime.LockOSThread() // see callProcess
	r.spare = make(chan *child, 1)
	return r, func() {
		defer runtime.UnlockOSThread()
		if len(r.spare) > 0 {
			(<-r.spare).end()
		}
	}
}

// callProcess does a job in a worker process. The types of in and out are the job's.
func (r Runner) callProcess(ctx context.Context, job string, in, out any, commit func(runs.Update) error) (err error) {
	// The system kills a worker when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var c *child
	if len(r.spare) > 0 {
		c = <-r.spare
	} else if c, err = start(r.Program); err != nil {
		return fmt.Errorf("cannot start a worker process: %w", err)
	}
	began := time.Now()
	if err := c.call(ctx, job, in, out, commit); err != nil {
		return err
	}
	if r.spare != nil && job == Describe.Name && time.Since(began) < brief && ctx.Err() == nil {
		r.spare <- c
	} else {
		c.end()
	}
	return nil
}
