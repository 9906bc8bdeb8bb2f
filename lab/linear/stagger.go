package linear

import (
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
)

// The engine lines threads up every few tries, and in between they run on at their
// own pace. That suits a race window of an instruction or two. But threads with
// unequal work drift apart, and seldom meet late in a long call.
//
// So half of the tries are staggered: the threads wait for each other, and then
// each idles for a random part of the time that another's calls take. Those tries
// also show whether threads ever run at once, without which a pass means nothing.
//
// The threads agree on which tries are staggered without communicating. Each
// counts its own tries, and the engine gives them all the same tries in the same order.

const (
	// triesPerPhase tries are staggered, and then as many are not. A phase is long
	// enough for the threads to fall back into the engine's own rhythm.
	triesPerPhase = 64

	// Reading the clock would shift a race, so only one staggered try in so many is
	// timed. It is never the first of a phase, in which a thread may have to wait.
	triesPerTiming = 16

	// maxArrivalChecks bounds the wait. A thread that has not come by then has
	// probably lost its CPU, and there is no point in spinning until it is back.
	maxArrivalChecks = 2048

	// An offset is halved from 0 to offsetScales-1 times, so that most are short.
	offsetScales = 4
)

// A stagger times the start of each thread of one race.
type stagger struct {
	threadCount int
	// maxCallTime is the time of a whole try. A thread's calls that seem to take
	// longer were interrupted.
	maxCallTime time.Duration
	threads     [maxThreads]staggerThread
}

// staggerThread is written only by its own thread.
type staggerThread struct {
	_            cpu.Pad
	tries        int
	began        time.Time    // when a timed try's calls began
	arrivedFirst bool         // at the current try, if that is staggered
	overlaps     atomic.Int64 // It is atomic because it is read after a hang.

	// callTurns is how many turns of cpu.Idle the thread's calls take. Another
	// thread reads it, so it is kept away from the fields that change in every try.
	_         cpu.Pad
	callTurns atomic.Int64
}

func (t *staggerThread) isStaggered() bool { return t.tries/triesPerPhase%2 == 0 }
func (t *staggerThread) isTimed() bool     { return t.tries%triesPerTiming == 1 && t.isStaggered() }

// begin returns when a thread should make its first call. Threads count from 0
// here, and arrived counts those that have reached this try.
func (s *stagger) begin(thread int, arrived *atomic.Int32) {
	own := &s.threads[thread]
	if own.isStaggered() {
		// The offset is drawn first, so that nothing but it follows the wait.
		next := &s.threads[(thread+1)%s.threadCount]
		offset := rand.Int64N(next.callTurns.Load()+1) >> rand.IntN(offsetScales)
		own.arrivedFirst = arrived.Add(1) == 1
		for range maxArrivalChecks {
			if int(arrived.Load()) >= s.threadCount {
				break
			}
		}
		cpu.Idle(int(offset))
	}
	if own.isTimed() {
		own.began = time.Now()
	}
}

// end follows a thread's last call.
func (s *stagger) end(thread int, arrived *atomic.Int32) {
	own := &s.threads[thread]
	// If another thread arrived after this one and before it finished, both were
	// under way at once. Only the first to arrive counts it, so it is counted once.
	if own.arrivedFirst && arrived.Load() > 1 {
		own.overlaps.Add(1)
	}
	own.arrivedFirst = false
	if own.isTimed() {
		took := min(time.Since(own.began), s.maxCallTime)
		own.callTurns.Store(int64(cpu.Turns(float64(took))))
	}
	own.tries++
}

// overlaps counts the tries in which two threads were seen under way at once.
func (s *stagger) overlaps() int64 {
	var total int64
	for i := range s.threads {
		total += s.threads[i].overlaps.Load()
	}
	return total
}
