package summary

import (
	"cmp"
	"slices"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab/results"
)

// How many outcomes of a set a table shows.
const (
	mostOutcomes = 32 // That is about one screen.
	// Ordinary outcomes keep this many rows, however many are interesting.
	fewestOrdinary = mostOutcomes / 4
	// Forbidden outcomes have room of their own, as each may be a different bug.
	mostForbidden = 1000
)

// A ShownOutcome is an outcome, or the sum of several that a table has no room for.
type ShownOutcome struct {
	results.Outcome
	Tone document.Tone
}

// KeyCell returns the outcome's key.
func (o ShownOutcome) KeyCell() document.Cell {
	return document.Cell{Text: cmp.Or(o.Key, `""`), Tone: o.Tone}
}

// GradeCell returns the outcome's grade.
func (o ShownOutcome) GradeCell() document.Cell {
	return document.Cell{Text: cmp.Or(string(o.Grade), "-"), Tone: o.Tone}
}

// Show returns an outcome with the emphasis of its grade.
func Show(outcome results.Outcome) ShownOutcome {
	shown := ShownOutcome{Outcome: outcome}
	switch outcome.Grade {
	case results.Forbidden:
		shown.Tone = document.Bad
	case results.Interesting:
		shown.Tone = document.Notable
	}
	return shown
}

// ShownOutcomes returns the rows for a list of outcomes, in its order. It cuts
// a long list, and ends it with the sum of what it left out. Forbidden outcomes
// are summed apart from the others, so that none passes for harmless.
func ShownOutcomes(all []results.Outcome) []ShownOutcome {
	var forbidden, interesting, ordinary []results.Outcome
	for _, outcome := range all {
		switch outcome.Grade {
		case results.Forbidden:
			forbidden = append(forbidden, outcome)
		case results.Interesting:
			interesting = append(interesting, outcome)
		default:
			ordinary = append(ordinary, outcome)
		}
	}
	cutForbidden := cut(forbidden, mostForbidden)
	cutOthers := slices.Concat(
		cut(interesting, mostOutcomes),
		cut(ordinary, max(mostOutcomes-len(interesting), fewestOrdinary)),
	)
	isCut := map[string]bool{}
	for _, outcome := range slices.Concat(cutForbidden, cutOthers) {
		isCut[outcome.Key] = true
	}

	var shown []ShownOutcome
	for _, outcome := range all {
		if !isCut[outcome.Key] {
			shown = append(shown, Show(outcome))
		}
	}
	if len(cutOthers) > 0 {
		shown = append(shown, ShownOutcome{Outcome: sum(cutOthers, ""), Tone: document.Quiet})
	}
	if len(cutForbidden) > 0 {
		shown = append(shown, Show(sum(cutForbidden, results.Forbidden)))
	}
	return shown
}

// cut returns the outcomes that there is no room for. A quarter of the room
// goes to the rarest outcomes and the rest to the commonest, so it cuts the middle.
func cut(outcomes []results.Outcome, room int) []results.Outcome {
	if len(outcomes) <= room {
		return nil
	}
	slices.SortStableFunc(outcomes, func(a, b results.Outcome) int { return cmp.Compare(b.Count, a.Count) })
	rarest := room / 4
	return outcomes[room-rarest : len(outcomes)-rarest]
}

func sum(outcomes []results.Outcome, grade results.Grade) results.Outcome {
	all := results.Outcome{Key: "(" + display.Count(len(outcomes)) + " more)", Grade: grade}
	for _, outcome := range outcomes {
		all.Count += outcome.Count
	}
	return all
}
