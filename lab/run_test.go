package lab_test

import (
	"context"
	"errors"
	"fmt"
	"math"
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
				earlier := hooked.Add(1) - 1
				if want := earlier%1003 + 1; cycle != want {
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
		"at least one actor":          {},
		"is nil":                      {Actors: actors(nil)},
		"4,096":                       {Actors: actors(add, add), Threads: []int{2049}},
		"at least 1":                  {Actors: actors(add), Threads: []int{0}},
		"not lockstep":                {Actors: actors(add), Mode: "fast"},
		"duration cannot be negative": {Actors: actors(add), Duration: -1},
		"every paces":                 {Actors: actors(add), Mode: lab.Stress, Every: time.Second},
		"cannot honour":               {Actors: actors(add), Mode: lab.Throughput, Outcome: total},
		"has 2 values":                {Actors: actors(add), Outcome: total, Forbid: []lab.Key{lab.KeyOf(1, 1)}},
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

func TestNoAllocationPerCycle(t *testing.T) {
	const cycles = 50_000
	var shared counter
	for _, mode := range allModes {
		w := lab.Workload[counter]{Mode: mode, Cycles: cycles, Threads: []int{1}, New: func() *counter { return &shared }, Actors: actors(add)}
		if mode != lab.Throughput {
			w.Outcome = func(s *counter) lab.Key { return lab.KeyOf(s.n.Load()%3, 1) }
		}
		n := testing.AllocsPerRun(1, func() { run(t, w, lab.Passed) })
		if n > cycles/20 {
			t.Errorf("%s: %v allocations in %d cycles", mode, n, cycles)
		}
	}
}

// A set plans its work in stretches, by how quick the calls have been. Were it to
// finish a stretch after they turned slow, it would make thousands of slow calls.
func TestSetsEndWhenCallsTurnSlow(t *testing.T) {
	needTwoCPUs(t)
	const (
		quickCalls = 20_000 // enough for the stretches to grow long
		slowCall   = 4 * time.Millisecond
		// Each thread has time for duration/slowCall of them, and stress mode may then
		// finish a stride of up to 128.
		threads, stride = 2, 128
	)
	for _, mode := range allModes {
		// A busy machine may need longer to get through the quick calls.
		for duration := 100 * time.Millisecond; ; duration *= 2 {
			var calls atomic.Int64
			w := lab.Workload[counter]{Mode: mode, Duration: duration, Threads: []int{threads}, Actors: actors(func(*counter, int) {
				n := calls.Add(1)
				if n > quickCalls {
					time.Sleep(slowCall)
				}
			})}
			if _, err := lab.Run(t.Context(), w); err != nil || duration > time.Minute {
				t.Fatalf("%s: %d calls in %v, error %v", mode, calls.Load(), duration, err)
			}
			slowCalls := calls.Load() - quickCalls
			if most := threads * (int64(duration/slowCall) + 2*stride); slowCalls > most {
				t.Errorf("%s: %d slow calls in a set of %v", mode, slowCalls, duration)
			}
			if slowCalls > 0 {
				break
			}
		}
	}
}

func TestSeveralThreadsWithACheckGetManyCycles(t *testing.T) {
	needTwoCPUs(t)
	w := lab.Workload[counter]{Threads: []int{2}, Actors: actors(add)}
	if res := run(t, w, lab.Passed); res.Cycles() != 1 {
		t.Errorf("%d cycles with nothing to check", res.Cycles())
	}
	w.Fresh = true
	w.EndOfCycle = func(_ *counter, cycle int64) error {
		if cycle == 2 {
			return errors.New("a second cycle ran")
		}
		return nil
	}
	wantIn(t, run(t, w, lab.Failed).Message, "a second cycle ran")

	w.Threads = []int{1}
	run(t, w, lab.Passed)
}

func TestTooFewCyclesPassOnlyIfAskedFor(t *testing.T) {
	needTwoCPUs(t)
	slow := func(*counter, int) { time.Sleep(5 * time.Millisecond) }
	for _, mode := range []lab.Mode{lab.Lockstep, lab.Stress} {
		w := lab.Workload[counter]{Mode: mode, Duration: 20 * time.Millisecond, Threads: []int{2}, Actors: actors(slow), Outcome: total}
		wantIn(t, run(t, w, lab.Inconclusive).Message, "with 2 threads, too few")
		w.Duration = 0
		w.Cycles = 3
		run(t, w, lab.Passed)
	}
}

func TestSamplesAddUpToTheSet(t *testing.T) {
	needTwoCPUs(t)
	for _, mode := range allModes {
		const pause = 30 * time.Millisecond
		var once sync.Once
		pausesAtFirst := func(*counter, int) { once.Do(func() { time.Sleep(pause) }) }
		set := run(t, lab.Workload[counter]{Mode: mode, Cycles: 2000, Threads: []int{1}, Actors: actors(pausesAtFirst)}, lab.Passed).Sets[0]

		var calls, ns float64
		for i, rate := range set.Samples {
			calls += rate * set.SampleNs[i] / 1e9
			ns += set.SampleNs[i]
		}
		agree := math.Abs(calls-2000) < 0.01 && ns == float64(set.Elapsed) && math.Abs(set.OpsPerSec*set.NsPerCycle-1e9) < 1
		if !agree || set.Elapsed < pause {
			t.Errorf("%s: the samples have %v calls in %v ns, of %+v", mode, calls, ns, set)
		}
	}
}

func TestCostlyStatesGetSmallBatches(t *testing.T) {
	needTwoCPUs(t)
	var open, mostOpen atomic.Int64
	run(t, lab.Workload[counter]{
		Mode: lab.Stress, Cycles: 150, Actors: actors(add),
		New: func() *counter {
			mostOpen.Store(max(mostOpen.Load(), open.Add(1)))
			time.Sleep(time.Millisecond)
			return new(counter)
		},
		Close: func(*counter) { open.Add(-1) },
	}, lab.Passed)
	if mostOpen.Load() > 4 || open.Load() != 0 {
		t.Errorf("%d states were open at once, and %d still are", mostOpen.Load(), open.Load())
	}
}

func TestStatesWithGoroutinesGetSmallBatches(t *testing.T) {
	needTwoCPUs(t)
	type state struct{ stop chan struct{} }
	var open, crowded atomic.Int64
	run(t, lab.Workload[state]{
		Mode: lab.Stress, Cycles: 5000, Actors: []lab.Actor[state]{func(*state, int) {}},
		New: func() *state {
			n := open.Add(1)
			if n > 4 {
				crowded.Add(1)
			}
			s := &state{make(chan struct{})}
			go waitFor(s.stop)
			return s
		},
		Close: func(s *state) {
			open.Add(-1)
			close(s.stop)
		},
	}, lab.Passed)
	// A goroutine of an earlier test that ends meanwhile can hide one batch's goroutines.
	if crowded.Load() > 2500 {
		t.Errorf("%d states were made while more than 4 were open", crowded.Load())
	}
}

func TestKeyOfTakesBooleansAndMixedIntegers(t *testing.T) {
	type level uint8
	count, size, ok, low := int64(-5000), 3000, true, level(2)
	var key lab.Key
	allocations := testing.AllocsPerRun(10, func() { key = lab.KeyOf(count, size, ok, !ok, low, [2]int32{int32(size), 7}, []bool{ok}) })
	if want := lab.KeyOf(-5000, 3000, 1, 0, 2, 3000, 7, 1); key != want || allocations != 0 {
		t.Errorf("got %v with %v allocations, want %v with none", key, allocations, want)
	}
	w := lab.Workload[counter]{Actors: actors(add), Outcome: func(*counter) lab.Key { return lab.KeyOf(0.5) }}
	wantIn(t, run(t, w, lab.Failed).Message, "Outcome panicked", "not float64")
}
