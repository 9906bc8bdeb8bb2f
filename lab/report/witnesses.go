package report

// This file chooses which of a model's witnesses a report draws as timelines.

import (
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
)

// How many timelines a report has. Each can fill a screen.
const (
	mostFaultTimelines    = 3 // of forbidden outcomes and faults together
	mostHarmlessTimelines = 6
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
		heading := "How the model reaches the forbidden outcome " + keyWithFields(outcome.Key, e.OutcomeFields)
		blocks = append(blocks, Block{Heading: heading, Tone: Bad})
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

// Witnesses shows how the outcomes that are not forbidden come about, where a
// run has stored their witnesses. It is for pages with room: [Runs] shows only
// what should not happen.
func Witnesses(r lab.Result) Document {
	var blocks Document
	drawn := map[string]bool{}
	for _, set := range r.Sets {
		if set.Model == nil {
			continue
		}
		for _, outcome := range set.Model.Outcomes {
			if outcome.Witness == nil || outcome.Forbidden() || drawn[outcome.Key] {
				continue
			}
			blocks = append(blocks, Block{Heading: "How the model reaches " + keyWithFields(outcome.Key, r.OutcomeFields)})
			blocks = append(blocks, timeline(outcome.Witness)...)
			drawn[outcome.Key] = true
			if len(drawn) == mostHarmlessTimelines {
				return blocks
			}
		}
	}
	return blocks
}
