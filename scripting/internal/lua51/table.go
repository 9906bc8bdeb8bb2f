package lua51

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// maxResults is how many values a builtin may return, as in Lua 5.1.
const maxResults = 8000

// pollEvery is how many cheap steps a builtin takes between looks at its context.
const pollEvery = 1 << 12

func (s *State) tableLibrary() builtins {
	return builtins{
		"concat": s.tableConcat, "insert": s.tableInsert, "remove": tableRemove, "sort": s.tableSort,
		"maxn": tableMaxN, "foreach": tableForEach, "foreachi": tableForEachItem,
		"getn": func(l *lua.LState) int { return push(l, integer(length(tableArg(l, 1)))) },
	}
}

// item is t[i], for any i. RawGetInt looks in the table's array only.
func item(t *lua.LTable, i int) lua.LValue {
	if 0 < i && i < lua.MaxArrayIndex {
		return t.RawGetInt(i)
	}
	return t.RawGetH(lua.LNumber(i))
}

// length is #t.
func length(t *lua.LTable) int {
	n := t.Len()
	if n+1 < lua.MaxArrayIndex {
		trim(t, n)
		return n
	}
	for item(t, n+1) != lua.LNil {
		n++
	}
	return n
}

// trim cuts t's array down to its n items. Len steps over every nil after
// them, so a list that is emptied and filled again would take quadratic time.
func trim(t *lua.LTable, n int) {
	t.RawSetInt(n+1, lua.LTrue) // the array's length is hidden, so this marks where to stop
	for last := lua.LNil; last == lua.LNil; {
		last = t.Remove(-1)
	}
}

func inArray(key lua.LValue) bool {
	n, ok := key.(lua.LNumber)
	return ok && n >= 1 && n < lua.LNumber(lua.MaxArrayIndex) && n == lua.LNumber(int(n))
}

// next is t.Next, which alone would skip a key if the array shrank during a traversal.
func next(t *lua.LTable, key lua.LValue) (lua.LValue, lua.LValue) {
	k, v := t.Next(key)
	if !inArray(key) || inArray(k) {
		return k, v
	}
	if n := t.Len(); n > 0 {
		return t.Next(integer(n))
	}
	return t.Next(lua.LNil)
}

func baseNext(l *lua.LState) int {
	k, v := next(tableArg(l, 1), l.Get(2))
	if k == lua.LNil {
		return push(l, k)
	}
	return push(l, k, v)
}

func nextItem(l *lua.LState) int {
	i := intArg(l, 2) + 1
	if v := item(tableArg(l, 1), i); v != lua.LNil {
		return push(l, integer(i), v)
	}
	return 0
}

// rangeArgs reads the first and last index of t from arguments n and n+1.
func rangeArgs(l *lua.LState, t *lua.LTable, n int) (first, last int) {
	first = optional(l, n, intArg, 1)
	if l.Get(n+1) == lua.LNil {
		return first, length(t)
	}
	return first, intArg(l, n+1)
}

func baseUnpack(l *lua.LState) int {
	t := contentsArg(l)
	first, last := rangeArgs(l, t, 2)
	if last-first+1+l.GetTop() > maxResults {
		fail(l, "too many results to unpack")
	}
	for i := first; i <= last; i++ {
		l.Push(item(t, i))
	}
	return max(last-first+1, 0)
}

func (s *State) tableConcat(l *lua.LState) int {
	separator, t := optional(l, 2, stringArg, ""), contentsArg(l)
	first, last := rangeArgs(l, t, 3)
	return push(l, join(last-first+1, separator, func(i int) string {
		if i%pollEvery == 0 {
			s.poll()
		}
		v := item(t, first+i)
		text, ok := asString(v)
		if !ok {
			fail(l, "invalid value (%s) at index %d in table for 'concat'", v.Type(), first+i)
		}
		return text
	}))
}

func (s *State) tableInsert(l *lua.LState) int {
	t := tableArg(l, 1)
	end := length(t) + 1
	switch l.GetTop() {
	case 2:
		t.RawSetInt(end, l.Get(2))
	case 3:
		position := intArg(l, 2)
		if 0 < position && position < end && end < lua.MaxArrayIndex {
			t.Insert(position, l.Get(3))
			break
		}
		for i := end; i > position; i-- {
			if t.RawSetInt(i, item(t, i-1)); i%pollEvery == 0 {
				s.poll()
			}
		}
		t.RawSetInt(position, l.Get(3))
	default:
		fail(l, "wrong number of arguments to 'insert'")
	}
	return 0
}

func tableRemove(l *lua.LState) int {
	t := tableArg(l, 1)
	end := length(t)
	position := optional(l, 2, intArg, end)
	if position < 1 || position > end {
		return 0
	}
	if end < lua.MaxArrayIndex {
		return push(l, t.Remove(position))
	}
	removed := item(t, position)
	for i := position; i <= end; i++ {
		t.RawSetInt(i, item(t, i+1))
	}
	return push(l, removed)
}

func tableMaxN(l *lua.LState) int {
	most := 0.0
	tableArg(l, 1).ForEach(func(key, _ lua.LValue) {
		if n, ok := key.(lua.LNumber); ok {
			most = math.Max(most, float64(n))
		}
	})
	return push(l, Number(most))
}

func tableForEach(l *lua.LState) int {
	t, fn := tableArg(l, 1), typedArg[*lua.LFunction](l, 2)
	for k, v := next(t, lua.LNil); k != lua.LNil; k, v = next(t, k) {
		if result := invoke(l, fn, k, v); result != lua.LNil {
			return push(l, result)
		}
	}
	return 0
}

func tableForEachItem(l *lua.LState) int {
	t, fn := tableArg(l, 1), typedArg[*lua.LFunction](l, 2)
	for i := range length(t) {
		if result := invoke(l, fn, integer(i+1), item(t, i+1)); result != lua.LNil {
			return push(l, result)
		}
	}
	return 0
}
