package model

// This file works out how threads can affect each other, for two reductions.
//
// Private steps. A step that no other thread can observe or affect commutes with
// everything that the others do, so it makes no difference when it runs. The machine
// runs it at once, as part of the move before it, and the states in between never
// exist. Arithmetic and branches are always private. An access is private if no other
// thread uses its cell, and a load also if no other thread changes its cell.
//
// Footprints. Stubborn sets (stubborn.go) need to know which shared cells a thread
// may still use from where it stands. That is a backward data-flow analysis.

import (
	"iter"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A cellSet has a bit for each cell, modulo cellSetBits. Cells that share a bit
// seem to conflict, which costs states but loses no finding.
type cellSet uint64

const cellSetBits = 64

func (c cell) set() cellSet { return 1 << (uint(c) % cellSetBits) }

// A footprint is the shared cells that a step, or a thread, may use.
type footprint struct {
	reads, writes cellSet
	// adds has the cells of atomic adds whose results are unused. They are kept apart
	// from other writes, because two of them commute.
	adds cellSet
}

func (f *footprint) include(other footprint) {
	f.reads |= other.reads
	f.writes |= other.writes
	f.adds |= other.adds
}

// conflictsWithReads reports whether f changes a cell that other reads.
func (f *footprint) conflictsWithReads(other *footprint) bool {
	return (f.writes|f.adds)&other.reads != 0
}

// conflictsWithWrites reports whether other changes a cell of f's in a way that does not commute with f.
func (f *footprint) conflictsWithWrites(other *footprint) bool {
	return (f.reads|f.writes)&(other.writes|other.adds)|f.adds&other.writes != 0
}

// footprintOf returns the footprint of the instruction at pc, given the cells that it may use.
func (p *program) footprintOf(r *routine, pc int, cells cellSet) footprint {
	in := &r.Code[pc]
	switch {
	case in.Op == ir.Load:
		return footprint{reads: cells}
	case p.mayOnlyRead(in):
		return footprint{reads: cells, writes: cells}
	case in.Op == ir.FetchAdd && !r.resultIsUsed(pc) && p.sought == nil: // their order does decide happens-before
		return footprint{adds: cells}
	default:
		return footprint{writes: cells}
	}
}

// analyzeSharing fills in the private mark and the future of every site. Without
// it no access is private, and stubborn sets must not be used.
func (p *program) analyzeSharing() {
	p.findPrivateSites()
	for _, c := range p.classes {
		p.findFutures(c)
	}
}

func (p *program) findPrivateSites() {
	users := p.findUsers(func(ir.Op) bool { return true })
	writers := p.findUsers(func(op ir.Op) bool { return op != ir.Load })
	for _, c := range p.classes {
		for in, s := range c.cellSites() {
			interfering := users
			if in.Op == ir.Load {
				interfering = writers
			}
			// A Sync operation is never private, since it can block even where no other thread uses its cell.
			s.private = in.Op.Class() == ir.Access && interfering.of(in.Field, s.cell).noneBut(c)
		}
	}
}

// cellSites yields each reachable instruction of the class that has a cell, with its site.
func (c *class) cellSites() iter.Seq2[*ir.Instr, *site] {
	return func(yield func(*ir.Instr, *site) bool) {
		for pc := range c.Code {
			if !c.Code[pc].Op.HasCell() || c.sites[pc].cell == unreached {
				continue
			}
			more := yield(&c.Code[pc], &c.sites[pc])
			if !more {
				return
			}
		}
	}
}

// A threadSet sums up a set of threads, well enough to say whether it is a single one.
type threadSet struct {
	class   *class // of one of the threads, or nil if there are none
	several bool
}

func (s threadSet) with(c *class) threadSet {
	otherClass := s.class != nil && s.class != c
	return threadSet{class: c, several: s.several || otherClass || c.threadCount > 1}
}

// noneBut reports whether the set is empty, or has just the one thread of a class.
func (s threadSet) noneBut(c *class) bool { return s.class == nil || !s.with(c).several }

// cellUsers says which threads apply some kind of operation to each cell.
type cellUsers struct {
	byCell  map[cell]threadSet
	byField []threadSet
	// unresolved marks the fields in which some index is unknown. All their cells
	// count as one, so that every site of a cell gets the same answer.
	unresolved []bool
}

func (p *program) findUsers(counts func(ir.Op) bool) *cellUsers {
	users := &cellUsers{
		byCell:     map[cell]threadSet{},
		byField:    make([]threadSet, len(p.Fields)),
		unresolved: make([]bool, len(p.Fields)),
	}
	for _, c := range p.classes {
		for in, s := range c.cellSites() {
			if !counts(in.Op) {
				continue
			}
			users.byField[in.Field] = users.byField[in.Field].with(c)
			if s.cell == anyCell {
				users.unresolved[in.Field] = true
			} else {
				users.byCell[s.cell] = users.byCell[s.cell].with(c)
			}
		}
	}
	return users
}

// of returns the threads that may use a cell of a field, or any of its cells if that is anyCell.
func (u *cellUsers) of(field int, c cell) threadSet {
	if u.unresolved[field] || c == anyCell {
		return u.byField[field]
	}
	return u.byCell[c]
}

func (p *program) findFutures(c *class) {
	c.solveBackwards(func(pc int) bool {
		s := &c.sites[pc]
		before := s.future
		for _, next := range c.successors[pc] {
			s.future.include(c.sites[next].future)
		}
		if !s.private {
			s.future.include(p.footprintOf(c.routine, pc, s.cells))
		}
		return s.future != before
	})
}

// solveBackwards runs a backward data-flow analysis. It updates each reachable
// position, last first, again and again until no update changes anything.
func (c *class) solveBackwards(update func(pc int) (changed bool)) {
	for again := true; again; {
		again = false
		for pc := range slices.Backward(c.Code) {
			if c.sites[pc].cell == unreached {
				continue
			}
			changed := update(pc)
			again = again || changed
		}
	}
}

// solveForwards runs a forward data-flow analysis. It updates each way from a reachable
// position to a next one, again and again until no update changes anything.
func (c *class) solveForwards(update func(pc, next int) (changed bool)) {
	for again := true; again; {
		again = false
		for pc := range c.Code {
			if c.sites[pc].cell == unreached {
				continue
			}
			for _, next := range c.successors[pc] {
				changed := update(pc, next)
				again = again || changed
			}
		}
	}
}
