package primitive

import (
	"sync/atomic"
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// channel is lab.chan, a Go channel of integers.
var channel = Primitive{
	Name:     "chan",
	Argument: Capacity,
	Methods: []Method{
		{Name: "send", Op: ir.Send, Args: 1, Params: "v", Does: sends, Awaits: "waits to send on {cell}", Misuse: sendsOnClosed},
		{Name: "recv", Op: ir.Recv, Does: receives, Awaits: "waits to receive from {cell}"},
		{Name: "trysend", Op: ir.TrySend, Args: 1, Params: "v", Bool: true, Does: sends, Misuse: sendsOnClosed},
		{Name: "tryrecv", Op: ir.TryRecv, Does: receives},
		{Name: "close", Op: ir.Close, Does: "closes {cell}", Misuse: "close of {cell}, which is already closed"},
	},
	Unnamed:     []Method{{Op: ir.Len, Does: "reads #{cell} = {result}"}},
	Step:        stepChannel,
	MayOnlyRead: channelMayOnlyRead,
	Runtime:     channelRuntime{},
}

const (
	sends         = "sends {a} on {cell}"
	receives      = "receives {result} from {cell}"
	sendsOnClosed = "send on {cell}, which is closed"
)

// closed is a channel's word once it has been closed.
const closed = 1

// Go takes a channel's lock for every operation but three: len, a try that cannot go
// ahead, and a try to receive from a channel that is closed and empty (see the fast
// paths in runtime/chan.go). The VM begins each Recv with a try.
func channelMayOnlyRead(op ir.Op, used ir.OpSet, startsInUse bool) bool {
	mayBeClosed := startsInUse || used.Has(ir.Close)
	return op == ir.Len || op == ir.TrySend || op == ir.TryRecv || op == ir.Recv && mayBeClosed
}

func stepChannel(v View) Move {
	switch v.Op {
	case ir.Send:
		return stepSend(v)
	case ir.TrySend:
		return tryOnce(stepSend(v), "cannot send on {cell} now")
	case ir.Recv:
		move := stepReceive(v)
		if move.Kind == TakesOver { // the sender's HandsOver is the same meeting, so one of them will do
			return Move{Kind: Blocks}
		}
		return move
	case ir.TryRecv:
		return tryOnce(stepReceive(v), "finds nothing in {cell}")
	case ir.Close:
		if v.Word == closed {
			return Move{Kind: Fails}
		}
		return Move{Kind: Completes, Word: closed, Releases: mainClock}
	case ir.Len:
		return Move{Kind: Completes, Word: v.Word, Result: int64(v.Queued), OnlyReads: true}
	default:
		panic(unknown(v.Op))
	}
}

func stepSend(v View) Move {
	switch {
	case v.Word == closed:
		return Move{Kind: Fails}
	case v.Field.Capacity == 0:
		return Move{Kind: HandsOver}
	case v.Queued < v.Field.Capacity:
		return Move{Kind: Enqueues, Item: v.A, Result: 1}
	default:
		return Move{Kind: Blocks}
	}
}

func stepReceive(v View) Move {
	switch {
	case v.Queued > 0:
		return Move{Kind: Dequeues, Word: v.Word}
	case v.Word == closed:
		return Move{Kind: Completes, Word: closed, OnlyReads: true, Acquires: mainClock, Says: "finds {cell} closed"}
	case v.Field.Capacity == 0:
		return Move{Kind: TakesOver}
	default:
		return Move{Kind: Blocks}
	}
}

// tryOnce lets a move give up where it would wait. It may also give up on a
// partner, who may not have parked yet.
func tryOnce(move Move, givesUp string) Move {
	if move.NeedsAnotherThread() {
		move.GivesUp = givesUp
	}
	return move
}

// A GoChannel is the cell of a channel. Go cannot be asked whether one is closed, so it has a flag.
type GoChannel struct {
	c      chan int64
	closed atomic.Bool
}

// channelHeader is about the size of the runtime's hchan.
const channelHeader = 100

type channelRuntime struct{}

func (channelRuntime) Layout(f *ir.Field) Layout {
	return layoutWithPointers[GoChannel](channelHeader + 8*f.Capacity)
}

// Reset keeps an open channel, since making one for each cycle would be most of the cycle's cost.
//
//go:norace
func (channelRuntime) Reset(cell unsafe.Pointer, f *ir.Field, word int64, queued []int64) {
	c := (*GoChannel)(cell)
	if c.c == nil || c.closed.Load() {
		c.c = make(chan int64, f.Capacity)
		c.closed.Store(false)
	}
	for len(c.c) > 0 {
		<-c.c
	}
	for _, v := range queued {
		c.c <- v
	}
	if word == closed {
		c.close()
	}
}

// Save has to take the values out to see them, and then puts them back.
func (r channelRuntime) Save(cell unsafe.Pointer, f *ir.Field) (word int64, queued []int64) {
	c := (*GoChannel)(cell)
	if c.closed.Load() {
		word = closed
	}
	for len(c.c) > 0 {
		queued = append(queued, <-c.c)
	}
	r.Reset(cell, f, word, queued)
	return word, queued
}

func (channelRuntime) Try(op ir.Op, cell unsafe.Pointer, a int64) (v int64, ok bool, status Status) {
	c := (*GoChannel)(cell)
	switch op {
	case ir.Send:
		return 0, false, c.send(a, nil)
	case ir.TrySend:
		status = c.send(a, nil)
		return ir.Bit(status == Done), false, doneOr(status != Misused, Misused)
	case ir.Recv:
		return c.receive(nil)
	case ir.TryRecv:
		v, ok, _ = c.receive(nil)
		return v, ok, Done
	case ir.Close:
		return 0, false, doneOr(c.close(), Misused)
	case ir.Len:
		return c.Len(), false, Done
	default:
		panic(unknown(op))
	}
}

func (channelRuntime) Wait(op ir.Op, cell unsafe.Pointer, a int64, halt <-chan struct{}) (v int64, ok bool, status Status) {
	c := (*GoChannel)(cell)
	if op == ir.Send {
		return 0, false, c.send(a, halt)
	}
	return c.receive(halt)
}

// Unblock acts as the other side of a send, or else of a receive. That also ends a select with a case on the channel.
func (channelRuntime) Unblock(cell unsafe.Pointer) {
	c := (*GoChannel)(cell)
	if _, _, ready := c.TryReceive(); !ready {
		c.send(0, nil)
	}
}

// Blocks cannot tell whether the thread's partner has come already.
func (channelRuntime) Blocks(ir.Op, unsafe.Pointer) bool { return true }

// Len returns how many values wait.
func (c *GoChannel) Len() int64 { return int64(len(c.c)) }

// Send waits until it has sent a value. It panics if the channel is closed.
func (c *GoChannel) Send(v int64) { c.c <- v }

// Receive waits for a value, or for the channel to be closed.
func (c *GoChannel) Receive() (v int64, ok bool) {
	v, ok = <-c.c
	return v, ok
}

// TryReceive receives, and reports whether it could without waiting.
func (c *GoChannel) TryReceive() (v int64, ok, ready bool) {
	select {
	case v, ok = <-c.c:
		return v, ok, true
	default:
		return 0, false, false
	}
}

// send waits for room until halt is ready, or not at all if halt is nil.
func (c *GoChannel) send(v int64, halt <-chan struct{}) (status Status) {
	status = Misused // it stays so if the send panics, because the channel is closed
	defer func() {
		if status == Misused {
			_ = recover()
		}
	}()
	if halt == nil {
		select {
		case c.c <- v:
			return Done
		default:
			return MustWait
		}
	}
	select {
	case c.c <- v:
		return Done
	case <-halt:
		return MustWait
	}
}

// receive waits for a value until halt is ready, or not at all if halt is nil.
func (c *GoChannel) receive(halt <-chan struct{}) (v int64, ok bool, status Status) {
	if halt == nil {
		v, ok, ready := c.TryReceive()
		return v, ok, doneOr(ready, MustWait)
	}
	select {
	case v, ok = <-c.c:
		return v, ok, Done
	case <-halt:
		return 0, false, MustWait
	}
}

// close reports whether the channel was open.
func (c *GoChannel) close() bool {
	if c.closed.Swap(true) {
		return false
	}
	close(c.c)
	return true
}
