package summary

// This file sets what a run observed beside what its model lists. The outcome
// table has rows only for observations, so that nobody takes the model's answer for one.

import (
	"fmt"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/results"
)

// reorderings says what an outcome needs, if plain interleaving does not give it.
var reorderings = map[explain.Model]string{explain.TSO: "needs reordering", explain.Arm: "needs Arm's reordering"}

// modelMarks returns the cells of the Model column, by key. An outcome that a
// plain interleaving gives has none.
func modelMarks(set results.Set) map[string]document.Cell {
	if set.Model == nil {
		return nil
	}
	marks := map[string]document.Cell{}
	for _, outcome := range set.Model.Outcomes {
		if outcome.Model != explain.SC {
			marks[outcome.Key] = document.Cell{Text: reorderings[outcome.Model], Tone: document.Quiet}
		}
	}
	for _, key := range unlisted(set) {
		mark := document.Cell{Text: "not in the model", Tone: document.Bad}
		if set.Model.MayCount {
			mark.Tone = document.Quiet
		}
		marks[key] = mark
	}
	return marks
}

// modelDifferences lists what each set saw that its model lacks, and the reverse.
func modelDifferences(sets []results.Set) []document.Block {
	var blocks []document.Block
	for _, set := range sets {
		if set.Model == nil {
			continue
		}
		where := ""
		if len(sets) > 1 {
			where = " at " + display.Plural(set.Threads, "thread")
		}
		// A key from lab.count is no surprise. Only the engine knows which those
		// are, and its verdict names any other that the model lacks.
		if keys := unlisted(set); keys != nil && !set.Model.MayCount {
			blocks = append(blocks, document.Warning(fmt.Sprintf("Seen%s, but not in the model: %s.", where, keyList(keys))))
		}
		if keys := unseen(set); keys != nil {
			blocks = append(blocks, document.Block{Text: fmt.Sprintf("Possible but not seen%s: %s.", where, keyList(keys))})
		}
	}
	return blocks
}

func keyList(keys []string) string { return display.Escape(display.List(keys, mostOutcomes)) }

// unlisted returns the keys that a set saw, though its model claims to be complete without them.
func unlisted(set results.Set) []string {
	if !set.Model.Complete {
		return nil
	}
	listed := map[string]bool{}
	for _, outcome := range set.Model.Outcomes {
		listed[outcome.Key] = true
	}
	var keys []string
	for _, outcome := range set.Outcomes {
		if !listed[outcome.Key] {
			keys = append(keys, outcome.Key)
		}
	}
	return keys
}

// unseen describes the outcomes that a set's model lists and the set did not see.
func unseen(set results.Set) []string {
	seen := map[string]bool{}
	for _, outcome := range set.Outcomes {
		seen[outcome.Key] = true
	}
	var keys []string
	for _, outcome := range set.Model.Outcomes {
		switch {
		case seen[outcome.Key] || outcome.Key == "":
		case outcome.Model == explain.SC:
			keys = append(keys, outcome.Key)
		default:
			keys = append(keys, outcome.Key+" ("+reorderings[outcome.Model]+")")
		}
	}
	return keys
}
