package scripting

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting/internal/model"
)

// This file puts what the model finds possible beside what a run observed. The
// engine asks for that once the sets have ended, and then makes the verdict.

// workBesideRun is what the model may do after a run, for all sets together. It counts units of
// work and not time, so that no verdict depends on the clock.
const workBesideRun = 200 * model.WorkPerMillisecond

// leastWork is what a set gets once the smaller ones have finished, but have used up
// workBesideRun. It is enough to read the code, so that the set's model says what is unchecked.
const leastWork = 10 * model.WorkPerMillisecond

// The most that a set stores of each kind of witness, and of faults and races. A stored
// run should stay small, and lab explain gives the rest.
const (
	storedWitnesses = 3
	storedFaults    = 16
	storedRaces     = 16
)

// explainSets gives a Model to as many of a run's sets as the work allows.
func (w *Workload) explainSets(ctx context.Context, start *start, sets []lab.Set) {
	if w.plan.Mode == lab.Throughput || len(sets) == 0 {
		return
	}
	mayGoWrong := w.def.outcome != nil || model.Sensitive(w.program)
	// The smallest searches go first, since they are the likeliest to finish.
	var smallestFirst []*lab.Set
	for i := range sets {
		smallestFirst = append(smallestFirst, &sets[i])
	}
	slices.SortStableFunc(smallestFirst, func(a, b *lab.Set) int { return cmp.Compare(a.Threads, b.Threads) })

	cycle := w.cycle(start)
	required := cycle.Models
	if onHost := w.modelsDownTo(w.hostModel()); len(onHost) > len(required) {
		cycle.Models = onHost
	}
	workLeft := int64(workBesideRun)
	for _, set := range smallestFirst {
		cycle.Copies = set.Copies
		cycle.Wanted = witnessChooser(set.Outcomes)
		// Only the first cycle of a kept state starts from a state that is known. For a race, that
		// start serves the other sets too: it is the code that is racy, at that many threads.
		cycle.OnlyRaces = !mayGoWrong || !w.plan.Fresh && set != &sets[0]
		explanation, work := cycle.Explain(ctx, max(workLeft, leastWork))
		if ctx.Err() != nil {
			return
		}
		keepRequired(&explanation, required, set.Outcomes)
		set.Model = w.worthStoring(explanation)
		if set.Model != nil {
			w.qualify(set.Model, start)
		}
		workLeft -= work
		finished := explanation.Complete || cycle.OnlyRaces && explanation.RacesComplete
		if workLeft <= 0 && !finished {
			break
		}
	}
	w.markRuledOut(sets)
}

// hostModel returns the model of the machine that runs the workload, which may be weaker
// than the workload needs to be right on. What a run has seen is marked by it.
func (w *Workload) hostModel() explain.Model {
	isX86 := runtime.GOARCH == "amd64" || runtime.GOARCH == "386"
	if isX86 && slices.Contains(w.modelsDownTo(explain.TSO), explain.TSO) {
		return explain.TSO
	}
	return explain.Arm
}

// keepRequired keeps what only the host's model has from counting against a run that did not meet it.
func keepRequired(e *explain.Explanation, required []explain.Model, seen []lab.Outcome) {
	e.Model = required[len(required)-1]
	e.Outcomes = slices.DeleteFunc(e.Outcomes, func(outcome explain.Outcome) bool {
		isThis := func(other lab.Outcome) bool { return other.Key == outcome.Key }
		return !slices.Contains(required, outcome.Model) && !slices.ContainsFunc(seen, isThis)
	})
	e.Races = slices.DeleteFunc(e.Races, func(race explain.Race) bool { return !slices.Contains(required, race.Model) })
	for i := range e.Faults {
		if fault := &e.Faults[i]; !slices.Contains(required, fault.Model) {
			fault.Grade = string(lab.Allowed)
		}
	}
}

// markRuledOut gives the sets' models the expected keys that they rule out between them.
func (w *Workload) markRuledOut(sets []lab.Set) {
	var explanations []explain.Explanation
	for _, set := range sets {
		if set.Model == nil {
			return
		}
		explanations = append(explanations, *set.Model)
	}
	ruledOut := w.ruledOut(explanations)
	for _, set := range sets {
		set.Model.RuledOut = ruledOut
	}
}

// witnessChooser returns the function that picks the outcomes whose witnesses a
// set stores: the most alarming or the rarest of those seen, and a few more that
// are forbidden or need reordering.
func witnessChooser(seen []lab.Outcome) func(explain.Outcome) bool {
	alarm := map[lab.Grade]int{lab.Forbidden: 2, lab.Interesting: 1}
	chosen := slices.SortedFunc(slices.Values(seen), func(a, b lab.Outcome) int {
		return cmp.Or(cmp.Compare(alarm[b.Grade], alarm[a.Grade]), cmp.Compare(a.Count, b.Count))
	})
	chosen = chosen[:min(len(chosen), storedWitnesses)]

	var moreForbidden, moreReordered int
	return func(outcome explain.Outcome) bool {
		switch {
		case slices.ContainsFunc(chosen, func(c lab.Outcome) bool { return c.Key == outcome.Key }):
			return true
		case outcome.Forbidden():
			moreForbidden++
			return moreForbidden <= storedWitnesses
		case outcome.Model != explain.SC:
			moreReordered++
			return moreReordered <= storedWitnesses
		default:
			return false
		}
	}
}

// worthStoring returns the part of an explanation that a set stores, or nil for
// none. Unless it has every outcome of every cycle, that is only what can go wrong.
func (w *Workload) worthStoring(explanation explain.Explanation) *explain.Explanation {
	if explanation.Complete && !w.plan.Fresh {
		explanation.Complete = false
		explanation.Incomplete = "it covers only the first cycle of a kept state"
	}
	if !explanation.Complete {
		harmless := func(outcome explain.Outcome) bool { return !outcome.Forbidden() }
		explanation.Outcomes = slices.DeleteFunc(explanation.Outcomes, harmless)
	}
	// A complete model that lists nothing still vouches that nothing can go wrong. An incomplete
	// one is kept where this machine's passing says little of others, because orders are weak or
	// a race has not been ruled out. It is also kept where races are graded.
	listsNothing := len(explanation.Outcomes)+len(explanation.Faults)+len(explanation.Races) == 0
	mayRace := !explanation.RacesComplete && !w.translated()
	needed := explanation.WeakOrders || mayRace || w.plan.FaultGrade(engine.RaceWord) != ""
	if !explanation.Complete && listsNothing && !needed {
		return nil
	}
	if len(explanation.Races) > storedRaces {
		explanation.Races = explanation.Races[:storedRaces]
		explanation.RacesComplete = false
	}
	for i := storedWitnesses; i < len(explanation.Races); i++ {
		explanation.Races[i].Witness = nil
	}
	explanation.Faults = explanation.Faults[:min(len(explanation.Faults), storedFaults)]
	for i := storedWitnesses; i < len(explanation.Faults); i++ {
		explanation.Faults[i].Witness = nil
	}
	return &explanation
}
