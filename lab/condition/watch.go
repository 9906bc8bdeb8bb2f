package condition

// A wait that names no run must answer for the command that the user has just
// given, as in `lab run x.lua & lab poll`, and not for the one before it.
//
// A submitter marks the store before it reads its scripts, and the mark stays until
// it has stored their runs, or for good if it never does. While there is a mark, no
// stored group counts. So it does not matter how long a script takes to load.
//
// That leaves the moment between the start of the submitter's process and its mark,
// in which nothing tells `lab run & lab poll` from `lab poll` alone. So a verdict
// on a group that was stored before the wait began is held back for startupGrace,
// and is dropped if a submission shows in that time.

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// startupGrace is how much later than a poll a submitter's process may start.
const startupGrace = 250 * time.Millisecond

// A watch is what one wait remembers between its checks.
type watch struct {
	query  *compiledQuery
	source Source
	began  time.Time

	wake  chan struct{}
	alarm *time.Timer // causes a check when time alone will change the answer; nil during the first check

	// submitted is set once no submission that the wait could be meant for is
	// outstanding. One that begins later is watched only when its runs are stored.
	submitted bool
	group     *group // nil if there is no run to watch

	// latest is the judgement of the last check. It is atomic because a check
	// that overruns the deadline is left running.
	latest atomic.Pointer[judgement]
}

// A judgement is what a check has found.
type judgement struct {
	answer  Answer // it has no verdict while the wait goes on
	mistake error  // the condition does not fit a run
}

func (j judgement) decided() bool { return j.answer.Verdict != "" || j.mistake != nil }

func undecided(reason string) judgement {
	return judgement{answer: Answer{Reason: reason, Values: map[string]any{}}}
}

func newWatch(source Source, query *compiledQuery) *watch {
	w := &watch{query: query, source: source, began: time.Now(), wake: make(chan struct{}, 1), submitted: query.namesRuns()}
	w.publish(undecided("the store did not answer in time"))
	return w
}

func (w *watch) publish(j judgement) { w.latest.Store(&j) }

// check looks at the store once, and reports whether the wait is over.
func (w *watch) check(ctx context.Context) (over bool, err error) {
	graceEnd := w.began.Add(startupGrace)
	graceOver := !time.Now().Before(graceEnd)
	submission, err := w.submission(graceOver)
	if err != nil {
		return false, err
	}
	if err := w.refresh(ctx); err != nil {
		return false, err
	}
	j, err := w.judge(ctx, submission)
	if err != nil {
		return false, err
	}
	w.publish(j)

	var due time.Time
	switch {
	case j.decided() && (graceOver || !w.group.predatesWait):
		return true, nil
	case j.decided():
		due = graceEnd
	case w.group != nil && !w.group.metSince.IsZero():
		due = w.group.metSince.Add(w.query.For)
	}
	if !w.query.Once {
		w.schedule(ctx, due)
	}
	return false, nil
}

// submission returns the state of the submissions that the wait could be meant for.
func (w *watch) submission(graceOver bool) (runs.Submission, error) {
	if w.submitted {
		return runs.Stored, nil
	}
	submission, err := w.source.Submission()
	w.submitted = graceOver && submission == runs.Stored
	return submission, err
}

// schedule arranges a check at each commit, and one at due unless that is zero.
// It follows the first check, because a file watch takes milliseconds to close.
func (w *watch) schedule(ctx context.Context, due time.Time) {
	if w.alarm == nil {
		w.source.Notify(ctx, w.wake)
		w.alarm = time.AfterFunc(0, func() {
			select {
			case w.wake <- struct{}{}:
			default:
			}
		})
	}
	if !due.IsZero() {
		w.alarm.Reset(time.Until(due))
	}
}

// judge says what the runs, as last read, mean for the wait.
func (w *watch) judge(ctx context.Context, submission runs.Submission) (judgement, error) {
	if submission != runs.Stored && w.group != nil {
		w.group.forgetVerdict()
	}
	switch {
	case submission == runs.Loading:
		return undecided("a script is still being loaded"), nil
	case submission == runs.Refused:
		return undecided("the latest submission was refused, so it has no runs; --run watches an earlier run"), nil
	case w.group == nil && w.query.Name != "":
		return undecided(fmt.Sprintf("the store holds no run named %q that was submitted to it", w.query.Name)), nil
	case w.group == nil:
		return undecided("the store holds no run that was submitted to it"), nil
	case w.query.New && w.group.endedBeforeWait:
		return w.group.about(w.group.last(), "", "no new run appeared"), nil
	}
	// A search can overrun the deadline, and the answer should name a run even then.
	if w.query.find != nil && !w.group.verdict.decided() {
		w.publish(w.group.about(w.group.last(), "", "not all records had been read"))
	}
	return w.group.judge(ctx, w.source)
}

// refresh brings the group up to date, or replaces it with a newer one.
func (w *watch) refresh(ctx context.Context) error {
	marks, err := w.marks(ctx)
	if err != nil {
		return err
	}
	if len(marks) == 0 {
		w.group = nil
		return nil
	}
	isNew := w.group == nil || !w.group.has(marks)
	if isNew {
		w.group = newGroup(w.query, marks)
	}
	complete, err := w.group.update(ctx, w.source, marks)
	if err != nil || !complete {
		w.group = nil
		return err
	}
	if isNew && !w.query.namesRuns() {
		firstCheck := w.alarm == nil
		w.group.predatesWait = firstCheck || w.group.last().submitted.Before(w.began)
		w.group.endedBeforeWait = w.group.done() && (firstCheck || w.group.last().ended.Before(w.began))
	}
	if slices.ContainsFunc(w.query.references, func(ref reference) bool { return ref.name == "runs" }) {
		count, err := w.source.Count(ctx, runs.Filter{Name: w.query.Name})
		if err != nil {
			return err
		}
		for _, run := range w.group.runs {
			run.values.Runs = count
		}
	}
	return nil
}

// marks returns how far the runs to watch have got, oldest first.
func (w *watch) marks(ctx context.Context) ([]runs.Mark, error) {
	if w.query.Group != "" {
		return w.groupMarks(ctx)
	}
	if w.query.Run == 0 {
		return w.source.NewestGroup(ctx, w.query.Name)
	}
	filter := runs.Filter{ID: w.query.Run}
	mark, err := w.source.Mark(ctx, filter)
	if err != nil || mark.ID != 0 {
		return []runs.Mark{mark}, err
	}
	// An empty store is waited on. In any other, the id is a mistake or was pruned,
	// since ids are shown only once they are stored. The run is looked for once
	// more, in case it is the one that has just ended the store's being empty.
	newest, err := w.source.Mark(ctx, runs.Filter{})
	if err != nil || newest.ID == 0 {
		return nil, err
	}
	mark, err = w.source.Mark(ctx, filter)
	if err != nil || mark.ID != 0 {
		return []runs.Mark{mark}, err
	}
	return nil, fmt.Errorf("%w: the store holds no run %d; `lab history` lists those that it has", runs.ErrNotFound, w.query.Run)
}

// groupMarks returns how far the runs of the query's group have got, oldest first.
func (w *watch) groupMarks(ctx context.Context) ([]runs.Mark, error) {
	marks, err := w.source.Marks(ctx, runs.Filter{Group: w.query.Group, Name: w.query.Name})
	switch {
	case err != nil:
		return nil, err
	case len(marks) == 0 && w.query.Name != "":
		return nil, fmt.Errorf("%w: the group has no run named %q", runs.ErrNotFound, w.query.Name)
	case len(marks) == 0:
		return nil, fmt.Errorf("%w: the store holds no group %q", runs.ErrNotFound, w.query.Group)
	}
	slices.Reverse(marks)
	return marks, nil
}
