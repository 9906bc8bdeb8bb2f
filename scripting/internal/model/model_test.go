package model

import (
	"reflect"
	"slices"
	"testing"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

func explainAll(t *testing.T, c *Cycle, work int64) explain.Explanation {
	c.Wanted = func(explain.Outcome) bool { return true }
	e, _ := c.Explain(t.Context(), work)
	return e
}

func TestCutShortSearchIsRepeatableAndNeverWrong(t *testing.T) {
	cut := 0
	for seed := range *workloads / 3 {
		c := randomCycle(seed)
		whole := explainAll(t, c, 20*WorkPerMillisecond)
		if !whole.Complete {
			continue
		}
		work := int64(Unlimited)
		if seed%2 == 0 {
			work = int64(whole.States) * workPerMove
		} else {
			c.Memory = 1 << 11
		}
		part := explainAll(t, c, work)
		if !reflect.DeepEqual(part, explainAll(t, c, work)) {
			t.Fatalf("seed %d: two searches with one budget differ", seed)
		}
		if part.Complete && len(part.Outcomes) != len(whole.Outcomes) || part.Deadlock && !whole.Deadlock {
			t.Fatalf("seed %d: got %+v, but the whole is %+v", seed, part, whole)
		}
		for _, o := range part.Outcomes {
			if want, _ := whole.Outcome(o.Key); want.Model != o.Model {
				t.Fatalf("seed %d: %s is %q, not %q", seed, o.Key, want.Model, o.Model)
			}
		}
		cut += int(ir.Bit(!part.Complete))
	}
	if cut == 0 {
		t.Error("no search was cut short")
	}
}

func TestNamedFencesRemoveTheOutcome(t *testing.T) {
	tried := 0
	for seed := range *workloads {
		c := randomCycle(seed)
		e := explainAll(t, c, 20*WorkPerMillisecond)
		i := slices.IndexFunc(e.Outcomes, func(o explain.Outcome) bool { return o.Model == explain.TSO })
		if i < 0 || e.States > 2000 {
			continue
		}
		tried++
		for _, fence := range e.Outcomes[i].Witness.Fences {
			c.Program.Actors[fence.Actor[0]-'a'].Code[fence.After-1].Order = ir.SeqCst
		}
		if _, remains := exploreForTest(t, c, rules{repeats: 3, plain: true}).found[finding{key: e.Outcomes[i].Key}]; remains {
			t.Errorf("seed %d: %s remains after: %s", seed, e.Outcomes[i].Key, e.Outcomes[i].Witness.Cause)
		}
	}
	if tried == 0 {
		t.Error("no workload needed a fence")
	}
}
