package model

import (
	"cmp"
	"fmt"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A trace is the record of the steps that a machine has taken in a replay.
type trace struct {
	events        []event
	privateEvents int // how many accesses to private cells there were, recorded or not
}

// maxPrivateEvents bounds the accesses to private cells that a trace records. No event of
// another thread depends on them, and a loop can make millions within one move.
const maxPrivateEvents = maxTimelineSteps

// omitted returns how many events the trace has left out.
func (tr *trace) omitted() int { return max(0, tr.privateEvents-maxPrivateEvents) }

// An event is one step of a trace.
type event struct {
	effect
	sequence   int // its position in the trace
	thread, pc int
	cell       cell  // anyCell if it has none
	a, b       int64 // the instruction's operands
	// otherCells are those that a select has looked at, if it took none of its cases.
	otherCells []cell
	// remark is added to the words of an event that shows a reordering.
	remark string
}

// An effect is what a step came to.
type effect struct {
	kind      eventKind
	op        *ir.Instr // the case that a select took; an event has nil for any other step
	ok        bool
	onlyReads bool // it left its cell as it was, and was no barrier
	acquires  bool // it is a step of a primitive that has acquired a clock
	racing    bool // it is one of the two accesses of a race
	result    int64
	at        moment // on Arm, when it took effect
	// words are what a timeline says, with the blanks of primitive.Say. If they are empty
	// they are the method's. Those of a failure are its message.
	words string
}

type eventKind uint8

const (
	immediate  eventKind = iota // the step took effect at once
	issued                      // it left an access pending, or on Arm promised one
	completed                   // a pending access took effect; the event need not have a pc
	handedOver                  // it gave a value to the thread of the next event
	failure
)

func unknownEvent(e event) string { return fmt.Sprintf("model: unknown kind of event %d", e.kind) }

// recordStep records a step of a thread's next instruction, before that has changed its registers.
func (m *machine) recordStep(t *thread, eff effect) {
	in := cmp.Or(eff.op, t.instr())
	if in == t.instr() {
		eff.op = nil
	}
	e := event{effect: eff, thread: t.index, pc: t.pc, cell: anyCell, a: t.value(in.A), b: t.value(in.B)}
	if in.Op.HasCell() && m.inRange(in.Field, t.value(in.Index)) {
		e.cell = m.cellOfOperation(t, in)
	}
	if in.Op == ir.Select && m.badIndex(t) == nil {
		for op := range in.Operations {
			e.otherCells = append(e.otherCells, m.cellOfOperation(t, op))
		}
	}
	m.record(e)
}

// record adds an event to the machine's trace, which must not be nil.
func (m *machine) record(e event) {
	if e.kind == immediate && m.isPrivate(e) {
		m.trace.privateEvents++
		if m.trace.omitted() > 0 {
			return
		}
	}
	e.sequence = len(m.trace.events)
	m.trace.events = append(m.trace.events, e)
	m.budget.work += workPerEvent
}

// isPrivate reports whether an event is an access that no other thread can observe or affect.
func (m *machine) isPrivate(e event) bool { return m.threads[e.thread].sites[e.pc].private }
