package report

import (
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
)

const (
	gutter        = 2  // the spaces before a column; the first has one fewer
	narrowestText = 20 // a column that wraps sooner is harder to read than a second table
)

// wrap breaks a line between words, where it is wider than the terminal.
func wrap(line string, width int) string {
	if width == 0 || text.StringWidthWithoutEscSequences(line) <= width {
		return line
	}
	lines := strings.Split(text.WrapSoft(line, width), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.Join(lines, "\n")
}

// columnWidths narrows the widest columns of text until the table fits, or they can give no more.
func columnWidths(t *Table, most int) []int {
	widths := make([]int, len(t.Columns))
	for i := range widths {
		widths[i] = text.LongestLineLen(header(t, i))
		for _, row := range t.Rows {
			widths[i] = max(widths[i], text.StringWidthWithoutEscSequences(Escape(row[i].Text)))
		}
		if !t.Columns[i].Numeric { // so that the loop below is short
			widths[i] = min(widths[i], max(most, narrowestText))
		}
	}
	for span(widths) > most {
		widest := -1
		for i, column := range t.Columns {
			if !column.Numeric && widths[i] > narrowestText && (widest < 0 || widths[i] > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return widths
}

func span(widths []int) int {
	sum := -1
	for _, width := range widths {
		sum += gutter + width
	}
	return sum
}

// fit returns a table as a terminal can hold it: less some minor columns if that is enough, and else split.
func fit(t *Table, most int) []*Table {
	lean := t
	for span(columnWidths(lean, most)) > most {
		minor := slices.IndexFunc(lean.Columns, func(c Column) bool { return c.Minor })
		if minor < 0 {
			return split(t, most)
		}
		lean = lean.part(minor, minor+1, len(lean.Columns))
	}
	return []*Table{lean}
}

// split continues a table that is too wide in further tables, each with the first
// column again. The columns of a group stay together.
func split(t *Table, most int) []*Table {
	widths := columnWidths(t, most)
	var parts []*Table
	start, end := 1, 1
	for next := 2; next <= len(t.Columns); next++ {
		if next < len(t.Columns) && t.Grouped() && !t.StartsGroup(next) {
			continue
		}
		if end > start && widths[0]+gutter+span(widths[start:next]) > most {
			parts, start = append(parts, t.part(1, start, end)), end
		}
		end = next
	}
	return append(parts, t.part(1, start, end))
}

// part returns the first few columns, and those from start up to end.
func (t *Table) part(first, start, end int) *Table {
	part := &Table{Columns: slices.Concat(t.Columns[:first], t.Columns[start:end])}
	for _, row := range t.Rows {
		part.Rows = append(part.Rows, slices.Concat(row[:first], row[start:end]))
	}
	return part
}
