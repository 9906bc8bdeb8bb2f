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
	d := Document{{Heading: fmt.Sprintf("Run %d against run %d", c.B.ID, c.A.ID)}, {Table: sides(c)}}
	if len(c.Sets) > 0 {
		d = append(d, Block{Table: changes(c.Sets)})
	}
	if t := outcomeChanges(c.Sets); t != nil {
		d = append(d, Block{Table: t})
	}
	for _, text := range c.Differences {
		d = append(d, Block{Text: sentence(text)})
	}
	if c.Gate != nil {
		d = append(d, Block{Heading: "Gate: " + string(c.Gate.Decision), Tone: decisionTones[c.Gate.Decision]})
		d = append(d, Block{Text: sentence(c.Gate.Reason)})
		if c.Gate.Decision == scaling.Undecided { // its reason has the doubts
			return d
		}
	}
	for _, text := range c.AllDoubts() {
		d = append(d, document.Warning(sentence(text)))
	}
	return d
}

func sentence(text string) string { return strings.ToUpper(text[:1]) + Escape(text[1:]) + "." }

func sides(c scaling.Comparison) *Table {
	t := &Table{Columns: make([]Column, 4)}
	for i, side := range []scaling.Side{c.A, c.B} {
		t.Rows = append(t.Rows, []Cell{
			{Text: "AB"[i : i+1]},
			{Text: fmt.Sprint("run ", side.ID), Run: side.ID},
			{Text: side.Name},
			{Text: string(side.Status), Tone: summary.StatusTone(side.Status)},
		})
	}
	return t
}

func changes(sets []scaling.Change) *Table {
	t := document.NewTable(sets)
	judged := func(c scaling.Change, format string, v float64) string {
		if c.Verdict == scaling.Unknown {
			return ""
		}
		return fmt.Sprintf(format, v)
	}
	t.AddNumbers("Threads", func(c scaling.Change) string { return display.Count(c.Threads) })
	t.AddNumbers("A per cycle", func(c scaling.Change) string { return summary.Cost(c.ANs) })
	t.AddNumbers("B per cycle", func(c scaling.Change) string { return summary.Cost(c.BNs) })
	t.AddNumbers("Change", func(c scaling.Change) string {
		if c.ANs == 0 || c.BNs == 0 {
			return "-"
		}
		return fmt.Sprintf("%+.1f%%", 100*c.Change)
	})
	t.AddNumbers("Noise", func(c scaling.Change) string { return judged(c, "±%.0f%%", 100*c.Noise) })
	t.AddNumbers("p", func(c scaling.Change) string { return judged(c, "%.3f", c.P) })
	t.Add(Column{Title: "Verdict"}, func(c scaling.Change) Cell { return Cell{Text: string(c.Verdict), Tone: verdictTones[c.Verdict]} })
	return t.Block().Table
}

func outcomeChanges(sets []scaling.Change) *Table {
	t := &Table{Columns: []Column{
		{Title: "Threads", Numeric: true}, {Title: "Outcome"}, {Title: "Change"}, {Title: "Count", Numeric: true}, {Title: "Grade"},
	}}
	add := func(threads int, change string, outcomes []lab.Outcome) {
		for _, row := range summary.ShownOutcomes(outcomes) {
			t.Rows = append(t.Rows, []Cell{
				{Text: Count(int64(threads))}, row.KeyCell(), {Text: change}, {Text: Count(row.Count)}, row.GradeCell(),
			})
		}
	}
	for _, set := range sets {
		add(set.Threads, "came", set.Came)
		add(set.Threads, "went", set.Went)
	}
	if len(t.Rows) == 0 {
		return nil
	}
	return t
}
