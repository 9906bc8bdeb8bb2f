package model

import (
	"bytes"
	"slices"

	"github.com/contentionlab/contentionlab/lab/explain"
)

// An event is one step of a replayed schedule.
type event struct {
	kind         eventKind
	thread, pc   int
	cell         cell
	a, b, result int64 // the instruction's operands, and what it gave
	err          error // of fails
}

type eventKind uint8

const (
	ran         eventKind = iota
	buffered              // a Store went to the buffer
	flushed               // the thread's oldest buffered store reached memory
	gaveUp                // a try-operation did nothing
	foundClosed           // a Recv got no value
	announces             // a Lock began to wait for readers
	handsOver             // a Send or TrySend met the receiver of the next event
	fails
)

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
	for n := s.found[f]; n > 0; n = s.nodes[n].parent {
		path = append(path, n)
	}
	m := &machine{program: s.program, rules: s.rules, budget: b, tracing: true}
	m.start()
	for _, n := range slices.Backward(path) {
		if !s.stepTo(m, s.key(n)) {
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

// stepTo makes a move of m that leads to the state with the key.
func (s *search) stepTo(m *machine, key []byte) bool {
	events := len(m.trace)
	s.enabled = m.options(s.enabled[:0])
	for _, o := range s.enabled {
		for choice := int64(0); choice < o.choices && !m.budget.spent(); choice++ {
			m.move(o.agent, choice)
			m.budget.work += int64(workPerMove + len(key)/bytesPerWork)
			if s.buf = m.encode(s.buf[:0], !m.plain); bytes.Equal(s.buf, key) {
				m.commit()
				return true
			}
			m.undo()
			m.trace = m.trace[:events]
		}
	}
	return false
}
