package vm

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A State is what a hook reads and writes. Indexes count from 1, and must be in range.
type State struct {
	*memory
	Threads int    // in the set that ran on it last
	at      int    // which of the memory's states it is
	written []bool // by field: a hook has changed it, so it needs a reset even if no actor does
}

// NewState returns a program's state as it is before any hook.
func NewState(p *ir.Program) *State {
	s := &State{memory: newMemory(p.Fields, 1, false), written: make([]bool, len(p.Fields))}
	start := ir.Start{Cells: make([][]int64, len(p.Fields))}
	for field, f := range p.Fields {
		start.Cells[field] = f.Starts
		if f.Starts == nil {
			start.Cells[field] = slices.Repeat([]int64{f.Init}, f.Len)
		}
		s.resetField(&start, field, 0, 1)
	}
	return s
}

// Load returns the value of a cell that holds one.
//
//go:norace
func (s *State) Load(field int, index int64) int64 {
	return *(*int64)(s.layouts[field].cell(index, s.at))
}

// Store sets the value of a cell that holds one.
//
//go:norace
func (s *State) Store(field int, index, v int64) {
	s.written[field] = true
	*(*int64)(s.layouts[field].cell(index, s.at)) = v
}

// Try performs any operation on one cell unless it would have to wait, and returns its
// Dst and OK. No thread runs beside a hook, so nothing need be atomic.
func (s *State) Try(op ir.Op, field int, index, a, b int64) (v int64, ok bool, status primitive.Status) {
	if op.Class() == ir.Access {
		access := primitive.Apply(op, s.Load(field, index), a, b)
		if op != ir.Load {
			s.Store(field, index, access.Value)
		}
		return access.Result, false, primitive.Done
	}
	l := &s.layouts[field]
	s.written[field] = true
	return l.try(op, l.cell(index, s.at), a)
}

// values returns a copy of the cells of a field that holds values.
func (s *State) values(field int) []int64 {
	cells := make([]int64, s.fields[field].Len)
	for i := range cells {
		cells[i] = s.Load(field, int64(i+1))
	}
	return cells
}

// Start returns a copy of the state.
func (s *State) Start() ir.Start {
	start := ir.Start{Cells: make([][]int64, len(s.fields)), Queued: map[ir.Cell][]int64{}}
	for field, l := range s.layouts {
		if l.inWord {
			start.Cells[field] = s.values(field)
			continue
		}
		f := &s.fields[field]
		start.Cells[field] = make([]int64, f.Len)
		for i := range int64(f.Len) {
			word, queued := l.primitive.Runtime.Save(l.cell(i+1, s.at), f)
			start.Cells[field][i] = word
			if len(queued) > 0 {
				start.Queued[ir.Cell{Field: field, Index: i + 1}] = queued
			}
		}
	}
	return start
}
