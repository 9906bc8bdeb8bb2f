// Package summary builds the parts of a report on a result: its heading,
// timings, outcomes and notes.
//
// [Text] puts them together for labtest. Users' tests compile this package, so
// it imports only the standard library. Package report uses the same parts, and
// adds what only the command's runs have: ids, pool sizes and a model's timelines.
package summary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab/results"
)

// Text returns the tables of a result as plain text.
func Text(r results.Result) string {
	return document.Plain(slices.Concat(Verdict(r, 0), Timings(r), Outcomes(r), State(r), Notes(r), MachineNotes(r)))
}

// Verdict returns a result's heading and message. The id is 0 for a result that is not stored.
func Verdict(r results.Result, id int64) []document.Block {
	var facts []string
	if id != 0 {
		facts = append(facts, fmt.Sprint("run ", id))
	}
	if r.Mode != "" {
		facts = append(facts, string(r.Mode))
	}
	if r.CPUs != 0 {
		facts = append(facts, display.Plural(r.CPUs, "CPU"))
	}
	heading := fmt.Sprintf("%s: %s", nameOf(r), r.Status)
	if facts != nil {
		heading += " (" + strings.Join(facts, ", ") + ")"
	}
	blocks := []document.Block{{Heading: heading, Tone: StatusTone(r.Status)}}
	if r.Message != "" {
		blocks = append(blocks, document.Block{Text: r.Message})
	}
	return blocks
}

func nameOf(r results.Result) string { return cmp.Or(r.Name, "workload") }

// StatusTone returns the emphasis of a status.
func StatusTone(status results.Status) document.Tone {
	switch status {
	case results.Passed:
		return document.Good
	case results.Failed, results.Hung, results.Errored:
		return document.Bad
	case results.Queued, results.Running:
		return ""
	}
	return document.Notable
}

// The most of a state that its one line shows.
const (
	mostFields         = 12
	mostCells          = 8
	mostCellsOfRecords = 12
)

// State shows a small kept state whole, and the start of a large one.
func State(r results.Result) []document.Block {
	if len(r.State) == 0 {
		return nil
	}
	return []document.Block{{Text: "State: " + StateText(r.State)}}
}

// StateText writes a state, or its start, on one line.
func StateText(state results.State) string {
	names := slices.Sorted(maps.Keys(state))
	var fields []string
	for _, name := range names[:min(len(names), mostFields)] {
		fields = append(fields, display.Escape(name)+" = "+stateValue(state[name]))
	}
	if hidden := len(names) - len(fields); hidden > 0 {
		fields = append(fields, "and "+display.Plural(hidden, "more field"))
	}
	return strings.Join(fields, "; ")
}

func stateValue(v results.Value) string {
	if v.IsCell() && !v.Bool {
		return display.Count(v.Cells[0])
	}
	room := mostCells
	if v.Cells == nil {
		room = mostCellsOfRecords
	}
	return innerValue(v, &room)
}

// innerValue writes a value as Lua does, while there is room for more cells. It
// has no thousands separators, which would look like more cells.
func innerValue(v results.Value, room *int) string {
	if v.IsCell() {
		*room--
		return fmt.Sprint(v.Native())
	}
	var parts []string
	count := v.Len() + len(v.Fields)
	for i := 0; i < count && *room > 0; i++ {
		if v.Array {
			parts = append(parts, innerValue(v.Element(i), room))
		} else {
			parts = append(parts, display.Escape(v.Fields[i].Name)+" = "+innerValue(v.Fields[i].Value, room))
		}
	}
	if len(parts) < count {
		parts = append(parts, "… of "+display.Count(count))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
