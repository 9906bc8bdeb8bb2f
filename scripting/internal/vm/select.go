package vm

import (
	"time"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A selection is what a linked ir.Select has beyond other instructions.
type selection struct {
	cases    []instr
	chosen   operand
	goSelect *primitive.GoSelect
}

func (lf *linkedFunc) bindSelect(source *ir.Instr) *selection {
	s := &selection{chosen: lf.operand(ir.R(source.Chosen)), goSelect: primitive.NewGoSelect(source.Cases)}
	for i := range source.Cases {
		c := &source.Cases[i]
		s.cases = append(s.cases, lf.bind(fused{op: c.Op, a: location{Operand: c.A}, source: c}))
	}
	return s
}

// choose runs a select on one state.
//
//go:norace
func (t *thread) choose(in *instr, state int) error {
	s := in.selection
	for i := range s.cases {
		c := &s.cases[i]
		index := *c.index.of(state)
		if !c.inRange(index) {
			return t.failure(in, c.layout.field.BadIndex(index))
		}
		s.goSelect.Set(i, c.layout.cell(index, state), *c.a.of(state))
	}

	// A select with a timeout first only tries, so that the timeout cannot win over
	// a case that was ready all along. That also spares it the timer.
	source := in.source
	position, v, ok, status := primitive.NoCase, int64(0), false, primitive.Done
	if source.Target != 0 {
		position, v, ok, status = s.goSelect.Run(false, nil)
	}
	if position == primitive.NoCase && !source.HasDefault() {
		var timeout <-chan time.Time
		if source.Target != 0 {
			timeout = t.startTimer(time.Duration(*in.a.of(state)))
		}
		t.publish(in, in.layout.cell(*in.index.of(state), state))
		position, v, ok, status = s.goSelect.Run(true, timeout)
		t.publish(nil, nil)
		if t.signal.Aborted() { // Interrupt may have been the other side
			return errAborted
		}
	}

	number := source.Target
	if position != primitive.NoCase {
		c := &s.cases[position]
		if status == primitive.Misused {
			return t.failure(in, primitive.Misuse(c.layout.field, c.op, *c.index.of(state)))
		}
		number = c.source.Target
	}
	*in.d.of(state) = v
	*in.ok.of(state) = ir.Bit(ok)
	*s.chosen.of(state) = int64(number)
	return nil
}

// awaits says what a thread that waits in a select on a state does.
//
//go:norace
func (s *selection) awaits(fields []ir.Field, source *ir.Instr, state int) string {
	indexes := make([]int64, len(s.cases))
	for i := range s.cases {
		indexes[i] = *s.cases[i].index.of(state) // a register or a constant, so any state is in bounds
	}
	return primitive.SelectAwaits(fields, source, indexes)
}
