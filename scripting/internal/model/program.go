package model

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A cell is a position among all cells of the state, field after field.
type cell int32

// What stands for a cell in a site that has no one cell.
const (
	anyCell   cell = -1 // its index is not a constant, or it has none
	unreached cell = -2
)

// A program is a cycle, prepared for searching.
type program struct {
	*ir.Program
	first         []cell // of each field
	initial       []int64
	used          []ir.OpSet // for each field, the operations that actors apply to it
	reading       []ir.OpSet // and those of its lock or channel operations that may only read
	initialQueued []entry
	classes       []*class // in the order of their threads
	outcome       *class   // nil if there is no outcome
}

// A routine is a function with what is worked out from its code alone.
type routine struct {
	ir.Func
	actor    int // -1 for the outcome
	liveness ir.Liveness
	live     [][]ir.Reg // filled in as positions are reached
	next     [][]int
	loop     []int // where the outermost loop around each position starts; else the position
}

// A class is a run of interchangeable threads: a state stands for every state
// that differs from it only by which of them is which.
type class struct {
	*routine
	sites        []site // for each position
	first, count int
}

// A site is what holds of one instruction for every thread of a class.
type site struct {
	cell  cell
	cells cellSet // all that it may be
	// private is whether the instruction's cell is one that no other thread
	// touches or, for a load, changes.
	private bool
	// delays is whether it is a store that can usefully wait in a buffer.
	delays    bool
	footprint // of the thread from here on
}

// A footprint is the shared cells that something may use. Atomic adds whose
// results are unused are kept apart from other writes, for they commute.
type footprint struct{ reads, writes, adds cellSet }

func newProgram(p *ir.Program, start ir.Start, cast []int, b *budget) *program {
	prog := &program{Program: p, used: p.UsedOps()}
	prog.findReading(start)
	for _, cells := range start.Cells {
		prog.first = append(prog.first, cell(len(prog.initial)))
		prog.initial = append(prog.initial, cells...)
	}
	for at, values := range start.Queued {
		for _, v := range values {
			prog.initialQueued = append(prog.initialQueued, entry{cell: prog.cellAt(at.Field, at.Index), value: v})
		}
	}
	slices.SortStableFunc(prog.initialQueued, func(a, b entry) int { return int(a.cell - b.cell) })

	for first, end := 0, 0; first < len(cast); first = end {
		for end < len(cast) && cast[end] == cast[first] {
			end++
		}
		prog.addClasses(newRoutine(p.Actors[cast[first]], cast[first]), first, end-first, b)
	}
	if p.Outcome != nil {
		prog.outcome = &class{routine: newRoutine(*p.Outcome, -1)}
		prog.outcome.sites = slices.Repeat([]site{{private: true}}, len(p.Outcome.Code))
	}
	return prog
}

func newRoutine(f ir.Func, actor int) *routine {
	// How long a thread idles changes nothing, and forgetting it merges states.
	f.Code = slices.Clone(f.Code)
	r := &routine{Func: f, actor: actor, live: make([][]ir.Reg, len(f.Code))}
	for pc := range r.Code {
		if r.Code[pc].Op == ir.Spin {
			r.Code[pc].A = ir.K(0)
		}
		r.next = append(r.next, r.Next(pc))
	}
	r.liveness = r.Live()
	r.loop = make([]int, len(r.Code))
	for pc, start := len(r.Code)-1, len(r.Code); pc >= 0; pc-- {
		start = slices.Min(append([]int{start, pc}, r.next[pc]...))
		r.loop[pc] = start
	}
	for pc, start := range r.loop {
		r.loop[pc] = r.loop[start]
	}
	return r
}

// liveAt returns the registers that belong to a thread's state at pc.
func (r *routine) liveAt(pc int) []ir.Reg {
	if r.live[pc] == nil {
		r.live[pc] = []ir.Reg{}
		for reg := range ir.Reg(r.Regs) {
			if r.liveness.At(pc, reg) {
				r.live[pc] = append(r.live[pc], reg)
			}
		}
	}
	return r.live[pc]
}

// maxSites bounds the sites that one actor's classes may take.
const maxSites = 1 << 18

// addClasses gives an actor's threads one class or, where the id picks cells or
// branches, one each. Sharing is always sound, for the id is a register like any other.
func (p *program) addClasses(r *routine, first, count int, b *budget) {
	sites := p.resolve(r, constant{}, b)
	own := func(thread int) []site { return p.resolve(r, constant{int64(thread + 1), true}, b) }
	if !r.liveness.At(0, ir.ID) || count*len(sites) > maxSites || slices.Equal(sites, own(first)) {
		p.classes = append(p.classes, &class{r, sites, first, count})
		return
	}
	for thread := first; thread < first+count; thread++ {
		p.classes = append(p.classes, &class{r, own(thread), thread, 1})
	}
}

func (p *program) cellAt(field int, index int64) cell { return p.first[field] + cell(index-1) }

func (p *program) inRange(field int, index int64) bool {
	return index >= 1 && index <= int64(p.Fields[field].Len)
}

// locate is the inverse of cellAt.
func (p *program) locate(c cell) (*ir.Field, int64) {
	after, _ := slices.BinarySearch(p.first, c+1)
	return &p.Fields[after-1], int64(c-p.first[after-1]) + 1
}
