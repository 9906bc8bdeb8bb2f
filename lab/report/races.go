package report

// This file reports data races, and what they mean for other CPUs and for compilers.

import (
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
)

// races lists an explanation's races, with the timelines of the first few fields.
// A page has the other timelines too, in closed folds.
func races(e *explain.Explanation, timelines int) []Block {
	if len(e.Races) == 0 {
		return nil
	}
	heading := Block{Heading: "The model finds " + display.Plural(len(e.Races), "data race"), Tone: Notable}
	if !e.RacesComplete {
		heading.Heading += ", and there may be more"
	}
	if e.HasForbiddenRace() {
		heading.Tone = Bad
	}
	table := document.NewTable(e.Races)
	table.AddText(Column{Title: "Field"}, func(race explain.Race) string { return race.Field })
	table.Add(Column{Title: "Where"}, func(race explain.Race) Cell {
		return Cell{Text: race.Place(), Places: []document.Place{{Line: race.Lines[0]}, {Line: race.Lines[1]}}}
	})
	table.AddText(Column{Title: "Needs"}, func(race explain.Race) string { return modelNeeds[race.Model] })
	blocks := []Block{heading, table.Block(), {Text: "A Go, C or Java compiler may break racy code further than any CPU does."}}

	var drawn []string // the fields that have a timeline
	var folds []Block
	for _, race := range e.Races {
		if race.Witness == nil {
			continue
		}
		title := fmt.Sprintf("How the model reaches the race on s.%s, at %s", race.Field, race.Place())
		if len(drawn) == timelines || slices.Contains(drawn, race.Field) {
			folds = append(folds, Block{Fold: &Fold{Title: title, Blocks: timeline(race.Witness)}})
			continue
		}
		drawn = append(drawn, race.Field)
		blocks = append(blocks, Block{Heading: title})
		blocks = append(blocks, timeline(race.Witness)...)
	}
	return append(blocks, document.OnlyOnPages(folds...)...)
}

// portability says how far an explanation without races holds.
func portability(e *explain.Explanation) []Block {
	if !e.RacesComplete || len(e.Races) > 0 {
		return nil
	}
	text := "No data race is possible" + whichCycles(*e)
	if e.WeakOrders {
		return []Block{{Text: text + ". Some atomics have weak orders, which a compiler, or a CPU that the model lacks, may reorder further."}}
	}
	return []Block{{Text: text + ", and all atomics are sequentially consistent, so this holds on every CPU and with every compiler."}}
}

// runRaces shows the races of the first set that has any, and says if a model that matters did not finish.
func runRaces(r lab.Result) (blocks []Block) {
	if i := slices.IndexFunc(r.Sets, func(set lab.Set) bool { return set.Model != nil && len(set.Model.Races) > 0 }); i >= 0 {
		blocks = races(r.Sets[i].Model, 1)
	}
	for _, set := range r.Sets {
		doubt := doubtOf(set.Model)
		if doubt == "" {
			continue
		}
		text := fmt.Sprintf("With %s the model is incomplete: %s. So %s; lab explain searches for longer.",
			display.Plural(set.Threads, "thread"), set.Model.Incomplete, doubt)
		return append(blocks, document.Note(text))
	}
	return blocks
}

// doubtOf says what an incomplete model of a run leaves open that the run cannot settle, or returns "".
func doubtOf(model *explain.Explanation) string {
	if model == nil || model.Complete {
		return ""
	}
	// A model that looked only for races has no states, and that of a kept state is never complete.
	cutShort := model.States > 0 && !model.KeptState
	switch {
	case cutShort && (model.WeakOrders || len(model.Races) > 0):
		return "a weaker CPU may do more than it lists"
	case !model.RacesComplete && len(model.Races) == 0:
		return "it has not ruled out a data race"
	}
	return ""
}
