package cpu

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// The round trip is the median over some bursts, so that an interruption spoils
	// only one. Each burst has enough exchanges to dwarf the cost of reading the clock.
	roundTripBursts   = 15
	exchangesPerBurst = 50
	roundTripTimeout  = 10 * time.Millisecond
	// After this many spins without an answer, the partner may be queued on this CPU.
	spinsPerYield = 1 << 14
)

// A pingPong is a counter that two goroutines take turns to raise. It is odd while
// it awaits the partner's answer.
type pingPong struct {
	_       Pad
	counter atomic.Int64
	_       Pad
}

const pingPongOver = -1

// RoundTrip returns the nanoseconds that a cache line takes to go to another
// CPU and back, or 0 if no second CPU answers within a few milliseconds.
func RoundTrip() float64 {
	var p pingPong
	var partner sync.WaitGroup
	partner.Go(p.answer)
	defer partner.Wait()
	defer p.counter.Store(pingPongOver)

	deadline := time.Now().Add(roundTripTimeout)
	var times []time.Duration
	for range roundTripBursts {
		start := time.Now()
		for range exchangesPerBurst {
			if !p.exchange(deadline) {
				return 0
			}
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return float64(times[len(times)/2]) / exchangesPerBurst
}

// exchange raises the counter, and reports whether the partner answered by the deadline.
func (p *pingPong) exchange(deadline time.Time) bool {
	sent := p.counter.Add(1)
	for spins := 1; p.counter.Load() == sent; spins++ {
		if spins%spinsPerYield != 0 {
			continue
		}
		if time.Now().After(deadline) {
			return false
		}
		Yield()
	}
	return true
}

func (p *pingPong) answer() {
	for spins := 1; ; spins++ {
		switch seen := p.counter.Load(); {
		case seen == pingPongOver:
			return
		case seen&1 == 1:
			p.counter.CompareAndSwap(seen, seen+1) // a store could overwrite pingPongOver
			spins = 0
		case spins%spinsPerYield == 0:
			Yield()
		}
	}
}
