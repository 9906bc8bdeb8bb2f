package summary

import (
	"cmp"
	"slices"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab/results"
)

// Timings returns a table with a row for each set of a result, and its plot.
func Timings(r results.Result) []document.Block {
	if len(r.Sets) == 0 {
		return nil
	}
	table := document.NewTable(r.Sets)
	table.AddNumbers("Threads", Threads)
	if untimed(r) {
		table.AddNumbers("Cycles", cycleCount)
		return []document.Block{table.Block()}
	}
	if r.Mode == results.Throughput {
		return ThroughputTimings(r, 0)
	}
	table.AddNumbers("Total", total)
	table.AddNumbers("Per cycle", perCycle)
	table.AddNumbers("Empty cycle", func(set results.Set) string { return optionalDuration(set.EmptyCycleNs) })
	table.AddNumbers("Cycles", cycleCount)
	return []document.Block{table.Block(), {Plot: []results.Result{r}}}
}

// untimed reports whether a result is from the scheduler of `lab test`, which has neither a true clock nor CPUs.
func untimed(r results.Result) bool {
	timed := func(set results.Set) bool { return set.Elapsed > 0 || set.NsPerCycle > 0 || set.Samples != nil }
	return r.CPUs == 0 && !slices.ContainsFunc(r.Sets, timed)
}

func cycleCount(set results.Set) string { return display.Count(set.Cycles) }

// Threads writes a set's number of threads. The mark of an oversubscribed set comes first, so that the digits line up.
func Threads(set results.Set) string {
	if set.Oversubscribed {
		return "*" + display.Count(set.Threads)
	}
	return display.Count(set.Threads)
}

func total(set results.Set) string { return display.Duration(float64(set.Elapsed)) }

func perCycle(set results.Set) string { return Cost(set.NsPerCycle) }

// Cost writes the time of a cycle, or "-" for the 0 of a set that finished none.
func Cost(ns float64) string { return cmp.Or(optionalDuration(ns), "-") }

// optionalDuration leaves the cell empty for a time that was not measured.
func optionalDuration(ns float64) string {
	if ns == 0 {
		return ""
	}
	return display.Duration(ns)
}
