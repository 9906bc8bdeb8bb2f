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

import (
	"fmt"
	"math"
	"math/rand/v2"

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
	firstStride  node // the states before this one are found without strides (stride.go)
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
	}
}

// A search visits the states of a machine.
type search struct {
	*machine
	states table
	graph  graph

	findings     []finding        // in the order in which they were found
	foundAt      map[finding]node // the first state that shows each
	findingBytes int              // the size of their keys
	cycles       cycles
	err          error // why the search is not complete

	enabled []enabledAgent // in the state that was last visited
	scratch []byte         // for the key of a successor
}

// newSearch returns a search that knows only the first state.
func newSearch(p *program, opts options, b *budget) *search {
	s := &search{machine: newMachine(p, opts, b, nil), foundAt: map[finding]node{}}
	s.states.add(s.encode(nil, s.symmetry), noNode, 0)
	return s
}

// explore searches until it has visited every state or has reached a limit.
func explore(p *program, opts options, b *budget) *search {
	s := newSearch(p, opts, b)
	for n := firstNode; int(n) < s.states.len() && s.withinLimits() && !s.hasAllSought(); n++ {
		s.visit(n)
		s.expand(n)
	}
	s.checkLimits() // the budget may have ended within the last state

	var traps []node
	if s.races == nil {
		traps, s.cycles = s.graph.findTraps()
	}
	for _, n := range traps {
		s.decode(s.states.key(n))
		s.note(s.endlessWaitFinding(), n)
	}
	if s.err == nil && s.neededNative && !s.hasAllSought() {
		s.err = errNative
	}
	return s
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

// goTo takes the machine to a node's state, and lists the agents that can move there.
func (s *search) goTo(n node) {
	key := s.states.key(n)
	s.decode(key)
	s.chargeState(key)
	s.enabled = s.appendEnabled(s.enabled[:0])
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
	chosen := allAgents
	if s.stubbornSets && len(s.enabled) > 1 && len(s.threads) <= maxStubbornThreads {
		chosen = s.stubbornSet(s.enabled)
	}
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

// moveAgents makes every move of some agents, and reports whether any leads to a later
// node than n. One with an open promise does not count, since it may lead nowhere.
func (s *search) moveAgents(n node, agents agentSet) (leadsOn bool) {
	var previous [agentsPerThread]*thread // the last thread to have moved, by each kind of agent
	for _, enabled := range s.enabled {
		if !agents.has(enabled.agent) {
			continue
		}
		// Interchangeable threads are next to each other, since keys have them sorted.
		t := s.threadOf(enabled.agent)
		kind := uint(enabled.agent) % agentsPerThread
		if s.symmetry && previous[kind] != nil && interchangeable(previous[kind], t) {
			continue
		}
		previous[kind] = t

		for choice := int64(0); choice < enabled.choices && s.withinLimits(); choice++ {
			e, tentative := s.successor(n, enabled.agent, choice)
			// The graph must not have an inexact move, which might seem to be a way out of an endless wait.
			if !s.inexactMove && !s.deadEnd {
				s.graph.addEdge(e)
				leadsOn = leadsOn || e.target() > n && !tentative
			}
		}
	}
	return leadsOn
}

// successor returns the edge of a move from the node at which the machine is, and whether
// it leads to a state with open promises. It adds that state, if it is new, and leaves the
// machine as it was. If the move is a dead end, the edge means nothing.
func (s *search) successor(from node, a agent, choice int64) (e edge, tentative bool) {
	s.stride(a, choice, node(s.states.len()))
	if s.deadEnd {
		s.undo()
		s.budget.work += workPerMove
		return 0, false
	}
	tentative = s.hasPromises()
	changesShared := s.sharedTouched
	s.scratch = s.encode(s.scratch[:0], s.symmetry)
	s.undo()
	s.chargeState(s.scratch)
	return newEdge(s.states.add(s.scratch, from, choice), changesShared), tentative
}

// maxTurnBits sets the longest turn of a random walk: some bugs need a switch at every
// move, and others need one thread to run for thousands.
const maxTurnBits = 12

// sample takes random walks from the first state until a budget ends. A breadth-first
// search that is cut short has seldom reached the end of any cycle, and a walk soon does.
func (s *search) sample(b *budget) {
	s.budget = b
	random := rand.New(rand.NewPCG(1, 1)) // the same work must give the same answer
	for !b.spent() && len(s.findings) < engine.MaxOutcomes {
		s.walk(random, 1<<random.IntN(maxTurnBits))
	}
}

// walk follows one schedule to its end. An agent keeps its turn for about turnLength moves, or
// until a move changes nothing. Where a promise is broken the walk goes back to before that was
// made, or a long one would never end.
func (s *search) walk(random *rand.Rand, turnLength int) {
	const nobody = math.MaxInt
	turn := 0 // a position in enabled
	lastFirm := firstNode
	for n := firstNode; !s.budget.spent(); {
		s.visit(n)
		if !s.hasPromises() {
			lastFirm = n
			if len(s.enabled) == 0 || s.statuses().has(failed) {
				return
			}
		}
		next := lastFirm
		if len(s.enabled) > 0 {
			if turn >= len(s.enabled) || random.IntN(turnLength) == 0 {
				turn = random.IntN(len(s.enabled))
			}
			enabled := s.enabled[turn]
			e, _ := s.successor(n, enabled.agent, random.Int64N(enabled.choices))
			if !s.deadEnd {
				next = e.target()
			}
		}
		if next == lastFirm {
			turn = nobody
		}
		n = next
	}
}
