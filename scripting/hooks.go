package scripting

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
	"github.com/contentionlab/contentionlab/scripting/internal/outer"
	"github.com/contentionlab/contentionlab/scripting/internal/vm"
)

// A hook is one of the four functions of a workload that the interpreter runs.
type hook int

const (
	before hook = iota
	endOfCycle
	endOfSet
	after
)

var hookNames = [...]string{before: "before", endOfCycle: "end_of_cycle", endOfSet: "end_of_set", after: "after"}

// hookFunctions are the hooks of a workload, with nil for each that it lacks.
type hookFunctions [len(hookNames)]*lua.LFunction

// A hookRunner calls the hooks of one run. The engine calls one at a time, and
// never while an actor runs.
type hookRunner struct {
	workload *Workload
	script   *script
	proxy    *proxy            // s
	record   func(runs.Record) // may be nil

	// Of the call in progress.
	tally   *engine.Tally
	cycle   int64 // 0 outside end_of_cycle
	threads int   // of its set; 0 in before and after

	// What end_of_cycle can do. Any other hook may widen that, so it resets both to nil.
	exposed *outer.Constants // the constants that it could change
	cache   *countCache      // stays nil if every call is needed

	// These are read by other goroutines, while a stuck hook may still be running.
	start     atomic.Pointer[start] // nil until before has returned
	stoppedAt atomic.Int64          // the line at which the end of the run interrupted a hook
}

// A start is what the before hook left, from which the model explores a cycle.
type start struct {
	state ir.Start
	doubt string // why another run may start differently, or ""
}

// newHookRunner returns the runner for one run, and notes what its hooks may leave in the Lua state.
func (w *Workload) newHookRunner(record func(runs.Record)) *hookRunner {
	h := &hookRunner{workload: w, script: w.script, proxy: newProxy(w.script.lua.LState, w.def.fields), record: record}
	w.script.hooks = h
	w.script.effects.add(w.def.reach)
	return h
}

// forEngine returns the hooks as the engine calls them. They end the run with
// stop if the script outgrows its memory.
func (h *hookRunner) forEngine(stop func(error)) vm.Hooks {
	functions := h.workload.def.hooks
	state := h.script.lua.LState
	hooks := vm.Hooks{Where: h.where}
	hooks.Before = func(ctx context.Context, s *vm.State, tally *engine.Tally) error {
		endWatch := h.script.memory.watch(stop)
		defer endWatch()
		return h.callBefore(ctx, s, tally)
	}
	if functions[endOfCycle] != nil {
		hooks.EndOfCycle = h.callEndOfCycle
	}
	if functions[endOfSet] != nil {
		hooks.EndOfSet = func(ctx context.Context, s *vm.State, set lab.Set, tally *engine.Tally) error {
			endWatch := h.script.memory.watch(stop)
			defer endWatch()
			h.threads = set.Threads
			return h.call(ctx, endOfSet, s, tally, setTable(state, set))
		}
	}
	if functions[after] != nil {
		hooks.After = func(ctx context.Context, s *vm.State, result lab.Result, tally *engine.Tally) error {
			endWatch := h.script.memory.watch(stop)
			defer endWatch()
			h.threads = 0
			return h.call(ctx, after, s, tally, runTable(state, result))
		}
	}
	return hooks
}

// callBefore begins a run: it adds what the top level counted and recorded,
// calls the before hook if there is one, and keeps the start for the model.
func (h *hookRunner) callBefore(ctx context.Context, s *vm.State, tally *engine.Tally) error {
	top := &h.script.topLevel
	for _, key := range top.counts {
		tally.AddKey(key)
	}
	for _, record := range top.records {
		h.store(record)
	}
	h.script.chance.take() // what the hooks of earlier runs called does not matter here
	if h.workload.def.hooks[before] != nil {
		if err := h.call(ctx, before, s, tally); err != nil {
			return err
		}
	}
	h.start.Store(&start{state: s.Start(), doubt: doubtOfStart(top.chance, h.script.chance.take())})
	return nil
}

// call calls one of the hooks that run once for a set or a run.
func (h *hookRunner) call(ctx context.Context, which hook, s *vm.State, tally *engine.Tally, args ...lua.LValue) error {
	h.exposed = nil
	h.cache = nil
	h.tally = tally
	h.cycle = 0
	h.proxy.show(s, which)
	if err := h.interpret(ctx, which, append([]lua.LValue{h.proxy.value}, args...)...); err != nil {
		return err
	}
	return h.checkConstants(which, h.workload.def.constants)
}

// callEndOfCycle is call, for the hook that may run millions of times a second.
func (h *hookRunner) callEndOfCycle(ctx context.Context, s *vm.State, cycle int64, tally *engine.Tally) error {
	if h.exposed == nil || h.threads != s.Threads { // what the hook counts may depend on lab.threads
		h.threads = s.Threads
		def := h.workload.def
		reach := h.script.scanner.Reach(def.hooks[endOfCycle])
		h.exposed = def.constants.Within(reach)
		h.cache = h.script.newCountCache(def, reach)
	}
	if h.cache != nil && h.cache.repeat(s, tally) {
		return nil
	}

	h.tally = tally
	h.cycle = cycle
	h.proxy.show(s, endOfCycle)
	if err := h.interpret(ctx, endOfCycle, h.proxy.value, lua51.Number(float64(cycle))); err != nil {
		return err
	}
	if h.cache != nil && !h.proxy.changed {
		h.cache.keep()
	}
	return h.checkConstants(endOfCycle, h.exposed)
}

// interpret runs a hook's Lua.
func (h *hookRunner) interpret(ctx context.Context, which hook, args ...lua.LValue) error {
	err := h.script.lua.Run(h.script.memory.guard(ctx), h.workload.def.hooks[which], 0, args...)
	if err == nil {
		return nil
	}

	fault, isLuaError := errors.AsType[*lua51.Error](err)
	switch {
	case ctx.Err() != nil:
		if isLuaError {
			h.stoppedAt.Store(int64(fault.Line))
		}
		return context.Cause(ctx)
	case errors.Is(err, lua51.ErrMemory):
		return h.script.memory.exceeded()
	case isLuaError:
		fault.Message += h.script.hint(fault)
		if fault.Asserted && which != before {
			return engine.CheckFailure(err)
		}
	}
	return err
}

// checkConstants fails the run if a hook has changed a value that is compiled into an actor.
func (h *hookRunner) checkConstants(which hook, constants *outer.Constants) error {
	changed := constants.Changed()
	if changed == nil {
		return nil
	}
	return &lua51.Error{File: h.script.req.File, Line: changed.Line, Message: fmt.Sprintf(
		"%s changed %s, which is compiled into this line as a constant; keep what changes in state", hookNames[which], changed.Name)}
}

// count adds one to an outcome for lab.count. key is what value stands for.
func (h *hookRunner) count(value lua.LValue, key string) {
	if err := h.workload.def.grades.checkSpelling(value, key); err != nil {
		// If pcall could catch this, a run would pass on a grade that never matches.
		lua51.Abort(err)
	}
	h.tally.AddKey(key)
	if h.cache != nil {
		h.cache.note(key)
	}
	if err := h.tally.Err(); err != nil {
		// A loop around pcall must not be able to go on counting.
		lua51.Abort(err)
	}
}

func (h *hookRunner) store(record runs.Record) {
	if h.record != nil {
		h.record(record)
	}
}

// where returns the place of a hook that hangs: the line at which it was
// stopped, or the line that defines it if it could not be stopped.
func (h *hookRunner) where(hookName string) string {
	file := h.script.req.File
	if line := h.stoppedAt.Load(); line > 0 {
		return fmt.Sprintf("%s:%d", file, line)
	}
	which := slices.Index(hookNames[:], hookName)
	if which < 0 {
		return file
	}
	function := h.workload.def.hooks[which]
	if function == nil || function.IsG {
		return file
	}
	return fmt.Sprintf("%s:%d", file, function.Proto.LineDefined)
}
