package scripting

import (
	"context"
	"slices"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/vm"
)

// A Workload is one loaded and compiled workload of a script.
type Workload struct {
	script  *script
	index   int  // in the script's suite
	inSuite bool // the script has other workloads, whether or not they were loaded

	def     *definition
	plan    engine.Plan
	program *ir.Program
}

func newWorkload(s *script, index int, def *definition, plan engine.Plan) *Workload {
	program := &ir.Program{File: s.req.File, State: def.fields.State, Fields: def.fields.List, Natives: s.natives, Actors: def.code}
	if def.outcome != nil {
		program.Outcome = &def.outcome.code
	}
	return &Workload{script: s, index: index, def: def, plan: plan, program: program}
}

// Index returns the workload's place among all those of its script, from 0.
func (w *Workload) Index() int { return w.index }

// InSuite reports whether the script returns other workloads too.
func (w *Workload) InSuite() bool { return w.inSuite }

// An Outline says how a workload will run, with the request's settings and the defaults applied.
type Outline struct {
	Name    string
	Mode    lab.Mode
	Threads []int    // in each set, counting the copies of all actors
	Notes   []string // name the keys that the settings set aside

	OutcomeFields []string // the names of a key's values, if the script gives any a name
	// KeyFormat describes the keys that the workload can give. It is nil if the
	// script's text does not show what it passes to lab.count.
	KeyFormat *runs.KeyFormat

	Allow, Interesting, Forbid, Expect []string
}

// Outline describes the workload.
func (w *Workload) Outline() Outline {
	outline := Outline{
		Name:          w.plan.Name,
		Mode:          w.plan.Mode,
		Notes:         slices.Clone(w.plan.Notes),
		OutcomeFields: slices.Clone(w.plan.OutcomeFields),
		Allow:         slices.Clone(w.plan.Allow),
		Interesting:   slices.Clone(w.plan.Interesting),
		Forbid:        slices.Clone(w.plan.Forbid),
		Expect:        slices.Clone(w.plan.Expect),
	}
	for _, copies := range w.plan.Threads {
		outline.Threads = append(outline.Threads, len(w.plan.ThreadActors(copies)))
	}
	outline.KeyFormat = w.keyFormat()
	return outline
}

// keyFormat returns nil if any key is possible.
func (w *Workload) keyFormat() *runs.KeyFormat {
	format := &runs.KeyFormat{}
	if w.def.outcome != nil {
		format.Booleans = slices.Clone(w.def.outcome.format.Booleans)
	}
	if w.def.mayCount {
		format.Counted = w.def.countable.expression()
		if format.Counted == "" {
			return nil
		}
	}
	return format
}

// RunOptions are for a program that supervises a run. Each may be zero.
type RunOptions struct {
	// Progress receives the result so far about every 100 ms. It must not block.
	Progress func(lab.Result)
	// CPUs is the most that the run may use, in place of the request's setting.
	CPUs int
	// Turn makes the run one turn of a comparison.
	Turn *scaling.Turn
}

// Run runs the workload. As with lab.Run, a verdict is no error: an error means
// that the run could not be finished, and comes with the results so far.
//
// Every run starts from the variables that the top level left, whatever the
// hooks of earlier runs did to them.
func (w *Workload) Run(ctx context.Context) (lab.Result, error) {
	return w.RunWith(ctx, RunOptions{})
}

// RunWith is [Workload.Run], with options.
func (w *Workload) RunWith(ctx context.Context, opts RunOptions) (lab.Result, error) {
	pristine, err := w.pristine(ctx)
	if err != nil {
		return lab.Result{Name: w.plan.Name, Mode: w.plan.Mode, Status: lab.Errored, Message: err.Error()}, err
	}
	return pristine.run(ctx, opts)
}

func (w *Workload) run(ctx context.Context, opts RunOptions) (lab.Result, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	hooks := w.newHookRunner(w.script.opts.Record)
	if w.def.hooks[endOfCycle] != nil {
		// The other hooks are watched only while they run, but this one runs too often for that.
		endWatch := w.script.memory.watch(stop)
		defer endWatch()
	}

	plan := w.plan
	plan.Progress = opts.Progress
	if opts.CPUs > 0 {
		plan.CPUs = opts.CPUs
	}
	if settings := w.script.req.Settings; settings.PoolSize {
		mostCopies := slices.Max(append([]int{0}, settings.Threads...))
		plan.Search = scaling.Search(settings.Duration, mostCopies)
	}
	plan.Explain = func(ctx context.Context, sets []lab.Set) {
		if start := hooks.start.Load(); start != nil {
			w.explainSets(ctx, start, sets)
		}
	}
	if opts.Turn != nil {
		w.planTurn(&plan, *opts.Turn)
	}

	result, err := engine.Execute(ctx, plan, vm.New(w.program, plan, hooks.forEngine(stop)))
	if result.Status == lab.Hung || result.Status == lab.Cancelled || result.Status == lab.Errored {
		w.script.effects.interrupted = true
	}
	if start := hooks.start.Load(); start != nil && start.doubt != "" && plan.Fresh {
		result.Notes = append(result.Notes, start.doubt+"; all cycles of this run had the same start")
	}
	return result, err
}
