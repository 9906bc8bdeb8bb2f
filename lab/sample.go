package lab

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A sample lets the threads of a throughput set call freely for a while.
type sample struct {
	*gauge
	warmUp bool
	length time.Duration
	before time.Duration // the set's elapsed time
	start  time.Time
	quota  atomic.Int64 // calls that no thread has claimed

	mu       sync.Mutex // guards the rest. A thread takes it once a burst
	callers  []caller
	ended    time.Duration // when a thread last returned of its own accord
	left     int           // how many have
	dropping bool
	closed   bool // a dropped Go call that returns now counts for nothing
}

// A caller is one thread's part in a sample. Its window runs from the last burst
// that it ends early in the sample to the first that it ends after it, so that
// neither the start nor a slow call in flight at the end weighs on its rate. Its
// first call is never in the window: that one met no queue.
type caller struct {
	done, failed int64
	doneAtMark   int64
	mark, ended  time.Duration
	latencies    []float64
	timed        int
}

const burstLength = 100 * time.Microsecond

func newSample(g *gauge, length time.Duration, quota int64) *sample {
	s := &sample{gauge: g, warmUp: !g.warm, length: length, before: g.ledger.set.Elapsed, callers: make([]caller, len(g.cast))}
	s.quota.Store(quota)
	return s
}

// take runs the sample until each thread has returned or been dropped.
func (s *sample) take() {
	s.scene.Store(&scene{stage: s.stage, cast: s.cast})
	defer func() {
		if s.ctx.Err() == nil {
			s.scene.Store(nil)
			s.stage.Signal(Proceed)
		}
	}()
	s.start = time.Now()
	threads := s.spawn(len(s.cast), s.threadNamer(s.cast), s.call)

	// Only a quiet spell after some thread has returned shows that the others wait in vain.
	patience := 10 * time.Millisecond
	if s.traits.Opaque {
		patience = 100*time.Millisecond + 4*s.callTime
	}
	timeUp, ticker := time.After(s.length), time.NewTicker(patience)
	defer ticker.Stop()
	for progress := uint64(0); ; {
		select {
		case <-threads:
			return
		case <-s.abandoned:
			return
		case <-timeUp:
			s.stage.Signal(Finish)
		case <-ticker.C:
			s.mu.Lock()
			left := s.left
			s.mu.Unlock()
			before := progress
			if progress = s.stage.Progress() + uint64(left); left > 0 && progress == before && s.inVain() {
				s.drop(threads)
				return
			}
		}
	}
}

// inVain reports whether the threads that have not returned wait for those that have.
func (s *sample) inVain() bool {
	if s.traits.Opaque {
		waiting := slices.DeleteFunc(s.stacks(), func(g stack) bool { return g.name == conductorName })
		return !slices.ContainsFunc(waiting, func(g stack) bool { return !g.expectant() })
	}
	threads := s.stage.Look()
	return slices.ContainsFunc(threads, func(a Activity) bool { return a.Expectant }) &&
		!slices.ContainsFunc(threads, func(a Activity) bool { return !a.Expectant && !a.Blocked })
}

// drop ends the calls that wait. Go functions cannot be made to return, and are left behind.
func (s *sample) drop(threads <-chan struct{}) {
	s.mu.Lock()
	s.dropping = true
	s.mu.Unlock()
	for !s.traits.Opaque {
		s.stage.Signal(Drop)
		select {
		case <-threads:
			return
		case <-s.abandoned:
			return
		case <-time.After(time.Millisecond):
		}
	}
}

// call is the life of one thread.
func (s *sample) call(thread int) error {
	// Even in a set too short for it, each thread makes a call.
	owed := s.warmUp
	size, breathed := 1, time.Duration(0)
	for now := time.Since(s.start); (now < s.length || owed) && s.ctx.Err() == nil; owed = false {
		n := s.claim(size)
		if n == 0 {
			break
		}
		b, err := s.burst(thread, n)
		if !s.post(thread, b) || err != nil {
			return err
		}
		if b.done+b.failed < n {
			break
		}
		now, size = b.ended, rescale(n, b.ended-b.began, burstLength)
		if len(s.cast) >= s.cpus && now-breathed > 2*breath {
			runtime.Gosched()
			now = time.Since(s.start)
			breathed = now
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.dropping && !s.closed {
		s.ended = time.Since(s.start)
		s.callers[thread].ended = s.ended
		s.left++
	}
	return nil
}

// A burst is some calls in a row, of which the first is timed alone.
type burst struct {
	done, failed int
	began, ended time.Duration
	latency      time.Duration // 0 if the first did not succeed
}

func (s *sample) burst(thread, n int) (b burst, err error) {
	overhead := clockCost()
	b.began = time.Since(s.start)
	b.done, b.failed, err = s.stage.Call(thread, 1)
	b.ended = time.Since(s.start)
	if b.done == 1 {
		b.latency = max(b.ended-b.began-overhead, 1)
	}
	if b.done+b.failed == 0 || n == 1 {
		return b, err
	}
	done, failed, err := s.stage.Call(thread, n-1)
	b.done, b.failed, b.ended = b.done+done, b.failed+failed, time.Since(s.start)
	return b, err
}

var clockCost = sync.OnceValue(func() time.Duration {
	const reads = 50
	least := time.Duration(math.MaxInt64)
	for range 5 {
		start := time.Now()
		for range reads - 1 {
			_ = time.Since(start)
		}
		least = min(least, time.Since(start)/reads)
	}
	return least
})

// post counts a burst, and reports whether the sample is still open.
func (s *sample) post(thread int, b burst) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return false
	}
	c := &s.callers[thread]
	c.done, c.failed = c.done+int64(b.done), c.failed+int64(b.failed)
	if b.ended < s.length/4 || c.mark == 0 {
		c.mark, c.doneAtMark = b.ended, c.done
	}
	if b.latency > 0 {
		if room := max(8, 2048/len(s.cast)); len(c.latencies) < room {
			c.latencies = append(c.latencies, float64(b.latency))
		} else {
			c.latencies[c.timed%room] = float64(b.latency)
		}
		c.timed++
	}
	if !s.dropping {
		s.ended = max(s.ended, b.ended)
	}
	_ = s.ledger.post(int64(b.done), s.before+s.ended, nil, nil) // only outcomes can be too many
	return true
}

// rate returns the calls a second of all threads in their steady state, if the
// sample reached one. By Little's law, that is an actor's threads over its mean
// time for a call.
func (s *sample) rate() (rate float64, steady bool) {
	actors := make([]struct {
		threads, done int64
		windows       time.Duration
	}, len(s.plan.Roles))
	all, first, everyone := int64(0), s.ended, true
	for thread, c := range s.callers {
		a := &actors[s.cast[thread]]
		a.threads++
		all += c.done
		if c.mark > 0 {
			first = min(first, c.mark)
		}
		if window := cmp.Or(c.ended, s.ended) - c.mark; c.mark == 0 || c.done+c.failed > 1 {
			a.done, a.windows = a.done+c.done-c.doneAtMark, a.windows+window
		} else {
			everyone = false
		}
	}
	if s.ended < s.length { // the quota ended it, at no particular time for any thread
		return perSecond(all, s.ended), true
	}
	for _, a := range actors {
		rate += float64(a.threads) * perSecond(a.done, a.windows)
		steady = steady || a.windows > 0
	}
	if !everyone { // those with a window may have starved the rest
		rate = min(rate, perSecond(all-1, s.ended-first))
	}
	return rate, steady
}

// claim takes up to n calls from the quota, and fewer near its end so that all threads get some.
func (s *sample) claim(n int) int {
	if s.plan.Cycles == 0 {
		return n
	}
	want := max(1, min(int64(n), s.quota.Load()/int64(2*len(s.cast))))
	return int(max(0, min(want, s.quota.Add(-want)+want)))
}
