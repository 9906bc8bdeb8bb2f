package engine

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/lab/results"
)

// A gauge measures one throughput set, a sample at a time.
type gauge struct {
	*run
	ledger *ledger
	stage  Stage
	cast   []int

	warm      bool
	entangled bool // a sample has ended with calls waiting
	latencies []float64
	callTime  time.Duration // a thread's mean time for a call, in the latest sample

	allowed, claimed atomic.Int64   // calls, in a set of so many cycles
	firsts           []atomic.Int64 // by thread: 1 while it is in the rest of a burst whose first call succeeded
	idle             chan struct{}  // no thread is busy, perhaps

	mu       sync.Mutex // guards the rest. A thread takes it once a burst
	sample   *sample    // the latest; nil once Go calls have been given up on
	busy     map[int]bool
	dropping bool
	calls    []int64     // by thread
	credited map[int]int // by thread: calls counted ahead of their burst, whose last was dropped
	failed   int64
	waiting  int // when it came to dropping
	slowest  time.Duration
}

// begin starts a sample, and those of the threads that are not still in a call.
// If owed is set, each makes a call even if the sample is too short for that.
func (g *gauge) begin(length time.Duration, threads []int, owed bool) *sample {
	g.scene.Store(&scene{stage: g.stage, cast: g.cast})
	if length > 0 { // else threads that wait would go on with their bursts
		g.stage.Signal(Proceed)
	}
	s := &sample{length: length, callers: make([]caller, len(g.cast))}
	g.mu.Lock()
	threads = slices.DeleteFunc(threads, func(thread int) bool { return g.busy[thread] })
	for _, thread := range threads {
		g.busy[thread] = true
	}
	g.mu.Unlock()

	started := make(chan struct{})
	start := func() error {
		g.mu.Lock()
		defer g.mu.Unlock()
		s.start, s.before, g.sample, g.dropping = time.Now(), g.elapsed(), s, false
		close(started)
		return nil
	}
	if len(threads) == 0 {
		_ = start()
		return s
	}
	// Threads that wake together are often left on one CPU for a long time, where
	// they do not contend. A few meetings at a barrier move them apart.
	gate, name := newBarrier(len(threads), g.cpus, 0, 0), g.threadNamer(g.cast)
	g.spawn(len(threads), func(i int) string { return name(threads[i]) }, func(i int) error {
		for range meetingsToSpread {
			gate.seats[i].meet()
		}
		_, err := gate.seats[i].confer(start)
		g.call(threads[i], s, owed)
		return err
	})
	<-started
	return s
}

const meetingsToSpread = 4

func (g *gauge) elapsed() (d time.Duration) {
	g.ledger.edit(func() { d = g.ledger.set.Elapsed })
	return d
}

// census returns how many threads are busy, and how many have left a sample.
func (g *gauge) census(s *sample) (busy, left int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.busy), s.left
}

// settle waits until no thread is busy, and reports whether it came to that. It
// gives up when some have left and, for a quiet spell, vain holds of the rest.
func (g *gauge) settle(s *sample, spell time.Duration, vain func(before, now []Activity) bool) bool {
	timeUp, ticker := time.After(s.length-time.Since(s.start)), time.NewTicker(spell)
	defer ticker.Stop()
	var seen []Activity
	for progress := uint64(0); ; {
		if busy, _ := g.census(s); busy == 0 {
			return true
		}
		select {
		case <-g.idle:
		case <-g.abandoned:
			return false
		case <-timeUp:
			g.stage.Signal(Finish)
		case <-ticker.C:
			_, left := g.census(s)
			before, earlier := progress, seen
			progress, seen = g.stage.Progress()+uint64(left), nil
			if left == 0 || progress != before || g.ctx.Err() != nil {
				continue
			}
			if seen = g.look(); vain(earlier, seen) {
				return false
			}
		}
	}
}

// record adds a sample's figures to the set.
func (g *gauge) record(s *sample) {
	g.mu.Lock()
	defer g.mu.Unlock()
	rate, steady := s.rate(g.cast, len(g.plan.Roles))
	var made int64
	for _, c := range s.callers {
		if made += c.done + c.failed; g.warm {
			g.latencies = append(g.latencies, c.latencies...)
		}
	}
	g.callTime = s.ended * time.Duration(len(g.cast)) / time.Duration(max(made, 1))
	g.ledger.edit(func() {
		set := &g.ledger.set
		if set.Elapsed = s.before + s.ended; g.warm && steady && g.ctx.Err() == nil {
			set.Samples = append(set.Samples, rate)
		}
	})
	g.warm = true
}

// describe brings the set's account of its calls up to date, and returns how many were made.
func (g *gauge) describe() (made int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	calls := &results.Calls{Waiting: g.waiting, Errors: g.failed, FirstError: g.stage.FirstError(), Actors: make([]results.ActorCalls, len(g.plan.Roles))}
	for actor, role := range g.plan.Roles {
		calls.Actors[actor] = results.ActorCalls{Name: role.Name, Fewest: math.MaxInt64}
	}
	for thread, n := range g.calls {
		a := &calls.Actors[g.cast[thread]]
		a.Calls, a.Fewest, a.Most = a.Calls+n, min(a.Fewest, n), max(a.Most, n)
		made += n
	}
	if slices.Sort(g.latencies); len(g.latencies) > 0 {
		calls.MedianNs, calls.P99Ns = quantile(g.latencies, 0.5), quantile(g.latencies, 0.99)
	}
	g.ledger.edit(func() { g.ledger.set.Calls = calls })
	return made + g.failed
}
