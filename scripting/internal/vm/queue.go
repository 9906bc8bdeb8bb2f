package vm

// Where threads only poll, the cell of a channel, a condition or a wait group is a header
// word, followed by a ring with room for a channel's values. Each word is a column of its own.
// What an operation does to the cell is for the primitive's Step to say, as it is in the model.

import (
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// polledWords returns how many words a cell has, where threads only poll.
func polledWords(f *ir.Field) int {
	if f.Kind == ir.Chan {
		return 1 + f.Capacity
	}
	return 1
}

// The header of a cell with no ring is just the primitive's word. Any other has that word,
// which says whether the channel is closed, in bit 0, and these two numbers above it.
const (
	oldestShift = 1  // the place in the ring of the oldest value
	queuedShift = 32 // how many values there are
)

// view returns what an operation sees of a cell that has a header.
func (l *layout) view(op ir.Op, header, a int64) primitive.View {
	view := primitive.View{Field: l.field, Op: op, A: a, Word: header}
	if l.field.Capacity > 0 {
		view.Word = header & 1
		view.Queued = int(header >> queuedShift)
	}
	return view
}

// ringSlot returns a place in a cell's ring. The place may be up to one lap too far.
func (l *layout) ringSlot(cell *int64, place int64) *int64 {
	if capacity := int64(l.field.Capacity); place >= capacity {
		place -= capacity
	}
	return (*int64)(unsafe.Add(unsafe.Pointer(cell), uintptr(1+place)*l.column))
}

// apply makes a move that needs no other thread and does not fail, and returns its results.
//
//go:norace
func (l *layout) apply(move *primitive.Move, cell *int64, a int64) (v int64, ok bool) {
	if l.field.Capacity == 0 {
		*cell = move.Word
		return move.Result, move.OK
	}
	header := *cell
	oldest, queued := int64(uint32(header)>>oldestShift), header>>queuedShift
	v, ok = move.Result, move.OK
	switch move.Kind {
	case primitive.Enqueues:
		*l.ringSlot(cell, oldest+queued) = a
		queued++
	case primitive.Dequeues:
		v, ok = *l.ringSlot(cell, oldest), true
		queued--
		oldest++
		if queued == 0 || oldest == int64(l.field.Capacity) {
			oldest = 0
		}
	}
	*cell = queued<<queuedShift | oldest<<oldestShift | move.Word
	return v, ok
}

// tryAlone is try for a hook, beside which no thread runs or waits.
//
//go:norace
func (l *layout) tryAlone(op ir.Op, cell *int64, a int64) (v int64, ok bool, status primitive.Status) {
	move := l.primitive.Step(l.view(op, *cell, a))
	switch {
	case move.Kind == primitive.Fails:
		return 0, false, primitive.Misused
	case !move.NeedsAnotherThread():
		v, ok = l.apply(&move, cell, a)
		return v, ok, primitive.Done
	case move.GivesUp != "":
		return 0, false, primitive.Done
	default:
		return 0, false, primitive.MustWait
	}
}

// resetQueues gives a cell a word and some queued values, in n states from its own on.
func (l *layout) resetQueues(cell unsafe.Pointer, n int, word int64, queued []int64) {
	fill(words(cell, n), int64(len(queued))<<queuedShift|word)
	for place, v := range queued {
		fill(words(unsafe.Pointer(l.ringSlot((*int64)(cell), int64(place))), n), v)
	}
}
