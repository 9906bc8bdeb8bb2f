package vm

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// Go ends the whole process when a free lock is unlocked, so each lock begins
// with a count of its holders, which an unlock must win first: ir.Locked, or the
// number of readers.
type (
	mutex struct {
		holders int32
		sync.Mutex
	}
	rwMutex struct {
		holders int32
		sync.RWMutex
	}
)

//go:norace
func holders(lock unsafe.Pointer) int32 { return *(*int32)(lock) }

// turn changes a lock's count of holders, if it is as expected.
func turn(lock unsafe.Pointer, from, to int32) bool {
	return atomic.CompareAndSwapInt32((*int32)(lock), from, to)
}

// quickLock performs Lock, RLock, Unlock or RUnlock, unless that would wait or
// be a misuse. It performs no other operation.
func quickLock(op ir.Op, kind ir.Kind, lock unsafe.Pointer) bool {
	if kind == bare {
		return (*bareLock)(lock).try(op)
	}
	switch op {
	case ir.Lock:
		return tryLock(kind, lock)
	case ir.Unlock:
		return unlock(kind, lock)
	case ir.RLock:
		return (*rwMutex)(lock).tryRLock()
	default:
		return op == ir.RUnlock && (*rwMutex)(lock).rUnlock()
	}
}

//go:norace
func tryLock(kind ir.Kind, lock unsafe.Pointer) bool {
	if kind == bare {
		return turn(lock, 0, ir.Locked)
	}
	if kind == ir.Mutex && (*mutex)(lock).TryLock() || kind == ir.RWMutex && (*rwMutex)(lock).TryLock() {
		*(*int32)(lock) = ir.Locked
		return true
	}
	return false
}

// awaitLock blocks in Lock or RLock.
//
//go:norace
func awaitLock(op ir.Op, kind ir.Kind, lock unsafe.Pointer) {
	switch {
	case op == ir.RLock:
		(*rwMutex)(lock).RLock()
		atomic.AddInt32((*int32)(lock), 1)
		return
	case kind == ir.Mutex:
		(*mutex)(lock).Lock()
	default:
		(*rwMutex)(lock).Lock()
	}
	*(*int32)(lock) = ir.Locked
}

func unlock(kind ir.Kind, lock unsafe.Pointer) bool {
	if !turn(lock, ir.Locked, 0) {
		return false
	}
	if kind == ir.Mutex {
		(*mutex)(lock).Unlock()
	} else {
		(*rwMutex)(lock).Unlock()
	}
	return true
}

func (l *rwMutex) tryRLock() bool {
	return l.TryRLock() && atomic.AddInt32(&l.holders, 1) > 0
}

func (l *rwMutex) rUnlock() bool {
	if !addReader(&l.holders, -1) {
		return false
	}
	l.RUnlock()
	return true
}

// addReader changes a lock's count of readers, unless a writer holds it or that would go below none.
func addReader(holders *int32, change int32) bool {
	for {
		readers := atomic.LoadInt32(holders)
		if readers < 0 || readers+change < 0 {
			return false
		}
		if atomic.CompareAndSwapInt32(holders, readers, readers+change) {
			return true
		}
	}
}

// bare is the kind of both Mutex and RWMutex fields where threads share workers.
const bare = ir.Chan + 1

// A bareLock is what Go's locks come to where nobody ever sleeps on them, and
// a thread that is refused comes back to try again.
type bareLock struct {
	holders int32
	wanted  atomic.Int32 // a writer waits for the readers, and so keeps new ones out
}

func (l *bareLock) try(op ir.Op) bool {
	switch op {
	case ir.Lock:
		locked := turn(unsafe.Pointer(l), 0, ir.Locked)
		if wanted := l.wanted.Load() != 0; locked && wanted {
			l.wanted.Store(0)
		} else if !locked && !wanted && atomic.LoadInt32(&l.holders) > 0 {
			l.wanted.Store(1)
		}
		return locked
	case ir.Unlock:
		return turn(unsafe.Pointer(l), ir.Locked, 0)
	case ir.RLock:
		return l.wanted.Load() == 0 && addReader(&l.holders, 1)
	default:
		return addReader(&l.holders, -1)
	}
}

// take gives a free lock so many holders.
func take(kind ir.Kind, lock unsafe.Pointer, holders int64) {
	if holders == ir.Locked {
		tryLock(kind, lock)
	}
	for range holders {
		quickLock(ir.RLock, kind, lock)
	}
}

// pry releases a lock on behalf of whoever holds it.
func pry(kind ir.Kind, lock unsafe.Pointer) {
	for more := !unlock(kind, lock) && kind == ir.RWMutex; more; {
		more = (*rwMutex)(lock).rUnlock()
	}
}
