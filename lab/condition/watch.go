package condition

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// A watch is what one wait remembers between its checks.
type watch struct {
	Query
	source              Source
	until, find, failIf *expression
	uses                []reference
	began               time.Time

	wake    chan struct{}
	alarm   *time.Timer // wakes it when time alone will change the answer; nil before the first check ends
	subject subject
}

// A subject is the run that is being watched.
type subject struct {
	mark    runs.Mark
	uid     string
	name    string
	values  *values
	stale   time.Time // if it ended before the wait began, when it was first seen
	holding time.Time // since when Until has held
	read    int64     // records
	misfits int64     // those that Find could not be evaluated on
	misfit  error     // the first such
}

func (w *watch) check(ctx context.Context) (Answer, bool, error) {
	found, err := w.refresh(ctx)
	if err != nil {
		return Answer{}, false, err
	}
	answer := Answer{Reason: "the store holds no run", Values: map[string]any{}}
	if w.Name != "" {
		answer.Reason += fmt.Sprintf(" named %q", w.Name)
	}
	var due time.Time
	if found {
		answer = w.describe()
		if due, err = w.judge(ctx, &answer); err != nil || answer.Verdict != "" {
			return answer, true, err
		}
	}
	if soon := time.Now().Add(unannounced); (!found || !w.subject.values.Done) && (due.IsZero() || soon.Before(due)) {
		due = soon
	}
	w.listen(ctx, due)
	return answer, false, nil
}

// listen arranges a check at each commit and, unless it is zero, at due. It
// comes after the first check, because a watch takes milliseconds to close.
func (w *watch) listen(ctx context.Context, due time.Time) {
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

// refresh brings the subject up to date, and reads its result only if that has changed.
func (w *watch) refresh(ctx context.Context) (found bool, err error) {
	mark, err := w.source.Mark(ctx, runs.Filter{ID: w.Run, Name: w.Name})
	if err != nil || mark.ID == 0 {
		w.subject = subject{}
		return false, w.absent(ctx, err)
	}
	s := &w.subject
	if mark.ID != s.mark.ID || mark.Status != s.mark.Status || mark.Revision != s.mark.Revision {
		list, err := w.source.List(ctx, runs.Filter{ID: mark.ID})
		if len(list) == 0 {
			return false, err
		}
		run := list[0]
		if run.UID != s.uid {
			*s = subject{uid: run.UID, name: run.Name}
			if w.Run == 0 && run.Status.Done() && (w.alarm == nil || run.Ended.Before(w.began)) {
				s.stale = time.Now()
			}
		}
		s.values = valuesOf(run, w.uses)
		mark.Records = run.Records
	}
	s.mark, s.values.Records = mark, mark.Records
	if slices.Contains(w.uses, reference{name: "runs"}) {
		s.values.Runs, err = w.source.Count(ctx, runs.Filter{Name: w.Name})
	}
	return true, err
}

// absent returns an error if the run to watch is not among others that are
// stored. Ids are shown only once stored, so that one is a mistake or was pruned.
func (w *watch) absent(ctx context.Context, err error) error {
	if err != nil || w.Run == 0 {
		return err
	}
	if newest, err := w.source.Mark(ctx, runs.Filter{}); newest.ID == 0 {
		return err
	}
	if arrived, err := w.source.Mark(ctx, runs.Filter{ID: w.Run}); arrived.ID != 0 || err != nil {
		return err
	}
	return fmt.Errorf("%w: the store holds no run %d; `lab history` lists those that it has", runs.ErrNotFound, w.Run)
}

func (w *watch) describe() Answer {
	s := &w.subject
	answer := Answer{ID: s.mark.ID, Name: s.name, Status: lab.Status(s.values.Status), Values: s.values.seen(w.uses)}
	if answer.Values["count"] != nil {
		answer.CountIs = s.values.countIs
	}
	return answer
}

// judge gives the answer a verdict, or else returns when time alone may bring one.
func (w *watch) judge(ctx context.Context, answer *Answer) (due time.Time, err error) {
	s := &w.subject
	if !s.stale.IsZero() && w.New {
		answer.Reason = "no new run appeared"
		return due, nil
	}
	if counts := s.stale.Add(settle); time.Now().Before(counts) && !w.Once {
		answer.Reason = "a run that ended before the poll began counts only after 250 ms"
		return counts, nil
	}
	for _, r := range w.uses {
		if err := s.values.check(r); err != nil {
			return due, w.invalid(err)
		}
	}
	if fails, err := w.failIf.holds(s.values); fails == yes || err != nil {
		answer.Verdict, answer.Reason = Never, w.FailIf+" holds"
		return due, w.invalid(err)
	}
	if w.find != nil {
		due, err = w.search(ctx, answer)
	} else {
		due, err = w.hold(answer)
	}
	if answer.Verdict == "" && due.IsZero() && w.Run != 0 && s.values.Done {
		answer.Verdict, answer.Reason = Never, cmp.Or(answer.Reason, "the run has ended")
	}
	return due, err
}

func (w *watch) invalid(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w for run %d (%s): %w", ErrInvalid, w.subject.mark.ID, w.subject.name, err)
}

func (w *watch) hold(answer *Answer) (due time.Time, err error) {
	s, now := &w.subject, time.Now()
	if holds, err := w.until.holds(s.values); holds != yes || err != nil {
		s.holding = time.Time{}
		return due, w.invalid(err)
	}
	s.holding = cmp.Or(s.holding, now)
	if due = s.holding.Add(w.For); now.Before(due) {
		answer.Reason = fmt.Sprintf("it had not yet held for %v", w.For)
	} else {
		answer.Verdict = Met
	}
	return due, nil
}

// search reads each record once, and a page of them at a time, so that a check is short.
func (w *watch) search(ctx context.Context, answer *Answer) (due time.Time, err error) {
	s := &w.subject
	for more := s.read < s.values.Records; more; more = w.Once && !due.IsZero() && ctx.Err() == nil {
		records, err := w.source.Records(ctx, s.mark.ID, s.read)
		if err != nil {
			return due, err
		}
		before := s.read
		if answer.Record = w.match(records); answer.Record != nil {
			answer.Verdict = Met
			return due, nil
		}
		if due = (time.Time{}); before < s.read && s.read < s.values.Records {
			due = time.Now()
		}
	}
	switch {
	case s.misfits > 0:
		answer.Reason = fmt.Sprintf("it could not be evaluated on %d of %d records: %v", s.misfits, s.read, s.misfit)
	case !due.IsZero():
		answer.Reason = fmt.Sprintf("only %d records had been read", s.read)
	}
	return due, nil
}

// match returns the first record that meets Find. A run may record values of
// several types, so one that Find does not fit is no match, and is counted.
func (w *watch) match(records []runs.Record) *runs.Record {
	s := &w.subject
	for i, r := range records {
		s.values.Value, s.values.Label, s.values.Cycle = r.Value, r.Label, r.Cycle
		switch matches, err := w.find.holds(s.values); {
		case err != nil:
			s.misfits, s.misfit = s.misfits+1, cmp.Or(s.misfit, err)
		case matches == yes:
			return &records[i]
		case matches == unknown && !s.values.Done: // it needs a value of the run's first checkpoint
			return nil
		}
		s.read++
	}
	return nil
}
