package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// Results reports on one result, or on a suite with its timings side by side.
func Results(results ...lab.Result) Document {
	rs := make([]runs.Run, len(results))
	for i, r := range results {
		rs[i].Result = r
	}
	return Runs(rs...)
}

// Runs is like Results for stored runs, which have ids and may have searched for a pool size.
func Runs(rs ...runs.Run) Document {
	if len(rs) == 1 {
		r := rs[0]
		return slices.Concat(verdict(r), timings(r.Result), resultDetails(r), machineNotes(r.Result))
	}
	d := suiteTimings(rs)
	for _, r := range rs {
		d = slices.Concat(d, verdict(r), resultDetails(r))
	}
	return d
}

func verdict(r runs.Run) Document {
	var facts []string
	if r.ID != 0 {
		facts = append(facts, fmt.Sprint("run ", r.ID))
	}
	if r.Mode != "" {
		facts = append(facts, string(r.Mode))
	}
	if r.CPUs != 0 {
		facts = append(facts, plural(r.CPUs, "CPU"))
	}
	heading := fmt.Sprintf("%s: %s", cmp.Or(r.Name, "workload"), r.Status)
	if facts != nil {
		heading += " (" + strings.Join(facts, ", ") + ")"
	}
	d := Document{{Heading: heading, Tone: statusTone(r.Status)}}
	if r.Message != "" {
		d = append(d, Block{Text: r.Message})
	}
	return d
}

// resultDetails is what a run has of its own, whether alone or in a suite.
func resultDetails(r runs.Run) Document {
	d := outcomes(r.Result)
	if r.Settings.PoolSize && r.Status == lab.Passed {
		d = append(d, poolAdvice(r.Sets)...)
	}
	if len(r.State) > 0 {
		d = append(d, Block{Text: "State: " + stateLine(r.State)})
	}
	d = slices.Concat(d, timelines(r.Result), doubts(r.Result))
	for _, text := range r.Notes {
		d = append(d, note("Note: "+text))
	}
	return d
}

// stateLine shows a small state whole, and the start of a large one.
func stateLine(state lab.State) string {
	const mostFields = 12
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(state))[:min(len(state), mostFields)] {
		fields = append(fields, Escape(name)+" = "+stateValue(state[name]))
	}
	if hidden := len(state) - len(fields); hidden > 0 {
		fields = append(fields, "and "+plural(hidden, "more field"))
	}
	return strings.Join(fields, "; ")
}

func stateValue(v lab.Value) string {
	const mostCells = 8
	var cells []string
	for _, cell := range v.Cells[:min(len(v.Cells), mostCells)] {
		switch {
		case v.Bool:
			cells = append(cells, fmt.Sprint(cell != 0))
		case v.Array: // separators would look like more cells
			cells = append(cells, fmt.Sprint(cell))
		default:
			cells = append(cells, Count(cell))
		}
	}
	if len(v.Cells) > mostCells {
		cells = append(cells, "… of "+Count(int64(len(v.Cells))))
	}
	if v.Array {
		return "{" + strings.Join(cells, ", ") + "}"
	}
	return strings.Join(cells, "")
}
