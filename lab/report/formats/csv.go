package formats

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

var (
	runColumns     = []string{"id", "name", "mode", "status"}
	setColumns     = []string{"copies", "threads", "cycles", "elapsed_ns", "ns_per_cycle", "ops_per_sec", "median_ns", "p99_ns"}
	outcomeColumns = []string{"outcome", "count", "grade"}
	historyColumns = []string{"sets", "cycles", "submitted", "started", "ended", "message"}
)

// runsCSV has a row for each outcome of each set. A set with no outcome, and a run with no set, has one row.
func runsCSV(w io.Writer, list []runs.Run) error {
	return writeCSV(w, slices.Concat(runColumns, setColumns, outcomeColumns), list, outcomeRows)
}

func outcomeRows(run runs.Run) [][]string {
	noOutcome := make([]string, len(outcomeColumns))
	if len(run.Sets) == 0 {
		noSet := make([]string, len(setColumns))
		if run.Mode == runs.Explore {
			noSet[slices.Index(setColumns, "cycles")] = intCell(run.Schedules)
			noSet[slices.Index(setColumns, "elapsed_ns")] = intCell(run.Searched)
		}
		return [][]string{slices.Concat(runCells(run), noSet, noOutcome)}
	}
	var rows [][]string
	for _, set := range run.Sets {
		leading := slices.Concat(runCells(run), setCells(set))
		if len(set.Outcomes) == 0 {
			rows = append(rows, slices.Concat(leading, noOutcome))
		}
		for _, outcome := range set.Outcomes {
			cells := []string{textCell(outcome.Key), intCell(outcome.Count), textCell(outcome.Grade)}
			rows = append(rows, slices.Concat(leading, cells))
		}
	}
	return rows
}

// writeCSV writes the rows of each run, and of each workload of a Go test. It adds a column
// for the package if there is a Go test in the list, and one for each parameter that is swept.
func writeCSV(w io.Writer, columns []string, list []runs.Run, rowsOf func(runs.Run) [][]string) error {
	hasTest := slices.ContainsFunc(list, func(run runs.Run) bool { return run.Kind == runs.Test })
	if hasTest {
		columns = append(columns, "package")
	}
	parameters := runs.SweptNames(list)
	for _, name := range parameters {
		columns = append(columns, textCell(parameterTitle(name, columns)))
	}
	rows := [][]string{columns}
	for _, run := range runs.WithWorkloads(list) {
		var added []string
		if hasTest {
			added = append(added, textCell(run.Package))
		}
		for _, name := range parameters {
			added = append(added, textCell(run.Params[name]))
		}
		for _, row := range rowsOf(run) {
			rows = append(rows, append(row, added...))
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// parameterTitle is a parameter's own name, unless a format already uses that for something else.
func parameterTitle(name string, taken []string) string {
	for slices.Contains(taken, name) {
		name = "param_" + name
	}
	return name
}

func runCells(run runs.Run) []string {
	return []string{intCell(run.ID), textCell(run.Name), textCell(run.Mode), textCell(run.Status)}
}

func setCells(set lab.Set) []string {
	var median, p99 string
	if set.Calls != nil {
		median = floatCell(set.Calls.MedianNs)
		p99 = floatCell(set.Calls.P99Ns)
	}
	return []string{
		intCell(set.Copies), intCell(set.Threads), intCell(set.Cycles), intCell(set.Elapsed),
		floatCell(set.NsPerCycle), floatCell(set.OpsPerSec), median, p99,
	}
}

func historyCSV(w io.Writer, list []runs.Run) error {
	return writeCSV(w, slices.Concat(runColumns, historyColumns), list, func(run runs.Run) [][]string {
		return [][]string{append(runCells(run), intCell(len(run.Sets)), intCell(run.Cycles()),
			timeCell(run.Submitted), timeCell(run.Started), timeCell(run.Ended), textCell(run.Message))}
	})
}

func keysCell(outcomes []lab.Outcome) string {
	keys := make([]string, len(outcomes))
	for i, outcome := range outcomes {
		keys[i] = outcome.Key
	}
	return textCell(strings.Join(keys, " "))
}

var negativeNumber = regexp.MustCompile(`^-\d+(\.\d+)?$`)

// textCell keeps a spreadsheet from running a cell as a formula, by a leading
// apostrophe. A negative number is no formula, and stays a number.
func textCell[T ~string](value T) string {
	text := display.Escape(string(value))
	startsFormula := strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0
	if startsFormula && !negativeNumber.MatchString(text) {
		return "'" + text
	}
	return text
}

func intCell[T ~int | ~int64](n T) string { return strconv.FormatInt(int64(n), 10) }

func floatCell(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func timeCell(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
