package lua51

import (
	"errors"
	"runtime"
	"runtime/metrics"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func (s *State) baseLibrary() builtins {
	return builtins{
		"assert":         baseAssert,
		"collectgarbage": baseCollectGarbage,
		"error":          baseError,
		"gcinfo":         baseGCInfo,
		"getfenv":        s.baseGetFEnv,
		"getmetatable":   baseGetMetatable,
		"ipairs":         newIteration(s.NewFunction(nextListItem), integer(0)),
		"load":           s.baseLoad,
		"loadstring":     s.baseLoadString,
		"newproxy":       baseNewProxy,
		"next":           baseNext,
		"pairs":          newIteration(s.NewFunction(baseNext), lua.LNil),
		"pcall":          s.basePCall,
		"print":          s.basePrint,
		"rawequal":       baseRawEqual,
		"rawget":         baseRawGet,
		"rawset":         baseRawSet,
		"select":         baseSelect,
		"setfenv":        s.baseSetFEnv,
		"setmetatable":   baseSetMetatable,
		"tonumber":       baseToNumber,
		"tostring":       baseToString,
		"type":           baseType,
		"unpack":         baseUnpack,
		"xpcall":         s.baseXPCall,
	}
}

// newIteration returns a builtin such as pairs, which gives a for loop its
// iterator, its table and its first control value.
func newIteration(iterator *lua.LFunction, start lua.LValue) lua.LGFunction {
	return func(l *lua.LState) int { return push(l, iterator, contentsArg(l, 1), start) }
}

func baseType(l *lua.LState) int { return push(l, lua.LString(anyArg(l, 1).Type().String())) }

func baseRawEqual(l *lua.LState) int { return push(l, lua.LBool(anyArg(l, 1) == anyArg(l, 2))) }

func baseRawGet(l *lua.LState) int { return push(l, tableArg(l, 1).RawGet(anyArg(l, 2))) }

func baseRawSet(l *lua.LState) int {
	table := tableArg(l, 1)
	l.RawSet(table, anyArg(l, 2), anyArg(l, 3))
	return push(l, table)
}

func baseAssert(l *lua.LState) int {
	if lua.LVIsFalse(anyArg(l, 1)) {
		throwAsserted(lua.LString(frameAt(l, 1).position() + optional(l, 2, stringArg, "assertion failed!")))
	}
	return l.GetTop() // The arguments are the results.
}

func baseError(l *lua.LState) int {
	thrown := l.Get(1)
	level := optional(l, 2, intArg, 1)
	if text, ok := asString(thrown); ok && level > 0 {
		thrown = lua.LString(callerAt(l, level).position() + text)
	}
	throwAsserted(thrown)
	return 0
}

// try calls the function at the bottom of l's stack with the values above it, and
// replaces them all with its results. It returns the thrown value, which may be
// lua.LNil, or Go's nil if there was no error.
func (s *State) try(l *lua.LState, results int) (thrown lua.LValue) {
	fn := l.Get(1)
	callable := fn.Type() == lua.LTFunction || l.GetMetaField(fn, "__call") != lua.LNil
	if !callable {
		return lua.LString(typeErrorMessage("call", fn.Type().String(), operand{kind: unnamed}))
	}
	thread := s.acquireThread()
	l.XMoveTo(thread, l.GetTop())
	fault := s.protectedCall(thread, results)
	if fault != nil {
		return caughtValue(fault)
	}
	s.releaseThread(thread, l)
	return nil
}

func (s *State) basePCall(l *lua.LState) int {
	anyArg(l, 1)
	thrown := s.try(l, lua.MultRet)
	if thrown != nil {
		return push(l, lua.LFalse, thrown)
	}
	l.Insert(lua.LTrue, 1)
	return l.GetTop()
}

func (s *State) baseXPCall(l *lua.LState) int {
	handler := anyArg(l, 2)
	l.SetTop(1)
	thrown := s.try(l, lua.MultRet)
	if thrown == nil {
		l.Insert(lua.LTrue, 1)
		return l.GetTop()
	}
	// As in Lua, an error in the handler goes to the handler again, up to a limit.
	for range maxProtectedCalls {
		l.SetTop(0)
		push(l, handler, thrown)
		thrown = s.try(l, 1)
		if thrown == nil {
			return push(l, lua.LFalse, l.Get(1))
		}
	}
	return push(l, lua.LFalse, lua.LString("error in error handling"))
}

func baseToString(l *lua.LState) int {
	v := anyArg(l, 1)
	if handler := l.GetMetaField(v, "__tostring"); handler != lua.LNil {
		return push(l, invoke(l, handler, v))
	}
	return push(l, lua.LString(ToString(v)))
}

func (s *State) basePrint(l *lua.LState) int {
	texts := make([]string, l.GetTop())
	for i := range texts {
		// Lua's print uses whatever the global tostring is at the time.
		result := invoke(l, l.GetGlobal("tostring"), l.Get(i+1))
		text, ok := asString(result)
		if !ok {
			fail(l, "'tostring' must return a string to 'print'")
		}
		texts[i] = text
	}
	if s.opts.Print != nil {
		line := join(len(texts), "\t", func(i int) string { return texts[i] })
		s.opts.Print(string(line))
	}
	return 0
}

// baseToNumber is tonumber.
//
// Trap: gopher-lua's does not read an exponent after a whole number.
//
//	return tonumber("1e6")  --> nil
func baseToNumber(l *lua.LState) int {
	var n float64
	var ok bool
	if base := optional(l, 2, intArg, 10); base == 10 {
		n, ok = asNumber(anyArg(l, 1))
	} else {
		text := stringArg(l, 1)
		if base < 2 || base > 36 {
			failArg(l, 2, "base out of range")
		}
		n, ok = parseUnsigned(text, base)
	}
	if !ok {
		return push(l, lua.LNil)
	}
	return push(l, Number(n))
}

// parseUnsigned reads text as C's strtoul does: a negative number wraps around,
// and one that is out of range gives the largest.
func parseUnsigned(text string, base int) (float64, bool) {
	text = strings.ToLower(strings.Trim(text, spaces))
	text, negative := strings.CutPrefix(text, "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	if base == 16 {
		text = strings.TrimPrefix(text, "0x")
	}
	n, err := strconv.ParseUint(text, base, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return 0, false
	}
	if negative && err == nil {
		n = -n
	}
	return float64(n), true
}

func baseSelect(l *lua.LState) int {
	count := l.GetTop() - 1
	if text, ok := l.Get(1).(lua.LString); ok && strings.HasPrefix(string(text), "#") {
		return push(l, integer(count))
	}
	first := intArg(l, 1)
	if first < 0 {
		first += count + 1
	}
	if first < 1 {
		failArg(l, 1, "index out of range")
	}
	return max(count-first+1, 0) // The last arguments are the results.
}

func baseGetMetatable(l *lua.LState) int { return push(l, l.GetMetatable(anyArg(l, 1))) }

func baseSetMetatable(l *lua.LState) int {
	table := tableArg(l, 1)
	meta := l.Get(2)
	nilOrTable := meta == lua.LNil || meta.Type() == lua.LTTable
	if l.GetTop() < 2 || !nilOrTable {
		failArg(l, 2, "nil or table expected")
	}
	if l.GetMetaField(table, "__metatable") != lua.LNil {
		fail(l, "cannot change a protected metatable")
	}
	table.Metatable = meta
	return push(l, table)
}

// baseNewProxy is newproxy, which Lua 5.1 has but its manual does not. It makes an
// empty userdata. Given true, that gets a new metatable, and given another proxy,
// the same metatable as the other.
func baseNewProxy(l *lua.LState) int {
	proxy := l.NewUserData()
	model := l.Get(1)
	other, isUserData := model.(*lua.LUserData)
	// Only a proxy has no Value. The host's userdata must keep its metatable to itself.
	isProxy := isUserData && other.Value == nil
	switch {
	case isProxy && other.Metatable != lua.LNil:
		proxy.Metatable = other.Metatable
	case model == lua.LTrue:
		proxy.Metatable = l.CreateTable(0, 0)
	case lua.LVAsBool(model):
		failArg(l, 1, "boolean or proxy expected")
	}
	return push(l, proxy)
}

// functionAtLevel returns the function that argument 1 names by its level on the stack.
func functionAtLevel(l *lua.LState, level int) *lua.LFunction {
	if level < 0 {
		failArg(l, 1, "level must be non-negative")
	}
	fn := callerAt(l, level).fn
	if fn == nil {
		failArg(l, 1, "invalid level")
	}
	return fn
}

func (s *State) baseGetFEnv(l *lua.LState) int {
	fn, ok := l.Get(1).(*lua.LFunction)
	if !ok {
		fn = functionAtLevel(l, optional(l, 1, intArg, 1))
	}
	if fn.IsG {
		return push(l, s.Env)
	}
	return push(l, fn.Env)
}

func (s *State) baseSetFEnv(l *lua.LState) int {
	env := tableArg(l, 2)
	fn, ok := l.Get(1).(*lua.LFunction)
	if !ok {
		// Level 0 stands for the environment of functions that are loaded later.
		if numberArg(l, 1) == 0 {
			s.Env = env
			return 0
		}
		fn = functionAtLevel(l, intArg(l, 1))
	}
	if fn.IsG {
		fail(l, "'setfenv' cannot change environment of given object")
	}
	fn.Env = env
	return push(l, fn)
}

// heapKiB returns the size of the whole process's heap, since Go has no other.
func heapKiB() float64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64()) / 1024
}

func baseGCInfo(l *lua.LState) int { return push(l, integer(int(heapKiB()))) }

// baseCollectGarbage accepts the options that tune or stop the collector, and
// ignores them: Go's collector belongs to the whole process.
func baseCollectGarbage(l *lua.LState) int {
	const luaDefaultSetting = 200
	option := optional(l, 1, stringArg, "collect")
	switch option {
	case "count":
		return push(l, Number(heapKiB()))
	case "step":
		return push(l, lua.LTrue)
	case "setpause", "setstepmul":
		return push(l, integer(luaDefaultSetting))
	case "collect":
		runtime.GC()
	case "stop", "restart":
	default:
		failArg(l, 1, "invalid option '"+option+"'")
	}
	return push(l, integer(0))
}
