package summary

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab/results"
)

// A suiteRow names a row of a suite's table. A workload may repeat a thread
// count, and each repeat needs its own row.
type suiteRow struct{ threads, repeat int }

// SuiteTimings returns one table for several results, with a row for each
// thread count and a group of columns for each result, and their plot and notes.
func SuiteTimings(suite []results.Result) []document.Block {
	anySet := map[suiteRow]results.Set{}
	for _, r := range suite {
		maps.Copy(anySet, setsByRow(r))
	}
	if len(anySet) == 0 {
		return nil
	}
	rows := slices.SortedFunc(maps.Keys(anySet), func(a, b suiteRow) int {
		return cmp.Or(a.threads-b.threads, a.repeat-b.repeat)
	})

	table := document.NewTable(rows)
	table.AddNumbers("Threads", func(row suiteRow) string { return threads(anySet[row]) })
	for _, r := range suite {
		addResultColumns(table, r)
	}
	return append([]document.Block{table.Block(), {Plot: suite}}, MachineNotes(suite...)...)
}

func setsByRow(r results.Result) map[suiteRow]results.Set {
	sets := map[suiteRow]results.Set{}
	repeats := map[int]int{}
	for _, set := range r.Sets {
		sets[suiteRow{set.Threads, repeats[set.Threads]}] = set
		repeats[set.Threads]++
	}
	return sets
}

func addResultColumns(table *document.TableBuilder[suiteRow], r results.Result) {
	sets := setsByRow(r)
	add := func(title string, textOf func(results.Set) string) {
		table.AddText(document.Column{Group: nameOf(r), Title: title, Numeric: true}, func(row suiteRow) string {
			if set, ok := sets[row]; ok {
				return textOf(set)
			}
			return ""
		})
	}
	if r.Mode != results.Throughput {
		add("Total", total)
		add("Per cycle", perCycle)
		return
	}
	add("Per cycle", perCycle)
	add("Calls/s", func(set results.Set) string { return strings.TrimSpace(callRate(set) + " " + interval(set)) })
	add("Speed-up", func(set results.Set) string { return speedUp(set, r.Sets) })
}
