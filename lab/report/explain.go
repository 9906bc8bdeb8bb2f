package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
)

// mostTimelines is how many faults and forbidden outcomes of a set come with a timeline.
const mostTimelines = 3

var needs = map[explain.Model]string{explain.SC: "plain interleaving (SC)", explain.TSO: "store buffers (TSO)"}

// Explanation lists all that one cycle can do, with timelines for what should not happen.
func Explanation(e explain.Explanation) Document {
	d := explanationHeading(e, "no outcomes to list")
	if len(e.Outcomes) > 0 {
		d = append(explanationHeading(e, plural(len(e.Outcomes), "possible outcome")), possibleOutcomes(e)...)
	}
	if e.Complete && len(e.Faults) == 0 {
		d = append(d, Block{Text: "No deadlock, endless wait or failed assertion is possible."})
	}
	return slices.Concat(d, faults(&e, func(explain.Outcome) bool { return true }), unchecked(e))
}

// Cause shows how one outcome comes about, or says that it cannot.
func Cause(e explain.Explanation, key string) Document {
	o, possible := e.Outcome(key)
	verdict := "is possible"
	switch {
	case possible && o.Grade != "":
		verdict += ", and " + o.Grade
	case possible:
	case e.Complete:
		verdict = "is impossible, by plain interleaving (SC) and with store buffers (TSO)"
	default:
		verdict = "was not found, but may be possible"
	}
	d := explanationHeading(e, spellOut(key, e.OutcomeFields)+" "+verdict)
	if e.Faulty() && !o.Forbidden() {
		d = append(d, warning("A cycle can also reach a fault or a forbidden outcome; leave out --outcome to see it."))
	}
	if d = append(d, unchecked(e)...); possible {
		d = append(d, timeline(o.Witness)...)
	}
	return d
}

func explanationHeading(e explain.Explanation, verdict string) Document {
	d := Document{{Heading: fmt.Sprintf("%s, %s: %s", e.Name, plural(e.Threads, "thread"), verdict)}}
	if e.Faulty() {
		d[0].Tone = Bad
	}
	if !e.Complete {
		d = append(d, warning(fmt.Sprintf("The search is incomplete after %s: %s. What it lists is possible, and more may be.",
			plural(e.States, "state"), e.Incomplete)))
	}
	return d
}

// spellOut adds the fields' names to a key: "1_0 (a = 1, b = 0)".
func spellOut(key string, fields []string) string {
	values := strings.Split(key, "_")
	if len(values) != len(fields) {
		return key
	}
	for i, field := range fields {
		values[i] = field + " = " + values[i]
	}
	return key + " (" + strings.Join(values, ", ") + ")"
}

func possibleOutcomes(e explain.Explanation) Document {
	t := newTable(len(e.Outcomes))
	tone := func(i int) Tone { return gradeTones[lab.Grade(e.Outcomes[i].Grade)] }
	t.addColumn(Column{Title: "Outcome"}, func(i int) Cell { return Cell{Text: cmp.Or(e.Outcomes[i].Key, `""`), Tone: tone(i)} })
	t.addColumn(Column{Title: "Needs"}, func(i int) Cell { return Cell{Text: needs[e.Outcomes[i].Model]} })
	t.addColumn(Column{Title: "Grade"}, func(i int) Cell { return Cell{Text: e.Outcomes[i].Grade, Tone: tone(i)} })
	legend := "--outcome KEY shows how one comes about."
	if len(e.OutcomeFields) > 0 {
		legend = "An outcome lists " + strings.Join(e.OutcomeFields, ", ") + "; " + legend
	}
	return Document{{Table: t}, note(legend)}
}

func unchecked(e explain.Explanation) Document {
	if len(e.Unchecked) == 0 {
		return nil
	}
	return Document{note("Not checked: " + strings.Join(e.Unchecked, "; ") + ".")}
}

// timelines shows how the forbidden outcomes of a run come about and, where it
// saw none, whatever its model says can go wrong.
func timelines(r lab.Result) Document {
	counts := r.Counts()
	saw := func(o explain.Outcome) bool { return counts[o.Key] > 0 }
	for _, set := range r.Sets {
		if set.Model == nil || !set.Model.Faulty() {
			continue
		}
		if slices.ContainsFunc(set.Model.Outcomes, func(o explain.Outcome) bool { return o.Forbidden() && saw(o) }) {
			return faults(set.Model, saw)
		}
		if r.Status != lab.Failed || len(set.Model.Faults) > 0 {
			return faults(set.Model, func(explain.Outcome) bool { return r.Status != lab.Failed })
		}
	}
	return nil
}

// Witnesses shows how the other outcomes come about whose witnesses a run has stored.
// It is for pages with room: [Runs] shows only what should not happen.
func Witnesses(r lab.Result) (d Document) {
	shown := map[string]bool{}
	for _, set := range r.Sets {
		for _, o := range possible(set) {
			if o.Witness != nil && !o.Forbidden() && !shown[o.Key] && len(shown) < 2*mostTimelines {
				shown[o.Key] = true
				d = append(d, Block{Heading: "How the model reaches " + spellOut(o.Key, r.OutcomeFields)})
				d = append(d, timeline(o.Witness)...)
			}
		}
	}
	return d
}

// faults shows the chosen forbidden outcomes, and every fault. The first few have timelines.
func faults(e *explain.Explanation, chosen func(explain.Outcome) bool) (d Document) {
	room := mostTimelines
	for _, o := range e.Outcomes {
		if o.Forbidden() && o.Witness != nil && chosen(o) && room > 0 {
			room--
			d = append(d, Block{Heading: "How the model reaches the forbidden outcome " + spellOut(o.Key, e.OutcomeFields), Tone: Bad})
			d = append(d, timeline(o.Witness)...)
		}
	}
	for _, f := range e.Faults {
		d = append(d, Block{Heading: fmt.Sprintf("Possible %s, with %s", f.Kind, needs[f.Model]), Tone: Bad}, Block{Text: f.Message})
		if room--; room >= 0 {
			d = append(d, timeline(f.Witness)...)
		}
	}
	return d
}
