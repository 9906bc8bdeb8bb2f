package model

// This file finds, from the code alone, the accesses that can take effect on Arm before an
// earlier one of their thread. Any other may as well take effect when its thread gets to it,
// so it needs no history and no promise. If there are none, there is no search.
//
// Only accesses that other threads can time count. Those to private cells cannot be timed,
// and neither can those to a field without races, which happens-before already puts in
// order. Such an access is timeless: it takes effect as early as its views allow.
//
// A forward data-flow analysis finds the accesses that may not have taken effect yet at each
// position. A backward one then finds the cells that may be read or written early from there on.

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// An armSite is what holds of one instruction on Arm.
type armSite struct {
	timeless                bool
	readsEarly, writesEarly bool
	// settles says that nothing after the instruction can overtake it, or anything before it.
	settles bool
	// These are the cells that may be read, and written, early before the thread next settles.
	followed, promisable cellSet

	// The rest says which views may be used before then.
	loaded          cellSet // the cells that may be read at all
	waitsForRelease bool
	// passesViewsOn says that a fence, or a timeless release, may make one view the floor of others.
	passesViewsOn bool
}

// outstanding sums up the accesses that a later one may overtake.
type outstanding struct {
	loads, stores loadedCells
	released      loadedCells // those that an LDAR cannot overtake
}

var noneOutstanding = outstanding{loads: noLoads, stores: noLoads, released: noLoads}

func (o outstanding) union(other outstanding) outstanding {
	return outstanding{o.loads.union(other.loads), o.stores.union(other.stores), o.released.union(other.released)}
}

// findArmSites returns the table for armRules.sites, and whether any access can overtake another.
func findArmSites(p *program) (sites [][]armSite, reorders bool) {
	for _, c := range p.classes {
		ofClass, overtakes := findOvertakers(p, c)
		findEarlyCells(c, ofClass)
		reorders = reorders || overtakes
		for range c.threadCount {
			sites = append(sites, ofClass)
		}
	}
	return sites, reorders
}

func findOvertakers(p *program, c *class) (sites []armSite, found bool) {
	sites = make([]armSite, len(c.Code))
	for pc, in := range c.Code {
		sites[pc].timeless = in.Op.Class() == ir.Access && (c.sites[pc].private || p.raceFree[in.Field])
	}
	before := slices.Repeat([]outstanding{noneOutstanding}, len(c.Code))
	after := func(pc int) outstanding {
		own := loadedCells(c.sites[pc].cell)
		if sites[pc].timeless {
			own = noLoads
		}
		return before[pc].after(p, &c.Code[pc], own)
	}
	c.solveForwards(func(pc, next int) bool {
		old := before[next]
		before[next] = old.union(after(pc))
		return before[next] != old
	})

	for pc := range c.Code {
		in := &c.Code[pc]
		site := &sites[pc]
		if c.sites[pc].cell == unreached || !in.Op.HasCell() && !isFence(in) {
			continue
		}
		site.settles = after(pc) == noneOutstanding && !p.mayOnlyRead(in)
		if site.timeless || in.Op.Class() != ir.Access && !p.mayOnlyRead(in) {
			continue
		}
		overtaken := before[pc].loads.union(before[pc].stores)
		if !waitsForRelease(in) {
			overtaken = overtaken.union(before[pc].released)
		}
		overtakes := overtaken.mayHaveOtherThan(c.sites[pc].cell)
		isBarrier := site.settles && isAtomicUpdate(in)
		site.readsEarly = overtakes && in.Op != ir.Store && !isBarrier
		site.writesEarly = overtakes && in.Op.Class() == ir.Access && in.Op != ir.Load && !in.Order.Releases()
		found = found || site.readsEarly || site.writesEarly
	}
	return sites, found
}

func isAtomicUpdate(in *ir.Instr) bool {
	return in.Op.Class() == ir.Access && in.Op != ir.Load && in.Op != ir.Store
}

// after returns what is outstanding after an instruction, whose own cell is given.
func (o outstanding) after(p *program, in *ir.Instr, own loadedCells) outstanding {
	isFullUpdate := isAtomicUpdate(in) && in.Order.Acquires() && in.Order.Releases()
	switch {
	case isFullFence(in), isFullUpdate && !in.Op.Compares(), in.Op.Class() == ir.Sync && !p.mayOnlyRead(in):
		return noneOutstanding
	case in.Op == ir.Fence && (in.Order.Acquires() || in.Order.Releases()):
		o.loads = noLoads
	case in.Op.Class() == ir.Sync:
		o.released = o.released.union(own)
	case in.Op.Class() == ir.Access:
		if in.Op != ir.Store && !in.Order.Acquires() {
			o.loads = o.loads.union(own)
		}
		if waitsForRelease(in) {
			o.released = noLoads
		}
		switch {
		case in.Op == ir.Load || isFullUpdate: // a comparison that fails is only a load
		case in.Order.Releases() && !in.Op.Compares():
			o = outstanding{noLoads, noLoads, o.released.union(o.loads).union(o.stores).union(own)}
		default:
			o.stores = o.stores.union(own)
		}
	}
	return o
}

// findEarlyCells fills in what the sites say of all that comes before the thread next settles.
func findEarlyCells(c *class, sites []armSite) {
	c.solveBackwards(func(pc int) bool {
		site := &sites[pc]
		before := *site
		if !site.settles {
			for _, next := range c.successors[pc] {
				site.followed |= sites[next].followed
				site.promisable |= sites[next].promisable
				site.loaded |= sites[next].loaded
				site.waitsForRelease = site.waitsForRelease || sites[next].waitsForRelease
				site.passesViewsOn = site.passesViewsOn || sites[next].passesViewsOn
			}
		}
		if !site.settles || site.readsEarly {
			site.noteViewsUsed(&c.Code[pc], c.sites[pc].cells)
		}
		// An update reads before it writes, and what overtakes its write may depend on its read.
		if isAtomicUpdate(&c.Code[pc]) && !site.timeless && site.followed|site.promisable != 0 {
			site.readsEarly = true
		}
		if site.readsEarly {
			site.followed |= c.sites[pc].cells
		}
		if site.writesEarly {
			site.promisable |= c.sites[pc].cells
		}
		return *site != before
	})
}

func (site *armSite) noteViewsUsed(in *ir.Instr, cells cellSet) {
	if in.Op != ir.Store {
		site.loaded |= cells
	}
	site.waitsForRelease = site.waitsForRelease || waitsForRelease(in)
	site.passesViewsOn = site.passesViewsOn || in.Op == ir.Fence || site.timeless && in.Order.Releases()
}
