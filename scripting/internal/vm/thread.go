package vm

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A thread runs one copy of an actor, or the outcome function.
type thread struct {
	_ cpu.Pad

	*stage
	code    []instr
	whole   *increment    // if the actor is nothing else
	random  rand.PCG      // for lab.random alone, so that a seed repeats its values
	wake    chan struct{} // a signal has come
	timer   *time.Timer
	args    []int64
	fenced  atomic.Int64
	waited  int // times that it has found itself waiting
	retries uint64
	spans   spanQueue
	moves   bool  // it only makes plain loads and stores of fixed cells
	warmth  int64 // the sum of what Prefetch has read, so that it must

	// What the watchdog sees. These are plain words: an atomic store would be a fence.
	calls uint64
	state int            // the oldest that it has not finished, or idle
	at    *instr         // where it last waited or looped, or nil
	cell  unsafe.Pointer // the lock or channel that it waits for there

	_ cpu.Pad
}

const idle = math.MaxInt

// A thread stops to look for a signal when its loops have burnt this much fuel.
const tank = 8192

var (
	errSignalled = errors.New("the thread was told to return")
	errBusy      = errors.New("the lock is held")
)

//go:norace
func (t *thread) show(at *instr, cell unsafe.Pointer) { t.at, t.cell = at, cell }

// fence is a full barrier, given a private word. On arm64 it takes the load too.
func fence(private *atomic.Int64) {
	private.Add(1)
	private.Load()
}

// breathe is called now and then from a loop.
func (t *thread) breathe(in *instr) error {
	t.show(in, nil)
	if t.signal.Aborted() {
		return errSignalled
	}
	if in.waits {
		t.giveWay()
	}
	return nil
}

//go:norace
func (t *thread) giveWay() {
	runtime.Gosched()
	if t.waited++; t.waited%16 == 0 {
		cpu.Yield() // the system may have put a partner on this CPU
	}
}

func (t *thread) failure(in *instr, err error) error {
	if t.signal.Aborted() { // its locks may have been taken from it
		return errSignalled
	}
	return fmt.Errorf("%s: %w", t.placeOf(in), err)
}

// draw returns any integer from lo to hi. The bias is below hi-lo in 2^64.
func (t *thread) draw(lo, hi int64) int64 {
	random := t.random.Uint64()
	if count := uint64(hi-lo) + 1; count != 0 {
		random, _ = bits.Mul64(random, count)
	}
	return lo + int64(random)
}

// perform runs, on one state, an instruction that neither interpreter has a quicker way for.
//
//go:norace
func (t *thread) perform(in *instr, state int) error {
	a := *in.a.of(state)
	if in.field != nil {
		return t.synchronize(in, state, a)
	}
	switch in.op {
	case ir.Random:
		b := *in.b.of(state)
		if a > b {
			return t.failure(in, ir.EmptyRange(a, b))
		}
		*in.d.of(state) = t.draw(a, b)
	case ir.Fence:
		fence(&t.fenced)
	case ir.Yield:
		runtime.Gosched()
	case ir.Spin:
		return t.spin(in, a)
	case ir.Sleep:
		return t.sleep(in, time.Duration(a))
	case ir.Call:
		return t.callNative(in, state)
	default:
		return t.failure(in, in.source.Failure(t.arguments(in, state)))
	}
	return nil
}

// synchronize acts on a lock or a channel. It also reports any index that is out of range.
//
//go:norace
func (t *thread) synchronize(in *instr, state int, a int64) error {
	index := *in.index.of(state)
	if !in.has(index) {
		return t.failure(in, in.field.BadIndex(index))
	}
	cell := in.place.cell(index, state)
	v, ok, how := attempt(in.op, in.field.Kind, cell, a, 0)
	if how == mustWait {
		if t.divided {
			return errBusy
		}
		if v, ok, how = t.block(in, cell, a); how == mustWait {
			return errSignalled
		}
	}
	if how == misused {
		return t.failure(in, in.field.Misuse(in.op, index))
	}
	if in.ok.at != nil {
		*in.ok.of(state) = ir.Bit(ok)
	}
	if in.op.HasDst() {
		*in.d.of(state) = v
	}
	return nil
}

// block waits for a lock or a channel. It returns mustWait if a signal ends the call.
func (t *thread) block(in *instr, cell unsafe.Pointer, a int64) (v int64, ok bool, how verdict) {
	t.show(in, cell)
	defer t.show(nil, nil)
	switch {
	case in.field.Kind == ir.Chan && t.signal.Aborted():
		return 0, false, mustWait
	case in.op == ir.Send:
		return 0, false, (*channel)(cell).send(a, t.wake)
	case in.op == ir.Recv:
		return (*channel)(cell).receive(t.wake)
	default:
		awaitLock(in.op, in.field.Kind, cell)
		if t.signal.Aborted() { // the lock was pried open, and the next waiter needs that too
			pry(in.field.Kind, cell)
			return 0, false, mustWait
		}
		return 0, false, succeeded
	}
}

func (t *thread) spin(in *instr, turns int64) error {
	const most = 1 << 20
	for ; turns > most; turns -= most {
		cpu.Idle(most)
		if err := t.breathe(in); err != nil {
			return err
		}
	}
	cpu.Idle(int(turns))
	return nil
}

//go:norace
func (t *thread) sleep(in *instr, d time.Duration) error {
	t.show(in, nil)
	t.waited++
	if t.timer == nil {
		t.timer = time.NewTimer(d)
	}
	for t.timer.Reset(d); !t.signal.Aborted(); {
		select {
		case <-t.timer.C:
			return nil
		case <-t.wake:
		}
	}
	return errSignalled
}

//go:norace
func (t *thread) arguments(in *instr, state int) []int64 {
	t.args = t.args[:0]
	for i := range in.args {
		t.args = append(t.args, *in.args[i].of(state))
	}
	return t.args
}

//go:norace
func (t *thread) callNative(in *instr, state int) error {
	t.show(in, nil)
	native := &t.program.Natives[in.source.Target]
	v, err := native.Invoke(t.arguments(in, state)...)
	if err != nil {
		return t.failure(in, err)
	}
	*in.d.of(state) = v
	return nil
}
