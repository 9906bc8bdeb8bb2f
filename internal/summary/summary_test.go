package summary

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/results"
)

// resultOf has one set, which saw each key once.
func resultOf(fields []string, keys ...string) results.Result {
	set := results.Set{Threads: 2}
	for _, key := range keys {
		set.Outcomes = append(set.Outcomes, results.Outcome{Key: key, Count: 1})
	}
	return results.Result{Name: "sb", Status: results.Passed, OutcomeFields: fields, Sets: []results.Set{set}}
}

func expectOutcomes(t *testing.T, r results.Result, want string) {
	t.Helper()
	if got := "\n" + document.Plain(Outcomes(r)); got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
}

func TestEachFieldHeadsAColumn(t *testing.T) {
	expectOutcomes(t, resultOf([]string{"a", "done"}, "-10_true", "from_count"), `
 Outcome       a  done  Percent  Count  Grade
─────────────────────────────────────────────
 -10_true    -10  true   50.00%      1  -
 from_count              50.00%      1  -
`)
}

func TestTheOnlyFieldNamesTheKey(t *testing.T) {
	expectOutcomes(t, resultOf([]string{"n"}, "7"), `
 Outcome (n)  Percent  Count  Grade
───────────────────────────────────
 7            100.00%      1  -
`)
}

func TestFieldsTooWideForColumnsAreNamedBelow(t *testing.T) {
	expectOutcomes(t, resultOf([]string{"the_value_seen_by_the_first_reader", "the_value_seen_by_the_second_reader"}, "0_1"), `
 Outcome  Percent  Count  Grade
───────────────────────────────
 0_1      100.00%      1  -

Each outcome is the values of these fields, joined by _: the_value_seen_by_the_first_reader, the_value_seen_by_the_second_reader.
`)
}

func TestTheModelIsNeverShownAsAnObservation(t *testing.T) {
	r := resultOf(nil, "0_0", "0_1")
	r.Sets[0].Model = &explain.Explanation{Complete: true, Outcomes: []explain.Outcome{
		{Key: "0_0", Model: explain.TSO}, {Key: "0_1", Model: explain.SC}, {Key: "1_1", Model: explain.SC},
	}}
	expectOutcomes(t, r, `
 Outcome  Percent  Count  Grade  Model
─────────────────────────────────────────────────
 0_0       50.00%      1  -      needs reordering
 0_1       50.00%      1  -

Possible but not seen: 1_1.
`)
}

func TestAnOutcomeThatACompleteModelLacksIsSaid(t *testing.T) {
	for _, complete := range []bool{true, false} {
		r := resultOf(nil, "1", "2")
		r.Sets[0].Model = &explain.Explanation{Complete: complete, Outcomes: []explain.Outcome{{Key: "1", Model: explain.SC}}}
		text := strings.Join(strings.Fields(Text(r)), " ")
		for _, phrase := range []string{"2 50.00% 1 - not in the model", "Seen, but not in the model: 2."} {
			if strings.Contains(text, phrase) != complete {
				t.Errorf("with complete = %v, saying %q is wrong in\n%s", complete, phrase, Text(r))
			}
		}
	}
}

func TestACountedKeyIsNoCauseForAWarning(t *testing.T) {
	r := resultOf(nil, "1", "counted")
	r.Sets[0].Model = &explain.Explanation{Complete: true, MayCount: true, Outcomes: []explain.Outcome{{Key: "1", Model: explain.SC}}}
	expectOutcomes(t, r, `
 Outcome  Percent  Count  Grade  Model
─────────────────────────────────────────────────
 1         50.00%      1  -
 counted   50.00%      1  -      not in the model
`)
}

// numbered returns outcomes whose keys are their counts, from 1 to n.
func numbered(n int, grade results.Grade) []results.Outcome {
	outcomes := make([]results.Outcome, n)
	for i := range outcomes {
		outcomes[i] = results.Outcome{Key: fmt.Sprint(i + 1), Count: int64(i + 1), Grade: grade}
	}
	return outcomes
}

func TestALongListKeepsWhatMatters(t *testing.T) {
	all := numbered(10_000, results.Allowed)
	all[7776].Grade = results.Interesting
	want := []string{"1", "10000", "7777", "(9,868 more)"} // The first two are the rarest and the commonest.
	for i := 5000; i < 5100; i++ {
		all[i].Grade = results.Forbidden
		want = append(want, all[i].Key)
	}
	shown := ShownOutcomes(all)
	for _, key := range want {
		if !slices.ContainsFunc(shown, func(o ShownOutcome) bool { return o.Key == key }) {
			t.Errorf("%s is not shown", key)
		}
	}
	var sum int64
	for _, outcome := range shown {
		sum += outcome.Count
	}
	if sum != 10_000*10_001/2 {
		t.Errorf("the rows count %d cycles, which is not all of them", sum)
	}
}

func TestTooManyForbiddenOutcomesAreSummedAsForbidden(t *testing.T) {
	shown := ShownOutcomes(numbered(mostForbidden+7, results.Forbidden))
	last := shown[len(shown)-1]
	if len(shown) != mostForbidden+1 || last.Key != "(7 more)" || last.Grade != results.Forbidden || last.Tone != document.Bad {
		t.Errorf("got %d rows, and last %+v", len(shown), last)
	}
}
