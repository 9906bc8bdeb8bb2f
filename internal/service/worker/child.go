package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// Main is a worker process. It does jobs until its input ends: those of a Worker's
// own methods, and those in more. When ctx ends, so does the job in progress.
func Main(ctx context.Context, more ...Handler) error {
	stdin, errIn := openPipe(syscall.Stdin)
	stdout, errOut := openPipe(syscall.Stdout)
	if err := errors.Join(errIn, errOut); err != nil {
		return err
	}
	jobCtx, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	forget := context.AfterFunc(ctx, func() { stop(errSignalled) })
	defer forget()

	c := &child{
		handlers:  append([]Handler{describeJob, executeJob}, more...),
		session:   &Session{ownProcess: true},
		jobs:      make(chan instruction, 1),
		committed: make(chan struct{}, 1),
		output:    stdout,
	}
	go c.readInput(bufio.NewReader(stdin), stop)
	go func() {
		for range time.Tick(heartbeatPeriod) {
			c.sendHeartbeat()
		}
	}()
	for job := range c.jobs {
		if err := c.send(c.do(jobCtx, job)); err != nil {
			return err
		}
	}
	return nil
}

// openPipe opens a pipe so that waiting for it parks the goroutine. One that blocks
// in the system call keeps its CPU from the measured threads for up to 20 ms.
func openPipe(fd int) (*os.File, error) {
	err := syscall.SetNonblock(fd, true)
	return os.NewFile(uintptr(fd), "pipe"), err
}

// A child is a worker process's side of the protocol.
type child struct {
	handlers []Handler
	session  *Session

	// Both are closed at the end of the input.
	jobs      chan instruction
	committed chan struct{}

	mu     sync.Mutex // guards output
	output *os.File
}

// do does a job, and returns the report that ends it.
func (c *child) do(ctx context.Context, job instruction) report {
	i := slices.IndexFunc(c.handlers, func(h Handler) bool { return h.name() == job.Job })
	if i < 0 {
		return report{Error: fmt.Sprintf("this lab knows no job %q", job.Job)}
	}
	var out json.RawMessage
	err := c.session.runJob(ctx, c.commit, func(ctx context.Context) (err error) {
		out, err = c.handlers[i].handle(ctx, c.session, job.In)
		return err
	})
	if err != nil {
		return report{Error: truncate(err.Error())}
	}
	return report{Out: out}
}

// readInput hands on what the supervisor sends, and stops the job at the end of it.
func (c *child) readInput(input *bufio.Reader, stop context.CancelCauseFunc) {
	reason := c.readUntilStop(input)
	stop(reason)
	close(c.jobs)
	close(c.committed)
	// This answer earns the time to send the results.
	c.sendHeartbeat()
}

func (c *child) readUntilStop(input *bufio.Reader) (reason error) {
	for {
		line, err := input.ReadBytes('\n')
		if err != nil {
			return errSignalled
		}
		if len(line) == 1 {
			c.committed <- struct{}{}
			continue
		}
		var next instruction
		if err := json.Unmarshal(line, &next); err != nil {
			return err
		}
		if next.Stop != nil {
			return *next.Stop
		}
		c.jobs <- next
	}
}

// sendHeartbeat shows the supervisor that this process is alive, and ends it if the supervisor is not.
func (c *child) sendHeartbeat() {
	if err := c.send(report{}); err != nil {
		os.Exit(1)
	}
}

// commit sends an update, and waits until it is stored.
func (c *child) commit(u runs.Update) error {
	if err := c.send(report{Update: &u}); err != nil {
		return err
	}
	<-c.committed
	return nil
}

func (c *child) send(r report) error {
	// Encoding is outside the lock, so that a large result holds up no heartbeat.
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err = c.output.Write(append(line, '\n'))
	return err
}
