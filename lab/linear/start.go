package linear

import (
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
)

// The engine lines threads up every few tries, and between those they run on at
// their own pace. That suits windows of an instruction or two. But threads with
// unequal work drift apart, and seldom meet late in a long call. So in every
// other stretch of tries they wait for each other, then start at random offsets.
const (
	stretch = 64
	// A thread that has not come after this many looks has lost its CPU.
	startPatience = 2048
)

// A starter times the start of each thread of a race.
type starter struct {
	threads int
	longest time.Duration // calls that seem to take longer were interrupted
	lanes   [maxThreads]lane
}

type lane struct {
	_     cpu.Pad
	tries int // equal in all lanes at any one trial, as threads take trials in one order
	began time.Time
	first bool         // it came first to its present trial, and that is staggered
	met   atomic.Int64 // tries in which another thread came before this one had finished
	_     cpu.Pad
	turns atomic.Int64 // of cpu.Idle that the thread's calls take
}

func (l *lane) staggered() bool { return l.tries/stretch%2 == 0 }
func (l *lane) timed() bool     { return l.tries%(stretch/4) == 1 && l.staggered() }

// begin returns when the thread should make its first call.
func (s *starter) begin(thread int, arrived *atomic.Int32) {
	own := &s.lanes[thread]
	if own.staggered() {
		// Late enough for any point of the next thread's calls, but mostly early.
		offset := rand.Int64N(s.lanes[(thread+1)%s.threads].turns.Load()+1) >> rand.IntN(4)
		own.first = arrived.Add(1) == 1
		for looks := startPatience; looks > 0 && int(arrived.Load()) < s.threads; {
			looks--
		}
		cpu.Idle(int(offset))
	}
	if own.timed() {
		own.began = time.Now()
	}
}

// end follows the thread's last call.
func (s *starter) end(thread int, arrived *atomic.Int32) {
	own := &s.lanes[thread]
	if own.first && arrived.Load() > 1 {
		own.met.Add(1)
	}
	own.first = false
	if own.timed() {
		own.turns.Store(int64(cpu.Turns(float64(min(time.Since(own.began), s.longest)))))
	}
	own.tries++
}

// overlaps counts the tries in which two threads were seen under way at once.
func (s *starter) overlaps() (n int64) {
	for i := range s.lanes {
		n += s.lanes[i].met.Load()
	}
	return n
}
