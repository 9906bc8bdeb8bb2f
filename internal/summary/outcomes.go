package summary

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab/results"
)

// An outcomeRow is a row of the outcome table.
type outcomeRow struct {
	ShownOutcome
	threads string        // empty but in the first row of a set
	tallied int64         // the sum of its set's counts, which lab.count can make differ from the cycles
	model   document.Cell // what the model says of it
}

// Outcomes returns the table of the outcomes that a result saw, and below it
// where they differ from those of its model.
func Outcomes(r results.Result) []document.Block {
	rows := outcomeRows(r.Sets)
	if len(rows) == 0 {
		return nil
	}
	table := document.NewTable(rows)
	if len(r.Sets) > 1 {
		table.AddNumbers("Threads", func(row outcomeRow) string { return row.threads })
	}
	legend := AddKeyColumns(table, rows, r.OutcomeFields, outcomeRow.KeyCell)
	table.AddNumbers("Percent", func(row outcomeRow) string { return display.Percent(row.Count, row.tallied) })
	table.Add(document.Column{Title: "Count", Numeric: true, Bars: true}, func(row outcomeRow) document.Cell {
		share := float64(row.Count) / float64(max(row.tallied, 1))
		return document.Cell{Text: display.Count(row.Count), Tone: row.Tone, Bar: share}
	})
	table.Add(document.Column{Title: "Grade"}, outcomeRow.GradeCell)
	table.Add(document.Column{Title: "Model"}, func(row outcomeRow) document.Cell { return row.model })

	blocks := append([]document.Block{table.Block()}, legend...)
	switch {
	case r.Mode == results.Lockstep && untimed(r):
		blocks = append(blocks, document.Note("The scheduler seeks out rare orders, so these percentages are not those of a real program."))
	case r.Mode == results.Stress:
		blocks = append(blocks, document.Note("Stress mode seeks out rare outcomes, so these percentages are not those of a real program."))
	}
	return append(blocks, modelDifferences(r.Sets)...)
}

func outcomeRows(sets []results.Set) []outcomeRow {
	var rows []outcomeRow
	for _, set := range sets {
		var tallied int64
		for _, outcome := range set.Outcomes {
			tallied += outcome.Count
		}
		marks := modelMarks(set)
		for i, outcome := range ShownOutcomes(set.Outcomes) {
			row := outcomeRow{ShownOutcome: outcome, tallied: tallied, model: marks[outcome.Key]}
			if i == 0 {
				row.threads = Threads(set)
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// fieldColumnsWidth is the most room that the columns of a key's fields may take
// together. The other columns of a typical table take some 60, so the whole
// table stays within 120. That is room for four names such as nodes[1].next.
const fieldColumnsWidth = 60

// fieldValue matches what a field can put in a key. Other keys come from lab.count.
var fieldValue = regexp.MustCompile(`^(-?\d+|true|false)$`)

// KeyValues splits a key into the values of its fields. It returns nil for a key that was not made of them.
func KeyValues(key string, fields []string) []string {
	values := strings.Split(key, "_")
	if len(values) != len(fields) || slices.ContainsFunc(values, func(v string) bool { return !fieldValue.MatchString(v) }) {
		return nil
	}
	return values
}

// AddKeyColumns adds the column of the rows' keys to a table and, beside it, a
// column for each of the outcome's fields. Where those would be too wide, it
// returns a note that names the fields instead.
func AddKeyColumns[Row any](table *document.TableBuilder[Row], rows []Row, fields []string, keyOf func(Row) document.Cell) []document.Block {
	if len(fields) == 1 { // A column for the only field would repeat the key.
		table.Add(document.Column{Title: "Outcome (" + fields[0] + ")"}, keyOf)
		return nil
	}
	table.Add(document.Column{Title: "Outcome"}, keyOf)

	valuesOf := func(row Row) []string { return KeyValues(keyOf(row).Text, fields) }
	widths := make([]int, len(fields))
	for _, row := range rows {
		for i, value := range valuesOf(row) {
			widths[i] = max(widths[i], len(value))
		}
	}
	totalWidth := 0
	for i, field := range fields {
		totalWidth += len("  ") + max(widths[i], len(field))
	}
	if totalWidth > fieldColumnsWidth {
		names := display.Escape(strings.Join(fields, ", "))
		return []document.Block{document.Note("Each outcome is the values of these fields, joined by _: " + names + ".")}
	}

	for i, field := range fields {
		table.Add(document.Column{Title: cmp.Or(field, `""`), Numeric: true}, func(row Row) document.Cell {
			values := valuesOf(row)
			if values == nil {
				return document.Cell{}
			}
			return document.Cell{Text: values[i], Tone: keyOf(row).Tone}
		})
	}
	return nil
}
