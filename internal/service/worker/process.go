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
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/addrspace"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

const (
	// answerGrace is how long a worker that is told to stop has to answer, before it is killed.
	answerGrace = 150 * time.Millisecond
	// resultsGrace is how much longer one that has answered has to deliver its results, which can run to megabytes.
	resultsGrace = 3 * time.Second
	// maxMissedHeartbeats catches a process in which nothing runs. A script that
	// is stuck is caught by the engine inside the process.
	maxMissedHeartbeats = 15
)

var errSilent = processError(lab.Hung, "its worker process did not answer for 15 s, and was killed")

// A process is a supervisor's side of the protocol with one worker process.
type process struct {
	cmd     *exec.Cmd
	input   io.WriteCloser
	output  *bufio.Reader
	stderr  prefixWriter
	ended   chan struct{} // closed once the process has been waited for
	endOnce sync.Once
	stopped bool // it was told to stop during its last job, so it can take no other

	missedHeartbeats atomic.Int32
	committing       atomic.Bool // the supervisor is busy, so silence is not the worker's fault
	answered         atomic.Bool // it has sent something since it was told to stop
}

func startProcess(program string) (*process, error) {
	p := &process{cmd: NewCommand(program, Command), ended: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), addrspace.OneArena, "GOTRACEBACK=none")
	p.cmd.Stderr = &p.stderr
	p.cmd.SysProcAttr = dieWithParent()
	p.cmd.WaitDelay = answerGrace
	if err := p.start(); err != nil {
		return nil, processError(lab.Errored, "cannot start a worker process: "+err.Error())
	}
	return p, nil
}

func (p *process) start() error {
	input, err := p.cmd.StdinPipe()
	if err != nil {
		return err
	}
	output, err := p.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	p.input = input
	p.output = bufio.NewReaderSize(output, 1<<16)

	// Linux sends the signal of dieWithParent when the thread that started the
	// process ends, so this goroutine keeps that thread for the process's life.
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := p.cmd.Start()
		started <- err
		if err == nil {
			<-p.ended
		}
	}()
	return <-started
}

// call has the process do a job, and returns its output.
func (p *process) call(ctx context.Context, job instruction, commit func(runs.Update) error) (json.RawMessage, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	forget := context.AfterFunc(ctx, func() { p.stop(context.Cause(ctx)) })
	defer func() { p.stopped = !forget() }()
	p.missedHeartbeats.Store(0)
	go p.watchHeartbeats(ctx, cancel)

	p.send(job)
	last, err := p.readReports(commit)
	if last.Out != nil {
		return last.Out, nil
	}
	p.end()
	switch {
	case err != nil:
		return nil, err
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case last.Error != "":
		return nil, errors.New(last.Error)
	}
	return nil, explainDeath(p.cmd.ProcessState, string(p.stderr))
}

// send writes a line to the process. That fails only if the process has died or
// has been told to stop, and reading its reports shows either.
func (p *process) send(line instruction) { _ = json.NewEncoder(p.input).Encode(line) }

// readReports commits updates until the report that ends the job. That report is empty if the process died first.
func (p *process) readReports(commit func(runs.Update) error) (report, error) {
	for {
		// The start of a long line is an answer too. An error here comes again below.
		_, _ = p.output.Peek(1)
		p.answered.Store(true)
		line, err := p.output.ReadBytes('\n')
		if err != nil {
			return report{}, nil //nolint:nilerr // the caller finds the cause of death
		}
		p.missedHeartbeats.Store(0)
		var next report
		if err := json.Unmarshal(line, &next); err != nil {
			return report{}, processError(lab.Errored, fmt.Sprintf("%s did not answer as a lab worker: %v", p.cmd.Args[0], err))
		}
		if next.endsJob() {
			return next, nil
		}
		if next.Update != nil {
			if err := p.commit(*next.Update, commit); err != nil {
				return report{}, err
			}
		}
	}
}

// commit stores an update, and tells the process that it may send the next.
func (p *process) commit(u runs.Update, commit func(runs.Update) error) error {
	p.committing.Store(true)
	defer p.committing.Store(false)
	if err := commit(u); err != nil {
		return err
	}
	_, _ = p.input.Write([]byte{'\n'}) // see send
	return nil
}

// watchHeartbeats stops a silent process. It counts ticks and not time, so that Ctrl-Z is not taken for silence.
func (p *process) watchHeartbeats(ctx context.Context, stop context.CancelCauseFunc) {
	ticker := time.NewTicker(heartbeatPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if p.committing.Load() {
			continue
		}
		missed := p.missedHeartbeats.Add(1)
		if missed >= maxMissedHeartbeats {
			stop(errSilent)
			return
		}
	}
}

// stop tells the process why it must stop its job, and kills it unless it soon does.
func (p *process) stop(cause error) {
	p.answered.Store(false)
	// The timer comes first, since the write blocks if the process has stopped reading.
	time.AfterFunc(answerGrace, func() {
		if p.answered.Load() || p.committing.Load() {
			time.AfterFunc(resultsGrace, p.kill)
		} else {
			p.kill()
		}
	})
	if reason, ok := errors.AsType[lab.Stop](cause); ok {
		p.send(instruction{Stop: &reason})
	}
	p.input.Close()
}

func (p *process) kill() { _ = p.cmd.Process.Kill() } // it may have ended already

// end kills the process and waits for it. A worker has nothing to save.
func (p *process) end() {
	p.endOnce.Do(func() {
		p.kill()
		_ = p.cmd.Wait() // ProcessState tells more
		close(p.ended)
	})
}
