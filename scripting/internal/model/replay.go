package model

import (
	"bytes"
	"slices"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// An event is one step of a replayed schedule.
type event struct {
	kind         eventKind
	thread, pc   int
	cell         cell
	a, b, result int64 // the instruction's operands, and what it gave
	onlyReads    bool
	says         string // its words, if they are not its method's
	err          error  // of fails
}

type eventKind uint8

const (
	ran       eventKind = iota
	buffered            // a Store went to the buffer
	flushed             // the thread's oldest buffered store reached memory
	handsOver           // a Send or TrySend met the receiver of the next event
	fails
)

// maxPrivateEvents bounds the accesses to private cells that a trace has. No other
// event depends on them, and a loop can make millions within one move.
const maxPrivateEvents = maxSteps

func (m *machine) record(e *event) {
	if !m.tracing {
		return
	}
	if e.kind == ran && m.threads[e.thread].sites[e.pc].private {
		if m.privateEvents++; m.privateEvents > maxPrivateEvents {
			return
		}
	}
	m.trace = append(m.trace, *e)
	m.budget.work += 4 * workPerMove
}

// A schedule is a way to a finding.
type schedule struct {
	finding
	*machine // in the last state
	events   []event
	// verdict is the outcome's thread, where the finding is its failure or its loop.
	verdict *thread
}

type overtaking struct{ store, load event }

// replay follows the search's way to a finding with threads that keep their
// identities. It returns nil if the budget ends first.
func (s *search) replay(f finding, b *budget) *schedule {
	var path []node
	for n := s.found[f]; n > 0; n = s.nodes.at(int(n)).parent {
		path = append(path, n)
	}
	m := &machine{program: s.program, rules: s.rules, budget: b, tracing: true, trace: make([]event, 0, 2*len(path))}
	m.start()
	for _, n := range slices.Backward(path) {
		if !s.stepTo(m, n) {
			return nil
		}
	}
	for i := range m.threads {
		for t := &m.threads[i]; len(t.buffer) > 0; {
			m.flush(t, 0)
		}
	}
	m.tracing = false
	sched, target := &schedule{finding: f, machine: m}, noTask
	if f.kind == explain.Failure {
		target = slices.IndexFunc(m.trace, func(e event) bool {
			return e.kind == fails && m.threads[e.thread].failureFinding() == f
		})
	}
	if f.kind != "" && target == noTask && !slices.ContainsFunc(m.threads, func(t thread) bool { return t.status != done }) {
		sched.verdict = m.judge()
	}
	if b.spent() {
		return nil
	}
	sched.arrange(m.trace, target)
	return sched
}

// stepTo makes a move of m that leads to the node.
func (s *search) stepTo(m *machine, n node) bool {
	key, events, private := s.key(n), len(m.trace), m.privateEvents
	s.enabled = m.options(s.enabled[:0])
	for _, o := range s.enabled {
		first, end := int64(0), o.choices
		if !o.flushes() && m.threadOf(o.agent).instr().Op == ir.Random { // it may have billions
			first, end = s.choice(n), min(end, s.choice(n)+1)
		}
		for choice := first; choice < end && !m.budget.spent(); choice++ {
			m.stride(o.agent, choice, n)
			m.charge(key)
			if s.buf = m.encode(s.buf[:0], !m.plain); bytes.Equal(s.buf, key) {
				m.commit()
				return true
			}
			m.undo()
			m.trace, m.privateEvents = m.trace[:events], private
		}
	}
	return false
}
