package document

// This file fits a table to a terminal. It tries three things in order, and
// stops at the first that is enough: wrap the columns of text, leave out minor
// columns, and continue the table in further tables.

import (
	"slices"

	"github.com/contentionlab/contentionlab/internal/base/display"
)

// narrowestText is the least width that a column of text is wrapped to. A
// narrower one is harder to read than a second table.
const narrowestText = 20

// fit returns the table, or the parts of it, to print.
func (p Printer) fit(t *Table) []*Table {
	reduced := t
	for p.tooWide(p.columnWidths(reduced)) {
		minor := slices.IndexFunc(reduced.Columns, func(column Column) bool { return column.Minor })
		if minor < 0 {
			return p.split(t)
		}
		reduced = withColumns(reduced, minor, minor+1, len(reduced.Columns))
	}
	return []*Table{reduced}
}

func (p Printer) tooWide(widths []int) bool { return p.Width > 0 && tableWidth(widths) > p.Width }

func tableWidth(widths []int) int {
	total := len(indent) + len(gutter)*(len(widths)-1)
	for _, width := range widths {
		total += width
	}
	return total
}

// columnWidths gives each column the width of its widest cell. It then narrows
// the widest column of text, again and again, until the table fits or none can be narrowed.
func (p Printer) columnWidths(t *Table) []int {
	widths := make([]int, len(t.Columns))
	for _, row := range slices.Concat([][]Cell{titleRow(t)}, t.Rows) {
		for i, cell := range row {
			widths[i] = max(widths[i], p.Measure(display.Escape(cell.Text)))
		}
	}
	for p.tooWide(widths) {
		widest := -1
		for i, column := range t.Columns {
			canWrap := !column.Numeric && widths[i] > narrowestText
			if canWrap && (widest < 0 || widths[i] > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			break
		}
		widths[widest] = max(narrowestText, min(widths[widest]-1, p.Width))
	}
	return widths
}

// split cuts a table into several that each repeat its first column.
func (p Printer) split(t *Table) []*Table {
	widths := p.columnWidths(t)
	var parts []*Table
	start := 1 // of the columns in the part that is being filled
	for next := 2; next < len(t.Columns); next++ {
		if p.tooWide(slices.Concat(widths[:1], widths[start:next+1])) {
			parts = append(parts, withColumns(t, 1, start, next))
			start = next
		}
	}
	return append(parts, withColumns(t, 1, start, len(t.Columns)))
}

// withColumns returns a table of t's first leading columns, and those from start up to end.
func withColumns(t *Table, leading, start, end int) *Table {
	part := &Table{Columns: slices.Concat(t.Columns[:leading], t.Columns[start:end])}
	for _, row := range t.Rows {
		part.Rows = append(part.Rows, slices.Concat(row[:leading], row[start:end]))
	}
	return part
}
