package lua51

import (
	"errors"
	"runtime"
	"runtime/metrics"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

type builtins map[string]lua.LGFunction

// openLibraries starts from empty globals, so a script has only what is named here.
func (s *State) openLibraries() {
	s.SetFuncs(s.G.Global, s.baseLibrary())
	s.SetGlobal("_G", s.G.Global)
	s.SetGlobal("_VERSION", lua.LString("Lua 5.1"))
	library, stringMeta := s.open("string", s.stringLibrary()), s.CreateTable(0, 8)
	library.RawSetString("gfind", library.RawGetString("gmatch"))
	stringMeta.RawSetString("__index", library)
	s.SetMetatable(lua.LString(""), stringMeta)
	s.openOperators(stringMeta)
	s.open("table", s.tableLibrary())
	s.open("os", osLibrary())
	s.openMath()
	s.openCoroutine()
}

func (s *State) open(name string, funcs builtins) *lua.LTable {
	library := s.SetFuncs(s.CreateTable(0, len(funcs)), funcs)
	s.SetGlobal(name, library)
	return library
}

func (s *State) baseLibrary() builtins {
	next, nextItem := s.NewFunction(baseNext), s.NewFunction(nextItem)
	return builtins{
		"assert": baseAssert, "error": baseError, "pcall": s.pcall, "xpcall": s.xpcall,
		"tostring": baseToString, "tonumber": baseToNumber, "print": s.basePrint,
		"select": baseSelect, "unpack": baseUnpack, "next": baseNext,
		"getmetatable": baseGetMetatable, "setmetatable": baseSetMetatable, "newproxy": baseNewProxy,
		"getfenv": s.getfenv, "setfenv": s.setfenv, "load": s.baseLoad, "loadstring": s.loadString,
		"collectgarbage": collectGarbage,

		"gcinfo":   func(l *lua.LState) int { return push(l, integer(int(heapKiB()))) },
		"type":     func(l *lua.LState) int { return push(l, lua.LString(anyArg(l, 1).Type().String())) },
		"pairs":    func(l *lua.LState) int { return push(l, next, contentsArg(l), lua.LNil) },
		"ipairs":   func(l *lua.LState) int { return push(l, nextItem, contentsArg(l), integer(0)) },
		"rawequal": func(l *lua.LState) int { return push(l, lua.LBool(anyArg(l, 1) == anyArg(l, 2))) },
		"rawget":   func(l *lua.LState) int { return push(l, tableArg(l, 1).RawGet(anyArg(l, 2))) },
		"rawset": func(l *lua.LState) int {
			l.RawSet(tableArg(l, 1), anyArg(l, 2), anyArg(l, 3))
			return push(l, l.Get(1))
		},
	}
}

func baseAssert(l *lua.LState) int {
	if lua.LVIsFalse(anyArg(l, 1)) {
		fail(l, "%s", optional(l, 2, stringArg, "assertion failed!"))
	}
	return l.GetTop()
}

func baseError(l *lua.LState) int {
	level := optional(l, 2, intArg, 1)
	if text, ok := asString(l.Get(1)); ok && level > 0 {
		throw(lua.LString(callerAt(l, level).position() + text))
	}
	throw(l.Get(1))
	return 0
}

// try calls the function at index 1 of l with the values above it, and
// replaces them all with its results. It returns the error, or nil for none.
func (s *State) try(l *lua.LState, results int) lua.LValue {
	fn := l.Get(1)
	if fn.Type() != lua.LTFunction && l.GetMetaField(fn, "__call") == lua.LNil {
		return lua.LString(misuse("call", fn.Type().String(), nil, 0))
	}
	th := s.acquire()
	l.XMoveTo(th, l.GetTop())
	fault := s.call(th, results)
	if fault != nil {
		return caught(fault)
	}
	s.release(th, l)
	return nil
}

// caught returns the value of a fault, or raises it again if no script may catch it.
func caught(fault *lua.ApiError) lua.LValue {
	if fault.Cause != nil {
		panic(fault)
	}
	return fault.Object
}

func (s *State) pcall(l *lua.LState) int {
	anyArg(l, 1)
	if problem := s.try(l, lua.MultRet); problem != nil {
		return push(l, lua.LFalse, problem)
	}
	l.Insert(lua.LTrue, 1)
	return l.GetTop()
}

func (s *State) xpcall(l *lua.LState) int {
	handler := anyArg(l, 2)
	l.SetTop(1)
	problem := s.try(l, lua.MultRet)
	if problem == nil {
		l.Insert(lua.LTrue, 1)
		return l.GetTop()
	}
	for range maxProtected { // an error in the handler goes to the handler
		l.SetTop(0)
		push(l, handler, problem)
		if problem = s.try(l, 1); problem == nil {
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
		var ok bool
		if texts[i], ok = asString(invoke(l, l.GetGlobal("tostring"), l.Get(i+1))); !ok {
			fail(l, "'tostring' must return a string to 'print'")
		}
	}
	if s.opts.Print != nil {
		s.opts.Print(string(join(len(texts), "\t", func(i int) string { return texts[i] })))
	}
	return 0
}

func baseToNumber(l *lua.LState) int {
	base := optional(l, 2, intArg, 10)
	if base == 10 {
		if n, ok := asNumber(anyArg(l, 1)); ok {
			return push(l, Number(n))
		}
		return push(l, lua.LNil)
	}
	text := strings.ToLower(strings.Trim(stringArg(l, 1), spaces))
	if base < 2 || base > 36 {
		failArg(l, 2, "base out of range")
	}
	text, negative := strings.CutPrefix(text, "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	if base == 16 {
		text = strings.TrimPrefix(text, "0x")
	}
	n, err := strconv.ParseUint(text, base, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return push(l, lua.LNil)
	}
	if negative && err == nil {
		n = -n // as C's strtoul does
	}
	return push(l, Number(float64(n)))
}

func baseSelect(l *lua.LState) int {
	count := l.GetTop() - 1
	if text, ok := l.Get(1).(lua.LString); ok && strings.HasPrefix(string(text), "#") {
		return push(l, integer(count))
	}
	i := intArg(l, 1)
	if i < 0 {
		i += count + 1
	}
	if i < 1 {
		failArg(l, 1, "index out of range")
	}
	return max(count-i+1, 0)
}

func baseGetMetatable(l *lua.LState) int { return push(l, l.GetMetatable(anyArg(l, 1))) }

func baseSetMetatable(l *lua.LState) int {
	t, meta := tableArg(l, 1), l.Get(2)
	if l.GetTop() < 2 || (meta != lua.LNil && meta.Type() != lua.LTTable) {
		failArg(l, 2, "nil or table expected")
	}
	if l.GetMetaField(t, "__metatable") != lua.LNil {
		fail(l, "cannot change a protected metatable")
	}
	t.Metatable = meta
	return push(l, t)
}

func baseNewProxy(l *lua.LState) int {
	proxy, like := l.NewUserData(), l.Get(1)
	// Only a proxy has no Value. The host's userdata must keep its metatable to itself.
	if other, ok := like.(*lua.LUserData); ok && other.Value == nil && other.Metatable != lua.LNil {
		proxy.Metatable = other.Metatable
	} else if like == lua.LTrue {
		proxy.Metatable = l.CreateTable(0, 0)
	} else if lua.LVAsBool(like) {
		failArg(l, 1, "boolean or proxy expected")
	}
	return push(l, proxy)
}

// functionArg returns the function that argument 1 is, or names by its level.
func functionArg(l *lua.LState, level func() int) *lua.LFunction {
	if fn, ok := l.Get(1).(*lua.LFunction); ok {
		return fn
	}
	if level() < 0 {
		failArg(l, 1, "level must be non-negative")
	}
	fn := callerAt(l, level()).fn
	if fn == nil {
		failArg(l, 1, "invalid level")
	}
	return fn
}

func (s *State) getfenv(l *lua.LState) int {
	if fn := functionArg(l, func() int { return optional(l, 1, intArg, 1) }); !fn.IsG {
		return push(l, fn.Env)
	}
	return push(l, s.Env)
}

func (s *State) setfenv(l *lua.LState) int {
	env := tableArg(l, 2)
	fn := functionArg(l, func() int { return intArg(l, 1) })
	if level, ok := asNumber(l.Get(1)); ok && level == 0 {
		s.Env = env
		return 0
	}
	if fn.IsG {
		fail(l, "'setfenv' cannot change environment of given object")
	}
	fn.Env = env
	return push(l, fn)
}

func heapKiB() float64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64()) / 1024
}

// collectGarbage cannot tune or stop Go's collector, and says nothing of that.
func collectGarbage(l *lua.LState) int {
	switch option := optional(l, 1, stringArg, "collect"); option {
	case "count":
		return push(l, Number(heapKiB()))
	case "step":
		return push(l, lua.LTrue)
	case "setpause", "setstepmul":
		return push(l, integer(200))
	case "collect":
		runtime.GC()
	case "stop", "restart":
	default:
		failArg(l, 1, "invalid option '"+option+"'")
	}
	return push(l, integer(0))
}
