package report

import (
	"fmt"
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

// Comparison reports how one run differs from another.
func Comparison(c scaling.Comparison) Document {
	blocks := Document{{Heading: fmt.Sprintf("Run %d against run %d", c.B.ID, c.A.ID)}, sidesTable(c)}
	blocks = append(blocks, timingChanges(c.Sets)...)
	blocks = append(blocks, outcomeChanges(c.Sets)...)
	for _, difference := range c.Differences {
		blocks = append(blocks, Block{Text: sentence(difference)})
	}
	// The reason of an undecided gate has the doubts that matter to it.
	if c.Gate == nil || c.Gate.Decision != scaling.Undecided {
		for _, doubt := range c.AllDoubts() {
			blocks = append(blocks, document.Warning(sentence(doubt)))
		}
	}
	if c.Gate != nil {
		heading := Block{Heading: "Gate: " + string(c.Gate.Decision), Tone: decisionTones[c.Gate.Decision]}
		blocks = append(blocks, heading, Block{Text: sentence(c.Gate.Reason)})
	}
	return blocks
}

// sentence makes a sentence of one of package scaling's clauses, which all start with an ASCII character.
func sentence(clause string) string {
	return strings.ToUpper(clause[:1]) + display.Escape(clause[1:]) + "."
}

func sidesTable(c scaling.Comparison) Block {
	row := func(label string, side scaling.Side) []Cell {
		return []Cell{
			{Text: label},
			{Text: fmt.Sprint("run ", side.ID), Run: side.ID},
			{Text: side.Name},
			{Text: string(side.Status), Tone: summary.StatusTone(side.Status)},
		}
	}
	return Block{Table: &Table{Columns: make([]Column, 4), Rows: [][]Cell{row("A", c.A), row("B", c.B)}}}
}

// A timingRow is the change in a whole set or, in the rows below it, in one of its actors.
type timingRow struct {
	scaling.Difference
	threads, actor string
}

func timingChanges(sets []scaling.Change) []Block {
	var rows []timingRow
	for _, set := range sets {
		whole := timingRow{Difference: set.Difference, threads: display.Count(set.Threads)}
		if len(set.Actors) > 0 {
			whole.actor = "(all)"
		}
		rows = append(rows, whole)
		for _, actor := range set.Actors {
			rows = append(rows, timingRow{Difference: actor.Difference, actor: actor.Name})
		}
	}
	if rows == nil {
		return nil
	}
	table := document.NewTable(rows)
	table.AddNumbers("Threads", func(row timingRow) string { return row.threads })
	table.AddText(Column{Title: "Actor"}, func(row timingRow) string { return row.actor })
	table.AddNumbers("A per cycle", func(row timingRow) string { return summary.Cost(row.ANs) })
	table.AddNumbers("B per cycle", func(row timingRow) string { return summary.Cost(row.BNs) })
	table.AddNumbers("Change", timingRow.change)
	table.AddNumbers("Noise", timingRow.noise)
	table.AddNumbers("p", timingRow.p)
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

// An outcomeChange is an outcome that only one of the runs saw.
type outcomeChange struct {
	summary.ShownOutcome
	threads int
	change  string // "came" if only B saw it, "went" if only A did
}

func outcomeChanges(sets []scaling.Change) []Block {
	var rows []outcomeChange
	add := func(threads int, change string, outcomes []lab.Outcome) {
		for _, outcome := range summary.ShownOutcomes(outcomes) {
			rows = append(rows, outcomeChange{ShownOutcome: outcome, threads: threads, change: change})
		}
	}
	for _, set := range sets {
		add(set.Threads, "came", set.Came)
		add(set.Threads, "went", set.Went)
	}
	if rows == nil {
		return nil
	}
	table := document.NewTable(rows)
	table.AddNumbers("Threads", func(row outcomeChange) string { return display.Count(row.threads) })
	table.Add(Column{Title: "Outcome"}, outcomeChange.KeyCell)
	table.AddText(Column{Title: "Change"}, func(row outcomeChange) string { return row.change })
	table.AddNumbers("Count", func(row outcomeChange) string { return display.Count(row.Count) })
	table.Add(Column{Title: "Grade"}, outcomeChange.GradeCell)
	return []Block{table.Block()}
}
