package report

import (
	"cmp"
	"fmt"
	"strings"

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
		d = append(d, warning(sentence(text)))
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
			{Text: string(side.Status), Tone: statusTone(side.Status)},
		})
	}
	return t
}

func changes(sets []scaling.Change) *Table {
	t := newTable(len(sets))
	judged := func(i int, format string, v float64) string {
		if sets[i].Verdict == scaling.Unknown {
			return ""
		}
		return fmt.Sprintf(format, v)
	}
	t.addFigures("Threads", func(i int) string { return Count(int64(sets[i].Threads)) })
	t.addFigures("A per cycle", func(i int) string { return cmp.Or(measured(sets[i].ANs), "-") })
	t.addFigures("B per cycle", func(i int) string { return cmp.Or(measured(sets[i].BNs), "-") })
	t.addFigures("Change", func(i int) string {
		if sets[i].ANs == 0 || sets[i].BNs == 0 {
			return "-"
		}
		return fmt.Sprintf("%+.1f%%", 100*sets[i].Change)
	})
	t.addFigures("Noise", func(i int) string { return judged(i, "±%.0f%%", 100*sets[i].Noise) })
	t.addFigures("p", func(i int) string { return judged(i, "%.3f", sets[i].P) })
	t.addColumn(Column{Title: "Verdict"}, func(i int) Cell { return Cell{Text: string(sets[i].Verdict), Tone: verdictTones[sets[i].Verdict]} })
	return t
}

func outcomeChanges(sets []scaling.Change) *Table {
	t := &Table{Columns: []Column{
		{Title: "Threads", Numeric: true}, {Title: "Outcome"}, {Title: "Change"}, {Title: "Count", Numeric: true}, {Title: "Grade"},
	}}
	add := func(threads int, change string, outcomes []lab.Outcome) {
		for _, row := range outcomeRows(&lab.Set{Outcomes: outcomes}) {
			t.Rows = append(t.Rows, []Cell{
				{Text: Count(int64(threads))}, row.key(), {Text: change}, {Text: Count(row.Count)}, row.grade(),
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
