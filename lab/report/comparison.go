package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/internal/summary"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

var (
	verdictTones  = map[scaling.Verdict]Tone{scaling.Slower: Bad, scaling.Faster: Good, scaling.Unknown: Notable}
	decisionTones = map[scaling.Decision]Tone{scaling.Fail: Bad, scaling.Pass: Good, scaling.Undecided: Notable}
)

// Comparison reports how the runs of B differ from those of A: one run, or one for each workload of a suite.
func Comparison(list ...scaling.Comparison) Document {
	if len(list) != 1 {
		return suiteComparison(list)
	}
	c := list[0]
	blocks := Document{{Heading: comparisonHeading(c)}, sidesTable(c)}
	blocks = append(blocks, timingChanges(list)...)
	blocks = append(blocks, outcomeChanges(list)...)
	blocks = append(blocks, turnsNote(list)...)
	for _, difference := range c.Differences {
		blocks = append(blocks, Block{Text: sentence(difference)})
	}
	for _, doubt := range doubtsBesideGate(c) {
		blocks = append(blocks, document.Warning(sentence(doubt)))
	}
	if c.Gate != nil {
		blocks = append(blocks, gateHeading(c.Gate.Decision), Block{Text: sentence(c.Gate.Reason)})
	}
	return blocks
}

func comparisonHeading(c scaling.Comparison) string {
	if !c.A.Present() || !c.B.Present() {
		return c.Title()
	}
	return capitalized(runCell(c.B).Text + " against " + runCell(c.A).Text)
}

// doubtsBesideGate leaves the doubts to an undecided gate, whose reason has those that matter to it.
func doubtsBesideGate(c scaling.Comparison) []string {
	if c.Gate != nil && c.Gate.Decision == scaling.Undecided {
		return nil
	}
	// Turns stop once the gate is clear, and that a row has no verdict by then is nothing to act on.
	if c.Gate != nil && c.InTurns {
		return c.Doubts
	}
	return c.AllDoubts()
}

func gateHeading(decision scaling.Decision) Block {
	return Block{Heading: "Gate: " + string(decision), Tone: decisionTones[decision]}
}

// turnsNote says what the figures of runs that took turns are, and how to see them again.
func turnsNote(list []scaling.Comparison) []Block {
	i := slices.IndexFunc(list, func(c scaling.Comparison) bool { return c.InTurns })
	if i < 0 {
		return nil
	}
	note := "The two sides ran in turns, and the figures are those of a typical pair of turns."
	if c := list[i]; c.A.Export == "" && c.B.Export == "" {
		command := fmt.Sprint("lab compare ", c.A.ID)
		if len(list) == 1 {
			command += fmt.Sprint(" ", c.B.ID)
		}
		if c.Gate != nil {
			command += " --fail-over " + c.Gate.LimitText()
		}
		note += " To see them again: " + command
	}
	return []Block{document.Note(note)}
}

// sentence makes a sentence of one of package scaling's clauses, which all start with an ASCII character.
func sentence(clause string) string { return capitalized(display.Escape(clause)) + "." }

func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func sidesTable(c scaling.Comparison) Block {
	table := &Table{Columns: make([]Column, 4)}
	for i, side := range []scaling.Side{c.A, c.B} {
		if side.Present() {
			label := Cell{Text: []string{"A", "B"}[i]}
			status := Cell{Text: string(side.Status), Tone: summary.StatusTone(side.Status)}
			table.Rows = append(table.Rows, []Cell{label, runCell(side), {Text: side.Title}, status})
		}
	}
	return Block{Table: table}
}

// runCell links to a side's run, unless its id is that of another store.
func runCell(side scaling.Side) Cell {
	if side.Export != "" {
		return Cell{Text: fmt.Sprintf("run %d of %s", side.ID, side.Export)}
	}
	return Cell{Text: fmt.Sprint("run ", side.ID), Run: side.ID}
}

// A timingRow is the change in a whole set or, in the rows below it, in one of its actors.
type timingRow struct {
	scaling.Difference
	workload, threads, actor string
}

// titleAmong is empty for a lone workload, whose tables then have no column for it.
func titleAmong(list []scaling.Comparison, c scaling.Comparison) string {
	if len(list) == 1 {
		return ""
	}
	return c.Title()
}

func timingChanges(list []scaling.Comparison) []Block {
	var rows []timingRow
	for _, c := range list {
		workload := titleAmong(list, c)
		for _, set := range c.Sets {
			whole := timingRow{Difference: set.Difference, workload: workload, threads: display.Count(set.Threads)}
			workload = "" // Only its first row names it.
			if len(set.Actors) > 0 {
				whole.actor = "(all)"
			}
			rows = append(rows, whole)
			for _, actor := range set.Actors {
				rows = append(rows, timingRow{Difference: actor.Difference, actor: actor.Name})
			}
		}
	}
	if rows == nil {
		return nil
	}
	table := document.NewTable(rows)
	table.AddText(Column{Title: "Workload"}, func(row timingRow) string { return row.workload })
	table.AddNumbers("Threads", func(row timingRow) string { return row.threads })
	table.AddText(Column{Title: "Actor"}, func(row timingRow) string { return row.actor })
	table.AddNumbers("A per cycle", func(row timingRow) string { return summary.Cost(row.ANs) })
	table.AddNumbers("B per cycle", func(row timingRow) string { return summary.Cost(row.BNs) })
	table.AddNumbers("Change", timingRow.change)
	table.AddNumbers("Noise", timingRow.noise)
	table.AddNumbers("p", timingRow.p)
	table.AddText(Column{Title: "Pairs", Numeric: true, Minor: true}, timingRow.pairs)
	table.Add(Column{Title: "Verdict"}, func(row timingRow) Cell {
		return Cell{Text: string(row.Verdict), Tone: verdictTones[row.Verdict]}
	})
	return []Block{table.Block()}
}

func (row timingRow) change() string {
	if row.ANs == 0 || row.BNs == 0 {
		return "-"
	}
	return display.Change(row.Change)
}

func (row timingRow) noise() string {
	if row.Noise == 0 {
		return ""
	}
	return display.Margin(row.Noise)
}

// p is empty for a row that could not be tested.
func (row timingRow) p() string {
	if row.Noise == 0 && row.Verdict == scaling.Unknown {
		return ""
	}
	return fmt.Sprintf("%.3f", row.P)
}

func (row timingRow) pairs() string {
	if row.Pairs == 0 {
		return ""
	}
	return display.Count(row.Pairs)
}

// An outcomeChange is an outcome that only one of the runs saw.
type outcomeChange struct {
	summary.ShownOutcome
	workload string
	threads  int
	change   string // "came" if only B saw it, "went" if only A did
}

func outcomeChanges(list []scaling.Comparison) []Block {
	var rows []outcomeChange
	for _, c := range list {
		add := func(threads int, change string, outcomes []lab.Outcome) {
			for _, outcome := range summary.ShownOutcomes(outcomes) {
				rows = append(rows, outcomeChange{ShownOutcome: outcome, workload: titleAmong(list, c), threads: threads, change: change})
			}
		}
		for _, set := range c.Sets {
			add(set.Threads, "came", set.Came)
			add(set.Threads, "went", set.Went)
		}
	}
	if rows == nil {
		return nil
	}
	table := document.NewTable(rows)
	table.AddText(Column{Title: "Workload"}, func(row outcomeChange) string { return row.workload })
	table.AddNumbers("Threads", func(row outcomeChange) string { return display.Count(row.threads) })
	table.Add(Column{Title: "Outcome"}, outcomeChange.KeyCell)
	table.AddText(Column{Title: "Change"}, func(row outcomeChange) string { return row.change })
	table.AddNumbers("Count", func(row outcomeChange) string { return display.Count(row.Count) })
	table.Add(Column{Title: "Grade"}, outcomeChange.GradeCell)
	return []Block{table.Block()}
}
