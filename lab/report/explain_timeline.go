package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab/explain"
)

// mostColumns is how many threads a timeline shows side by side.
const mostColumns = 6

// timeline draws a witness: the lines that it passes through, a column for each
// thread that takes a step, and the cause.
func timeline(w *explain.Witness) Document {
	if w == nil {
		return Document{note("The way to it is too long to show.")}
	}
	if len(w.Steps) == 0 {
		return Document{{Text: w.Cause}}
	}
	var ids []int
	for _, step := range w.Steps {
		ids = append(ids, cmp.Or(step.Thread, w.Steps[0].Thread))
	}
	columns := slices.Compact(slices.Sorted(slices.Values(ids)))
	t := newTable(len(w.Steps))
	t.addFigures("Step", func(i int) string { return fmt.Sprint(i + 1) })
	if len(columns) > mostColumns {
		t.addFigures("Thread", func(i int) string { return fmt.Sprint(ids[i]) })
		t.addColumn(Column{Title: "Action"}, func(i int) Cell { return stepCell(w.Steps[i]) })
		columns = nil
	}
	for _, id := range columns {
		t.addColumn(Column{Title: w.Threads[id-1]}, func(i int) Cell {
			if ids[i] != id {
				return Cell{}
			}
			return stepCell(w.Steps[i])
		})
	}
	return Document{{Code: listing(w.Steps)}, {Table: t}, {Text: w.Cause}}
}

func stepCell(step explain.Step) Cell {
	cell := Cell{Text: step.Action}
	if step.Line != 0 {
		cell.Text = fmt.Sprintf("line %d: %s", step.Line, step.Action)
	}
	if step.Buffered {
		cell.Tone = Notable
	}
	return cell
}

// listing quotes the lines of the steps. In a litmus test, each thread has its own part of a line.
func listing(steps []explain.Step) string {
	steps = slices.DeleteFunc(slices.Clone(steps), func(step explain.Step) bool { return step.Source == "" })
	slices.SortFunc(steps, func(a, b explain.Step) int { return cmp.Or(a.Line-b.Line, a.Thread-b.Thread) })
	var out strings.Builder
	for i, step := range steps {
		switch {
		case i == 0 || steps[i-1].Line != step.Line:
			fmt.Fprintf(&out, "\n%5d | %s", step.Line, step.Source)
		case steps[i-1].Source != step.Source:
			out.WriteString(" | " + step.Source)
		}
	}
	return strings.TrimPrefix(out.String(), "\n")
}
