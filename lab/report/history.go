package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/internal/summary"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// These limits keep one run from widening every row of a history.
const (
	longestHistoryName = 60
	mostThreadCounts   = 4
)

// History lists stored runs, one to a row, in the order given. Below a Go test, under
// its id, are the workloads that it ran.
func History(list []runs.Run) Document {
	if len(list) == 0 {
		return Document{{Text: "No runs."}}
	}
	table := document.NewTable(runs.WithWorkloads(list))
	table.Add(Column{Title: "ID", Numeric: true}, func(run runs.Run) Cell {
		return Cell{Text: strconv.FormatInt(run.ID, 10), Run: run.ID}
	})
	table.Add(Column{Title: "Name"}, func(run runs.Run) Cell {
		return Cell{Text: display.Shorten(run.Name, longestHistoryName), Run: run.ID}
	})
	table.AddText(Column{Title: "Package", Minor: true}, func(run runs.Run) string { return run.Package })
	table.Add(Column{Title: "Status"}, func(run runs.Run) Cell {
		return Cell{Text: statusWord(run.Result), Tone: summary.StatusTone(run.Status)}
	})
	table.AddText(Column{Title: "Mode", Minor: true}, func(run runs.Run) string { return string(run.Mode) })
	table.AddText(Column{Title: "Threads", Numeric: true, Minor: true}, threadCounts)
	table.AddNumbers("Cycles", func(run runs.Run) string { return display.Count(run.Cycles()) })
	table.AddText(Column{Title: "Took", Numeric: true, Minor: true}, took)
	table.Add(Column{Title: "Submitted"}, func(run runs.Run) Cell {
		return Cell{Text: localTime(run.Submitted), Tone: Quiet}
	})
	return Document{table.Block()}
}

// threadCounts lists the threads of each set or, for many sets, gives their range.
func threadCounts(run runs.Run) string {
	counts := make([]int, len(run.Sets))
	for i, set := range run.Sets {
		counts[i] = set.Threads
	}
	if len(counts) > mostThreadCounts {
		return fmt.Sprintf("%d…%d", slices.Min(counts), slices.Max(counts))
	}
	return commaList(counts)
}

// commaList writes numbers as --threads takes them: "1,2,4".
func commaList(numbers []int) string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.Itoa(n)
	}
	return strings.Join(texts, ",")
}

func localTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func took(run runs.Run) string {
	if run.Started.IsZero() || run.Ended.IsZero() {
		return ""
	}
	// Stored times are the wall clock's, which can be set back during a run.
	return display.Duration(float64(max(0, run.Ended.Sub(run.Started))))
}
