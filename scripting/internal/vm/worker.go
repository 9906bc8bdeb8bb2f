package vm

import (
	"math"
	"math/rand/v2"
	"runtime"
	"sync/atomic"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/engine"
)

// A worker is one goroutine's means of running threads over columns under a schedule.
type worker struct {
	_ cpu.Pad

	first       bool
	used        int // by long holds in this column
	hot         *hotLines
	turn        int // the column that it is in
	random      rand.PCG
	fenced      atomic.Int64
	group       []*thread // scratch: its threads
	interrupted []int     // positions in that group, the latest last

	fussy   bool // permit has something to do
	quantum int  // shared accesses left before a switch
	pause   int
	hold    engine.StoreDelay
	depth   int
	lines   int

	_ cpu.Pad
}

// All workers store to these, so each line was often last written by another CPU.
type hotLines [64]struct {
	word int64
	_    [cpu.Line - word]byte
}

// touch makes a store that may well miss the cache, and so keep later ones in the store buffer.
//
//go:norace
func (h *hotLines) touch(n, lines int) { h[n&(lines-1)&(len(h)-1)].word = 1 }

func (w *worker) below(n int) int { return cpu.Below(&w.random, n) }

func (w *worker) holdStores(line int) {
	if w.depth == 0 {
		w.hot.touch(line, w.lines)
	}
	for range w.depth {
		w.hot.touch(scatter*w.used, len(w.hot))
		w.used++
	}
}

// Long holds take the hot lines in an order that no prefetcher follows.
const scatter = 37

// steal reads the lines that the first worker's next few long holds will store to.
//
//go:norace
func (h *hotLines) steal(depth int) (sum int64) {
	for i := range 3 * depth {
		sum += h[scatter*i%len(h)].word
	}
	return sum
}

// permit comes before a shared access, and reports whether the thread may make it now.
func (w *worker) permit() bool {
	if w.quantum == 0 {
		return false
	}
	w.quantum--
	if w.pause > 0 && w.below(2) == 0 {
		cpu.Idle(w.below(w.pause))
	}
	if w.hold == engine.DelayAtRandom && w.below(2) == 0 {
		w.holdStores(w.below(w.lines))
	}
	return true
}

// race runs threads once on each of a range of states, a column at a time.
func (w *worker) race(threads []*thread, from, to, width int, s *engine.Schedule, pacer engine.Pacer) error {
	quantum := s.Quantum
	if len(threads) == 1 && (threads[0].divided || !threads[0].crowded) {
		quantum = 0 // nobody needs its CPU
	}
	w.pause, w.hold, w.lines, w.quantum = 0, s.Delay, s.DelayLines, math.MaxInt
	if w.depth = s.DelayDepth; s.DelayDepth > 0 && !w.first {
		w.hold = engine.DelayNever
	}
	if s.Pause > 0 {
		w.pause = cpu.Turns(float64(s.Pause))
	}
	w.fussy = quantum > 0 || w.pause > 0 || w.hold == engine.DelayAtRandom
	for ; from < to; from += width {
		end := min(from+width, to)
		if pacer.Enabled() {
			pacer = pacer.Advance(end - from)
		}
		w.turn, w.used = from/width, 0
		for _, t := range threads {
			t.begin(from, end)
		}
		if err := w.finish(threads, quantum); err != nil {
			return err
		}
	}
	return nil
}

// finish runs threads that have begun a column until all are through it.
func (w *worker) finish(threads []*thread, quantum int) error {
	at := 0
	if w.interrupted = w.interrupted[:0]; len(threads) > 1 {
		at = w.below(len(threads))
	}
	for left, turns, waited, fresh := len(threads), 0, false, true; ; {
		t := threads[at]
		if quantum > 0 {
			w.quantum = 1 + w.below(2*quantum-1)
		}
		if fresh && w.hold == engine.DelayAtStart {
			w.holdStores(w.turn)
		}
		why, err := t.advance(w)
		if why == finished {
			left--
		}
		if err != nil || left == 0 {
			return err
		}
		if turns++; turns%(max(left, 4)*t.patience()) == 0 {
			if err := rest(threads); err != nil {
				return err
			}
		}
		switch {
		case why == waiting:
			at, waited = w.afterWait(at), true
		case why == finished && waited: // the next in order may well be the next in turn
			at++
		case t.divided:
			if why == switched && len(w.interrupted) < 4*len(threads) {
				w.interrupted = append(w.interrupted, at)
			}
			at = w.below(len(threads))
		default:
			runtime.Gosched()
		}
		for at %= len(threads); threads[at].spans.empty(); {
			at = (at + 1) % len(threads)
		}
		// Threads on one CPU share its store buffer. Without a fence, one would see
		// another's store before the rest of the machine does, which x86 never allows.
		if fresh = threads[at] != t; fresh {
			fence(&w.fenced)
		}
	}
}

// afterWait goes back to the thread that was last interrupted, which may hold
// what is waited for. Otherwise every thread would try for a lock after every switch.
func (w *worker) afterWait(at int) int {
	last := len(w.interrupted) - 1
	if last < 0 {
		return at + 1
	}
	at, w.interrupted = w.interrupted[last], w.interrupted[:last]
	return at
}

// patience is how many turns each thread may have before its goroutine gives way.
func (t *thread) patience() int {
	if t.crowded && !t.divided {
		return 1
	}
	return 64
}

func rest(threads []*thread) error {
	for _, t := range threads {
		if !t.spans.empty() {
			t.showOldest()
			t.noteRetry()
		}
	}
	if threads[0].signal.Aborted() {
		return errSignalled
	}
	threads[0].giveWay()
	return nil
}
