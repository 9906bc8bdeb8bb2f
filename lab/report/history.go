package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/internal/summary"
	"github.com/contentionlab/contentionlab/lab"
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
	entries := make([]runs.Entry, len(list))
	for i, run := range list {
		entries[i].Run = run
	}
	return Entries(entries)
}

// Entries is like History, for a list in which a row may stand for a whole group.
func Entries(entries []runs.Entry) Document {
	if len(entries) == 0 {
		return Document{{Text: "No runs."}}
	}
	var rows []historyRow
	for _, entry := range entries {
		if entry.Group != nil {
			rows = append(rows, groupRow(entry.Run, *entry.Group))
			continue
		}
		for _, run := range runs.WithWorkloads([]runs.Run{entry.Run}) {
			rows = append(rows, runRow(run))
		}
	}
	table := document.NewTable(rows)
	table.Add(Column{Title: "ID", Numeric: true}, func(row historyRow) Cell { return row.id })
	table.Add(Column{Title: "Name"}, func(row historyRow) Cell { return row.name })
	table.Add(Column{Title: "Status"}, func(row historyRow) Cell { return row.status })
	// A terminal that is too narrow leaves out minor columns from the left, so the most useful come last.
	table.AddText(Column{Title: "Mode", Minor: true}, func(row historyRow) string { return string(row.mode) })
	table.AddText(Column{Title: "Threads", Numeric: true, Minor: true}, func(row historyRow) string { return row.threads })
	table.AddText(Column{Title: "Cycles", Numeric: true, Minor: true}, func(row historyRow) string { return row.cycles })
	table.AddText(Column{Title: "Took", Numeric: true, Minor: true}, func(row historyRow) string { return row.took })
	table.Add(Column{Title: "Submitted", Minor: true}, func(row historyRow) Cell { return Cell{Text: localTime(row.submitted), Tone: Quiet} })
	table.AddText(Column{Title: sourceTitle(entries), Minor: true}, func(row historyRow) string { return row.source })
	return Document{table.Block()}
}

// A historyRow is what a history shows of a run or of a group.
type historyRow struct {
	id, name, status              Cell
	mode                          lab.Mode
	threads, cycles, took, source string
	submitted                     time.Time
}

func runRow(run runs.Run) historyRow {
	return historyRow{
		id:        Cell{Text: strconv.FormatInt(run.ID, 10), Run: run.ID},
		name:      Cell{Text: display.Shorten(run.Title(), longestHistoryName), Run: run.ID},
		status:    Cell{Text: statusWord(run.Result), Tone: summary.StatusTone(run.Status)},
		mode:      run.Mode,
		threads:   threadCounts(run),
		cycles:    display.Count(run.Cycles()),
		took:      took(run),
		source:    shortSource(run.Source()),
		submitted: run.Submitted,
	}
}

func groupRow(newest runs.Run, group runs.Group) historyRow {
	source := shortSource(newest.Source())
	if group.Sources > 1 {
		source += " and " + display.Count(group.Sources-1) + " more"
	}
	return historyRow{
		id:        Cell{Text: fmt.Sprintf("%d-%d", group.First, group.Last), Group: group.First},
		name:      Cell{Text: display.Shorten(groupName(newest, group), longestHistoryName), Group: group.First},
		status:    groupStatus(group.Statuses),
		mode:      group.Mode,
		took:      timeBetween(group.Started, group.Ended),
		source:    source,
		submitted: newest.Submitted,
	}
}

// groupName says what kind of command made a group: "sweep of reads (12 runs)".
func groupName(newest runs.Run, group runs.Group) string {
	size := " (" + display.Plural(group.Runs, "run") + ")"
	switch {
	case newest.Kind == runs.Test:
		return "lab test" + size
	case newest.Turns != nil:
		return "lab compare" + size
	case len(newest.Swept) > 0:
		return "sweep of " + strings.Join(newest.Swept, ", ") + size
	case group.Sources > 1:
		return display.Plural(group.Sources, "script") + size
	}
	return stem(newest.File) + size
}

// stem returns a file's name without its folder and its extension.
func stem(file string) string {
	name := filepath.Base(file)
	return cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name)
}

// gravestFirst orders the statuses by how much they need the reader's attention.
var gravestFirst = []lab.Status{
	lab.Failed, lab.Hung, lab.Errored, lab.Inconclusive, lab.Running, lab.Queued, lab.Interrupted, lab.Cancelled, lab.Passed,
}

// groupStatus is the one status of all the runs, or else counts those that have not passed: "2 failed, 1 hung".
func groupStatus(counts map[lab.Status]int) Cell {
	var cell Cell
	var parts []string
	for _, status := range gravestFirst {
		if counts[status] == 0 {
			continue
		}
		if len(parts) == 0 {
			cell.Tone = summary.StatusTone(status)
		}
		if len(counts) == 1 {
			parts = append(parts, string(status))
		} else if status != lab.Passed {
			parts = append(parts, display.Count(counts[status])+" "+string(status))
		}
	}
	cell.Text = strings.Join(parts, ", ")
	return cell
}

func sourceTitle(entries []runs.Entry) string {
	switch {
	case !slices.ContainsFunc(entries, func(entry runs.Entry) bool { return entry.Run.Kind == runs.Test }):
		return "Script"
	case !slices.ContainsFunc(entries, func(entry runs.Entry) bool { return entry.Run.Kind != runs.Test }):
		return "Package"
	}
	return "Script or package"
}

// shortSource keeps the end of a long path, which is the part that tells it from others.
func shortSource(path string) string {
	letters := []rune(path)
	if len(letters) <= longestHistoryName {
		return path
	}
	return "…" + string(letters[len(letters)-longestHistoryName+1:])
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

func took(run runs.Run) string { return timeBetween(run.Started, run.Ended) }

func timeBetween(started, ended time.Time) string {
	if started.IsZero() || ended.IsZero() {
		return ""
	}
	// Stored times are the wall clock's, which can be set back during a run.
	return display.Duration(float64(max(0, ended.Sub(started))))
}
