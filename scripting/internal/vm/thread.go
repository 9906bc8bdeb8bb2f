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
	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A thread runs one copy of an actor, or the outcome function.
type thread struct {
	_ cpu.Pad

	*runner
	code          []instr
	firstBundle   *bundle    // of scalar code
	onlyIncrement *increment // if scalar code is nothing else
	onlyMoves     []instr    // if column code is nothing but plain loads and stores of fixed cells
	spans         spanQueue
	guardedCalls  guardedCalls
	places        [engine.MaxRoundWidth]place // in each state of a column that runs in rounds
	prefetched    []unsafe.Pointer            // some columns that it is to find in its cache

	lastCall  uint64 // what calls will be when scalar code has made all that it was asked for
	stepsLeft int32  // until scalar code checks for a signal

	random    rand.PCG      // for lab.random alone, so that a seed repeats its values
	interrupt chan struct{} // the run has stopped
	timer     *time.Timer
	args      []int64      // scratch
	fenceWord atomic.Int64 // see fence
	sink      int64        // keeps the compiler from removing the loads of a prefetch

	// What the watchdog sees. These are plain words, because an atomic store would
	// be a fence, and hide the reorderings that a run looks for.
	calls   uint64         // grows as calls end
	begun   int            // how many cycles it has begun; always 0 in throughput mode
	state   int            // the oldest that it has not finished, or idle
	at      *instr         // where it last waited or looped, or nil
	cell    unsafe.Pointer // the lock or channel that it waits for there, or nil
	inside  position       // stands for at and cell, unless it is nowhere
	spins   uint64         // how often it has been seen going round a wait loop
	retries uint64         // how often in a row it has been seen polling a lock, with no step between

	performed uint64 // grows whenever a span gets past a lock, among other instructions
	lastSeen  polling

	_ cpu.Pad
}

// idle is the state of a thread that is in no call.
const idle = math.MaxInt

// stepsPerCheck is how many jumps back a thread takes between checks for a signal.
// That is some tens of microseconds of a short loop, so checks cost nothing to speak of.
const stepsPerCheck = 8192

var (
	errAborted = errors.New("the run has stopped")
	errBusy    = errors.New("the lock is held")
)

// publish tells the watchdog where the thread is.
//
//go:norace
func (t *thread) publish(at *instr, cell unsafe.Pointer) { t.at, t.cell = at, cell }

// fence is a full memory barrier, given a word that no other thread uses. Go has
// none as such. On x86 the atomic add is one; on arm64 it takes the load as well.
func fence(private *atomic.Int64) {
	private.Add(1)
	private.Load()
}

// checkSignal is called now and then from a long loop. It returns an error if the run has stopped.
func (t *thread) checkSignal(in *instr) error {
	t.publish(in, nil)
	if t.signal.Aborted() {
		return errAborted
	}
	if in.waits {
		t.giveWay()
	}
	return nil
}

// spinsPerSystemYield is how seldom a waiting thread makes the system call that gives up its CPU.
const spinsPerSystemYield = 16

// giveWay lets the thread that this one waits for run, whether that lacks a
// processor of Go's or has been put on this CPU by the system.
//
//go:norace
func (t *thread) giveWay() {
	runtime.Gosched()
	t.spins++
	if t.spins%spinsPerSystemYield == 0 {
		cpu.Yield()
	}
}

// failure returns the error that fails the run at an instruction.
func (t *thread) failure(in *instr, err error) error {
	if t.signal.Aborted() { // Interrupt may have taken its locks away, so this is no fault of the script's
		return errAborted
	}
	return fmt.Errorf("%s: %w", t.placeOf(in), err)
}

// perform runs, on one state, an instruction that neither interpreter has a quicker way for.
//
//go:norace
func (t *thread) perform(in *instr, state int) error {
	if in.selection != nil {
		return t.choose(in, state)
	}
	if in.unlock != nil {
		return t.waitOnCondition(in, state)
	}
	if in.layout.field != nil {
		return t.synchronize(in, state)
	}
	a := *in.a.of(state)
	switch in.op {
	case ir.Random:
		b := *in.b.of(state)
		if a > b {
			return t.failure(in, ir.EmptyRange(a, b))
		}
		*in.d.of(state) = t.draw(a, b)
	case ir.Fence:
		fence(&t.fenceWord)
	case ir.Yield:
		runtime.Gosched()
	case ir.Spin:
		return t.spin(in, a)
	case ir.Sleep:
		return t.sleep(in, time.Duration(a))
	case ir.Call:
		return t.callNative(in, state)
	case ir.Fail:
		return t.failure(in, in.source.Failure(t.arguments(in, state)))
	default:
		panic(fmt.Sprintf("vm: unknown operation %d", in.op))
	}
	return nil
}

// synchronize acts on a lock or a channel, and waits if it must and may. An access
// to a value comes here only if its index is out of range, or if it is one for [exchange].
//
//go:norace
func (t *thread) synchronize(in *instr, state int) error {
	index := *in.index.of(state)
	if !in.inRange(index) {
		return t.failure(in, in.layout.field.BadIndex(index))
	}
	cell := in.layout.cell(index, state)
	if in.layout.field.Kind.HoldsValue() {
		*in.d.of(state) = exchange(in.op, (*int64)(cell), *in.a.of(state), *in.b.of(state))
		return nil
	}
	status := in.trySync(cell, state)
	if status == primitive.MustWait {
		if t.strategy == sharedColumns {
			return errBusy
		}
		status = t.block(in, cell, state)
	}
	switch status {
	case primitive.Done:
		return nil
	case primitive.Misused:
		return t.failure(in, primitive.Misuse(in.layout.field, in.source.Op, index, *in.a.of(state)))
	default:
		return errAborted
	}
}

// trySync performs a lock or channel instruction on a cell, unless it would have to wait.
//
//go:norace
func (in *instr) trySync(cell unsafe.Pointer, state int) primitive.Status {
	v, ok, status := in.layout.try(in.source.Op, cell, *in.a.of(state))
	if status == primitive.Done {
		in.setResults(state, v, ok)
	}
	return status
}

//go:norace
func (in *instr) setResults(state int, v int64, ok bool) {
	if in.source.Op.HasDst() {
		*in.d.of(state) = v
	}
	if in.source.Op.HasOK() {
		*in.ok.of(state) = ir.Bit(ok)
	}
}

// block waits for a lock or a channel. It returns MustWait if the run stops first.
//
//go:norace
func (t *thread) block(in *instr, cell unsafe.Pointer, state int) primitive.Status {
	t.publish(in, cell)
	v, ok, status := in.layout.primitive.Runtime.Wait(in.source.Op, cell, *in.a.of(state), t.interrupt)
	t.publish(nil, nil)
	if t.signal.Aborted() { // Interrupt may have let this thread in, and the next waiter needs the same
		in.layout.primitive.Runtime.Unblock(cell)
		return primitive.MustWait
	}
	in.setResults(state, v, ok)
	return status
}

// draw returns any integer from lo to hi, by Lemire's multiplication. It rejects
// no draw, which leaves a bias below (hi-lo) in 2^64.
func (t *thread) draw(lo, hi int64) int64 {
	random := t.random.Uint64()
	if count := uint64(hi-lo) + 1; count != 0 { // 0 stands for all 2^64 values
		random, _ = bits.Mul64(random, count)
	}
	return lo + int64(random)
}

// spin is lab.spin.
func (t *thread) spin(in *instr, turns int64) error {
	const turnsPerCheck = 1 << 20 // under a millisecond
	for ; turns > turnsPerCheck; turns -= turnsPerCheck {
		cpu.Idle(turnsPerCheck)
		if err := t.checkSignal(in); err != nil {
			return err
		}
	}
	cpu.Idle(int(turns))
	return nil
}

// sleep is lab.sleep.
//
//go:norace
func (t *thread) sleep(in *instr, d time.Duration) error {
	t.publish(in, nil)
	select {
	case <-t.startTimer(d):
		return nil
	case <-t.interrupt:
		return errAborted
	}
}

// startTimer returns a channel that is ready after a while. To the watchdog that is a turn of a wait loop.
//
//go:norace
func (t *thread) startTimer(d time.Duration) <-chan time.Time {
	t.spins++
	if t.timer == nil {
		t.timer = time.NewTimer(d)
	}
	t.timer.Reset(d)
	return t.timer.C
}

// arguments returns the values of an instruction's Args, which last until the next call.
//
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
	t.publish(in, nil)
	native := &t.program.Natives[in.source.Target]
	v, err := native.Invoke(t.arguments(in, state)...)
	if err != nil {
		return t.failure(in, err)
	}
	*in.d.of(state) = v
	return nil
}
