// Package condition waits until a stored run meets a condition, such as
// "count >= 1000000", or stores a record that does, such as "value % 4 == 0".
//
// A condition has comparisons, arithmetic, and, or and not, over these names:
//
//	count              the state field count, where the run keeps one; else cycles
//	cycles, records    how many so far
//	runs               how many the store holds, of the query's name if it has one
//	status, done       "running", "passed" and so on; whether the run has ended
//	state.NAME         a field of a run that keeps one state; state.NAME[1] of an array
//	outcomes["1_2_0"]  how many cycles had that outcome
//	forbidden          how many had an outcome of that grade
//	interesting
//	value, label, cycle  of a record, in Query.Find
package condition

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/lab/poll"
	"github.com/contentionlab/contentionlab/lab/runs"
)

const (
	// DefaultEvery is the period of the checks made between notifications.
	DefaultEvery = 100 * time.Millisecond
	// settle is how long a run that ended before the wait began must stay the
	// newest before it counts: a newer one may be on its way in.
	settle = 250 * time.Millisecond
	// unannounced bounds the period, whatever Query.Every, while the next change
	// may be one that no commit announces: a store's creation, or a process's death.
	unannounced = 250 * time.Millisecond
)

// ErrInvalid is wrapped by the error for a query that cannot be evaluated.
var ErrInvalid = errors.New("bad condition")

// A Source holds runs. The methods are those of the store package's Store.
type Source interface {
	Mark(ctx context.Context, f runs.Filter) (runs.Mark, error)
	List(ctx context.Context, f runs.Filter) ([]runs.Run, error)
	Count(ctx context.Context, f runs.Filter) (int64, error)
	Records(ctx context.Context, id, skip int64) ([]runs.Record, error)
	Notify(ctx context.Context, wake chan<- struct{})
}

// A Query says what to wait for. It has Until or Find.
type Query struct {
	Run  int64  // the run to watch; if 0, whichever is newest at each check
	Name string // newest among the runs of this name
	New  bool   // a run that ended before the wait began never counts

	Until  string // a condition on the run
	Find   string // a condition on each of its records, in order
	FailIf string // a condition on the run that ends the wait

	For   time.Duration // how long Until must hold
	Every time.Duration // the period of checks between notifications
	Once  bool          // make one check, and do not wait
}

// Wait checks the query at once, and then at each commit, until it is met or
// can no longer be, or until the deadline of ctx. All three are answers, not
// errors. An empty or missing store is waited on.
func Wait(ctx context.Context, source Source, q Query) (Answer, error) {
	w, err := newWatch(source, q)
	if err != nil {
		return Answer{}, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	options := []poll.Option{poll.Every(cmp.Or(q.Every, DefaultEvery)), poll.Wake(w.wake)}
	if q.Once {
		options = append(options, poll.Timeout(0))
	}
	answer, err := poll.Until(ctx, w.check, options...)
	if !errors.Is(err, poll.ErrTimeout) {
		return answer, err
	}
	if answer.Values == nil {
		answer = Answer{Reason: "the store did not answer in time", Values: map[string]any{}}
	}
	answer.Verdict = TimedOut
	return answer, nil
}

func newWatch(source Source, q Query) (*watch, error) {
	if err := q.check(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	w := &watch{source: source, Query: q, began: time.Now(), wake: make(chan struct{}, 1)}
	for _, part := range []struct {
		text  string
		names []string
		into  **expression
	}{{q.Until, runNames, &w.until}, {q.Find, findNames, &w.find}, {q.FailIf, runNames, &w.failIf}} {
		if part.text == "" {
			continue
		}
		e, err := compile(part.text, part.names)
		if err != nil {
			return nil, fmt.Errorf("%w `%.200s`: %w", ErrInvalid, part.text, err)
		}
		*part.into, w.uses = e, slices.Concat(w.uses, e.uses)
	}
	if w.find != nil {
		w.uses = append(w.uses, reference{name: "records"})
	}
	return w, nil
}

func (q Query) check() error {
	switch {
	case (q.Until == "") == (q.Find == ""):
		return errors.New(`give one of --until and --find, as in --until done or --find "value > 10"`)
	case q.Run != 0 && (q.Name != "" || q.New):
		return errors.New("--name and --new choose the run to watch, so they cannot go with --run")
	case q.Find != "" && q.For != 0:
		return errors.New("a record that is found stays found, so --for cannot go with --find")
	case q.Run < 0 || q.For < 0 || q.Every < 0:
		return errors.New("--run, --for and --every cannot be negative")
	}
	return nil
}
