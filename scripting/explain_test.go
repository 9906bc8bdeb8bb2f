package scripting

// These tests are of what this package adds to the model. The model's own are in internal/model.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// loadForModel returns a workload with some actors and further keys. It is fresh unless those say otherwise.
func loadForModel(t *testing.T, actors, keys string) *Workload {
	t.Helper()
	text := `return { fresh = true, actors = { ` + actors + ` }, ` + keys + `,
		state = { x = 0, y = 0, a = 0, b = 0, cells = lab.array(3, 0), channel = lab.chan(0) } }`
	return loadOne(t, runs.Request{File: "t.lua", Script: text}, Options{Funcs: testFuncs})
}

func explainAllSets(t *testing.T, w *Workload, opts ExplainOptions) []explain.Explanation {
	t.Helper()
	opts.Budget = time.Minute
	sets, err := w.Explain(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	return sets
}

const (
	storeBufferingActors = `function(s) s.x = 1; s.a = s.y end, function(s) s.y = 1; s.b = s.x end`
	outcomeOfA           = `outcome = { "a" }`
	outcomeOfAB          = `outcome = { "a", "b" }`
)

func TestAnExplanationSaysHowARunCanGoBeyondIt(t *testing.T) {
	for _, c := range []struct {
		keys                string
		keptState, mayCount bool
	}{
		{keys: `cycles = 1`},
		{keys: `fresh = false`, keptState: true},
		{keys: `after = function() lab.count(7) end`, mayCount: true},
	} {
		got := explainAllSets(t, loadForModel(t, storeBufferingActors, outcomeOfA+", "+c.keys), ExplainOptions{})[0]
		if got.KeptState != c.keptState || got.MayCount != c.mayCount {
			t.Errorf("with %s: got %+v", c.keys, got)
		}
	}
}

func TestExplainGivesWitnessesOnlyWhereTheyAreWanted(t *testing.T) {
	w := loadForModel(t, storeBufferingActors, outcomeOfAB+`, forbid = { "1_1" }`)
	var got []string
	for _, outcome := range explainAllSets(t, w, ExplainOptions{Outcome: "0_0"})[0].Outcomes {
		if outcome.Witness != nil {
			got = append(got, outcome.Key)
		}
	}
	if want := []string{"0_0", "1_1"}; !slices.Equal(got, want) {
		t.Errorf("%q have witnesses, want %q", got, want)
	}
}

func TestExplainEndsWithItsContext(t *testing.T) {
	w := loadForModel(t, `function(s) lab.increment(s.a, 100) end`, `threads = 8, `+outcomeOfA)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := w.Explain(ctx, ExplainOptions{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestExplainSamplesStoreBuffersWhereTheyAreTooMany(t *testing.T) {
	const filterLock = `function(s, id)
		for level = 1, 2 do
			s.cells[id] = level
			if level == 1 then s.x = id else s.y = id end
			for k = 1, 3 do while k ~= id and s.cells[k] >= level and (level == 1 and s.x or s.y) == id do end end
		end
		s.a = s.a + 1; s.cells[id] = 0 end`
	w := loadForModel(t, filterLock, `threads = 3, `+outcomeOfA)
	start, err := w.startAlone(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	cycle := w.cycle(start)
	cycle.Copies = 3
	cycle.Wanted = explain.Outcome.Forbidden
	e, _ := cycle.Explain(t.Context(), workBesideRun/20)
	if lostUpdate, _ := e.Outcome("2"); e.Complete || lostUpdate.Model != explain.TSO {
		t.Errorf("got complete = %v and %+v", e.Complete, e.Outcomes)
	}
}

func TestExplainNamesWhatItDidNotCheck(t *testing.T) {
	w := loadForModel(t, `function(s) lab.sum() end`, `after = function() error("ran") end`)
	got := strings.Join(explainAllSets(t, w, ExplainOptions{})[0].Unchecked, "; ")
	for _, want := range []string{"the after hook", "lab.sum", "no outcome key"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func TestExplainRefusesAKeyThatCannotBe(t *testing.T) {
	_, err := loadForModel(t, storeBufferingActors, outcomeOfAB).Explain(t.Context(), ExplainOptions{Outcome: "0,0"})
	wantError(t, err, `--outcome has the key "0,0", but outcome gives 2`)
	_, err = loadForModel(t, storeBufferingActors, `threads = 1`).Explain(t.Context(), ExplainOptions{Outcome: "0"})
	wantError(t, err, `has no outcome key`)
}

func TestModelRulesOutOnlyWhatNoRunCanGive(t *testing.T) {
	const increment = `function(s) s.a = s.a + 1 end`
	for _, c := range []struct {
		name, actors, keys string
		want               []string
	}{
		{"no set gives it", increment, `threads = { 1, 2 }, expect = { "1", "3" }`, []string{"3"}},
		{"one set gives it", increment, `threads = { 1, 3 }, expect = { "3" }`, nil},
		{"a later cycle gives it", increment, `fresh = false, expect = { "3" }`, nil},
		{"a hook counts it", increment, `after = function() lab.count(3) end, expect = { "3" }`, nil},
		{"another start may give it", increment, `before = function(s) s.a = lab.random(0, 1) end, expect = { "3" }`, nil},
		{"the search is incomplete", `function(s) s.a = lab.sum(1) end`, `expect = { "3" }`, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := loadForModel(t, c.actors, c.keys+`, cycles = 10, `+outcomeOfA)
			for _, e := range explainAllSets(t, w, ExplainOptions{}) {
				if !slices.Equal(e.RuledOut, c.want) || c.want != nil && e.Passes() {
					t.Errorf("explain rules out %q, want %q; passes = %v", e.RuledOut, c.want, e.Passes())
				}
			}
			for _, set := range run(t, w).Sets {
				var got []string
				if set.Model != nil {
					got = set.Model.RuledOut
				}
				if !slices.Equal(got, c.want) {
					t.Errorf("a run rules out %q, want %q", got, c.want)
				}
			}
		})
	}
}

func TestRunThatMissesAFaultIsInconclusive(t *testing.T) {
	// One cycle in 2^32 draws the eight zeros, but the model does at once.
	const rarely = `function(s) for i = 1, 8 do if lab.random(0, 15) > 0 then return end end; %s end`
	for _, c := range []struct {
		name, code, keys string
		status           lab.Status
		says             string
	}{
		{"forbidden outcome", "s.a = 1", outcomeOfA + `, forbid = { "1" }`, lab.Inconclusive, "forbidden outcome 1"},
		{"assertion", `error("rare")`, outcomeOfA, lab.Inconclusive, "t.lua:1: rare"},
		{"deadlock in kept state", "s.channel:recv()", "fresh = false", lab.Inconclusive, "waits to receive from s.channel"},
		{"allowed outcome", "s.a = 1", outcomeOfA, lab.Passed, ""},
		{"throughput", `error("rare")`, `fresh = false, mode = "throughput"`, lab.Passed, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := run(t, loadForModel(t, fmt.Sprintf(rarely, c.code), c.keys+", cycles = 1"))
			if result.Status != c.status || !strings.Contains(result.Message, c.says) {
				t.Errorf("got %s: %s", result.Status, result.Message)
			}
		})
	}
}

func TestModelVouchesForFewCyclesThatOnlyAssert(t *testing.T) {
	result := runScript(t, `return { mode = "stress", duration = "10ms", threads = 2, state = { n = lab.atomic(0) },
		actors = { function(s) lab.sleep("5ms"); assert(s.n:add(1) <= 2) end } }`)
	if result.Status != lab.Passed || result.Cycles() >= 100 {
		t.Errorf("%s after %d cycles: %s", result.Status, result.Cycles(), result.Message)
	}
}

func TestRunStoresOnlyTheOutcomesOfAFinishedModel(t *testing.T) {
	result := run(t, loadForModel(t, `function(s) lab.increment(s.a, 3) end`, `threads = { 30, 2 }, cycles = 1, `+outcomeOfA))
	if large := result.Sets[0].Model; large == nil || large.Complete || len(large.Outcomes) > 0 || len(large.Races) != 1 {
		t.Errorf("30 threads have the model %+v, want one with only the race", large)
	}
	if small := result.Sets[1].Model; small == nil || !small.Complete || len(small.Outcomes) != 5 {
		t.Errorf("2 threads have the model %+v, want one with the outcomes 2 to 6", small)
	}
}

func TestRaceHasOneTimelineOverAllSets(t *testing.T) {
	w := loadForModel(t, `function(s) s.a = s.a + 1 end`, `threads = { 2, 3, 4 }, `+outcomeOfA)
	for opts, want := range map[ExplainOptions]int{{}: 1, {Witnesses: true}: 3} {
		witnesses := 0
		for _, e := range explainAllSets(t, w, opts) {
			if e.Races[0].Witness != nil {
				witnesses++
			}
		}
		if witnesses != want {
			t.Errorf("with %+v there are %d witnesses, want %d", opts, witnesses, want)
		}
	}
}

func TestNoModelRunsPastATimeout(t *testing.T) {
	w := loadForModel(t, `function(s) while s.x == 0 do end end`, outcomeOfA)
	w.plan.Timeout = 50 * time.Millisecond
	result := run(t, w)
	hasModel := func(set lab.Set) bool { return set.Model != nil }
	if result.Status != lab.Hung || slices.ContainsFunc(result.Sets, hasModel) {
		t.Errorf("got %+v", result)
	}
}

func TestRacesAndModelsInVerdicts(t *testing.T) {
	const (
		racy   = `function(s) s.x = 1 end, function(s) s.a = s.x end`
		apart  = `function(s) s.x = 1 end, function(s) s.a = s.y end`
		copies = `function(s) s.x = 1 end`
		// Only a search that cannot finish could show that the channel orders the two.
		endless = `function(s) s.x = 1; s.channel:send(lab.random(1, 1000000000)) end, function(s) s.b = s.channel:recv(); s.a = s.x end`
		// Every run gives 1. Arm can also give 0, if the reader draws the one number.
		armOnly = `function(s) s.x = 1; s.y = 1 end,
			function(s) s.a = 1; if lab.random(1, 300) == 1 and s.y == 1 then s.a = s.x end end`
	)
	for _, c := range []struct {
		name, actors, keys string
		status             lab.Status
		says               string
	}{
		{"a race is no fault", racy, outcomeOfA, lab.Passed, ""},
		{"a forbidden race", racy, `forbid = { "race" }`, lab.Failed, "one on s.x, at line 1"},
		{"none to forbid", apart, `forbid = { "race" }`, lab.Passed, ""},
		{"one in a later set of a kept state", copies, `fresh = false, threads = { 1, 2 }, forbid = { "race" }`, lab.Failed, "with 2 threads"},
		{"a search that is cut short", endless, `forbid = { "race" }`, lab.Inconclusive, "could not rule one out"},
		{"an expected race", racy, `expect = { "race" }`, lab.Passed, ""},
		{"none to expect", apart, `expect = { "race" }, ` + outcomeOfA, lab.Inconclusive, "the model finds that impossible"},
		{"Arm is the default", armOnly, `forbid = { "0" }, ` + outcomeOfA, lab.Inconclusive, "on Arm"},
		{"x86 is enough", armOnly, `model = "tso", forbid = { "0" }, ` + outcomeOfA, lab.Passed, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := run(t, loadForModel(t, c.actors, c.keys+", cycles = 1"))
			if result.Status != c.status || !strings.Contains(result.Message, c.says) {
				t.Errorf("got %s: %s", result.Status, result.Message)
			}
		})
	}
}

func TestHostsModelMarksOnlyWhatWasSeen(t *testing.T) {
	e := explain.Explanation{
		Outcomes: []explain.Outcome{{Key: "0", Model: explain.SC}, {Key: "1", Model: explain.Arm}, {Key: "2", Model: explain.Arm, Grade: "forbidden"}},
		Faults:   []explain.Fault{{Kind: explain.Failure, Model: explain.Arm}},
	}
	keepRequired(&e, explain.Models(explain.TSO), []lab.Outcome{{Key: "1"}})
	if seen, _ := e.Outcome("1"); seen.Model != explain.Arm || len(e.Outcomes) != 2 || e.Faulty() {
		t.Errorf("got %+v", e)
	}
}

func TestRunFindsAnArmBugInAWorkloadThatIsTooLargeToFinish(t *testing.T) {
	result := runScript(t, `return { cycles = 1, outcome = { "sum" }, allow = { 36 },
		state = { slots = lab.array(2, 0), head = lab.atomic(0), tail = lab.atomic(0), sum = 0 },
		actors = {
			function(s) for i = 0, 7 do
				while i - s.head:load("acquire") == 2 do end
				s.slots[i % 2 + 1] = i + 1; s.tail:store(i + 1, "relaxed") end end,
			function(s) for i = 0, 7 do
				while s.tail:load("acquire") == i do end
				s.sum = s.sum + s.slots[i % 2 + 1]; s.head:store(i + 1, "release") end end,
		} }`)
	if result.Status != lab.Inconclusive || !strings.Contains(result.Message, "on Arm") || result.Sets[0].Model.Complete {
		t.Errorf("got %s: %s", result.Status, result.Message)
	}
}
