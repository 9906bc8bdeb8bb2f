package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/addrspace"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

const (
	// grace is how long a worker has to answer once it is told to stop, before it is killed.
	grace = 150 * time.Millisecond
	// lastReport is how much longer one that has answered has to deliver its results, which can run to megabytes.
	lastReport = 3 * time.Second
	// mostSilence is how many pulses a worker may miss. Its own watchdog
	// handles stuck scripts; this is for a process in which nothing runs.
	mostSilence = 15
)

var errSilent = lab.Stop{Status: lab.Hung, Message: "its worker process did not answer for 15 s, and was killed"}

// Self returns the path that this program had when it was first asked.
var Self = sync.OnceValues(os.Executable)

// NewCommand is exec.Command, except that this program remains itself
// after its file has been replaced or, as by `go run`, deleted.
func NewCommand(program string, args ...string) *exec.Cmd {
	const running = "/proc/self/exe"
	cmd := exec.Command(program, args...)
	if self, _ := Self(); program == self {
		image, err := os.Stat(running)
		if file, _ := os.Stat(program); err == nil && (file == nil || !os.SameFile(image, file)) {
			cmd.Path = running
		}
	}
	return cmd
}

// A child is a supervisor's side of a worker process.
type child struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader
	stderr head
	missed atomic.Int32 // pulses; negative while the supervisor is the one that is busy
	heard  atomic.Bool  // it has sent something since it was told to stop
}

func start(program string) (c *child, err error) {
	c = &child{cmd: NewCommand(program, Command)}
	c.cmd.Env = append(os.Environ(), addrspace.OneArena, "GOTRACEBACK=none")
	c.cmd.Stderr = &c.stderr
	c.cmd.SysProcAttr = dieWithParent()
	if c.input, err = c.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	output, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c.output = bufio.NewReaderSize(output, 1<<16)
	c.cmd.WaitDelay = grace
	return c, c.cmd.Start()
}

// stop tells the process to stop its job, and kills it unless it soon does.
func (c *child) stop() {
	c.heard.Store(false)
	c.input.Close()
	time.AfterFunc(grace, func() {
		if c.heard.Load() || c.missed.Load() < 0 {
			time.AfterFunc(lastReport, c.kill)
		} else {
			c.kill()
		}
	})
}

func (c *child) kill() { _ = c.cmd.Process.Kill() } // it may have ended already

// end ends a process that has nothing more to say. A worker has nothing to save.
func (c *child) end() {
	c.kill()
	_ = c.cmd.Wait() // ProcessState tells more
}

// call has the process do a job, whose types are those of in and out. After an error, the process has ended.
func (c *child) call(ctx context.Context, job string, in, out any, commit func(runs.Update) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(ctx, c.stop)()
	go c.watch(ctx, stop)

	last, fault := c.converse(job, in, commit)
	if last.Out != nil {
		if fault = json.Unmarshal(last.Out, out); fault == nil {
			return nil
		}
	}
	c.end()
	switch {
	case fault != nil:
		return fault
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case last.Error != "":
		return errors.New(last.Error)
	}
	return autopsy(c.cmd.ProcessState, string(c.stderr))
}

// converse sends the job and commits updates until the worker's last message,
// which is empty if it died first. A write to it fails only if it has died or
// been told to stop, and reading shows either.
func (c *child) converse(job string, in any, commit func(runs.Update) error) (message, error) {
	text, err := json.Marshal(in)
	if err != nil {
		return message{}, err
	}
	_ = json.NewEncoder(c.input).Encode(order{Job: job, In: text})
	for c.missed.Store(0); ; c.missed.Store(0) {
		_, _ = c.output.Peek(1) // the start of a long line is an answer too; an error comes again
		c.heard.Store(true)
		line, err := c.output.ReadBytes('\n')
		if err != nil {
			return message{}, nil //nolint:nilerr // the caller finds the cause of death
		}
		var m message
		if err := json.Unmarshal(line, &m); err != nil {
			return m, fmt.Errorf("%s did not answer as a lab worker: %w", c.cmd.Args[0], err)
		}
		if m.Out != nil || m.Error != "" {
			return m, nil
		}
		if m.Update != nil {
			c.missed.Store(-1 << 30)
			if err := commit(*m.Update); err != nil {
				return m, err
			}
			_, _ = c.input.Write([]byte{'\n'})
		}
	}
}

// watch stops a silent worker. It counts ticks, not time, so that Ctrl-Z is not taken for silence.
func (c *child) watch(ctx context.Context, stop context.CancelCauseFunc) {
	for ticks := time.Tick(pulse); c.missed.Add(1) <= mostSilence; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
	stop(errSilent)
}
