package model

import (
	"cmp"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A cell is a position among all the cells of the state, counted field after field.
type cell int32

// These stand in for the cell of an instruction that has no single one.
const (
	anyCell   cell = -1 // it has no cell, or its index is not a constant
	unreached cell = -2 // it is never run
)

// A program is a cycle that has been prepared for searching. It does not change during a search.
type program struct {
	*ir.Program
	classes []*class // in the order of their threads
	outcome *class   // nil if the workload has no outcome

	firstCell     []cell  // of each field
	initial       []int64 // the word of each cell at the start
	initialQueued []entry // as in state.queued

	usedOps    []ir.OpSet // for each field, the operations that actors apply to it
	readingOps []ir.OpSet // for each field, its Sync operations that may only read

	raceFree []bool // the plain fields that are known to have no race

	// A search of a copy of a program may be after less than all its findings.
	sought *raceCandidates // if not nil, it looks only for these races
	goal   *finding        // if not nil, it stops once it has this
}

// A routine is a function together with what can be worked out from its code alone.
// Its slices have an element for each position in Code.
type routine struct {
	ir.Func
	actor int // its position in Program.Actors, or noActor

	origin     []int // the position in the compiled code, before any fences were added
	successors [][]int
	loopStart  []int // the start of the outermost loop around the position, or else the position
	liveness   ir.Liveness
	liveRegs   [][]ir.Reg // liveness as lists, filled in as positions are reached
}

// noActor is the actor of the outcome function.
const noActor = -1

// A class is a group of threads that run one routine, and of which the static
// analyses say the same. Its threads are numbered consecutively.
type class struct {
	*routine
	sites       []site // for each position in Code
	firstThread int
	threadCount int
}

// A site is what holds of one instruction for every thread of a class.
type site struct {
	cell    cell      // the cell that it uses, anyCell or unreached
	cells   cellSet   // every cell that it may use
	private bool      // no other thread can observe or affect it: see sharing.go
	future  footprint // the shared cells that the thread may use from here on
}

// newProgram prepares a cycle, with a patch applied to its code.
// The result must not be used if the budget has ended meanwhile.
func newProgram(c *Cycle, changes patch, b *budget) *program {
	actorOf := c.Plan.ThreadActors(c.Copies) // the threads of one actor are adjacent
	p := &program{Program: c.Program.ForThreads(len(actorOf)), usedOps: c.Program.UsedOps()}
	p.raceFree = make([]bool, len(p.Fields))
	p.layOutCells(c.Start)
	p.findReadingOps(c.Start)

	for first := 0; first < len(actorOf); {
		actor := actorOf[first]
		count := 1
		for first+count < len(actorOf) && actorOf[first+count] == actor {
			count++
		}
		p.addClasses(newRoutine(p.Actors[actor], actor, changes), first, count, b)
		first += count
	}

	if p.Outcome != nil {
		// The outcome function runs once all threads have ended, so all its loads are private.
		p.outcome = &class{routine: newRoutine(*p.Outcome, noActor, patch{})}
		p.outcome.sites = slices.Repeat([]site{{private: true}}, len(p.Outcome.Code))
	}
	return p
}

func (p *program) layOutCells(start ir.Start) {
	for _, words := range start.Cells {
		p.firstCell = append(p.firstCell, cell(len(p.initial)))
		p.initial = append(p.initial, words...)
	}
	for at, values := range start.Queued {
		for _, value := range values {
			p.initialQueued = append(p.initialQueued, entry{cell: p.cellAt(at.Field, at.Index), value: value})
		}
	}
	slices.SortStableFunc(p.initialQueued, func(a, b entry) int { return cmp.Compare(a.cell, b.cell) })
}

func (p *program) findReadingOps(start ir.Start) {
	p.readingOps = make([]ir.OpSet, len(p.Fields))
	for i, field := range p.Fields {
		if field.Kind.HoldsValue() {
			continue
		}
		kind := primitive.Of(field.Kind)
		startsInUse := slices.ContainsFunc(start.Cells[i], func(word int64) bool { return word != 0 })
		for _, method := range slices.Concat(kind.Methods, kind.Unnamed) {
			if kind.MayOnlyRead(method.Op, p.usedOps[i], startsInUse) {
				p.readingOps[i] = p.readingOps[i].With(method.Op)
			}
		}
	}
}

// mayOnlyRead reports whether the instruction is a Sync operation that may take a
// step with plain loads alone, as a try that gives up does. Such a step is no barrier.
func (p *program) mayOnlyRead(in *ir.Instr) bool {
	if in.Op == ir.Select && len(in.Cases) == 1 {
		in = &in.Cases[0]
	}
	return in.Op.Class() == ir.Sync && p.readingOps[in.Field].Has(in.Op)
}

// maxSitesPerActor bounds the memory that goes to giving each thread of an actor a class of its own.
const maxSitesPerActor = 1 << 18

// addClasses adds the threads of one actor. They share a class, which symmetry
// needs, unless knowing a thread's id tells more of its cells or branches, which
// the other reductions need. Either choice is sound: in a shared class the id is a
// register like any other, and keeps threads apart for as long as it is live.
func (p *program) addClasses(r *routine, first, count int, b *budget) {
	sitesOf := func(thread int) []site { return p.resolveSites(r, known(int64(thread+1)), b) }
	common := p.resolveSites(r, constant{}, b)
	usesID := r.liveness.At(0, ir.ID)
	affordable := count*len(common) <= maxSitesPerActor
	if !usesID || !affordable || slices.Equal(common, sitesOf(first)) {
		p.classes = append(p.classes, &class{routine: r, sites: common, firstThread: first, threadCount: count})
		return
	}
	for thread := first; thread < first+count; thread++ {
		p.classes = append(p.classes, &class{routine: r, sites: sitesOf(thread), firstThread: thread, threadCount: 1})
	}
}

func newRoutine(f ir.Func, actor int, changes patch) *routine {
	r := &routine{Func: f, actor: actor}
	r.Code, r.origin = changes.apply(f.Code, actor)
	for pc := range r.Code {
		// Idling takes no time in the model. Without this operand, the register that
		// holds it is dead, and states that differ only in it are one.
		if r.Code[pc].Op == ir.Spin {
			r.Code[pc].A = ir.K(0)
		}
		r.successors = append(r.successors, r.Next(pc))
	}
	r.loopStart = findLoopStarts(r.successors)
	r.liveness = r.Live()
	r.liveRegs = make([][]ir.Reg, len(r.Code))
	return r
}

// findLoopStarts returns, for each position, the start of the outermost loop around
// it. A loop reaches from the target of a backward jump to that jump.
func findLoopStarts(successors [][]int) []int {
	starts := make([]int, len(successors))
	earliest := len(successors) // the first position that this one or a later one jumps back to
	for pc := len(successors) - 1; pc >= 0; pc-- {
		earliest = min(earliest, pc)
		for _, next := range successors[pc] {
			earliest = min(earliest, next)
		}
		starts[pc] = earliest
	}
	for pc, start := range starts { // loops that overlap count as one
		starts[pc] = starts[start]
	}
	return starts
}

// liveAt returns the registers that may yet be read by a thread that is at pc.
func (r *routine) liveAt(pc int) []ir.Reg {
	if r.liveRegs[pc] == nil {
		r.listLiveRegs(pc)
	}
	return r.liveRegs[pc]
}

// listAllLiveRegs leaves liveAt nothing to fill in, so that several goroutines can call it.
func (r *routine) listAllLiveRegs() {
	for pc := range r.Code {
		r.liveAt(pc)
	}
}

func (r *routine) listLiveRegs(pc int) {
	regs := []ir.Reg{} // not nil, even if it stays empty
	for reg := range ir.Reg(r.Regs) {
		if r.liveness.At(pc, reg) {
			regs = append(regs, reg)
		}
	}
	r.liveRegs[pc] = regs
}

// resultIsUsed reports whether anything may read the Dst of the instruction at pc.
func (r *routine) resultIsUsed(pc int) bool { return r.liveness.At(pc+1, r.Code[pc].Dst) }

func (p *program) inRange(field int, index int64) bool {
	return index >= 1 && index <= int64(p.Fields[field].Len)
}

// cellAt returns the cell of a field at an index, which counts from 1 and is in range.
func (p *program) cellAt(field int, index int64) cell { return p.firstCell[field] + cell(index-1) }

// locate is the inverse of cellAt.
func (p *program) locate(c cell) (field *ir.Field, index int64) {
	position := p.fieldOf(c)
	return &p.Fields[position], int64(c-p.firstCell[position]) + 1
}

// fieldOf returns the position of a cell's field.
func (p *program) fieldOf(c cell) int {
	nextField, _ := slices.BinarySearch(p.firstCell, c+1)
	return nextField - 1
}
