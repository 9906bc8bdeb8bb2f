package document

// This file prints a staggered table. A line down each column leads from its title to its cells:
//
//	Step  reader
//	      │           writer
//	─────────────────────────────────
//	   1  loads the flag, and waits
//	   2  │           sets the flag

import (
	"cmp"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
)

const (
	// Columns start at most widestStagger apart. They close up, as far as
	// narrowestStagger, to leave the last one lastColumnRoom for its text.
	widestStagger    = 16
	narrowestStagger = 2
	lastColumnRoom   = 60
	// usualWidth is what the columns are spaced for if the printer has no limit.
	usualWidth = 100
)

func (p Printer) staggered(t *Table) string {
	labelWidth := p.Measure(t.Columns[0].Title)
	for _, row := range t.Rows {
		labelWidth = max(labelWidth, p.Measure(row[0].Text))
	}
	margin := len(indent) + labelWidth + len(gutter)
	spare := cmp.Or(p.Width, usualWidth) - margin - lastColumnRoom
	stagger := min(max(spare/max(len(t.Columns)-2, 1), narrowestStagger), widestStagger)
	guide := p.paint("│", Quiet) + strings.Repeat(" ", stagger-1)

	width := 0
	// lines lays out one cell. The lines that it wraps onto are indented.
	lines := func(label string, column int, cell Cell) string {
		const hanging = "  "
		start := margin + column*stagger
		room := max(p.Width-start-len(hanging), narrowestText)
		var out strings.Builder
		lead := ""
		for text := range strings.SplitSeq(p.wrap(display.Escape(cell.Text), room), "\n") {
			out.WriteString(indent + strings.Repeat(" ", labelWidth-p.Measure(label)) + label + gutter)
			out.WriteString(strings.Repeat(guide, column) + lead + p.paint(text, cell.Tone) + "\n")
			width = max(width, start+len(lead)+p.Measure(text))
			label = ""
			lead = hanging
		}
		return out.String()
	}

	var header, body strings.Builder
	label := t.Columns[0].Title
	for i, column := range t.Columns[1:] {
		header.WriteString(lines(label, i, Cell{Text: column.Title}))
		label = ""
	}
	for _, row := range t.Rows {
		column := FilledLane(row)
		body.WriteString(lines(row[0].Text, column, row[1+column]))
	}
	return header.String() + strings.Repeat("─", min(width, cmp.Or(p.Width, usualWidth))) + "\n" + body.String()
}

// FilledLane returns which cell after the first has text, in a row of a table with Lanes. It counts from 0.
func FilledLane(row []Cell) int {
	return max(slices.IndexFunc(row[1:], func(cell Cell) bool { return cell.Text != "" }), 0)
}
