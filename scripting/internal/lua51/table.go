package lua51

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// A gopher-lua table keeps the whole keys from 1 up to lua.MaxArrayIndex in an
// array, and all other keys in maps. Several of its methods know only the array.

// maxBuiltinValues is how many arguments and results a builtin may have together,
// as in Lua 5.1.
const maxBuiltinValues = 8000

func (s *State) tableLibrary() builtins {
	return builtins{
		"concat":   s.tableConcat,
		"foreach":  tableForEach,
		"foreachi": tableForEachI,
		"getn":     tableGetN,
		"insert":   s.tableInsert,
		"maxn":     tableMaxN,
		"remove":   tableRemove,
		"sort":     s.tableSort,
	}
}

func isArrayIndex(i int) bool { return 0 < i && i < lua.MaxArrayIndex }

func isArrayKey(key lua.LValue) bool {
	n, isNumber := key.(lua.LNumber)
	i, whole := asInteger(float64(n))
	return isNumber && whole && isArrayIndex(int(i))
}

// listItem returns t[i], without metamethods.
//
// Trap: RawGetInt looks only in the array.
//
//	return unpack({[0] = "x"}, 0, 0)  --> nil
func listItem(t *lua.LTable, i int) lua.LValue {
	if isArrayIndex(i) {
		return t.RawGetInt(i)
	}
	return t.RawGetH(lua.LNumber(i))
}

// tableLength returns #t.
func tableLength(t *lua.LTable) int {
	n := t.Len()
	if isArrayIndex(n + 1) {
		trimArray(t, n)
		return n
	}
	// The array is full, and the list may go on in the maps.
	for listItem(t, n+1) != lua.LNil {
		n++
	}
	return n
}

// trimArray removes the nils that follow the n items of t's array.
//
// Trap: Len steps over every one of them each time, so a list that is emptied and
// filled again takes quadratic time.
//
//	for k in pairs(t) do t[k] = nil end for i = 1, 1e5 do t[#t + 1] = i end
func trimArray(t *lua.LTable, n int) {
	// The array's size is hidden. So put a marker after the items, and remove from
	// the end until the marker comes off.
	t.RawSetInt(n+1, lua.LTrue)
	for {
		removed := t.Remove(-1)
		if removed != lua.LNil {
			return
		}
	}
}

// nextEntry returns the key and value that follow key. Unlike those of ForEach,
// they come in a fixed order: the array's, and then the others as they were added.
//
// Trap: if the array has shrunk to end before key, Next skips the first key after it.
//
//	local t, n = {1, 2, x = 3}, 0 for k in pairs(t) do n = n + 1 if k == 2 then table.remove(t) end end return n  --> 2
func nextEntry(t *lua.LTable, key lua.LValue) (lua.LValue, lua.LValue) {
	nextKey, value := t.Next(key)
	leftArray := isArrayKey(key) && !isArrayKey(nextKey)
	if !leftArray {
		return nextKey, value
	}
	// Ask again, from where the array ends now.
	if n := t.Len(); n > 0 {
		return t.Next(integer(n))
	}
	return t.Next(lua.LNil)
}

func baseNext(l *lua.LState) int {
	key, value := nextEntry(tableArg(l, 1), l.Get(2))
	if key == lua.LNil {
		return push(l, lua.LNil)
	}
	return push(l, key, value)
}

// nextListItem is the iterator of ipairs.
func nextListItem(l *lua.LState) int {
	i := intArg(l, 2) + 1
	value := listItem(tableArg(l, 1), i)
	if value == lua.LNil {
		return 0
	}
	return push(l, integer(i), value)
}

// rangeArgs reads a first and a last index of t from arguments n and n+1. By
// default they span the list.
func rangeArgs(l *lua.LState, t *lua.LTable, n int) (first, last int) {
	first = optional(l, n, intArg, 1)
	if l.Get(n+1) == lua.LNil {
		return first, tableLength(t)
	}
	return first, intArg(l, n+1)
}

func baseUnpack(l *lua.LState) int {
	t := contentsArg(l, 1)
	first, last := rangeArgs(l, t, 2)
	count := last - first + 1
	if l.GetTop()+count > maxBuiltinValues {
		fail(l, "too many results to unpack")
	}
	for i := first; i <= last; i++ {
		l.Push(listItem(t, i))
	}
	return max(count, 0)
}

func (s *State) tableConcat(l *lua.LState) int {
	separator := optional(l, 2, stringArg, "")
	t := contentsArg(l, 1)
	first, last := rangeArgs(l, t, 3)
	part := func(i int) string {
		if i%stepsPerCancelCheck == 0 {
			s.checkCancelled()
		}
		value := listItem(t, first+i)
		text, ok := asString(value)
		if !ok {
			fail(l, "invalid value (%s) at index %d in table for 'concat'", value.Type(), first+i)
		}
		return text
	}
	return push(l, join(last-first+1, separator, part))
}

func (s *State) tableInsert(l *lua.LState) int {
	t := tableArg(l, 1)
	end := tableLength(t) + 1
	switch l.GetTop() {
	case 2:
		t.RawSetInt(end, l.Get(2))
	case 3:
		s.insertAt(t, intArg(l, 2), end, l.Get(3))
	default:
		fail(l, "wrong number of arguments to 'insert'")
	}
	return 0
}

// insertAt moves the items from position on up by one, the last of them to index
// end, and stores value at position.
func (s *State) insertAt(t *lua.LTable, position, end int, value lua.LValue) {
	if 0 < position && position < end && isArrayIndex(end) {
		t.Insert(position, value)
		return
	}
	// Lua allows any position, even one so far below 1 that this never ends.
	for i := end; i > position; i-- {
		t.RawSetInt(i, listItem(t, i-1))
		if i%stepsPerCancelCheck == 0 {
			s.checkCancelled()
		}
	}
	t.RawSetInt(position, value)
}

func tableRemove(l *lua.LState) int {
	t := tableArg(l, 1)
	last := tableLength(t)
	position := optional(l, 2, intArg, last)
	if position < 1 || position > last {
		return 0
	}
	if isArrayIndex(last) {
		return push(l, t.Remove(position))
	}
	removed := listItem(t, position)
	for i := position; i <= last; i++ {
		t.RawSetInt(i, listItem(t, i+1))
	}
	return push(l, removed)
}

func tableGetN(l *lua.LState) int { return push(l, integer(tableLength(tableArg(l, 1)))) }

func tableMaxN(l *lua.LState) int {
	largest := 0.0
	// The order of ForEach is random, which does not matter to a maximum.
	tableArg(l, 1).ForEach(func(key, _ lua.LValue) {
		if n, ok := key.(lua.LNumber); ok {
			largest = math.Max(largest, float64(n))
		}
	})
	return push(l, Number(largest))
}

func tableForEach(l *lua.LState) int {
	t := tableArg(l, 1)
	fn := typedArg[*lua.LFunction](l, 2)
	key, value := nextEntry(t, lua.LNil)
	for key != lua.LNil {
		result := invoke(l, fn, key, value)
		if result != lua.LNil {
			return push(l, result)
		}
		key, value = nextEntry(t, key)
	}
	return 0
}

func tableForEachI(l *lua.LState) int {
	t := tableArg(l, 1)
	fn := typedArg[*lua.LFunction](l, 2)
	length := tableLength(t)
	for i := 1; i <= length; i++ {
		result := invoke(l, fn, integer(i), listItem(t, i))
		if result != lua.LNil {
			return push(l, result)
		}
	}
	return 0
}
