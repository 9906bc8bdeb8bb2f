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

// Command is the argument that makes a lab binary call Main.
const Command = "__worker"

// pulse is the time between the empty messages that show a worker to be alive.
const pulse = time.Second

// An order is a line of a worker's input. After it comes an empty line for
// each update that has been committed. The end of the input stops the job.
type order struct {
	Job string          `json:"job"`
	In  json.RawMessage `json:"in"`
}

// A message is a line of a worker's output.
type message struct {
	Update *runs.Update    `json:"update,omitempty"`
	Out    json.RawMessage `json:"out,omitempty"` // this or Error ends a job
	Error  string          `json:"error,omitempty"`
}

// Main is a worker process. It does jobs until its input ends: Describe, Execute, or those in more.
func Main(ctx context.Context, more ...Handler) error {
	stdin, errIn := polled(syscall.Stdin)
	stdout, errOut := polled(syscall.Stdout)
	if err := errors.Join(errIn, errOut); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := &parent{output: stdout, orders: make(chan []byte, 1), acks: make(chan struct{}, 1)}
	go p.listen(bufio.NewReader(stdin), stop)
	go func() {
		for range time.Tick(pulse) {
			p.beat()
		}
	}()
	handlers := append([]Handler{Describe, Execute}, more...)
	for line := range p.orders {
		out, err := p.obey(ctx, line, handlers)
		last := message{Out: out}
		if err != nil {
			last = message{Error: cut(err.Error())}
		}
		if err := p.tell(last); err != nil {
			return err
		}
	}
	return nil
}

// polled opens a pipe so that waiting for it parks the goroutine. One that blocks in
// the system call keeps its CPU from the measured threads for up to 20 ms.
func polled(fd int) (*os.File, error) {
	err := syscall.SetNonblock(fd, true)
	return os.NewFile(uintptr(fd), "pipe"), err
}

// A parent is a worker's side of the pipes to its supervisor.
type parent struct {
	// Both are closed at the end of the input.
	orders chan []byte
	acks   chan struct{}

	mu     sync.Mutex // guards output
	output *os.File
}

func (p *parent) obey(ctx context.Context, line []byte, handlers []Handler) (out json.RawMessage, err error) {
	var o order
	if err := json.Unmarshal(line, &o); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(handlers, func(h Handler) bool { return h.name() == o.Job })
	if i < 0 {
		return nil, fmt.Errorf("this lab knows no job %q", o.Job)
	}
	s := &Session{process: true}
	err = s.relay(ctx, p.commit, func(ctx context.Context) (err error) {
		out, err = handlers[i].handle(ctx, s, o.In)
		return err
	})
	return out, err
}

func (p *parent) listen(input *bufio.Reader, stop func()) {
	for line, err := input.ReadBytes('\n'); err == nil; line, err = input.ReadBytes('\n') {
		if len(line) > 1 {
			p.orders <- line
		} else {
			p.acks <- struct{}{}
		}
	}
	close(p.orders)
	close(p.acks)
	stop()
	p.beat() // the answer that earns time to report
}

// beat shows the supervisor that this process is alive, and ends it if the supervisor is not.
func (p *parent) beat() {
	if p.tell(message{}) != nil {
		os.Exit(1)
	}
}

func (p *parent) commit(u runs.Update) error {
	if err := p.tell(message{Update: &u}); err != nil {
		return err
	}
	<-p.acks
	return nil
}

func (p *parent) tell(m message) error {
	line, err := json.Marshal(m) // outside the lock, so that a large result holds up no beat
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err = p.output.Write(append(line, '\n'))
	return err
}
