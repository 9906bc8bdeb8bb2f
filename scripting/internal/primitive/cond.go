package primitive

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// cond is lab.cond, a sync.Cond. As in Go, a signal wakes the thread that has waited
// longest, and nothing else ends a wait.
//
// A wait compiles to the four steps that Go takes: CondEnter, Unlock, CondWait and
// Lock. So in the model no step has two cells, and the lock's steps are its own.
var cond = Primitive{
	Name: "cond",
	Methods: []Method{
		{Name: "wait", Op: ir.CondWait, Args: 1, Params: "mutex", Does: "wakes from {cell}", Awaits: "waits for a signal on {cell}"},
		{Name: "signal", Op: ir.Signal, Does: "signals {cell}"},
		{Name: "broadcast", Op: ir.Broadcast, Does: "broadcasts on {cell}"},
	},
	Unnamed:     []Method{{Op: ir.CondEnter, Does: "begins to wait on {cell}"}},
	Step:        stepCond,
	SeesQueue:   true,
	MayOnlyRead: func(op ir.Op, _ ir.OpSet, _ bool) bool { return op == ir.Signal || op == ir.Broadcast },
	Runtime:     condRuntime{},
}

// The queue has a ticket for each thread in a wait, oldest first, and the word says
// how many of those have been woken. A ticket is the least number that is not in use.
// So it names no thread, and waits in a loop come back to the same states.
func stepCond(v View) Move {
	woken := int(v.Word)
	switch v.Op {
	case ir.CondEnter:
		var ticket int64
		for slices.Contains(v.Queue, ticket) {
			ticket++
		}
		return Move{Kind: Enqueues, Word: v.Word, Item: ticket, Result: ticket}
	case ir.CondWait:
		position := slices.Index(v.Queue[:woken], v.A)
		if position < 0 {
			return Move{Kind: Blocks}
		}
		return Move{Kind: Dequeues, Word: v.Word - 1, Item: int64(position), Acquires: clockOfTicket(v.A)}
	case ir.Signal:
		return wake(v, v.Queue[woken:min(woken+1, len(v.Queue))], "signals {cell}, but no thread waits")
	case ir.Broadcast:
		return wake(v, v.Queue[woken:], "broadcasts on {cell}, but no thread waits")
	default:
		panic(unknown(v.Op))
	}
}

// wake returns the move that wakes the threads with some tickets. Go only reads if there are none.
func wake(v View, tickets []int64, saysIfNone string) Move {
	if len(tickets) == 0 {
		return Move{Kind: Completes, Word: v.Word, OnlyReads: true, Says: saysIfNone}
	}
	move := Move{Kind: Completes, Word: v.Word + int64(len(tickets))}
	for _, ticket := range tickets {
		move.Releases |= clockOfTicket(ticket)
	}
	return move
}

func clockOfTicket(ticket int64) Clocks { return 1 << (ticket % 64) }

// A GoCond is the cell of a condition. Real threads take the first three steps of a wait in
// one call, since a sync.Cond does.
//
// A sync.Cond has its one lock for good, but a script names a lock in each wait. So the cond's
// Locker is a go-between, which the waiting thread points at its lock just before the call.
type GoCond struct {
	sync.Cond
	locker condLocker
}

type condLocker struct {
	lock sync.Locker
	// The lock itself guards the field above, if all threads wait with the same one. Otherwise inUse does.
	inUse     sync.Mutex
	locksVary bool
}

func (l *condLocker) Unlock() {
	lock := l.lock
	if l.locksVary {
		l.inUse.Unlock()
	}
	lock.Unlock()
}

// Lock does nothing. The wait's own ir.Lock follows, so that a hang report can tell the two apart.
func (l *condLocker) Lock() {}

// UnlockAndWait joins the waiters, unlocks the cell of a Mutex or an RWMutex, and waits to be
// woken. It reports whether the lock was held, and does nothing if not. locksVary says
// that threads may wait on this condition with several locks, and must be the same in every call.
func (c *GoCond) UnlockAndWait(kind ir.Kind, cell unsafe.Pointer, locksVary bool) bool {
	var lock sync.Locker
	switch {
	case kind == ir.Mutex && (*GoMutex)(cell).claimUnlock():
		lock = &(*GoMutex)(cell).Mutex
	case kind == ir.RWMutex && (*GoRWMutex)(cell).claimUnlock(ir.Unlock):
		lock = &(*GoRWMutex)(cell).RWMutex
	default:
		return false
	}
	if locksVary {
		c.locker.inUse.Lock()
		c.locker.locksVary = true
	}
	c.locker.lock = lock
	c.Wait()
	return true
}

type condRuntime struct{}

func (condRuntime) Layout(*ir.Field) Layout { return layoutWithPointers[GoCond](0) }

// Reset has no state to give, since a condition has none while no thread waits.
//
//go:norace
func (condRuntime) Reset(cell unsafe.Pointer, _ *ir.Field, _ int64, _ []int64) {
	if c := (*GoCond)(cell); c.L == nil {
		c.L = &c.locker
	}
}

func (condRuntime) Save(unsafe.Pointer, *ir.Field) (word int64, queued []int64) { return 0, nil }

func (condRuntime) Try(op ir.Op, cell unsafe.Pointer, _ int64) (v int64, ok bool, status Status) {
	switch op {
	case ir.CondWait:
		return 0, false, MustWait
	case ir.Signal:
		(*GoCond)(cell).Signal()
	case ir.Broadcast:
		(*GoCond)(cell).Broadcast()
	default:
		panic(unknown(op))
	}
	return 0, false, Done
}

// Wait is never called: a wait has two cells, and goes through [GoCond.UnlockAndWait].
func (condRuntime) Wait(op ir.Op, _ unsafe.Pointer, _ int64, _ <-chan struct{}) (v int64, ok bool, status Status) {
	panic(unknown(op))
}

func (condRuntime) Unblock(cell unsafe.Pointer) { (*GoCond)(cell).Broadcast() }

// Blocks cannot tell whether the thread has been woken already.
func (condRuntime) Blocks(ir.Op, unsafe.Pointer) bool { return true }
