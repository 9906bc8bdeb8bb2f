package scripting

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/model"
	"github.com/contentionlab/contentionlab/scripting/litmus"
)

// DefaultExplainBudget is how long Explain searches, unless told otherwise.
const DefaultExplainBudget = 10 * time.Second

// ExplainOptions say how much Explain does. Faults and forbidden outcomes always get witnesses.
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
	start, err := w.start(ctx)
	if err != nil {
		return nil, err
	}
	cycle := w.cycle(start)
	cycle.Wanted = func(o explain.Outcome) bool { return opts.Witnesses || o.Key == opts.Outcome || o.Forbidden() }
	deadline := time.Now().Add(cmp.Or(opts.Budget, DefaultExplainBudget))
	explanations := make([]explain.Explanation, len(w.Plan.Threads))
	for i, copies := range w.Plan.Threads {
		share := time.Until(deadline)
		if i < len(explanations)-1 { // one large set must not leave the others no time
			share /= 2
		}
		setCtx, cancel := context.WithTimeout(ctx, share)
		cycle.Copies = copies
		explanations[i], _ = cycle.Explain(setCtx, model.Unlimited)
		explanations[i].Unchecked = w.unchecked()
		if cancel(); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	return explanations, nil
}

// checkOutcomeKey refuses a misspelt key, which would otherwise be called impossible.
func (w *Workload) checkOutcomeKey(key string) error {
	if key == "" {
		return nil
	}
	if w.program.Outcome == nil {
		return fmt.Errorf(`%s: %s has no outcome key, so the model knows no outcomes; add one, as in outcome = { "a", "b" }`, w.program.File, w.Plan.Name)
	}
	if fault := keyFault(key, w.outcome.bools); fault != "" {
		return fmt.Errorf("%s: --outcome has the key %s", w.program.File, fault)
	}
	return nil
}

func (w *Workload) cycle(start ir.Start) *model.Cycle {
	// A search gets a part of the script's memory: its tables are copied as they grow.
	cycle := &model.Cycle{Program: w.program, Start: start, Plan: w.Plan, Memory: int(w.script.memory.bytes * 3 / 8)}
	cycle.Lines = make([]model.Line, 1) // lines count from 1
	translated := isLitmus(w.script.req.File, w.script.req.Script)
	for i, text := range w.script.lines() {
		line := model.Line{Number: i + 1}
		if translated {
			line.Number, line.Text, _ = litmus.Origin(text)
		} else {
			line.Text = fmt.Sprintf("%.120s", strings.ReplaceAll(strings.TrimSpace(text), "\t", " "))
		}
		cycle.Lines = append(cycle.Lines, line)
	}
	return cycle
}

// unchecked names what could make a real run differ from the model.
func (w *Workload) unchecked() (names []string) {
	for _, h := range []hook{endOfCycle, endOfSet, after} {
		if w.hooks.fns[h] != nil {
			names = append(names, "the "+hookNames[h]+" hook")
		}
	}
	if w.program.Outcome == nil {
		names = append(names, "the values that a cycle leaves, as the workload has no outcome key")
	}
	if !w.Plan.Fresh {
		names = append(names, "cycles after the first, which start from what it leaves")
	}
	for _, actor := range w.program.Actors {
		for _, in := range actor.Code {
			name := ""
			if in.Op == ir.Call {
				name = "the registered Go function " + w.program.Natives[in.Target].Name
			} else if in.Op == ir.TryLock && w.program.Fields[in.Field].Kind == ir.RWMutex {
				name = "a trylock of a rwmutex that fails because another thread is part-way through a call on it"
			}
			if name != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return append(names, "CPUs weaker than TSO, such as ARM", "the further reordering of plain fields that a Go, C or Java compiler may do")
}

// listingWork bounds the search for a litmus test's outcomes.
const listingWork = 1500 * model.WorkPerMillisecond

// possibleOutcomes is the litmus.Enumerator.
func possibleOutcomes(lua string) (keys []string, complete bool, err error) {
	ctx := context.Background()
	workloads, err := loadLua(ctx, runs.Request{File: "translation.lua"}, lua, Options{})
	if err != nil {
		return nil, false, err
	}
	start, err := workloads[0].start(ctx)
	if err != nil {
		return nil, false, err
	}
	cycle := workloads[0].cycle(start)
	cycle.Copies, cycle.Wanted = 1, func(explain.Outcome) bool { return false }
	e, _ := cycle.Explain(ctx, listingWork)
	for _, o := range e.Outcomes {
		keys = append(keys, o.Key)
	}
	return keys, e.Complete, nil
}
