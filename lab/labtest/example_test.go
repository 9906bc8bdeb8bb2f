package labtest_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/labtest"
	"github.com/contentionlab/contentionlab/lab/linear"
)

// t stands in, in these examples, for the argument of a test function.
var t testing.TB = exampleTest{}

type exampleTest struct{ testing.TB }

func (exampleTest) Helper()                           {}
func (exampleTest) Name() string                      { return "Example" }
func (exampleTest) Logf(string, ...any)               {}
func (exampleTest) Skipf(string, ...any)              {}
func (exampleTest) Fatalf(format string, args ...any) { fmt.Printf(format, args...) }

func Example() {
	type state struct {
		once sync.Once
		runs int
	}
	res := labtest.Run(t, lab.Workload[state]{
		Mode: lab.Stress, Duration: 100 * time.Millisecond,
		New:     func() *state { return new(state) },
		Actors:  []lab.Actor[state]{func(s *state, _ int) { s.once.Do(func() { s.runs++ }) }},
		Outcome: func(s *state) lab.Key { return lab.KeyOf(s.runs) },
		Allow:   []lab.Key{lab.KeyOf(1)},
	}, labtest.SkipInconclusive)
	fmt.Println("ran twice:", res.Count(lab.KeyOf(2)))
	// Output: ran twice: 0
}

func ExampleLinear() {
	rep := labtest.Linear(t, linear.Spec[*atomic.Int64]{
		Duration: 200 * time.Millisecond,
		New:      func() *atomic.Int64 { return new(atomic.Int64) },
		Ops: []linear.Op[*atomic.Int64]{
			{Name: "Add", Do: func(n *atomic.Int64, _, val int) any { return n.Add(int64(val)) }},
			{Name: "Swap", Do: func(n *atomic.Int64, _, val int) any { return n.Swap(int64(val)) }},
		},
	}, labtest.SkipInconclusive)
	fmt.Println("calls at fault:", len(rep.Calls))
	// Output: calls at fault: 0
}

func ExampleAwait() {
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
	fmt.Println(answer)
	// Output: 42
}

func ExampleSweep() {
	type state struct {
		mu sync.Mutex
		n  int
	}
	// In a test file: func BenchmarkMutex(b *testing.B)
	testing.Benchmark(func(b *testing.B) {
		labtest.Sweep(b, lab.Workload[state]{
			Threads: []int{1, 2, 4},
			New:     func() *state { return new(state) },
			Actors:  []lab.Actor[state]{func(s *state, _ int) { s.mu.Lock(); s.n++; s.mu.Unlock() }},
		})
	})
}
