// Package workloads has the tests that workloads_test.go runs under `lab test`. Many are meant to fail.
package workloads

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/labtest"
)

type state struct {
	count         atomic.Int64
	plain         int
	first, second sync.Mutex
}

func add(s *state, _ int) { s.count.Add(1) }

func addInTwoSteps(s *state, _ int) { s.count.Store(s.count.Load() + 1) }

var lost = lab.KeyOf(1)

func counter(actors ...lab.Actor[state]) lab.Workload[state] {
	return lab.Workload[state]{
		Name: "counter", Cycles: 200, Actors: actors,
		Outcome: func(s *state) lab.Key { return lab.KeyOf(s.count.Load()) },
	}
}

func TestLostUpdate(t *testing.T) {
	for _, actor := range []lab.Actor[state]{add, addInTwoSteps, add} {
		t.Run("parallel", func(t *testing.T) {
			t.Parallel()
			w := counter(actor, actor)
			w.Forbid = []lab.Key{lost}
			labtest.Run(t, w)
		})
	}
}

// This starts more goroutines than a trace has records for.
func TestLateFailure(t *testing.T) {
	w := counter(add, add)
	w.Cycles = 33_000
	w.After = func(*state, lab.Result) error { return errors.New("at the end") }
	labtest.Run(t, w)
}

func TestCounts(t *testing.T) {
	result := labtest.Run(t, counter(addInTwoSteps, addInTwoSteps))
	if result.Cycles() != 200 || result.Count(lost) == 0 {
		t.Error(result)
	}
}

func TestDuration(t *testing.T) {
	w := counter(add, add)
	w.Cycles = 0
	w.Duration = 30 * time.Millisecond
	labtest.Run(t, w)
}

func TestPace(t *testing.T) {
	labtest.Run(t, lab.Workload[state]{Actors: []lab.Actor[state]{add, add}, Every: time.Second, Duration: time.Minute})
}

func TestExpectedAtTimes(t *testing.T) {
	w := counter(addInTwoSteps, addInTwoSteps)
	w.Cycles = 2
	w.Expect = []lab.Key{lost}
	labtest.Run(t, w)
}

func TestExpectedInVain(t *testing.T) {
	w := counter(add, add)
	w.Expect = []lab.Key{lost}
	labtest.Run(t, w)
}

func TestThroughput(t *testing.T) {
	labtest.Run(t, lab.Workload[state]{Mode: lab.Throughput, Actors: []lab.Actor[state]{add}})
}

func TestFailureAfterAnIgnoredResult(t *testing.T) {
	if _, err := lab.Run(t.Context(), lab.Workload[state]{Mode: lab.Throughput, Actors: []lab.Actor[state]{add}}); err != nil {
		t.Fatal(err)
	}
	var s state
	var wg sync.WaitGroup
	wg.Go(func() { addInTwoSteps(&s, 1) })
	wg.Go(func() { addInTwoSteps(&s, 2) })
	wg.Wait()
	if s.count.Load() != 2 {
		t.Error("an update was lost")
	}
}

func lockBoth(outer, inner *sync.Mutex) {
	outer.Lock()
	defer outer.Unlock()
	inner.Lock()
	defer inner.Unlock()
}

func TestDeadlock(t *testing.T) {
	labtest.Run(t, counter(
		func(s *state, _ int) { lockBoth(&s.first, &s.second) },
		func(s *state, _ int) { lockBoth(&s.second, &s.first) },
	))
}

func TestPanicThatKeepsALock(t *testing.T) {
	actor := func(s *state, _ int) {
		s.first.Lock()
		panic("with the lock held")
	}
	labtest.Run(t, counter(actor, actor))
}

func TestDataRace(t *testing.T) {
	actor := func(s *state, _ int) { s.plain++ }
	labtest.Run(t, counter(actor, actor))
}
