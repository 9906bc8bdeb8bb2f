package labtest_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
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
	ending   string
}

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
			s, done := &spy{TB: t}, make(chan struct{})
			if c.deadline > 0 {
				s.deadline = time.Now().Add(c.deadline)
			}
			go func() { defer close(done); c.test(s) }()
			<-done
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
	for fresh, want := range map[bool]int64{true: 10_000, false: 50_000} {
		res := labtest.Run(t, single(func(w *lab.Workload[counter]) { w.Cycles, w.Fresh, w.Outcome = 50_000, fresh, nil }))
		if res.Cycles() != want {
			t.Errorf("fresh %v: %d cycles, want %d", fresh, res.Cycles(), want)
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

// This package imports lab, lab/linear and lab/poll, so it speaks for them too.
func TestImportsNeitherCgoNorLua(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{.ImportPath}}{{if .CgoFiles}} cgo{{end}}", ".").Output()
	if err != nil || !strings.Contains(string(out), "lab/linear") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		if strings.Contains(line, "cgo") || strings.Contains(line, "lua") || strings.Contains(line, "sqlite") {
			t.Errorf("imports %s", line)
		}
	}
}
