package vm

import (
	"sync/atomic"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// call runs the thread's function n times on the only state, or fewer after a
// signal, and returns how many times it got to the end.
//
//go:norace
func (t *thread) call(n int) (done int, err error) {
	in := &t.code[0]
	for fuel := int32(tank); ; {
		switch in.op {
		case ir.Move:
			*in.d.word() = *in.a.word()
		case ir.Add:
			*in.d.word() = *in.a.word() + *in.b.word()
		case ir.Sub:
			*in.d.word() = *in.a.word() - *in.b.word()
		case ir.Mul:
			*in.d.word() = *in.a.word() * *in.b.word()
		case ir.Div, ir.Mod, ir.Min, ir.Max, ir.Compare:
			v, err := ir.Eval(in.op, in.source.Cond, *in.a.word(), *in.b.word())
			if err != nil {
				return done, t.failure(in, err)
			}
			*in.d.word() = v
		case loadOrdered:
			*in.d.word() = atomic.LoadInt64(in.a.word())
		case ir.Jump:
			goto jump
		case ifEq:
			if *in.a.word() == *in.b.word() {
				goto jump
			}
		case ifNe:
			if *in.a.word() != *in.b.word() {
				goto jump
			}
		case ifLt:
			if *in.a.word() < *in.b.word() {
				goto jump
			}
		case ifLe:
			if *in.a.word() <= *in.b.word() {
				goto jump
			}
		case loopLe:
			counter := *in.d.word() + *in.a.word()
			*in.d.word() = counter
			if in = in.next(); counter <= *in.b.word() {
				goto jump
			}
		case repeat:
			if err := t.repeat(in); err != nil {
				return done, err
			}
			goto jump
		case ir.Return:
			t.calls++
			if done++; done == n || t.signal.Load() != 0 {
				return done, nil
			}
			in, fuel = &t.code[0], tank
			continue
		default:
			if err := t.perform(in, 0); err != nil {
				return done, err
			}
		}
		in = in.next()
		continue

	jump:
		if fuel -= in.fuel; fuel <= 0 {
			if err := t.breathe(in); err != nil {
				return done, err
			}
			fuel = tank
		}
		in = in.to
	}
}

// repeat runs a loop of increments, which tests its counter after each.
//
//go:norace
func (t *thread) repeat(in *instr) error {
	counter, last := in.d.word(), *in.a.word()
	for {
		n := 1
		if *counter < last {
			n += int(min(uint64(last-*counter), tank))
		}
		in.increment.run(t, n)
		if *counter += int64(n); *counter > last {
			return nil
		}
		if err := t.breathe(in); err != nil {
			return err
		}
	}
}
