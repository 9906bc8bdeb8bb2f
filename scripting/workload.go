package scripting

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/vm"
)

// A Workload is one loaded and compiled workload of a script.
type Workload struct {
	// Plan is normalized. Set its Search and Progress, if wanted, before Run.
	Plan engine.Plan

	script  *script
	program *ir.Program
	outcome outcome
	hooks   *hooks
}

func (s *script) workload(t *lua.LTable, name string) (*Workload, error) {
	p := &spec{script: s, table: t}
	p.checkKeys()
	w := &Workload{Plan: p.plan(name), script: s}
	unit := &compile.Unit{Fields: p.state(), Natives: s.natives, Builtins: s.builtins, Source: s.lua.Source, Locals: s.locals}
	roles, actors := p.actors()
	if p.err != nil {
		return nil, p.err
	}
	w.program = &ir.Program{File: s.req.File, Fields: unit.Fields.List, Natives: s.natives, Actors: p.compileActors(unit, actors)}
	o := p.outcome(unit)
	w.outcome, w.Plan.Roles, w.Plan.OutcomeFields = o, roles, o.names
	for i, keys := range gradeLists(&w.Plan) {
		*keys = p.grades(gradeKeys[i], o)
	}
	// Keys are set aside only now, so that a mistake in one is a mistake in every mode.
	p.checkHooks(unit)
	p.changeMode(&w.Plan)
	if p.has("outcome") {
		w.program.Outcome = o.code
	}
	w.Plan = p.normalize(w.Plan)
	w.hooks = p.hooks(unit, w.Plan)
	return w, p.err
}

func (p *spec) compileActors(unit *compile.Unit, actors []*lua.LFunction) []ir.Func {
	code := make([]ir.Func, len(actors))
	for i := 0; i < len(actors) && p.err == nil; i++ {
		if first := slices.Index(actors, actors[i]); first < i {
			code[i] = code[first]
			continue
		}
		var err error
		code[i], err = unit.Actor(actors[i])
		p.keep("actors", err)
		p.checkFields("actors", actors[i], unit.Fields) // the compiler skips a branch that constants rule out
	}
	return code
}

// keep notes a mistake that the compiler found in a key's function.
func (p *spec) keep(key string, err error) {
	if m, ok := errors.AsType[*mistake](err); ok && m.Line == 0 {
		p.fail(key, "%s", m.Message)
	} else if p.err == nil {
		p.err = err
	}
}

// Run runs the workload. As with lab.Run, a verdict is no error: an error means
// that the run could not be finished, and comes with the results so far.
func (w *Workload) Run(ctx context.Context) (lab.Result, error) {
	plan, err := w.Plan.Normalize()
	if err != nil {
		return lab.Result{Name: plan.Name, Mode: plan.Mode, Status: lab.Errored, Message: err.Error()}, err
	}
	plan.Explain = w.mark
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if w.hooks.fns[endOfCycle] != nil { // the other hooks are watched only while they run
		defer w.script.memory.watch(stop)()
	}
	res, err := engine.Execute(ctx, plan, vm.New(w.program, plan, w.hooks.forRun(plan.Mode, stop)))
	if line := w.hooks.stoppedAt.Swap(0); line > 0 && res.Status == lab.Hung {
		if place := fmt.Sprintf("%s:%d:", w.program.File, line); !strings.Contains(res.Message, place) {
			res.Message += "\n" + place + " the hook was stopped here"
		}
	}
	return res, err
}

// start returns the state that before leaves, without a run. What it counts and records is dropped.
func (w *Workload) start(ctx context.Context) (ir.Start, error) {
	s, state := w.script, vm.NewState(w.program)
	counts, records := s.earlyCounts, s.earlyRecords
	s.tally = nil
	if err := s.await(ctx, "the before hook", func(ctx context.Context) error { return w.hooks.call(ctx, before, state) }); err != nil {
		return ir.Start{}, err
	}
	s.earlyCounts, s.earlyRecords = counts, records
	return state.Start(), nil
}
