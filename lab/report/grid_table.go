package report

// This file shows the timings of a grid as one table. A sweep of a few workloads has
// them side by side. Anything else is listed downwards, so that it still fits a terminal.

import (
	"slices"
	"strconv"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/internal/summary"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

const (
	terminalWidth = 80
	longestLabel  = 40 // of a workload, a parameter, a value or an outcome
	unclear       = "unclear"
)

func shortLabel(label string) string { return display.Shorten(label, longestLabel) }

// timings returns the table, with what the reader needs to understand it.
func (g *grid) timings() []Block {
	if !g.fitsSideBySide() {
		return append([]Block{g.downwards()}, g.rankingNote()...)
	}
	caption := "The time of a cycle, for each workload."
	if g.showsRates {
		caption = "Calls a second, for each workload."
	}
	return append([]Block{{Text: caption}, g.sideBySide()}, g.rankingNote()...)
}

// fitsSideBySide does not go by the figures, so that a table keeps its layout while its runs go on.
func (g *grid) fitsSideBySide() bool {
	if len(g.parameters) == 0 || len(g.workloads) < 2 || !g.workloadsRecur() {
		return false
	}
	const gutter, widestFigure = 2, len("1.25 ns")
	widthOf := func(label string) int { return text.StringWidthWithoutEscSequences(display.Escape(shortLabel(label))) }
	width := len(" Threads  Lead")
	for i, name := range g.parameters {
		widest := widthOf(name)
		for _, row := range g.rows {
			widest = max(widest, widthOf(row.values[i]))
		}
		width += gutter + widest
	}
	widestWinner := len(unclear)
	for _, label := range g.workloads {
		width += gutter + max(widthOf(label), widestFigure)
		widestWinner = max(widestWinner, widthOf(label))
	}
	return width+gutter+widestWinner < terminalWidth
}

// workloadsRecur is false if each workload belongs to one combination, as when a script puts a parameter in their names.
func (g *grid) workloadsRecur() bool {
	firstValues := map[int][]string{} // by workload
	for _, row := range g.rows {
		for _, cell := range row.cells {
			values, known := firstValues[cell.workload]
			if known && !slices.Equal(values, row.values) {
				return true
			}
			firstValues[cell.workload] = row.values
		}
	}
	return false
}

// addRowTitles adds the columns that say which row of the grid an item is in.
func addRowTitles[Item any](table *document.TableBuilder[Item], g *grid, rowOf func(Item) *gridRow) {
	for i, name := range g.parameters {
		isText := func(row gridRow) bool {
			_, err := strconv.ParseFloat(row.values[i], 64)
			return err != nil
		}
		column := Column{Title: shortLabel(name), Numeric: !slices.ContainsFunc(g.rows, isText)}
		table.AddText(column, func(item Item) string { return shortLabel(rowOf(item).values[i]) })
	}
	table.AddNumbers("Threads", func(item Item) string {
		for _, cell := range rowOf(item).cells {
			if cell.set != nil {
				return summary.Threads(*cell.set)
			}
		}
		return ""
	})
}

// sideBySide has a column for each workload.
func (g *grid) sideBySide() Block {
	table := document.NewTable(g.rows)
	addRowTitles(table, g, func(row gridRow) *gridRow { return &row })
	for workload, label := range g.workloads {
		table.Add(Column{Title: shortLabel(label), Numeric: true}, func(row gridRow) Cell {
			i := slices.IndexFunc(row.cells, func(cell gridCell) bool { return cell.workload == workload })
			if i < 0 {
				return Cell{}
			}
			return g.figure(row, row.cells[i])
		})
	}
	table.Add(Column{Title: "Fastest"}, func(row gridRow) Cell {
		if winner, ok := row.winner(); ok {
			return Cell{Text: shortLabel(g.workloads[winner]), Tone: Good}
		}
		if len(row.contenders) > 0 {
			return Cell{Text: unclear, Tone: Quiet}
		}
		return Cell{}
	})
	table.AddText(Column{Title: "Lead", Numeric: true, Minor: true}, func(row gridRow) string { return row.leadText() })
	return table.Block()
}

// figure is the speed of a run that has passed, and the status of any other.
func (g *grid) figure(row gridRow, cell gridCell) Cell {
	figure := Cell{Run: cell.run.ID, Tone: row.toneOf(cell)}
	switch {
	case cell.run.Status != lab.Passed:
		figure.Text = string(cell.run.Status)
		figure.Tone = summary.StatusTone(cell.run.Status)
	case g.showsRates:
		figure.Text = summary.CallRate(*cell.set)
	default:
		figure.Text = summary.Cost(cell.set.NsPerCycle)
	}
	return figure
}

func (r ranking) toneOf(cell gridCell) Tone {
	if winner, ok := r.winner(); ok && winner == cell.workload {
		return Good
	}
	return ""
}

// leadText is empty unless there is a winner.
func (r ranking) leadText() string {
	if _, ok := r.winner(); !ok {
		return ""
	}
	return display.ThreeFigures(r.lead) + "×"
}

// A gridLine is a cell, in a table that gives each a line of its own.
type gridLine struct {
	row *gridRow
	gridCell
}

// lines returns a line for each set, and one for each run that has no set.
func (g *grid) lines() []gridLine {
	var lines []gridLine
	listed := map[*runs.Run]bool{}
	for i, row := range g.rows {
		for _, cell := range row.cells {
			switch {
			case cell.set != nil:
				lines = append(lines, gridLine{&g.rows[i], cell})
			case len(cell.run.Sets) == 0 && !listed[cell.run]:
				lines = append(lines, gridLine{&gridRow{values: row.values}, cell}) // it has no number of threads yet
				listed[cell.run] = true
			}
		}
	}
	return lines
}

// downwards has a line for each workload in each row, and so has room for more figures.
func (g *grid) downwards() Block {
	lines := g.lines()
	table := document.NewTable(lines)
	addFigures := func(column Column, textOf func(gridLine) string) {
		column.Numeric = true
		table.Add(column, func(line gridLine) Cell {
			if line.set == nil {
				return Cell{}
			}
			return Cell{Text: textOf(line), Tone: line.row.toneOf(line.gridCell)}
		})
	}

	addRowTitles(table, g, func(line gridLine) *gridRow { return line.row })
	table.Add(Column{Title: "Workload"}, func(line gridLine) Cell {
		return Cell{Text: shortLabel(g.workloads[line.workload]), Run: line.run.ID, Tone: line.row.toneOf(line.gridCell)}
	})
	if slices.ContainsFunc(lines, func(line gridLine) bool { return line.run.Mode != lines[0].run.Mode }) {
		table.AddText(Column{Title: "Mode"}, func(line gridLine) string { return string(line.run.Mode) })
	}
	if g.showsRates {
		addFigures(Column{Title: "Per cycle", Minor: true}, func(line gridLine) string { return summary.Cost(line.set.NsPerCycle) })
		addFigures(Column{Title: "Calls/s"}, func(line gridLine) string { return summary.CallRate(*line.set) })
		addFigures(Column{Title: "95% CI", Minor: true}, func(line gridLine) string { return summary.Interval(*line.set) })
		addFigures(Column{Title: "Speed-up", Minor: true}, func(line gridLine) string { return summary.SpeedUp(*line.set, line.run.Sets) })
	} else {
		addFigures(Column{Title: "Total", Minor: true}, func(line gridLine) string { return display.Duration(float64(line.set.Elapsed)) })
		addFigures(Column{Title: "Per cycle"}, func(line gridLine) string { return summary.Cost(line.set.NsPerCycle) })
		addFigures(Column{Title: "Cycles", Minor: true}, func(line gridLine) string { return display.Count(line.set.Cycles) })
	}
	table.Add(Column{Title: "Status"}, func(line gridLine) Cell {
		if line.run.Status == lab.Passed {
			return Cell{}
		}
		return Cell{Text: string(line.run.Status), Tone: summary.StatusTone(line.run.Status)}
	})
	table.Add(Column{Title: "Fastest"}, gridLine.rankCell)
	return table.Block()
}

func (line gridLine) rankCell() Cell {
	switch {
	case line.row.toneOf(line.gridCell) == Good:
		return Cell{Text: "by " + line.row.leadText(), Tone: Good}
	case slices.Contains(line.row.contenders, line.workload):
		return Cell{Text: unclear, Tone: Quiet}
	}
	return Cell{}
}
