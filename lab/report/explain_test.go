package report

import (
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
)

func lostUpdateModel() explain.Explanation {
	witness := &explain.Witness{
		Threads: []string{"Thread 1", "Thread 2", "Thread 3"},
		Steps: []explain.Step{
			{Thread: 1, Line: 4, Source: "s.n = s.n + 1 -- \x1b[2J", Action: "reads s.n = 0"},
			{Thread: 3, Line: 4, Action: "reads s.n = 0"},
			{Action: "(2 steps left out)"},
		},
		Cause: "The cause.",
	}
	return explain.Explanation{
		Name: "counter", Threads: 3, OutcomeFields: []string{"n"}, Complete: true,
		Unchecked: []string{"the after hook"},
		Outcomes: []explain.Outcome{
			{Key: "1", Model: explain.TSO, Grade: "forbidden", Witness: witness},
			{Key: "2", Model: explain.SC, Witness: witness},
		},
	}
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
	if got := Cause(lostUpdateModel(), "1").String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestATimelineNamesTheFilesOfItsSteps(t *testing.T) {
	witness := &explain.Witness{Threads: []string{"main"}, Steps: []explain.Step{
		{Thread: 1, File: "pool.go", Line: 8, Source: "p.mu.Lock()", Action: "locks"},
		{Thread: 1, File: "job.go", Line: 8, Source: "j.done <- 1", Action: "sends"},
	}}
	expect(t, timeline(witness), "job.go:8 | j.done <- 1 pool.go:8 | p.mu.Lock()", "1 pool.go:8: locks 2 job.go:8: sends")
}

func TestOnlyACompleteExplanationRulesAnythingOut(t *testing.T) {
	e := lostUpdateModel()
	expect(t, Cause(e, "7"), "7 (n = 7) is impossible")
	expect(t, Explanation(e), "No deadlock, endless wait or failed assertion is possible.")

	e.Complete = false
	e.Incomplete = "its start depends on chance"
	for _, d := range []Document{Cause(e, "7"), Explanation(e)} {
		expect(t, d, "incomplete", "its start depends on chance")
		expectNo(t, d, "impossible", "No deadlock")
	}
}

func TestRunSaysWhenARaceIsNotRuledOut(t *testing.T) {
	model := &explain.Explanation{Incomplete: "it reached its limit of states", States: 9}
	result := lab.Result{Sets: []lab.Set{{Threads: 4, Model: model}}}
	expect(t, runRaces(result), "With 4 threads the model is incomplete", "has not ruled out a data race")
	model.RacesComplete = true
	expectNo(t, runRaces(result), "incomplete")
}

func TestWhatARunCanShowIsNotCalledImpossible(t *testing.T) {
	kept := lostUpdateModel()
	kept.KeptState = true
	expect(t, Cause(kept, "7"), "a later one may give it")
	expect(t, Explanation(kept), "2 possible outcomes in the first cycle", "failed assertion is possible in the first cycle.")

	counting := lostUpdateModel()
	counting.MayCount = true
	expect(t, Cause(counting, "7"), "lab.count may add that key")
}

func TestAnExplanationSaysWhereItAssumesFairness(t *testing.T) {
	e := lostUpdateModel()
	expectNo(t, Explanation(e), "fair")

	e.Fairness = explain.FairTurns
	expect(t, Explanation(e), "provided that scheduling is fair")

	e.Fairness = explain.FairTiming
	expect(t, Explanation(e), "assumes fair scheduling", "a livelock has not been ruled out")

	e.Livelock = &explain.Livelock{Message: "x.lua:4: both back off", Model: explain.SC, Witness: e.Outcomes[0].Witness}
	expect(t, Explanation(e), "a livelock is possible", "Possible livelock, with plain interleaving (SC) x.lua:4: both back off 4 |")
}

func TestAnExpectationThatIsRuledOutIsSaid(t *testing.T) {
	e := lostUpdateModel()
	e.RuledOut = []string{"9"}
	run := lab.Result{Status: lab.Inconclusive, Sets: []lab.Set{{Model: &e}}}
	for _, d := range []Document{Explanation(e), Cause(e, "2"), Results(run)} {
		expect(t, d, "expects 9 (n = 9), which the model rules out")
	}
}

func TestRunShowsTheTimelineOfWhatWentWrong(t *testing.T) {
	const heading = "How the model reaches the forbidden outcome 1"
	saw := func(key string, status lab.Status) lab.Result {
		set := lab.Set{Outcomes: []lab.Outcome{{Key: key, Count: 1}}, Model: new(lostUpdateModel())}
		return lab.Result{Status: status, Sets: []lab.Set{set}}
	}
	expect(t, Results(saw("1", lab.Failed)), heading)
	expect(t, Results(saw("2", lab.Inconclusive)), heading)
	expectNo(t, Results(saw("2", lab.Failed)), heading) // It failed for some other reason.
}
