package model

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// testWork is enough for most random workloads, and keeps the rest from taking long.
const testWork = 20 * WorkPerMillisecond

func explainWithWitnesses(t *testing.T, c *Cycle, work int64) explain.Explanation {
	c.Wanted = func(explain.Outcome) bool { return true }
	e, _ := c.Explain(t.Context(), work)
	return e
}

func TestSearchThatIsCutShortIsRepeatableAndNeverWrong(t *testing.T) {
	skipIfShort(t)
	cutShort := 0
	for seed := range *workloads / 3 {
		c := randomCycle(seed)
		whole := explainWithWitnesses(t, c, testWork)
		if !whole.Complete {
			continue
		}
		work := int64(Unlimited)
		if seed%2 == 0 {
			work = int64(whole.States) * workPerMove // too little, since a state has several moves
		} else {
			c.Memory = 2 * minChunkBytes
		}
		part := explainWithWitnesses(t, c, work)
		if !part.Complete {
			cutShort++
		}

		if again := explainWithWitnesses(t, c, work); !reflect.DeepEqual(part, again) {
			t.Fatalf("seed %d: two searches with one budget differ", seed)
		}
		claimsTooMuch := part.Complete && len(part.Outcomes) != len(whole.Outcomes)
		falseAlarm := part.Deadlock && !whole.Deadlock
		if claimsTooMuch || falseAlarm {
			t.Fatalf("seed %d: got %+v, but the whole is %+v", seed, part, whole)
		}
		for _, got := range part.Outcomes {
			if want, _ := whole.Outcome(got.Key); got.Model != want.Model {
				t.Fatalf("seed %d: %s needs %q, not %q", seed, got.Key, want.Model, got.Model)
			}
		}
	}
	if cutShort == 0 {
		t.Error("no search was cut short")
	}
}

// This puts the fences in by another way than fence.go does: it makes each store an ordered one.
func TestAdvisedFencesRemoveTheOutcome(t *testing.T) {
	skipIfShort(t)
	tried := 0
	for seed := range *workloads {
		c := randomCycle(seed)
		c.Models = explain.Models(explain.TSO)
		e := explainWithWitnesses(t, c, testWork)
		i := slices.IndexFunc(e.Outcomes, func(o explain.Outcome) bool {
			return o.Witness != nil && strings.HasSuffix(o.Witness.Cause, "would remove it.")
		})
		if i < 0 {
			continue
		}
		outcome := e.Outcomes[i]
		for _, fence := range outcome.Witness.Fences {
			actor := slices.IndexFunc(c.Plan.Actors, func(a engine.Actor) bool { return a.Name == fence.Actor })
			c.Program.Actors[actor].Code[fence.After-1].Order = ir.SeqCst
		}
		s := exploreUnreduced(t, c, 3)
		if _, remains := s.foundAt[finding{key: outcome.Key}]; remains {
			t.Errorf("seed %d: %s remains, in spite of: %s", seed, outcome.Key, outcome.Witness.Cause)
		}
		if s.err == nil {
			tried++
		}
	}
	if tried == 0 {
		t.Error("no workload needed a fence")
	}
}

func TestFencesChangeNothingUnderSC(t *testing.T) {
	for seed := range *workloads / 3 {
		c := randomCycle(seed)
		want := exploreReduced(t, c, noBuffers, seed)
		if want.err != nil {
			continue
		}
		// Each branch gets a fence on one way out, on both or on none, as the seed has it.
		fences := map[fenceEdge]ir.Order{}
		for actor, f := range c.Program.Actors {
			for pc := range f.Code {
				for way, next := range f.Next(pc) {
					if (seed+uint64(pc))>>way&1 != 0 {
						fences[fenceEdge{actor: actor, from: pc, to: next}] = ir.SeqCst
					}
				}
			}
		}
		p := newProgram(c, patch{fences: fences}, want.budget)
		p.analyzeSharing()
		got := explore(p, allReductions(newSC), want.budget)
		if !slices.Equal(sortedFindings(got), sortedFindings(want)) {
			t.Fatalf("seed %d:\n got %v\nwant %v", seed, sortedFindings(got), sortedFindings(want))
		}
	}
}
