package estimate

import (
	"slices"

	"github.com/contentionlab/contentionlab/lab/results"
)

// AddTurn adds the figures of one turn to those of the turns before it, in which
// it becomes one sample of each set. The latencies, the empty cycle and the model
// stay those of the first turn. The status is the caller's to set.
func AddTurn(sum *results.Result, turn results.Result) {
	addCircumstances(sum, turn)
	for i, set := range turn.Sets {
		if i == len(sum.Sets) {
			sum.Sets = append(sum.Sets, withoutCycles(set))
		}
		addSet(&sum.Sets[i], set, turn.Mode)
	}
}

func addCircumstances(sum *results.Result, turn results.Result) {
	before, added := totalSeconds(sum.Sets), totalSeconds(turn.Sets)
	if added > 0 {
		sum.MeanRunning = (before*sum.MeanRunning + added*turn.MeanRunning) / (before + added)
		sum.MeanWaiting = (before*sum.MeanWaiting + added*turn.MeanWaiting) / (before + added)
	}
	sum.CPUs = max(sum.CPUs, turn.CPUs)
	for _, note := range turn.Notes {
		if !slices.Contains(sum.Notes, note) {
			sum.Notes = append(sum.Notes, note)
		}
	}
	// Once the CPUs have moved, the round trips say so even if they move back.
	for _, ns := range []float64{turn.RoundTripNs, turn.RoundTripAfterNs} {
		if sum.RoundTripNs == 0 {
			sum.RoundTripNs = ns
		} else if ns > 0 && !Moved(*sum) {
			sum.RoundTripAfterNs = ns
		}
	}
}

func totalSeconds(sets []results.Set) float64 {
	var seconds float64
	for _, set := range sets {
		seconds += set.Elapsed.Seconds()
	}
	return seconds
}

// withoutCycles returns the parts of a set that turns do not add up.
func withoutCycles(set results.Set) results.Set {
	return results.Set{
		Copies: set.Copies, Threads: set.Threads, Oversubscribed: set.Oversubscribed,
		EmptyCycleNs: set.EmptyCycleNs, Model: set.Model, Outcomes: []results.Outcome{},
	}
}

func addSet(sum *results.Set, turn results.Set, mode results.Mode) {
	addOutcomes(sum, turn.Outcomes)
	addCalls(sum, turn)
	sum.Cycles += turn.Cycles
	sum.Elapsed += turn.Elapsed
	sum.Samples = append(sum.Samples, turn.OpsPerSec)
	sum.SampleNs = append(sum.SampleNs, float64(turn.Elapsed))
	if sum.Cycles > 0 && sum.Elapsed > 0 {
		sum.NsPerCycle = float64(sum.Elapsed) / float64(sum.Cycles)
		sum.OpsPerSec = 1e9 * callsPerCycle(mode, *sum) / sum.NsPerCycle
	}
}

// addOutcomes must come before the turn's cycles are added, since it numbers them after the earlier ones.
func addOutcomes(sum *results.Set, outcomes []results.Outcome) {
	byKey := func(a, b results.Outcome) int { return results.CompareKeys(a.Key, b.Key) }
	known := len(sum.Outcomes)
	for _, outcome := range outcomes {
		if i, found := slices.BinarySearchFunc(sum.Outcomes[:known], outcome, byKey); found {
			sum.Outcomes[i].Count += outcome.Count
			continue
		}
		outcome.FirstCycle += sum.Cycles
		sum.Outcomes = append(sum.Outcomes, outcome)
	}
	slices.SortFunc(sum.Outcomes, byKey)
}

func addCalls(sum *results.Set, turn results.Set) {
	if turn.Calls == nil {
		return
	}
	if sum.Calls == nil {
		sum.Calls = &results.Calls{MedianNs: turn.Calls.MedianNs, P99Ns: turn.Calls.P99Ns}
	}
	for i, actor := range turn.Calls.Actors {
		if i == len(sum.Calls.Actors) {
			sum.Calls.Actors = append(sum.Calls.Actors, results.ActorCalls{Name: actor.Name, Fixed: actor.Fixed})
		}
		total := &sum.Calls.Actors[i]
		total.Calls += actor.Calls
		// Each turn has its own threads, so these count the idlest and the busiest of each turn.
		total.Fewest += actor.Fewest
		total.Most += actor.Most
		if len(turn.Calls.Actors) > 1 {
			total.Samples = append(total.Samples, RateOfActors(turn, actor).PerSecond)
		}
	}
}
