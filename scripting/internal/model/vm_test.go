package model

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting/internal/vm"
)

func TestModelListsWhateverTheVMProduces(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("this CPU may be weaker than TSO")
	}
	compared := 0
	for seed := range *workloads / 3 {
		c := randomCycle(seed)
		c.Wanted = func(explain.Outcome) bool { return false }
		e, _ := c.Explain(t.Context(), 20*WorkPerMillisecond)
		if !e.Complete || e.Deadlock { // a hang takes the engine too long to confirm
			continue
		}
		plan := c.Plan
		plan.Mode, plan.Fresh, plan.Threads = []lab.Mode{lab.Stress, lab.Stress, lab.Lockstep}[seed%3], true, []int{c.Copies}
		plan.Duration, plan.Stall, plan.Seed = 10*time.Millisecond, time.Minute, seed
		plan, err := plan.Normalize()
		if err != nil {
			t.Fatal(err)
		}
		res, err := engine.Execute(t.Context(), plan, vm.New(c.Program, plan, vm.Hooks{}))
		listed := slices.ContainsFunc(e.Faults, func(f explain.Fault) bool { return f.Message == res.Message })
		if err != nil || res.Status != lab.Passed && !listed {
			t.Fatalf("seed %d: %s: %s (%v), but the model's faults are %+v", seed, res.Status, res.Message, err, e.Faults)
		}
		for key := range res.Counts() {
			compared++
			if _, ok := e.Outcome(key); !ok {
				t.Errorf("seed %d: the VM gave %s, which the model does not list", seed, key)
			}
		}
	}
	if compared == 0 {
		t.Error("no run had an outcome")
	}
}
