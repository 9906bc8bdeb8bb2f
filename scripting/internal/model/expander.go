package model

// An expander works out which states follow a node. It only reads the table, so several can
// work at once (parallel.go). Adding those states is left to the search.
type expander struct {
	*machine
	states *table

	// These describe the node that it has been taken to.
	node     node
	parts    []part
	key      []byte
	enabled  []enabledAgent
	outlooks []*outlook // of each thread, for stubborn sets

	next    draft // the state that the last move led to
	scratch []byte

	ownOutlooks []outlook      // what describeThreads points outlooks to
	movers      []enabledAgent // what moversAmong returns
	finder      conflictFinder
	// sawConflict says that in some state, two threads were about to make accesses that
	// would race (race_candidates.go).
	sawConflict bool
}

func newExpander(m *machine, states *table) expander {
	threads := len(m.threads)
	return expander{
		machine:     m,
		states:      states,
		next:        draft{parts: make([]part, threads+1), newParts: &byteStrings{}},
		outlooks:    make([]*outlook, threads),
		ownOutlooks: make([]outlook, threads),
	}
}

// selectNode makes a node the present one, but leaves the machine as it is.
func (x *expander) selectNode(n node) {
	x.node = n
	x.parts = x.states.parts(n)
	x.key = x.key[:0]
}

// load puts the machine into the present node's state, unless it is there already.
func (x *expander) load() {
	if len(x.key) > 0 {
		return
	}
	x.key = x.states.appendKey(x.key, x.node)
	x.decode(x.key)
}

// loadNode makes a node the present one, and puts the machine into its state.
func (x *expander) loadNode(n node) {
	x.selectNode(n)
	x.load()
}

// goTo takes the machine to a node's state, and lists the agents that can move there.
func (x *expander) goTo(n node) {
	x.loadNode(n)
	x.chargeState(x.key)
	x.enabled = x.appendEnabled(x.enabled[:0])
}

// isEnd reports whether a schedule stops at the machine's node: the cycle is over or has failed,
// a race has been reported, or nothing is known of what follows. No other node shows a finding.
func (x *expander) isEnd() bool {
	statuses := x.statuses()
	isRace := x.watch != nil && x.watch.rivalLine != 0
	isOver := len(x.enabled) == 0 && !x.hasPromises()
	return isOver || isRace || statuses.has(failed) || statuses.has(unknown)
}

// usesStubbornSet reports whether the present node is worth looking for one.
func (x *expander) usesStubbornSet() bool {
	return x.stubbornSets && len(x.enabled) > 1 && len(x.threads) <= maxStubbornThreads
}

// describeThreads sets the outlooks from the machine, if they are needed.
func (x *expander) describeThreads() {
	if !x.usesStubbornSet() {
		return
	}
	for i := range x.threads {
		x.outlooks[i] = &x.ownOutlooks[i]
		x.describe(&x.threads[i], x.outlooks[i])
	}
}

// chooseAgents returns the agents whose moves are to be tried first. The outlooks must be set.
func (x *expander) chooseAgents() agentSet {
	if !x.usesStubbornSet() {
		return allAgents
	}
	x.sawConflict = x.sawConflict || areAboutToRace(x.outlooks)
	return x.finder.stubbornSet(x.outlooks, x.enabled, x.budget)
}

// moversAmong returns the enabled agents of a set. Of threads that are alike in every way it
// takes one, since their moves lead to the same keys. The result is valid until the next call.
func (x *expander) moversAmong(agents agentSet) []enabledAgent {
	x.movers = x.movers[:0]
	var previous [agentsPerThread]*thread // the last thread to be taken, for each kind of agent
	for _, enabled := range x.enabled {
		if !agents.has(enabled.agent) {
			continue
		}
		// Such threads are next to each other, since keys have them sorted.
		t := x.threadOf(enabled.agent)
		last := previous[enabled.kind()]
		if x.symmetry && last != nil && last.class == t.class && x.parts[last.index] == x.parts[t.index] {
			continue
		}
		previous[enabled.kind()] = t
		x.movers = append(x.movers, enabled)
	}
	return x.movers
}

// A moveResult says what kind of move has led to a state. It is a set of bits and not a struct of
// booleans, which Go would write byte by byte and then copy whole, and that stalls the CPU.
type moveResult uint8

const (
	noState       moveResult = 1 << iota // the move is a dead end
	changedShared                        // it has changed what the threads share
	leftPromises                         // the state has open promises
	wasInexact                           // the memory model may not allow the move
)

func (r moveResult) hasAny(kinds moveResult) bool { return r&kinds != 0 }

// leadsOn reports whether a move is sure to lead to a later node. One with an open promise may lead nowhere.
func (r moveResult) leadsOn(toLaterNode bool) bool {
	return toLaterNode && !r.hasAny(noState|wasInexact|leftPromises)
}

// lastResult describes the move that the machine has just made, which is no dead end.
func (m *machine) lastResult() (result moveResult) {
	if m.sharedTouched {
		result |= changedShared
	}
	if m.hasPromises() {
		result |= leftPromises
	}
	if m.inexactMove {
		result |= wasInexact
	}
	return result
}

// drawOf returns the choice of a move from the machine's state if that is a draw, and otherwise 0.
func (x *expander) drawOf(a agent, choice int64) int64 {
	if choice == 0 || !x.isDraw(a) {
		return 0
	}
	return choice
}

// tryMove sets next to the state that a move leads to, with its threads not yet sorted.
// It leaves the machine as it was.
func (x *expander) tryMove(a agent, choice int64) moveResult {
	x.stride(a, choice, x.stridesFrom(x.node))
	if x.deadEnd {
		x.undo()
		x.budget.work += workPerMove
		return noState
	}
	result := x.lastResult()
	copy(x.next.parts, x.parts)
	for _, t := range x.touchedThreads {
		x.scratch = x.encodeThread(x.scratch[:0], t)
		x.next.setPart(x.states, t.index, x.scratch)
	}
	if x.sharedTouched {
		x.scratch = x.encodeShared(x.scratch[:0])
		x.next.setPart(x.states, len(x.threads), x.scratch)
	}
	x.undo()
	x.chargeState(x.key)
	return result
}
