package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
)

// How many outcomes of a set a table shows. Forbidden ones have room of their own.
const (
	mostOutcomes  = 32
	mostForbidden = 1000
)

var gradeTones = map[lab.Grade]Tone{lab.Forbidden: Bad, lab.Interesting: Notable}

// An outcomeRow is an outcome of a set, or the sum of those that were left out.
type outcomeRow struct {
	lab.Outcome
	set     *lab.Set
	tallied int64 // in its set; lab.count may make this differ from the cycles
	mark    string
	summary bool
}

func outcomes(r lab.Result) Document {
	var rows []outcomeRow
	var top int64
	for i := range r.Sets {
		rows = append(rows, outcomeRows(&r.Sets[i])...)
	}
	if len(rows) == 0 {
		return nil
	}
	for _, row := range rows {
		top = max(top, row.Count)
	}
	t := newTable(len(rows))
	if len(r.Sets) > 1 {
		t.addFigures("Threads", func(i int) string {
			if i > 0 && rows[i-1].set == rows[i].set {
				return ""
			}
			return threads(*rows[i].set)
		})
	}
	t.addColumn(Column{Title: "Outcome"}, func(i int) Cell { return rows[i].key() })
	t.addFigures("Percent", func(i int) string { return percent(rows[i].Count, rows[i].tallied) })
	t.addColumn(Column{Title: "Count", Numeric: true, Bars: true}, func(i int) Cell {
		return Cell{Text: Count(rows[i].Count), Tone: rows[i].tone(), Bar: math.Log1p(float64(rows[i].Count)) / math.Log1p(float64(max(top, 1)))}
	})
	t.addColumn(Column{Title: "Grade"}, func(i int) Cell { return rows[i].grade() })
	t.addColumn(Column{Title: "Model"}, func(i int) Cell { return Cell{Text: rows[i].mark, Tone: Quiet} })
	d := Document{{Table: t}}
	if len(r.OutcomeFields) > 0 {
		d = append(d, note("An outcome lists "+Escape(strings.Join(r.OutcomeFields, ", "))+"."))
	}
	if r.Mode == lab.Stress {
		d = append(d, note("Percentages describe a schedule that seeks rare outcomes."))
	}
	for _, set := range r.Sets {
		d = append(d, unseen(set, len(r.Sets) > 1)...)
	}
	return d
}

func (row outcomeRow) key() Cell { return Cell{Text: cmp.Or(row.Key, `""`), Tone: row.tone()} }

func (row outcomeRow) grade() Cell {
	return Cell{Text: cmp.Or(string(row.Grade), "-"), Tone: row.tone()}
}

func (row outcomeRow) tone() Tone {
	if row.summary && row.Grade == "" {
		return Quiet
	}
	return gradeTones[row.Grade]
}

func outcomeRows(set *lab.Set) []outcomeRow {
	var tallied int64
	for _, o := range set.Outcomes {
		tallied += o.Count
	}
	marks := map[string]string{}
	for _, o := range possible(*set) {
		if o.Model == explain.TSO {
			marks[o.Key] = "needs reordering"
		}
	}
	var rows []outcomeRow
	keys, counts := map[lab.Grade]int64{}, map[lab.Grade]int64{} // of the hidden ones: forbidden, and any other
	hidden := hiddenOutcomes(set.Outcomes)
	for i, o := range set.Outcomes {
		if !hidden[i] {
			rows = append(rows, outcomeRow{Outcome: o, set: set, tallied: tallied, mark: marks[o.Key]})
			continue
		}
		if o.Grade != lab.Forbidden {
			o.Grade = ""
		}
		keys[o.Grade]++
		counts[o.Grade] += o.Count
	}
	for _, grade := range slices.Sorted(maps.Keys(keys)) {
		sum := lab.Outcome{Key: "(" + Count(keys[grade]) + " more)", Count: counts[grade], Grade: grade}
		rows = append(rows, outcomeRow{Outcome: sum, set: set, tallied: tallied, summary: true})
	}
	return rows
}

// hiddenOutcomes cuts a long list. It keeps the forbidden outcomes, then the
// interesting ones, and then the rest: of each kind, the commonest and the rarest.
func hiddenOutcomes(all []lab.Outcome) []bool {
	hidden := make([]bool, len(all))
	keep := func(room int, grades ...lab.Grade) (kept int) {
		var group []int
		for i, o := range all {
			if slices.Contains(grades, o.Grade) {
				group = append(group, i)
			}
		}
		if len(group) > room {
			slices.SortFunc(group, func(a, b int) int { return cmp.Or(cmp.Compare(all[b].Count, all[a].Count), a-b) })
			for _, i := range group[room-room/4 : len(group)-room/4] {
				hidden[i] = true
			}
		}
		return min(len(group), room)
	}
	keep(mostForbidden, lab.Forbidden)
	keep(max(mostOutcomes-keep(mostOutcomes, lab.Interesting), mostOutcomes/4), lab.Allowed, "")
	return hidden
}

func possible(set lab.Set) []explain.Outcome {
	if set.Model == nil {
		return nil
	}
	return set.Model.Outcomes
}

// unseen lists what the model allows and the set did not show. It stays out of
// the table, which holds only observations.
func unseen(set lab.Set, nameSet bool) Document {
	if set.Model == nil {
		return nil
	}
	seen := map[string]bool{}
	for _, o := range set.Outcomes {
		seen[o.Key] = true
	}
	var keys []string
	for _, o := range set.Model.Outcomes {
		switch {
		case seen[o.Key] || o.Key == "":
		case o.Model == explain.TSO:
			keys = append(keys, Escape(o.Key)+" (needs reordering)")
		default:
			keys = append(keys, Escape(o.Key))
		}
	}
	if len(keys) == 0 {
		return nil
	}
	if len(keys) > mostOutcomes {
		keys = append(keys[:mostOutcomes], "and "+Count(int64(len(keys)-mostOutcomes))+" more")
	}
	where := ""
	if nameSet {
		where = " at " + plural(set.Threads, "thread")
	}
	return Document{{Text: fmt.Sprintf("Possible but not seen%s: %s.", where, strings.Join(keys, ", "))}}
}
