package scripting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
	"github.com/contentionlab/contentionlab/scripting/internal/model"
	"github.com/contentionlab/contentionlab/scripting/internal/vm"
	"github.com/contentionlab/contentionlab/scripting/litmus"
)

// DefaultExplainBudget is how long Explain searches, unless told otherwise.
const DefaultExplainBudget = 10 * time.Second

// ExplainOptions say how much Explain does. Faults and forbidden outcomes always get witnesses.
// So do races, but without Outcome or Witnesses only in the first set that has them.
type ExplainOptions struct {
	Budget    time.Duration // for all of the workload's sets together
	Outcome   string        // a key to give a witness
	Witnesses bool          // give one to every outcome
}

// Explain lists, for each set, what one cycle can do from the state that the
// before hook leaves. It runs that hook, and nothing else of the workload.
func (w *Workload) Explain(ctx context.Context, opts ExplainOptions) ([]explain.Explanation, error) {
	if err := w.checkOutcomeKey(opts.Outcome); err != nil {
		return nil, err
	}
	pristine, err := w.pristine(ctx)
	if err != nil {
		return nil, err
	}
	return pristine.explain(ctx, opts)
}

func (w *Workload) explain(ctx context.Context, opts ExplainOptions) ([]explain.Explanation, error) {
	start, err := w.startAlone(ctx)
	if err != nil {
		return nil, err
	}
	cycle := w.cycle(start)
	cycle.FindLivelock = true
	cycle.Wanted = func(outcome explain.Outcome) bool {
		return opts.Witnesses || outcome.Key == opts.Outcome || outcome.Forbidden()
	}

	var explanations []explain.Explanation
	deadline := time.Now().Add(cmp.Or(opts.Budget, DefaultExplainBudget))
	for i, copies := range w.plan.Threads {
		budget := time.Until(deadline)
		if i < len(w.plan.Threads)-1 {
			budget /= 2 // one large set must not leave the others no time
		}
		cycle.Copies = copies
		setCtx, cancel := context.WithTimeout(ctx, budget)
		explanation, _ := cycle.Explain(setCtx, model.Unlimited)
		cancel()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		w.qualify(&explanation, start)
		explanation.Unchecked = w.unchecked(&explanation)
		explanations = append(explanations, explanation)
	}
	ruledOut := w.ruledOut(explanations)
	for i := range explanations {
		explanations[i].RuledOut = ruledOut
	}
	if !opts.Witnesses && opts.Outcome == "" {
		dropRepeatedRaceWitnesses(explanations)
	}
	return explanations, nil
}

// dropRepeatedRaceWitnesses leaves each race its first witness. A race takes two threads,
// so its timeline is much the same in every set, and a report would draw it again for each.
func dropRepeatedRaceWitnesses(explanations []explain.Explanation) {
	type place struct {
		field string
		lines [2]int
	}
	shown := map[place]bool{}
	for _, explanation := range explanations {
		for i := range explanation.Races {
			race := &explanation.Races[i]
			at := place{race.Field, race.Lines}
			if shown[at] {
				race.Witness = nil
			} else {
				shown[at] = race.Witness != nil
			}
		}
	}
}

// ruledOut returns the expected keys that no run can give. A key need only show
// in one set, so it takes a complete explanation of every set to rule one out.
func (w *Workload) ruledOut(explanations []explain.Explanation) []string {
	incomplete := func(e explain.Explanation) bool { return !e.Complete }
	allComplete := len(explanations) == len(w.plan.Threads) && !slices.ContainsFunc(explanations, incomplete)
	if !allComplete {
		return nil
	}
	var keys []string
	for _, key := range w.plan.Expect {
		if !slices.ContainsFunc(explanations, func(e explain.Explanation) bool { return w.mayShow(&e, key) }) {
			keys = append(keys, key)
		}
	}
	return keys
}

// mayShow reports whether a set with a complete explanation may show an entry of expect.
func (w *Workload) mayShow(e *explain.Explanation, expected string) bool {
	if !w.plan.ExpectsFault(expected) {
		matches := func(outcome explain.Outcome) bool { return engine.KeyMatches(expected, outcome.Key) }
		return !w.modelSeesEveryOutcome() || slices.ContainsFunc(e.Outcomes, matches)
	}
	if expected == engine.RaceWord && len(e.Races) > 0 {
		return true
	}
	hookMayFail := expected == engine.FailureWord && w.def.reach.MayCall(isAssertion)
	hookMayCount := w.def.mayCount && w.def.countable.check(expected) == nil
	beyondModel := !w.plan.Fresh || hookMayFail || hookMayCount
	isExpected := func(fault explain.Fault) bool { return engine.FaultWord(fault.Kind) == expected }
	return beyondModel || slices.ContainsFunc(e.Faults, isExpected)
}

// checkOutcomeKey refuses a misspelt key, which would otherwise be called impossible.
func (w *Workload) checkOutcomeKey(key string) error {
	if key == "" {
		return nil
	}
	if w.def.outcome == nil {
		return fmt.Errorf(`%s: %s has no outcome key, so the model knows no outcomes; add one, as in outcome = { "a", "b" }`,
			w.program.File, w.plan.Name)
	}
	if err := w.def.outcome.format.Check(key); err != nil {
		return fmt.Errorf("%s: --outcome has the key %w", w.program.File, err)
	}
	return nil
}

// startAlone runs the before hook without a run. What it counts and records is dropped.
func (w *Workload) startAlone(ctx context.Context) (*start, error) {
	hooks := w.newHookRunner(nil)
	err := w.script.withinLimits(ctx, "the before hook", func(ctx context.Context) error {
		return hooks.callBefore(ctx, vm.NewState(w.program), &engine.Tally{})
	})
	if err == nil {
		return hooks.start.Load(), nil
	}
	w.script.effects.interrupted = true
	if _, namesFile := errors.AsType[*lua51.Error](err); namesFile || ctx.Err() != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%s: %w", w.program.File, err)
}

// qualify says of an explanation how far a run can go beyond it. If the start is only
// one of several, what it lists is still possible, but what it leaves out is not impossible.
func (w *Workload) qualify(explanation *explain.Explanation, start *start) {
	explanation.KeptState = !w.plan.Fresh
	explanation.MayCount = w.def.mayCount
	if start.doubt == "" {
		return
	}
	explanation.Complete = false
	explanation.RacesComplete = false
	if explanation.Incomplete != "" {
		explanation.Incomplete += "; also, "
	}
	explanation.Incomplete += start.doubt
}

// modelMemoryShare is the part of a script's memory limit that one search may
// take. The rest is for its hash table while that grows, and for its workers.
const modelMemoryShare = 5.0 / 8

// cycle returns the question for the model. The caller sets Copies and Wanted.
func (w *Workload) cycle(start *start) *model.Cycle {
	return &model.Cycle{
		Program:  w.program,
		Start:    start.state,
		Plan:     w.plan,
		Memory:   int(float64(w.script.memory.bytes) * modelMemoryShare),
		Lines:    w.script.timelineLines(),
		Models:   w.modelsDownTo(w.plan.Model),
		Assembly: w.translated(),
	}
}

// translated reports whether the workload stands for a litmus test.
func (w *Workload) translated() bool { return isLitmus(w.script.req.File, w.script.req.Script) }

// modelsDownTo returns the machines to search. An AArch64 litmus test has no meaning on x86.
func (w *Workload) modelsDownTo(weakest explain.Model) []explain.Model {
	models := explain.Models(weakest)
	if w.translated() && w.def.model == explain.Arm {
		return slices.DeleteFunc(models, func(model explain.Model) bool { return model == explain.TSO })
	}
	return models
}

// maxTimelineText is the characters of a line that a witness carries.
const maxTimelineText = 120

// timelineLines returns how a timeline shows each line of the Lua, by its number.
// For a litmus test that is the instruction which the line was made from.
func (s *script) timelineLines() []model.Line {
	if s.modelLines != nil {
		return s.modelLines
	}
	translated := isLitmus(s.req.File, s.req.Script)
	s.modelLines = make([]model.Line, 1+len(s.lines)) // lines count from 1
	for i, text := range s.lines {
		line := &s.modelLines[i+1]
		if translated {
			line.Number, line.Text, _ = litmus.Origin(text)
		} else {
			line.Number = i + 1
			line.Text = fmt.Sprintf("%.*s", maxTimelineText, tidyLine(text))
		}
	}
	return s.modelLines
}

// modelSeesEveryOutcome reports whether the outcomes of one cycle are all that a run can count.
func (w *Workload) modelSeesEveryOutcome() bool {
	return w.plan.Fresh && w.def.outcome != nil && !w.def.mayCount
}

// unchecked names what could make a real run differ from the model.
func (w *Workload) unchecked(e *explain.Explanation) []string {
	var names []string
	for _, which := range []hook{endOfCycle, endOfSet, after} {
		if w.def.hooks[which] != nil {
			names = append(names, "the "+hookNames[which]+" hook")
		}
	}
	if w.def.outcome == nil {
		names = append(names, "the values that a cycle leaves, as the workload has no outcome key")
	}
	if w.plan.Mode == lab.Throughput {
		names = append(names, "each thread's calls after its first, which may start a wait or end one")
	} else if !w.plan.Fresh {
		names = append(names, "cycles after the first, which start from what it leaves")
	}
	for position, native := range w.program.Natives {
		if w.actorsCall(position) {
			names = append(names, "the registered Go function "+native.Name)
		}
	}
	if e.Model != explain.Arm && !e.SequentiallyConsistent() && !w.translated() {
		names = append(names, fmt.Sprintf("machines weaker than the model %q, such as Arm", e.Model))
	}
	return names
}

// actorsCall reports whether any actor calls the registered function with the given position.
func (w *Workload) actorsCall(native int) bool {
	isCall := func(instr ir.Instr) bool { return instr.Op == ir.Call && instr.Target == native }
	return slices.ContainsFunc(w.program.Actors, func(actor ir.Func) bool { return slices.ContainsFunc(actor.Code, isCall) })
}

// listingWork bounds the search for a litmus test's outcomes, which is part of
// loading it. It counts states and not time, so that a test loads alike everywhere.
const listingWork = 1500 * model.WorkPerMillisecond

// possibleOutcomes is the [litmus.Enumerator]: it lists the keys that a translated test can give.
func possibleOutcomes(lua string) (keys []string, complete bool, err error) {
	ctx := context.Background()
	workloads, err := loadLua(ctx, runs.Request{File: "translation.lua"}, lua, Options{})
	if err != nil {
		return nil, false, err
	}
	start, err := workloads[0].startAlone(ctx)
	if err != nil {
		return nil, false, err
	}
	cycle := workloads[0].cycle(start)
	cycle.Copies = 1
	cycle.Assembly = true
	cycle.Models = []explain.Model{explain.SC, workloads[0].plan.Model}
	cycle.Wanted = func(explain.Outcome) bool { return false }
	explanation, _ := cycle.Explain(ctx, listingWork)
	for _, outcome := range explanation.Outcomes {
		keys = append(keys, outcome.Key)
	}
	return keys, explanation.Complete, nil
}
