package model

import (
	"iter"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A cellSet has a bit for each cell, modulo 64. Cells that share a bit seem to
// conflict, which costs states and loses nothing.
type cellSet uint64

func (c cell) set() cellSet { return 1 << (c & 63) }

// findReading works out which operations on each lock and channel may only read.
func (p *program) findReading(start ir.Start) {
	p.reading = make([]ir.OpSet, len(p.Fields))
	for field, f := range p.Fields {
		if f.Kind.Holds() {
			continue
		}
		kind := primitive.Of(f.Kind)
		startsInUse := slices.ContainsFunc(start.Cells[field], func(word int64) bool { return word != 0 })
		for _, method := range kind.Methods {
			if kind.MayOnlyRead(method.Op, p.used[field], startsInUse) {
				p.reading[field] = p.reading[field].With(method.Op)
			}
		}
	}
}

// mayOnlyRead reports whether the instruction is a lock or channel operation that
// may leave its thread's store buffer as it is, as a try that gives up does.
func (p *program) mayOnlyRead(in *ir.Instr) bool {
	return in.Op.Class() == ir.Sync && p.reading[in.Field].Has(in.Op)
}

// drains reports whether the instruction always waits for its thread's store
// buffer to empty. A sleep enters the scheduler, which takes locks.
func (p *program) drains(in *ir.Instr) bool {
	switch in.Op {
	case ir.Load:
		return false
	case ir.Store:
		return in.Order != ir.Unordered
	case ir.Sleep:
		return !in.A.IsReg && in.A.Const > 0
	default:
		return in.Op == ir.Fence || in.Op.HasCell() && !p.mayOnlyRead(in)
	}
}

// accesses yields each reachable instruction of the class that has a cell.
func (c *class) accesses() iter.Seq2[*ir.Instr, *site] {
	return func(yield func(*ir.Instr, *site) bool) {
		for pc := range c.Code {
			if c.Code[pc].Op.HasCell() && c.sites[pc].cell != unreached && !yield(&c.Code[pc], &c.sites[pc]) {
				return
			}
		}
	}
}

// findPrivate marks the sites at which threads cannot affect each other.
func (p *program) findPrivate() {
	users := p.parties(func(ir.Op) bool { return true })
	writers := p.parties(func(op ir.Op) bool { return op != ir.Load })
	for _, c := range p.classes {
		for in, s := range c.accesses() {
			rivals := users(in.Field, s.cell)
			if in.Op == ir.Load {
				rivals = writers(in.Field, s.cell)
			}
			s.private = p.Fields[in.Field].Kind.Holds() && (rivals.some == nil || !rivals.with(c).many)
		}
	}
}

// parties returns who may do one of some operations to a site's cell. A field
// where one has an unknown index is judged whole, so that all of them agree.
func (p *program) parties(counts func(ir.Op) bool) func(field int, at cell) party {
	ofCell, ofField, whole := map[cell]party{}, make([]party, len(p.Fields)), make([]bool, len(p.Fields))
	for _, c := range p.classes {
		for in, s := range c.accesses() {
			if counts(in.Op) {
				ofCell[s.cell], ofField[in.Field] = ofCell[s.cell].with(c), ofField[in.Field].with(c)
				whole[in.Field] = whole[in.Field] || s.cell == anyCell
			}
		}
	}
	return func(field int, at cell) party {
		if whole[field] || at == anyCell {
			return ofField[field]
		}
		return ofCell[at]
	}
}

// A party sums up a set of threads: the class of one of them, and whether there are more.
type party struct {
	some *class
	many bool
}

func (p party) with(c *class) party {
	return party{c, p.many || c.count > 1 || p.some != nil && p.some != c}
}

// backwards updates each reachable position, last first, until no update changes anything.
func (c *class) backwards(update func(pc int, in *ir.Instr, s *site) (changed bool)) {
	for again := true; again; {
		again = false
		for pc := len(c.Code) - 1; pc >= 0; pc-- {
			if c.sites[pc].cell != unreached && update(pc, &c.Code[pc], &c.sites[pc]) {
				again = true
			}
		}
	}
}

// uses returns the footprint of the instruction at pc, given its cells.
func (p *program) uses(r *routine, pc int, cells cellSet) footprint {
	switch in := &r.Code[pc]; {
	case in.Op == ir.Load:
		return footprint{reads: cells}
	case p.mayOnlyRead(in):
		return footprint{reads: cells, writes: cells}
	case in.Op == ir.FetchAdd && !r.liveness.At(pc+1, in.Dst):
		return footprint{adds: cells}
	default:
		return footprint{writes: cells}
	}
}

func (f *footprint) include(g footprint) {
	f.reads, f.writes, f.adds = f.reads|g.reads, f.writes|g.writes, f.adds|g.adds
}

func (p *program) findFootprints(c *class) {
	c.backwards(func(pc int, _ *ir.Instr, s *site) bool {
		before := s.footprint
		for _, next := range c.next[pc] {
			s.include(c.sites[next].footprint)
		}
		if !s.private {
			s.include(p.uses(c.routine, pc, s.cells))
		}
		return s.footprint != before
	})
}

// findDelays marks the plain stores that a load of another shared cell can
// overtake. Any other store need never be buffered: no thread could tell if its
// thread instead stood still until the store reached memory.
func (p *program) findDelays(c *class) {
	// The one shared cell that may be loaded, from each position, before the next drain.
	const none = unreached
	loaded := make([]cell, len(c.Code))
	for pc := range loaded {
		loaded[pc] = none
	}
	join := func(a, b cell) cell {
		if a == none || b == none || a == b {
			return max(a, b)
		}
		return anyCell
	}
	c.backwards(func(pc int, in *ir.Instr, s *site) bool {
		if p.drains(in) {
			return false
		}
		before := loaded[pc]
		for _, next := range c.next[pc] {
			loaded[pc] = join(loaded[pc], loaded[next])
		}
		switch {
		case s.private:
		case in.Op == ir.Store:
			s.delays = loaded[pc] == anyCell || loaded[pc] != none && loaded[pc] != s.cell
		case in.Op.HasCell():
			loaded[pc] = join(loaded[pc], s.cell)
		}
		return loaded[pc] != before
	})
}

// prepareReductions works out what the reductions need, and reports whether any store delays.
func (p *program) prepareReductions() (delays bool) {
	p.findPrivate()
	for _, c := range p.classes {
		p.findFootprints(c)
		p.findDelays(c)
		for _, s := range c.accesses() {
			delays = delays || s.delays
		}
	}
	return delays
}

// Sensitive reports whether the schedule, or chance, can decide whether a cycle
// fails or ends. If not, any one cycle meets every fault that there is.
func Sensitive(p *ir.Program) bool {
	for _, f := range p.Actors {
		varies := make([]bool, f.Regs)
		varying := func(o ir.Operand) bool { return o.IsReg && varies[o.Reg] }
		for again := true; again; {
			again = false
			for _, in := range f.Code {
				input := varying(in.A) || varying(in.B)
				if in.Op.Class() == ir.Sync || varying(in.Index) ||
					(in.Op == ir.Branch || in.Op == ir.Random) && input || (in.Op == ir.Div || in.Op == ir.Mod) && varying(in.B) {
					return true
				}
				if in.Op.HasDst() && !varies[in.Dst] && (input || in.Op.Class() != ir.Arithmetic) {
					varies[in.Dst], again = true, true
				}
			}
		}
	}
	return false
}
