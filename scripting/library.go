package scripting

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/base/duration"
	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
	"github.com/contentionlab/contentionlab/scripting/internal/outer"
)

// This file is the lab table as the top level and the hooks see it. In an actor
// the compiler replaces each of its functions by instructions.

// openLibrary makes the lab table, and takes note of all the builtins.
func (s *script) openLibrary() error {
	functions := s.labFunctions()
	for _, name := range slices.Sorted(maps.Keys(s.opts.Funcs)) {
		taken := functions[name] != nil || name == "cpus" || name == "threads"
		if taken || s.opts.Funcs[name] == nil {
			return fmt.Errorf("cannot register lab.%s: it needs a function, and a name that lab does not use", name)
		}
		native := ir.Native{Name: "lab." + name, Call: s.opts.Funcs[name]}
		s.natives = append(s.natives, native)
		functions[name] = s.nativeFunction(native)
	}

	l := s.lua.LState
	library := l.CreateTable(0, 0)
	// Sorted, so that pairs(lab) has the same order in every run.
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		library.RawSetString(name, l.NewFunction(functions[name]))
	}
	cpus := cpu.Usable()
	if s.req.Settings.CPUs > 0 {
		cpus = min(cpus, s.req.Settings.CPUs)
	}
	library.RawSetString("cpus", lua.LNumber(cpus))
	library.Metatable = s.libraryMetatable(library)
	s.library = library
	l.SetGlobal("lab", library)

	s.views.open(l, library.RawGetString("increment"))
	s.scanner = outer.Scanner{Lua: s.lua, Builtins: builtinNames(l)}
	s.chance.watch(s.scanner.Builtins)
	return nil
}

// libraryMetatable gives lab.threads its value each time that it is read, and refuses any other key that lab lacks.
func (s *script) libraryMetatable(library *lua.LTable) *lua.LTable {
	meta := s.lua.CreateTable(0, 1)
	meta.RawSetString("__index", s.lua.NewFunction(func(l *lua.LState) int {
		key := lua51.ToString(l.Get(2))
		if key != "threads" {
			l.RaiseError("there is no lab.%s; %s", key, suggest.Hint(key, "lab.", append(compile.Keys(library), "threads")))
		}
		l.Push(lua.LNumber(s.labThreads(l)))
		return 1
	}))
	return meta
}

// labFunctions returns the lab table's own functions.
func (s *script) labFunctions() map[string]lua.LGFunction {
	// A helper that actors use may be called from a hook too, where no other thread runs.
	doNothing := func(*lua.LState) int { return 0 }
	functions := map[string]lua.LGFunction{
		"count":     s.labCount,
		"record":    s.labRecord,
		"param":     s.labParam,
		"random":    s.labRandom,
		"select":    labSelect,
		"sleep":     labSleep,
		"increment": increment,
		"fence":     labFence,
		"yield":     doNothing,
		"spin":      doNothing,
	}
	for name, f := range compile.BitFunctions {
		functions[strings.TrimPrefix(name, "lab.")] = bitFunction(name, f)
	}
	maps.Copy(functions, constructors())
	return functions
}

// builtinNames names each library function of a new state as a script spells
// it. The compiler then knows a builtin under any alias, and even if the script
// puts another function in its place.
func builtinNames(l *lua.LState) map[*lua.LFunction]string {
	names := map[*lua.LFunction]string{}
	nameAll := func(prefix string, table *lua.LTable) {
		for _, key := range compile.Keys(table) {
			if function, ok := table.RawGetString(key).(*lua.LFunction); ok {
				names[function] = prefix + key
			}
		}
	}
	globals := l.G.Global
	for _, name := range compile.Keys(globals) {
		if library, ok := globals.RawGetString(name).(*lua.LTable); ok && library != globals {
			nameAll(name+".", library)
		}
	}
	nameAll("", globals)
	// The operators of strings count as part of their library: "string.__add".
	nameAll("string.", l.GetMetatable(lua.LString("")).(*lua.LTable))
	return names
}

// refuseUnknownKeys makes it an error to read a key that a table lacks, unless
// it is one of optionalKeys. name is what messages call the table.
func refuseUnknownKeys(l *lua.LState, table *lua.LTable, name string, optionalKeys []string) {
	meta := l.CreateTable(0, 1)
	meta.RawSetString("__index", l.NewFunction(func(l *lua.LState) int {
		key := lua51.ToString(l.Get(2))
		if !slices.Contains(optionalKeys, key) {
			l.RaiseError("there is no %s.%s; %s", name, key, suggest.Hint(key, name+".", compile.Keys(table)))
		}
		return 0
	}))
	table.Metatable = meta
}

// nativeFunction makes a Lua function of one that the embedding program registered.
func (s *script) nativeFunction(native ir.Native) lua.LGFunction {
	role := "an argument of " + native.Name
	return func(l *lua.LState) int {
		args := make([]int64, l.GetTop())
		for i := range args {
			args[i] = integer(l, i+1, role)
		}
		s.chance.note(native.Name) // nothing says that it gives the same result each time
		result, err := native.Invoke(args...)
		check(l, err)
		l.Push(lua.LNumber(result))
		return 1
	}
}

func (s *script) labCount(l *lua.LState) int {
	takes(l, 1, 1, `lab.count(key), joining several values as in lab.count(a .. "_" .. b)`)
	value := l.Get(1)
	key, ok := keyOf(value)
	if !ok {
		l.RaiseError("the key for lab.count must be a string, an integer or a boolean, not %s", describe(value))
	}
	if len(key) > maxText {
		l.RaiseError("the key for lab.count is past the limit of 4,096 bytes; count a summary of it")
	}
	if s.hooks == nil {
		s.topLevel.counts = append(s.topLevel.counts, key)
	} else {
		s.hooks.count(value, key)
	}
	return 0
}

func (s *script) labRecord(l *lua.LState) int {
	takes(l, 1, 2, "lab.record(value) or lab.record(value, label)")
	record, ok := recordOf(l.Get(1))
	if !ok {
		l.RaiseError("lab.record takes a finite number, a boolean or a string, not %s", describe(l.Get(1)))
	}
	if label := l.Get(2); label != lua.LNil {
		if !lua.LVCanConvToString(label) {
			l.RaiseError("the label for lab.record must be a string, not %s", describe(label))
		}
		record.Label = lua51.ToString(label)
	}
	if s.hooks == nil {
		s.topLevel.records = append(s.topLevel.records, record)
	} else {
		record.Cycle = s.hooks.cycle
		s.hooks.store(record)
	}
	return 0
}

// recordOf returns the record of a value, if it is one that can be stored.
func recordOf(value lua.LValue) (runs.Record, bool) {
	switch v := value.(type) {
	case lua.LBool:
		return runs.Record{Value: bool(v)}, true
	case lua.LString:
		return runs.Record{Value: string(v)}, true
	case lua.LNumber:
		if n, ok := whole(v); ok {
			return runs.Record{Value: n}, true
		}
		number := float64(v)
		return runs.Record{Value: number}, !math.IsNaN(number) && !math.IsInf(number, 0)
	default:
		return runs.Record{}, false
	}
}

func (s *script) labRandom(l *lua.LState) int {
	takes(l, 2, 2, "lab.random(lo, hi)")
	lo := integer(l, 1, "an argument of lab.random")
	hi := integer(l, 2, "an argument of lab.random")
	if lo > hi {
		check(l, ir.EmptyRange(lo, hi))
	}
	if lo < hi {
		s.chance.note("lab.random")
	}
	// No float64 below 2^63 is the largest int64, so the span cannot wrap to 0.
	span := uint64(hi-lo) + 1
	l.Push(lua.LNumber(lo + int64(s.random.Uint64N(span))))
	return 1
}

// labFence only checks its argument, since no other thread runs beside a hook.
func labFence(l *lua.LState) int {
	checkOrder(l, 1, ir.Fence, "lab.fence")
	return 0
}

// checkOrder refuses an optional argument that is no memory order for an operation.
func checkOrder(l *lua.LState, arg int, op ir.Op, call string) {
	if name, ok := l.Get(arg).(lua.LString); ok {
		_, err := compile.FindOrder(op, string(name), call)
		check(l, err)
	}
}

func labSleep(l *lua.LState) int {
	takes(l, 1, 1, `lab.sleep("1ms")`)
	length, err := duration.Parse(lua51.ToString(l.Get(1)))
	if err != nil {
		l.RaiseError("lab.sleep: %v", err)
	}
	select {
	case <-time.After(length):
	case <-l.Context().Done():
		check(l, context.Cause(l.Context()))
	}
	return 0
}
