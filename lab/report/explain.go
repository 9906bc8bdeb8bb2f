package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/internal/summary"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
)

// modelNeeds says in words what each model adds to those before it.
var modelNeeds = map[explain.Model]string{
	explain.SC:  "plain interleaving (SC)",
	explain.TSO: "store buffers (TSO)",
	explain.Arm: "Arm's reordering",
}

// impossibleOn says, for the weakest model that was searched, where an outcome that none lists cannot happen.
var impossibleOn = map[explain.Model]string{
	explain.SC:  "by plain interleaving (SC)",
	explain.TSO: "by plain interleaving (SC) and with store buffers (TSO)",
	explain.Arm: "by plain interleaving (SC) and on every machine down to Arm",
}

// Explanation lists all that one cycle can do, with timelines for what should not happen.
func Explanation(e explain.Explanation) Document {
	var blocks []Block
	if len(e.Outcomes) == 0 {
		blocks = explanationHeading(e, "no outcomes to list")
	} else {
		blocks = explanationHeading(e, display.Plural(len(e.Outcomes), "possible outcome")+whichCycles(e))
		blocks = append(blocks, possibleOutcomes(e)...)
	}
	blocks = append(blocks, ruledOut(e)...)
	if e.Complete && len(e.Faults) == 0 {
		blocks = append(blocks, Block{Text: noFault(e)})
	}
	return slices.Concat(blocks, faultTimelines(&e, forbiddenOutcomes(&e)), livelock(e), races(&e, mostFaultTimelines), portability(&e), unchecked(e))
}

// whichCycles limits a claim to the cycles that the explanation holds for.
func whichCycles(e explain.Explanation) string {
	if e.KeptState {
		return " in the first cycle"
	}
	return ""
}

// noFault says that a complete search found no fault, and what that assumes of the scheduler.
func noFault(e explain.Explanation) string {
	possible := "is possible" + whichCycles(e)
	switch e.Fairness {
	case explain.AnySchedule:
		return "No deadlock, endless wait or failed assertion " + possible + "."
	case explain.FairTurns:
		return "No deadlock, endless wait or failed assertion " + possible + ", provided that scheduling is fair: " +
			"a thread can wait in a loop, so each thread that can run must get its turn."
	case explain.FairTiming:
		text := "No deadlock or failed assertion " + possible + ", and every loop can end. " +
			"That assumes fair scheduling, under which threads do not stay in step for ever: "
		if e.Livelock != nil {
			return text + "a livelock is possible."
		}
		return text + "a livelock has not been ruled out."
	}
	panic(fmt.Sprintf("unknown fairness %q", e.Fairness))
}

// livelock is shown as a warning, because it is no fault: another schedule leads out of it.
func livelock(e explain.Explanation) []Block {
	if e.Livelock == nil {
		return nil
	}
	heading := Block{Heading: "Possible livelock, with " + modelNeeds[e.Livelock.Model], Tone: Notable}
	return append([]Block{heading, {Text: e.Livelock.Message}}, timeline(e.Livelock.Witness)...)
}

// ruledOut names each outcome that the workload expects and no cycle can give.
func ruledOut(e explain.Explanation) []Block {
	var blocks []Block
	for _, key := range e.RuledOut {
		expected := keyWithFields(key, e.OutcomeFields)
		if engine.IsFaultWord(key) {
			expected = "a " + key
		}
		text := "The workload expects " + expected + ", which the model rules out, so no run of it can pass."
		blocks = append(blocks, Block{Text: text, Tone: Bad})
	}
	return blocks
}

// Cause shows how one outcome comes about, or says that it cannot.
func Cause(e explain.Explanation, key string) Document {
	outcome, possible := e.Outcome(key)
	var verdict string
	switch {
	case possible && outcome.Grade != "":
		verdict = "is possible, and " + outcome.Grade
	case possible:
		verdict = "is possible"
	case e.Complete && e.KeptState:
		verdict = "is not an outcome of the first cycle, but a later one may give it, since the state is kept"
	case e.Complete && e.MayCount:
		verdict = "is not an outcome of any cycle, but a call of lab.count may add that key"
	case e.Complete:
		verdict = "is impossible, " + impossibleOn[cmp.Or(e.Model, explain.TSO)]
	default:
		verdict = "was not found, but may be possible"
	}
	blocks := explanationHeading(e, keyWithFields(key, e.OutcomeFields)+" "+verdict)
	if e.Faulty() && !outcome.Forbidden() {
		blocks = append(blocks, document.Warning("A cycle can also reach a fault or a forbidden outcome; leave out --outcome to see it."))
	}
	blocks = slices.Concat(blocks, ruledOut(e), races(&e, 0), portability(&e), unchecked(e))
	switch {
	case outcome.Grade == string(lab.Allowed):
		blocks = append(blocks, harmlessTimeline(outcome)...)
	case possible:
		blocks = append(blocks, timeline(outcome.Witness)...)
	}
	return blocks
}

func explanationHeading(e explain.Explanation, verdict string) []Block {
	heading := Block{Heading: fmt.Sprintf("%s, %s: %s", e.Name, display.Plural(e.Threads, "thread"), verdict)}
	if e.Faulty() || e.HasForbiddenRace() || len(e.RuledOut) > 0 {
		heading.Tone = Bad
	}
	if e.Complete {
		return []Block{heading}
	}
	return []Block{heading, document.Warning(fmt.Sprintf(
		"The search is incomplete after %s: %s. All that it lists is possible, but it may have missed more.",
		display.Plural(e.States, "state"), e.Incomplete))}
}

// keyWithFields adds the fields' names to a key: "1_0 (a = 1, b = 0)".
func keyWithFields(key string, fields []string) string {
	values := summary.KeyValues(key, fields)
	if values == nil {
		return key
	}
	pairs := make([]string, len(fields))
	for i, field := range fields {
		pairs[i] = field + " = " + values[i]
	}
	return key + " (" + strings.Join(pairs, ", ") + ")"
}

func possibleOutcomes(e explain.Explanation) []Block {
	keyCell := func(outcome explain.Outcome) Cell {
		return summary.Show(lab.Outcome{Key: outcome.Key, Grade: lab.Grade(outcome.Grade)}).KeyCell()
	}
	table := document.NewTable(e.Outcomes)
	legend := summary.AddKeyColumns(table, e.Outcomes, e.OutcomeFields, keyCell)
	table.AddText(Column{Title: "Needs"}, func(outcome explain.Outcome) string { return modelNeeds[outcome.Model] })
	table.Add(Column{Title: "Grade"}, func(outcome explain.Outcome) Cell {
		return Cell{Text: outcome.Grade, Tone: keyCell(outcome).Tone}
	})
	hint := document.Note("Add --outcome KEY to see how an outcome comes about.")
	return slices.Concat([]Block{table.Block()}, legend, []Block{hint})
}

func unchecked(e explain.Explanation) []Block {
	if len(e.Unchecked) == 0 {
		return nil
	}
	return []Block{document.Note("Not checked: " + strings.Join(e.Unchecked, "; ") + ".")}
}
