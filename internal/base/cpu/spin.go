package cpu

import (
	"math"
	"math/rand/v2"
	"sync"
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

// turnNs takes the fastest of a few measurements, since an interruption can only slow one.
var turnNs = sync.OnceValue(func() float64 {
	const turns = 10_000
	fastest := time.Duration(math.MaxInt64)
	for range 5 {
		start := time.Now()
		Idle(turns)
		fastest = min(fastest, time.Since(start))
	}
	const leastNs = 0.1 // a coarse clock may have measured nothing
	return max(float64(fastest)/turns, leastNs)
})
