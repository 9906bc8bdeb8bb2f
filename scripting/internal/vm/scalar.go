package vm

// The scalar interpreter runs lockstep and throughput mode, which have one state
// and measure what a call costs. It has two parts. runFast is a tight loop for the
// instructions that go on at once, and call handles whatever that stops at.

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// call runs the thread's function n times, or fewer after a signal, and returns
// how many times it got to the end.
//
//go:norace
func (t *thread) call(n int) (done int, err error) {
	first := &t.code[0]
	for in := first; ; {
		var left int
		var atJump bool
		in, left, atJump = t.runFast(in, first, n-done)
		t.calls += uint64(n - done - left)
		done = n - left
		if left == 0 {
			return done, nil
		}
		if t.signal.Aborted() {
			return done, errAborted
		}
		if t.signal.Raised() { // this call is the last
			n = done + 1
		}
		switch {
		case atJump:
			err = t.checkSignal(in)
			in = in.to
		case in.op == repeat:
			err = t.repeat(in)
			in = in.to
		case in.op == ir.Div || in.op == ir.Mod:
			err = t.failure(in, ir.ErrZeroDivisor)
		default:
			err = t.perform(in, 0)
			if in.waits {
				t.spunOnce(in)
			}
			in = in.next()
		}
		if err != nil {
			return done, err
		}
	}
}

// spunOnce does the work of checkSignal for a wait loop that leaves runFast each
// time round. That starts the count of steps anew, so it never runs out.
//
//go:norace
func (t *thread) spunOnce(in *instr) {
	t.publish(in, nil)
	t.spins++
	if t.oversubscribed && t.spins%spinsWhenOversubscribed == 0 {
		runtime.Gosched()
	}
}

// runFast runs calls until none is left. It stops early at an instruction that may
// wait or fail, which it has not run, or at a jump back once it is time to check
// for a signal. A direct operation that has waited counts as a jump to the next
// instruction. It returns where it is, and how many calls are left.
//
// It calls few functions, so that Go keeps its variables in registers. It tests for
// the commonest operations first: that is quicker than the jump through a table
// which a switch on the operation would become.
//
//go:norace
func (t *thread) runFast(in, first *instr, left int) (_ *instr, _ int, atJump bool) {
	for steps := int32(stepsPerCheck); ; {
		switch op := in.op; {
		case op == ir.Add:
			*in.d.word() = *in.a.word() + *in.b.word()
		case op == ir.Return:
			left--
			if left == 0 {
				return first, 0, false
			}
			in, steps = first, stepsPerCheck
			continue
		case op >= branch: // or loopLe
			a, b := *in.a.word(), *in.b.word()
			if op == loopLe {
				a += *in.d.word()
				*in.d.word() = a
				in = in.next()
				b = *in.b.word()
			}
			if in.cond.Holds(a, b) {
				steps -= in.cost
				if steps <= 0 {
					return in, left, true
				}
				in = in.to
				continue
			}
		case op >= lockMutex: // or any other end of a short critical section, or a direct operation
			switch op {
			case lockMutex:
				t.publish(in, in.a.at)
				(*primitive.GoMutex)(in.a.at).Lock()
			case unlockMutex:
				(*primitive.GoMutex)(in.a.at).Unlock()
				t.at = nil
			case lockReader:
				t.publish(in, in.a.at)
				(*primitive.GoRWMutex)(in.a.at).RLock()
			case unlockReader:
				(*primitive.GoRWMutex)(in.a.at).RUnlock()
				t.at = nil
			case lockWriter:
				t.publish(in, in.a.at)
				(*primitive.GoRWMutex)(in.a.at).Lock()
			case unlockWriter:
				(*primitive.GoRWMutex)(in.a.at).Unlock()
				t.at = nil
			case tryLockMutex:
				done := (*primitive.GoMutex)(in.b.at).TryLockAndFlag()
				if !done {
					return in, left, false
				}
			case tryUnlockMutex:
				done := (*primitive.GoMutex)(in.b.at).UnlockIfFlagged()
				if !done {
					return in, left, false
				}
			case trySend:
				done := (*primitive.GoChannel)(in.b.at).TrySend(*in.a.word())
				if !done {
					return in, left, false
				}
			case channelLength:
				*in.d.word() = (*primitive.GoChannel)(in.b.at).Len()
			case pollChannel:
				v, ok, ready := (*primitive.GoChannel)(in.b.at).TryReceive()
				in.setChoice(0, int(ir.Bit(ready))-1, v, ok, primitive.Done) // its one case, or NoCase
			case signal:
				(*primitive.GoCond)(in.b.at).Signal()
			case broadcast:
				(*primitive.GoCond)(in.b.at).Broadcast()
			case addToGroup:
				done := (*primitive.GoWaitGroup)(in.b.at).Add(*in.a.word())
				if !done {
					return in, left, false
				}
			case passGroup:
				if !(*primitive.GoWaitGroup)(in.b.at).IsZero() {
					return in, left, false
				}
			case returnPermit:
				done := (*primitive.GoSemaphore)(in.b.at).Release()
				if !done {
					return in, left, false
				}
			case takePermit:
				t.publish(in, in.b.at)
				(*primitive.GoSemaphore)(in.b.at).Acquire()
				t.at = nil
				if t.signal.Raised() { // it may have waited for long, or been let go by Interrupt
					return in, left, true
				}
			case awaitSignal:
				t.publish(in, in.b.at)
				held := (*primitive.GoCond)(in.b.at).UnlockAndWait(in.unlock.layout.field.Kind, in.unlock.b.at, in.locksVary)
				t.at = nil
				if t.signal.Raised() || !held {
					return in, left, held
				}
			case selectChannel:
				t.publish(in, in.b.at)
				position, v, ok, status := in.selection.goSelect.Run(in.selection.mayWait, nil)
				done := in.setChoice(0, position, v, ok, status)
				t.at = nil
				if t.signal.Raised() || !done {
					return in, left, done
				}
			}
		case op == ir.Move:
			*in.d.word() = *in.a.word()
		case op == loadOrdered:
			*in.d.word() = atomic.LoadInt64(in.a.word())
		case op == ir.And:
			*in.d.word() = *in.a.word() & *in.b.word()
		case in.cells != 0:
			index := *in.index.word()
			if !in.inRange(index) {
				return in, left, false
			}
			cell := (*int64)(in.layout.cell(index, 0))
			switch {
			case op == ir.Load:
				*in.d.word() = *cell
			case op == ir.Store:
				*cell = *in.a.word()
			case op == ir.CAS:
				*in.d.word() = ir.Bit(atomic.CompareAndSwapInt64(cell, *in.a.word(), *in.b.word()))
			case op == ir.FetchAdd:
				*in.d.word() = atomic.AddInt64(cell, *in.a.word())
			case op == storeOrdered:
				atomic.StoreInt64(cell, *in.a.word())
			case op == ir.Swap:
				*in.d.word() = atomic.SwapInt64(cell, *in.a.word())
			case op == loadOrderedAt:
				*in.d.word() = atomic.LoadInt64(cell)
			case op == ir.ExchangeAdd || op == ir.CompareExchange || op == ir.Select:
				return in, left, false
			case in.trySync(unsafe.Pointer(cell), 0) != primitive.Done:
				return in, left, false
			}
		case op == ir.Sub:
			*in.d.word() = *in.a.word() - *in.b.word()
		case op == ir.Mul:
			*in.d.word() = *in.a.word() * *in.b.word()
		case !isArithmetic(op):
			return in, left, false
		default:
			if compute(in, words(in.d.at, 1), words(in.a.at, 1), words(in.b.at, 1)) != nil {
				return in, left, false
			}
		}
		in = in.next()
	}
}

// repeat runs a loop of increments, which tests its counter after each. It checks for a signal now and then.
//
//go:norace
func (t *thread) repeat(in *instr) error {
	counter, last := in.d.word(), *in.a.word()
	for {
		n := 1
		if *counter < last {
			n += int(min(uint64(last-*counter), stepsPerCheck))
		}
		in.increment.run(t, n)
		*counter += int64(n)
		if *counter > last {
			return nil
		}
		if err := t.checkSignal(in); err != nil {
			return err
		}
	}
}
