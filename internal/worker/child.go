package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// Command is the argument that makes a lab binary call Main.
const Command = "__worker"

// pulse is the time between the empty messages that show a worker to be alive.
const pulse = time.Second

// An order is the first line of a worker's input. After it comes one byte for
// each update that has been committed. The end of the input stops the job.
type order struct {
	Job string          `json:"job"`
	In  json.RawMessage `json:"in"`
}

// A message is a line of a worker's output.
type message struct {
	Update *runs.Update    `json:"update,omitempty"`
	Out    json.RawMessage `json:"out,omitempty"` // this or Error is the last
	Error  string          `json:"error,omitempty"`
}

// Main is a worker process. It does one job: Describe, Execute, or one of more.
func Main(ctx context.Context, stdin io.Reader, stdout io.Writer, more ...Handler) error {
	input := bufio.NewReader(stdin)
	line, err := input.ReadBytes('\n')
	if err != nil {
		return fmt.Errorf("a worker needs a job on its standard input: %w", err)
	}
	var o order
	if err := json.Unmarshal(line, &o); err != nil {
		return err
	}
	handlers := append([]Handler{Describe, Execute}, more...)
	i := slices.IndexFunc(handlers, func(h Handler) bool { return h.name() == o.Job })
	if i < 0 {
		return fmt.Errorf("this lab knows no job %q", o.Job)
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := &parent{output: json.NewEncoder(stdout), acks: make(chan struct{}, 1)}
	go p.listen(input, stop)
	go p.beat()

	var out any
	s := &Session{process: true}
	err = s.relay(ctx, p.commit, func(ctx context.Context) (err error) {
		out, err = handlers[i].handle(ctx, s, o.In)
		return err
	})
	var last message
	if err == nil {
		last.Out, err = json.Marshal(out)
	}
	if err != nil {
		last.Error = err.Error()
	}
	return p.tell(last)
}

// A parent is a worker's side of the pipes to its supervisor.
type parent struct {
	acks chan struct{} // closed at the end of the input

	mu     sync.Mutex // guards output
	output *json.Encoder
}

func (p *parent) listen(input *bufio.Reader, stop func()) {
	for {
		if _, err := input.ReadByte(); err != nil {
			break
		}
		p.acks <- struct{}{}
	}
	close(p.acks)
	stop()
	// A supervisor that lived would have killed this process by then.
	time.Sleep(4 * grace)
	os.Exit(1)
}

func (p *parent) beat() {
	for range time.Tick(pulse) {
		if p.tell(message{}) != nil {
			return
		}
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
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Encode(m)
}
