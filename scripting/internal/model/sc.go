package model

import "github.com/contentionlab/contentionlab/scripting/internal/ir"

// sc is sequential consistency: threads take turns, and each access takes effect at
// once, whatever its ir.Order. Nothing is ever pending, and a fence does nothing.
type sc struct{ machine *machine }

func newSC(m *machine) memory { return &sc{machine: m} }

func searchSC(p *program, b *budget, report func(*search)) error {
	s := explore(p, allReductions(newSC), b)
	report(s)
	return s.err
}

func scForWalks(*program) func(*machine) memory { return newSC }

func (*sc) visibility(t *thread) visibility {
	if t.instr().Op.Class() == ir.Access && !t.site().private {
		return visible
	}
	return invisible
}

func (*sc) choices(*thread) int64        { return 1 }
func (s *sc) perform(t *thread, _ int64) { s.machine.performAtOnce(t) }

func (s *sc) nextStep(a agent) (footprint, agentSet) {
	return s.machine.nextFootprint(s.machine.threadOf(a)), 0
}

func (*sc) arrange(a *arranger) []event {
	for i := range a.trace {
		a.addImmediate(i)
		a.addAccess(i)
	}
	return a.events()
}

func (*sc) annotate([]event)                   {}
func (*sc) reorderings(*schedule) []reordering { return nil }

// The methods for pending accesses are never called.

const nothingPending = "model: no access is ever pending under SC"

func (*sc) pendingChoices(*thread) int64                 { panic(nothingPending) }
func (*sc) completePending(*thread, int64)               { panic(nothingPending) }
func (*sc) pendingBlocksSync(*thread) bool               { panic(nothingPending) }
func (*sc) encodePending([]byte, *thread) []byte         { panic(nothingPending) }
func (*sc) decodePending([]byte, *thread) int            { panic(nothingPending) }
func (*sc) pendingEffects(*thread) (footprint, agentSet) { panic(nothingPending) }
