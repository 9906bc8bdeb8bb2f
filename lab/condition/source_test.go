package condition

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// A fakeSource is a Source in memory, so that waits can be tested on a fake clock.
type fakeSource struct {
	mu         sync.Mutex
	runs       []runs.Run // by id, from 1
	records    map[int64][]runs.Record
	submission runs.Submission
	revision   int64
	wake       chan<- struct{}

	recordsServed int
	err           error
}

func (s *fakeSource) Submission() (runs.Submission, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.submission, nil
}

func (s *fakeSource) List(_ context.Context, f runs.Filter) ([]runs.Run, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []runs.Run
	for _, run := range slices.Backward(s.runs) {
		if (f.ID == 0 || f.ID == run.ID) && (f.Name == "" || f.Name == run.Name) {
			found = append(found, run)
		}
	}
	return found, s.err
}

func (s *fakeSource) markOf(run runs.Run) runs.Mark {
	s.mu.Lock()
	defer s.mu.Unlock()
	return runs.Mark{ID: run.ID, UID: run.UID, Status: run.Status, Revision: s.revision, Records: run.Records}
}

func (s *fakeSource) Mark(ctx context.Context, f runs.Filter) (runs.Mark, error) {
	found, err := s.List(ctx, f)
	if len(found) == 0 {
		return runs.Mark{}, err
	}
	return s.markOf(found[0]), err
}

func (s *fakeSource) Marks(ctx context.Context, f runs.Filter) ([]runs.Mark, error) {
	found, err := s.List(ctx, f)
	var marks []runs.Mark
	for _, run := range found {
		if run.Group == f.Group {
			marks = append(marks, s.markOf(run))
		}
	}
	return marks, err
}

func (s *fakeSource) NewestGroup(ctx context.Context, name string) ([]runs.Mark, error) {
	found, err := s.List(ctx, runs.Filter{Name: name})
	var marks []runs.Mark
	for _, run := range slices.Backward(found) {
		if run.Group == found[0].Group {
			marks = append(marks, s.markOf(run))
		}
	}
	return marks, err
}

func (s *fakeSource) Count(ctx context.Context, f runs.Filter) (int64, error) {
	found, err := s.List(ctx, f)
	return int64(len(found)), err
}

// Records returns two at a time, so that a search needs several pages.
func (s *fakeSource) Records(_ context.Context, id, skip int64) ([]runs.Record, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rest := s.records[id][skip:]
	page := rest[:min(2, len(rest))]
	s.recordsServed += len(page)
	return page, nil
}

func (s *fakeSource) Notify(_ context.Context, wake chan<- struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wake = wake
}

// An event changes a source so many milliseconds into a wait. One at 0 comes before the wait.
type event struct {
	ms     int
	change func(s *fakeSource)
}

func (s *fakeSource) apply(e event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e.change(s)
}

// notify wakes the wait. The caller holds mu.
func (s *fakeSource) notify() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// submitted stores a group of queued runs. The run with id 1 is named a, the next b, and so on.
func submitted(ms, size int) event {
	return event{ms, func(s *fakeSource) {
		group := fmt.Sprint(len(s.runs))
		for range size {
			run := runs.Run{ID: int64(len(s.runs) + 1), Group: group, Submitted: time.Now()}
			run.Name = string(rune('a' + len(s.runs)))
			run.UID = run.Name
			run.Status = lab.Queued
			s.runs = append(s.runs, run)
		}
		s.submission = runs.Stored
		s.notify()
	}}
}

// submission changes the state of submissions, which nothing announces.
func submission(ms int, state runs.Submission) event {
	return event{ms, func(s *fakeSource) { s.submission = state }}
}

// progress stores a run's result and more of its records. Nothing announces that it is interrupted.
func progress(ms int, id int64, status lab.Status, cycles int64, values ...any) event {
	return event{ms, func(s *fakeSource) {
		for _, value := range values {
			s.records[id] = append(s.records[id], runs.Record{Value: value})
		}
		run := &s.runs[id-1]
		run.Result = lab.Result{Name: run.Name, Status: status, CPUs: 1, Sets: []lab.Set{{Cycles: cycles}}}
		run.Records = int64(len(s.records[id]))
		run.Started = time.Now()
		run.Ended = time.Now()
		s.revision++
		if status != lab.Interrupted {
			s.notify()
		}
	}}
}
