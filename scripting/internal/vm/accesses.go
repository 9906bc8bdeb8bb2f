package vm

// Between two batches, the cells that threads write must be reset, and those that they
// read may be prefetched. Each of those moves cache lines between CPUs, which is most of
// the cost of a short cycle. So this file works out the fewest cells that need either.

import (
	"cmp"
	"maps"
	"slices"
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// maxPrefetched bounds the columns in a list to prefetch, so that doing so stays quicker than the actors.
const maxPrefetched = 16

// planCaching decides what to reset and what to prefetch, given the function of each thread.
func (r *runner) planCaching(functions []*ir.Func) {
	written := map[ir.Cell]bool{}
	isRead := make([]bool, len(r.program.Fields))
	for i, f := range functions {
		for pc := range f.Code {
			for in := range f.Code[pc].Operations {
				if !in.Op.HasCell() {
					continue
				}
				isRead[in.Field] = isRead[in.Field] || in.Op != ir.Store
				c, fixed := fixedCell(r.program.Fields, in)
				switch {
				case in.Op != ir.Load && fixed:
					written[c] = true
				case in.Op != ir.Load:
					r.writtenFields[in.Field] = true
				case fixed:
					r.loaded = r.addColumn(r.loaded, c)
					r.threads[i].prefetched = r.addColumn(r.threads[i].prefetched, c)
				}
			}
		}
	}

	// A cell that is only there for the outcome needs no reset if every cycle overwrites it.
	for _, f := range functions {
		for _, c := range certainStores(r.program.Fields, f) {
			if !isRead[c.Field] {
				delete(written, c)
			}
		}
	}
	r.writtenCells = slices.SortedFunc(maps.Keys(written), func(a, b ir.Cell) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Index, b.Index))
	})
}

// addColumn adds a cell's column to a list to prefetch, unless it is there or the list is full.
func (r *runner) addColumn(columns []unsafe.Pointer, c ir.Cell) []unsafe.Pointer {
	column := r.cellOperand(c).at
	if len(columns) == maxPrefetched || slices.Contains(columns, column) {
		return columns
	}
	return append(columns, column)
}

// certainStores returns some fixed cells that every call stores to: those before the first jump.
func certainStores(fields []ir.Field, f *ir.Func) (cells []ir.Cell) {
	for pc := range f.Code {
		in := &f.Code[pc]
		if in.Op.Class() == ir.Control {
			break
		}
		if c, fixed := fixedCell(fields, in); fixed && in.Op == ir.Store {
			cells = append(cells, c)
		}
	}
	return cells
}
