package lua51

import (
	lua "github.com/yuin/gopher-lua"
)

// sorter is table.sort: a quicksort whose pivot is the median of the first, middle
// and last items. The sort is not stable, and the order in which equal items end
// up depends on every comparison and swap. So these are made in Lua 5.1's order,
// which Go's own sort would not keep.
type sorter struct {
	state       *State
	l           *lua.LState
	table       *lua.LTable
	comparator  *lua.LFunction // nil for the operator <
	comparisons int
}

func (s *State) tableSort(l *lua.LState) int {
	table := tableArg(l, 1)
	comparator := optional(l, 2, typedArg[*lua.LFunction], nil)
	quicksort := sorter{state: s, l: l, table: table, comparator: comparator}
	quicksort.sort(1, tableLength(table))
	return 0
}

func (s *sorter) item(i int) lua.LValue { return listItem(s.table, i) }

func (s *sorter) less(a, b lua.LValue) bool {
	s.comparisons++
	if s.comparisons%stepsPerCancelCheck == 0 {
		s.state.checkCancelled()
	}
	if s.comparator == nil {
		return s.l.LessThan(a, b)
	}
	return lua.LVAsBool(invoke(s.l, s.comparator, a, b))
}

func (s *sorter) swap(i, j int) {
	a, b := s.item(i), s.item(j)
	s.table.RawSetInt(i, b)
	s.table.RawSetInt(j, a)
}

// sortPair puts items i and j in order.
func (s *sorter) sortPair(i, j int) (swapped bool) {
	if !s.less(s.item(j), s.item(i)) {
		return false
	}
	s.swap(i, j)
	return true
}

// sort sorts the items from lo to hi, both included.
func (s *sorter) sort(lo, hi int) {
	for lo < hi {
		count := hi - lo + 1
		s.sortPair(lo, hi)
		if count == 2 {
			return
		}
		middle := (lo + hi) / 2
		swapped := s.sortPair(lo, middle)
		if !swapped {
			s.sortPair(middle, hi)
		}
		if count == 3 {
			return
		}
		// Recurring only on the smaller part bounds the depth.
		pivotIndex := s.partition(lo, middle, hi)
		if pivotIndex-lo < hi-pivotIndex {
			s.sort(lo, pivotIndex-1)
			lo = pivotIndex + 1
		} else {
			s.sort(pivotIndex+1, hi)
			hi = pivotIndex - 1
		}
	}
}

// partition splits lo..hi around the item at middle, and returns its new index.
//
// The items at lo and hi are already on the right sides, so they stop both scans.
// A scan that passes them shows that the comparator contradicts itself.
func (s *sorter) partition(lo, middle, hi int) int {
	const invalidOrder = "invalid order function for sorting"
	pivot := s.item(middle)
	s.swap(middle, hi-1)
	up, down := lo, hi-1
	for {
		for up++; s.less(s.item(up), pivot); up++ {
			if up > hi {
				fail(s.l, invalidOrder)
			}
		}
		for down--; s.less(pivot, s.item(down)); down-- {
			if down < lo {
				fail(s.l, invalidOrder)
			}
		}
		if down < up {
			s.swap(hi-1, up)
			return up
		}
		s.swap(up, down)
	}
}
