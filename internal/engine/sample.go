package engine

import (
	"cmp"
	"math"
	"runtime"
	"sync"
	"time"
)

// A sample is a stretch of time in which the threads of a throughput set call
// freely. Its gauge's mutex guards all but the first three fields.
type sample struct {
	start  time.Time
	length time.Duration
	before time.Duration // the set's elapsed time

	callers []caller
	ended   time.Duration // when a thread last finished a call
	left    int           // threads that have seen that it is over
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

// A burst is some calls in a row, of which the first is timed alone.
type burst struct {
	done, failed int
	began, ended time.Time
	latency      time.Duration // 0 if the first did not succeed
}

// call is the life of a thread's goroutine: it lasts while the gauge has a
// sample with time and calls left. A call that waits may outlive several.
func (g *gauge) call(thread int, s *sample, owed bool) {
	// Threads take a mutex after each burst, which must not become the bottleneck.
	length := 100 * time.Microsecond * time.Duration(1+g.cpus/16)
	size, breathed := 1, s.start
	defer func() {
		if s != nil { // the actor has panicked
			g.leave(thread, nil)
		}
	}()
	for now := time.Now(); s != nil; owed = false {
		n := 0
		if size > 0 && (owed || now.Sub(s.start) < s.length) && g.ctx.Err() == nil {
			n = g.claim(size)
		}
		if n == 0 {
			s = g.leave(thread, s)
			continue
		}
		b, err := g.burst(thread, n)
		g.claimed.Add(int64(b.done + b.failed - n))
		if s = g.post(thread, b); err != nil {
			g.fail(err)
		}
		now, size = b.ended, rescale(n, b.ended.Sub(b.began), length)
		if b.done+b.failed == 0 { // it was dropped
			size = 0
		}
		if len(g.cast) > g.cpus && now.Sub(breathed) > 2*breath {
			runtime.Gosched()
			now = time.Now()
			breathed = now
		}
	}
}

// claim takes up to n calls of those allowed, and fewer near their end so that all threads get some.
func (g *gauge) claim(n int) int {
	if g.plan.Cycles == 0 {
		return n
	}
	for {
		claimed := g.claimed.Load()
		left := g.allowed.Load() - claimed
		want := min(left, max(1, min(int64(n), left/int64(2*len(g.cast)))))
		if want <= 0 || g.claimed.CompareAndSwap(claimed, claimed+want) {
			return int(max(want, 0))
		}
	}
}

func (g *gauge) burst(thread, n int) (b burst, err error) {
	overhead := clockCost()
	b.began = time.Now()
	b.done, b.failed, err = g.stage.Call(thread, 1)
	took := time.Since(b.began)
	if b.ended = b.began.Add(took); b.done == 1 {
		b.latency = max(took-overhead, 1)
	}
	if b.done+b.failed == 0 || n == 1 || took > breath {
		return b, err
	}
	g.firsts[thread].Store(int64(b.done))
	done, failed, err := g.stage.Call(thread, n-1)
	g.firsts[thread].Store(0)
	b.done, b.failed, b.ended = b.done+done, b.failed+failed, time.Now()
	return b, err
}

var clockCost = sync.OnceValue(func() time.Duration {
	least := time.Duration(math.MaxInt64)
	for range 100 {
		start := time.Now()
		least = min(least, time.Since(start))
	}
	return least
})

// post counts a burst, and returns the sample to go on in. It returns nil for a Go call that has been dropped.
func (g *gauge) post(thread int, b burst) *sample {
	// A thread that slept here would leave the others to run uncontended until it woke.
	for tries := 0; !g.mu.TryLock(); tries++ {
		if tries == 10_000 {
			g.mu.Lock()
			break
		}
	}
	defer g.mu.Unlock()
	if len(g.credited) > 0 {
		b.done -= g.credited[thread]
		delete(g.credited, thread)
	}
	s := g.sample
	if s == nil {
		delete(g.busy, thread)
		return nil
	}
	if b.done+b.failed == 0 {
		return s
	}
	g.calls[thread], g.failed, g.slowest = g.calls[thread]+int64(b.done), g.failed+int64(b.failed), max(g.slowest, b.latency)
	c, ended := &s.callers[thread], max(b.ended.Sub(s.start), 1)
	c.done, c.failed = c.done+int64(b.done), c.failed+int64(b.failed)
	if ended < s.length/4 || c.mark == 0 {
		c.mark, c.doneAtMark = ended, c.done
	}
	if b.latency > 0 && b.began.After(s.start) {
		if room := max(8, 2048/len(g.cast)); len(c.latencies) < room {
			c.latencies = append(c.latencies, float64(b.latency))
		} else {
			c.latencies[c.timed%room] = float64(b.latency)
		}
		c.timed++
	}
	s.ended = max(s.ended, ended)
	_ = g.ledger.post(int64(b.done), s.before+s.ended, nil, nil) // only outcomes can be too many
	return s
}

// leave ends a thread's part in a sample. If another has begun, it returns that.
func (g *gauge) leave(thread int, s *sample) *sample {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s != nil && g.sample != s && g.sample != nil {
		return g.sample
	}
	if s != nil && !g.dropping {
		s.ended = time.Since(s.start)
		s.callers[thread].ended = s.ended
		s.left++
	}
	if delete(g.busy, thread); len(g.busy) == 0 {
		select {
		case g.idle <- struct{}{}:
		default:
		}
	}
	return nil
}

// rate returns the calls a second of all threads in their steady state, if the
// sample reached one. By Little's law, that is an actor's threads over its mean
// time for a call.
func (s *sample) rate(cast []int, roles int) (rate float64, steady bool) {
	actors := make([]struct {
		threads, done int64
		windows       time.Duration
	}, roles)
	all, first, everyone := int64(0), s.ended, true
	for thread, c := range s.callers {
		a := &actors[cast[thread]]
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
