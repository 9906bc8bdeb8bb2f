package model

// This file tells a livelock from a spin wait, in a cycle that has no endless wait.
//
// Both make a cycle of states that some move leads out of. In a spin wait, the threads
// stay in it only while the scheduler passes over the one that would end the wait. In a
// livelock they can stay in it although every thread gets its turns, as two do that keep
// stepping aside for each other. So a livelock is a fair component: a strongly connected set
// of states in which each agent that is ever enabled also has a move that stays inside.
//
// Only the scheduler is taken to be unkind, and chance is not. A move stays inside only if
// all its choices do, so a loop that lab.random can end at any time is no livelock.
//
// A fair component must have a move that changes shared state. Otherwise each thread would
// go round by itself, whatever the others did, and that is an endless wait. The main search
// notes whether it has a cycle with such a move, and few workloads do. Only those get a
// second search, without the reductions that hide which thread moves or could.
//
// Fair components are found by refinement, as in the test of a Streett automaton for
// emptiness (Emerson and Lei, "Modalities for Model Checking", 1987). Remove the moves that
// leave their component, and the states in which an agent is enabled that has no move left
// in the component. Repeat until nothing changes. Whatever remains is fair.

import (
	"math"
	"slices"
)

const livelockCause = "Each thread that can run gets its turns, and yet the last step leads back to where the repeated steps began. " +
	"Other timing ends the loops, but nothing in the code brings that about."

// A livelock is seldom far from the first state. So the search looks for one each time
// that its states have grown fourfold, and gives up long before the main search would.
const (
	firstLivelockStates = 1 << 9
	livelockGrowth      = 4
	lastLivelockStates  = 1 << 17
)

// A livelockSearch keeps every move of the states that it has expanded.
type livelockSearch struct {
	*search
	all  [][]agentMove // for each node
	kept [][]agentMove // those that may still be part of a fair component
}

// An agentMove is what one agent can do in a state.
type agentMove struct {
	agent   agent
	targets []node // for each choice
}

// findLivelock returns a schedule that shows a livelock. If it returns nil, ruledOut
// says whether that is because there is none.
func findLivelock(p *program, newMemory func(*machine) memory, b *budget) (sched *schedule, ruledOut bool) {
	opts := options{newMemory: newMemory, maxStates: math.MaxInt, deferSteps: true, urgentFirst: true}
	s := &livelockSearch{search: newSearch(p, opts, b)}
	for limit := firstLivelockStates; limit <= lastLivelockStates; limit *= livelockGrowth {
		s.expandUpTo(limit)
		s.keepFairComponents()
		if !s.withinLimits() {
			return nil, false
		}
		entry := slices.IndexFunc(s.kept, func(moves []agentMove) bool { return len(moves) > 0 })
		if entry >= 0 {
			return s.replayLivelock(node(entry), s.lap(node(entry))), false
		}
		if len(s.all) == s.states.len() {
			return nil, !s.refusedMove
		}
	}
	return nil, false
}

func (s *livelockSearch) expandUpTo(limit int) {
	for len(s.all) < min(limit, s.states.len()) && s.withinLimits() {
		n := node(len(s.all))
		s.goTo(n)
		var moves []agentMove
		if !s.statuses().has(failed) { // a failure ends the run
			for _, enabled := range s.enabled {
				move, isFirm := s.tryAgent(enabled)
				if isFirm {
					moves = append(moves, move)
				}
			}
		}
		s.all = append(s.all, moves)
	}
}

// tryAgent makes an agent's moves, and reports whether they are free of promises. Those that are
// not only lead to further states: a fair scheduler need not make a promise.
func (s *livelockSearch) tryAgent(enabled enabledAgent) (move agentMove, isFirm bool) {
	move.agent = enabled.agent
	isFirm = !s.hasPromises()
	for choice := int64(0); choice < enabled.choices && s.withinLimits(); choice++ {
		target, result := s.successor(enabled.agent, choice)
		isFirm = isFirm && !result.hasAny(leftPromises|noState)
		move.targets = append(move.targets, target)
	}
	return move, isFirm
}

// keepFairComponents sets kept to the moves within fair components, unless the budget ends.
func (s *livelockSearch) keepFairComponents() {
	s.kept = make([][]agentMove, len(s.all))
	for n, moves := range s.all {
		s.kept[n] = slices.Clone(moves)
	}
	for changed := true; changed && s.withinLimits(); {
		component := s.numberComponents()
		removedMoves := s.removeLeavingMoves(component)
		removedStates := s.removeUnfairStates(component)
		changed = removedMoves || removedStates
	}
}

// numberComponents returns, for each state, a node that stands for its component under the kept moves.
func (s *livelockSearch) numberComponents() []node {
	var g graph
	for _, moves := range s.kept {
		for _, move := range moves {
			for _, target := range move.targets {
				g.addEdge(newEdge(target, false))
			}
		}
		g.endNode()
	}
	s.budget.work += int64(g.edges.len + g.ends.len)

	component := slices.Repeat([]node{noNode}, s.states.len()) // a state that is not expanded has none
	g.findComponents(func(members []node, _ bool) {
		for _, n := range members {
			component[n] = members[0]
		}
	})
	return component
}

func (s *livelockSearch) removeLeavingMoves(component []node) (removed bool) {
	for n, moves := range s.kept {
		isOutside := func(target node) bool { return component[target] != component[n] }
		s.kept[n] = slices.DeleteFunc(moves, func(move agentMove) bool { return slices.ContainsFunc(move.targets, isOutside) })
		removed = removed || len(s.kept[n]) < len(moves)
	}
	return removed
}

func (s *livelockSearch) removeUnfairStates(component []node) (removed bool) {
	type turn struct {
		component node
		agent     agent
	}
	hasTurn := map[turn]bool{}
	for n, moves := range s.kept {
		for _, move := range moves {
			hasTurn[turn{component[n], move.agent}] = true
		}
	}
	for n, moves := range s.kept {
		isPassedOver := func(move agentMove) bool { return !hasTurn[turn{component[n], move.agent}] }
		if len(moves) > 0 && slices.ContainsFunc(s.all[n], isPassedOver) {
			s.kept[n] = nil
			removed = true
		}
	}
	return removed
}

// A lapStep is one move on the way round a fair component.
type lapStep struct {
	from, to node
	agent    agent
	choice   int64
}

// lap returns a way from a state of a fair component back to it, in which every agent
// moves that can move in the component.
func (s *livelockSearch) lap(start node) (lap []lapStep) {
	moved := map[agent]bool{}
	at := start
	for {
		way := s.shortestWay(at, func(last lapStep) bool { return !moved[last.agent] })
		if way == nil {
			break
		}
		for _, step := range way {
			moved[step.agent] = true
			at = step.to
		}
		lap = append(lap, way...)
	}
	if at != start {
		lap = append(lap, s.shortestWay(at, func(last lapStep) bool { return last.to == start })...)
	}
	return lap
}

// shortestWay returns the fewest kept moves from a node that end with a wanted one, or nil.
func (s *livelockSearch) shortestWay(from node, wanted func(last lapStep) bool) []lapStep {
	reachedBy := map[node]lapStep{from: {}}
	for queue := []node{from}; len(queue) > 0; queue = queue[1:] {
		for _, step := range s.keptSteps(queue[0]) {
			if wanted(step) {
				way := []lapStep{step}
				for n := step.from; n != from; n = reachedBy[n].from {
					way = append(way, reachedBy[n])
				}
				slices.Reverse(way)
				return way
			}
			if _, seen := reachedBy[step.to]; !seen {
				reachedBy[step.to] = step
				queue = append(queue, step.to)
			}
		}
	}
	return nil
}

func (s *livelockSearch) keptSteps(from node) (steps []lapStep) {
	for _, move := range s.kept[from] {
		for choice, to := range move.targets {
			steps = append(steps, lapStep{from: from, to: to, agent: move.agent, choice: int64(choice)})
		}
	}
	return steps
}

// replayLivelock returns the schedule that goes to a node and then once round a lap, or
// nil if that is too long. Its events are not arranged, since their timing is the point.
func (s *livelockSearch) replayLivelock(entry node, lap []lapStep) *schedule {
	m := s.replayTo(entry, s.budget.extra(maxWitnessWork))
	if m == nil {
		return nil
	}
	sched := &schedule{machine: m, lapStart: len(m.trace.events), goesRound: make([]bool, len(m.threads))}
	for _, step := range lap {
		m.move(step.agent, step.choice)
		sched.goesRound[m.threadOf(step.agent).index] = true
	}
	if m.budget.spent() {
		return nil
	}
	sched.events = m.trace.events
	sched.omittedEvents = m.trace.omitted()
	for _, e := range sched.events[sched.lapStart:] { // the passive side of a hand-over makes no move
		sched.goesRound[e.thread] = true
	}
	m.memory.annotate(sched.events)
	return sched
}
