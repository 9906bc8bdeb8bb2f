package vm

import (
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A State is what a hook reads and writes. Indexes count from 1, and must be in range.
type State struct {
	*memory
	at      int    // which of the memory's states
	written []bool // by field: a hook has, so a reset must not pass over it
}

// NewState returns a program's state as it is before any hook.
func NewState(p *ir.Program) *State {
	s := &State{memory: newMemory(p.Fields, 1), written: make([]bool, len(p.Fields))}
	start := ir.Start{Cells: make([][]int64, len(p.Fields))}
	for field, f := range p.Fields {
		start.Cells[field] = slices.Repeat([]int64{f.Init}, f.Len)
		s.resetField(&start, field, 0, 1)
	}
	return s
}

// Load returns the value of a cell that holds one.
//
//go:norace
func (s *State) Load(field int, index int64) int64 {
	return *(*int64)(s.places[field].cell(index, s.at))
}

// Store sets the value of a cell that holds one.
//
//go:norace
func (s *State) Store(field int, index, v int64) {
	s.written[field] = true
	*(*int64)(s.places[field].cell(index, s.at)) = v
}

// Do performs an operation from FetchAdd to Close, and returns its Dst and OK.
// No thread runs beside a hook, so one that would wait is an error.
func (s *State) Do(op ir.Op, field int, index, a, b int64) (v int64, ok bool, err error) {
	f := &s.fields[field]
	s.written[field] = true
	v, ok, how := attempt(op, f.Kind, s.places[field].cell(index, s.at), a, b)
	switch how {
	case misused:
		err = f.Misuse(op, index)
	case mustWait:
		err = fmt.Errorf("the hook %s, but no thread runs beside a hook, so it would wait for ever", f.Awaits(op, index))
	case succeeded:
	}
	return v, ok, err
}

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
	for field, f := range s.fields {
		if f.Kind.Holds() {
			start.Cells[field] = s.values(field)
			continue
		}
		start.Cells[field] = make([]int64, f.Len)
		for i := range int64(f.Len) {
			at := s.places[field].cell(i+1, s.at)
			if f.Kind != ir.Chan {
				start.Cells[field][i] = int64(holders(at))
				continue
			}
			c := (*channel)(at)
			closed, queued := c.closed.Load(), c.drain()
			c.reset(f.Capacity, queued, closed)
			start.Cells[field][i] = ir.Bit(closed)
			if len(queued) > 0 {
				start.Queued[ir.Cell{Field: field, Index: i + 1}] = queued
			}
		}
	}
	return start
}
