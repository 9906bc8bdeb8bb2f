package labtest_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/labtest"
	"github.com/contentionlab/contentionlab/lab/linear"
	"github.com/contentionlab/contentionlab/lab/poll"
)

// A spy stands in for a test, and notes how it ended.
type spy struct {
	testing.TB
	deadline time.Time
	errors   atomic.Int64
	ending   string
}

// run gives the test a goroutine that it can end, as package testing does.
func (s *spy) run(test func(testing.TB)) {
	var done sync.WaitGroup
	done.Go(func() { test(s) })
	done.Wait()
}

func (s *spy) Error(...any)                      { s.errors.Add(1) }
func (s *spy) Failed() bool                      { return s.errors.Load() > 0 }
func (s *spy) Deadline() (time.Time, bool)       { return s.deadline, !s.deadline.IsZero() }
func (s *spy) Logf(format string, args ...any)   { s.ending = "log: " + fmt.Sprintf(format, args...) }
func (s *spy) Fatalf(format string, args ...any) { s.stop("fatal: " + fmt.Sprintf(format, args...)) }
func (s *spy) Skipf(format string, args ...any)  { s.stop("skip: " + fmt.Sprintf(format, args...)) }

func (s *spy) stop(ending string) {
	s.ending = ending
	runtime.Goexit()
}

type counter struct{ n atomic.Int64 }

// single is a workload whose one outcome is 7, on any number of CPUs.
func single(change func(*lab.Workload[counter])) lab.Workload[counter] {
	w := lab.Workload[counter]{
		Cycles: 10, Fresh: true,
		New:     func() *counter { return new(counter) },
		Actors:  []lab.Actor[counter]{func(c *counter, _ int) { c.n.Add(7) }},
		Outcome: func(c *counter) lab.Key { return lab.KeyOf(c.n.Load()) },
	}
	change(&w)
	return w
}

func constant(do func() any) linear.Spec[int] {
	return linear.Spec[int]{
		New: func() int { return 0 },
		Ops: []linear.Op[int]{{Name: "Do", Do: func(int, int, int) any { return do() }}},
	}
}

func TestEndings(t *testing.T) {
	type workload = lab.Workload[counter]
	run := func(change func(*workload), opts ...labtest.Option) func(testing.TB) {
		return func(t testing.TB) { labtest.Run(t, single(change), opts...) }
	}
	expect8 := func(w *workload) { w.Expect = []lab.Key{lab.KeyOf(8)} }
	var calls atomic.Int64
	varying := constant(func() any { return calls.Add(1) })
	stuck := constant(func() any { return <-t.Context().Done() })
	stuck.Stall = time.Hour
	brief := poll.Timeout(500 * time.Millisecond)
	for name, c := range map[string]struct {
		test     func(testing.TB)
		deadline time.Duration
		want     []string
	}{
		"pass":          {test: run(func(*workload) {}), want: []string{"log:", "passed"}},
		"forbidden":     {test: run(func(w *workload) { w.Forbid = []lab.Key{lab.KeyOf(7)} }, labtest.SkipInconclusive), want: []string{"fatal:", "Outcome", "forbidden"}},
		"inconclusive":  {test: run(expect8), want: []string{"fatal:", "inconclusive"}},
		"skipped":       {test: run(expect8, labtest.SkipInconclusive), want: []string{"skip:", "inconclusive"}},
		"invalid":       {test: run(func(w *workload) { w.Actors = nil }), want: []string{"fatal:", "could not be run"}},
		"long duration": {test: run(func(w *workload) { w.Cycles, w.Duration = 0, time.Hour }), deadline: 4 * time.Second, want: []string{"log:", "passed"}},
		"many cycles":   {test: run(func(w *workload) { w.Cycles = 1 << 50 }), deadline: time.Second / 2, want: []string{"fatal:", "-timeout"}},

		"linear panic":   {test: func(t testing.TB) { labtest.Linear(t, constant(func() any { panic("boom") })) }, want: []string{"fatal:", "boom"}},
		"linear skipped": {test: func(t testing.TB) { labtest.Linear(t, varying, labtest.SkipInconclusive) }, want: []string{"skip:", "vary"}},
		"linear hang":    {test: func(t testing.TB) { labtest.Linear(t, stuck) }, deadline: 6 * time.Second, want: []string{"fatal:", "hung", "labtest_test.go"}},
		"linear invalid": {test: func(t testing.TB) { labtest.Linear(t, linear.Spec[int]{}) }, want: []string{"fatal:", "needs New"}},

		"never":         {test: func(t testing.TB) { labtest.Eventually(t, func() bool { return false }, brief) }, want: []string{"fatal:", "timed out"}},
		"late deadline": {test: func(t testing.TB) { labtest.Eventually(t, func() bool { return false }) }, deadline: time.Second / 2, want: []string{"fatal:", "-timeout"}},
		"lapse":         {test: func(t testing.TB) { labtest.Consistently(t, func() bool { return false }, time.Hour) }, want: []string{"fatal:", "was false"}},
		"last value": {test: func(t testing.TB) {
			labtest.Await(t, func(context.Context) (string, bool, error) { return "starting", false, nil }, brief)
		}, want: []string{"fatal:", "starting"}},
		"check fails": {test: func(t testing.TB) {
			labtest.Await(t, func(context.Context) (int, bool, error) { return 0, true, errors.New("refused") })
		}, want: []string{"fatal:", "refused"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := &spy{TB: t}
			if c.deadline > 0 {
				s.deadline = time.Now().Add(c.deadline)
			}
			s.run(c.test)
			for _, want := range c.want {
				if !strings.Contains(s.ending, want) {
					t.Errorf("no %q in %s", want, s.ending)
				}
			}
		})
	}
}

func TestWaitsOnAFakeClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		labtest.Eventually(t, func() bool { return time.Since(began) >= time.Second })
		labtest.Consistently(t, func() bool { return true }, time.Minute, poll.Every(time.Second))
		took := labtest.Await(t, func(context.Context) (time.Duration, bool, error) { return time.Since(began), true, nil })
		if took != time.Minute+time.Second {
			t.Errorf("the waits took %v", took)
		}
	})
}

func setFlag(t *testing.T, name, value string) {
	t.Helper()
	set := func(value string) {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	was := flag.Lookup(name).Value.String()
	t.Cleanup(func() { set(was) })
	set(value)
}

func TestShortCutsOnlyCyclesThatNothingCountsOn(t *testing.T) {
	setFlag(t, "test.short", "true")
	for name, c := range map[string]struct {
		change func(*lab.Workload[counter])
		want   int64
	}{
		"fresh":            {func(w *lab.Workload[counter]) { w.Outcome = nil }, 10_000},
		"fresh by Outcome": {func(w *lab.Workload[counter]) { w.Fresh = false }, 10_000},
		"kept":             {func(w *lab.Workload[counter]) { w.Fresh, w.Outcome = false, nil }, 50_000},
	} {
		w := single(c.change)
		w.Cycles = 50_000
		res := labtest.Run(t, w)
		if res.Cycles() != c.want {
			t.Errorf("%s: %d cycles, want %d", name, res.Cycles(), c.want)
		}
	}
}

func TestShortLeavesEnoughCyclesToPass(t *testing.T) {
	setFlag(t, "test.short", "true")
	// A tenth of the duration has time for at most 75 cycles.
	res := labtest.Run(t, lab.Workload[counter]{
		Threads: []int{2}, Duration: 3 * time.Second,
		Actors: []lab.Actor[counter]{func(*counter, int) { time.Sleep(4 * time.Millisecond) }},
	}, labtest.SkipInconclusive)
	if res.Cycles() < 100 || res.Cycles() > 200 {
		t.Errorf("%d cycles, want about 100", res.Cycles())
	}
}

func TestAnErrorFromAnActorStopsTheRun(t *testing.T) {
	for _, mode := range []lab.Mode{lab.Lockstep, lab.Stress, lab.Throughput} {
		s := &spy{TB: t}
		var calls atomic.Int64
		// With no length and no visible check, one cycle would never reach the error.
		failsLater := func(*counter, int) {
			n := calls.Add(1)
			if n > 2 {
				s.Error("wrong")
			}
		}
		s.run(func(t testing.TB) {
			labtest.Run(t, lab.Workload[counter]{Mode: mode, Threads: []int{2}, Actors: []lab.Actor[counter]{failsLater}})
		})
		if n := s.errors.Load(); n == 0 || n > 20 || !strings.Contains(s.ending, "the test reported a failure") {
			t.Errorf("%s: %d errors, then %s", mode, n, s.ending)
		}
	}
}

func TestSweepRunsEachThreadCount(t *testing.T) {
	setFlag(t, "test.benchtime", "1000x")
	var threads []int
	testing.Benchmark(func(b *testing.B) {
		labtest.Sweep(b, lab.Workload[counter]{
			Threads: []int{1, 3},
			New:     func() *counter { return new(counter) },
			Actors:  []lab.Actor[counter]{func(c *counter, _ int) { c.n.Add(1) }},
			EndOfSet: func(_ *counter, set lab.Set) error {
				if set.Cycles >= 1000 {
					threads = append(threads, set.Threads)
				}
				return nil
			},
		})
	})
	if fmt.Sprint(threads) != "[1 3]" {
		t.Errorf("sets of 1,000 cycles ran at %v threads", threads)
	}
}

// A user's test binary should not have to compile a module for these packages' sake.
func TestTestingPackagesAreLight(t *testing.T) {
	const format = "{{if .CgoFiles}}cgo in {{.ImportPath}}{{else if .Module}}{{.Module.Path}}{{end}}"
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", format, "..", "../linear", "../poll", ".").Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	const own = "github.com/contentionlab/contentionlab"
	if !strings.Contains(string(out), own) {
		t.Fatalf("go list names no package of this module:\n%s", out)
	}
	for line := range strings.Lines(string(out)) {
		if module := strings.TrimSpace(line); module != own && module != "golang.org/x/sys" {
			t.Errorf("they depend on %s", module)
		}
	}
}
