package condition

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// A shelf is a Source in memory, so that these tests can run on a fake clock.
type shelf struct {
	mu      sync.Mutex
	runs    []runs.Run
	records []runs.Record
	served  int // records
	changes int64
	wake    chan<- struct{}
	fault   error
}

func (s *shelf) List(_ context.Context, f runs.Filter) (found []runs.Run, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, run := range s.runs {
		if (f.ID == 0 || f.ID == run.ID) && (f.Name == "" || f.Name == run.Name) {
			run.Records = int64(len(s.records))
			found = append([]runs.Run{run}, found...)
		}
	}
	return found, s.fault
}

func (s *shelf) Mark(ctx context.Context, f runs.Filter) (runs.Mark, error) {
	found, err := s.List(ctx, f)
	if len(found) == 0 {
		return runs.Mark{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return runs.Mark{ID: found[0].ID, Status: found[0].Status, Revision: s.changes, Records: found[0].Records}, err
}

func (s *shelf) Count(ctx context.Context, f runs.Filter) (int64, error) {
	found, err := s.List(ctx, f)
	return int64(len(found)), err
}

func (s *shelf) Records(_ context.Context, _, skip int64) ([]runs.Record, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	page := s.records[skip:min(int(skip)+2, len(s.records))]
	s.served += len(page)
	return page, nil
}

func (s *shelf) Notify(_ context.Context, wake chan<- struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wake = wake
}

// An event stores a run, and more of its records, some milliseconds into a wait. One at 0 comes before it.
type event struct {
	ms      int
	id      int64
	status  lab.Status
	cycles  int64
	records []any
}

func (s *shelf) commit(e event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	run := runs.Run{ID: e.id, UID: string(rune(e.id)), Started: time.Now(), Ended: time.Now(), Result: lab.Result{
		Name: string(rune('a' + e.id - 1)), Status: e.status, CPUs: 1, Sets: []lab.Set{{Cycles: e.cycles}},
	}}
	s.runs = append(s.runs[:e.id-1], run)
	for _, value := range e.records {
		s.records = append(s.records, runs.Record{Value: value})
	}
	s.changes++
	if e.status != lab.Interrupted { // a death is no commit
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
}

func TestWait(t *testing.T) {
	const ms = time.Millisecond
	passed, started := event{0, 1, lab.Passed, 9, nil}, event{0, 1, lab.Running, 1, nil}
	for name, c := range map[string]struct {
		query  Query
		events []event
		at     time.Duration
		says   string
	}{
		"at once":          {Query{Run: 1, Until: "count > 5"}, []event{passed}, 0, "condition met: run 1 (a) has status passed, count = 9 (cycles)"},
		"at a commit":      {Query{Until: "count > 5"}, []event{started, {33, 1, lab.Running, 6, nil}}, 33 * ms, "condition met"},
		"an empty store":   {Query{Until: "runs == 0"}, nil, time.Second, "timed out (the store holds no run)"},
		"a run to come":    {Query{Run: 1, Until: "done"}, []event{{33, 1, lab.Passed, 1, nil}}, 33 * ms, "condition met"},
		"a timeout":        {Query{Until: "cycles > 5"}, []event{started}, time.Second, "timed out: run 1 (a) has status running, cycles = 1"},
		"an old run":       {Query{Until: "done"}, []event{passed}, 250 * ms, "condition met: run 1"},
		"then a newer":     {Query{Until: "done"}, []event{passed, {249, 2, lab.Running, 1, nil}, {444, 2, lab.Passed, 1, nil}}, 444 * ms, "met: run 2"},
		"only a new one":   {Query{Until: "done", New: true}, []event{passed}, time.Second, "no new run"},
		"new, if running":  {Query{Until: "done", New: true}, []event{started, {33, 1, lab.Passed, 1, nil}}, 33 * ms, "condition met"},
		"by name":          {Query{Until: "runs == 1", Name: "a"}, []event{started, {0, 2, lab.Queued, 0, nil}}, 0, "met: run 1"},
		"ended unmet":      {Query{Run: 1, Until: "count > 99"}, []event{started, {33, 1, lab.Passed, 9, nil}}, 33 * ms, "cannot be met (the run has ended)"},
		"died unmet":       {Query{Run: 1, Until: "count > 99", Every: time.Hour}, []event{started, {33, 1, lab.Interrupted, 9, nil}}, 250 * ms, "status interrupted"},
		"a newer may meet": {Query{Until: "count > 99"}, []event{passed}, time.Second, "timed out"},
		"fail-if first":    {Query{Run: 1, Until: "done", FailIf: "count == 9"}, []event{passed}, 0, "cannot be met (count == 9 holds)"},
		"held":             {Query{Run: 1, Until: "done", For: 333 * ms}, []event{passed}, 333 * ms, "condition met"},
		"held anew":        {Query{Until: "count == 1", For: 333 * ms}, []event{started, {11, 1, lab.Running, 2, nil}, {22, 1, lab.Running, 1, nil}}, 355 * ms, "condition met"},
		"once":             {Query{Until: "done", Once: true}, []event{started}, 0, "timed out"},
		"found later":      {Query{Find: "value % 4 == 0"}, []event{{0, 1, lab.Running, 1, []any{1, "x", 2.5}}, {33, 1, lab.Running, 1, []any{8}}}, 33 * ms, "condition met"},
		"found at its end": {Query{Run: 1, Find: "value == 5"}, []event{{0, 1, lab.Passed, 1, []any{1, 2, 3, 4, 5}}}, 0, "condition met"},
		"found in one":     {Query{Run: 1, Find: "value == 5", Once: true}, []event{{0, 1, lab.Passed, 1, []any{1, 2, 3, 4, 5}}}, 0, "condition met"},
		"misfits counted":  {Query{Run: 1, Find: "value > 5"}, []event{{0, 1, lab.Passed, 1, []any{1, "x", true}}}, 0, "could not be evaluated on 2 of 3 records"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				source := &shelf{}
				for _, e := range c.events {
					if e.ms == 0 {
						source.commit(e)
					} else {
						time.AfterFunc(time.Duration(e.ms)*ms, func() { source.commit(e) })
					}
				}
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()
				began := time.Now()
				answer, err := Wait(ctx, source, c.query)
				if took := time.Since(began); err != nil || took != c.at || !strings.Contains(answer.String(), c.says) {
					t.Errorf("after %v: %v; error %v", took, answer, err)
				}
				if source.served != len(source.records) {
					t.Errorf("%d records were read of %d", source.served, len(source.records))
				}
			})
		})
	}
}

func TestWaitReturnsErrors(t *testing.T) {
	fault, stored := errors.New("disk on fire"), &shelf{}
	stored.commit(event{id: 1, status: lab.Running})
	for _, c := range []struct {
		source *shelf
		query  Query
		want   error
	}{
		{&shelf{fault: fault}, Query{Until: "done"}, fault},
		{&shelf{}, Query{Until: "nonsense"}, ErrInvalid},
		{&shelf{}, Query{}, ErrInvalid},
		{&shelf{}, Query{Until: "done", Run: 1, New: true}, ErrInvalid},
		{stored, Query{Until: "state.x > 1"}, ErrInvalid},
		{stored, Query{Until: "done", Run: 2}, runs.ErrNotFound},
	} {
		if _, err := Wait(t.Context(), c.source, c.query); !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v", c.query, err)
		}
	}
}
