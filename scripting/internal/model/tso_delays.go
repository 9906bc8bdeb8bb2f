package model

// This file avoids needless buffering.
//
// Buffering a store multiplies the states, and it matters only if the thread goes on to
// load another shared cell while the store still waits. If every way on from the store
// reaches a barrier or the end before any such load, no thread could tell if the
// storing thread instead stood still until the store had reached main memory. So that
// store is not buffered. If no store is, TSO allows nothing that SC does not, and there
// is no second search.
//
// A backward data-flow analysis finds, for each position, the shared cells that the
// thread may load from there before its next barrier.

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// findDelayedStores returns the table for tsoRules.delayed, and whether it marks any store.
func findDelayedStores(p *program) (delayed [][]bool, found bool) {
	for _, c := range p.classes {
		ofClass := overtakableStores(p, c)
		found = found || slices.Contains(ofClass, true)
		for range c.threadCount {
			delayed = append(delayed, ofClass)
		}
	}
	return delayed, found
}

// overtakableStores marks the plain stores of a class that a load of another shared cell can overtake.
func overtakableStores(p *program, c *class) []bool {
	overtakable := make([]bool, len(c.Code))
	loadsAhead := slices.Repeat([]loadedCells{noLoads}, len(c.Code))
	c.solveBackwards(func(pc int) bool {
		in := &c.Code[pc]
		if drainsBuffer(p, in) {
			return false
		}
		loads := loadsAhead[pc]
		for _, next := range c.successors[pc] {
			loads = loads.union(loadsAhead[next])
		}
		if s := &c.sites[pc]; in.Op.HasCell() && !s.private {
			if in.Op == ir.Store {
				overtakable[pc] = loads.mayHaveOtherThan(s.cell)
			} else { // a load, or a Sync operation that may only read
				loads = loads.union(loadedCells(s.cell))
			}
		}
		changed := loads != loadsAhead[pc]
		loadsAhead[pc] = loads
		return changed
	})
	return overtakable
}

// loadedCells sums up a set of cells. It is the set's only cell, or one of these constants.
type loadedCells cell

const (
	noLoads      = loadedCells(unreached)
	unknownLoads = loadedCells(anyCell) // several cells, or one that is not known
)

func (a loadedCells) union(b loadedCells) loadedCells {
	switch {
	case a == noLoads:
		return b
	case b == noLoads || a == b:
		return a
	default:
		return unknownLoads
	}
}

func (a loadedCells) mayHaveOtherThan(c cell) bool {
	return a == unknownLoads || a != noLoads && a != loadedCells(c)
}
