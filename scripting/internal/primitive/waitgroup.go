package primitive

import (
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// waitGroup is lab.waitgroup, which means what a sync.WaitGroup does. Go panics if
// the counter goes below zero, and may if it is raised from zero before every
// thread of the last wait has returned. Here both always fail the run.
var waitGroup = Primitive{
	Name:     "waitgroup",
	Argument: StartCount,
	Methods: []Method{
		{
			Name: "add", Op: ir.GroupAdd, Args: 1, Params: "n", Does: "adds {a} to {cell}",
			Misuse: "add to {cell}, which is reused before an earlier wait has returned, or whose counter would pass 2^31",
		},
		{Name: "done", Op: ir.GroupDone, Does: "is done with {cell}", Misuse: "done on {cell}, whose counter is already 0"},
		{Name: "wait", Op: ir.GroupWait, Does: "finds {cell} at 0", Awaits: "waits for {cell} to reach 0"},
	},
	Step:        stepWaitGroup,
	MayOnlyRead: func(op ir.Op, _ ir.OpSet, _ bool) bool { return op == ir.GroupWait },
	Runtime:     waitGroupRuntime{},
}

const addsBelowZero = "add of {a} to {cell}, which takes its counter below 0"

// A wait group's word has the counter in its low half. Its high half counts the
// threads that have found the counter above zero, and have yet to return from their wait.
const (
	// MaxGroupCount is the greatest counter, as in Go.
	MaxGroupCount  = math.MaxInt32
	oneGroupWaiter = 1 << 32
)

func groupCounter(word int64) int64 { return int64(int32(word)) }

// mayAdd reports whether a wait group with the given word allows an addition.
func mayAdd(word, delta int64) bool {
	counter := groupCounter(word)
	reuses := delta > 0 && counter == 0 && word != 0
	return delta >= -counter && delta <= MaxGroupCount-counter && !reuses
}

func stepWaitGroup(v View) Move {
	switch v.Op {
	case ir.GroupAdd:
		return stepGroupAdd(v.Word, v.A)
	case ir.GroupDone:
		return stepGroupAdd(v.Word, -1)
	case ir.GroupWait:
		return stepGroupWait(v)
	default:
		panic(unknown(v.Op))
	}
}

func stepGroupAdd(word, delta int64) Move {
	if !mayAdd(word, delta) {
		return Move{Kind: Fails}
	}
	move := Move{Kind: Completes, Word: word + delta}
	if delta < 0 {
		move.Releases = mainClock
	}
	return move
}

func stepGroupWait(v View) Move {
	atZero := groupCounter(v.Word) == 0
	switch {
	case atZero && v.Phase == queued:
		return Move{Kind: Completes, Word: v.Word - oneGroupWaiter, Acquires: mainClock}
	case atZero:
		return Move{Kind: Completes, Word: v.Word, OnlyReads: true, Acquires: mainClock}
	case v.Phase == queued || !v.Used.Has(ir.GroupAdd): // only an add can tell that a thread waits
		return Move{Kind: Blocks}
	default:
		return Move{Kind: Continues, Phase: queued, Word: v.Word + oneGroupWaiter, Says: "begins to wait for {cell}"}
	}
}

// A GoWaitGroup is the cell of a wait group. It has sync.WaitGroup's algorithm and
// cost: one atomic addition for a call of add or done. It is not that type itself,
// whose counter cannot be read, and whose panic for a misuse comes by chance and in any thread.
type GoWaitGroup struct {
	word atomic.Int64
	wake chan struct{} // gets an element for each waiter when the counter reaches zero
}

// Add reports whether the addition was allowed.
func (g *GoWaitGroup) Add(delta int64) bool {
	word := g.word.Add(delta)
	// Usually nobody waits, and the counter is in range both before and after.
	return uint64(word|(word-delta)) <= MaxGroupCount || g.finishAdd(word, delta)
}

// IsZero reports whether a wait would return at once.
func (g *GoWaitGroup) IsZero() bool { return groupCounter(g.word.Load()) == 0 }

func (g *GoWaitGroup) finishAdd(word, delta int64) bool {
	if !mayAdd(word-delta, delta) {
		g.word.Add(-delta) // a hook may catch the error, and go on
		return false
	}
	if delta < 0 && groupCounter(word) == 0 {
		// No new waiter can take one of these, since the counter stays zero until all have left.
		for range word / oneGroupWaiter {
			g.wake <- struct{}{}
		}
	}
	return true
}

type waitGroupRuntime struct{}

func (waitGroupRuntime) Layout(*ir.Field) Layout {
	return layoutWithPointers[GoWaitGroup](channelHeader)
}

//go:norace
func (waitGroupRuntime) Reset(cell unsafe.Pointer, _ *ir.Field, word int64, _ []int64) {
	g := (*GoWaitGroup)(cell)
	if g.wake == nil {
		g.wake = make(chan struct{}, math.MaxInt32) // its elements take no memory
	}
	g.word.Store(word)
}

func (waitGroupRuntime) Save(cell unsafe.Pointer, _ *ir.Field) (word int64, queued []int64) {
	return (*GoWaitGroup)(cell).word.Load(), nil
}

func (waitGroupRuntime) Try(op ir.Op, cell unsafe.Pointer, a int64) (v int64, ok bool, status Status) {
	g := (*GoWaitGroup)(cell)
	switch op {
	case ir.GroupAdd:
		return 0, false, doneOr(g.Add(a), Misused)
	case ir.GroupDone:
		return 0, false, doneOr(g.Add(-1), Misused)
	case ir.GroupWait:
		return 0, false, doneOr(g.IsZero(), MustWait)
	default:
		panic(unknown(op))
	}
}

func (waitGroupRuntime) Wait(_ ir.Op, cell unsafe.Pointer, _ int64, _ <-chan struct{}) (v int64, ok bool, status Status) {
	g := (*GoWaitGroup)(cell)
	for {
		word := g.word.Load()
		if groupCounter(word) == 0 {
			return 0, false, Done
		}
		joined := g.word.CompareAndSwap(word, word+oneGroupWaiter)
		if joined {
			<-g.wake
			g.word.Add(-oneGroupWaiter)
			return 0, false, Done
		}
	}
}

//go:norace
func (waitGroupRuntime) Unblock(cell unsafe.Pointer) { (*GoWaitGroup)(cell).wake <- struct{}{} }

func (waitGroupRuntime) Blocks(_ ir.Op, cell unsafe.Pointer) bool {
	return !(*GoWaitGroup)(cell).IsZero()
}
