package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/gotest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// A testPrinter is the gotest.Observer of `lab test`. As a table, it prints each test
// that does not pass when it ends, and a line for each package. JSON has a line for
// each test. The other formats are one document, which has to wait for the last.
type testPrinter struct {
	stdout, stderr io.Writer
	format         formats.Format
	verbose        bool
	progress       progressLine

	packages    map[string]*packageProgress // by import path
	total       int                         // of runs
	ended       []runs.Run
	failed      int
	buildErrors []string // that have been printed
	// shown is the id of the running test that the progress line names, or 0.
	shown int64
	err   error // of the first write that failed; the tests go on, and are stored
}

type packageProgress struct {
	total       int
	ended       []runs.Run
	buildFailed bool
}

func newTestPrinter(stdout, stderr io.Writer, format formats.Format, verbose bool) *testPrinter {
	p := &testPrinter{
		stdout: stdout, stderr: stderr, format: format, verbose: verbose,
		progress: progressLine{out: stderr}, packages: map[string]*packageProgress{},
	}
	p.progress.show("loading packages")
	return p
}

func (p *testPrinter) Queued(packages []gotest.Package) {
	p.progress.erase()
	for _, pkg := range packages {
		p.packages[pkg.ImportPath] = &packageProgress{total: len(pkg.Runs)}
		p.total += len(pkg.Runs)
		switch {
		case len(pkg.Runs) > 0:
		case pkg.HasTestFiles:
			p.printPackage("?", pkg.ImportPath, "[no tests to run]")
		default:
			p.printPackage("?", pkg.ImportPath, "[no test files]")
		}
	}
	p.showProgress("building")
}

func (p *testPrinter) Waiting(id, ahead int64) {
	p.progress.erase()
	printWaiting(p.stderr, id, ahead)
}

func (p *testPrinter) BuildFailed(importPath, message string) {
	p.progress.erase()
	p.packages[importPath].buildFailed = true
	// All packages that import a broken one have the same message.
	if !slices.Contains(p.buildErrors, message) {
		p.buildErrors = append(p.buildErrors, message)
		printLines(p.stderr, message)
	}
}

func (p *testPrinter) Searching(run runs.Run) {
	// The line keeps to one test until that ends, or it would flicker between all that run.
	p.shown = cmp.Or(p.shown, run.ID)
	if run.ID == p.shown {
		p.showProgress(report.Escape(run.Name) + ": " + display.Plural(run.Schedules, "schedule"))
	}
}

func (p *testPrinter) Ended(run runs.Run) {
	p.progress.erase()
	pkg := p.packages[run.Package]
	pkg.ended = append(pkg.ended, run)
	p.ended = append(p.ended, run)
	if run.Status != lab.Passed && run.Status != lab.Cancelled {
		p.failed++
	}
	switch {
	case p.format == formats.JSON:
		p.keep(formats.Runs(p.stdout, p.format, run))
	case p.format == formats.Table && !pkg.buildFailed:
		p.printTest(run)
	}
	if len(pkg.ended) == pkg.total {
		verdict, detail := pkg.summary()
		p.printPackage(verdict, run.Package, detail)
	}
	if run.ID == p.shown {
		p.shown = 0
	}
	if p.shown == 0 {
		p.showProgress("")
	}
}

// finish prints what had to wait for the last test, and returns the first error in printing anything.
func (p *testPrinter) finish() error {
	p.progress.erase()
	printedAlready := p.format == formats.Table || p.format == formats.JSON
	if !printedAlready && len(p.ended) > 0 {
		slices.SortFunc(p.ended, func(a, b runs.Run) int { return cmp.Compare(a.ID, b.ID) })
		p.keep(formats.Runs(p.stdout, p.format, p.ended...))
	}
	return p.err
}

func (p *testPrinter) keep(err error) { p.err = cmp.Or(p.err, err) }

func (p *testPrinter) showProgress(activity string) {
	line := display.Count(len(p.ended)) + " of " + display.Plural(p.total, "test") + " done"
	if p.failed > 0 {
		line += ", " + display.Count(p.failed) + " failed"
	}
	if activity != "" {
		line += "; " + activity
	}
	p.progress.show(line)
}

func (p *testPrinter) printTest(run runs.Run) {
	uneventful := run.Status == lab.Passed || run.Status == lab.Cancelled && len(run.Notes) == 0
	// Whoever replays a schedule wants to hear how it went, even if it passed.
	if uneventful && !p.verbose && run.Test.Replay == "" {
		return
	}
	p.keep(formats.Runs(p.stdout, formats.Table, run))
	fmt.Fprintln(p.stdout)
}

// printPackage writes a line in the columns of go test.
func (p *testPrinter) printPackage(verdict, importPath, detail string) {
	if p.format == formats.Table {
		_, err := fmt.Fprintf(p.stdout, "%-4s\t%s\t%s\n", verdict, report.Escape(importPath), detail)
		p.keep(err)
	}
}

func (pkg *packageProgress) summary() (verdict, detail string) {
	if pkg.buildFailed {
		return "FAIL", "[build failed]"
	}
	verdict = "ok"
	for _, run := range pkg.ended {
		if run.Status != lab.Passed && run.Status != lab.Cancelled {
			return "FAIL", report.TestTotals(pkg.ended)
		}
		if run.Status == lab.Cancelled {
			verdict = "STOP"
		}
	}
	return verdict, report.TestTotals(pkg.ended)
}
