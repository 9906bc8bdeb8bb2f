// Package formats writes runs, histories and comparisons in each of lab's file formats.
//
// Whatever a script calls its workloads and outcomes stays text in every one.
package formats

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/report/page"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// A Format is a way to write a report.
type Format string

// The formats.
const (
	Table    Format = "table"    // for a terminal
	JSON     Format = "json"     // one object a line
	CSV      Format = "csv"      // for spreadsheets
	Markdown Format = "markdown" // GitHub's flavour
	JUnit    Format = "junit"    // XML, for CI systems
	Benchfmt Format = "benchfmt" // for benchstat
	HTML     Format = "html"     // one self-contained file
)

// All lists the formats.
func All() []Format { return []Format{Table, JSON, CSV, Markdown, JUnit, Benchfmt, HTML} }

// Parse returns the format with a name, in any letter case.
func Parse(name string) (Format, error) {
	f := Format(strings.ToLower(strings.TrimSpace(name)))
	if !slices.Contains(All(), f) {
		return "", fmt.Errorf("format %q is not table, json, csv, markdown, junit, benchfmt or html", name)
	}
	return f, nil
}

// Runs writes the results of a run or a suite.
func Runs(w io.Writer, f Format, rs ...runs.Run) error {
	return write(w, f, rs, func() report.Document { return report.Runs(rs...) })
}

// Show writes one run in full: the formats for people add its script and machine.
func Show(w io.Writer, f Format, r runs.Run) error {
	if f == HTML {
		return page.Write(w, report.ShowWithTimelines(r))
	}
	return write(w, f, []runs.Run{r}, func() report.Document { return report.Show(r) })
}

// History writes a list of runs. As CSV it has a row for each run, not for each outcome.
func History(w io.Writer, f Format, rs []runs.Run) error {
	if f == CSV {
		return historyCSV(w, rs)
	}
	return write(w, f, rs, func() report.Document { return report.History(rs) })
}

// Comparison writes how one run differs from another, in any format but Benchfmt.
func Comparison(w io.Writer, f Format, c scaling.Comparison) error {
	switch f {
	case JSON:
		return json.NewEncoder(w).Encode(c)
	case CSV:
		return comparisonCSV(w, c)
	case JUnit:
		return comparisonJUnit(w, c)
	case Benchfmt:
		return errors.New("benchfmt holds runs, not comparisons: give benchstat the output of `lab show ID --format benchfmt` for each")
	}
	return Document(w, f, report.Comparison(c))
}

// Document writes a document in one of the formats for people: Table, Markdown or HTML.
func Document(w io.Writer, f Format, d report.Document) error {
	switch f {
	case Table:
		return d.WriteText(w)
	case Markdown:
		return d.WriteMarkdown(w)
	case HTML:
		return page.Write(w, d)
	}
	return fmt.Errorf("format %q is not table, markdown or html", f)
}

func write(w io.Writer, f Format, rs []runs.Run, document func() report.Document) error {
	switch f {
	case JSON:
		return runsJSON(w, rs)
	case CSV:
		return runsCSV(w, rs)
	case JUnit:
		return runsJUnit(w, rs)
	case Benchfmt:
		return runsBenchfmt(w, rs)
	}
	return Document(w, f, document())
}

func runsJSON(w io.Writer, rs []runs.Run) error {
	for _, r := range rs {
		if err := json.NewEncoder(w).Encode(withLists(r)); err != nil {
			return err
		}
	}
	return nil
}

// withLists makes the lists that readers loop over empty, not null.
func withLists(r runs.Run) runs.Run {
	r.OutcomeFields = append([]string{}, r.OutcomeFields...)
	r.Sets = append([]lab.Set{}, r.Sets...)
	for i := range r.Sets {
		if r.Sets[i].Outcomes == nil {
			r.Sets[i].Outcomes = []lab.Outcome{}
		}
	}
	return r
}
