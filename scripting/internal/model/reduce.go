package model

import (
	"math/bits"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// An agentSet has a bit for each agent of a cycle of up to 32 threads.
type agentSet uint64

const maxReducedThreads = 32

func (a agent) set() agentSet { return 1 << a }

// stubborn returns the fewest of the enabled agents that it can find, such that
// nothing the others do before one of these moves can bear on these. Trying only
// them, the search still reaches every state in which a cycle ends.
func (m *machine) stubborn(enabled agentSet) agentSet {
	var futures [maxReducedThreads]footprint
	threads := m.threads
	for i := range threads {
		t := &threads[i]
		if t.active() {
			futures[i] = t.sites[t.pc].footprint
		}
		for _, e := range t.buffer {
			futures[i].writes |= e.cell.set()
		}
	}
	var needs [2 * maxReducedThreads]agentSet
	var known agentSet
	best := enabled
	for seeds := enabled; seeds != 0 && best.size() > 1; seeds &= seeds - 1 {
		set := seeds & -seeds
		for pending := set; pending != 0 && (set&enabled).size() < best.size(); {
			a := agent(bits.TrailingZeros64(uint64(pending)))
			if known&a.set() == 0 {
				known, needs[a] = known|a.set(), m.rivals(a, futures[:])
			}
			pending = pending&^a.set() | needs[a]&^set
			set |= needs[a]
		}
		if (set & enabled).size() < best.size() {
			best = set & enabled
		}
	}
	return best
}

func (s agentSet) size() int { return bits.OnesCount64(uint64(s)) }

// rivals returns agents of which one must move before anything can conflict
// with a's next step, or enable it. It is given what each thread may yet do.
func (m *machine) rivals(a agent, futures []footprint) (set agentSet) {
	t := m.threadOf(a)
	var step footprint
	switch in := t.instr(); {
	case a.flushes():
		step.writes = t.buffer[0].cell.set()
	case !t.active() || in.Op == ir.Random || in.Op == ir.Store && m.buffers(t) && !m.full(t):
		return 0
	case in.Op == ir.Load:
		step.reads = m.cellOf(t).set()
	case len(t.buffer) > 0 && !m.mayOnlyRead(in):
		return t.flusher().set()
	default:
		if step = m.uses(t.routine, t.pc, m.cellOf(t).set()); len(t.buffer) > 0 {
			set = t.flusher().set()
		}
	}
	m.budget.work += int64(len(m.threads)) >> 1
	for i := range m.threads {
		other, future := &m.threads[i], &futures[i]
		if other == t {
			continue
		}
		if (step.writes|step.adds)&future.reads != 0 {
			set |= other.agent().set()
		}
		if (step.reads|step.writes)&(future.writes|future.adds) == 0 && step.adds&future.writes == 0 {
			continue
		}
		// A thread changes nothing in memory before its oldest buffered store does.
		if len(other.buffer) > 0 {
			set |= other.flusher().set()
		} else {
			set |= other.agent().set()
		}
	}
	return set
}

// stride makes a move towards a new node. In a large search it goes on for as
// long as nothing else can happen, as inside a lock that the others wait for, so
// that those states are never stored. It ends where a loop goes round.
func (m *machine) stride(a agent, choice int64, to node) {
	t := m.threadOf(a)
	pc := t.pc
	m.move(a, choice)
	for to >= m.fine && !m.plain && t.pc > pc && m.alone(t) {
		pc = t.pc
		m.budget.work += workPerMove
		m.move(t.agent(), 0)
	}
}

// alone reports whether the only move is the thread's next step.
func (m *machine) alone(t *thread) bool {
	for i := range m.threads {
		other := &m.threads[i]
		if len(other.buffer) > 0 || other != t && m.choices(other.agent()) > 0 {
			return false
		}
		m.budget.work++
	}
	return m.choices(t.agent()) == 1
}
