package vm

// A worker runs threads over columns as a stress schedule says. It has three ways
// to disturb them, each applied before an access to shared state:
//
//   - It switches to another of its threads, as a preemption would. That gives
//     interleavings even with more threads than CPUs.
//   - It idles for a moment, which shifts the thread against those on other CPUs.
//   - It stores to a cache line that another CPU owns. The thread's next stores wait
//     behind that one in the store buffer while its loads go ahead: a reordering.

import (
	"math"
	"math/rand/v2"
	"runtime"
	"sync/atomic"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/engine"
)

// A worker belongs to one goroutine.
type worker struct {
	_ cpu.Pad

	index, workers int // its place among the set's workers, and their number
	contended      *contendedLines
	random         rand.PCG
	fenceWord      atomic.Int64 // see fence
	group          []*thread    // scratch: its threads
	preempted      []int        // positions in the group of threads that were switched out, the latest last

	column int // the number of the one that it is in

	plan roundPlan
	sink int64 // keeps the compiler from removing the loads of a prefetch

	// These come from the schedule.
	perturbs    bool // beforeAccess has something to do
	quantumLeft int  // shared accesses before the next switch
	maxPause    int  // in turns of cpu.Idle
	delay       engine.StoreDelay
	delayLines  int

	_ cpu.Pad
}

// All workers store to the same contendedLines, so each was often last written by another CPU.
type contendedLines [64]struct {
	word int64
	_    [cpu.Line - wordSize]byte
}

// store makes a store that is likely to miss the cache, to the nth of the first few lines.
//
//go:norace
func (c *contendedLines) store(n, lines int) { c[n&(lines-1)&(len(c)-1)].word = 1 }

// minStaggered is the least width at which workers start at different places in a span.
const minStaggered = 1024

// startIn returns the place among n states at which the worker starts a load or a store, to
// go round from there. Workers that all started at the first would want each cache line at the
// same moment, and take it from each other many times. A span this wide holds the race window
// open for long enough that they need not be so close.
func (w *worker) startIn(n int) int { return n * w.index / w.workers &^ (statesPerLine - 1) }

// below returns a random number from 0 up to n.
func (w *worker) below(n int) int { return cpu.Below(&w.random, n) }

// beforeAccess disturbs a thread that is about to touch shared state. It returns false if its quantum is over.
func (w *worker) beforeAccess() bool {
	if w.quantumLeft == 0 {
		return false
	}
	w.quantumLeft--
	if w.maxPause > 0 && w.below(2) == 0 {
		cpu.Idle(w.below(w.maxPause))
	}
	if w.delay == engine.DelayAtRandom && w.below(2) == 0 {
		w.contended.store(w.below(w.delayLines), w.delayLines)
	}
	return true
}

// race runs threads once on each of a range of states, a column of some width at a time.
func (w *worker) race(threads []*thread, from, to, width int, s *engine.Schedule, pacer engine.Pacer) error {
	quantum := s.Quantum
	if len(threads) == 1 && !threads[0].sharesCPUWithGoroutines() {
		quantum = 0 // there is no thread to switch to
	}
	w.adopt(s, quantum)
	for ; from < to; from += width {
		end := min(from+width, to)
		if pacer.Enabled() {
			pacer = pacer.Advance(end - from)
		}
		w.column = from / width
		for _, t := range threads {
			if t.usesRounds(s) {
				t.endRounds(from, end)
			} else {
				t.begin(from, end)
			}
		}
		if err := w.finishColumn(threads, quantum); err != nil {
			return err
		}
	}
	return nil
}

// adopt sets the worker up for a schedule.
func (w *worker) adopt(s *engine.Schedule, quantum int) {
	w.quantumLeft = math.MaxInt
	w.delay, w.delayLines = s.Delay, s.DelayLines
	w.maxPause = 0
	if s.Pause > 0 && len(s.Rounds) == 0 { // in rounds it has been spent already
		w.maxPause = cpu.Turns(float64(s.Pause))
	}
	w.perturbs = quantum > 0 || w.maxPause > 0 || w.delay == engine.DelayAtRandom
}

// finishColumn gives turns to threads that have begun a column, until all are through it.
func (w *worker) finishColumn(threads []*thread, quantum int) error {
	w.preempted = w.preempted[:0]
	current := 0
	if len(threads) > 1 {
		current = w.below(len(threads))
	}
	unfinished := len(threads)
	switched, anyWaited := true, false
	for turn := 1; ; turn++ {
		t := threads[current]
		if quantum > 0 {
			w.quantumLeft = 1 + w.below(2*quantum-1) // whose mean is quantum
		}
		if switched && w.delay == engine.DelayAtStart {
			w.contended.store(w.column, w.delayLines)
		}
		reason, err := t.advance(w)
		if reason == finished {
			unfinished--
		}
		if err != nil || unfinished == 0 {
			return err
		}
		if turn%t.turnsPerPause(unfinished) == 0 {
			if err := pause(threads); err != nil {
				return err
			}
		}

		anyWaited = anyWaited || reason == waiting
		current = w.chooseNext(threads, current, reason, anyWaited)
		switched = threads[current] != t
		if switched {
			// Threads on one CPU share its store buffer. Without a fence, one would see
			// another's store before the rest of the machine does, which x86 never allows.
			fence(&w.fenceWord)
		}
	}
}

// maxPreemptedPerThread bounds how many switches a worker remembers.
const maxPreemptedPerThread = 4

// chooseNext returns the position of the unfinished thread that runs next, after the current one has stopped.
func (w *worker) chooseNext(threads []*thread, current int, reason stopReason, anyWaited bool) int {
	next := current + 1
	switch last := len(w.preempted) - 1; {
	case reason == waiting && threads[current].sharesCPUWithGoroutines():
		// Each turn has a new quantum, so this is the only chance of a switch between a loop's
		// test and its body. Taking it always would lose the schedules that have none there.
		if w.below(2) == 0 {
			runtime.Gosched()
		}
	case reason == waiting && last >= 0:
		// The thread that was last preempted may hold what this one waits for. Going
		// round instead would have every thread try for the lock after every switch.
		next = w.preempted[last]
		w.preempted = w.preempted[:last]
	case reason == waiting, reason == finished && anyWaited:
		// Threads that wait for each other often go in the order of their ids.
	case threads[current].strategy == sharedColumns:
		if reason == preempted && len(w.preempted) < maxPreemptedPerThread*len(threads) {
			w.preempted = append(w.preempted, current)
		}
		next = w.below(len(threads))
	default: // the thread to switch to is another goroutine
		runtime.Gosched()
	}
	next %= len(threads)
	for threads[next].spans.empty() {
		next = (next + 1) % len(threads)
	}
	return next
}

// sharesCPUWithGoroutines reports whether other threads, on goroutines of their own, may need this thread's CPU.
func (t *thread) sharesCPUWithGoroutines() bool {
	return t.oversubscribed && t.strategy != sharedColumns
}

// turnsPerPause returns after how many turns a worker that is slow to finish a column
// pauses. That is soon if other goroutines need its CPU. Otherwise what it waits for is
// running on another CPU, and giving way would only make it late.
func (t *thread) turnsPerPause(unfinished int) int {
	const fewest, patience = 4, 64
	round := max(unfinished, fewest)
	if t.sharesCPUWithGoroutines() {
		return round
	}
	return patience * round
}

// pause shows the watchdog where a worker's threads are, checks for a signal, and lets other goroutines run.
//
//go:norace
func pause(threads []*thread) error {
	for _, t := range threads {
		if !t.spans.empty() {
			t.publishOldest()
		}
	}
	if threads[0].signal.Aborted() {
		return errAborted
	}
	for _, t := range threads[1:] {
		t.spins++
	}
	threads[0].giveWay()
	return nil
}
