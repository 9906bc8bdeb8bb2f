package lab_test

import (
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/contentionlab/contentionlab/lab"
)

func TestPanicFailsWithItsStack(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for _, mode := range allModes {
		w := lab.Workload[counter]{Mode: mode, Actors: actors(add, func(*counter, int) { panic("boom") })}
		wantIn(t, run(t, w, lab.Failed).Message, "thread 2", "panicked: boom", "faults_test.go")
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

func wantNotIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

// briefStall is for runs in which the stuck call comes first, so that a busy machine has little else to delay.
const briefStall = 400 * time.Millisecond

// A library has a goroutine of its own, which holds its lock until it is released.
type library struct{ mu sync.Mutex }

func newLibrary(t *testing.T) *library {
	l := new(library)
	l.mu.Lock()
	go l.holdLock(t.Context().Done())
	return l
}

func (l *library) holdLock(release <-chan struct{}) {
	defer l.mu.Unlock()
	<-release
}

func (l *library) use() {
	l.mu.Lock()
	defer l.mu.Unlock()
}

func TestAHangShowsTheUsersFramesAndTheLocksHolder(t *testing.T) {
	l := newLibrary(t)
	for _, mode := range allModes {
		w := lab.Workload[counter]{Mode: mode, Stall: briefStall, Actors: actors(add, func(*counter, int) { l.use() })}
		message := run(t, w, lab.Hung).Message
		wantIn(t, message, "thread 2 (actor 2) is stuck", "(*library).use", "faults_test.go", "(*library).holdLock")
		wantNotIn(t, message, "actor 1", "internal/engine", "runner.go", "testing.")
	}
}

func TestFaultsAreBlamedOnTheRightFunction(t *testing.T) {
	type workload = lab.Workload[counter]
	installers := map[string]func(w *workload, fault func()){
		"New":     func(w *workload, fault func()) { w.New = func() *counter { fault(); return nil } },
		"Before":  func(w *workload, fault func()) { w.Before = func(*counter) error { fault(); return nil } },
		"Outcome": func(w *workload, fault func()) { w.Outcome = func(*counter) lab.Key { fault(); return lab.Key{} } },
		"Close":   func(w *workload, fault func()) { w.Close = func(*counter) { fault() } },
		"EndOfCycle": func(w *workload, fault func()) {
			w.EndOfCycle = func(*counter, int64) error { fault(); return nil }
		},
	}
	for name, install := range installers {
		for _, mode := range []lab.Mode{lab.Lockstep, lab.Stress} {
			t.Run(name+" in "+string(mode), func(t *testing.T) {
				t.Parallel()
				w := workload{Mode: mode, Cycles: 5, Threads: []int{2}, Actors: actors(add)}
				install(&w, func() { panic("boom") })
				message := run(t, w, lab.Failed).Message
				wantIn(t, message, name+" panicked: boom", "faults_test.go")
				wantNotIn(t, message, "actor 1", "internal/engine")

				w.Stall = time.Second
				install(&w, func() { <-t.Context().Done() })
				message = run(t, w, lab.Hung).Message
				wantIn(t, message, name+" did not return", name+" is stuck", "faults_test.go")
				wantNotIn(t, message, "actor 1", "internal/engine")
			})
		}
	}
}

func TestAHookThatHangsIsNamed(t *testing.T) {
	l := newLibrary(t)
	w := lab.Workload[counter]{Stall: briefStall, Actors: actors(add), After: func(*counter, lab.Result) error {
		l.use()
		return nil
	}}
	wantIn(t, run(t, w, lab.Hung).Message, "the after hook did not return", "(*library).use")
}

func TestTheFirstFaultIsReportedEvenIfCloseHangs(t *testing.T) {
	w := lab.Workload[counter]{
		Actors: actors(func(*counter, int) { panic("in an actor") }),
		Close:  func(*counter) { <-t.Context().Done() },
	}
	wantIn(t, run(t, w, lab.Failed).Message, "in an actor")
}

func waitFor(done <-chan struct{}) { <-done }

// These run side by side, so each also shows that the others' goroutines are not taken for its own.
func TestOnlyAGoroutineForEveryCycleIsALeak(t *testing.T) {
	type workload = lab.Workload[counter]
	for _, mode := range allModes {
		t.Run("leak in "+string(mode), func(t *testing.T) {
			t.Parallel()
			leaks := func(*counter, int) { go waitFor(t.Context().Done()) }
			message := run(t, workload{Mode: mode, Cycles: 200, Threads: []int{1}, Actors: actors(leaks)}, lab.Failed).Message
			wantIn(t, message, "leaks goroutines: 200 cycles left 200", "waitFor", "faults_test.go")
		})
	}
	t.Run("a leak in one actor of two", func(t *testing.T) {
		t.Parallel()
		turn := make(chan struct{})
		leaks := func(*counter, int) { <-turn; go waitFor(t.Context().Done()) }
		w := workload{Mode: lab.Throughput, Cycles: 400, Actors: actors(leaks, func(*counter, int) { turn <- struct{}{} })}
		wantIn(t, run(t, w, lab.Failed).Message, "leaks goroutines")
	})
	t.Run("a leak in one set of two", func(t *testing.T) {
		t.Parallel()
		leaks := func(_ *counter, id int) {
			if id == 2 {
				go waitFor(t.Context().Done())
			}
		}
		wantIn(t, run(t, workload{Cycles: 200, Threads: []int{1, 2}, Actors: actors(leaks)}, lab.Failed).Message, "leaks goroutines")
	})
	t.Run("a pool that starts in the first sample", func(t *testing.T) {
		t.Parallel()
		startPool := sync.OnceFunc(func() {
			for range 150 {
				go waitFor(t.Context().Done())
			}
		})
		run(t, workload{Mode: lab.Throughput, Cycles: 100, Actors: actors(func(*counter, int) { startPool() })}, lab.Passed)
	})
	t.Run("a leak in a run of one sample", func(t *testing.T) {
		t.Parallel()
		leaks := func(*counter, int) {
			go waitFor(t.Context().Done())
			go waitFor(t.Context().Done())
		}
		w := workload{Mode: lab.Throughput, Cycles: 79, Threads: []int{8}, Actors: actors(leaks)}
		wantIn(t, run(t, w, lab.Failed).Message, "leaks goroutines")
	})
	t.Run("a state with no Close", func(t *testing.T) {
		t.Parallel()
		newState := func() *counter {
			go waitFor(t.Context().Done())
			return new(counter)
		}
		wantIn(t, run(t, workload{Fresh: true, Cycles: 100, New: newState, Actors: actors(add)}, lab.Failed).Message, "leaks goroutines")
	})
	t.Run("a pool that starts at the first call", func(t *testing.T) {
		t.Parallel()
		startPool := sync.OnceFunc(func() {
			for range 150 {
				go waitFor(t.Context().Done())
			}
		})
		run(t, workload{Cycles: 100, Actors: actors(func(*counter, int) { startPool() })}, lab.Passed)
	})
	t.Run("goroutines that end late", func(t *testing.T) {
		t.Parallel()
		run(t, workload{Cycles: 100, Actors: actors(func(*counter, int) { go time.Sleep(200 * time.Millisecond) })}, lab.Passed)
	})
	t.Run("goroutines that Close stops", func(t *testing.T) {
		t.Parallel()
		closed := make(chan struct{})
		subscribes := func(*counter, int) { go waitFor(closed) }
		run(t, workload{Cycles: 100, Actors: actors(subscribes), Close: func(*counter) { close(closed) }}, lab.Passed)
	})
}
