package vm

import (
	"time"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A selection is what a linked ir.Select has beyond other instructions.
type selection struct {
	cases   []instr
	chosen  operand
	numbers []int64 // that the script knows the cases by. The first is for giving up

	mayWait, hasTimeout bool

	goSelect *primitive.GoSelect
	isSet    bool   // goSelect has its cases for good
	misused  *instr // the case that has sent on a closed channel, if any
}

func (lf *linkedFunc) bindSelect(source *ir.Instr) *selection {
	s := &selection{
		chosen:     lf.operand(ir.R(source.Chosen)),
		numbers:    []int64{int64(source.Target)},
		mayWait:    !source.HasDefault(),
		hasTimeout: !source.HasDefault() && source.Target != 0,
		goSelect:   primitive.NewGoSelect(source.Cases),
	}
	for i := range source.Cases {
		c := &source.Cases[i]
		s.cases = append(s.cases, lf.bind(fused{op: c.Op, a: location{Operand: c.A}, source: c}))
		s.numbers = append(s.numbers, int64(c.Target))
	}
	return s
}

// choose runs a select on one state, unless runFast has tried it and met a misuse.
//
//go:norace
func (t *thread) choose(in *instr, state int) error {
	s := in.selection
	for i := 0; !s.isSet && i < len(s.cases); i++ {
		c := &s.cases[i]
		index := *c.index.of(state)
		if !c.inRange(index) {
			return t.failure(in, c.layout.field.BadIndex(index))
		}
		s.goSelect.Set(i, c.layout.cell(index, state), c.a.of(state))
	}
	if s.misused == nil {
		t.runSelect(in, state)
	}
	switch c := s.misused; {
	case t.signal.Aborted(): // Interrupt may have been the other side
		return errAborted
	case c != nil:
		return t.failure(in, primitive.Misuse(c.layout.field, c.op, *c.index.of(state), *c.a.of(state)))
	default:
		return nil
	}
}

// runSelect runs a select whose cases are set. One with a timeout first only tries, so that the
// timeout cannot win over a case that was ready all along. That also spares it the timer.
//
//go:norace
func (t *thread) runSelect(in *instr, state int) {
	s := in.selection
	t.publish(in, in.layout.cell(*in.index.of(state), state))
	position, v, ok, status := s.goSelect.Run(s.mayWait && !s.hasTimeout, nil)
	if position == primitive.NoCase && s.hasTimeout {
		position, v, ok, status = s.goSelect.Run(true, t.startTimer(time.Duration(*in.a.of(state))))
	}
	t.publish(nil, nil)
	in.setChoice(state, position, v, ok, status)
}

// setChoice gives a select its results, and reports whether it was no misuse.
//
//go:norace
func (in *instr) setChoice(state, position int, v int64, ok bool, status primitive.Status) bool {
	s := in.selection
	if status == primitive.Misused {
		s.misused = &s.cases[position]
		return false
	}
	*in.d.of(state) = v
	*in.ok.of(state) = ir.Bit(ok)
	*s.chosen.of(state) = s.numbers[position-primitive.NoCase]
	return true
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
