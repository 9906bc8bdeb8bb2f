package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab/explain"
)

// mostThreadColumns is how many threads a timeline shows side by side. With
// more, all steps go in one column, beside their thread's number.
const mostThreadColumns = 6

type timelineRow struct {
	explain.Step
	number int // from 1
	thread int // whose column it goes in
}

// timeline draws a witness: the source lines that it passes through, a column
// for each thread that takes a step, and the cause.
func timeline(witness *explain.Witness) []Block {
	if witness == nil {
		return []Block{document.Note("The timeline is too long to show.")}
	}
	if len(witness.Steps) == 0 {
		return []Block{{Text: witness.Cause}}
	}
	var rows []timelineRow
	var threads []int
	for i, step := range witness.Steps {
		// A remark belongs to no thread, and goes in the column of the first to move.
		thread := cmp.Or(step.Thread, witness.Steps[0].Thread, 1)
		rows = append(rows, timelineRow{Step: step, number: i + 1, thread: thread})
		threads = append(threads, thread)
	}
	slices.Sort(threads)
	threads = slices.Compact(threads)

	table := document.NewTable(rows)
	table.AddNumbers("Step", func(row timelineRow) string { return strconv.Itoa(row.number) })
	if len(threads) > mostThreadColumns {
		table.AddNumbers("Thread", func(row timelineRow) string { return strconv.Itoa(row.thread) })
		table.Add(Column{Title: "Action"}, timelineRow.cell)
	} else {
		for _, thread := range threads {
			table.Add(Column{Title: witness.Threads[thread-1]}, func(row timelineRow) Cell {
				if row.thread != thread {
					return Cell{}
				}
				return row.cell()
			})
		}
	}
	steps := table.Block()
	steps.Table.Lanes = len(threads) <= mostThreadColumns
	// Go code has longer actions and headings than a script, and often more threads.
	steps.Table.Staggered = steps.Table.Lanes && witness.Steps[0].File != ""
	return []Block{{Code: sourceListing(witness.Steps)}, steps, {Text: witness.Cause}}
}

func (row timelineRow) cell() Cell {
	cell := Cell{Text: row.Action}
	for _, call := range row.Calls {
		cell.Places = append(cell.Places, place(callStep(call)))
	}
	cell.Places = append(cell.Places, place(row.Step))
	var names []string
	for _, at := range cell.Places {
		names = append(names, at.String())
	}
	where := strings.Join(names, " > ")
	switch {
	case row.File != "":
		cell.Text = where + ": " + row.Action
	case row.Line != 0:
		cell.Text = "line " + where + ": " + row.Action
	}
	if row.Racing {
		cell.Text += " (races)"
	}
	if row.Buffered || row.Racing {
		cell.Tone = Notable
	}
	return cell
}

func callStep(call explain.Call) explain.Step {
	return explain.Step{File: call.File, Line: call.Line, Source: call.Source}
}

func place(step explain.Step) document.Place { return document.Place{File: step.File, Line: step.Line} }

// sourceListing quotes each line that a step is on, or was called from. In a litmus
// test, the threads share a line and each has its own part of it.
func sourceListing(steps []explain.Step) string {
	var quoted []explain.Step
	placeWidth := 5 // That holds the line numbers of any script, so listings line up.
	for _, step := range steps {
		if step.Source != "" {
			quoted = append(quoted, step)
			placeWidth = max(placeWidth, len(place(step).String()))
		}
		for _, call := range step.Calls {
			if call.Source != "" {
				quoted = append(quoted, callStep(call))
				placeWidth = max(placeWidth, len(place(callStep(call)).String()))
			}
		}
	}
	slices.SortFunc(quoted, func(a, b explain.Step) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, a.Thread-b.Thread)
	})

	var lines []string
	for i, step := range quoted {
		switch {
		case i == 0 || place(quoted[i-1]) != place(step):
			lines = append(lines, fmt.Sprintf("%*s | %s", placeWidth, place(step), step.Source))
		case quoted[i-1].Source != step.Source:
			lines[len(lines)-1] += " | " + step.Source
		}
	}
	return strings.Join(lines, "\n")
}
