package engine

// The verdict. Every rule that turns what a run saw into its status is here.
//
// In order: whatever stopped the run decides; else a forbidden outcome or race fails it;
// else any reason to doubt it makes it inconclusive; else it has passed.
// A fault that the plan expects or allows ends a run, but does not decide it.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/results"
)

// minCycles is the fewest cycles on which a check of several threads may pass. A
// bug that shows in one cycle of twenty escapes this many less than once in a hundred runs.
const minCycles = 100

// verdict judges a run that ended with the given cause, which is nil at its natural end.
func (r *run) verdict(res results.Result, cause error) (results.Status, string) {
	status, message := r.judge(res, cause)
	surprise := r.beyondModel(res, cause)
	switch {
	case surprise == "":
		return status, message
	case status == results.Passed:
		return results.Inconclusive, surprise
	}
	return status, message + "\n" + surprise
}

func (r *run) judge(res results.Result, cause error) (results.Status, string) {
	if met, ok := errors.AsType[*fault](cause); ok && r.accepts(res, met) {
		return r.judgeAfterFault(res, met)
	}
	if stop, ok := errors.AsType[results.Stop](cause); ok {
		return stop.Status, stop.Message
	}
	if errors.Is(cause, context.Canceled) {
		return results.Cancelled, "the run was cancelled"
	}
	if cause != nil && !errors.Is(cause, errFailFast) {
		return results.Cancelled, "the run was cancelled: " + cause.Error()
	}
	return r.weigh(res, r.nothingGraded, r.couldNotRace, r.expectedUnseen, everyCallFailed, modelFindsFault, r.racesUnknown, r.tooShort)
}

// accepts reports whether the plan expects or allows a fault. A stall that the
// model knows to be no deadlock is only a slow cycle.
func (r *run) accepts(res results.Result, met *fault) bool {
	grade := r.plan.FaultGrade(met.word)
	return grade != "" && grade != results.Forbidden && !ruledOut(res, met.word)
}

// judgeAfterFault judges a run that a fault has ended, which the plan accepts. If it
// was expected, the run has shown what it was for, and nothing else need have shown by then.
func (r *run) judgeAfterFault(res results.Result, met *fault) (results.Status, string) {
	doubts := []func(results.Result) string{modelFindsFault, r.racesUnknown}
	ending := "the run ended in the " + met.word + " that it expects"
	if !r.plan.ExpectsFault(met.word) {
		doubts = append(doubts, r.expectedUnseen)
		ending = "the run ended in a " + met.word + ", which it allows"
	}
	status, message := r.weigh(res, doubts...)
	return status, strings.TrimPrefix(message+"\n"+ending+"\n"+met.Message, "\n")
}

// weigh fails a run that saw a forbidden outcome or has a forbidden race, and passes one to which none of the doubts applies.
func (r *run) weigh(res results.Result, doubts ...func(results.Result) string) (results.Status, string) {
	if message := cmp.Or(r.forbiddenSeen(res), forbiddenRace(res)); message != "" {
		return results.Failed, message
	}
	for _, doubt := range doubts {
		if message := doubt(res); message != "" {
			return results.Inconclusive, message
		}
	}
	return results.Passed, ""
}

// Each of the following returns its reason, or "" if it does not apply.

func (r *run) forbiddenSeen(res results.Result) string {
	var keys []string
	var cycles int64
	for key, n := range res.Counts() {
		if r.record.grade(key) == results.Forbidden {
			keys = append(keys, key)
			cycles += n
		}
	}
	if keys == nil {
		return ""
	}
	return fmt.Sprintf("forbidden %s showed in %s", nameOutcomes(keys), display.Plural(cycles, "cycle"))
}

func forbiddenRace(res results.Result) string {
	for _, set := range res.Sets {
		if set.Model == nil || !set.Model.HasForbiddenRace() {
			continue
		}
		race := set.Model.Races[0]
		return fmt.Sprintf("the workload forbids a data race, and with %s the model finds one on s.%s, at %s",
			display.Plural(set.Threads, "thread"), race.Field, race.Place())
	}
	return ""
}

// racesUnknown doubts a run that forbids races, unless the model has ruled them out in every set.
func (r *run) racesUnknown(res results.Result) string {
	if r.plan.FaultGrade(RaceWord) != results.Forbidden {
		return ""
	}
	for _, set := range res.Sets {
		if set.Model == nil || !set.Model.RacesComplete {
			return fmt.Sprintf("the workload forbids a data race, but the model could not rule one out with %s; "+
				"use fewer threads or shorter loops, or see what lab explain says", display.Plural(set.Threads, "thread"))
		}
	}
	return ""
}

func (r *run) nothingGraded(res results.Result) string {
	if r.plan.gradesOutcomes() && len(res.Counts()) == 0 {
		return "the run grades outcomes, but tallied none"
	}
	return ""
}

func (r *run) couldNotRace(res results.Result) string {
	meantToRace := r.plan.Mode != results.Throughput && slices.ContainsFunc(res.Sets, func(s results.Set) bool { return s.Threads > 1 })
	switch {
	case !meantToRace || r.traits.Threads != Native:
	case r.cpus == 1:
		return "Go functions cannot race on one usable CPU; run this on two or more"
	case r.scheduler != nil && !r.scheduler.SeesRaces() && !r.synchronises:
		return "lab test switches threads only where they synchronise, and these never do; run it with the race detector on"
	}
	return ""
}

func (r *run) expectedUnseen(res results.Result) string {
	seen := slices.Collect(maps.Keys(res.Counts()))
	hasRace := func(s results.Set) bool { return s.Model != nil && len(s.Model.Races) > 0 }
	if r.plan.ExpectsFault(RaceWord) && slices.ContainsFunc(res.Sets, hasRace) {
		seen = append(seen, RaceWord)
	}
	var missing, impossible []string
	for _, expected := range r.plan.Expect {
		if slices.ContainsFunc(seen, func(key string) bool { return KeyMatches(expected, key) }) {
			continue
		}
		missing = append(missing, expected)
		if ruledOut(res, expected) {
			impossible = append(impossible, expected)
		}
	}
	switch {
	case impossible != nil:
		return fmt.Sprintf("expected %s did not show, and the model finds that impossible", r.nameExpected(impossible))
	case missing != nil:
		return fmt.Sprintf("expected %s did not show, so the run may be unable to find its bug", r.nameExpected(missing))
	}
	return ""
}

// ruledOut reports whether the models rule out something that the plan expects.
func ruledOut(res results.Result, expected string) bool {
	return slices.ContainsFunc(res.Sets, func(s results.Set) bool { return s.Model != nil && slices.Contains(s.Model.RuledOut, expected) })
}

// nameExpected names some entries of the plan's Expect.
func (r *run) nameExpected(expected []string) string {
	keys := r.plan.keysIn(expected)
	names := slices.DeleteFunc(slices.Clone(expected), func(entry string) bool { return slices.Contains(keys, entry) })
	if len(keys) > 0 {
		names = append(names, nameOutcomes(keys))
	}
	return strings.Join(names, " and ")
}

func everyCallFailed(res results.Result) string {
	for _, set := range res.Sets {
		if set.Calls == nil || set.Calls.Errors == 0 {
			continue
		}
		threads := display.Plural(set.Threads, "thread")
		if set.Cycles == 0 {
			return fmt.Sprintf("every call with %s returned an error: %s", threads, set.Calls.FirstError)
		}
		for _, actor := range set.Calls.Actors {
			if actor.Calls == 0 {
				return fmt.Sprintf("no call of %s succeeded with %s; the set's first error: %s", actor.Name, threads, set.Calls.FirstError)
			}
		}
	}
	return ""
}

// modelFindsFault describes the first thing wrong that a model reaches and the run did not.
func modelFindsFault(res results.Result) string {
	for _, set := range res.Sets {
		model := set.Model
		if model == nil || !model.Faulty() {
			continue
		}
		if i := slices.IndexFunc(model.Outcomes, explain.Outcome.Forbidden); i >= 0 {
			return notMet("the forbidden outcome "+model.Outcomes[i].Key, set.Threads, model.Outcomes[i].Model)
		}
		first := model.Faults[slices.IndexFunc(model.Faults, explain.Fault.Unwanted)]
		return notMet("a possible "+string(first.Kind), set.Threads, first.Model) + "\n" + first.Message
	}
	return ""
}

func notMet(what string, threads int, needs explain.Model) string {
	message := fmt.Sprintf("the run did not meet %s, which the model reaches with %s", what, display.Plural(threads, "thread"))
	if needs == explain.Arm {
		return message + ` on Arm; fix the workload, or give it model = "tso" if it need be right only on x86`
	}
	return message + "; fix the workload, or run it longer in stress mode to see it happen"
}

func (r *run) tooShort(res results.Result) string {
	for _, set := range res.Sets {
		// A model has tried every order of the threads, but it does not run hooks.
		vouched := set.Model != nil && set.Model.Complete && !r.traits.HasEndOfCycle
		if r.plan.tooFewCycles(&set) && !vouched {
			return fmt.Sprintf("only %s ran with %s, too few to show a race; give a longer duration, or set cycles if so few are enough",
				display.Plural(set.Cycles, "cycle"), display.Plural(set.Threads, "thread"))
		}
	}
	return ""
}

// tooFewCycles reports whether a set checks a race with fewer than minCycles,
// although the plan did not ask for so few, by their number or by their pace.
func (p *Plan) tooFewCycles(set *results.Set) bool {
	checksRace := p.HasCheck && set.Threads > 1 && p.Mode != results.Throughput
	// A pace that allows barely enough cycles loses a few on a busy machine, so it too asks for few.
	slowPace := p.Every > 0 && !p.defaultLength && p.Duration/p.Every < 2*minCycles
	askedFor := slowPace || p.Cycles > 0 && set.Cycles >= p.Cycles
	return checksRace && set.Cycles < minCycles && !askedFor
}

// beyondModel describes anything that the run saw and a complete model rules out.
// Then the model's word is worth nothing for this workload, on this machine.
func (r *run) beyondModel(res results.Result, cause error) string {
	const format = "the run met %s with %s, which the model calls impossible; the model does not hold for this workload on this machine"
	met, _ := errors.AsType[*fault](cause)
	for i, set := range res.Sets {
		if set.Model == nil || !set.Model.Complete {
			continue
		}
		threads := display.Plural(set.Threads, "thread")
		var unlisted []string
		for _, outcome := range set.Outcomes {
			_, listed := set.Model.Outcome(outcome.Key)
			if !listed && !r.record.countedByHook(outcome.Key) {
				unlisted = append(unlisted, outcome.Key)
			}
		}
		if unlisted != nil {
			return fmt.Sprintf(format, nameOutcomes(unlisted), threads)
		}
		// A fault ends the run, so it is the last set's. A stored model keeps only
		// some of its faults, so only one that has none rules any out.
		endedHere := met != nil && met.kind != "" && i == len(res.Sets)-1
		if endedHere && len(set.Model.Faults) == 0 {
			return fmt.Sprintf(format, "this "+met.kind, threads)
		}
	}
	return ""
}

// worthExplaining reports whether a run that ended with the given cause has a
// verdict of its own, and time left for a model to add to it.
func worthExplaining(cause error) bool {
	if cause == nil || errors.Is(cause, errFailFast) {
		return true
	}
	if hang, ok := errors.AsType[*fault](cause); ok && hang.timedOut {
		return false
	}
	stop, _ := errors.AsType[results.Stop](cause)
	return stop.Status == results.Failed || stop.Status == results.Hung
}

// nameOutcomes sorts the keys, and names the first few.
func nameOutcomes(keys []string) string {
	const most = 5
	slices.SortFunc(keys, results.CompareKeys)
	switch {
	case len(keys) == 1:
		return "outcome " + keys[0]
	case len(keys) > most:
		return fmt.Sprintf("outcomes %s and %d more", strings.Join(keys[:most], ", "), len(keys)-most)
	}
	return "outcomes " + strings.Join(keys, ", ")
}
