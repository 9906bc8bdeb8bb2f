package lab_test

import (
	"context"
	"fmt"
	"log"
	"sync/atomic"

	"github.com/contentionlab/contentionlab/lab"
)

// Two threads try to take the last seat. With a compare-and-swap exactly one
// gets it; a Load followed by a Store would let both.
func ExampleRun() {
	type flight struct {
		taken  atomic.Bool
		seated atomic.Int64
	}
	res, err := lab.Run(context.Background(), lab.Workload[flight]{
		Mode:   lab.Stress,
		Cycles: 100_000,
		Actors: []lab.Actor[flight]{func(f *flight, _ int) {
			if f.taken.CompareAndSwap(false, true) {
				f.seated.Add(1)
			}
		}},
		Outcome: func(f *flight) lab.Key { return lab.KeyOf(f.seated.Load()) },
		Allow:   []lab.Key{lab.KeyOf(1)},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Count(lab.KeyOf(1)), "of", res.Cycles(), "cycles seated one passenger")
	// Output: 100000 of 100000 cycles seated one passenger
}

// One state lives through all sets, and each set says what a call cost.
func ExampleRun_throughput() {
	res, err := lab.Run(context.Background(), lab.Workload[atomic.Int64]{
		Mode: lab.Throughput, Cycles: 50_000, Threads: []int{1, 4},
		Actors: []lab.Actor[atomic.Int64]{func(n *atomic.Int64, _ int) { n.Add(1) }},
		EndOfSet: func(_ *atomic.Int64, set lab.Set) error {
			fmt.Println(set.Threads, "threads:", set.Cycles, "calls; timed:", set.NsPerCycle > 0)
			return nil
		},
	})
	fmt.Println(res.Status, err)
	// Output:
	// 1 threads: 50000 calls; timed: true
	// 4 threads: 50000 calls; timed: true
	// passed <nil>
}
