package model

// A breadth-first search that is cut short has seldom reached the end of any cycle, and has not
// begun on the weaker machines. Random walks make up for that. Each follows one schedule to its
// end, so its cost does not depend on how many states there are. All that they find is real,
// and they are seeded, so the same work gives the same answer.
//
// Most bugs need only one or two reorderings and a few switches between threads. So each walk
// draws its own odds for both, and of the walks that reach a finding the plainest is kept.
//
// A walk that stops finding new states may be in an endless wait. So each ends with a small
// search from where it has got to, which notes what that state shows and looks for a trap.

import (
	"math/rand/v2"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

const (
	// maxTurnBits sets the longest turn: some bugs need a switch at every move, and
	// others need one thread to run for thousands.
	maxTurnBits = 12
	// maxOddsBits sets the rarest reordering, which is one in 64 of those that are possible.
	maxOddsBits = 6

	staleMovesPerThread = 8   // a walk is stuck after this many moves to states that it has been in
	maxTrapStates       = 512 // for the search that follows
	// reorderingLength is how many moves a reordering counts as, when walks are compared.
	reorderingLength = 16
	// workPerWalk is for allocating its tables, which is most of the cost of a short walk.
	workPerWalk = 1500
)

// takeWalks walks until the budget ends. It returns the findings in the order in which
// they were first found, each with the plainest way to it.
func takeWalks(p *program, newMemory func(*machine) memory, b *budget) (all []reached) {
	m := newMachine(p, options{newMemory: newMemory, deferSteps: true, urgentFirst: true}, b, nil)
	start := m.encode(nil)
	random := rand.New(rand.NewPCG(1, 1))

	type ending struct {
		*search
		length int
	}
	var findings []finding
	best := map[finding]ending{}
	for !b.spent() && len(findings) < engine.MaxOutcomes {
		b.work += workPerWalk
		w := newWalk(searchFrom(m, start), random)
		last := w.follow()
		s := w.searchOn(last)
		for _, f := range s.findings {
			old, seen := best[f]
			if seen && old.length <= w.lengths[last] {
				continue
			}
			if !seen {
				findings = append(findings, f)
			}
			s.prelude = w.wayTo(last)
			best[f] = ending{s, w.lengths[last]}
		}
		if s.hasAllSought() {
			break
		}
	}
	for _, f := range findings {
		all = append(all, reached{f, best[f].search})
	}
	return all
}

// A walk keeps its states in a search's table, so the way to one leaves out the turns of a spin wait.
type walk struct {
	*search
	random *rand.Rand
	// A thread keeps its turn for about turnLength moves. One in reorderingOdds reorderings is taken.
	turnLength, reorderingOdds int

	turn    *thread // nil if it is to be drawn
	lengths []int   // of the way to each node
	isStuck bool
}

func newWalk(s *search, random *rand.Rand) *walk {
	w := &walk{search: s, random: random, lengths: []int{0}}
	w.turnLength = 1 << random.IntN(maxTurnBits)
	w.reorderingOdds = 2 << random.IntN(maxOddsBits)
	return w
}

func (w *walk) oneIn(n int) bool { return w.random.IntN(n) == 0 }

// follow takes the walk, and returns its last node that has no open promise. Where a promise
// is broken it goes back to that node, or a long walk would never end.
func (w *walk) follow() (lastFirm node) {
	staleMoves := 0
	for n := firstNode; !w.budget.spent(); {
		w.loadNode(n)
		w.chargeState(w.key)
		w.listSomeEnabled()
		if !w.hasPromises() {
			lastFirm = n
			if w.isEnd() {
				break
			}
		}
		known := w.states.len()
		n = w.step()
		if int(n) == known {
			staleMoves = 0
			continue
		}
		if n == noNode {
			n = lastFirm
		}
		w.turn = nil
		staleMoves++
		if staleMoves > staleMovesPerThread*len(w.threads) {
			w.isStuck = true
			break
		}
	}
	return lastFirm
}

// step makes a random move from the present node. It returns noNode if that is a dead end, or there is none.
func (w *walk) step() node {
	if len(w.enabled) == 0 {
		return noNode
	}
	mover := w.enabled[w.random.IntN(len(w.enabled))]
	choice, reorders := w.chooseWay(mover)
	next, _ := w.successor(mover.agent, choice)
	if int(next) == len(w.lengths) {
		w.lengths = append(w.lengths, w.lengths[w.node]+1+reorderingLength*int(ir.Bit(reorders)))
	}
	if mover.isMemory() { // that makes a difference only if another thread moves next
		w.turn = nil
	}
	return next
}

// listSomeEnabled lists the one agent that is to move, which belongs to the thread whose turn it
// is. Only if that thread cannot move does it list them all, since on Arm that takes long.
func (w *walk) listSomeEnabled() {
	w.enabled = w.enabled[:0]
	if w.arm != nil {
		var found bool
		w.enabled, found = w.arm.appendUrgent(w.enabled)
		if found {
			return
		}
	}
	for range 2 * len(w.threads) {
		if w.turn == nil || w.oneIn(w.turnLength) {
			w.turn = &w.threads[w.random.IntN(len(w.threads))]
		}
		next := enabledAgent{w.turn.agent(), w.choices(w.turn)}
		if w.turn.pending && (next.choices == 0 && w.arm == nil || w.oneIn(w.reorderingOdds)) {
			if choices := w.memory.pendingChoices(w.turn); choices > 0 {
				next = enabledAgent{w.turn.memoryAgent(), choices}
			}
		}
		if next.choices > 0 {
			w.enabled = append(w.enabled, next)
			return
		}
		w.turn = nil
		w.budget.work++
	}
	w.enabled = w.appendEnabled(w.enabled)
}

// chooseWay returns one of an agent's choices. That of an access is mostly the first, which reorders nothing.
func (w *walk) chooseWay(mover enabledAgent) (choice int64, reorders bool) {
	switch {
	case mover.isMemory():
		return w.random.Int64N(mover.choices), w.arm != nil
	case w.threadOf(mover.agent).instr().Op.Class() != ir.Access:
		return w.random.Int64N(mover.choices), false
	case mover.choices > 1 && w.oneIn(w.reorderingOdds):
		return 1 + w.random.Int64N(mover.choices-1), true
	default:
		return 0, false
	}
}

// searchOn returns the small search from one of the walk's nodes.
func (w *walk) searchOn(n node) *search {
	w.loadNode(n)
	s := searchFrom(w.machine, w.key)
	s.maxStates = 1
	if w.isStuck {
		s.maxStates = maxTrapStates
	}
	s.run()
	return s
}
