package model

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
)

// A finding is an outcome, which has no kind, or a fault. The key of a fault
// tells it from others by where in the code it happens.
type finding struct {
	kind explain.Kind
	key  string
}

// A search visits a machine's states breadth first, so the way by which it
// first reaches a finding is a shortest one.
type search struct {
	machine
	table
	graph

	found    map[finding]node
	findings []finding // in the order found
	keyBytes int       // in their keys
	err      error     // why the search is not complete

	enabled []option
	buf     []byte
}

// An option is an agent that can move, and its number of choices.
type option struct {
	agent
	choices int64
}

var errOutcomes = errors.New("there are more than the limit of 65,536 distinct outcomes")

// explore searches up to a number of states.
func explore(p *program, r rules, b *budget, maxStates int) *search {
	s := &search{machine: machine{program: p, rules: r, budget: b}, found: map[finding]node{}}
	s.start()
	s.add(s.encode(nil, !s.plain), -1, 0)
	for n := node(0); int(n) < s.nodes.len && s.within(maxStates); n++ {
		if s.visit(n) {
			s.expand(n, maxStates)
		} else {
			s.endNode(false)
		}
	}
	s.within(maxStates) // the budget may have ended in the last state
	for _, n := range s.traps() {
		s.decode(s.key(n))
		s.note(finding{explain.EndlessWait, s.positions(true)}, n)
	}
	if s.err == nil && s.native {
		s.err = errNative
	}
	return s
}

func (s *search) within(maxStates int) bool {
	switch {
	case s.err != nil:
	case s.budget.spent():
		s.err = s.budget.err
	case s.nodes.len > maxStates:
		s.err = errWork
	case s.table.size()+s.graph.size()+s.keyBytes > s.budget.memory:
		s.err = errMemory
	}
	return s.err == nil
}

// visit goes to a state, notes what it shows, and reports whether any agent can move there.
func (s *search) visit(n node) bool {
	s.decode(s.key(n))
	s.charge(s.key(n))
	s.enabled = s.options(s.enabled[:0])
	for i := range s.threads {
		if t := &s.threads[i]; t.status == failed {
			s.note(t.failureFinding(), n)
		}
	}
	if len(s.enabled) > 0 {
		return true
	}
	switch {
	case s.any(failed) || s.any(unknown):
	case s.any(looping):
		s.note(finding{explain.EndlessWait, s.positions(true)}, n)
	case s.any(running):
		s.note(finding{explain.Deadlock, s.positions(false)}, n)
	case s.outcome != nil:
		switch t := s.judge(); t.status {
		case done:
			s.note(finding{key: lab.KeyOf(t.values(t.instr().Args)...).String()}, n)
		case failed:
			s.note(t.failureFinding(), n)
		case looping:
			s.note(finding{kind: explain.EndlessWait}, n)
		default:
		}
	}
	return false
}

func (m *machine) options(into []option) []option {
	for a := range agent(2 * len(m.threads)) {
		if n := m.choices(a); n > 0 {
			into = append(into, option{a, n})
		}
	}
	return into
}

func (s *state) any(status status) bool {
	for i := range s.threads {
		if s.threads[i].status == status {
			return true
		}
	}
	return false
}

func (t *thread) failureFinding() finding {
	return finding{explain.Failure, fmt.Sprint(t.actor, t.instr().Line, t.instr().Op)}
}

// positions names the places at which unfinished threads stand, or the loops around those.
func (s *state) positions(loops bool) string {
	var places []int
	for i := range s.threads {
		if t := &s.threads[i]; t.status != done {
			pc := t.pc
			if loops {
				pc = t.loop[pc]
			}
			places = append(places, t.actor<<32|pc)
		}
	}
	slices.Sort(places)
	return fmt.Sprint(slices.Compact(places))
}

func (s *search) note(f finding, n node) {
	switch _, known := s.found[f]; {
	case known:
	case f.kind == "" && len(s.findings) >= lab.MaxOutcomes:
		s.err = errOutcomes
	default:
		s.found[f], s.findings = n, append(s.findings, f)
		s.keyBytes += len(f.key)
	}
}

// expand adds the successors of the state just visited. A loop could put off
// the agents outside a stubborn set for ever, so where all of its moves lead
// back, they move too. Then from any state, moves that lead on come to one in
// which every agent moves.
func (s *search) expand(n node, maxStates int) {
	chosen := ^agentSet(0)
	reduces := !s.plain && !s.fold && len(s.threads) <= maxReducedThreads && len(s.enabled) > 1
	if reduces {
		var enabled agentSet
		for _, o := range s.enabled {
			enabled |= o.set()
		}
		chosen = s.stubborn(enabled)
	}
	ends := s.any(failed) || s.any(unknown)
	if !s.moveAll(n, maxStates, func(a agent) bool { return !reduces || chosen&a.set() != 0 }) && reduces {
		s.moveAll(n, maxStates, func(a agent) bool { return chosen&a.set() == 0 })
	}
	s.endNode(!ends && s.err == nil)
}

// moveAll makes every move of some agents, and reports whether any leads on to a later state.
func (s *search) moveAll(n node, maxStates int, includes func(agent) bool) (onward bool) {
	var last [2]*thread // the threads that last moved, and last flushed
	for _, o := range s.enabled {
		t, twin := s.threadOf(o.agent), &last[o.agent&1]
		if !includes(o.agent) || !s.plain && *twin != nil && (*twin).class == t.class && bytes.Equal((*twin).key, t.key) {
			continue
		}
		*twin = t
		for choice := int64(0); choice < o.choices && s.within(maxStates); choice++ {
			// An end that only a folded buffer leads to may be out of a real thread's reach.
			if next := s.follow(n, o.agent, choice); !s.folded && !s.addEdge(next) {
				onward = true
			}
		}
	}
	return onward
}

// follow returns the node that a move leads to, and leaves the state as it was.
func (s *search) follow(n node, a agent, choice int64) node {
	s.stride(a, choice, node(s.nodes.len))
	s.buf = s.encode(s.buf[:0], !s.plain)
	s.undo()
	s.charge(s.buf)
	return s.add(s.buf, n, choice)
}

// sample walks at random from the first state until the budget ends. A
// breadth-first search that is cut short has seldom reached the end of any cycle.
func (s *search) sample(b *budget) {
	s.budget = b
	random := rand.New(rand.NewPCG(1, 1))
	for !b.spent() && len(s.findings) < lab.MaxOutcomes {
		stay, pick := 1<<random.IntN(12), 0 // an agent's turn lasts about stay moves
		for n := node(0); !b.spent() && s.visit(n) && !s.any(failed); {
			if pick >= len(s.enabled) || random.IntN(stay) == 0 {
				pick = random.IntN(len(s.enabled))
			}
			n = s.follow(n, s.enabled[pick].agent, random.Int64N(s.enabled[pick].choices))
		}
	}
}
