package primitive

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// mutex is lab.mutex, a sync.Mutex. As in Go, any thread may unlock it.
var mutex = Primitive{
	Name: "mutex",
	Methods: []Method{
		{Name: "lock", Op: ir.Lock, Does: "locks {cell}", Awaits: "waits to lock {cell}", Usual: []int64{0}},
		{Name: "unlock", Op: ir.Unlock, Does: "unlocks {cell}", Misuse: "unlock of {cell}, which is not locked", Usual: []int64{locked}},
		{Name: "trylock", Op: ir.TryLock, Bool: true, Does: "locks {cell}", Usual: []int64{0}},
	},
	Step:        stepMutex,
	MayOnlyRead: isTryLock,
	Runtime:     mutexRuntime{},
	Pollable:    true,
}

// The parts of a lock's word. The usual ones are small, to keep the model's states short.
const (
	locked    = 1 << 0  // one thread holds it alone
	oneWaiter = 1 << 40 // the count of threads in the phase queued
)

// queued is the phase of a call that has had to wait, and is counted in the cell's word.
const queued Phase = 1

// Go's TryLock can fail on a lock that nobody holds, while another thread is
// part-way through a call: an Unlock may be handing the lock to a waiter. No other
// operation can tell. So where some actor calls trylock, the model follows the
// inner steps of Go's locks, and elsewhere it merges them.

const tryLockInterrupted = "cannot lock {cell}, because another thread is part-way through a call on it"

func isTryLock(op ir.Op, _ ir.OpSet, _ bool) bool { return op == ir.TryLock }

func stepMutex(v View) Move {
	held := v.Word&locked != 0
	switch v.Op {
	case ir.Lock:
		if held {
			return joinQueue(v)
		}
		return Move{Kind: Completes, Word: leaveQueue(v) | locked, Acquires: mainClock}
	case ir.TryLock:
		if held {
			return Move{Kind: Blocks, GivesUp: "finds {cell} locked"}
		}
		return yieldToWaiters(v, Move{Kind: Completes, Word: v.Word | locked, Result: 1, Acquires: mainClock})
	case ir.Unlock:
		if !held {
			return Move{Kind: Fails}
		}
		return Move{Kind: Completes, Word: v.Word &^ locked, Releases: mainClock}
	default:
		panic(unknown(v.Op))
	}
}

// joinQueue is the move of a Lock that finds the mutex held.
func joinQueue(v View) Move {
	if v.Phase == queued || !v.Used.Has(ir.TryLock) {
		return Move{Kind: Blocks}
	}
	return Move{Kind: Continues, Phase: queued, Word: v.Word + oneWaiter, Says: "queues for {cell}"}
}

// leaveQueue returns the word without the caller among the waiters.
func leaveQueue(v View) int64 {
	if v.Phase == queued {
		return v.Word - oneWaiter
	}
	return v.Word
}

// yieldToWaiters lets a TryLock of a free mutex fail if threads are queued for it.
func yieldToWaiters(v View, move Move) Move {
	if v.Word >= oneWaiter {
		move.GivesUp = tryLockInterrupted
	}
	return move
}

// A GoMutex is the cell of a mutex.
//
// Go ends the whole process when a free lock is unlocked, and a script's mistake
// must only fail its run. So a thread that has locked sets held, and an unlock must
// win that flag first. Code that is sure to unlock what it locks may skip the flag.
type GoMutex struct {
	held int32
	sync.Mutex
}

type mutexRuntime struct{}

func (mutexRuntime) Layout(*ir.Field) Layout {
	return Layout{Size: sizeInWords(unsafe.Sizeof(GoMutex{}))}
}

//go:norace
func (mutexRuntime) Reset(cell unsafe.Pointer, _ *ir.Field, word int64, _ []int64) {
	m := (*GoMutex)(cell)
	*m = GoMutex{}
	if word == locked {
		m.TryLockAndFlag()
	}
}

func (mutexRuntime) Save(cell unsafe.Pointer, _ *ir.Field) (word int64, queued []int64) {
	return int64((*GoMutex)(cell).held) * locked, nil
}

func (mutexRuntime) Try(op ir.Op, cell unsafe.Pointer, _ int64) (v int64, ok bool, status Status) {
	m := (*GoMutex)(cell)
	switch op {
	case ir.Lock:
		return 0, false, doneOr(m.TryLockAndFlag(), MustWait)
	case ir.TryLock:
		return ir.Bit(m.TryLockAndFlag()), false, Done
	case ir.Unlock:
		return 0, false, doneOr(m.unlock(), Misused)
	default:
		panic(unknown(op))
	}
}

func (mutexRuntime) Wait(_ ir.Op, cell unsafe.Pointer, _ int64, _ <-chan struct{}) (v int64, ok bool, status Status) {
	m := (*GoMutex)(cell)
	m.Lock()
	m.Flag()
	return 0, false, Done
}

func (mutexRuntime) Unblock(cell unsafe.Pointer) { (*GoMutex)(cell).UnlockIfFlagged() }

//go:norace
func (mutexRuntime) Blocks(_ ir.Op, cell unsafe.Pointer) bool { return (*GoMutex)(cell).held != 0 }

// Flag notes that the caller has locked the mutex. It makes a plain store, since
// an atomic one would add half to the cost of a lock.
//
//go:norace
func (m *GoMutex) Flag() { m.held = 1 }

// TryLockAndFlag reports whether it locked the mutex.
func (m *GoMutex) TryLockAndFlag() bool {
	if !m.TryLock() {
		return false
	}
	m.Flag()
	return true
}

// UnlockIfFlagged reports whether the flag was set, and so whether it unlocked the mutex.
func (m *GoMutex) UnlockIfFlagged() bool {
	if !atomic.CompareAndSwapInt32(&m.held, 1, 0) {
		return false
	}
	m.Unlock()
	return true
}

// unlock reports whether the mutex was locked.
func (m *GoMutex) unlock() bool {
	if !m.claimUnlock() {
		return false
	}
	m.Unlock()
	return true
}

// claimUnlock reports whether the mutex is locked, and then the caller must unlock it. A
// clear flag does not settle that, for a thread may have locked it and not yet set the
// flag. Only taking the mutex proves that it was free.
func (m *GoMutex) claimUnlock() bool {
	for !atomic.CompareAndSwapInt32(&m.held, 1, 0) {
		if m.TryLock() {
			m.Unlock()
			return false
		}
		runtime.Gosched()
	}
	return true
}
