package scripting

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// functions returns the lab table's own functions.
func (s *script) functions() map[string]lua.LGFunction {
	// A helper that actors use may be called from a hook too, where no other thread runs.
	idle := func(*lua.LState) int { return 0 }
	functions := map[string]lua.LGFunction{
		"count": s.count, "record": s.record, "param": s.param,
		"increment": increment, "random": s.draw, "sleep": sleep,
		"fence": idle, "yield": idle, "spin": idle,
	}
	maps.Copy(functions, constructors())
	return functions
}

func (s *script) openLibrary() error {
	l := s.lua.LState
	library := l.CreateTable(0, 0)
	functions := s.functions()
	for _, name := range slices.Sorted(maps.Keys(s.opts.Funcs)) {
		if _, taken := functions[name]; taken || name == "cpus" || s.opts.Funcs[name] == nil {
			return fmt.Errorf("cannot register lab.%s: it needs a function, and a name that lab does not use", name)
		}
		native := ir.Native{Name: "lab." + name, Call: s.opts.Funcs[name]}
		s.natives, functions[name] = append(s.natives, native), callNative(native)
	}
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		library.RawSetString(name, l.NewFunction(functions[name]))
	}
	s.referrer.increment = library.RawGetString("increment")
	cpus := cpu.Usable()
	if most := s.req.Settings.CPUs; most > 0 {
		cpus = min(cpus, most)
	}
	library.RawSetString("cpus", lua.LNumber(cpus))
	strict(l, library, "lab", nil)
	l.SetGlobal("lab", library)
	s.nameBuiltins()
	return nil
}

// strict makes it an error to read a key that a table lacks, unless it is one of optional.
func strict(l *lua.LState, t *lua.LTable, name string, optional []string) {
	meta := l.CreateTable(0, 1)
	meta.RawSetString("__index", l.NewFunction(func(l *lua.LState) int {
		if key := lua51.ToString(l.Get(2)); !slices.Contains(optional, key) {
			l.RaiseError("there is no %s.%s; %s", name, key, suggest.Hint(key, name+".", compile.Keys(t)))
		}
		return 0
	}))
	t.Metatable = meta
}

// nameBuiltins notes the library functions before a script can replace them,
// so that the compiler knows each under any alias.
func (s *script) nameBuiltins() {
	s.builtins = map[*lua.LFunction]string{}
	note := func(prefix string, t *lua.LTable) {
		for _, name := range compile.Keys(t) {
			if fn, ok := t.RawGetString(name).(*lua.LFunction); ok {
				s.builtins[fn] = prefix + name
			}
		}
	}
	globals := s.lua.G.Global
	globals.ForEach(func(name, v lua.LValue) {
		if library, ok := v.(*lua.LTable); ok && library != globals {
			note(name.String()+".", library)
		}
	})
	note("", globals)
}

func takes(l *lua.LState, least, most int, usage string) {
	if n := l.GetTop(); n < least || n > most {
		l.RaiseError("wrong number of arguments; write %s", usage)
	}
}

func integer(l *lua.LState, arg int, role string) int64 {
	n, ok := whole(l.Get(arg))
	if !ok {
		l.RaiseError("%s must be an integer, not %s", role, describe(l.Get(arg)))
	}
	return n
}

func atLeast(l *lua.LState, arg int, least int64, role string) int64 {
	n := integer(l, arg, role)
	if n < least {
		l.RaiseError("%s must be at least %d, not %d", role, least, n)
	}
	return n
}

// check raises an error in Lua, at the line that made the call.
func check(l *lua.LState, err error) {
	if err != nil {
		l.RaiseError("%s", err.Error())
	}
}

func callNative(native ir.Native) lua.LGFunction {
	role := "an argument of " + native.Name
	return func(l *lua.LState) int {
		args := make([]int64, l.GetTop())
		for i := range args {
			args[i] = integer(l, i+1, role)
		}
		v, err := native.Invoke(args...)
		check(l, err)
		l.Push(lua.LNumber(v))
		return 1
	}
}

func (s *script) count(l *lua.LState) int {
	takes(l, 1, 1, `lab.count(key), joining several values as in lab.count(a .. "_" .. b)`)
	key, ok := keyText(l.Get(1))
	switch {
	case !ok:
		l.RaiseError("the key for lab.count must be a string, an integer or a boolean, not %s", describe(l.Get(1)))
	case len(key) > maxText:
		l.RaiseError("the key for lab.count is past the limit of 4,096 bytes; count a summary of it")
	case s.tally == nil:
		s.earlyCounts = append(s.earlyCounts, key)
	default:
		if s.tally.AddKey(key); s.noting {
			s.noted = append(s.noted, key)
		}
		if err := s.tally.Err(); err != nil {
			lua51.Abort(err)
		}
	}
	return 0
}

func (s *script) record(l *lua.LState) int {
	takes(l, 1, 2, "lab.record(value) or lab.record(value, label)")
	r := runs.Record{Cycle: s.cycle}
	switch v := l.Get(1).(type) {
	case lua.LBool:
		r.Value = bool(v)
	case lua.LString:
		r.Value = string(v)
	case lua.LNumber:
		if n, ok := whole(v); ok {
			r.Value = n
		} else if f := float64(v); !math.IsNaN(f) && !math.IsInf(f, 0) {
			r.Value = f
		}
	}
	if r.Value == nil {
		l.RaiseError("lab.record takes a finite number, a boolean or a string, not %s", describe(l.Get(1)))
	}
	if label := l.Get(2); lua.LVCanConvToString(label) {
		r.Label = lua51.ToString(label)
	} else if label != lua.LNil {
		l.RaiseError("the label for lab.record must be a string, not %s", describe(label))
	}
	if s.tally == nil {
		s.earlyRecords = append(s.earlyRecords, r)
	} else {
		s.store(r)
	}
	return 0
}

func (s *script) store(r runs.Record) {
	if s.opts.Record != nil {
		s.opts.Record(r)
	}
}

func (s *script) draw(l *lua.LState) int {
	takes(l, 2, 2, "lab.random(lo, hi)")
	lo, hi := integer(l, 1, "an argument of lab.random"), integer(l, 2, "an argument of lab.random")
	if lo > hi {
		check(l, ir.EmptyRange(lo, hi))
	}
	// No float64 below 2^63 is the largest int64, so the span cannot wrap to 0.
	l.Push(lua.LNumber(lo + int64(s.random.Uint64N(uint64(hi-lo)+1))))
	return 1
}

func sleep(l *lua.LState) int {
	takes(l, 1, 1, `lab.sleep("1ms")`)
	d, err := compile.ParseDuration(lua51.ToString(l.Get(1)))
	if err != nil {
		l.RaiseError("lab.sleep: %v", err)
	}
	select {
	case <-time.After(d):
	case <-l.Context().Done():
		check(l, context.Cause(l.Context()))
	}
	return 0
}
