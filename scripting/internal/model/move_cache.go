package model

// Under SC and TSO, what a thread does next depends only on its own part of the state and on
// the shared part. A large search meets each such pair again and again, beside different
// parts of the other threads. So a worker remembers what the machine has said of recent
// pairs, and expands most nodes from their parts' numbers alone, without decoding them.
//
// Two things do depend on other threads, and are left to the machine: a hand-over at an
// unbuffered channel, and a stride. The cache changes no result, only the time.

import (
	"math/bits"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

const (
	// usualCachedPairs is for all threads together. Breadth first, a pair that is met again is met soon.
	usualCachedPairs = 1 << 16
	// pairsPerOutlook makes the table of outlooks smaller, since those do not depend on the shared part.
	pairsPerOutlook = 16
)

// A moveCache has two tables for each thread, in which a new entry replaces any other with its hash.
type moveCache struct {
	threads []threadCache
}

type threadCache struct {
	pairs    []cachedPair
	outlooks []cachedOutlook
	present  *cachedPair // that of the worker's node
}

type cachedOutlook struct {
	own part
	outlook
}

// A cachedPair is what a thread can do, given its own part and the shared one.
type cachedPair struct {
	own, shared part
	// isRoutine says that the thread shows no fault, and that each of its agents has one move at most.
	isRoutine bool
	// alwaysMoves says that no move of another thread can block it.
	alwaysMoves bool
	enabled     [agentsPerThread]bool
	moves       [agentsPerThread]cachedMove
}

// A cachedMove has the parts that a move leads to. They are negative until they are known.
type cachedMove struct {
	own, shared part
	result      moveResult
}

const unknownPart part = -1

// newMoveCache returns nil for a machine on which a move also reads or changes other
// threads, as on Arm and in a search for races, or which has too many threads.
func newMoveCache(m *machine) *moveCache {
	if m.arm != nil || m.races != nil || len(m.threads) > maxStubbornThreads {
		return nil
	}
	c := &moveCache{threads: make([]threadCache, len(m.threads))}
	share := bits.Len(uint(len(m.threads))) - 1 // so that the lengths stay powers of two
	for i := range c.threads {
		tables := &c.threads[i]
		tables.pairs = make([]cachedPair, m.cachedPairs>>share)
		tables.outlooks = make([]cachedOutlook, len(tables.pairs)/pairsPerOutlook)
		for k := range tables.pairs {
			tables.pairs[k].own = unknownPart
		}
		for k := range tables.outlooks {
			tables.outlooks[k].own = unknownPart
		}
	}
	return c
}

// recallNode is like goTo and describeThreads, but needs the machine only for what the cache
// lacks. It reports false if the node's moves cannot be taken from the cache.
func (w *worker) recallNode(n node) bool {
	w.selectNode(n)
	w.enabled = w.enabled[:0]
	shared := w.parts[len(w.threads)]
	alwaysMoving := 0
	for i := range w.cache.threads {
		tables := &w.cache.threads[i]
		t := &w.threads[i]
		own := w.parts[i]

		const spread = 0x9e3779b1 // an odd number, which scatters the shared parts over the table
		pair := &tables.pairs[(uint32(own)+uint32(shared)*spread>>8)&uint32(len(tables.pairs)-1)]
		if pair.own != own || pair.shared != shared {
			w.load()
			*pair = w.examine(t, own, shared)
		}
		if !pair.isRoutine {
			return false
		}
		tables.present = pair
		alwaysMoving += int(ir.Bit(pair.alwaysMoves))
		for kind, enabled := range pair.enabled {
			if enabled {
				w.enabled = append(w.enabled, enabledAgent{t.agent() + agent(kind), 1})
			}
		}

		cached := &tables.outlooks[int(own)&(len(tables.outlooks)-1)]
		if cached.own != own {
			w.load()
			cached.own = own
			w.describe(t, &cached.outlook)
		}
		w.outlooks[i] = &cached.outlook
	}
	return alwaysMoving >= 2 // whichever thread moves, another still can, so there is no stride
}

// examine asks the machine what a thread can do.
func (w *worker) examine(t *thread, own, shared part) cachedPair {
	pair := cachedPair{own: own, shared: shared}
	if t.status == failed || t.status == unknown || w.mayHandOver(t) {
		return pair
	}
	choices := [agentsPerThread]int64{w.choices(t)}
	if t.pending {
		choices[1] = w.memory.pendingChoices(t)
	}
	for kind, n := range choices {
		pair.enabled[kind] = n > 0
		pair.moves[kind].own = unknownPart
	}
	pair.isRoutine = max(choices[0], choices[1]) <= 1
	pair.alwaysMoves = t.pending || t.status == running && t.instr().Op.Class() == ir.Access
	return pair
}

// mayHandOver reports whether a thread's next instruction uses an unbuffered channel.
func (m *machine) mayHandOver(t *thread) bool {
	if t.status != running || t.instr().Op.Class() != ir.Sync {
		return false
	}
	for op := range t.instr().Operations {
		if field := &m.Fields[op.Field]; field.Kind == ir.Chan && field.Capacity == 0 {
			return true
		}
	}
	return false
}

// recallMove is like tryMove, for a node that recallNode has accepted.
func (w *worker) recallMove(a agent) moveResult {
	own := w.threadOf(a).index
	shared := len(w.threads)
	move := &w.cache.threads[own].present.moves[a.kind()]
	// The machine also makes a move again if it has led to a part that the table lacked.
	if move.own < 0 || move.shared < 0 {
		w.load()
		result := w.tryMove(a, 0)
		*move = cachedMove{own: w.next.parts[own], shared: w.next.parts[shared], result: result}
		return result
	}
	copy(w.next.parts, w.parts)
	w.next.parts[own] = move.own
	w.next.parts[shared] = move.shared
	return move.result
}
