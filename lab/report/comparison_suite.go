package report

// This file reports the comparisons of several workloads as one.

import (
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

func suiteComparison(list []scaling.Comparison) Document {
	blocks := Document{{Heading: "B against A, in " + display.Plural(len(list), "workload")}, workloadsTable(list)}
	blocks = append(blocks, timingChanges(list)...)
	blocks = append(blocks, outcomeChanges(list)...)
	blocks = append(blocks, turnsNote(list)...)
	for _, text := range remarks(list, func(c scaling.Comparison) []string { return c.Differences }) {
		blocks = append(blocks, Block{Text: text})
	}
	for _, text := range remarks(list, doubtsBesideGate) {
		blocks = append(blocks, document.Warning(text))
	}
	if len(list) > 0 && list[0].Gate != nil {
		blocks = append(blocks, suiteGate(list)...)
	}
	return blocks
}

func workloadsTable(list []scaling.Comparison) Block {
	table := document.NewTable(list)
	table.AddText(Column{Title: "Workload"}, scaling.Comparison.Title)
	table.Add(Column{Title: "A"}, func(c scaling.Comparison) Cell { return sideCell(c.A) })
	table.Add(Column{Title: "B"}, func(c scaling.Comparison) Cell { return sideCell(c.B) })
	table.Add(Column{Title: "Gate"}, func(c scaling.Comparison) Cell {
		if c.Gate == nil {
			return Cell{}
		}
		return Cell{Text: string(c.Gate.Decision), Tone: decisionTones[c.Gate.Decision]}
	})
	return table.Block()
}

func sideCell(side scaling.Side) Cell {
	if !side.Present() {
		return Cell{Text: "-"}
	}
	cell := runCell(side)
	if side.Status != lab.Passed {
		cell.Text += fmt.Sprintf(" (%s)", side.Status)
		cell.Tone = Bad
	}
	return cell
}

// remarks says each clause once. It names the workloads that a clause is about, unless
// those are just the ones that both sides have.
func remarks(list []scaling.Comparison, clausesOf func(scaling.Comparison) []string) []string {
	const mostNamed = 5
	var clauses, shared []string
	about := map[string][]string{}
	for _, c := range list {
		if c.A.Present() && c.B.Present() {
			shared = append(shared, c.Title())
		}
		for _, clause := range clausesOf(c) {
			if about[clause] == nil {
				clauses = append(clauses, clause)
			}
			about[clause] = append(about[clause], c.Title())
		}
	}
	texts := make([]string, len(clauses))
	for i, clause := range clauses {
		texts[i] = sentence(clause)
		if len(shared) < 2 || !slices.Equal(about[clause], shared) {
			texts[i] = display.Escape(display.List(about[clause], mostNamed)+": "+clause) + "."
		}
	}
	return texts
}

// suiteGate gives the reasons of the workloads that did not pass.
func suiteGate(list []scaling.Comparison) []Block {
	decision := scaling.Overall(list)
	blocks := []Block{gateHeading(decision)}
	if decision == scaling.Pass {
		text := fmt.Sprintf("No workload is more than %s slower, even allowing for noise.", list[0].Gate.LimitText())
		return append(blocks, Block{Text: text})
	}
	reasonOf := func(c scaling.Comparison) []string {
		if c.Gate.Decision == scaling.Pass {
			return nil
		}
		return []string{c.Gate.Reason}
	}
	for _, text := range remarks(list, reasonOf) {
		blocks = append(blocks, Block{Text: text})
	}
	return blocks
}
