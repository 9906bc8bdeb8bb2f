package model

// Partial-order reduction by stubborn sets (Valmari, "Stubborn Sets for Reduced State
// Space Generation", 1990).
//
// If two threads are about to write different cells, both orders lead to the same state,
// and trying one is enough. In general a set of agents is stubborn in a state if nothing
// that the other agents can do, however many moves they make, conflicts with the next step
// of a member or enables a member that is blocked. Any schedule from the state can then be
// reordered to begin with a member's move, and still end in the same state. So the search
// tries only the members' moves, and yet reaches every state in which a cycle ends.
//
// A set is built as a closure. It starts with one enabled agent. For each member, it takes
// in the agents of every thread whose future (sharing.go) conflicts with that member's
// next step. Each enabled agent is tried as the start, and the smallest set wins.
//
// Ignoring. A thread that spins can be a stubborn set by itself for ever, so that the
// others never move. To prevent that, where every move of the set leads to this node or an
// earlier one, search.expand moves the other agents too. A chain of moves to later nodes
// must end, so from any state some way leads to one in which every agent moves.

import (
	"math/bits"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// An agentSet has a bit for each agent of a cycle of up to maxStubbornThreads threads.
// Only allAgents can be used with more.
type agentSet uint64

const (
	maxStubbornThreads = 64 / agentsPerThread
	allAgents          = ^agentSet(0)
)

func (a agent) set() agentSet { return 1 << (uint(a) % 64) }

func (s agentSet) has(a agent) bool { return s&a.set() != 0 }
func (s agentSet) size() int        { return bits.OnesCount64(uint64(s)) }
func (s agentSet) first() agent     { return agent(bits.TrailingZeros64(uint64(s))) }

// A conflictFinder works out which agents a stubborn set needs, in one state.
type conflictFinder struct {
	machine *machine
	futures [maxStubbornThreads]footprint // all that each thread may still do
	// writers has, for each thread, the agents of which one must move before it next changes main memory.
	writers [maxStubbornThreads]agentSet

	needs    [agentsPerThread * maxStubbornThreads]agentSet // what findNeeds returned for each agent
	computed agentSet                                       // the agents for which it has been called
}

// stubbornSet returns the enabled members of the stubborn set that has the fewest of them.
func (m *machine) stubbornSet(enabledAgents []enabledAgent) agentSet {
	var enabled agentSet
	for _, e := range enabledAgents {
		enabled |= e.set()
	}
	finder := conflictFinder{machine: m}
	finder.findFutures()

	best := enabled
	for _, start := range enabledAgents {
		if best.size() == 1 {
			break
		}
		members := finder.closure(start.agent, enabled, best.size()) & enabled
		if members.size() < best.size() {
			best = members
		}
	}
	return best
}

func (f *conflictFinder) findFutures() {
	for i := range f.machine.threads {
		t := &f.machine.threads[i]
		if t.status == running {
			f.futures[i] = t.site().future
		}
		f.writers[i] = t.agent().set()
		if t.pending {
			effects, writers := f.machine.memory.pendingEffects(t)
			f.futures[i].include(effects)
			f.writers[i] = writers
		}
	}
}

// closure returns the stubborn set that grows from one agent. It gives up, and returns
// a part of the set, once that has as many enabled members as the limit.
func (f *conflictFinder) closure(start agent, enabled agentSet, limit int) agentSet {
	set := start.set()
	unprocessed := set
	for unprocessed != 0 && (set&enabled).size() < limit {
		a := unprocessed.first()
		if !f.computed.has(a) {
			f.needs[a] = f.findNeeds(a)
			f.computed |= a.set()
		}
		added := f.needs[a] &^ set
		set |= added
		unprocessed = unprocessed&^a.set() | added
	}
	return set
}

// findNeeds returns agents of which one must move before anything can conflict with an
// agent's next step, or enable it.
func (f *conflictFinder) findNeeds(a agent) agentSet {
	m := f.machine
	t := m.threadOf(a)
	if !a.isMemory() && (t.status != running || t.instr().Op == ir.Random) {
		return 0
	}
	step, needs := m.memory.nextStep(a)
	if step == (footprint{}) {
		return needs
	}
	m.budget.work += int64(len(m.threads)) / 2
	for i := range m.threads {
		if i == t.index {
			continue
		}
		if step.conflictsWithReads(&f.futures[i]) {
			needs |= m.threads[i].agent().set()
		}
		if step.conflictsWithWrites(&f.futures[i]) {
			needs |= f.writers[i]
		}
	}
	return needs
}

// nextFootprint returns the footprint of a thread's next instruction, which has a cell.
func (m *machine) nextFootprint(t *thread) footprint {
	return m.footprintOf(t.routine, t.pc, m.cellsOf(t))
}
