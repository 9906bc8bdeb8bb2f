package vm

// This file draws what a worker does in a round. See rounds.go.

import (
	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A roundPlan is what a worker does in its next round.
type roundPlan struct {
	number     int // how many it has planned, which is the same for all workers
	delayDepth int // how many slowLines it stores to first

	// The holder idles between its early steps and its late ones, so that it can load what others
	// have stored meanwhile. Any other worker's delay is short, and only its early steps are held.
	early, late stepList
	pause       int // in turns of cpu.Idle

	branches []openBranch
}

// A stepList has steps in several states, each state's in the order in which they happen.
type stepList struct {
	steps []step
	held  bool // they run behind a delay, so none may be a fence or wait for the store buffer
}

// A step is one instruction in one state. Most are *d = *a + *b, which takes a single store.
type step struct {
	d, a, b *int64
	// Any other has no d. It is an instruction of a thread, or a fence if that is nil.
	in     *instr
	thread *thread
	state  int
}

// zero makes a step a move.
var zero int64

// A place is how far a thread has got in one state, once the planned steps have run.
type place struct {
	at       *instr
	atBranch bool    // it is at an openBranch
	loaded   int64   // by that branch
	buffered cellSet // the cells that it may have stored to since the last fence
}

// An openBranch ends a thread's part in a round, because the plan cannot know which way
// it goes. It loads its cell in the round, and compares its operands afterwards.
type openBranch struct {
	place *place
	a, b  *int64
}

// A cellSet has a bit for each of some cells of one state. Two cells may have the same bit.
type cellSet uint64

const allCells = ^cellSet(0)

// cells returns the set of the operand's cell, which is empty for a register or a constant.
func (o *operand) cells() cellSet {
	const goldenRatio = 0x9e3779b97f4a7c15 // for Fibonacci hashing, whose top six bits choose one of 64
	isCell := cellSet(ir.Bit(o.mask == ^uintptr(0)))
	return isCell << (uint64(uintptr(o.at)) * goldenRatio >> 58)
}

// planRound draws the turns of the worker's threads in a range of states.
//
//go:norace
func (w *worker) planRound(group []*thread, from, to int, round engine.Round, s *engine.Schedule) {
	p := &w.plan
	isHolder := round.Holder == w.index
	p.number++
	p.delayDepth = round.DelayDepth(w.index)
	p.early = stepList{steps: p.early.steps[:0], held: p.delayDepth > 0}
	p.late = stepList{steps: p.late.steps[:0], held: isHolder}
	p.branches = p.branches[:0]
	p.pause = 0
	if isHolder {
		p.pause = w.below(cpu.Turns(float64(s.Pause)))
	}

	for state := from; state < to; state++ {
		for _, t := range group {
			place := t.placeIn(state)
			place.atBranch, place.buffered = false, 0
		}
		turns := w.below(s.Turns*len(group) + 1)
		earlyTurns := w.below(turns + 1)
		if isHolder && w.below(2) == 0 {
			earlyTurns = turns
		}
		w.planTurns(&p.early, group, state, earlyTurns, s.Quantum)
		w.planTurns(&p.late, group, state, turns-earlyTurns, s.Quantum)
	}
}

// planTurns adds some turns in one state to a list. Each has up to so many shared accesses.
//
//go:norace
func (w *worker) planTurns(list *stepList, group []*thread, state, turns, maxAccesses int) {
	for range turns {
		t := group[w.below(len(group))]
		place := t.placeIn(state)
		if !list.canTake(place) {
			continue
		}
		for accesses := 1 + w.below(maxAccesses); accesses > 0 && list.canTake(place); {
			if !list.separate(group, t, state) {
				break
			}
			if place.at.shared {
				accesses--
			}
			w.plan.addStep(list, t, state)
		}
	}
}

// canTake reports whether a thread's next instruction may be a step of the list. One that may wait never is.
func (l *stepList) canTake(p *place) bool {
	in := p.at
	if in.isPlain() {
		return !p.atBranch
	}
	return !l.held && !in.polls && in.op != inBlock && in.op != ir.Yield && in.op != ir.Return
}

// isPlain reports whether the instruction makes only plain loads and stores of its operands, and cannot fail.
func (in *instr) isPlain() bool { return in.op == ir.Move || in.op == ir.Add || in.op == branch }

// separate keeps a thread's next instruction from loading another thread's buffered
// store, by adding a fence if it must. It returns false if that would take a fence in a held list.
//
//go:norace
func (l *stepList) separate(group []*thread, t *thread, state int) bool {
	place := t.placeIn(state)
	in := place.at
	loads, stores := in.a.cells()|in.b.cells(), in.d.cells()
	if in.shared && !in.isPlain() {
		loads, stores = allCells, allCells
	}
	for _, other := range group {
		if other == t || other.placeIn(state).buffered&loads == 0 {
			continue
		}
		if l.held {
			return false
		}
		l.steps = append(l.steps, step{})
		for _, fenced := range group {
			fenced.placeIn(state).buffered = 0
		}
	}
	place.buffered |= stores
	return true
}

// addStep adds a thread's next instruction in a state to a list, and moves the thread on.
//
//go:norace
func (p *roundPlan) addStep(list *stepList, t *thread, state int) {
	place := t.placeIn(state)
	in := place.at
	d, a, b := in.d.of(state), in.a.of(state), in.b.of(state)
	switch in.op {
	case ir.Move:
		list.steps = append(list.steps, step{d: d, a: a, b: &zero})
	case ir.Add:
		list.steps = append(list.steps, step{d: d, a: a, b: b})
	case branch:
		if in.source.Op == ir.Jump && in.cost == 0 { // it always goes forward
			place.at = in.to
			return
		}
		if in.a.cells() != 0 {
			list.steps = append(list.steps, step{d: &place.loaded, a: a, b: &zero})
			a = &place.loaded
		} else if in.b.cells() != 0 { // the two are never both cells
			list.steps = append(list.steps, step{d: &place.loaded, a: b, b: &zero})
			b = &place.loaded
		}
		p.branches = append(p.branches, openBranch{place, a, b})
		place.atBranch = true
		return
	default:
		list.steps = append(list.steps, step{in: in, thread: t, state: state})
	}
	place.at = in.next()
}
