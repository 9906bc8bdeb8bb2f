package vm

// The scalar interpreter runs lockstep and throughput mode, which have one state and
// measure what a call costs. It has two parts. runFast is a tight loop over bundles
// (see bundle.go), and runCalls handles whatever that stops at.

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// call runs the thread's function n times, or fewer after a signal, and returns
// how many times it got to the end.
//
//go:norace
func (t *thread) call(n int) (done int, err error) {
	before := t.calls
	t.lastCall = before + uint64(n)
	err = t.runCalls()
	if err != nil {
		t.abandonSection()
	}
	return int(t.calls - before), err
}

// A fastStop says why runFast has returned.
type fastStop uint8

const (
	lastCallEnded    fastStop = iota
	operationNotDone          // it may have to wait, or it fails
	signalRaised              // the operation is done, and may have waited
	elementOutOfRange
	loopedLong // the bundle is done, and it is time to check for a signal
)

//go:norace
func (t *thread) runCalls() (err error) {
	defer t.catchClosedSend(&err)
	b := t.firstBundle
	stages := b.stages
	for err == nil {
		var stop fastStop
		b, stop = t.runFast(b, stages)
		if stop == lastCallEnded {
			return nil
		}
		if t.signal.Aborted() {
			return errAborted
		}
		if t.signal.Raised() { // this call is the last
			t.lastCall = t.calls + 1
		}
		stages = b.stages &^ (lockStages | operationStage)
		switch stop {
		case operationNotDone:
			err = t.operate(b.operation.in)
		case elementOutOfRange:
			in := b.element.in
			err = t.failure(in, in.layout.field.BadIndex(*in.index.word()))
		case loopedLong:
			err = t.checkSignal(b.loop)
			b = b.then
			stages = b.stages
		}
	}
	return err
}

// catchClosedSend turns the panic of a send on a closed channel into a failure.
// Deferring it once for many calls spares each send a deferred call of its own.
//
//go:norace
func (t *thread) catchClosedSend(err *error) {
	in, _ := t.insideOf()
	if in == nil || in.op != ir.Send {
		return
	}
	if recover() != nil {
		t.inside = nowhere
		*err = t.failure(in, primitive.Misuse(in.layout.field, ir.Send, *in.index.word(), *in.a.word()))
	}
}

// operate runs an operation that runFast could not.
//
//go:norace
func (t *thread) operate(in *instr) error {
	switch in.op {
	case repeat:
		return t.repeat(in)
	case ir.Div, ir.Mod:
		return t.failure(in, ir.ErrZeroDivisor)
	}
	err := t.perform(in, 0)
	if err == nil && in.waits {
		t.spunOnce(in)
	}
	return err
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

// runFast runs some stages of a bundle, and then whole bundles until the last call ends or it has to stop.
//
// It is one long function, because a call costs as much as a whole bundle. Even an operation that
// blocks is made here: a goroutine that has been switched back in mispredicts the return from each frame.
// Each branch that is taken costs about a tenth of a bundle, so one test skips several rare stages together.
//
//go:norace
func (t *thread) runFast(b *bundle, stages stage) (*bundle, fastStop) {
	for t.stepsLeft = stepsPerCheck; ; stages = b.stages {
		var first int64 // declared here, where no goto jumps over it
		if stages&(lockStages|operationStage) != 0 {
			if stages&lockMutexStage != 0 {
				t.inside = b.lockPosition
				(*primitive.GoMutex)(b.lock).Lock()
			} else if stages&lockReaderStage != 0 {
				t.inside = b.lockPosition
				(*primitive.GoRWMutex)(b.lock).RLock()
			}
			if stages&operationStage != 0 {
				in, cell := b.operation.in, b.operation.cell
				if b.operation.isIndexed {
					cell = in.cellAtIndex()
					if cell == nil {
						return b, operationNotDone
					}
				}
				switch b.operation.op {
				case lockMutex:
					t.inside = b.operation.position
					(*primitive.GoMutex)(cell).Lock()
				case lockReader:
					t.inside = b.operation.position
					(*primitive.GoRWMutex)(cell).RLock()
				case lockWriter:
					t.inside = b.operation.position
					(*primitive.GoRWMutex)(cell).Lock()
				case unlockMutex:
					(*primitive.GoMutex)(cell).Unlock()
					t.inside = nowhere
				case unlockReader:
					(*primitive.GoRWMutex)(cell).RUnlock()
					t.inside = nowhere
				case unlockWriter:
					(*primitive.GoRWMutex)(cell).Unlock()
					t.inside = nowhere

				case ir.Sub:
					*in.d.word() = *in.a.word() - *in.b.word()
				case ir.Mul:
					*in.d.word() = *in.a.word() * *in.b.word()
				case ir.Div:
					divisor := *in.b.word()
					if divisor == 0 {
						return b, operationNotDone
					}
					*in.d.word() = ir.FloorDiv(*in.a.word(), divisor)
				case ir.Mod:
					divisor := *in.b.word()
					if divisor == 0 {
						return b, operationNotDone
					}
					*in.d.word() = ir.FloorMod(*in.a.word(), divisor)
				case ir.Min:
					*in.d.word() = min(*in.a.word(), *in.b.word())
				case ir.Max:
					*in.d.word() = max(*in.a.word(), *in.b.word())
				case ir.Compare:
					*in.d.word() = ir.Bit(in.cond.Holds(*in.a.word(), *in.b.word()))
				case ir.And:
					*in.d.word() = *in.a.word() & *in.b.word()
				case ir.Or:
					*in.d.word() = *in.a.word() | *in.b.word()
				case ir.Xor:
					*in.d.word() = *in.a.word() ^ *in.b.word()
				case ir.Shl:
					*in.d.word() = *in.a.word() << uint64(*in.b.word())
				case ir.Shr:
					*in.d.word() = *in.a.word() >> uint64(*in.b.word())
				case ir.Random:
					lo, hi := *in.a.word(), *in.b.word()
					if lo > hi {
						return b, operationNotDone
					}
					*in.d.word() = t.draw(lo, hi)
				case spinBriefly:
					cpu.Idle(int(*in.a.word()))
				case ir.Fence:
					fence(&t.fenceWord)

				case loadOrdered, loadOrderedAt:
					*in.d.word() = atomic.LoadInt64((*int64)(cell))
				case storeOrdered:
					atomic.StoreInt64((*int64)(cell), *in.a.word())
				case ir.FetchAdd:
					*in.d.word() = atomic.AddInt64((*int64)(cell), *in.a.word())
				case ir.Swap:
					*in.d.word() = atomic.SwapInt64((*int64)(cell), *in.a.word())
				case ir.CAS:
					*in.d.word() = ir.Bit(atomic.CompareAndSwapInt64((*int64)(cell), *in.a.word(), *in.b.word()))
				case ir.ExchangeAdd, ir.CompareExchange:
					*in.d.word() = exchange(in.op, (*int64)(cell), *in.a.word(), *in.b.word())

				case tryLockMutex:
					done := (*primitive.GoMutex)(cell).TryLockAndFlag()
					if !done {
						return b, operationNotDone
					}
				case tryUnlockMutex:
					done := (*primitive.GoMutex)(cell).UnlockIfFlagged()
					if !done {
						return b, operationNotDone
					}
				case ir.Len:
					*in.d.word() = (*primitive.GoChannel)(cell).Len()
				case ir.TryRecv:
					v, ok, _ := (*primitive.GoChannel)(cell).TryReceive()
					*in.d.word(), *in.ok.word() = v, ir.Bit(ok)
				case pollChannel:
					v, ok, ready := (*primitive.GoChannel)(cell).TryReceive()
					*in.d.word(), *in.ok.word() = v, ir.Bit(ok)
					*in.selection.chosen.word() = in.selection.numbers[ir.Bit(ready)]
				case ir.Signal:
					(*primitive.GoCond)(cell).Signal()
				case ir.Broadcast:
					(*primitive.GoCond)(cell).Broadcast()
				case ir.GroupAdd:
					done := (*primitive.GoWaitGroup)(cell).Add(*in.a.word())
					if !done {
						return b, operationNotDone
					}
				case ir.GroupWait:
					if !(*primitive.GoWaitGroup)(cell).IsZero() {
						return b, operationNotDone
					}
				case ir.ReturnPermit:
					done := (*primitive.GoSemaphore)(cell).Release()
					if !done {
						return b, operationNotDone
					}

				// These may block. Afterwards the thread may have waited for long, or been let go by Interrupt.
				case ir.Send:
					t.inside = b.operation.position
					(*primitive.GoChannel)(cell).Send(*in.a.word())
					if t.endWait() {
						return b, signalRaised
					}
				case ir.Recv:
					t.inside = b.operation.position
					v, ok := (*primitive.GoChannel)(cell).Receive()
					*in.d.word(), *in.ok.word() = v, ir.Bit(ok)
					if t.endWait() {
						return b, signalRaised
					}
				case ir.TakePermit:
					t.inside = b.operation.position
					(*primitive.GoSemaphore)(cell).Acquire()
					if t.endWait() {
						return b, signalRaised
					}
				case awaitSignal:
					t.inside = b.operation.position
					held := (*primitive.GoCond)(cell).UnlockAndWait(in.unlock.layout.field.Kind, in.unlock.b.at, in.locksVary)
					if !held {
						t.inside = nowhere
						return b, operationNotDone
					}
					if t.endWait() {
						return b, signalRaised
					}
				case selectChannel:
					t.inside = b.operation.position
					position, v, ok, status := in.selection.goSelect.Run(in.selection.mayWait, nil)
					done := in.setChoice(0, position, v, ok, status)
					if !done {
						t.inside = nowhere
						return b, operationNotDone
					}
					if t.endWait() {
						return b, signalRaised
					}

				case ir.Lock, ir.Unlock, ir.TryLock, ir.RLock, ir.RUnlock, ir.TrySend, ir.TryPermit:
					if in.trySync(cell, 0) != primitive.Done {
						return b, operationNotDone
					}
				default:
					return b, operationNotDone
				}
			}

		}
		if stages&firstTestStage != 0 && b.firstTest.leaves() {
			b = b.firstTest.exit
			goto leave
		}
		first = *b.first.a&b.first.mask + *b.first.b
		*b.first.d = first
		if stages&(elementStage|copyStage|secondSumStage|unlockStages) != 0 {
			if stages&elementStage != 0 {
				e := &b.element
				offset := uint64(*e.index - 1)
				if offset >= e.cells {
					return b, elementOutOfRange
				}
				*(*int64)(unsafe.Add(e.d, uintptr(offset)*e.dStride)) = *(*int64)(unsafe.Add(e.a, uintptr(offset)*e.aStride)) + *e.b
			}
			if stages&copyStage != 0 {
				*b.copy = first
			}
			if stages&secondSumStage != 0 {
				*b.second.d = *b.second.a&b.second.mask + *b.second.b
			}
			if stages&unlockMutexStage != 0 {
				(*primitive.GoMutex)(b.unlock).Unlock()
				t.inside = nowhere
			} else if stages&unlockReaderStage != 0 {
				(*primitive.GoRWMutex)(b.unlock).RUnlock()
				t.inside = nowhere
			}
		}
		if stages&returnStage != 0 {
			goto endOfCall
		}
		if stages&lastTestStage != 0 && b.lastTest.leaves() {
			b = b.lastTest.exit
			goto leave
		}
		if stages&loopStage != 0 {
			t.stepsLeft -= b.loop.cost
			if t.stepsLeft <= 0 {
				return b, loopedLong
			}
		}
		b = b.then
		continue
	leave:
		if b != nil {
			continue
		}
	endOfCall:
		t.calls++
		if t.calls == t.lastCall {
			return nil, lastCallEnded
		}
		b, t.stepsLeft = t.firstBundle, stepsPerCheck
	}
}

// cellAtIndex returns the instruction's cell in the only state, or nil if its index is out of range.
//
//go:norace
func (in *instr) cellAtIndex() unsafe.Pointer {
	index := *in.index.word()
	if !in.inRange(index) {
		return nil
	}
	return in.layout.cell(index, 0)
}

// A position says which instruction of its code a thread is inside, counting from 1. runFast publishes
// that for the watchdog, and not a pointer, which Go stores only after a check for the garbage collector.
type position int32

const nowhere position = 0

func positionOf(index int) position { return position(index + 1) }

// insideOf returns the instruction in which runFast may be waiting, or whose short critical section it is in, and its cell.
//
//go:norace
func (t *thread) insideOf() (*instr, unsafe.Pointer) {
	at := t.inside
	if at == nowhere {
		return nil, nil
	}
	in := &t.code[at-1]
	return in, in.cellAtIndex()
}

// endWait tells the watchdog that the thread no longer waits, and reports whether a signal has been raised.
//
//go:norace
func (t *thread) endWait() bool {
	t.inside = nowhere
	return t.signal.Raised()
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
