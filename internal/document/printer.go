package document

import (
	"strings"
	"unicode/utf8"

	"github.com/contentionlab/contentionlab/internal/base/display"
)

// A Printer lays a document out as text.
type Printer struct {
	// Measure returns how many columns of a terminal some text takes. The
	// standard library does not know which characters are wide, so the caller
	// brings this, and Wrap too.
	Measure func(text string) int
	// Wrap breaks text into lines of at most width columns. It is needed only if Width is set.
	Wrap func(text string, width int) string

	Width  int // of the terminal; 0 for no limit
	Colour bool
}

// Plain returns a document as text without colour or a limit on its width. It
// takes every character for one column wide.
func Plain(blocks []Block) string {
	return Printer{Measure: utf8.RuneCountInString}.Print(blocks)
}

// Print returns a document as text. Blocks are set apart by an empty line, but
// a paragraph directly follows a heading or another paragraph.
func (p Printer) Print(blocks []Block) string {
	var out strings.Builder
	afterProse := false
	for _, block := range Unfold(Text, blocks) {
		text := p.block(block)
		if text == "" {
			continue
		}
		continuesProse := afterProse && block.Text != ""
		if out.Len() > 0 && !continuesProse {
			out.WriteByte('\n')
		}
		out.WriteString(strings.TrimRight(text, "\n") + "\n")
		afterProse = block.Text != "" || block.Heading != ""
	}
	return out.String()
}

func (p Printer) block(block Block) string {
	switch {
	case block.Heading != "":
		return p.paint(p.wrap(display.Escape(block.Heading), p.Width), block.Tone, bold)
	case strings.Contains(block.Text, "\n"): // Source lines and stacks keep their layout.
		return p.paint(display.EscapeLines(block.Text), block.Tone)
	case block.Text != "":
		return p.paint(p.wrap(display.EscapeLines(block.Text), p.Width), block.Tone)
	case block.Table != nil && block.Table.Staggered:
		return p.staggered(block.Table)
	case block.Table != nil:
		var parts []string
		for _, part := range p.fit(block.Table) {
			parts = append(parts, p.table(part))
		}
		return strings.Join(parts, "\n")
	case block.Plot != nil:
		return BarChart(block.Plot, p.Width)
	case block.Charts != nil:
		return p.ChartsAsText(block.Charts)
	case block.Listing != nil:
		return display.EscapeLines(block.Listing.String())
	}
	return display.EscapeLines(block.Code)
}

// wrap breaks text that is wider than width, if the printer has a limit at all.
func (p Printer) wrap(text string, width int) string {
	if p.Width == 0 || p.Measure(text) <= width {
		return text
	}
	return p.Wrap(text, width)
}

// The parameters of ANSI's "select graphic rendition" sequence.
const bold = "1"

var toneColours = map[Tone]string{Good: "32", Bad: "31", Notable: "33", Quiet: "2"}

func (p Printer) paint(text string, tone Tone, styles ...string) string {
	if colour, ok := toneColours[tone]; ok {
		styles = append(styles, colour)
	}
	if !p.Colour || len(styles) == 0 || text == "" {
		return text
	}
	return "\x1b[" + strings.Join(styles, ";") + "m" + text + "\x1b[0m"
}

// A table is indented by one space, and has two between its columns.
const (
	indent = " "
	gutter = "  "
)

func (p Printer) table(t *Table) string {
	widths := p.columnWidths(t)
	var out strings.Builder
	if t.Titled() {
		out.WriteString(p.row(t.Columns, widths, titleRow(t)))
		out.WriteString(strings.Repeat("─", tableWidth(widths)) + "\n")
	}
	for _, row := range t.Rows {
		out.WriteString(p.row(t.Columns, widths, row))
	}
	return out.String()
}

func titleRow(t *Table) []Cell {
	titles := make([]Cell, len(t.Columns))
	for i, column := range t.Columns {
		titles[i].Text = column.Title
	}
	return titles
}

// row returns the lines of one row: more than one if a cell wraps.
func (p Printer) row(columns []Column, widths []int, cells []Cell) string {
	cellLines := make([][]string, len(cells))
	height := 0
	for i, cell := range cells {
		cellLines[i] = strings.Split(p.wrap(display.Escape(cell.Text), widths[i]), "\n")
		height = max(height, len(cellLines[i]))
	}

	var out strings.Builder
	padded := make([]string, len(cells))
	for line := range height {
		for i, cell := range cells {
			text := ""
			if line < len(cellLines[i]) {
				text = cellLines[i][line]
			}
			padding := strings.Repeat(" ", max(0, widths[i]-p.Measure(text)))
			if columns[i].Numeric {
				padded[i] = padding + p.paint(text, cell.Tone)
			} else {
				padded[i] = p.paint(text, cell.Tone) + padding
			}
		}
		out.WriteString(strings.TrimRight(indent+strings.Join(padded, gutter), " ") + "\n")
	}
	return out.String()
}
