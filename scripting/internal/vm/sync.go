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

// A bareMutex is that count alone. It is what a Go mutex comes to where it is
// only ever tried, as when threads share workers, in half the cache lines.
const bareMutex = ir.Chan + 1

//go:norace
func holders(lock unsafe.Pointer) int32 { return *(*int32)(lock) }

// turn changes a lock's count of holders, if it is as expected.
func turn(lock unsafe.Pointer, from, to int32) bool {
	return atomic.CompareAndSwapInt32((*int32)(lock), from, to)
}

// A verdict says how an attempt went.
type verdict uint8

const (
	succeeded verdict = iota
	mustWait
	misused
)

func succeededOr(ok bool, otherwise verdict) verdict {
	if ok {
		return succeeded
	}
	return otherwise
}

// attempt performs an operation from FetchAdd to Close without waiting, and returns its Dst and OK.
func attempt(op ir.Op, kind ir.Kind, cell unsafe.Pointer, a, b int64) (v int64, ok bool, how verdict) {
	switch op {
	case ir.FetchAdd:
		v = atomic.AddInt64((*int64)(cell), a)
	case ir.Swap:
		v = atomic.SwapInt64((*int64)(cell), a)
	case ir.CAS:
		v = ir.Bit(atomic.CompareAndSwapInt64((*int64)(cell), a, b))
	case ir.Lock, ir.RLock:
		how = succeededOr(quickLock(op, kind, cell), mustWait)
	case ir.TryLock:
		v = ir.Bit(tryLock(kind, cell))
	case ir.Unlock, ir.RUnlock:
		how = succeededOr(quickLock(op, kind, cell), misused)
	case ir.Send:
		how = (*channel)(cell).send(a, nil)
	case ir.TrySend:
		if how = (*channel)(cell).send(a, nil); how != misused {
			v, how = ir.Bit(how == succeeded), succeeded
		}
	case ir.Recv:
		return (*channel)(cell).receive(nil)
	case ir.TryRecv:
		v, ok, _ = (*channel)(cell).receive(nil)
	default:
		how = succeededOr((*channel)(cell).close(), misused)
	}
	return v, ok, how
}

// quickLock performs Lock, RLock, Unlock or RUnlock, unless that would wait or
// be a misuse. It performs no other operation.
func quickLock(op ir.Op, kind ir.Kind, lock unsafe.Pointer) bool {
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
	if kind == bareMutex {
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
	} else if kind == ir.RWMutex {
		(*rwMutex)(lock).Unlock()
	}
	return true
}

func (l *rwMutex) tryRLock() bool {
	return l.TryRLock() && atomic.AddInt32(&l.holders, 1) > 0
}

func (l *rwMutex) rUnlock() bool {
	for {
		readers := atomic.LoadInt32(&l.holders)
		if readers <= 0 {
			return false
		}
		if atomic.CompareAndSwapInt32(&l.holders, readers, readers-1) {
			l.RUnlock()
			return true
		}
	}
}

// take gives a free lock so many holders.
func take(kind ir.Kind, lock unsafe.Pointer, holders int64) {
	if holders == ir.Locked {
		tryLock(kind, lock)
	}
	for range holders {
		(*rwMutex)(lock).tryRLock()
	}
}

// pry releases a lock on behalf of whoever holds it.
func pry(kind ir.Kind, lock unsafe.Pointer) {
	for more := !unlock(kind, lock) && kind == ir.RWMutex; more; {
		more = (*rwMutex)(lock).rUnlock()
	}
}

type channel struct {
	c      chan int64
	closed atomic.Bool
}

// send waits for room until wake is ready, or not at all if wake is nil.
func (c *channel) send(v int64, wake <-chan struct{}) (how verdict) {
	defer func() {
		if recover() != nil { // it is closed, perhaps only since the send began
			how = misused
		}
	}()
	if wake == nil {
		select {
		case c.c <- v:
			return succeeded
		default:
			return mustWait
		}
	}
	select {
	case c.c <- v:
		return succeeded
	case <-wake:
		return mustWait
	}
}

// receive waits for a value until wake is ready, or not at all if wake is nil.
func (c *channel) receive(wake <-chan struct{}) (v int64, ok bool, how verdict) {
	if wake == nil {
		select {
		case v, ok = <-c.c:
			return v, ok, succeeded
		default:
			return 0, false, mustWait
		}
	}
	select {
	case v, ok = <-c.c:
		return v, ok, succeeded
	case <-wake:
		return 0, false, mustWait
	}
}

func (c *channel) close() bool {
	if c.closed.Swap(true) {
		return false
	}
	close(c.c)
	return true
}

func (c *channel) drain() (queued []int64) {
	for len(c.c) > 0 {
		queued = append(queued, <-c.c)
	}
	return queued
}

func (c *channel) reset(capacity int, queued []int64, closed bool) {
	if c.c == nil || c.closed.Swap(false) {
		c.c = make(chan int64, capacity)
	}
	for len(c.c) > 0 {
		<-c.c
	}
	for _, v := range queued {
		c.c <- v
	}
	if closed {
		c.close()
	}
}
