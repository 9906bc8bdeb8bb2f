package page

// No part of a table may be out of sight on a phone. So its text wraps, and its minor
// columns are left out. If it still does not fit, it is stacked: each row wraps onto a
// few lines, at the same places, and each cell has its column's title above it.

import (
	"cmp"
	"fmt"
	"html/template"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
)

// These widths are in characters. They follow from the sizes for narrow screens in style.css.
const (
	phoneWidth   = 43 // of a screen of 360 pixels
	cellPadding  = 1.4
	barsWidth    = 6
	wrappedWidth = 13 // the least that is left to text which wraps; a longer word may be broken
)

const (
	// mostWrappedLines is how many lines a cell may wrap onto before its table is stacked instead.
	mostWrappedLines = 5
	// longestUnwrapped is the length up to which a wide screen keeps a cell on one line.
	longestUnwrapped = 26
)

// The font sizes of a stacked table, in pixels.
const (
	cellSize  = 13
	titleSize = 11
)

type tableView struct {
	Key     string
	Stacked bool // on a phone
	Titled  bool
	Picks   bool // each row starts with room for a check box
	Columns []columnView
	Rows    []rowView

	// A timeline has its rows in Lanes, after one for each title.
	LaneTitles, Lanes []laneView
}

type columnView struct {
	Title, Class string
	Bars         bool
}

type rowView struct {
	Key   string
	Pick  int64
	Cells template.HTML
}

// A laneView is a row of a timeline. Its one cell is indented by its column's number.
type laneView struct {
	Label   string
	Lane    int
	Title   string
	Tone    document.Tone
	Content template.HTML
}

func (v *viewer) table(t *document.Table) *tableView {
	view := &tableView{Titled: t.Titled(), Stacked: t.Titled() && leastWidth(t) > phoneWidth}
	for i, column := range t.Columns {
		if i < 2 { // Later columns may come and go with their figures.
			view.Key += column.Title
		}
		view.Columns = append(view.Columns, columnView{Title: column.Title, Class: class(column, document.Cell{Text: column.Title}), Bars: column.Bars})
	}
	if t.Lanes && len(t.Columns) > 1 { // The steps of an imported run may all be empty.

		view.LaneTitles, view.Lanes = v.lanes(t)
		return view
	}
	styles := make([]string, len(t.Columns))
	if view.Stacked {
		styles = stackedStyles(t)
	}
	for _, cells := range t.Rows {
		view.Rows = append(view.Rows, rowView{Key: rowKey(cells), Pick: cells[0].Pick, Cells: v.cells(t, cells, styles)})
		view.Picks = view.Picks || cells[0].Pick != 0
	}
	return view
}

func rowKey(cells []document.Cell) string {
	return cmp.Or(cells[0].Text, cells[min(1, len(cells)-1)].Text)
}

// leastWidth is how narrow a table can be made on a phone without stacking it.
func leastWidth(t *document.Table) float64 {
	var total float64
	for i, column := range t.Columns {
		if column.Minor {
			continue
		}
		width := widestCell(t, i)
		if !column.Numeric {
			width = min(width, max(wrappedWidth, width/mostWrappedLines))
		}
		total += float64(max(width, min(longestWord(column.Title), wrappedWidth))) + cellPadding
		if column.Bars {
			total += barsWidth + cellPadding
		}
	}
	return total
}

// stackedStyles has an attribute for the cells of each column, which gives them one width.
func stackedStyles(t *document.Table) []string {
	styles := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		width := max(widestCell(t, i), text.StringWidthWithoutEscSequences(column.Title)*titleSize/cellSize)
		styles[i] = fmt.Sprintf(` style="--width: %d"`, min(width, phoneWidth/2))
	}
	return styles
}

func widestCell(t *document.Table, column int) int {
	widest := 0
	for _, row := range t.Rows {
		widest = max(widest, text.StringWidthWithoutEscSequences(row[column].Text))
	}
	return widest
}

func longestWord(s string) int {
	longest := 0
	for word := range strings.FieldsSeq(s) {
		longest = max(longest, text.StringWidthWithoutEscSequences(word))
	}
	return longest
}

// class returns the CSS classes of a cell.
func class(column document.Column, cell document.Cell) string {
	classes := string(cell.Tone)
	if column.Numeric {
		classes += " number"
	}
	if column.Minor {
		classes += " minor"
	}
	if len(cell.Text) > longestUnwrapped {
		classes += " wraps"
	}
	if len(cell.Text) > wrappedWidth && longestWord(cell.Text) > wrappedWidth {
		classes += " long-word"
	}
	return strings.TrimSpace(classes)
}

// escape makes text safe inside an element, or a quoted attribute.
func escape(s string) string { return template.HTMLEscapeString(display.Escape(s)) }

// cells writes a row's cells. The template would take ten times as long, and a page may have thousands.
func (v *viewer) cells(t *document.Table, cells []document.Cell, styles []string) template.HTML {
	var out strings.Builder
	for i, cell := range cells {
		column := t.Columns[i]
		fmt.Fprintf(&out, `<td class="%s" data-title="%s"%s>%s</td>`, escape(class(column, cell)), escape(column.Title), styles[i], v.content(cell))
		if column.Bars {
			fmt.Fprintf(&out, `<td class="bars %s"><div><span style="--share: %.3f"></span></div></td>`, escape(string(cell.Tone)), cell.Bar)
		}
	}
	return template.HTML(out.String())
}

// content writes a cell's text, with its links.
func (v *viewer) content(cell document.Cell) template.HTML {
	switch {
	case v.runPath != "" && cell.Group != 0:
		return link(fmt.Sprint(v.runPath, cell.Group, "/group"), cell.Text)
	case v.runPath != "" && cell.Run != 0:
		return link(fmt.Sprint(v.runPath, cell.Run), cell.Text)
	}
	var written template.HTML
	rest := cell.Text
	for _, place := range cell.Places {
		before, after, found := strings.Cut(rest, place.String())
		if !found {
			break
		}
		written += template.HTML(escape(before)) + link(v.linkTo(place), place.String())
		rest = after
	}
	return written + template.HTML(escape(rest))
}

// link is plain text if the address is empty.
func link(address, text string) template.HTML {
	if address == "" {
		return template.HTML(escape(text))
	}
	return template.HTML(`<a href="` + escape(address) + `">` + escape(text) + `</a>`)
}

func (v *viewer) lanes(t *document.Table) (titles, rows []laneView) {
	for lane, column := range t.Columns[1:] {
		titles = append(titles, laneView{Lane: lane, Content: template.HTML(escape(column.Title))})
	}
	titles[0].Label = t.Columns[0].Title
	for _, cells := range t.Rows {
		lane := document.FilledLane(cells)
		cell := cells[1+lane]
		rows = append(rows, laneView{Label: cells[0].Text, Lane: lane, Title: t.Columns[1+lane].Title, Tone: cell.Tone, Content: v.content(cell)})
	}
	return titles, rows
}
