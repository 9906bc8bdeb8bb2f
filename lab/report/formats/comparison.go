package formats

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// ErrBenchfmtComparison is the error for a comparison in the format Benchfmt.
var ErrBenchfmtComparison = errors.New("benchfmt holds runs, not comparisons: give benchstat the output of `lab show ID --format benchfmt` for each")

// Comparison writes how the runs of B differ from those of A, in any format but Benchfmt.
// The list has a comparison for each workload.
func Comparison(w io.Writer, format Format, list ...scaling.Comparison) error {
	switch format {
	case JSON:
		return comparisonJSON(w, list)
	case CSV:
		return comparisonCSV(w, list)
	case JUnit:
		return comparisonJUnit(w, list)
	case Benchfmt:
		return ErrBenchfmtComparison
	}
	return Document(w, format, report.Comparison(list...))
}

func comparisonJSON(w io.Writer, list []scaling.Comparison) error {
	encoder := json.NewEncoder(w)
	for _, c := range list {
		if err := encoder.Encode(c); err != nil {
			return err
		}
	}
	return nil
}

// comparisonCSV has a row for each set. Actors have none, but a set's verdict answers for them.
// If there are several workloads, it adds a last column for their names.
func comparisonCSV(w io.Writer, list []scaling.Comparison) error {
	rows := [][]string{{"a", "b", "threads", "a_ns_per_cycle", "b_ns_per_cycle", "change", "noise", "p", "verdict", "came", "went", "name"}}
	for _, c := range list {
		for _, set := range c.Sets {
			rows = append(rows, []string{
				intCell(c.A.ID), intCell(c.B.ID), intCell(set.Threads),
				floatCell(set.ANs), floatCell(set.BNs), floatCell(set.Change), floatCell(set.Noise), floatCell(set.P),
				textCell(set.Verdict), keysCell(set.Came), keysCell(set.Went), textCell(c.Title()),
			})
		}
	}
	if len(list) == 1 {
		for i, row := range rows {
			rows[i] = row[:len(row)-1]
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// comparisonJUnit has a test for each workload's gate. Without a gate there is nothing to pass.
func comparisonJUnit(w io.Writer, list []scaling.Comparison) error {
	tests := make([]testCase, len(list))
	for i, c := range list {
		tests[i] = testCase{Name: display.Escape(c.Title()), Class: "lab compare", Output: report.Comparison(c).String()}
		switch {
		case c.Gate == nil:
			tests[i].Skipped = &problem{Message: "no limit was given with --fail-over"}
		case c.Gate.Decision != scaling.Pass:
			tests[i].Failure = newProblem(string(c.Gate.Decision), c.Gate.Reason)
		}
	}
	return writeJUnit(w, tests)
}
