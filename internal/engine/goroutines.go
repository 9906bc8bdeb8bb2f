package engine

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/contentionlab/contentionlab/lab/results"
)

// spawn starts n goroutines, and returns a channel that is closed when all have
// ended. An error or a panic in one of them stops the run.
func (r *run) spawn(n int, name func(int) string, work func(int) error) <-chan struct{} {
	done := make(chan struct{})
	var left atomic.Int64
	left.Store(int64(n))
	for i := range n {
		go func() {
			defer func() {
				if left.Add(-1) == 0 {
					close(done)
				}
			}()
			if r.traits.Opaque {
				id := goroutineID()
				r.goroutines.Store(id, name(i))
				defer r.goroutines.Delete(id)
			}
			r.protect(func() string { return name(i) }, func() error { return work(i) })
		}()
	}
	return done
}

func (r *run) protect(name func() string, work func() error) {
	returned := false
	defer func() {
		if returned {
			return
		}
		what := "called runtime.Goexit, as t.FailNow does"
		if value := recover(); value != nil {
			what = fmt.Sprint("panicked: ", value)
		}
		r.fail(fmt.Errorf("%s %s\n\n%s", name(), what, debug.Stack()))
	}()
	err := work()
	returned = true
	if err != nil {
		r.fail(err)
	}
}

// fail stops the run at once, unless it is stopping already.
func (r *run) fail(err error) {
	if stop := (results.Stop{}); !errors.As(err, &stop) && !errors.Is(err, errFailFast) {
		err = results.Stop{Status: results.Failed, Message: err.Error()}
	}
	r.stop(err)
	r.halt()
}

func (r *run) halt() {
	if sc := r.scene.Load(); sc != nil {
		sc.stage.Signal(Halt)
		if sc.barrier != nil {
			sc.barrier.smash()
		}
	}
}

// goroutineID returns the words that begin the caller's part of a stack dump: "goroutine 7 ".
func goroutineID() string {
	var head [40]byte
	id, _, _ := strings.Cut(string(head[:runtime.Stack(head[:], false)]), "[")
	return id
}

// A stack is the dump of one of the run's goroutines.
type stack struct{ name, state, text string }

func (r *run) stacks() []stack {
	dump := make([]byte, 1<<18)
	n := runtime.Stack(dump, true)
	for ; n == len(dump); n = runtime.Stack(dump, true) {
		dump = make([]byte, 4*len(dump))
	}
	var stacks []stack
	for text := range strings.SplitSeq(string(dump[:n]), "\n\n") {
		id, rest, _ := strings.Cut(text, "[")
		if name, ours := r.goroutines.Load(id); ours {
			state, _, _ := strings.Cut(rest, "]")
			stacks = append(stacks, stack{name.(string), state, strings.TrimSpace(text)})
		}
	}
	slices.SortFunc(stacks, func(a, b stack) int { return strings.Compare(a.name, b.name) })
	return stacks
}

// waiting reports whether the goroutine waits for another.
func (s stack) waiting() bool { return s.expectant() || strings.HasPrefix(s.state, "sync.") }

// expectant reports whether the goroutine waits for a message or a condition.
func (s stack) expectant() bool {
	return strings.HasPrefix(s.state, "chan ") || strings.HasPrefix(s.state, "select") || strings.HasPrefix(s.state, "sync.Cond")
}
