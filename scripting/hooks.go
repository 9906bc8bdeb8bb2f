package scripting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
	"github.com/contentionlab/contentionlab/scripting/internal/vm"
)

type hook int

const (
	before hook = iota
	endOfCycle
	endOfSet
	after
)

var hookNames = [...]string{before: "before", endOfCycle: "end_of_cycle", endOfSet: "end_of_set", after: "after"}

// hooks calls the Lua functions of one workload.
type hooks struct {
	*script
	fns       [len(hookNames)]*lua.LFunction
	proxy     *proxy
	replay    replay
	constants *compile.Constants
	verifyIn  int          // calls of end_of_cycle until the constants are next compared
	began     *ir.Start    // what before left in the latest run, for the model
	stoppedAt atomic.Int64 // the line at which the end of a run interrupted a hook
}

// scanHooks finds what the hooks of all the workloads assign.
func (s *script) scanHooks(workloads ...lua.LValue) {
	s.writes = compile.NewWrites(s.lua.Source)
	for _, v := range workloads {
		if t, ok := v.(*lua.LTable); ok {
			for _, name := range hookNames {
				s.writes.Add(name, t.RawGetString(name))
			}
		}
	}
}

// checkHooks refuses the mistakes in hooks that show in their text.
func (p *spec) checkHooks(unit *compile.Unit) {
	// This goes before a mistake in an actor, which may only be that the variable is still nil.
	p.err = cmp.Or(p.writes.Check(&unit.Constants), p.err)
	for _, name := range hookNames {
		if fn, ok := optional[*lua.LFunction](p, name, "a function"); ok {
			p.checkFields(name, fn, unit.Fields)
		}
	}
}

func noOneState(hook string) string {
	return "each cycle of this run has a fresh state, so " + hook + " has no one s to use; " +
		"read it in outcome or end_of_cycle, or keep one state with fresh = false in lockstep mode"
}

func (p *spec) hooks(unit *compile.Unit, plan engine.Plan) *hooks {
	h := &hooks{script: p.script, proxy: newProxy(p.lua.LState, unit.Fields), constants: &unit.Constants}
	h.replay.fields = unit.Fields.List
	for i, name := range hookNames {
		h.fns[i], _ = p.get(name).(*lua.LFunction)
		if h.fns[i] != nil && plan.Fresh && hook(i) >= endOfSet {
			for _, use := range p.fieldUses(h.fns[i]) {
				if use.certain {
					p.keep(name, &mistake{Line: use.line, Message: noOneState(name)})
				}
			}
		}
	}
	return h
}

// forRun returns the hooks as the VM calls them. They end the run with stop if the script outgrows its memory.
func (h *hooks) forRun(mode lab.Mode, stop func(error)) vm.Hooks {
	once := func(ctx context.Context, which hook, s *vm.State, t *engine.Tally, args ...lua.LValue) error {
		defer h.memory.watch(stop)()
		h.tally, h.cycle, h.noting = t, 0, false
		return h.call(ctx, which, s, args...)
	}
	run := vm.Hooks{Where: h.where}
	run.Before = func(ctx context.Context, s *vm.State, t *engine.Tally) error {
		for _, key := range h.earlyCounts {
			t.AddKey(key)
		}
		for _, r := range h.earlyRecords {
			h.store(r)
		}
		err := once(ctx, before, s, t)
		if err == nil && mode != lab.Throughput {
			h.began = new(s.Start())
		}
		return err
	}
	if h.fns[endOfCycle] != nil {
		run.EndOfCycle = h.endOfCycle
	}
	if h.fns[endOfSet] != nil || h.fns[endOfCycle] != nil {
		run.EndOfSet = func(ctx context.Context, s *vm.State, set lab.Set, t *engine.Tally) error {
			if err := h.verify(endOfCycle); err != nil || h.fns[endOfSet] == nil {
				return err
			}
			return once(ctx, endOfSet, s, t, setTable(h.lua.LState, set))
		}
	}
	if h.fns[after] != nil {
		run.After = func(ctx context.Context, s *vm.State, res lab.Result, t *engine.Tally) error {
			return once(ctx, after, s, t, runTable(h.lua.LState, res))
		}
	}
	return run
}

// call calls a hook, if the workload has it.
func (h *hooks) call(ctx context.Context, which hook, s *vm.State, args ...lua.LValue) error {
	if h.fns[which] == nil {
		return nil
	}
	h.proxy.show(s, which)
	if err := h.lua.Run(h.memory.guard(ctx), h.fns[which], 0, append([]lua.LValue{h.proxy.value}, args...)...); err != nil {
		return h.failure(ctx, err)
	}
	return h.verify(which)
}

// endOfCycle is call, for the hook that runs a million times a second.
func (h *hooks) endOfCycle(ctx context.Context, s *vm.State, cycle int64, t *engine.Tally) error {
	if cycle == 1 {
		h.replay.begin(h.script, h.fns[endOfCycle])
	}
	if h.replay.repeat(s, t) {
		return nil
	}
	h.tally, h.cycle, h.noting, h.noted = t, cycle, h.replay.learning(), nil
	h.proxy.show(s, endOfCycle)
	if err := h.lua.Run(h.memory.guard(ctx), h.fns[endOfCycle], 0, h.proxy.value, lua51.Number(float64(cycle))); err != nil {
		return h.failure(ctx, err)
	}
	if h.noting && !h.proxy.changed {
		h.replay.learn(h.noted)
	}
	if h.verifyIn--; h.verifyIn > 0 {
		return nil
	}
	// Most changes come in the first cycles. The end of the set has another look.
	const eager = 64
	if cycle > eager {
		h.verifyIn = h.constants.Interval()
	}
	return h.verify(endOfCycle)
}

func (h *hooks) verify(which hook) error {
	if m := h.constants.Verify(hookNames[which]); m != nil {
		return fmt.Errorf("%s:%d: %s", h.req.File, m.Line, m.Message)
	}
	return nil
}

func (h *hooks) failure(ctx context.Context, err error) error {
	placed, ok := errors.AsType[*lua51.Error](err)
	switch {
	case ctx.Err() != nil:
		if ok {
			h.stoppedAt.Store(int64(placed.Line))
		}
		return context.Cause(ctx)
	case errors.Is(err, lua51.ErrMemory):
		return h.memory.exceeded()
	case ok:
		placed.Message += h.hint(placed)
	}
	return err
}

func (h *hooks) where(name string) string {
	fn := h.fns[slices.Index(hookNames[:], name)]
	if fn == nil || fn.IsG {
		return h.req.File
	}
	return fmt.Sprintf("%s:%d", h.req.File, fn.Proto.LineDefined)
}
