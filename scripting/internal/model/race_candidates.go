package model

// This file finds, from the code alone, the pairs of lines that might race. A workload
// with none needs no search for races, and a search can stop once it has found them all.
//
// Two accesses cannot race if both hold one lock, and at least one holds it alone. Any
// thread may unlock a lock, so that counts only for a field whose every unlock is made by
// a thread that is sure to hold it. A forward data-flow analysis finds the locks that are held.
//
// The search under SC can rule out all the rest at once. If threads use only plain fields and
// sequentially consistent atomics, they have a race exactly if in some state two of them are
// about to make conflicting accesses, one of which is plain (Boehm and Adve, "Foundations of the
// C++ Concurrency Memory Model", 2008). Stubborn sets hide no such state: a set that has one of
// the two threads has the other too. So a lock that is built of atomics needs no second search.

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// raceCandidates are the races that a search looks for.
type raceCandidates struct {
	all    map[race]bool
	ofLine map[fieldLine][]race
}

type fieldLine struct{ field, line int }

func newRaceCandidates(races map[race]bool) *raceCandidates {
	candidates := &raceCandidates{all: races, ofLine: map[fieldLine][]race{}}
	for r := range races {
		for _, line := range []int{r.first, r.second} {
			end := fieldLine{r.field, line}
			candidates.ofLine[end] = append(candidates.ofLine[end], r)
		}
	}
	return candidates
}

// A staticAccess is all that decides whether an instruction might race with another.
type staticAccess struct {
	line          int
	cells         cellSet
	writes, plain bool
	held          heldLocks
}

// findPossibleRaces returns the races that the code does not rule out. It gives up if the budget ends.
func findPossibleRaces(p *program, b *budget) map[race]bool {
	locks := analyzeLocks(p)
	accesses := make([]map[staticAccess]threadSet, len(p.Fields))
	for _, c := range p.classes {
		for pc, in := range c.Code {
			s := &c.sites[pc]
			if in.Op.Class() != ir.Access || s.private || s.cell == unreached {
				continue
			}
			if accesses[in.Field] == nil {
				accesses[in.Field] = map[staticAccess]threadSet{}
			}
			access := staticAccess{line: in.Line, cells: s.cells, writes: in.Op != ir.Load, plain: in.Order == ir.Unordered}
			access.held = locks.held[c][pc].common(locks.reliable)
			accesses[in.Field][access] = accesses[in.Field][access].with(c)
		}
	}

	races := map[race]bool{}
	for field, ofField := range accesses {
		for plain, plainThreads := range ofField {
			if !plain.plain || b.spent() {
				continue
			}
			b.work += int64(len(ofField))
			for other, otherThreads := range ofField {
				oneThread := !plainThreads.several && otherThreads.noneBut(plainThreads.class)
				conflict := plain.cells&other.cells != 0 && (plain.writes || other.writes)
				if conflict && !oneThread && !plain.held.excludes(other.held) {
					races[newRace(field, plain.line, other.line)] = true
				}
			}
		}
	}
	return races
}

// areAboutToRace reports whether one thread's next step is a plain access that may conflict with another's.
func areAboutToRace(outlooks []*outlook) bool {
	for _, plain := range outlooks {
		if !plain.isPlain {
			continue
		}
		step := &plain.steps[0].footprint
		for _, other := range outlooks {
			rival := &other.steps[0].footprint
			if other != plain && (step.conflictsWithReads(rival) || step.conflictsWithWrites(rival)) {
				return true
			}
		}
	}
	return false
}

// rulesOutRaces reports whether a search under SC has shown that there is no race.
func (s *search) rulesOutRaces() bool {
	sawEveryConflict := s.err == nil && s.stubbornSets && len(s.threads) <= maxStubbornThreads
	if !sawEveryConflict || s.sawConflict || s.hasWeakOrders() {
		return false
	}
	// A try that gives up depends on what another thread has done, and yet orders nothing.
	for _, c := range s.classes {
		for in := range c.cellSites() {
			if in.Op.Class() == ir.Sync {
				return false
			}
		}
	}
	return true
}

// heldLocks has a bit for each of the first 64 locks that the code names by a constant.
type heldLocks struct{ alone, shared uint64 }

var everyLock = heldLocks{alone: ^uint64(0), shared: ^uint64(0)}

func (h heldLocks) common(other heldLocks) heldLocks {
	return heldLocks{alone: h.alone & other.alone, shared: h.shared & other.shared}
}

func (h heldLocks) excludes(other heldLocks) bool {
	return h.alone&(other.alone|other.shared) != 0 || h.shared&other.alone != 0
}

// A lockAnalysis says which locks each thread is sure to hold.
type lockAnalysis struct {
	locks    []cell                 // by their bits
	held     map[*class][]heldLocks // before each position
	reliable heldLocks              // the locks that only a holder unlocks
}

func analyzeLocks(p *program) *lockAnalysis {
	a := &lockAnalysis{held: map[*class][]heldLocks{}, reliable: everyLock}
	misused := make([]bool, len(p.Fields))
	for _, c := range p.classes {
		held := a.findHeld(c)
		a.held[c] = held
		for pc, in := range c.Code {
			unlocks := in.Op == ir.Unlock || in.Op == ir.RUnlock
			if unlocks && c.sites[pc].cell != unreached && a.after(c, pc, held[pc]) == held[pc] {
				misused[in.Field] = true
			}
		}
	}
	for i, lock := range a.locks {
		if misused[p.fieldOf(lock)] {
			a.reliable = a.reliable.common(heldLocks{alone: ^(1 << i), shared: ^(1 << i)})
		}
	}
	return a
}

func (a *lockAnalysis) findHeld(c *class) []heldLocks {
	held := slices.Repeat([]heldLocks{everyLock}, len(c.Code))
	held[0] = heldLocks{}
	c.solveForwards(func(pc, next int) bool {
		before := held[next]
		held[next] = before.common(a.after(c, pc, held[pc]))
		return held[next] != before
	})
	return held
}

// after returns the locks that are held after an instruction, given those before it.
func (a *lockAnalysis) after(c *class, pc int, held heldLocks) heldLocks {
	lock := c.sites[pc].cell
	switch c.Code[pc].Op {
	case ir.Lock:
		held.alone |= a.bit(lock)
	case ir.Unlock:
		held.alone &^= a.bit(lock)
	case ir.RLock:
		held.shared |= a.bit(lock)
	case ir.RUnlock:
		held.shared &^= a.bit(lock)
	}
	return held
}

// bit returns a lock's bit, or 0 if it has none.
func (a *lockAnalysis) bit(lock cell) uint64 {
	const bits = 64
	if lock != anyCell && len(a.locks) < bits && !slices.Contains(a.locks, lock) {
		a.locks = append(a.locks, lock)
	}
	i := slices.Index(a.locks, lock)
	if i < 0 {
		return 0
	}
	return 1 << i
}
