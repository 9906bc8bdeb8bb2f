package formats

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

var (
	runColumns     = []string{"id", "name", "mode", "status"}
	setColumns     = []string{"copies", "threads", "cycles", "elapsed_ns", "ns_per_cycle", "ops_per_sec", "median_ns", "p99_ns"}
	outcomeColumns = []string{"outcome", "count", "grade"}
)

// runsCSV has a row for each outcome of each set. A set with no outcome, and a run with no set, has one row.
func runsCSV(w io.Writer, rs []runs.Run) error {
	rows := [][]string{slices.Concat(runColumns, setColumns, outcomeColumns)}
	for _, r := range rs {
		run := runCells(r)
		if len(r.Sets) == 0 {
			rows = append(rows, append(run, make([]string, len(setColumns)+len(outcomeColumns))...))
		}
		for _, set := range r.Sets {
			start := slices.Concat(run, setCells(set))
			if len(set.Outcomes) == 0 {
				rows = append(rows, append(start, make([]string, len(outcomeColumns))...))
			}
			for _, o := range set.Outcomes {
				rows = append(rows, slices.Concat(start, []string{text(o.Key), whole(o.Count), text(o.Grade)}))
			}
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func runCells(r runs.Run) []string {
	return []string{whole(r.ID), text(r.Name), text(r.Mode), text(r.Status)}
}

func setCells(set lab.Set) []string {
	var median, p99 string
	if set.Calls != nil {
		median, p99 = decimal(set.Calls.MedianNs), decimal(set.Calls.P99Ns)
	}
	return []string{
		whole(set.Copies), whole(set.Threads), whole(set.Cycles), whole(set.Elapsed),
		decimal(set.NsPerCycle), decimal(set.OpsPerSec), median, p99,
	}
}

func historyCSV(w io.Writer, rs []runs.Run) error {
	rows := [][]string{slices.Concat(runColumns, []string{"sets", "cycles", "submitted", "started", "ended", "message"})}
	for _, r := range rs {
		rows = append(rows, append(runCells(r), whole(len(r.Sets)), whole(r.Cycles()),
			timestamp(r.Submitted), timestamp(r.Started), timestamp(r.Ended), text(r.Message)))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func comparisonCSV(w io.Writer, c scaling.Comparison) error {
	rows := [][]string{{"a", "b", "threads", "a_ns_per_cycle", "b_ns_per_cycle", "change", "noise", "p", "verdict", "came", "went"}}
	for _, set := range c.Sets {
		rows = append(rows, []string{
			whole(c.A.ID), whole(c.B.ID), whole(set.Threads), decimal(set.ANs), decimal(set.BNs),
			decimal(set.Change), decimal(set.Noise), decimal(set.P), text(set.Verdict), keys(set.Came), keys(set.Went),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func keys(outcomes []lab.Outcome) string {
	list := make([]string, len(outcomes))
	for i, o := range outcomes {
		list[i] = o.Key
	}
	return text(strings.Join(list, " "))
}

// text keeps a spreadsheet from running a cell as a formula. A negative integer is no formula.
func text[T ~string](value T) string {
	s := report.Escape(string(value))
	if _, err := strconv.ParseInt(s, 10, 64); err == nil && s[0] != '+' {
		return s
	}
	if strings.IndexAny(strings.TrimSpace(s), "=+-@") == 0 {
		return "'" + s
	}
	return s
}

func whole[T ~int | ~int64](n T) string { return strconv.FormatInt(int64(n), 10) }

func decimal(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
