package report

// This file reports on the runs of a sweep, or of a suite, as a whole.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/internal/summary"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

const (
	mostProblems   = 5   // runs of a sweep that did not pass and are shown in full
	mostIdleRuns   = 100 // that have not started and are still listed
	mostSweepNotes = 10
)

func isSwept(run runs.Run) bool { return len(run.Swept) > 0 }

func hasPassed(status lab.Status) bool { return status == lab.Passed }

func resultsOf(list []runs.Run) []lab.Result {
	results := make([]lab.Result, len(list))
	for i, run := range list {
		results[i] = run.Result
	}
	return results
}

// suiteTimings returns one table for all the runs of a suite, with their charts and notes.
func suiteTimings(suite []runs.Run) []Block {
	if !slices.ContainsFunc(suite, func(run runs.Run) bool { return len(run.Sets) > 0 }) {
		return nil
	}
	g := newGrid(suite)
	// Two scripts may have workloads of one name, so the legends use the table's labels.
	labels := newLabeller(suite)
	labelled := resultsOf(suite)
	for i := range labelled {
		labelled[i].Name = labels.label(&suite[i], 0)
	}
	charts := []Block{{Plot: labelled}}
	if len(suite) > mostLines {
		charts = g.charts(g.speed(), hasPassed)
	}
	return slices.Concat(g.timings(), charts, g.placementNote(), summary.MachineNotes(resultsOf(suite)...))
}

// sweepReport sums up a sweep. It may have thousands of runs, so only a few that did not pass are shown on their own.
func sweepReport(sweep []runs.Run) Document {
	shown, leftOut := withoutIdleTail(sweep)
	g := newGrid(shown)
	speed := g.charts(g.speed(), hasPassed)
	// A run that has failed for its forbidden outcomes belongs in these charts.
	notable := g.charts(notableShare, lab.Status.Done)
	if g.hasStress() {
		drawLastAsText(notable)
	} else {
		drawLastAsText(speed)
	}
	return slices.Concat(
		[]Block{sweepHeading(sweep)},
		g.timings(),
		leftOut,
		speed,
		g.noiseNote(),
		g.placementNote(),
		summary.MachineNotes(resultsOf(sweep)...),
		sweepNotes(sweep),
		g.outcomes(),
		notable,
		g.finalStates(),
		problems(sweep))
}

// withoutIdleTail leaves out most of a long stretch of last runs that have not
// started, as in a large sweep that was cancelled. It returns a note if it did.
func withoutIdleTail(sweep []runs.Run) ([]runs.Run, []Block) {
	started := len(sweep)
	for started > 0 && sweep[started-1].Started.IsZero() && len(sweep[started-1].Sets) == 0 {
		started--
	}
	if len(sweep) <= started+mostIdleRuns {
		return sweep, nil
	}
	shown := sweep[:started+1] // the first idle run keeps its row from having a winner
	return shown, []Block{{Text: display.Plural(len(sweep)-len(shown), "more run") + " had not started."}}
}

// drawLastAsText gives a terminal one small chart. The last has the most threads, and so the most contention.
func drawLastAsText(blocks []Block) {
	if len(blocks) == 0 {
		return
	}
	charts := blocks[0].Charts
	last := &charts[len(charts)-1]
	last.AsText = len(last.Series)*len(last.Ticks) <= mostBars
}

// sweepHeading is like the heading of one run: "locks: passed (runs 1-12, throughput, 2 CPUs)".
func sweepHeading(sweep []runs.Run) Block {
	var files, modes numbering
	statuses := map[lab.Status]int{}
	cpus := 0
	for _, run := range sweep {
		files.number(stem(run.File))
		modes.number(string(run.Mode))
		statuses[run.Status]++
		cpus = max(cpus, run.CPUs)
	}
	facts := append([]string{fmt.Sprintf("runs %d-%d", sweep[0].ID, sweep[len(sweep)-1].ID)}, modes.keys...)
	if cpus > 0 {
		facts = append(facts, display.Plural(cpus, "CPU"))
	}
	const mostFiles = 3
	status := groupStatus(statuses)
	heading := fmt.Sprintf("%s: %s (%s)", display.List(files.keys, mostFiles), status.Text, strings.Join(facts, ", "))
	return Block{Heading: heading, Tone: status.Tone}
}

// sweepNotes says once what the runs' own reports would say of each.
func sweepNotes(sweep []runs.Run) []Block {
	var notes numbering
	var racy []runs.Run
	for _, run := range sweep {
		for _, note := range run.Notes {
			notes.number(note)
		}
		if slices.ContainsFunc(run.Sets, func(set lab.Set) bool { return set.Model != nil && len(set.Model.Races) > 0 }) {
			racy = append(racy, run)
		}
	}
	var blocks []Block
	for _, note := range notes.keys[:min(len(notes.keys), mostSweepNotes)] {
		blocks = append(blocks, document.Note("Note: "+note))
	}
	if len(racy) > 0 {
		blocks = append(blocks, document.Warning(fmt.Sprintf("The model finds data races in %s. `lab show %d` has those of %s.",
			display.Plural(len(racy), "run"), racy[0].ID, display.Escape(racy[0].Title()))))
	}
	return append(blocks, document.Note(fmt.Sprintf("`lab history --group %d` lists the runs, and `lab show ID` has one in full.", sweep[0].ID)))
}

// problems shows the first few runs that have a verdict against them, and counts the rest.
func problems(sweep []runs.Run) []Block {
	var blocks []Block
	count := 0
	for _, run := range sweep {
		if !slices.Contains([]lab.Status{lab.Failed, lab.Hung, lab.Errored, lab.Inconclusive}, run.Status) {
			continue
		}
		count++
		if count <= mostProblems {
			run.Name = run.Title()
			blocks = slices.Concat(blocks, summary.Verdict(run.Result, run.ID), findings(run))
		}
	}
	if count > mostProblems {
		blocks = append(blocks, Block{Heading: display.Plural(count-mostProblems, "more run") + " did not pass", Tone: Bad})
	}
	return blocks
}
