package primitive

import (
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// semaphore is lab.semaphore(n). Its word counts the permits that are held. As with
// golang.org/x/sync/semaphore, any thread may release one, but not more than are held.
var semaphore = Primitive{
	Name:     "semaphore",
	Argument: Permits,
	Methods: []Method{
		{Name: "acquire", Op: ir.TakePermit, Does: acquires, Awaits: "waits to acquire {cell}", Usual: []int64{0, 1}},
		{Name: "tryacquire", Op: ir.TryPermit, Bool: true, Does: acquires, Usual: []int64{0, 1}},
		{
			Name: "release", Op: ir.ReturnPermit, Does: "releases {cell}", Usual: []int64{1, 2},
			Misuse: "release of {cell}, of which no permit is held; to start with some held, declare them all and acquire those in before",
		},
	},
	Step:        stepSemaphore,
	MayOnlyRead: func(op ir.Op, _ ir.OpSet, _ bool) bool { return op == ir.TryPermit },
	Runtime:     semaphoreRuntime{},
	Pollable:    true,
}

const acquires = "acquires {cell}"

func stepSemaphore(v View) Move {
	noneFree := v.Word >= int64(v.Field.Capacity)
	switch {
	case v.Op == ir.ReturnPermit && v.Word == 0:
		return Move{Kind: Fails}
	case v.Op == ir.ReturnPermit:
		return Move{Kind: Completes, Word: v.Word - 1, Releases: mainClock}
	case v.Op == ir.TakePermit && noneFree:
		return Move{Kind: Blocks}
	case v.Op == ir.TryPermit && noneFree:
		return Move{Kind: Blocks, GivesUp: "finds no permit free in {cell}"}
	case v.Op == ir.TakePermit || v.Op == ir.TryPermit:
		return Move{Kind: Completes, Word: v.Word + 1, Result: ir.Bit(v.Op.HasDst()), Acquires: mainClock}
	default:
		panic(unknown(v.Op))
	}
}

// A GoSemaphore is the cell of a semaphore. It is Go's usual one: a channel with
// an element for each permit that is held.
type GoSemaphore chan struct{}

// Acquire waits for a permit.
func (s GoSemaphore) Acquire() { s <- struct{}{} }

// TryAcquire reports whether it took a permit.
func (s GoSemaphore) TryAcquire() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

// Release reports whether a permit was held.
func (s GoSemaphore) Release() bool {
	// With no permits at all, a receive would meet a thread that waits to acquire.
	return cap(s) > 0 && s.takeElement()
}

func (s GoSemaphore) takeElement() bool {
	select {
	case <-s:
		return true
	default:
		return false
	}
}

type semaphoreRuntime struct{}

func (semaphoreRuntime) Layout(*ir.Field) Layout {
	return layoutWithPointers[GoSemaphore](channelHeader)
}

//go:norace
func (semaphoreRuntime) Reset(cell unsafe.Pointer, f *ir.Field, word int64, _ []int64) {
	s := (*GoSemaphore)(cell)
	if *s == nil {
		*s = make(GoSemaphore, f.Capacity)
	}
	for int64(len(*s)) > word {
		s.Release()
	}
	for int64(len(*s)) < word {
		s.Acquire()
	}
}

func (semaphoreRuntime) Save(cell unsafe.Pointer, _ *ir.Field) (word int64, queued []int64) {
	return int64(len(*(*GoSemaphore)(cell))), nil
}

func (semaphoreRuntime) Try(op ir.Op, cell unsafe.Pointer, _ int64) (v int64, ok bool, status Status) {
	s := *(*GoSemaphore)(cell)
	switch op {
	case ir.TakePermit:
		return 0, false, doneOr(s.TryAcquire(), MustWait)
	case ir.TryPermit:
		return ir.Bit(s.TryAcquire()), false, Done
	case ir.ReturnPermit:
		return 0, false, doneOr(s.Release(), Misused)
	default:
		panic(unknown(op))
	}
}

func (semaphoreRuntime) Wait(_ ir.Op, cell unsafe.Pointer, _ int64, _ <-chan struct{}) (v int64, ok bool, status Status) {
	(*GoSemaphore)(cell).Acquire()
	return 0, false, Done
}

//go:norace
func (semaphoreRuntime) Unblock(cell unsafe.Pointer) { (*GoSemaphore)(cell).takeElement() }

//go:norace
func (semaphoreRuntime) Blocks(_ ir.Op, cell unsafe.Pointer) bool {
	s := *(*GoSemaphore)(cell)
	return len(s) == cap(s)
}
