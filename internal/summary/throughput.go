package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab/results"
)

// ThroughputTimings is Timings for a throughput result. It marks the set that has
// the recommended number of threads, which is 0 unless the run searched for a pool size.
func ThroughputTimings(r results.Result, recommended int) []document.Block {
	sets := estimate.ByThreads(r.Sets)
	table := document.NewTable(sets)
	table.AddNumbers("Threads", Threads)
	table.Add(document.Column{Title: "Pool"}, func(set results.Set) document.Cell {
		if recommended == 0 || set.Threads != recommended {
			return document.Cell{}
		}
		return document.Cell{Text: "recommended", Tone: document.Good}
	})
	table.AddText(document.Column{Title: "Total", Numeric: true, Minor: true}, total)
	table.AddNumbers("Per cycle", perCycle)
	table.AddNumbers("Calls/s", CallRate)
	table.AddNumbers("95% CI", func(set results.Set) string { return cmp.Or(Interval(set), "?") })
	table.AddNumbers("Speed-up", func(set results.Set) string { return SpeedUp(set, sets) })
	table.AddNumbers("Median", func(set results.Set) string { return optionalDuration(callsOf(set).MedianNs) })
	table.AddNumbers("p99", func(set results.Set) string { return optionalDuration(callsOf(set).P99Ns) })
	table.AddNumbers("Spread", spread)
	table.Add(document.Column{Title: "Errors", Numeric: true}, errorCount)
	table.AddText(document.Column{Title: "Shares"}, shares)

	blocks := []document.Block{table.Block(), {Plot: []results.Result{r}, Recommended: recommended}}
	if slices.ContainsFunc(sets, func(set results.Set) bool { return Interval(set) == "" }) {
		blocks = append(blocks, document.Note("? Too few samples for an interval."))
	}
	if first := estimate.FirstError(sets); first != "" {
		blocks = append(blocks, document.Warning("Calls that returned an error count only under Errors. The first said: "+display.Escape(first)))
	}
	return blocks
}

// callsOf is empty for a set that has only just begun.
func callsOf(set results.Set) results.Calls {
	if set.Calls == nil {
		return results.Calls{}
	}
	return *set.Calls
}

// CallRate writes a set's calls a second.
func CallRate(set results.Set) string { return display.Rate(estimate.RateOf(set).PerSecond) }

// Interval writes the confidence interval of a set's rate. It is empty for a set with too few samples to have one.
func Interval(set results.Set) string {
	margin, known := estimate.RateOf(set).Margin()
	if !known {
		return ""
	}
	return display.Margin(margin)
}

// SpeedUp compares a set with the one of all the sets that has the fewest threads.
func SpeedUp(set results.Set, all []results.Set) string {
	smallest := slices.MinFunc(all, func(a, b results.Set) int { return a.Threads - b.Threads })
	base := estimate.RateOf(smallest).PerSecond
	if len(all) < 2 || base == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f×", estimate.RateOf(set).PerSecond/base)
}

// spread is the calls of an actor's busiest copy over those of its idlest, for
// the actor in which they differ most.
func spread(set results.Set) string {
	var worst float64
	for _, actor := range estimate.ActorsOf(set) {
		onlyCopy := actor.Fewest == actor.Calls
		if onlyCopy {
			continue
		}
		if actor.Fewest == 0 {
			return "starved"
		}
		worst = max(worst, float64(actor.Most)/float64(actor.Fewest))
	}
	if worst == 0 {
		return ""
	}
	return display.ThreeFigures(worst) + "×"
}

func errorCount(set results.Set) document.Cell {
	errors := callsOf(set).Errors
	if errors == 0 {
		return document.Cell{}
	}
	return document.Cell{Text: display.Count(errors), Tone: document.Bad}
}

// shares gives each actor's part of all calls, where there are several actors.
func shares(set results.Set) string {
	actors := estimate.ActorsOf(set)
	all := estimate.TotalCalls(actors)
	if len(actors) < 2 || all == 0 {
		return ""
	}
	parts := make([]string, len(actors))
	for i, name := range estimate.ActorNames(set) {
		parts[i] = name + ": " + display.Percent(actors[i].Calls, all)
	}
	return strings.Join(parts, ", ")
}
