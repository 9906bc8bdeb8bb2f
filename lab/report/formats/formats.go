// Package formats writes runs, histories and comparisons in each of lab's file formats.
//
// Whatever a script calls its workloads and outcomes stays text in every one.
package formats

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/report/page"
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

// All lists the formats.
func All() []Format { return []Format{Table, JSON, CSV, Markdown, JUnit, Benchfmt, HTML} }

// Parse returns the format with a name, in any letter case.
func Parse(name string) (Format, error) {
	format := Format(strings.ToLower(strings.TrimSpace(name)))
	if !slices.Contains(All(), format) {
		return "", fmt.Errorf("format %q is not table, json, csv, markdown, junit, benchfmt or html", name)
	}
	return format, nil
}

// Runs writes the results of a run, a suite or a sweep. A page has room for all that ShowGroup has.
func Runs(w io.Writer, format Format, list ...runs.Run) error {
	if format == HTML && len(list) > 0 {
		return ShowGroup(w, format, list)
	}
	return writeRuns(w, format, list, func() report.Document { return report.Runs(list...) })
}

// Show writes one run in full: the formats for people add its script and machine.
func Show(w io.Writer, format Format, run runs.Run) error {
	return writeRuns(w, format, []runs.Run{run}, func() report.Document { return report.Show(run) })
}

// ShowGroup is like Show for all the runs of a group, oldest first.
func ShowGroup(w io.Writer, format Format, group []runs.Run) error {
	return writeRuns(w, format, group, func() report.Document { return report.ShowGroup(group) })
}

// History writes a list of runs. As CSV it has a row for each run, not for each outcome.
func History(w io.Writer, format Format, list []runs.Run) error {
	if format == CSV {
		return historyCSV(w, list)
	}
	return writeRuns(w, format, list, func() report.Document { return report.History(list) })
}

// Document writes a document in one of the formats for people: Table, Markdown or HTML.
func Document(w io.Writer, format Format, document report.Document) error {
	switch format {
	case Table:
		return document.WriteText(w)
	case Markdown:
		return document.WriteMarkdown(w)
	case HTML:
		return page.Write(w, document)
	}
	return fmt.Errorf("format %q is not table, markdown or html", format)
}

// writeRuns calls build only for the formats for people, so that the others do not pay for a document.
func writeRuns(w io.Writer, format Format, list []runs.Run, build func() report.Document) error {
	switch format {
	case JSON:
		return runsJSON(w, list)
	case CSV:
		return runsCSV(w, list)
	case JUnit:
		return runsJUnit(w, list)
	case Benchfmt:
		return runsBenchfmt(w, list)
	}
	return Document(w, format, build())
}
