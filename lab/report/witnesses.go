package report

// This file chooses which of a model's witnesses a report draws as timelines.

import (
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
)

// How many timelines a report has. Each can fill a screen.
const (
	mostFaultTimelines   = 3 // of forbidden outcomes and faults together
	mostOutcomeTimelines = 6 // of notable outcomes, and again of ordinary ones
)

// runTimelines shows what the model knows of a run's trouble, from the first set in which it knows of any.
func runTimelines(r lab.Result) []Block {
	counts := r.Counts()
	for _, set := range r.Sets {
		if set.Model == nil || !set.Model.Faulty() && len(set.Model.Faults) == 0 {
			continue
		}
		forbidden := forbiddenOutcomes(set.Model)
		seen := slices.DeleteFunc(slices.Clone(forbidden), func(outcome explain.Outcome) bool { return counts[outcome.Key] == 0 })
		switch {
		case len(seen) > 0:
			return faultTimelines(set.Model, seen)
		case r.Status != lab.Failed:
			return faultTimelines(set.Model, forbidden)
		case len(set.Model.Faults) > 0:
			// The run failed for another reason than a forbidden outcome, so only a fault can explain it.
			return faultTimelines(set.Model, nil)
		}
	}
	return nil
}

func forbiddenOutcomes(e *explain.Explanation) []explain.Outcome {
	return slices.DeleteFunc(slices.Clone(e.Outcomes), func(outcome explain.Outcome) bool { return !outcome.Forbidden() })
}

// faultTimelines shows the first few of some forbidden outcomes, and then names
// every fault of the explanation, with a timeline while there is room.
func faultTimelines(e *explain.Explanation, forbidden []explain.Outcome) []Block {
	var blocks []Block
	drawn := 0
	for _, outcome := range forbidden {
		if outcome.Witness == nil || drawn == mostFaultTimelines {
			continue
		}
		blocks = append(blocks, Block{Heading: reachesHeading(outcome, e.OutcomeFields), Tone: Bad})
		blocks = append(blocks, timeline(outcome.Witness)...)
		drawn++
	}
	for _, fault := range e.Faults {
		heading := fmt.Sprintf("Possible %s, with %s", fault.Kind, modelNeeds[fault.Model])
		tone := Bad
		if !fault.Unwanted() {
			tone = Notable
		}
		blocks = append(blocks, Block{Heading: heading, Tone: tone}, Block{Text: fault.Message})
		if drawn < mostFaultTimelines {
			blocks = append(blocks, timeline(fault.Witness)...)
			drawn++
		}
	}
	return blocks
}

// outcomeWitnesses returns the outcomes that are not forbidden and have a stored witness.
// Each key comes once, from the first set that has a witness of it.
func outcomeWitnesses(r lab.Result) []explain.Outcome {
	var outcomes []explain.Outcome
	taken := map[string]bool{}
	for _, set := range r.Sets {
		if set.Model == nil {
			continue
		}
		for _, outcome := range set.Model.Outcomes {
			if outcome.Witness != nil && !outcome.Forbidden() && !taken[outcome.Key] {
				outcomes = append(outcomes, outcome)
				taken[outcome.Key] = true
			}
		}
	}
	return outcomes
}

// isNotable reports whether the workload finds an outcome interesting or, if it has
// no opinion, whether the outcome needs a reordering.
func isNotable(outcome explain.Outcome) bool {
	return outcome.Grade == string(lab.Interesting) || outcome.Grade == "" && outcome.Model != explain.SC
}

// notableTimelines shows, on a page, how the outcomes come about that its reader is after.
func notableTimelines(r lab.Result) []Block {
	outcomes := slices.DeleteFunc(outcomeWitnesses(r), func(outcome explain.Outcome) bool { return !isNotable(outcome) })
	var blocks []Block
	for _, outcome := range outcomes[:min(len(outcomes), mostOutcomeTimelines)] {
		blocks = append(blocks, Block{Heading: reachesHeading(outcome, r.OutcomeFields), Tone: Notable})
		blocks = append(blocks, timeline(outcome.Witness)...)
	}
	return document.OnlyOnPages(blocks...)
}

// ordinaryTimelines has a closed fold for each of the other outcomes, on a page.
func ordinaryTimelines(r lab.Result) []Block {
	outcomes := slices.DeleteFunc(outcomeWitnesses(r), isNotable)
	var blocks []Block
	for _, outcome := range outcomes[:min(len(outcomes), mostOutcomeTimelines)] {
		fold := &Fold{Title: reachesHeading(outcome, r.OutcomeFields), Blocks: harmlessTimeline(outcome)}
		blocks = append(blocks, Block{Fold: fold, Tone: Quiet})
	}
	return document.OnlyOnPages(blocks...)
}

func reachesHeading(outcome explain.Outcome, fields []string) string {
	adjective := ""
	if outcome.Grade != "" {
		adjective = outcome.Grade + " "
	}
	return "How the model reaches the " + adjective + "outcome " + keyWithFields(outcome.Key, fields)
}

// harmlessTimeline draws an outcome that nobody wants removed. The model's own last
// sentence on an ordinary interleaving is about removing it.
func harmlessTimeline(outcome explain.Outcome) []Block {
	if outcome.Witness == nil || outcome.Model != explain.SC {
		return timeline(outcome.Witness)
	}
	witness := *outcome.Witness
	witness.Cause = "This is an ordinary interleaving: each access takes effect in the order shown."
	return timeline(&witness)
}
