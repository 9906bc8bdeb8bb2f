package cpu

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Line is a distance, in bytes, at which two variables share neither a cache
// line nor a pair of lines that the processor fetches together.
const Line = 128

// A Pad keeps the fields on either side of it on different cache lines.
type Pad [Line]byte

// Idle runs an empty loop. It touches no memory, and so orders none.
//
//go:noinline
func Idle(turns int) {
	for ; turns > 0; turns-- { //nolint:revive // the loop is the work
	}
}

// Below returns a random number from 0 to n-1, for n up to 2^32. It is for paths
// on which the few nanoseconds more of rand.Rand would shift a race.
func Below(random *rand.PCG, n int) int { return int(random.Uint64() >> 32 * uint64(n) >> 32) }

// Turns returns how many turns of Idle take about ns nanoseconds.
func Turns(ns float64) int { return int(ns / turnNs()) }

var turnNs = sync.OnceValue(func() float64 {
	const turns = 10_000
	fastest := time.Duration(math.MaxInt64)
	for range 5 {
		start := time.Now()
		Idle(turns)
		fastest = min(fastest, time.Since(start))
	}
	return max(float64(fastest)/turns, 0.1)
})

// RoundTrip returns the nanoseconds that a cache line takes to go to another
// CPU and back, or 0 if no second CPU answers within a few milliseconds.
func RoundTrip() float64 {
	const (
		bursts, exchanges = 15, 50
		patience          = 1 << 14
		over              = -1
	)
	var court struct {
		_    Pad
		ball atomic.Int64 // odd while it is the partner's to return
		_    Pad
	}
	var partner sync.WaitGroup
	partner.Go(func() {
		for seen, spins := int64(0), 1; seen != over; seen, spins = court.ball.Load(), spins+1 {
			if seen&1 == 1 {
				court.ball.CompareAndSwap(seen, seen+1)
				spins = 0
			} else if spins%patience == 0 {
				Yield()
			}
		}
	})
	defer partner.Wait()
	defer court.ball.Store(over)

	deadline := time.Now().Add(10 * time.Millisecond)
	var times []time.Duration
	for range bursts {
		start := time.Now()
		for range exchanges {
			served := court.ball.Add(1)
			for spins := 1; court.ball.Load() == served; spins++ {
				if spins%patience != 0 {
					continue
				}
				if time.Now().After(deadline) {
					return 0
				}
				Yield()
			}
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return float64(times[bursts/2]) / exchanges
}
