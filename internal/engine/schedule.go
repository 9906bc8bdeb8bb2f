package engine

import (
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
)

// A Schedule is one way to run stress cycles. No one schedule shows every
// outcome on every machine, so the tuner tries many.
type Schedule struct {
	// Stride is the number of cycles between two barriers; a power of two.
	Stride int
	// Jitter is the longest that a worker idles after a barrier.
	Jitter time.Duration
	// MaxLead is how many cycles a worker may get ahead of its neighbour, or 0 for
	// any number. A Pacer enforces it.
	MaxLead int
	// Width is the number of cycles in a column. It divides Stride. An interpreter
	// runs each instruction over a whole column before the next instruction.
	Width int

	// The other fields are for interpreted threads only.

	// Groups lists the threads of each worker, where they are multiplexed.
	Groups [][]int
	// Quantum is the mean number of shared accesses after which a thread gives way
	// to another on its CPU, or 0 for never.
	Quantum int
	// Pause is the longest that a thread idles before a shared access.
	Pause time.Duration
	// Delay says when a thread's stores are kept in the store buffer.
	Delay StoreDelay
	// DelayLines is how many cache lines the delaying stores go round; a power of
	// two, up to 64. With few, the workers slow each other, so none gets far ahead.
	DelayLines int
	// Prefetch makes each worker read what its threads will load before each barrier,
	// so that their loads hit the cache while the other workers' stores miss it.
	Prefetch bool

	// Rounds, if there are any, run the first steps of each column (see RoundRunner). The
	// Stride is then one column. Quantum is the most accesses in a turn of a round, Pause
	// the longest that the holder idles in it, and Jitter how late the others may start.
	Rounds []Round
	// Turns is the most turns for each thread that a worker takes in one state in a round.
	Turns int
}

const (
	// MaxWidth is the greatest Width of a Schedule.
	MaxWidth = 4096
	// MaxRoundWidth is the greatest Width of one with Rounds.
	MaxRoundWidth = 16
	// MaxDelayDepth is the greatest depth of a delay in a Round.
	MaxDelayDepth = 64
)

// A Round says how long each worker's stores stay in its store buffer. The depth
// of such a delay is the number of slow stores that the worker makes first.
type Round struct {
	Holder      int // the worker that keeps them there for the whole round
	HolderDepth int
	OthersDepth int
}

// DelayDepth returns the depth of a worker's delay.
func (r Round) DelayDepth(worker int) int {
	if worker == r.Holder {
		return r.HolderDepth
	}
	return r.OthersDepth
}

// A StoreDelay says when a thread stores to a cache line that another CPU owns.
// That store misses the cache. Stores leave the store buffer in order, so the
// actor's own stores wait behind it while its loads go ahead, which is the
// reordering that the run is looking for.
type StoreDelay int

// The times at which to delay stores.
const (
	DelayNever    StoreDelay = iota
	DelayAtStart             // of each column
	DelayAtRandom            // before any shared access
)

// leavesWorkerIdle reports whether the schedule puts threads together on one CPU
// while another CPU has none. Empty groups come last.
func (s *Schedule) leavesWorkerIdle() bool {
	return len(s.Groups) > 0 && len(s.Groups[len(s.Groups)-1]) == 0
}

// A Pacer keeps a stress worker from getting far ahead of its neighbour between
// two barriers, since workers that are on different states cannot race. It is
// passed by value so that it can live in registers. The zero Pacer is disabled.
//
// A worker publishes its position with a plain store, because an atomic one is a
// fence and would hide reorderings. The neighbour keeps reading that line, so
// the store misses the cache and acts as a StoreDelay too.
type Pacer struct {
	own, neighbour *uint64 // the published positions
	position       uint64  // cycles begun
	maxLead        uint64
}

// A pacerSlot is where a worker publishes its position.
type pacerSlot struct {
	position uint64
	_        cpu.Pad
}

// pacerSpins bounds a wait for the neighbour. One that is later than this has
// lost its CPU, or is itself waiting for this worker's next call.
const pacerSpins = 2048

// Enabled reports whether the schedule is paced. If not, Advance must not be called.
func (p Pacer) Enabled() bool { return p.own != nil }

// Advance announces n more cycles, and waits a little if they are too far ahead.
//
//go:norace
func (p Pacer) Advance(n int) Pacer {
	p.position += uint64(n)
	*p.own = p.position
	for spins := pacerSpins; spins > 0 && *p.neighbour+p.maxLead < p.position; {
		spins--
	}
	return p
}
