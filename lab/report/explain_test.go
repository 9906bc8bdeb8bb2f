package report_test

import (
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/report"
)

func lostUpdateModel() explain.Explanation {
	const source = "s.n = s.n + 1 -- \x1b[2J"
	witness := &explain.Witness{Threads: []string{"Thread 1", "Thread 2", "Thread 3"}, Cause: "The cause.", Steps: []explain.Step{
		{Thread: 1, Line: 4, Source: source, Action: "reads s.n = 0"},
		{Thread: 3, Line: 4, Action: "reads s.n = 0"},
		{Action: "(2 steps left out)"},
	}}
	return explain.Explanation{Name: "counter", Threads: 3, OutcomeFields: []string{"n"}, Complete: true, Unchecked: []string{"the after hook"},
		Outcomes: []explain.Outcome{{Key: "1", Model: explain.TSO, Grade: "forbidden", Witness: witness}, {Key: "2", Model: explain.SC, Witness: witness}}}
}

func TestCauseDrawsAColumnForEachThread(t *testing.T) {
	const want = `counter, 3 threads: 1 (n = 1) is possible, and forbidden
Not checked: the after hook.

    4 | s.n = s.n + 1 -- \x1b[2J

 Step  Thread 1               Thread 3
───────────────────────────────────────────────────
    1  line 4: reads s.n = 0
    2                         line 4: reads s.n = 0
    3  (2 steps left out)

The cause.
`
	if got := report.Cause(lostUpdateModel(), "1").String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestOnlyACompleteExplanationRulesAnythingOut(t *testing.T) {
	for _, complete := range []bool{true, false} {
		e := lostUpdateModel()
		e.Complete = complete
		text := report.Cause(e, "7").String() + report.Explanation(e).String()
		for phrase, want := range map[string]bool{"impossible": complete, "No deadlock": complete, "incomplete": !complete} {
			if strings.Contains(text, phrase) != want {
				t.Errorf("complete = %v, but saying %q is %v:\n%s", complete, phrase, !want, text)
			}
		}
	}
}

func TestRunShowsTheTimelineOfWhatWentWrong(t *testing.T) {
	for _, c := range []struct {
		status lab.Status
		seen   string
		shown  bool
	}{{lab.Failed, "1", true}, {lab.Inconclusive, "2", true}, {lab.Failed, "2", false}} {
		r := lab.Result{Status: c.status, Sets: []lab.Set{{Outcomes: []lab.Outcome{{Key: c.seen, Count: 1}}, Model: new(lostUpdateModel())}}}
		if text := report.Results(r).String(); strings.Contains(text, "forbidden outcome 1") != c.shown {
			t.Errorf("%s, having seen %s:\n%s", c.status, c.seen, text)
		}
		if text := report.Witnesses(r).String(); !strings.Contains(text, "reaches 2") || strings.Contains(text, "reaches 1") {
			t.Errorf("the other witnesses are\n%s", text)
		}
	}
}
