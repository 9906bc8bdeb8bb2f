package linear_test

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/lab/linear"
)

// A Tickets is made only of atomic operations, so the race detector has nothing to say about it.
type Tickets struct{ last atomic.Int64 }

func (t *Tickets) Next() int64 {
	next := t.last.Load() + 1
	t.last.Store(next)
	return next
}

// On two CPUs or more, this prints a table like the following:
//
//	violated: no one-at-a-time order of these calls gives the results seen
//
//	  When       Call (key, val)   Seen   Allowed   or
//	  thread 1   Next(1, 1)        1      1         2
//	  thread 2   Next(1, 2)        1      2         1
func Example() {
	rep, err := linear.Check(context.Background(), linear.Spec[*Tickets]{
		New: func() *Tickets { return new(Tickets) },
		Ops: []linear.Op[*Tickets]{
			{Name: "Next", Do: func(t *Tickets, _, _ int) any { return t.Next() }},
		},
		Duration: time.Minute, // at most: it stops at the bug
	})
	if err != nil {
		panic(err)
	}
	fmt.Fprintln(os.Stderr, rep)
	fmt.Println("passed:", rep.Verdict == linear.Passed)
	// Output: passed: false
}

// A model also catches what is wrong on one thread: here, tickets should start at 0.
func ExampleModel() {
	rep, err := linear.Check(context.Background(), linear.Spec[*Tickets]{
		New: func() *Tickets { return new(Tickets) },
		Ops: []linear.Op[*Tickets]{
			{Name: "Next", Do: func(t *Tickets, _, _ int) any { return t.Next() }},
		},
		Model: func() linear.Model {
			last := -1
			return func(string, int, int) any { last++; return last }
		},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(rep.Verdict, rep.Message)
	fmt.Println(rep.Calls[0].Op, "returned", rep.Calls[0].Result, "and not", rep.Allowed[0][0])
	// Output:
	// violated on one thread, the type does not return what its model does
	// Next returned 1 and not 0
}
