package labtest_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/labtest"
	"github.com/contentionlab/contentionlab/lab/linear"
)

// These functions belong in a test file. Here, go test runs them too.
func Example() {}

func TestOnceRunsOnce(t *testing.T) {
	type state struct {
		once sync.Once
		runs int
	}
	labtest.Run(t, lab.Workload[state]{
		Mode: lab.Stress, Duration: 100 * time.Millisecond,
		New:     func() *state { return new(state) },
		Actors:  []lab.Actor[state]{func(s *state, _ int) { s.once.Do(func() { s.runs++ }) }},
		Outcome: func(s *state) lab.Key { return lab.KeyOf(s.runs) },
		Allow:   []lab.Key{lab.KeyOf(1)},
	}, labtest.SkipInconclusive)
}

func TestAtomicIsLinearizable(t *testing.T) {
	labtest.Linear(t, linear.Spec[*atomic.Int64]{
		Duration: 200 * time.Millisecond,
		New:      func() *atomic.Int64 { return new(atomic.Int64) },
		Ops: []linear.Op[*atomic.Int64]{
			{Name: "Add", Do: func(n *atomic.Int64, _, val int) any { return n.Add(int64(val)) }},
			{Name: "Swap", Do: func(n *atomic.Int64, _, val int) any { return n.Swap(int64(val)) }},
		},
	}, labtest.SkipInconclusive)
}

func TestWorkerPublishes(t *testing.T) {
	var results sync.Map
	go results.Store("answer", 42)

	answer := labtest.Await(t, func(context.Context) (any, bool, error) {
		value, ok := results.Load("answer")
		return value, ok, nil
	})
	labtest.Consistently(t, func() bool {
		value, _ := results.Load("answer")
		return value == answer
	}, 50*time.Millisecond)
}

func BenchmarkMutex(b *testing.B) {
	type state struct {
		mu sync.Mutex
		n  int
	}
	labtest.Sweep(b, lab.Workload[state]{
		Threads: []int{1, 2, 4},
		New:     func() *state { return new(state) },
		Actors:  []lab.Actor[state]{func(s *state, _ int) { s.mu.Lock(); s.n++; s.mu.Unlock() }},
	})
}
