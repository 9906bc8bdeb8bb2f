package model

// A loop of private steps runs within one move, so the search never sees its states. If
// it is endless, the move would never end. That is how an outcome function behaves that
// walks a list which a race has made circular. This file notices such a loop, in two
// ways. Each is a proof, so a loop that is long but finite is never called endless.
//
// The first is that the thread comes back to a state that it was in. Brent's method finds
// that with one saved state, which it replaces after 8, 16, 32... rounds.
//
// The second is for a loop that counts as it goes, and so never repeats a state. It runs
// the code ahead as constants.go does, on registers that may be unknown, and takes both
// ways of a branch that it cannot decide. An instruction that keeps giving new values is
// widened: from then on its result is unknown. So a counter drops out, and a pointer
// that goes round a list stays exact. If this runs out of new states without having met
// any way to leave the loop, then there is none. If a counter decides when the loop
// ends, the branch on it goes both ways, a way out is met, and the thread just runs on.

import (
	"encoding/binary"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// Most loops end within a few rounds, and should pay for neither check.
const (
	firstSavedRound  = 8
	firstProvedRound = 1024
)

// A divergenceCheck watches the private steps of one move. Its zero value is ready for use.
type divergenceCheck struct {
	rounds int
	saved  *savedState
}

// A savedState is all that private steps can change.
type savedState struct {
	pc      int
	regs    []int64
	changed []entry
}

// jumpBack is called before each backward jump. It stops a thread that would never stop by itself.
func (d *divergenceCheck) jumpBack(m *machine, t *thread) {
	d.rounds++
	if m.budget.spent() {
		t.status = unknown
		return
	}
	if d.saved != nil && d.saved.equals(m, t) {
		t.status = diverged
		return
	}
	powerOfTwo := d.rounds&(d.rounds-1) == 0
	if !powerOfTwo || d.rounds < firstSavedRound {
		return
	}
	d.saved = &savedState{pc: t.pc, regs: slices.Clone(t.regs), changed: slices.Clone(m.changed)}
	// A proof may take one step for each round so far. So its cost stays in proportion,
	// and one that needs more steps gets them later.
	if d.rounds >= firstProvedRound && provablyDiverges(m, t, d.rounds) {
		t.status = diverged
	}
}

// entriesComparedPerWork is how many entries can be compared in one unit of work.
const entriesComparedPerWork = 4

func (s *savedState) equals(m *machine, t *thread) bool {
	if s.pc != t.pc {
		return false
	}
	for _, reg := range t.liveAt(t.pc) {
		if s.regs[reg] != t.regs[reg] {
			return false
		}
	}
	m.budget.work += int64(len(s.changed)) / entriesComparedPerWork
	return slices.Equal(s.changed, m.changed)
}

// spareValues is how many values an instruction may give before it is widened, beyond
// one for each element of the longest array. An index can have no more than those, so the
// values that steer a walk through the state stay exact.
const spareValues = 64

// A divergenceProof runs one thread ahead on registers that may be unknown.
type divergenceProof struct {
	machine *machine
	thread  *thread

	queue     []partialState
	seen      map[string]bool        // the states that have been queued
	results   map[int]map[int64]bool // the values that each arithmetic instruction has given
	maxValues int
}

// provablyDiverges reports whether it can show, within a number of steps, that a
// thread will take only private steps for ever.
func provablyDiverges(m *machine, t *thread, maxSteps int) bool {
	p := &divergenceProof{machine: m, thread: t, seen: map[string]bool{}, results: map[int]map[int64]bool{}}
	for _, field := range m.Fields {
		p.maxValues = max(p.maxValues, field.Len+spareValues)
	}
	regs := make(constants, t.Regs)
	for _, reg := range t.liveAt(t.pc) {
		regs[reg] = known(t.regs[reg])
	}
	p.enqueue(t.pc, regs)

	for ; len(p.queue) > 0; p.queue = p.queue[1:] {
		if len(p.seen) > maxSteps || m.budget.spent() {
			return false
		}
		mayLeave := p.step(p.queue[0].pc, p.queue[0].regs)
		if mayLeave {
			return false
		}
	}
	return true
}

// enqueue adds a copy of a state to the queue, unless it has been there.
func (p *divergenceProof) enqueue(pc int, regs constants) {
	key := binary.AppendUvarint(nil, uint64(pc))
	for _, reg := range p.thread.liveAt(pc) {
		key = append(key, byte(ir.Bit(regs[reg].known)))
		key = binary.AppendVarint(key, regs[reg].value)
	}
	p.machine.budget.work += int64(workPerMove + len(regs))
	if !p.seen[string(key)] {
		p.seen[string(key)] = true
		p.queue = append(p.queue, partialState{pc: pc, regs: slices.Clone(regs)})
	}
}

// step queues the states that can follow one. It reports whether the instruction may
// instead leave the loop, or change a cell, which the proof takes to be constant.
func (p *divergenceProof) step(pc int, regs constants) (mayLeave bool) {
	in := &p.thread.Code[pc]
	switch {
	case in.Op.Class() == ir.Arithmetic:
		return p.compute(pc, regs)
	case in.Op == ir.Load:
		return p.load(pc, regs)
	case in.Op.Jumps() || in.Op == ir.Yield || in.Op == ir.Spin:
		for _, next := range regs.feasibleSuccessors(p.thread.routine, pc) {
			p.enqueue(next, regs)
		}
		return false
	default:
		return true
	}
}

func (p *divergenceProof) compute(pc int, regs constants) (mayFail bool) {
	in := &p.thread.Code[pc]
	a := regs.operand(in.A)
	b := regs.operand(in.B)
	// The value of an unknown constant is 0, so an unknown divisor fails here too.
	if _, err := ir.Eval(in.Op, in.Cond, a.value, b.value); err != nil {
		return true
	}

	// A ring buffer takes its index from a counter in this way. Trying each remainder keeps the index known.
	smallModulus := in.Op == ir.Mod && b.value > 0 && b.value <= int64(p.maxValues)
	if smallModulus && !a.known {
		for remainder := range b.value {
			regs[in.Dst] = known(remainder)
			p.enqueue(pc+1, regs)
		}
		return false
	}

	regs.execute(in)
	regs[in.Dst] = p.widen(pc, regs[in.Dst])
	p.enqueue(pc+1, regs)
	return false
}

// widen returns the result of the instruction at pc, or unknown once that has given too many values.
func (p *divergenceProof) widen(pc int, result constant) constant {
	if p.results[pc] == nil {
		p.results[pc] = map[int64]bool{}
	}
	if len(p.results[pc]) > p.maxValues {
		return constant{}
	}
	p.results[pc][result.value] = true
	return result
}

func (p *divergenceProof) load(pc int, regs constants) (mayLeave bool) {
	m := p.machine
	in := &p.thread.Code[pc]
	index := regs.operand(in.Index)
	if !index.known || !m.inRange(in.Field, index.value) {
		return true
	}
	// Main memory has the value for good only if nobody else writes the cell, and no
	// store of this thread is still on its way there.
	if !p.thread.sites[pc].private || m.waitsForMemory(p.thread) {
		return true
	}
	regs[in.Dst] = known(m.read(m.cellAt(in.Field, index.value)))
	p.enqueue(pc+1, regs)
	return false
}
