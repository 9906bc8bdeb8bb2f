// Package report shows results to people.
//
// [Text] prints the tables of a result. Beneath it, [Results], [Runs], [Show],
// [History] and [Comparison] each build a [Document], which can be written for a
// terminal or as Markdown. The formats package adds HTML and the formats for programs.
package report

import "github.com/contentionlab/contentionlab/lab"

// A Document is a report before it takes a format. Its text is raw: whoever
// writes it out escapes it.
type Document []Block

// A Block is one of a heading, a paragraph, a piece of code, a table or a plot.
type Block struct {
	Heading string
	Text    string
	Code    string
	Table   *Table
	Plot    []lab.Result // their sets, against threads

	Tone Tone // of a heading or a paragraph
}

// A Tone says how text should strike the reader.
type Tone string

// The tones. The zero Tone is plain.
const (
	Good    Tone = "good"
	Bad     Tone = "bad"
	Notable Tone = "notable"
	Quiet   Tone = "quiet"
)

// A Table has a cell for each column in each row. One whose columns have no titles is a list of facts.
type Table struct {
	Columns []Column
	Rows    [][]Cell
}

// A Column describes one column of a Table.
type Column struct {
	Title   string
	Group   string // a title above it, shared with its neighbours
	Numeric bool   // aligned to the right
	Bars    bool   // its cells have bars, on a log scale
	Minor   bool   // a narrow screen may leave it out
}

// A Cell is one value of a Table.
type Cell struct {
	Text string
	Tone Tone
	Run  int64   // the stored run that it names, for formats that have links
	Bar  float64 // the length of a bar beside it, up to 1, for formats that have room
}

// Titled reports whether the table has a header.
func (t *Table) Titled() bool { return t.Columns[0].Title != "" }

// Grouped reports whether any column has a Group.
func (t *Table) Grouped() bool { return t.Columns[len(t.Columns)-1].Group != "" }

// StartsGroup reports whether a column is the first of its group.
func (t *Table) StartsGroup(i int) bool { return i == 0 || t.Columns[i-1].Group != t.Columns[i].Group }

// addColumn adds a column with a cell for each row, unless every cell is empty.
func (t *Table) addColumn(column Column, cell func(row int) Cell) {
	cells, used := make([]Cell, len(t.Rows)), false
	for i := range cells {
		cells[i] = cell(i)
		used = used || cells[i].Text != ""
	}
	if !used {
		return
	}
	t.Columns = append(t.Columns, column)
	for i := range cells {
		t.Rows[i] = append(t.Rows[i], cells[i])
	}
}

// addFigures adds a column of plain numbers.
func (t *Table) addFigures(title string, text func(row int) string) {
	t.addColumn(Column{Title: title, Numeric: true}, func(row int) Cell { return Cell{Text: text(row)} })
}

func newTable(rows int) *Table { return &Table{Rows: make([][]Cell, rows)} }

func note(text string) Block { return Block{Text: text, Tone: Quiet} }

func warning(text string) Block { return Block{Text: text, Tone: Notable} }

func statusTone(status lab.Status) Tone {
	switch status {
	case lab.Passed:
		return Good
	case lab.Failed, lab.Hung, lab.Errored:
		return Bad
	case lab.Queued, lab.Running:
		return ""
	}
	return Notable
}
