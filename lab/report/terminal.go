package report

import (
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// Text prints the tables of one result, or of a suite side by side.
func Text(w io.Writer, results ...lab.Result) error { return Results(results...).WriteText(w) }

// WriteText writes the document as text. If w is a terminal, it fits its width,
// and has colour unless NO_COLOR is set.
func (d Document) WriteText(w io.Writer) error {
	var t terminal
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		t.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		t.width, _, _ = term.GetSize(int(file.Fd()))
	}
	_, err := io.WriteString(w, t.document(d))
	return err
}

// String returns the document as plain text.
func (d Document) String() string { return terminal{}.document(d) }

type terminal struct {
	colour bool
	width  int // 0 for no limit
}

func (t terminal) document(d Document) string {
	var out strings.Builder
	afterLine := false
	for _, b := range d {
		body := t.block(b)
		if body == "" {
			continue
		}
		if out.Len() > 0 && (b.Text == "" || !afterLine) {
			out.WriteByte('\n')
		}
		out.WriteString(strings.TrimRight(body, "\n") + "\n")
		afterLine = b.Text != "" || b.Heading != ""
	}
	return out.String()
}

func (t terminal) block(b Block) string {
	switch {
	case b.Heading != "":
		return t.paint(wrap(Escape(b.Heading), t.width), b.Tone, text.Bold)
	case strings.Contains(b.Text, "\n"): // source lines and stacks keep their layout
		return t.paint(EscapeLines(b.Text), b.Tone)
	case b.Text != "":
		return t.paint(wrap(EscapeLines(b.Text), t.width), b.Tone)
	case b.Table != nil && t.width > 0:
		var parts []string
		for _, part := range fit(b.Table, t.width) {
			parts = append(parts, t.table(part, columnWidths(part, t.width)))
		}
		return strings.Join(parts, "\n\n")
	case b.Table != nil:
		return t.table(b.Table, nil)
	case b.Plot != nil:
		return bars(b.Plot, t.width)
	}
	return EscapeLines(b.Code)
}

var toneColours = map[Tone]text.Color{Good: text.FgGreen, Bad: text.FgRed, Notable: text.FgYellow, Quiet: text.Faint}

func (t terminal) paint(s string, tone Tone, colours ...text.Color) string {
	if colour, ok := toneColours[tone]; ok {
		colours = append(colours, colour)
	}
	if !t.colour || len(colours) == 0 || s == "" {
		return s
	}
	return text.Colors(colours).EscapeSeq() + s + text.EscapeReset
}

func (t terminal) table(source *Table, widths []int) string {
	out := layOut(source, widths, func(c Cell) string { return t.paint(Escape(c.Text), c.Tone) })
	style := table.StyleLight
	style.Format.Header = text.FormatDefault
	style.Options = table.Options{SeparateHeader: true, SeparateColumns: true}
	style.Box.MiddleVertical, style.Box.MiddleSeparator = " ", "─"
	style.Box.PaddingRight = ""
	out.SetStyle(style)
	out.SuppressTrailingSpaces()
	if source.Titled() {
		titles := make(table.Row, len(source.Columns))
		for i := range titles {
			titles[i] = header(source, i)
		}
		out.AppendHeader(titles)
	}
	return out.Render()
}

// header is a column's title, under its group's if it starts one.
func header(t *Table, column int) string {
	title := Escape(t.Columns[column].Title)
	switch {
	case !t.Grouped():
		return title
	case t.StartsGroup(column):
		return Escape(t.Columns[column].Group) + "\n" + title
	}
	return "\n" + title
}

// layOut hands a table's rows, alignments and any widths to the table library.
func layOut(source *Table, widths []int, show func(Cell) string) table.Writer {
	out := table.NewWriter()
	configs := make([]table.ColumnConfig, len(source.Columns))
	for i, column := range source.Columns {
		align := text.AlignLeft
		if column.Numeric {
			align = text.AlignRight
		}
		configs[i] = table.ColumnConfig{Number: i + 1, Align: align, AlignHeader: align}
		if widths != nil && !column.Numeric {
			configs[i].WidthMax, configs[i].WidthMaxEnforcer = widths[i], wrap
		}
	}
	out.SetColumnConfigs(configs)
	for _, cells := range source.Rows {
		row := make(table.Row, len(cells))
		for i, cell := range cells {
			row[i] = show(cell)
		}
		out.AppendRow(row)
	}
	return out
}

// bars plots the throughput results against threads, all on one scale, within any limit on columns.
func bars(results []lab.Result, columns int) string {
	const labels = 20
	width := 48.0
	if columns > labels {
		width = min(width, float64(columns-labels))
	}
	var top float64
	for _, r := range results {
		for _, set := range r.Sets {
			top = max(top, scaling.RateOf(set).Median)
		}
	}
	var out strings.Builder
	for _, r := range results {
		if r.Mode != lab.Throughput || len(r.Sets) < 2 || top == 0 {
			continue
		}
		if len(results) > 1 {
			fmt.Fprintf(&out, " %s\n", Escape(r.Name))
		}
		for _, set := range ByThreads(r.Sets) {
			rate := scaling.RateOf(set).Median
			eighths := int(math.Round(rate / top * width * 8))
			bar := strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
			fmt.Fprintf(&out, "%8s │%s %s/s\n", Count(int64(set.Threads)), bar, Rate(rate))
		}
	}
	return out.String()
}

// ProgressLine describes a run in progress, in one short line.
func ProgressLine(r lab.Result) string {
	line := Escape(shorten(r.Name, 24)) + ": "
	if len(r.Sets) == 0 {
		return line + string(r.Status)
	}
	if r.Mode != lab.Throughput { // whose sets take turns
		line += plural(r.Sets[len(r.Sets)-1].Threads, "thread") + ", "
	}
	line += Count(r.Cycles()) + " cycles"
	var forbidden int64
	for _, set := range r.Sets {
		for _, o := range set.Outcomes {
			if o.Grade == lab.Forbidden {
				forbidden += o.Count
			}
		}
	}
	if forbidden > 0 {
		line += ", " + Count(forbidden) + " forbidden"
	}
	return line
}

func shorten(s string, most int) string {
	if runes := []rune(s); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return s
}
