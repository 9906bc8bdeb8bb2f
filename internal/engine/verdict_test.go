package engine

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/results"
)

func TestVerdictsThatDependOnTheModel(t *testing.T) {
	complete := &explain.Explanation{Complete: true, Outcomes: []explain.Outcome{{Key: "2"}}}
	partial := &explain.Explanation{Outcomes: complete.Outcomes}
	faulty := &explain.Explanation{Complete: true, Outcomes: complete.Outcomes, Faults: []explain.Fault{{Kind: explain.Deadlock}}}
	rulesOut := &explain.Explanation{Complete: true, Outcomes: complete.Outcomes, RuledOut: []string{"1"}}

	for name, c := range map[string]struct {
		model          *explain.Explanation
		seen           string
		cycles         int64
		cause          error
		expect         []string
		endOfCycleHook bool

		want    results.Status
		message string
	}{
		"listed":               {model: complete, seen: "2", cycles: 1000, want: results.Passed},
		"unlisted":             {model: complete, seen: "1", cycles: 1000, want: results.Inconclusive, message: "outcome 1 with 2 threads, which the model calls impossible"},
		"unlisted, partial":    {model: partial, seen: "1", cycles: 1000, want: results.Passed},
		"counted by a hook":    {model: complete, seen: "by hook", cycles: 1000, want: results.Passed},
		"an unlisted failure":  {model: complete, seen: "2", cause: actorFault(errors.New("boom")), want: results.Failed, message: "boom\nthe run met this failure"},
		"a fault not met":      {model: faulty, seen: "2", cycles: 1000, want: results.Inconclusive, message: "possible deadlock, which the model reaches with 2 threads"},
		"expected, impossible": {model: rulesOut, seen: "2", cycles: 1000, expect: []string{"1"}, want: results.Inconclusive, message: "finds that impossible"},
		"few, vouched for":     {model: complete, seen: "2", cycles: 33, want: results.Passed},
		"few, partial":         {model: partial, seen: "2", cycles: 33, want: results.Inconclusive, message: "only 33 cycles"},
		"few, with a hook":     {model: complete, seen: "2", cycles: 33, endOfCycleHook: true, want: results.Inconclusive, message: "only 33 cycles"},
	} {
		r := &run{
			plan:   Plan{Mode: results.Stress, HasCheck: true, Expect: c.expect},
			traits: Traits{Threads: Interpreted, HasEndOfCycle: c.endOfCycleHook},
		}
		r.record = newRunRecord(&r.plan)
		record := r.record.addSet(results.Set{Copies: 1, Threads: 2, Model: c.model}, 2)
		tallies := make([]Tally, 1)
		if c.seen == "by hook" {
			tallies[0].AddKey(c.seen)
		} else {
			tallies[0].addText(c.seen, 0)
		}
		if err := record.addTallies(c.cycles, 1, tallies, nil); err != nil {
			t.Fatal(err)
		}
		status, message := r.verdict(results.Result{Sets: r.record.snapshot()}, c.cause)
		if status != c.want || !strings.Contains(message, c.message) {
			t.Errorf("%s: got %s (%s), want %s (%s)", name, status, message, c.want, c.message)
		}
	}
}

func TestOnlyAPaceThatLimitsTheCyclesAsksForFew(t *testing.T) {
	for _, c := range []struct {
		every, duration time.Duration
		tooFew          bool
	}{
		{100 * time.Millisecond, time.Second, false},
		{time.Millisecond, time.Second, true},
		{100 * time.Millisecond, 0, true},
	} {
		plan, err := Plan{Every: c.every, Duration: c.duration, Actors: make([]Actor, 2), HasCheck: true}.Normalize()
		if err != nil {
			t.Fatal(err)
		}
		if got := plan.tooFewCycles(&results.Set{Threads: 2, Cycles: 10}); got != c.tooFew {
			t.Errorf("every %v for %v: too few is %v", c.every, c.duration, got)
		}
	}
}
