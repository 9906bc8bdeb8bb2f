package report

// This file reports on the runs of a sweep, or of a suite, as a whole.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/internal/summary"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

const (
	mostProblems       = 5 // runs of a sweep that did not pass and are shown in full
	mostOutcomeColumns = 5
	mostSweepNotes     = 10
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
	charts := []Block{{Plot: resultsOf(suite)}}
	if len(suite) > mostLines {
		charts = g.charts(g.speed(), hasPassed)
	}
	return slices.Concat(g.timings(), charts, summary.MachineNotes(resultsOf(suite)...))
}

// sweepReport sums up a sweep. It may have thousands of runs, so only a few that did not pass are shown on their own.
func sweepReport(sweep []runs.Run) Document {
	g := newGrid(sweep)
	speed := g.charts(g.speed(), hasPassed)
	if len(speed) > 0 {
		drawLastAsText(speed[0].Charts)
	}
	return slices.Concat(
		[]Block{sweepHeading(sweep)},
		g.timings(),
		speed,
		g.noiseNote(),
		summary.MachineNotes(resultsOf(sweep)...),
		sweepNotes(sweep),
		g.outcomes(),
		problems(sweep))
}

// drawLastAsText gives a terminal one small chart. The last has the most threads, and so the most contention.
func drawLastAsText(charts []document.Chart) {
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

// outcomes returns a table for each workload that has outcomes, and charts of the graded ones.
func (g *grid) outcomes() []Block {
	byWorkload := make([][]gridLine, len(g.workloads))
	for _, line := range g.lines() {
		if line.set != nil && len(line.set.Outcomes) > 0 {
			byWorkload[line.workload] = append(byWorkload[line.workload], line)
		}
	}
	var blocks []Block
	for workload, lines := range byWorkload {
		if len(lines) == 0 {
			continue
		}
		heading := "Outcomes of " + g.workloads[workload]
		if fields := lines[0].run.OutcomeFields; len(fields) > 0 {
			heading += " (" + shortLabel(strings.Join(fields, ", ")) + ")"
		}
		blocks = append(blocks, Block{Heading: heading}, g.outcomeTable(lines))
	}
	// A run that has failed for its forbidden outcomes belongs in this chart.
	return append(blocks, g.charts(notableShare, lab.Status.Done)...)
}

var notableShare = measure{
	title:  "Interesting and forbidden outcomes",
	format: func(percent float64) string { return display.ThreeFigures(percent) + "%" },
	pointOf: func(cell gridCell) document.Point {
		notable, all := countOutcomes(*cell.set, func(outcome lab.Outcome) bool { return importance[outcome.Grade] > 0 })
		return document.Point{Y: 100 * float64(notable) / float64(max(all, 1))}
	},
}

// importance orders the grades. Those that it lacks are the least important.
var importance = map[lab.Grade]int{lab.Forbidden: 2, lab.Interesting: 1}

var gradeTones = map[lab.Grade]Tone{lab.Forbidden: Bad, lab.Interesting: Notable}

func countOutcomes(set lab.Set, counts func(lab.Outcome) bool) (counted, all int64) {
	for _, outcome := range set.Outcomes {
		all += outcome.Count
		if counts(outcome) {
			counted += outcome.Count
		}
	}
	return counted, all
}

// outcomeTable has a column for each of the most important outcomes of some sets, and one for the rest.
func (g *grid) outcomeTable(lines []gridLine) Block {
	table := document.NewTable(lines)
	addRowTitles(table, g, func(line gridLine) *gridRow { return line.row })
	addShares := func(title string, tone Tone, counts func(lab.Outcome) bool) {
		table.Add(Column{Title: title, Numeric: true}, func(line gridLine) Cell {
			counted, all := countOutcomes(*line.set, counts)
			if counted == 0 {
				return Cell{Text: "none", Tone: Quiet, Run: line.run.ID}
			}
			return Cell{Text: display.Percent(counted, all), Tone: tone, Run: line.run.ID}
		})
	}
	outcomes := byImportance(lines)
	shown := outcomes[:min(len(outcomes), mostOutcomeColumns)]
	for _, outcome := range shown {
		title := shortLabel(outcome.Key)
		if importance[outcome.Grade] > 0 {
			title += " (" + string(outcome.Grade) + ")"
		}
		addShares(title, gradeTones[outcome.Grade], func(other lab.Outcome) bool { return other.Key == outcome.Key })
	}
	if rest := outcomes[len(shown):]; len(rest) > 0 {
		addShares(display.Plural(len(rest), "other"), gradeTones[rest[0].Grade], func(other lab.Outcome) bool {
			return !slices.ContainsFunc(shown, func(outcome lab.Outcome) bool { return outcome.Key == other.Key })
		})
	}
	return table.Block()
}

// byImportance sums each outcome over some sets. Forbidden outcomes come first, then interesting ones, and then the commonest.
func byImportance(lines []gridLine) []lab.Outcome {
	sums := map[string]lab.Outcome{}
	for _, line := range lines {
		for _, outcome := range line.set.Outcomes {
			sum := sums[outcome.Key]
			outcome.Count += sum.Count
			if importance[sum.Grade] > importance[outcome.Grade] { // the grades may depend on a parameter
				outcome.Grade = sum.Grade
			}
			sums[outcome.Key] = outcome
		}
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b lab.Outcome) int {
		return cmp.Or(importance[b.Grade]-importance[a.Grade], cmp.Compare(b.Count, a.Count), strings.Compare(a.Key, b.Key))
	})
}
