package vm

import (
	"math/bits"
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

const (
	wordSize = 8
	pageSize = 4096
	// statesPerLine is how many states have their copies of a value in one 64-byte cache line.
	statesPerLine = 8
)

// A memory holds one or more states. One state is laid out as a Go struct would
// be. Several are laid out by columns: the copies of each cell lie side by side.
type memory struct {
	fields  []ir.Field
	layouts []layout // by field
}

// A layout says where the cells of a field are, and in what form.
type layout struct {
	base   unsafe.Pointer
	size   uintptr // of a cell, which is also the way from one state to the next
	stride uintptr // from one element of an array to the next
	column uintptr // how much of a stride is this field's

	field     *ir.Field
	primitive *primitive.Primitive
	// inWord says that a cell is one plain word: a value, or the state of a lock
	// that threads only poll.
	inWord bool
	// guarded says that a cell is a header and a queue, which threads only poll (queue.go).
	// A cell that is neither belongs to the primitive's Runtime.
	guarded bool
}

// newMemory lays out some states, but gives their cells no starting values. If
// polled is set, no thread will ever block on a cell.
func newMemory(fields []ir.Field, states int, polled bool) *memory {
	m := &memory{fields: fields, layouts: make([]layout, len(fields))}
	column := columnLength(states)
	var inBlock []*layout // those that share one block
	for i := range fields {
		f, l := &fields[i], &m.layouts[i]
		l.field, l.primitive = f, primitive.Of(f.Kind)
		l.inWord = f.Kind.HoldsValue() || polled && l.primitive.Pollable
		l.guarded = polled && !l.inWord
		cell := primitive.Layout{Size: wordSize}
		if !l.inWord && !l.guarded {
			cell = l.primitive.Runtime.Layout(f)
		}
		l.size, l.column = cell.Size, cell.Size*column
		l.stride = l.column
		if l.guarded {
			l.stride *= uintptr(polledWords(f))
		}
		if cell.Allocate == nil {
			inBlock = append(inBlock, l)
			continue
		}
		if f.Padded && states == 1 {
			l.stride = (cpu.Line/l.size + 2) * l.size // whole cells, with a line between two wherever they start
		}
		// The spare cell keeps an address just past the last one inside the allocation.
		l.base = cell.Allocate(uintptr(f.Len)*l.stride/l.size + 1)
	}
	shareBlock(inBlock, states)
	return m
}

// shareBlock gives some fields their places in one new block of memory.
func shareBlock(inBlock []*layout, states int) {
	offsets := make([]uintptr, len(inBlock))
	var end uintptr
	for first := 0; first < len(inBlock); {
		// With one state, the fields of an array's records lie record by record.
		field := inBlock[first].field
		padded := field.Padded && states == 1
		if padded {
			end = wholeLines(end)
		}
		next, stride := first, uintptr(0)
		for next == first || states == 1 && next < len(inBlock) && inOneArray(field, inBlock[next].field) {
			offsets[next] = end + stride
			stride += inBlock[next].stride
			next++
		}
		if padded {
			stride = wholeLines(stride)
		}
		for _, l := range inBlock[first:next] {
			l.stride = stride
		}
		end += stride * uintptr(field.Len)
		first = next
	}
	block := allocate(end)
	for i, l := range inBlock {
		l.base = unsafe.Add(block, offsets[i])
	}
}

// inOneArray reports whether two fields are parts of the same elements of an array.
func inOneArray(a, b *ir.Field) bool {
	return a.Array && a.Node != nil && a.Node.Enclosing() == b.Node.Enclosing()
}

// columnLength returns how many cells to leave room for in a column. Columns of
// exactly a power of two would all fall into the same few sets of the cache, and
// evict each other, so long ones get a spare line, and one more for each page.
func columnLength(states int) uintptr {
	const statesPerPage = pageSize / wordSize
	if states < 8*statesPerLine {
		return uintptr(states)
	}
	return uintptr(states + statesPerLine + states/statesPerPage*statesPerLine)
}

// These bound the batch of fresh states that stress mode keeps in flight.
const (
	maxBatch    = 4096      // states
	cachedBytes = 512 << 10 // a batch should fit the second-level cache
	usefulBatch = 64        // but with fewer states, workers would spend their time at the barrier
	maxBytes    = 16 << 20  // and huge states must not take all of the memory
)

// batchSize returns how many states to keep in flight. It is a power of two. See newMemory for polled.
func batchSize(p *ir.Program, polled bool) int {
	used := usedFields(p)
	allBytes, usedBytes := 1, 1 // in one state
	for i := range p.Fields {
		f := &p.Fields[i]
		each := wordSize * polledWords(f)
		if !polled && !f.Kind.HoldsValue() {
			cell := primitive.Of(f.Kind).Runtime.Layout(f)
			each = int(cell.Size) + cell.Heap
		}
		allBytes += f.Len * each
		if used[i] {
			usedBytes += f.Len * each
		}
	}
	wanted := max(cachedBytes/usedBytes, usefulBatch)
	return floorPowerOfTwo(min(wanted, maxBatch, maxBytes/allBytes))
}

// floorPowerOfTwo returns the greatest power of two that is not above n, and at least 1.
func floorPowerOfTwo(n int) int { return 1 << (bits.Len(uint(n|1)) - 1) }

func wholeLines(bytes uintptr) uintptr { return (bytes + cpu.Line - 1) &^ (cpu.Line - 1) }

// allocate returns zeroed memory for values without pointers, on cache lines that nothing else shares.
func allocate(bytes uintptr) unsafe.Pointer {
	block := unsafe.Pointer(unsafe.SliceData(make([]int64, (wholeLines(bytes)+2*cpu.Line)/wordSize)))
	return unsafe.Add(block, wholeLines(uintptr(block))-uintptr(block))
}

// cell returns the address of a cell, whose index counts from 1.
func (l *layout) cell(index int64, state int) unsafe.Pointer {
	return unsafe.Add(l.base, uintptr(index-1)*l.stride+uintptr(state)*l.size)
}

// has reports whether an address is that of one of the field's cells.
func (l *layout) has(cell unsafe.Pointer) bool {
	offset := uintptr(cell) - uintptr(l.base)
	return offset/l.stride < uintptr(l.field.Len) && offset%l.stride < l.column
}

// indexOf is the inverse of cell.
func (l *layout) indexOf(cell unsafe.Pointer) int64 {
	return int64((uintptr(cell)-uintptr(l.base))/l.stride) + 1
}

// try performs an operation of the class ir.Sync unless it would have to wait.
func (l *layout) try(op ir.Op, cell unsafe.Pointer, a int64) (v int64, ok bool, status primitive.Status) {
	if l.inWord {
		return l.primitive.TryWord(l.field, op, (*int64)(cell), a)
	}
	if l.guarded {
		return l.tryAlone(op, (*int64)(cell), a)
	}
	return l.primitive.Runtime.Try(op, cell, a)
}

// words returns n words, without the checks that unsafe.Slice would make for every instruction.
//
//go:nocheckptr
func words(at unsafe.Pointer, n int) []int64 { return (*[1 << 24]int64)(at)[:n:n] }

// fill sets all cells to v. It copies ever longer runs, which is far quicker than a loop of stores.
func fill(cells []int64, v int64) {
	if v == 0 {
		clear(cells)
		return
	}
	cells[0] = v
	for done := 1; done < len(cells); done *= 2 {
		copy(cells[done:], cells[:done])
	}
}

// reset gives a cell its starting value in n states that no thread is using.
func (m *memory) reset(start *ir.Start, c ir.Cell, from, n int) {
	l := &m.layouts[c.Field]
	word := start.Cells[c.Field][c.Index-1]
	switch {
	case l.inWord && n == 1:
		*(*int64)(l.cell(c.Index, from)) = word
	case l.inWord:
		fill(words(l.cell(c.Index, from), n), word)
	case l.guarded:
		l.resetQueues(l.cell(c.Index, from), n, word, start.Queued[c])
	default:
		queued := start.Queued[c]
		for state := from; state < from+n; state++ {
			l.primitive.Runtime.Reset(l.cell(c.Index, state), &m.fields[c.Field], word, queued)
		}
	}
}

// resetField is reset for every cell of a field.
func (m *memory) resetField(start *ir.Start, field, from, n int) {
	l, length := &m.layouts[field], m.fields[field].Len
	if l.inWord && l.stride == wordSize { // there is one state, and no padding
		copy(words(l.base, length), start.Cells[field])
		return
	}
	for index := range int64(length) {
		m.reset(start, ir.Cell{Field: field, Index: index + 1}, from, n)
	}
}
