// Package condition waits until stored runs meet a condition, such as
// "count >= 1000000", or store a record that does, such as "value % 4 == 0".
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
	"time"

	"github.com/contentionlab/contentionlab/lab/poll"
	"github.com/contentionlab/contentionlab/lab/runs"
)

const (
	// DefaultEvery is the period of the checks made between notifications.
	DefaultEvery = 100 * time.Millisecond
	// maxEvery bounds that period, because nothing announces the creation of a
	// store or the death of a process.
	maxEvery = 250 * time.Millisecond
)

// ErrInvalid is wrapped by the error for a query that cannot be evaluated.
var ErrInvalid = errors.New("bad condition")

// A Source holds runs. The methods are those of the store package's Store.
type Source interface {
	Submission() (runs.Submission, error)
	NewestGroup(ctx context.Context, name string) ([]runs.Mark, error)
	Mark(ctx context.Context, f runs.Filter) (runs.Mark, error)
	Marks(ctx context.Context, f runs.Filter) ([]runs.Mark, error)
	List(ctx context.Context, f runs.Filter) ([]runs.Run, error)
	Count(ctx context.Context, f runs.Filter) (int64, error)
	Records(ctx context.Context, id, skip int64) ([]runs.Record, error)
	Notify(ctx context.Context, wake chan<- struct{})
}

// A Query says what to wait for. It has Until or Find.
type Query struct {
	// With neither Run nor Group, the wait watches whichever group is newest at each check.
	Run   int64  // the one run to watch
	Group string // the group to watch, as in runs.Run
	Name  string // watch only runs of this name: those of Group, or else of the newest group that has one
	New   bool   // a group that ended before the wait began never counts

	Until  string // a condition that every watched run must meet
	Find   string // a condition on each of their records, in order
	FailIf string // a condition that ends the wait if any watched run meets it

	For   time.Duration // how long Until must hold
	Every time.Duration // the period of checks between notifications
	Once  bool          // make one check, and do not wait
}

// Wait checks the query at once, and then at each commit, until it is met or
// can no longer be, or until the deadline of ctx. All three are answers, not
// errors. An empty or missing store is waited on.
func Wait(ctx context.Context, source Source, q Query) (Answer, error) {
	compiled, err := compileQuery(q)
	if err != nil {
		return Answer{}, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	w := newWatch(source, compiled)
	options := []poll.Option{poll.Every(min(cmp.Or(q.Every, DefaultEvery), maxEvery)), poll.Wake(w.wake)}
	if q.Once {
		options = append(options, poll.Timeout(0))
	}
	err = poll.True(ctx, w.check, options...)
	latest := *w.latest.Load()
	if err != nil && !errors.Is(err, poll.ErrTimeout) {
		return latest.answer, err
	}
	latest.answer.Verdict = cmp.Or(latest.answer.Verdict, TimedOut)
	return latest.answer, latest.mistake
}

// A compiledQuery is a query with its conditions compiled. Those that it lacks are nil.
type compiledQuery struct {
	Query
	until, find, failIf *expression
	references          []reference // of all three
}

func compileQuery(q Query) (*compiledQuery, error) {
	if err := q.check(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	compiled := &compiledQuery{Query: q}
	var errUntil, errFind, errFailIf error
	compiled.until, errUntil = compiled.add(q.Until, runNames)
	compiled.find, errFind = compiled.add(q.Find, findNames)
	compiled.failIf, errFailIf = compiled.add(q.FailIf, runNames)
	if q.Find != "" {
		// The answer says how many records there were to search.
		compiled.references = append(compiled.references, reference{name: "records"})
	}
	return compiled, cmp.Or(errUntil, errFind, errFailIf)
}

// add compiles one of the query's conditions, unless it is empty, and notes its references.
func (q *compiledQuery) add(text string, names []string) (*expression, error) {
	if text == "" {
		return nil, nil
	}
	e, err := compile(text, names)
	if err != nil {
		return nil, fmt.Errorf("%w `%.200s`: %w", ErrInvalid, text, err)
	}
	q.references = append(q.references, e.references...)
	return e, nil
}

// namesRuns reports whether the query is about particular runs, and not about the newest.
func (q Query) namesRuns() bool { return q.Run != 0 || q.Group != "" }

func (q Query) check() error {
	switch {
	case (q.Until == "") == (q.Find == ""):
		return errors.New(`give one of --until and --find, as in --until done or --find "value > 10"`)
	case q.Run != 0 && (q.Name != "" || q.New):
		return errors.New("--name and --new choose the run to watch, so they cannot go with --run")
	case q.Group != "" && (q.Run != 0 || q.New):
		return errors.New("--run and --new choose the runs to watch, so they cannot go with --group")
	case q.Find != "" && q.For != 0:
		return errors.New("a record that is found stays found, so --for cannot go with --find")
	case q.Run < 0 || q.For < 0 || q.Every < 0:
		return errors.New("--run, --for and --every cannot be negative")
	}
	return nil
}
