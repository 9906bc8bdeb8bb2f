package vm

import (
	"math/bits"
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

const word = 8

// A memory holds one or more states. One state is laid out as a Go struct would
// be. Several are laid out by columns: each cell's copies lie side by side.
type memory struct {
	fields []ir.Field
	places []place
}

// A place is where the cells of a field are.
type place struct {
	base unsafe.Pointer
	size uintptr // of a cell: from one state to the next
	span uintptr // from one element of an array to the next
}

func cellSize(kind ir.Kind) uintptr {
	switch kind {
	case ir.Mutex:
		return (unsafe.Sizeof(mutex{}) + word - 1) &^ (word - 1)
	case ir.RWMutex:
		return (unsafe.Sizeof(rwMutex{}) + word - 1) &^ (word - 1)
	case ir.Chan:
		return unsafe.Sizeof(channel{})
	default:
		return word
	}
}

// batchSize returns how many states to keep in flight: few enough to stay in
// the cache where that leaves a useful number, and fewer still if they are huge.
func batchSize(p *ir.Program) int {
	bytes := 1
	for _, f := range p.Fields {
		each := int(cellSize(f.Kind))
		if f.Kind == ir.Chan {
			each += 100 + word*f.Capacity
		}
		bytes += f.Len * each
	}
	states := min(4096, max(512<<10/bytes, min(64, 16<<20/bytes), 1))
	return 1 << (bits.Len(uint(states)) - 1)
}

func newMemory(fields []ir.Field, states int) *memory {
	m := &memory{fields: fields, places: make([]place, len(fields))}
	pitch := uintptr(states)
	if states >= 64 {
		pitch += 8 + pitch/512*8 // keeps the columns in different cache sets
	}
	offsets, end := make([]uintptr, len(fields)), uintptr(0)
	for i, f := range fields {
		p := &m.places[i]
		p.size = cellSize(f.Kind)
		p.span = p.size * pitch
		if f.Kind == ir.Chan { // the collector must see these
			p.base = unsafe.Pointer(unsafe.SliceData(make([]channel, uintptr(f.Len)*pitch+1)))
			continue
		}
		if f.Padded && states == 1 {
			p.span, end = cpu.Line, wholeLines(end)
		}
		offsets[i], end = end, end+p.span*uintptr(f.Len)
	}
	block := allocate(end)
	for i := range m.places {
		if fields[i].Kind != ir.Chan {
			m.places[i].base = unsafe.Add(block, offsets[i])
		}
	}
	return m
}

func wholeLines(bytes uintptr) uintptr { return (bytes + cpu.Line - 1) &^ (cpu.Line - 1) }

// allocate returns zeroed memory for values without pointers, on cache lines that nothing else shares.
func allocate(bytes uintptr) unsafe.Pointer {
	block := unsafe.Pointer(unsafe.SliceData(make([]int64, (wholeLines(bytes)+2*cpu.Line)/word)))
	return unsafe.Add(block, wholeLines(uintptr(block))-uintptr(block))
}

// cell returns the address of a cell, whose index counts from 1.
func (p *place) cell(index int64, state int) unsafe.Pointer {
	return unsafe.Add(p.base, uintptr(index-1)*p.span+uintptr(state)*p.size)
}

func (p *place) indexOf(cell unsafe.Pointer) int64 {
	return int64((uintptr(cell)-uintptr(p.base))/p.span) + 1
}

// column returns n words, without the checks that unsafe.Slice would make for every instruction.
//
//go:nocheckptr
func column(at unsafe.Pointer, n int) []int64 { return (*[1 << 24]int64)(at)[:n:n] }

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
	f, p, v := &m.fields[c.Field], &m.places[c.Field], start.Cells[c.Field][c.Index-1]
	at := p.cell(c.Index, from)
	switch {
	case f.Kind.Holds() && n == 1:
		*(*int64)(at) = v
	case f.Kind.Holds():
		fill(column(at, n), v)
	case f.Kind == ir.Chan:
		for i := range n {
			(*channel)(p.cell(c.Index, from+i)).reset(f.Capacity, start.Queued[c], v != 0)
		}
	default:
		clear(column(at, n*int(p.size/word)))
		for i := 0; v != 0 && i < n; i++ {
			take(f.Kind, p.cell(c.Index, from+i), v)
		}
	}
}

func (m *memory) resetField(start *ir.Start, field, from, n int) {
	if p := &m.places[field]; p.span == word && m.fields[field].Kind.Holds() { // one state, and no padding
		copy(column(p.base, m.fields[field].Len), start.Cells[field])
		return
	}
	for index := range int64(m.fields[field].Len) {
		m.reset(start, ir.Cell{Field: field, Index: index + 1}, from, n)
	}
}
