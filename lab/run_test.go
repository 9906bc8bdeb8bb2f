package lab_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/lab"
)

type counter struct{ n atomic.Int64 }

func add(s *counter, _ int)     { s.n.Add(1) }
func racyAdd(s *counter, _ int) { s.n.Store(s.n.Load() + 1) }
func total(s *counter) lab.Key  { return lab.KeyOf(s.n.Load()) }

func actors(list ...lab.Actor[counter]) []lab.Actor[counter] { return list }

// needTwoCPUs skips a test of Go functions that race.
func needTwoCPUs(t *testing.T) {
	t.Helper()
	if cpu.Usable() < 2 {
		t.Skip("Go functions cannot race on one CPU")
	}
}

func run[S any](t *testing.T, w lab.Workload[S], want lab.Status) lab.Result {
	t.Helper()
	res, err := lab.Run(t.Context(), w)
	if err != nil || res.Status != want {
		t.Fatalf("got %s (%s), error %v; want %s", res.Status, res.Message, err, want)
	}
	return res
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestEveryCycleIsCountedOnce(t *testing.T) {
	needTwoCPUs(t)
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for _, mode := range []lab.Mode{lab.Lockstep, lab.Stress} {
		var made, closed, hooked atomic.Int64
		res := run(t, lab.Workload[counter]{
			Mode: mode, Cycles: 1003, Threads: []int{1, 2, 7},
			New:    func() *counter { made.Add(1); return &counter{} },
			Close:  func(*counter) { closed.Add(1) },
			Before: func(s *counter) error { s.n.Store(10); return nil },
			Actors: actors(add), Outcome: total,
			EndOfCycle: func(_ *counter, cycle int64) error {
				if want := (hooked.Add(1)-1)%1003 + 1; cycle != want {
					return fmt.Errorf("cycle %d, want %d", cycle, want)
				}
				return nil
			},
		}, lab.Passed)
		for _, set := range res.Sets {
			want := []lab.Outcome{{Key: fmt.Sprint(10 + set.Threads), Count: 1003, FirstCycle: 1}}
			if set.Cycles != 1003 || !slices.Equal(set.Outcomes, want) {
				t.Errorf("%s: %d cycles with %v, want %v", mode, set.Cycles, set.Outcomes, want)
			}
		}
		if got := []int64{made.Load(), closed.Load(), hooked.Load()}; !slices.Equal(got, []int64{3009, 3009, 3009}) {
			t.Errorf("%s: made, closed and hooked %v states, want 3009 each", mode, got)
		}
	}
}

func TestKeptStateLivesThroughSets(t *testing.T) {
	needTwoCPUs(t)
	var log []string
	res := run(t, lab.Workload[counter]{
		Cycles: 500, Threads: []int{1, 4}, Actors: actors(add, add), Copies: []int{0, 1},
		EndOfSet: func(s *counter, set lab.Set) error {
			log = append(log, fmt.Sprint(set.Threads, s.n.Load()))
			return nil
		},
		After: func(_ *counter, run lab.Result) error { log = append(log, fmt.Sprint(run.Cycles())); return nil },
		Close: func(*counter) { log = append(log, "closed") },
	}, lab.Passed)
	if want := []string{"2 1000", "5 3500", "1000", "closed"}; !slices.Equal(log, want) {
		t.Errorf("got %q, want %q", log, want)
	}
	if set := res.Sets[0]; set.EmptyCycleNs <= 0 || len(set.Samples) == 0 {
		t.Errorf("no empty cycle or samples in %+v", set)
	}
}

func TestRaceShowsAndFailsFast(t *testing.T) {
	needTwoCPUs(t)
	for _, mode := range []lab.Mode{lab.Lockstep, lab.Stress} {
		for _, threads := range []int{2, 5} {
			res := run(t, lab.Workload[counter]{
				Mode: mode, Duration: time.Minute, Threads: []int{threads}, FailFast: true,
				Actors: actors(racyAdd), Outcome: total, Allow: []lab.Key{lab.KeyOf(threads)},
			}, lab.Failed)
			wantIn(t, res.Message, "forbidden outcome")
		}
	}
}

func TestInconclusive(t *testing.T) {
	needTwoCPUs(t)
	w := lab.Workload[counter]{Mode: lab.Stress, Cycles: 100, Actors: actors(add), Expect: []lab.Key{lab.KeyOf(1)}}
	wantIn(t, run(t, w, lab.Inconclusive).Message, "tallied none")
	w.Outcome = total
	wantIn(t, run(t, w, lab.Inconclusive).Message, "expected outcome 1")

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	w.Expect = nil
	wantIn(t, run(t, w, lab.Inconclusive).Message, "one usable CPU")
}

func TestWrongWorkloads(t *testing.T) {
	for want, w := range map[string]lab.Workload[counter]{
		"at least one actor": {},
		"is nil":             {Actors: actors(nil)},
		"4,096":              {Actors: actors(add, add), Threads: []int{2049}},
		"at least 1":         {Actors: actors(add), Threads: []int{0}},
		"not lockstep":       {Actors: actors(add), Mode: "fast"},
		"every paces":        {Actors: actors(add), Mode: lab.Stress, Every: time.Second},
		"cannot honour":      {Actors: actors(add), Mode: lab.Throughput, Outcome: total},
		"has 2 values":       {Actors: actors(add), Outcome: total, Forbid: []lab.Key{lab.KeyOf(1, 1)}},
		"65,536": {
			Mode: lab.Stress, Cycles: 1e9, Threads: []int{1}, Actors: actors(add),
			Outcome: func(*counter) lab.Key { return lab.KeyOf(time.Now().UnixNano()) },
		},
	} {
		res, err := lab.Run(t.Context(), w)
		if err == nil || res.Status != lab.Errored || !strings.Contains(err.Error(), want) {
			t.Errorf("got %s and error %v, want an error about %q", res.Status, err, want)
		}
	}
}

var allModes = []lab.Mode{lab.Lockstep, lab.Stress, lab.Throughput}

func TestPanicFailsWithItsStack(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for _, mode := range allModes {
		w := lab.Workload[counter]{Mode: mode, Actors: actors(add, func(*counter, int) { panic("boom") })}
		wantIn(t, run(t, w, lab.Failed).Message, "thread 2", "panicked: boom", "run_test.go")
		w.Actors[1] = func(*counter, int) { runtime.Goexit() }
		wantIn(t, run(t, w, lab.Failed).Message, "Goexit")
	}
}

func TestHookErrorKeepsFinishedCycles(t *testing.T) {
	res := run(t, lab.Workload[counter]{Cycles: 1000, Actors: actors(add), EndOfCycle: func(_ *counter, cycle int64) error {
		if cycle == 77 {
			return errors.New("enough")
		}
		return nil
	}}, lab.Failed)
	if res.Message != "enough" || res.Cycles() != 77 {
		t.Errorf("%q after %d cycles", res.Message, res.Cycles())
	}
}

func TestHangIsReportedWithStacks(t *testing.T) {
	var held sync.Mutex
	held.Lock()
	defer held.Unlock()
	stuckOnLock := func(*counter, int) { held.Lock(); defer held.Unlock() }
	for _, mode := range allModes {
		w := lab.Workload[counter]{Mode: mode, Duration: 20 * time.Millisecond, Stall: 200 * time.Millisecond, Actors: actors(add, stuckOnLock)}
		wantIn(t, run(t, w, lab.Hung).Message, "thread 2 (actor 2) is stuck", "run_test.go")
	}
	w := lab.Workload[counter]{Stall: 200 * time.Millisecond, Actors: actors(add), After: func(s *counter, _ lab.Result) error {
		stuckOnLock(s, 0)
		return nil
	}}
	wantIn(t, run(t, w, lab.Hung).Message, "the after hook", "run_test.go")
}

func TestCancellationKeepsResults(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for _, mode := range allModes {
		ctx, cancel := context.WithCancel(t.Context())
		res, err := lab.Run(ctx, lab.Workload[counter]{
			Mode: mode, Duration: time.Hour, Threads: []int{3}, Actors: actors(add),
			Progress: func(sofar lab.Result) {
				if sofar.Cycles() > 0 {
					cancel()
				}
			},
		})
		cancel()
		if err != nil || res.Status != lab.Cancelled || res.Cycles() == 0 {
			t.Errorf("%s: %s after %d cycles, error %v", mode, res.Status, res.Cycles(), err)
		}
	}
}

func TestPacingIsNoStall(t *testing.T) {
	var starts []time.Time
	run(t, lab.Workload[counter]{
		Cycles: 2, Every: 1200 * time.Millisecond, Stall: time.Second,
		Actors: actors(func(*counter, int) { starts = append(starts, time.Now()) }),
	}, lab.Passed)
	if len(starts) != 2 || starts[1].Sub(starts[0]) < 600*time.Millisecond {
		t.Errorf("cycles started at %v", starts)
	}
}

func TestThroughputCountsCallsAndErrors(t *testing.T) {
	var made, refused int64
	res := run(t, lab.Workload[counter]{
		Mode: lab.Throughput, Cycles: 20_000, Threads: []int{1, 5},
		Tasks: []lab.Task[counter]{func(s *counter, _ int) error {
			if s.n.Add(1)%4 == 0 {
				return errors.New("busy")
			}
			return nil
		}},
		After: func(s *counter, _ lab.Result) error { made = s.n.Load(); return nil },
	}, lab.Passed)
	for _, set := range res.Sets {
		refused += set.Calls.Errors
		if len(set.Samples) != 10 || set.Calls.FirstError != "busy" || set.Calls.Actors[0].Calls != set.Cycles || set.Calls.P99Ns < set.Calls.MedianNs {
			t.Errorf("set %+v with calls %+v", set, set.Calls)
		}
	}
	if made != 40_000 || refused != 10_000 || res.Cycles() != 30_000 {
		t.Errorf("%d calls made, %d refused, %d counted", made, refused, res.Cycles())
	}
}

func TestSearchChoosesSets(t *testing.T) {
	rounds := [][]int{{4, 1}, {2, 4}, nil}
	res := run(t, lab.Workload[counter]{Mode: lab.Throughput, Actors: actors(add), Search: func([]lab.Set) ([]int, time.Duration) {
		next := rounds[0]
		rounds = rounds[1:]
		return next, 10 * time.Millisecond
	}}, lab.Passed)
	var threads []int
	for _, set := range res.Sets {
		threads = append(threads, set.Threads)
	}
	if !slices.Equal(threads, []int{1, 2, 4}) || res.Sets[2].Elapsed < 20*time.Millisecond {
		t.Errorf("sets: %+v", res.Sets)
	}
}

func TestNoAllocationPerCycle(t *testing.T) {
	const cycles = 50_000
	var shared counter
	for _, mode := range allModes {
		w := lab.Workload[counter]{Mode: mode, Cycles: cycles, Threads: []int{1}, New: func() *counter { return &shared }, Actors: actors(add)}
		if mode != lab.Throughput {
			w.Outcome = func(s *counter) lab.Key { return lab.KeyOf(s.n.Load()%3, 1) }
		}
		if n := testing.AllocsPerRun(1, func() { run(t, w, lab.Passed) }); n > cycles/20 {
			t.Errorf("%s: %v allocations in %d cycles", mode, n, cycles)
		}
	}
}

// Were a set to finish the stretch that it planned while calls were quick, it would make thousands of slow ones.
func TestSetsEndWhenCallsTurnSlow(t *testing.T) {
	needTwoCPUs(t)
	for _, mode := range allModes {
		var slow atomic.Bool
		var slowCalls atomic.Int64
		timer := time.AfterFunc(30*time.Millisecond, func() { slow.Store(true) })
		res := run(t, lab.Workload[counter]{Mode: mode, Duration: 60 * time.Millisecond, Threads: []int{2}, Actors: actors(func(*counter, int) {
			if slow.Load() {
				slowCalls.Add(1)
				time.Sleep(4 * time.Millisecond)
			}
		})}, lab.Passed)
		if timer.Stop(); slowCalls.Load() > 600 {
			t.Errorf("%s: %d slow calls in %v", mode, slowCalls.Load(), res.Sets[0].Elapsed)
		}
	}
}

func TestCloseIsWatchedLikeAHook(t *testing.T) {
	w := lab.Workload[counter]{Actors: actors(add), Close: func(*counter) { panic("in Close") }}
	wantIn(t, run(t, w, lab.Failed).Message, "in Close")

	never := make(chan struct{})
	defer close(never)
	w.Actors, w.Close = actors(func(*counter, int) { panic("in an actor") }), func(*counter) { <-never }
	wantIn(t, run(t, w, lab.Failed).Message, "in an actor")
}

func TestAThreadNeverOverlapsItself(t *testing.T) {
	pipe := make(chan int)
	var inCall [2]atomic.Bool
	var sent atomic.Int64
	res := run(t, lab.Workload[counter]{Mode: lab.Throughput, Duration: 50 * time.Millisecond, Actors: actors(
		func(*counter, int) {
			if inCall[0].Swap(true) {
				panic("two producers")
			}
			pipe <- 1
			sent.Add(1)
			inCall[0].Store(false)
		},
		func(*counter, int) {
			if inCall[1].Swap(true) {
				panic("two consumers")
			}
			<-pipe
			inCall[1].Store(false)
		},
	)}, lab.Passed)
	if counted := res.Sets[0].Calls.Actors[0].Calls; counted != sent.Load() || counted == 0 {
		t.Errorf("%d values sent, %d calls counted", sent.Load(), counted)
	}
}
