package report

// This file shows what the runs of a sweep found besides their timings: outcomes, and final states.

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/internal/summary"
	"github.com/contentionlab/contentionlab/lab"
)

const mostOutcomeColumns = 5

// outcomes returns a table for each workload that has outcomes.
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
	return blocks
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

// finalStates has a row for each run that keeps one state. It leaves out throughput
// runs, whose state mostly says how many calls they made.
func (g *grid) finalStates() []Block {
	var lines []gridLine
	for _, line := range g.lines() {
		isFirstSet := line.set != nil && line.set == &line.run.Sets[0]
		if isFirstSet && len(line.run.State) > 0 && line.run.Mode != lab.Throughput {
			line.row = &gridRow{values: line.row.values} // a state belongs to no one number of threads
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	table := document.NewTable(lines)
	addRowTitles(table, g, func(line gridLine) *gridRow { return line.row })
	table.Add(Column{Title: "Workload"}, func(line gridLine) Cell {
		return Cell{Text: shortLabel(g.workloads[line.workload]), Run: line.run.ID}
	})
	table.AddText(Column{Title: "State"}, func(line gridLine) string { return shortLabel(summary.StateText(line.run.State)) })
	return []Block{{Heading: "Final states"}, table.Block()}
}
