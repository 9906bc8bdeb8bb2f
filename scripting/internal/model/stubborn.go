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

// An outlook is all that stubborn sets need to know of one thread.
type outlook struct {
	future footprint // all that it may still do
	// writers has the agents of which one must move before it next changes main memory.
	writers agentSet
	steps   [agentsPerThread]nextStep
	isPlain bool // its next instruction is a plain access
}

// A nextStep has what memory.nextStep returns for one agent.
type nextStep struct {
	footprint
	needs agentSet
}

// describe sets the outlook of a thread.
func (m *machine) describe(t *thread, o *outlook) {
	*o = outlook{writers: t.agent().set()}
	if t.status == running {
		in := t.instr()
		o.future = t.site().future
		o.isPlain = in.Op.Class() == ir.Access && in.Order == ir.Unordered
		if in.Op != ir.Random {
			o.steps[0].footprint, o.steps[0].needs = m.memory.nextStep(t.agent())
		}
	}
	if t.pending {
		effects, writers := m.memory.pendingEffects(t)
		o.future.include(effects)
		o.writers = writers
		o.steps[1].footprint, o.steps[1].needs = m.memory.nextStep(t.memoryAgent())
	}
}

// A conflictFinder works out which agents a stubborn set needs, in one state.
type conflictFinder struct {
	outlooks []*outlook
	needs    [agentsPerThread * maxStubbornThreads]agentSet // what findNeeds returned for each agent
	computed agentSet                                       // the agents for which it has been called
}

// stubbornSet returns the enabled members of the stubborn set that has the fewest
// of them, or allAgents if no set leaves any out.
func (f *conflictFinder) stubbornSet(outlooks []*outlook, enabledAgents []enabledAgent, b *budget) agentSet {
	var enabled agentSet
	for _, e := range enabledAgents {
		enabled |= e.set()
	}
	f.outlooks = outlooks
	f.computed = 0

	best := enabled
	for _, start := range enabledAgents {
		if best.size() == 1 {
			break
		}
		members := f.closure(start.agent, enabled, best.size()) & enabled
		if members.size() < best.size() {
			best = members
		}
	}
	b.work += int64(f.computed.size() * (len(outlooks) / 2))
	if best == enabled {
		return allAgents
	}
	return best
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
	own := int(uint(a) / agentsPerThread)
	step := &f.outlooks[own].steps[a.kind()]
	needs := step.needs
	footprint := step.footprint
	for i, other := range f.outlooks {
		if i == own {
			continue
		}
		// These are products and not branches, which the CPU could not predict.
		needs |= agent(agentsPerThread*i).set() * agentSet(ir.Bit(footprint.conflictsWithReads(&other.future)))
		needs |= other.writers * agentSet(ir.Bit(footprint.conflictsWithWrites(&other.future)))
	}
	return needs
}

// nextFootprint returns the footprint of a thread's next instruction, which has a cell.
func (m *machine) nextFootprint(t *thread) footprint {
	return m.footprintOf(t.routine, t.pc, m.cellsOf(t))
}
