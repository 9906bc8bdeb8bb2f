package scripting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// A script is a Lua state, and what the lab functions in it need.
type script struct {
	req  runs.Request
	opts Options
	text string // Lua, even where the request holds a litmus test

	lua        *lua51.State
	referrer   referrer
	builtins   map[*lua.LFunction]string
	stringMeta *lua.LTable
	locals     []string // of the top level
	writes     *compile.Writes
	natives    []ir.Native
	random     *rand.Rand
	asked      map[string]bool // the names given to lab.param
	spelt      map[string]bool // see spells
	memory     *memoryLimit

	// Of the Lua that is running. The top level has no tally, so what it counts
	// and records waits for a run.
	tally        *engine.Tally
	cycle        int64
	noting       bool // lab.count adds its keys to noted too
	noted        []string
	earlyCounts  []string
	earlyRecords []runs.Record
}

func newScript(req runs.Request, text string, opts Options) (*script, error) {
	s := &script{
		req: req, opts: opts, text: text,
		random: rand.New(rand.NewPCG(req.Seed, 1)), // math.random has stream 0
		asked:  map[string]bool{},
		memory: newMemoryLimit(),
	}
	s.lua = lua51.New(lua51.Options{Seed: req.Seed, Print: opts.Print, Rewrite: s.referrer.rewrite})
	s.stringMeta = s.lua.GetMetatable(lua.LString("")).(*lua.LTable)
	s.referrer.open(s.lua.LState)
	return s, s.openLibrary()
}

// await calls f, which runs Lua, within the limits of time and memory. It
// returns on time even if f is inside a builtin that cannot be stopped.
func (s *script) await(ctx context.Context, what string, f func(context.Context) error) error {
	stall := cmp.Or(s.req.Settings.Stall, lab.DefaultStall)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer s.memory.watch(stop)()
	defer time.AfterFunc(stall, func() {
		stop(fmt.Errorf("%s did not return within the time limit of %v; look for an endless loop, or raise --stall", what, stall))
	}).Stop()
	done := make(chan error, 1)
	go func() { done <- f(ctx) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	const grace = 50 * time.Millisecond // for f to say at which line it was stopped
	select {
	case err := <-done:
		return cmp.Or(err, context.Cause(ctx))
	case <-time.After(grace):
		return context.Cause(ctx)
	}
}

// load runs the top level, and builds the workloads that it returns.
func (s *script) load(ctx context.Context) ([]*Workload, error) {
	chunk, err := s.lua.Load(s.req.File, s.text)
	if err == nil {
		for _, local := range chunk.Proto.DbgLocals {
			s.locals = append(s.locals, local.Name)
		}
		err = s.lua.Run(s.memory.guard(ctx), chunk, 1)
	}
	if err != nil {
		return nil, s.diagnose(err)
	}
	defer s.lua.Pop(1)
	if err := s.checkNames(); err != nil {
		return nil, err
	}
	workloads, err := s.suite(ctx, s.lua.Get(-1))
	if err != nil {
		return nil, err
	}
	return workloads, s.checkParams()
}

// suite builds each workload that the top level returned.
func (s *script) suite(ctx context.Context, returned lua.LValue) ([]*Workload, error) {
	top, ok := returned.(*lua.LTable)
	if !ok {
		return nil, s.mistake(nil, "", "the script returns %s; end it with return { actors = { function(s) ... end } }", describe(returned))
	}
	tables, isList := list(top)
	s.scanHooks(append(tables, top)...)
	if !isList || len(tables) == 0 {
		w, err := s.workload(top, s.defaultName())
		return []*Workload{w}, err
	}
	workloads := make([]*Workload, len(tables))
	for i, v := range tables {
		t, ok := v.(*lua.LTable)
		if !ok {
			return nil, s.mistake(nil, "", "item %d of the suite is %s, not a workload; a workload is { actors = { function(s) ... end } }", i+1, describe(v))
		}
		name := s.defaultName()
		if len(tables) > 1 {
			name = fmt.Sprintf("%s %d", name, i+1)
		}
		var err error
		if workloads[i], err = s.workload(t, name); err != nil {
			return nil, inSuite(err, i, t)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	return workloads, nil
}

// inSuite says which workload a mistake is in, since several may come from one line.
func inSuite(err error, i int, t *lua.LTable) error {
	which := fmt.Sprint(i + 1)
	if name, ok := t.RawGetString("name").(lua.LString); ok {
		which = fmt.Sprintf("%q", string(name))
	}
	if m, ok := errors.AsType[*mistake](err); ok {
		m.Message += " (in workload " + which + ")"
	}
	return err
}

func (s *script) defaultName() string {
	base := filepath.Base(s.req.File)
	if ext := filepath.Ext(base); ext != base && (strings.EqualFold(ext, ".lua") || strings.EqualFold(ext, ".litmus")) {
		return strings.TrimSuffix(base, ext)
	}
	return base
}

// list returns the items of a table whose keys are 1 to n.
func list(t *lua.LTable) (items []lua.LValue, ok bool) {
	for key, v := t.Next(lua.LNil); key != lua.LNil; key, v = t.Next(key) {
		if key != lua.LNumber(len(items)+1) {
			return nil, false
		}
		items = append(items, v)
	}
	return items, true
}

// describe names a value in a message.
func describe(v lua.LValue) string {
	switch v := v.(type) {
	case lua.LString:
		return fmt.Sprintf("%.40q", string(v))
	case *lua.LTable, *lua.LFunction, *lua.LState:
		return "a " + v.Type().String()
	case *lua.LUserData:
		return "a part of the state"
	}
	return lua51.ToString(v)
}

// whole returns a Lua value that is a whole number.
func whole(v lua.LValue) (int64, bool) {
	f, ok := v.(lua.LNumber)
	n, isWhole := compile.Whole(float64(f))
	return n, ok && isWhole
}
