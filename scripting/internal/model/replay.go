package model

// A search keeps, for each node, only its key and its parent. It does not keep the steps
// between the two, and under symmetry it cannot even say which thread took them. A replay
// gets both back. It starts a new machine, whose threads keep their identities and whose
// steps are recorded. For each node on the way it tries that machine's moves, until one
// leads to a state with that node's key.

import (
	"bytes"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A schedule is a way to a finding, or into a livelock and once round it.
type schedule struct {
	*machine // in the last state
	finding  finding

	events        []event
	omittedEvents int // private ones, of which there were too many

	// outcomeThread has run the outcome function, if the finding is a fault of that function.
	outcomeThread *thread

	// These are set only for a livelock.
	goesRound []bool // whether each thread takes part in the lap
	lapStart  int    // the position in events at which the lap begins
}

func (s *schedule) isLivelock() bool { return s.goesRound != nil }

func (s *schedule) instrOf(e event) *ir.Instr { return &s.threads[e.thread].Code[e.pc] }

// replay returns a schedule for one of the search's findings, or nil if the budget ends first.
func (s *search) replay(f finding, b *budget) *schedule {
	m := s.replayTo(s.foundAt[f], b)
	if m == nil {
		return nil
	}
	// A fault can come about while accesses are pending. The arranger needs to see each one complete.
	for i := range m.threads {
		for t := &m.threads[i]; m.waitsForMemory(t); {
			m.memory.completePending(t, 0)
		}
	}
	recorded := m.trace
	m.trace = nil // the outcome function is no part of a timeline

	sched := &schedule{machine: m, finding: f, omittedEvents: recorded.omitted()}
	allDone := !slices.ContainsFunc(m.threads, func(t thread) bool { return t.status != done })
	if f.isFault() && f.kind != raceKind && allDone {
		sched.outcomeThread = m.runOutcome()
	}
	if b.spent() {
		return nil
	}

	a := newArranger(m, recorded.events)
	for i, e := range recorded.events {
		isTheFailure := e.kind == failure && failureFinding(&m.threads[e.thread]) == f
		if isTheFailure && a.last == noTask {
			a.last = i
		}
		if e.racing || a.last == i {
			a.goals = append(a.goals, i)
		}
	}
	sched.events = m.memory.arrange(a)
	m.memory.annotate(sched.events)
	return sched
}

// A madeMove is one choice of an agent.
type madeMove struct {
	agent  agent
	choice int64
}

// A waypoint is a state on the way to a finding, with what is known of the move that led there.
type waypoint struct {
	key      []byte
	draw     int64
	isStride bool
}

// wayTo returns the states that lead from the cycle's first, which is left out, to a node.
func (s *search) wayTo(last node) []waypoint {
	var way []waypoint
	for n := last; n != firstNode; {
		parent := s.states.parents.at(int(n))
		way = append(way, waypoint{key: s.states.appendKey(nil, n), draw: s.states.draws[n], isStride: s.stridesFrom(parent)})
		n = parent
	}
	slices.Reverse(way)
	return slices.Concat(s.prelude, way)
}

// replayTo returns a machine that has recorded its way to a node, or nil if the budget ends first.
func (s *search) replayTo(last node, b *budget) *machine {
	path := s.wayTo(last)
	// A move has one event, and often a private one or two after it.
	m := newMachine(s.program, s.options, b, &trace{events: make([]event, 0, 2*len(path))})
	moves := make([]madeMove, len(path))
	for i, to := range path {
		var arrived bool
		moves[i], arrived = s.replayMove(m, to)
		if !arrived {
			return nil
		}
	}
	if m.arm == nil {
		return m
	}
	// A key does not say which event wrote a message. So the moves are made again, with no decoding between them.
	m = newMachine(s.program, s.options, b, &trace{})
	for i, made := range moves {
		if b.spent() {
			return nil
		}
		m.stride(made.agent, made.choice, path[i].isStride)
	}
	return m
}

// replayMove makes a move of m that leads to a waypoint, and returns it. It fails only if the budget ends.
func (s *search) replayMove(m *machine, to waypoint) (madeMove, bool) {
	before := *m.trace
	s.enabled = m.appendEnabled(s.enabled[:0])
	for _, enabled := range s.enabled {
		first, end := int64(0), enabled.choices
		// A draw may have billions of choices, so the table says which was taken. That is
		// no help with other choices, such as of a partner, which symmetry renumbers.
		if m.isDraw(enabled.agent) {
			first = to.draw
			end = min(end, first+1)
		}
		for choice := first; choice < end && !m.budget.spent(); choice++ {
			m.stride(enabled.agent, choice, to.isStride)
			m.chargeState(to.key)
			s.scratch = m.sortedKey(s.scratch[:0])
			if !m.deadEnd && bytes.Equal(s.scratch, to.key) {
				m.commit()
				return madeMove{enabled.agent, choice}, true
			}
			m.undo()
			*m.trace = before
		}
	}
	return madeMove{}, false
}
