package model

// The search is breadth first over whole states.
//
// A table gives each new state the next number, its node. So the table is also the
// queue: the search visits nodes 0, 1, 2... until it catches up with the table's end. To
// visit a node, it decodes the state and notes what that shows: a failed thread, or, if
// no agent can move, a deadlock or an outcome. Then it expands the node: it makes each
// move, adds the state that results to the table, and undoes the move.
//
// Each node remembers the one from which it was first reached. Breadth first, that chain
// is a shortest way to it, from which replay.go makes a witness. The moves also go into a
// graph, in which graph.go finds the endless waits once the search is over.
//
// A large search shares the expanding among all CPUs (parallel.go).

import (
	"fmt"
	"math"

	"github.com/contentionlab/contentionlab/internal/engine"
)

// options say which memory a search has, and which reductions it makes.
type options struct {
	newMemory func(*machine) memory
	maxStates int

	deferSteps   bool // a step that only leaves an access pending joins the move before it
	urgentFirst  bool // on Arm, a thread that is behind on its promises moves alone (arm_promise.go)
	symmetry     bool
	stubbornSets bool
	strides      bool
	firstStride  node // the states before this one are expanded without strides (stride.go)

	// These say how workers help a large search (parallel.go).
	firstBatch  node // they leave the states before this one alone
	nodesPerJob int  // 0 if they never help
	workers     int  // 0 for one on each CPU
	cachedPairs int  // the size of each one's move cache, a power of two
}

// allReductions returns the options of an ordinary search.
func allReductions(newMemory func(*machine) memory) options {
	return options{
		newMemory:    newMemory,
		maxStates:    math.MaxInt,
		deferSteps:   true,
		urgentFirst:  true,
		symmetry:     true,
		stubbornSets: true,
		strides:      true,
		firstStride:  statesBeforeStrides,
		firstBatch:   statesBeforeBatches,
		nodesPerJob:  usualNodesPerJob,
		cachedPairs:  usualCachedPairs,
	}
}

// A search visits the states of a machine.
type search struct {
	expander
	graph graph
	pool  *pool // made when it is first needed
	// prelude is the way from the cycle's first state to the search's own, if that is another (walk.go).
	prelude []waypoint

	findings     []finding        // in the order in which they were found
	foundAt      map[finding]node // the first state that shows each
	findingBytes int              // the size of their keys
	cycles       cycles
	err          error // why the search is not complete
}

// newSearch returns a search that knows only the cycle's first state.
func newSearch(p *program, opts options, b *budget) *search {
	m := newMachine(p, opts, b, nil)
	return searchFrom(m, m.sortedKey(nil))
}

// searchFrom returns a search that uses a machine, and knows only the state with a key.
func searchFrom(m *machine, key []byte) *search {
	s := &search{expander: newExpander(m, newTable(len(m.threads))), foundAt: map[finding]node{}}
	m.decode(key)
	for i := range m.threads {
		s.next.setPart(s.states, i, m.threads[i].key)
	}
	s.next.setPart(s.states, len(m.threads), m.sharedKey)
	s.states.addDraft(s.next, noNode, 0)
	return s
}

// explore searches until it has visited every state or has reached a limit.
func explore(p *program, opts options, b *budget) *search {
	s := newSearch(p, opts, b)
	s.run()
	return s
}

func (s *search) run() {
	for n := firstNode; int(n) < s.states.len() && s.goesOn(); {
		if s.usesBatches(n) {
			n = s.searchBatch(n)
			continue
		}
		s.visit(n)
		s.expand(n)
		n++
	}
	s.pool = nil
	s.checkLimits() // the budget may have ended within the last state

	var traps []node
	if s.races == nil {
		traps, s.cycles = s.graph.findTraps()
	}
	for _, n := range traps {
		s.loadNode(n)
		s.note(s.endlessWaitFinding(), n)
	}
	if s.err == nil && s.neededNative && !s.hasAllSought() {
		s.err = errNative
	}
}

// goesOn reports whether the search is to visit another node.
func (s *search) goesOn() bool { return s.withinLimits() && !s.hasAllSought() }

// reached pairs a finding with a search that has a way to it.
type reached struct {
	finding
	search *search
}

func (s *search) reached() (all []reached) {
	for _, f := range s.findings {
		all = append(all, reached{f, s})
	}
	return all
}

// hasAllSought reports whether a search that is after only some findings has them.
func (s *search) hasAllSought() bool {
	if s.goal != nil {
		_, found := s.foundAt[*s.goal]
		return found
	}
	return s.races != nil && len(s.races.found) == len(s.races.all)
}

// withinLimits reports whether the search may go on. If not, err says why.
func (s *search) withinLimits() bool {
	s.checkLimits()
	return s.err == nil
}

func (s *search) checkLimits() {
	switch {
	case s.err != nil:
	case s.budget.spent():
		s.err = s.budget.err
	case s.states.len() > s.maxStates:
		s.err = errWork
	case s.states.bytes()+s.graph.bytes()+s.findingBytes > s.budget.memory:
		s.err = errMemory
	}
}

// visit goes to a node, and notes what its state shows.
func (s *search) visit(n node) {
	s.goTo(n)
	if s.hasPromises() {
		return
	}
	if s.races != nil {
		s.noteRace(n)
		return
	}
	for i := range s.threads {
		if t := &s.threads[i]; t.status == failed {
			s.note(failureFinding(t), n)
		}
	}
	if len(s.enabled) > 0 {
		return
	}
	statuses := s.statuses()
	switch {
	case statuses.has(failed) || statuses.has(unknown):
		// The other threads may be waiting for that one, which is no fault of its own.
	case statuses.has(diverged):
		s.note(s.endlessWaitFinding(), n)
	case statuses.has(running):
		s.note(s.deadlockFinding(), n)
	case s.outcome != nil:
		s.noteOutcome(n)
	}
}

// noteRace notes the race of a state that has one. Nothing follows such a state.
func (s *search) noteRace(n node) {
	if s.watch.rivalLine == 0 {
		return
	}
	s.races.found[s.reportedRace()] = true
	s.note(finding{kind: raceKind, race: s.reportedRace()}, n)
	s.enabled = s.enabled[:0]
}

func (s *search) noteOutcome(n node) {
	workBefore := s.budget.work
	t := s.runOutcome()
	if t.status != unknown {
		s.note(outcomeFinding(t), n)
		return
	}
	// The budget has ended. Where this one call took most of it, the number of states would mislead.
	if s.err == nil && s.budget.work-workBefore > workBefore {
		s.err = fmt.Errorf("%w while the outcome function was still in its loop at %s:%d", s.budget.err, s.File, t.instr().Line)
	}
}

func (s *search) note(f finding, n node) {
	if _, seen := s.foundAt[f]; seen {
		return
	}
	if !f.isFault() && len(s.findings) >= engine.MaxOutcomes {
		s.err = errOutcomes
		return
	}
	s.foundAt[f] = n
	s.findings = append(s.findings, f)
	s.findingBytes += len(f.key)
}

// expand adds the successors of the node that was just visited.
func (s *search) expand(n node) {
	s.describeThreads()
	chosen := s.chooseAgents()
	leadsOn := s.moveAgents(n, chosen)
	if !leadsOn && chosen != allAgents { // see "ignoring" in stubborn.go
		s.moveAgents(n, ^chosen)
	}

	// A run stops at a failure. Nothing is known of what follows a thread whose status is
	// unknown, or a search that has reached a limit. So no endless wait goes through here.
	statuses := s.statuses()
	switch {
	case statuses.has(failed) || statuses.has(unknown) || s.err != nil:
		s.graph.dropEdges()
	case s.hasPromises():
		s.graph.markTentative()
	}
	s.graph.endNode()
}

// moveAgents makes every move of some agents from a node, and reports whether any leads on.
func (s *search) moveAgents(n node, agents agentSet) (leadsOn bool) {
	for _, mover := range s.moversAmong(agents) {
		for choice := int64(0); choice < mover.choices && s.withinLimits(); choice++ {
			target, result := s.successor(mover.agent, choice)
			s.addEdge(target, result)
			leadsOn = leadsOn || result.leadsOn(target > n)
		}
	}
	return leadsOn
}

// addEdge adds a move to the graph. It leaves out an inexact one, which might seem to be a way out of an endless wait.
func (s *search) addEdge(target node, result moveResult) {
	if !result.hasAny(wasInexact | noState) {
		s.graph.addEdge(newEdge(target, result.hasAny(changedShared)))
	}
}

// successor returns the node that a move leads to from the present one, or noNode if the move
// is a dead end. It adds that state, if it is new, and leaves the machine as it was.
func (s *search) successor(a agent, choice int64) (node, moveResult) {
	s.next.newParts.reset()
	result := s.tryMove(a, choice)
	if result.hasAny(noState) {
		return noNode, result
	}
	s.sortThreads()
	return s.states.addDraft(s.next, s.node, s.drawOf(a, choice)), result
}
