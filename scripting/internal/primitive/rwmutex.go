package primitive

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// rwMutex is lab.rwmutex, a sync.RWMutex. As in Go, a waiting writer keeps new readers out.
var rwMutex = Primitive{
	Name: "rwmutex",
	Methods: slices.Concat(mutex.Methods, []Method{
		{Name: "rlock", Op: ir.RLock, Does: "read-locks {cell}", Awaits: "waits to read-lock {cell}", Usual: []int64{0, oneReader}},
		{
			Name: "runlock", Op: ir.RUnlock, Does: "read-unlocks {cell}",
			Misuse: "runlock of {cell}, which is not locked for reading", Usual: []int64{oneReader, 2 * oneReader},
		},
	}),
	Step:        stepRWMutex,
	MayOnlyRead: isTryLock,
	Runtime:     rwMutexRuntime{},
	Pollable:    true,
}

// In Go a writer first takes an inner mutex, which keeps other writers out. Then
// it announces itself, which keeps new readers out, and waits for those inside to
// leave. Unlock lets readers in before it frees the inner mutex.

// The parts that this lock's word has beyond a mutex's.
const (
	announced = 1 << 1 // a writer waits for the readers to leave
	oneReader = 1 << 2
	innerOnly = 1 << 39 // a thread has the inner mutex, but is neither announced nor the holder

	readerBits = innerOnly - oneReader
	innerBits  = locked | announced | innerOnly // any of these means that the inner mutex is taken
)

// The phases of a writer's calls, beyond queued.
const (
	hasInner   Phase = 2 // the call has the inner mutex
	sawReaders Phase = 3 // a TryLock has failed, and has yet to free the inner mutex
)

func stepRWMutex(v View) Move {
	switch v.Op {
	case ir.RLock:
		if v.Word&(locked|announced) != 0 {
			return Move{Kind: Blocks}
		}
		return Move{Kind: Completes, Word: v.Word + oneReader, Acquires: mainClock}
	case ir.RUnlock:
		if v.Word&readerBits == 0 {
			return Move{Kind: Fails}
		}
		return Move{Kind: Completes, Word: v.Word - oneReader, Releases: readersClock}
	case ir.Lock:
		return stepWriteLock(v)
	case ir.TryLock:
		return stepTryWriteLock(v)
	case ir.Unlock:
		return stepWriteUnlock(v)
	default:
		panic(unknown(v.Op))
	}
}

func stepWriteLock(v View) Move {
	if v.Used.Has(ir.TryLock) && v.Phase != hasInner {
		if v.Word&innerBits != 0 {
			return joinQueue(v)
		}
		return Move{Kind: Continues, Phase: hasInner, Word: leaveQueue(v) | innerOnly, Says: "begins to lock {cell}"}
	}
	// Without the inner mutex, one writer may announce itself and another take the
	// lock. That gives no new result, since the other could have been the first.
	rest := v.Word &^ innerBits
	switch {
	case v.Word&locked != 0:
		return Move{Kind: Blocks}
	case v.Word&readerBits == 0:
		return Move{Kind: Completes, Word: rest | locked, Acquires: mainClock | readersClock}
	case v.Word&announced == 0:
		return Move{Kind: Continues, Phase: v.Phase, Word: rest | announced, Says: "waits for the readers of {cell}, and keeps new ones out"}
	default:
		return Move{Kind: Blocks}
	}
}

func stepTryWriteLock(v View) Move {
	hasReaders := v.Word&readerBits != 0
	switch {
	case v.Phase == sawReaders:
		return Move{Kind: Completes, Word: v.Word &^ innerOnly, Says: "gives up on {cell}"}
	case v.Phase == hasInner && hasReaders:
		return Move{Kind: Continues, Phase: sawReaders, Word: v.Word, Says: "finds readers in {cell}"}
	case v.Phase == hasInner:
		return Move{Kind: Completes, Word: v.Word&^innerOnly | locked, Result: 1, Acquires: mainClock | readersClock}
	case v.Word&innerOnly != 0:
		return Move{Kind: Blocks, GivesUp: tryLockInterrupted}
	case v.Word&innerBits != 0:
		return Move{Kind: Blocks, GivesUp: "finds {cell} locked"}
	case v.Used.Has(ir.TryLock):
		return yieldToWaiters(v, Move{Kind: Continues, Phase: hasInner, Word: v.Word | innerOnly, Says: "begins to try {cell}"})
	case hasReaders: // Go has taken and freed the inner mutex by now, so this is a barrier
		return Move{Kind: Completes, Word: v.Word, Says: "finds readers in {cell}"}
	default:
		return Move{Kind: Completes, Word: v.Word | locked, Result: 1, Acquires: mainClock | readersClock}
	}
}

func stepWriteUnlock(v View) Move {
	switch {
	case v.Phase == hasInner:
		return Move{Kind: Completes, Word: v.Word &^ innerOnly}
	case v.Word&locked == 0:
		return Move{Kind: Fails}
	case v.Used.Has(ir.TryLock):
		return Move{
			Kind: Continues, Phase: hasInner, Word: v.Word&^locked | innerOnly, Releases: mainClock,
			Says: "begins to unlock {cell}, and lets readers in",
		}
	default:
		return Move{Kind: Completes, Word: v.Word &^ locked, Releases: mainClock}
	}
}

// A GoRWMutex is the cell of a read-write lock. It counts its holders for the
// reason that a [GoMutex] has its flag.
type GoRWMutex struct {
	holders int32 // the number of readers, or writerHolds
	sync.RWMutex
}

const writerHolds = -1

type rwMutexRuntime struct{}

func (rwMutexRuntime) Layout(*ir.Field) Layout {
	return Layout{Size: sizeInWords(unsafe.Sizeof(GoRWMutex{}))}
}

//go:norace
func (rwMutexRuntime) Reset(cell unsafe.Pointer, _ *ir.Field, word int64, _ []int64) {
	l := (*GoRWMutex)(cell)
	*l = GoRWMutex{}
	if word == locked {
		l.tryLock()
	}
	for range word / oneReader {
		l.tryRLock()
	}
}

func (rwMutexRuntime) Save(cell unsafe.Pointer, _ *ir.Field) (word int64, queued []int64) {
	holders := (*GoRWMutex)(cell).holders
	if holders == writerHolds {
		return locked, nil
	}
	return int64(holders) * oneReader, nil
}

func (rwMutexRuntime) Try(op ir.Op, cell unsafe.Pointer, _ int64) (v int64, ok bool, status Status) {
	l := (*GoRWMutex)(cell)
	switch op {
	case ir.Lock:
		return 0, false, doneOr(l.tryLock(), MustWait)
	case ir.TryLock:
		return ir.Bit(l.tryLock()), false, Done
	case ir.RLock:
		return 0, false, doneOr(l.tryRLock(), MustWait)
	case ir.Unlock, ir.RUnlock:
		return 0, false, doneOr(l.unlock(op), Misused)
	default:
		panic(unknown(op))
	}
}

func (rwMutexRuntime) Wait(op ir.Op, cell unsafe.Pointer, _ int64, _ <-chan struct{}) (v int64, ok bool, status Status) {
	l := (*GoRWMutex)(cell)
	if op == ir.RLock {
		l.RLock()
	} else {
		l.Lock()
	}
	l.CountHolder(op)
	return 0, false, Done
}

func (rwMutexRuntime) Unblock(cell unsafe.Pointer) {
	l := (*GoRWMutex)(cell)
	for _, op := range []ir.Op{ir.Unlock, ir.RUnlock} {
		for l.uncount(op) {
			l.release(op)
		}
	}
}

//go:norace
func (rwMutexRuntime) Blocks(_ ir.Op, cell unsafe.Pointer) bool {
	return (*GoRWMutex)(cell).holders != 0
}

// CountHolder notes that the caller has taken the lock, by a Lock or an RLock.
//
//go:norace
func (l *GoRWMutex) CountHolder(op ir.Op) {
	if op == ir.RLock {
		atomic.AddInt32(&l.holders, 1)
	} else {
		l.holders = writerHolds
	}
}

func (l *GoRWMutex) tryLock() bool {
	if !l.TryLock() {
		return false
	}
	l.CountHolder(ir.Lock)
	return true
}

func (l *GoRWMutex) tryRLock() bool {
	if !l.TryRLock() {
		return false
	}
	l.CountHolder(ir.RLock)
	return true
}

// uncount takes a holder for an Unlock or an RUnlock off the count, if that shows one.
func (l *GoRWMutex) uncount(op ir.Op) bool {
	if op == ir.Unlock {
		return atomic.CompareAndSwapInt32(&l.holders, writerHolds, 0)
	}
	for {
		readers := atomic.LoadInt32(&l.holders)
		if readers <= 0 {
			return false
		}
		if atomic.CompareAndSwapInt32(&l.holders, readers, readers-1) {
			return true
		}
	}
}

func (l *GoRWMutex) release(op ir.Op) {
	if op == ir.Unlock {
		l.Unlock()
	} else {
		l.RUnlock()
	}
}

// unlock performs an Unlock or an RUnlock, and reports whether the lock was held in that way.
func (l *GoRWMutex) unlock(op ir.Op) bool {
	if !l.claimUnlock(op) {
		return false
	}
	l.release(op)
	return true
}

// claimUnlock reports whether the lock is held in the way that an operation needs, and then the
// caller must release it. As with a GoMutex, a count of 0 does not prove that it is free.
func (l *GoRWMutex) claimUnlock(op ir.Op) bool {
	for !l.uncount(op) {
		holders := atomic.LoadInt32(&l.holders)
		heldOtherwise := op == ir.Unlock && holders > 0 || op == ir.RUnlock && holders == writerHolds
		if heldOtherwise {
			return false
		}
		if l.TryLock() {
			l.Unlock()
			return false
		}
		runtime.Gosched()
	}
	return true
}
