// Package formats writes runs, histories and comparisons in each of lab's file formats.
//
// Whatever a script calls its workloads and outcomes stays text in every one.
package formats

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/runs"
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

var all = []Format{Table, JSON, CSV, Markdown, JUnit, Benchfmt, HTML}

// Parse returns the format with a name, in any letter case.
func Parse(name string) (Format, error) {
	f := Format(strings.ToLower(strings.TrimSpace(name)))
	if !slices.Contains(all, f) {
		return "", unknown(Format(name))
	}
	return f, nil
}

func unknown(f Format) error {
	return fmt.Errorf("format %q is not table, json, csv, markdown, junit, benchfmt or html", f)
}

// Runs writes the results of a run or a suite.
func Runs(w io.Writer, f Format, rs ...runs.Run) error {
	return write(w, f, rs, func() report.Document { return report.Runs(rs...) })
}

// Show writes one run in full: the formats for people add its script and machine.
func Show(w io.Writer, f Format, r runs.Run) error {
	return write(w, f, []runs.Run{r}, func() report.Document { return report.Show(r) })
}

// History writes a list of runs.
func History(w io.Writer, f Format, rs []runs.Run) error {
	return write(w, f, rs, func() report.Document { return report.History(rs) })
}

func write(w io.Writer, f Format, rs []runs.Run, document func() report.Document) error {
	switch f {
	case JSON:
		return runsJSON(w, rs)
	case Table:
		return document().WriteText(w)
	case Markdown:
		return document().WriteMarkdown(w)
	}
	return unknown(f)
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
