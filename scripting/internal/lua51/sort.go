package lua51

import (
	lua "github.com/yuin/gopher-lua"
)

// sorter is a quicksort with Lua 5.1's choice of pivots, because that decides
// the order in which equal items end up.
type sorter struct {
	state    *State
	l        *lua.LState
	t        *lua.LTable
	before   *lua.LFunction // nil for <
	compared int
}

func (s *State) tableSort(l *lua.LState) int {
	t := tableArg(l, 1)
	q := sorter{state: s, l: l, t: t, before: optional(l, 2, typedArg[*lua.LFunction], nil)}
	q.sort(1, length(t))
	return 0
}

func (q *sorter) less(a, b lua.LValue) bool {
	if q.compared++; q.compared%pollEvery == 0 {
		q.state.poll()
	}
	if q.before == nil {
		return q.l.LessThan(a, b)
	}
	return lua.LVAsBool(invoke(q.l, q.before, a, b))
}

func (q *sorter) swap(i, j int) {
	a, b := item(q.t, i), item(q.t, j)
	q.t.RawSetInt(i, b)
	q.t.RawSetInt(j, a)
}

// order swaps items i and j if they are out of order, and reports whether it did.
func (q *sorter) order(i, j int) bool {
	wrong := q.less(item(q.t, j), item(q.t, i))
	if wrong {
		q.swap(i, j)
	}
	return wrong
}

// sort recurs on the smaller part only, which bounds its depth.
func (q *sorter) sort(lo, hi int) {
	for lo < hi {
		q.order(lo, hi)
		middle := (lo + hi) / 2
		if hi-lo > 1 && !q.order(lo, middle) {
			q.order(middle, hi)
		}
		if hi-lo <= 2 {
			return
		}
		if p := q.partition(lo, middle, hi); p-lo < hi-p {
			q.sort(lo, p-1)
			lo = p + 1
		} else {
			q.sort(p+1, hi)
			hi = p - 1
		}
	}
}

// partition splits lo..hi around the item at middle, and returns its new place.
func (q *sorter) partition(lo, middle, hi int) int {
	pivot := item(q.t, middle)
	q.swap(middle, hi-1)
	for i, j := lo, hi-1; ; q.swap(i, j) {
		for i++; q.less(item(q.t, i), pivot); i++ {
			q.within(i <= hi)
		}
		for j--; q.less(pivot, item(q.t, j)); j-- {
			q.within(j >= lo)
		}
		if j < i {
			q.swap(hi-1, i)
			return i
		}
	}
}

func (q *sorter) within(ok bool) {
	if !ok {
		fail(q.l, "invalid order function for sorting")
	}
}
