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
	first := &t.code[0]
	for in := first; ; {
		var left int
		var jumped bool
		in, left, jumped = t.sprint(in, first, n-done)
		t.calls += uint64(n - done - left)
		if done = n - left; left == 0 {
			return done, nil
		}
		if t.signal.Raised() { // this call is the last
			if t.signal.Aborted() {
				return done, errSignalled
			}
			n = done + 1
		}
		switch {
		case jumped:
			err, in = t.breathe(in), in.to
		case in.op == repeat:
			err, in = t.repeat(in), in.to
		case in.op == ir.Div || in.op == ir.Mod:
			err = t.failure(in, ir.ErrZeroDivisor)
		default:
			err = t.perform(in, 0)
			if in.waits { // such a loop gets new fuel on each turn, so it never breathes
				t.show(in, nil)
				t.waited++
			}
			in = in.next()
		}
		if err != nil {
			return done, err
		}
	}
}

// sprint runs until no calls are left, or it comes to an instruction that may
// wait or fail, or to a jump that its fuel does not cover.
//
// It calls little, so that Go keeps its variables in registers. It tests for
// the commonest operations first: that is quicker than the jump through a table
// which a switch on the operation would become.
//
//go:norace
func (t *thread) sprint(in, first *instr, left int) (_ *instr, _ int, jumped bool) {
	for fuel := int32(tank); ; {
		switch op := in.op; {
		case op == ir.Add:
			*in.d.word() = *in.a.word() + *in.b.word()
		case op == ir.Return:
			if left--; left == 0 {
				return first, 0, false
			}
			in, fuel = first, tank
			continue
		case op >= branch:
			a, b := *in.a.word(), *in.b.word()
			if op == loopLe {
				a += *in.d.word()
				*in.d.word(), in = a, in.next()
				b = *in.b.word()
			}
			if in.cond.Holds(a, b) {
				if fuel -= in.fuel; fuel <= 0 {
					return in, left, true
				}
				in = in.to
				continue
			}
		case op >= lockBriefly:
			switch op {
			case lockBriefly:
				t.show(in, in.a.at)
				(*mutex)(in.a.at).Lock()
			case rLockBriefly:
				t.show(in, in.a.at)
				(*rwMutex)(in.a.at).RLock()
			case unlockBriefly:
				(*mutex)(in.a.at).Unlock()
				t.at = nil
			default:
				(*rwMutex)(in.a.at).RUnlock()
				t.at = nil
			}
		case op == ir.Move:
			*in.d.word() = *in.a.word()
		case op == loadOrdered:
			*in.d.word() = atomic.LoadInt64(in.a.word())
		case op == mask:
			*in.d.word() = *in.a.word() & *in.b.word()
		case in.cells != 0:
			index := *in.index.word()
			if !in.has(index) {
				return in, left, false
			}
			cell := in.place.cell(index, 0)
			switch {
			case op == ir.Load:
				*in.d.word() = *(*int64)(cell)
			case op == ir.Store:
				*(*int64)(cell) = *in.a.word()
			case op == ir.CAS:
				*in.d.word() = ir.Bit(atomic.CompareAndSwapInt64((*int64)(cell), *in.a.word(), *in.b.word()))
			case op == ir.FetchAdd:
				*in.d.word() = atomic.AddInt64((*int64)(cell), *in.a.word())
			case op == storeOrdered:
				atomic.StoreInt64((*int64)(cell), *in.a.word())
			case op == ir.Swap:
				*in.d.word() = atomic.SwapInt64((*int64)(cell), *in.a.word())
			case op == loadOrderedAt:
				*in.d.word() = atomic.LoadInt64((*int64)(cell))
			case !quickLock(op, in.field.Kind, cell):
				return in, left, false
			}
		case op == ir.Sub:
			*in.d.word() = *in.a.word() - *in.b.word()
		case op == ir.Mul:
			*in.d.word() = *in.a.word() * *in.b.word()
		case !pure(op) || compute(in, column(in.d.at, 1), column(in.a.at, 1), column(in.b.at, 1)) != nil:
			return in, left, false
		}
		in = in.next()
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
