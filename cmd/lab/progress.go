package main

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"
)

// A runPrinter shows the progress of foreground runs, and prints their results as
// soon as the format allows. In JSON that is after each run. A table covers a whole
// script or sweep. The other formats are one document, which has to wait for the last run.
type runPrinter struct {
	stdout, stderr io.Writer
	format         formats.Format
	progress       progressLine
	// addOutput reads what an HTML report shows of a run's log and records.
	addOutput func(*runs.Run) error

	total, done int    // runs of the command, and those that have ended
	title       string // of the run in progress

	pending []runs.Run // ended, but not yet printed
	printed bool       // whether any result has been
	err     error      // of the first write that failed; the runs go on, and are stored
}

func newRunPrinter(stdout, stderr io.Writer, format formats.Format) *runPrinter {
	return &runPrinter{stdout: stdout, stderr: stderr, format: format, progress: progressLine{out: stderr}}
}

func (p *runPrinter) events() daemon.Events {
	return daemon.Events{Queued: p.queued, Waiting: p.waiting, Started: p.started, Updated: p.updated, Ended: p.ended}
}

// finish prints the results that remain, and returns the first error in printing any.
func (p *runPrinter) finish() error {
	p.flush()
	return p.err
}

func (p *runPrinter) queued(group []runs.Run) { p.total = len(group) }

func (p *runPrinter) waiting(id, ahead int64) { printWaiting(p.stderr, id, ahead) }

func printWaiting(w io.Writer, id, ahead int64) {
	printLines(w, fmt.Sprintf("run %d waits for run %d: a store measures one at a time (`lab cancel %[2]d` stops that one)", id, ahead))
}

func (p *runPrinter) started(run runs.Run) {
	if p.format == formats.Table && len(p.pending) > 0 && startsTable(run, p.pending[len(p.pending)-1]) {
		p.flush()
	}
	p.title = run.Title()
	if p.total > 1 { // many runs may each be too short for a checkpoint
		p.showProgress(run.Result)
	}
}

// startsTable reports whether a run belongs in another table than the one before it.
func startsTable(run, previous runs.Run) bool {
	startsScript := run.File != previous.File || run.Index <= previous.Index
	return startsScript && len(run.Swept) == 0
}

func (p *runPrinter) showProgress(result lab.Result) {
	result.Name = p.title
	line := report.ProgressLine(result)
	if p.total > 1 {
		line = fmt.Sprintf("[%d/%d] %s", p.done+1, p.total, line)
	}
	p.progress.show(line)
}

func (p *runPrinter) updated(_ int64, update runs.Update) {
	if len(update.Log) > 0 {
		p.progress.erase()
		printLines(p.stderr, update.Log...)
	}
	if update.Result != nil && !update.Final() {
		p.showProgress(*update.Result)
	}
}

func (p *runPrinter) ended(run runs.Run) {
	p.done++
	p.progress.erase()
	if p.format == formats.HTML {
		p.err = cmp.Or(p.err, p.addOutput(&run))
	} else {
		run.Script = "" // `lab show` has it
	}
	p.pending = append(p.pending, run)
	if p.format == formats.JSON {
		p.flush()
	}
}

func (p *runPrinter) flush() {
	p.progress.erase()
	if len(p.pending) == 0 {
		return
	}
	if p.printed && p.format == formats.Table {
		fmt.Fprintln(p.stdout)
	}
	err := formats.Runs(p.stdout, p.format, p.pending...)
	p.err = cmp.Or(p.err, err)
	p.pending = nil
	p.printed = true
}

// A progressLine keeps the last line of a terminal up to date. Elsewhere it writes nothing.
type progressLine struct {
	out   io.Writer
	shown bool
}

// eraseLine moves the cursor to the start of its line, and clears the line.
const eraseLine = "\r\x1b[K"

func (p *progressLine) show(line string) {
	fd, isTerminal := terminal(p.out)
	if !isTerminal || os.Getenv("TERM") == "dumb" {
		return
	}
	width, _, err := term.GetSize(fd)
	if err == nil && width > 1 {
		line = text.Snip(line, width-1, "…") // a line that wraps could not be erased
	}
	fmt.Fprint(p.out, eraseLine+line)
	p.shown = true
}

func (p *progressLine) erase() {
	if p.shown {
		fmt.Fprint(p.out, eraseLine)
		p.shown = false
	}
}
