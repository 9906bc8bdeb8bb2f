package primitive

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// cond is lab.cond, a sync.Cond. As in Go, a signal wakes the thread that has waited
// longest, and nothing else ends a wait.
//
// A wait compiles to the four steps that Go takes: CondEnter, Unlock, CondWait and
// Lock. So no instruction has two cells, and the lock's steps are its own.
var cond = Primitive{
	Name: "cond",
	Methods: []Method{
		{Name: "wait", Op: ir.CondWait, Args: 1, Params: "mutex", Does: "wakes from {cell}", Awaits: "waits for a signal on {cell}"},
		{Name: "signal", Op: ir.Signal, Does: "signals {cell}", Awaits: "is about to signal {cell}"},
		{Name: "broadcast", Op: ir.Broadcast, Does: "broadcasts on {cell}", Awaits: "is about to broadcast on {cell}"},
	},
	Unnamed:     []Method{{Op: ir.CondEnter, Does: "begins to wait on {cell}", Awaits: "is about to wait on {cell}"}},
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

// A GoCond is the cell of a condition.
//
// A sync.Cond joins the waiters and parks in one call, but a script's thread unlocks
// its mutex between the two. A signal in that gap would be lost. So CondEnter shuts
// a gate, which keeps out signals and other waiters, and sync.Cond opens it when it
// has taken the thread's ticket. No thread blocks while it has the gate shut.
type GoCond struct {
	cond sync.Cond
	gate gate
}

// A gate is the sync.Locker of a GoCond. A thread that wakes does not need it again.
type gate struct{ shut atomic.Bool }

func (g *gate) Unlock() { g.shut.Store(false) }
func (g *gate) Lock()   {}

// TrySignal signals, unless a thread is just beginning to wait.
func (c *GoCond) TrySignal() bool {
	if c.gate.shut.Load() {
		return false
	}
	c.cond.Signal()
	return true
}

// TryBroadcast broadcasts, unless a thread is just beginning to wait.
func (c *GoCond) TryBroadcast() bool {
	if c.gate.shut.Load() {
		return false
	}
	c.cond.Broadcast()
	return true
}

type condRuntime struct{}

func (condRuntime) Layout(*ir.Field) Layout { return layoutWithPointers[GoCond](0) }

// Reset has no state to give, since a condition has none while no thread waits.
//
//go:norace
func (condRuntime) Reset(cell unsafe.Pointer, _ *ir.Field, _ int64, _ []int64) {
	c := (*GoCond)(cell)
	if c.cond.L == nil {
		c.cond.L = &c.gate
	}
}

func (condRuntime) Save(unsafe.Pointer, *ir.Field) (word int64, queued []int64) { return 0, nil }

func (condRuntime) Try(op ir.Op, cell unsafe.Pointer, _ int64) (v int64, ok bool, status Status) {
	c := (*GoCond)(cell)
	switch op {
	case ir.CondEnter:
		return 0, false, doneOr(c.gate.shut.CompareAndSwap(false, true), MustWait)
	case ir.CondWait:
		return 0, false, MustWait
	case ir.Signal:
		return 0, false, doneOr(c.TrySignal(), MustWait)
	case ir.Broadcast:
		return 0, false, doneOr(c.TryBroadcast(), MustWait)
	default:
		panic(unknown(op))
	}
}

// The gate is shut for no longer than an unlock takes, unless its thread loses its
// CPU. So a thread tries it this often before it gives way.
const triesAtGate = 200

func (r condRuntime) Wait(op ir.Op, cell unsafe.Pointer, _ int64, halt <-chan struct{}) (v int64, ok bool, status Status) {
	if op == ir.CondWait {
		(*GoCond)(cell).cond.Wait()
		return 0, false, Done
	}
	for len(halt) == 0 {
		for range triesAtGate {
			_, _, status = r.Try(op, cell, 0)
			if status == Done {
				return 0, false, Done
			}
		}
		runtime.Gosched()
	}
	return 0, false, MustWait
}

func (condRuntime) Unblock(cell unsafe.Pointer) { (*GoCond)(cell).cond.Broadcast() }

// Blocks cannot tell whether a waiting thread has been woken already.
func (condRuntime) Blocks(op ir.Op, _ unsafe.Pointer) bool { return op == ir.CondWait }
