package lab_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
)

func TestThroughputCountsCallsAndErrors(t *testing.T) {
	var made, refused int64
	res := run(t, lab.Workload[counter]{
		Mode: lab.Throughput, Cycles: 20_000, Threads: []int{1, 5},
		Tasks: []lab.Task[counter]{func(s *counter, _ int) error {
			n := s.n.Add(1)
			if n%4 == 0 {
				return errors.New("busy")
			}
			return nil
		}},
		After: func(s *counter, _ lab.Result) error { made = s.n.Load(); return nil },
	}, lab.Passed)
	for _, set := range res.Sets {
		refused += set.Calls.Errors
		if len(set.Samples) < 2 || set.Calls.FirstError != "busy" || set.Calls.Actors[0].Calls != set.Cycles || set.Calls.P99Ns < set.Calls.MedianNs {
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

// A waitingCase is a correct workload whose calls wait for each other.
type waitingCase struct {
	actors []func(id int)
	copies []int
}

func waitingCases() map[string]func() waitingCase {
	type signal = chan struct{}
	send := func(c signal, n int) func(int) {
		return func(int) {
			for range n {
				c <- struct{}{}
			}
		}
	}
	receive := func(c signal, n int) func(int) {
		return func(int) {
			for range n {
				<-c
			}
		}
	}
	sequence := func(steps ...func(int)) func(int) {
		return func(id int) {
			for _, step := range steps {
				step(id)
			}
		}
	}
	monitor := func(int) { time.Sleep(time.Millisecond) }
	pair := func(sends, receives int, copies ...int) func() waitingCase {
		return func() waitingCase {
			c := make(signal)
			return waitingCase{[]func(int){send(c, sends), receive(c, receives)}, copies}
		}
	}
	return map[string]func() waitingCase{
		"producers and consumers": pair(1, 1),
		"one producer for many":   pair(1, 1, 1, 24),
		"three to two":            pair(3, 2),
		"batches of a hundred":    pair(100, 1),
		"pipeline": func() waitingCase {
			a, b, c := make(signal), make(signal, 4), make(signal)
			stage := func(in, out signal) func(int) { return sequence(receive(in, 1), send(out, 1)) }
			return waitingCase{actors: []func(int){send(a, 1), stage(a, b), stage(b, c), receive(c, 1), monitor}}
		},
		"unrelated pairs": func() waitingCase {
			var all waitingCase
			for range 4 {
				all.actors = append(all.actors, pair(1, 1)().actors...)
			}
			return all
		},
		"unrelated pairs that take unlike turns": func() waitingCase {
			return waitingCase{actors: slices.Concat(pair(10, 1)().actors, pair(3, 2)().actors, pair(1, 1)().actors)}
		},
		"permit": func() waitingCase {
			permit, queue := make(signal, 1), make(signal)
			consumer := sequence(send(permit, 1), receive(queue, 1), receive(permit, 1))
			return waitingCase{[]func(int){send(queue, 1), consumer}, []int{1}}
		},
		"roles by id": func() waitingCase {
			c := make(signal)
			byID := func(id int) {
				if id == 1 {
					c <- struct{}{}
				} else {
					<-c
				}
			}
			return waitingCase{[]func(int){byID}, []int{8}}
		},
		"barrier beside a monitor": func() waitingCase {
			const parties = 6
			cond := sync.NewCond(new(sync.Mutex))
			arrivals := 0
			await := func(int) {
				cond.L.Lock()
				defer cond.L.Unlock()
				all := arrivals - arrivals%parties + parties
				arrivals++
				cond.Broadcast()
				for arrivals < all {
					cond.Wait()
				}
			}
			return waitingCase{[]func(int){await, monitor}, []int{parties, 1}}
		},
		"spinning ping-pong": func() waitingCase {
			var turn atomic.Int64
			play := func(mine int64) func(int) {
				return func(int) {
					for !turn.CompareAndSwap(mine, 1-mine) {
						runtime.Gosched()
					}
				}
			}
			return waitingCase{actors: []func(int){play(0), play(1)}}
		},
		"a wait for many calls": func() waitingCase {
			var written atomic.Int64
			flush := func(int) {
				for written.Load() < 20_000 {
					time.Sleep(100 * time.Microsecond)
				}
				written.Add(-20_000)
			}
			return waitingCase{[]func(int){func(int) { written.Add(1) }, flush}, []int{0, 1}}
		},
	}
}

// runWaitingCase checks that every call that began has ended, and is counted.
func runWaitingCase(t *testing.T, c waitingCase, w lab.Workload[counter]) {
	t.Helper()
	var begun, ended atomic.Int64
	var inCall [64]atomic.Bool
	for _, actor := range c.actors {
		w.Actors = append(w.Actors, func(_ *counter, id int) {
			overlaps := inCall[id].Swap(true)
			if overlaps {
				panic("a thread is in two calls")
			}
			begun.Add(1)
			actor(id)
			ended.Add(1)
			inCall[id].Store(false)
		})
	}
	w.Mode = lab.Throughput
	w.Threads = []int{1, 3}
	w.Copies = c.copies
	res := run(t, w, lab.Passed)
	if res.Cycles() == 0 || res.Cycles() != begun.Load() || ended.Load() != begun.Load() {
		t.Errorf("%d calls began, %d ended, and %d were counted", begun.Load(), ended.Load(), res.Cycles())
	}
}

func TestCallsThatWaitAreFinished(t *testing.T) {
	for name, newCase := range waitingCases() {
		t.Run(name, func(t *testing.T) {
			runWaitingCase(t, newCase(), lab.Workload[counter]{Duration: 20 * time.Millisecond})
		})
	}
}

func TestCallsThatWaitAreFinishedBeyondCycles(t *testing.T) {
	for _, name := range []string{"producers and consumers", "permit", "barrier beside a monitor"} {
		t.Run(name, func(t *testing.T) {
			runWaitingCase(t, waitingCases()[name](), lab.Workload[counter]{Cycles: 101})
		})
	}
}

func TestSlowCallsGetNoCallsBeyondCycles(t *testing.T) {
	slow := func(*counter, int) { time.Sleep(300 * time.Millisecond) }
	res := run(t, lab.Workload[counter]{Mode: lab.Throughput, Cycles: 1, Threads: []int{3}, Actors: actors(slow)}, lab.Passed)
	if set := res.Sets[0]; set.Cycles != 1 || set.Elapsed < 300*time.Millisecond {
		t.Errorf("%d calls in %v", set.Cycles, set.Elapsed)
	}
}

func TestOneStuckThreadHangsTheRunBeforeItsEnd(t *testing.T) {
	never := make(chan struct{})
	defer close(never)
	stopsForGood := func(s *counter, _ int) {
		if s.n.Load() > 100 {
			<-never
		}
	}
	w := lab.Workload[counter]{Mode: lab.Throughput, Duration: time.Hour, Stall: time.Second, Actors: actors(add, stopsForGood)}
	wantIn(t, run(t, w, lab.Hung).Message, "thread 2 (actor 2) did not finish a call", "thread 2 (actor 2) is stuck [chan receive]", "throughput_test.go")
}

func TestAStarvedThreadIsNoHang(t *testing.T) {
	// The second actor gets on only while the first makes no call for a while.
	var starved atomic.Int64
	needsQuiet := func(s *counter, _ int) {
		for seen := int64(-1); seen != s.n.Load(); time.Sleep(50 * time.Millisecond) {
			seen = s.n.Load()
			starved.Add(1)
		}
	}
	// Only the watchdog can end a sample of this run, and only the cancellation the run.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	res, err := lab.Run(ctx, lab.Workload[counter]{
		Mode: lab.Throughput, Duration: time.Hour, Stall: 3 * time.Second,
		Actors: actors(func(s *counter, _ int) { s.n.Add(1); time.Sleep(time.Millisecond) }, needsQuiet),
		Progress: func(sofar lab.Result) {
			if len(sofar.Sets) > 0 && len(sofar.Sets[0].Samples) > 0 {
				cancel()
			}
		},
	})
	if err != nil || res.Status != lab.Cancelled || starved.Load() < 2 {
		t.Errorf("%s (%s) after %d tries, error %v", res.Status, res.Message, starved.Load(), err)
	}
}

func TestAnActorWhoseEveryCallFailsIsNoPass(t *testing.T) {
	refused := func(*counter, int) error { return errors.New("refused") }
	w := lab.Workload[counter]{Mode: lab.Throughput, Duration: 10 * time.Millisecond, Actors: actors(add), Tasks: []lab.Task[counter]{refused}}
	wantIn(t, run(t, w, lab.Inconclusive).Message, "no call of actor 2 succeeded", "refused")
}
