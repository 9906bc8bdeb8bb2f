package engine

import (
	"errors"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab/results"
)

func TestDefaultLength(t *testing.T) {
	one, two := []Actor{{}}, []Actor{{}, {}}
	for name, c := range map[string]struct {
		plan     Plan
		oneCycle bool
	}{
		"no check":                   {Plan{Actors: two}, true},
		"one thread":                 {Plan{Actors: one, HasCheck: true}, true},
		"a check of two actors":      {Plan{Actors: two, HasCheck: true}, false},
		"two threads in a later set": {Plan{Actors: one, Threads: []int{1, 2}, HasCheck: true}, false},
		"an actor's own copies":      {Plan{Actors: []Actor{{Copies: 2}}, HasCheck: true}, false},
		"a grade":                    {Plan{Actors: two, Forbid: []string{"1"}}, false},
		"throughput":                 {Plan{Actors: one, Mode: results.Throughput}, false},
	} {
		wantCycles, wantDuration := int64(0), time.Second
		if c.oneCycle {
			wantCycles, wantDuration = 1, 0
		}
		plan, err := c.plan.Normalize()
		if err != nil || plan.Cycles != wantCycles || plan.Duration != wantDuration {
			t.Errorf("%s: %d cycles and %v, error %v", name, plan.Cycles, plan.Duration, err)
		}
	}
}

func TestPlanErrorsNameTheirKey(t *testing.T) {
	actors := []Actor{{}}
	for key, plan := range map[string]Plan{
		"actors":  {},
		"mode":    {Actors: actors, Mode: "fast"},
		"every":   {Actors: actors, Mode: results.Stress, Every: time.Second},
		"fresh":   {Actors: actors, Mode: results.Throughput, Fresh: true},
		"cycles":  {Actors: actors, Cycles: -1},
		"threads": {Actors: actors, Threads: []int{1, MaxThreads + 1}},
		"forbid":  {Actors: actors, Forbid: []string{"1"}, Expect: []string{"1"}},
	} {
		_, err := plan.Normalize()
		if mistake, ok := errors.AsType[*PlanError](err); !ok || mistake.Key != key {
			t.Errorf("got %#v, want an error in %s", err, key)
		}
	}
}
