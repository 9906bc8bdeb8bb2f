package model

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/results"
	"github.com/contentionlab/contentionlab/scripting/internal/vm"
)

func TestModelListsWhateverTheVMProduces(t *testing.T) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("this CPU may be weaker than every model")
	}
	compared := 0
	for seed := range *workloads / 3 {
		c := randomCycle(seed)
		c.Wanted = func(explain.Outcome) bool { return false }
		e, _ := c.Explain(t.Context(), testWork)
		if !e.Complete || e.Deadlock { // a hang takes the engine too long to confirm
			continue
		}

		result := runOnVM(t, c, seed)
		listed := slices.ContainsFunc(e.Faults, func(f explain.Fault) bool { return f.Message == result.Message })
		if result.Status != results.Passed && !listed {
			t.Fatalf("seed %d: %s: %s, but the model's faults are %+v", seed, result.Status, result.Message, e.Faults)
		}
		for key := range result.Counts() {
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

func runOnVM(t *testing.T, c *Cycle, seed uint64) results.Result {
	t.Helper()
	plan := c.Plan
	plan.Mode = results.Stress
	if seed%3 == 0 {
		plan.Mode = results.Lockstep
	}
	plan.Fresh = true
	plan.Threads = []int{c.Copies}
	plan.Duration = 10 * time.Millisecond
	plan.Stall = time.Minute
	plan.Seed = seed
	plan, err := plan.Normalize()
	if err != nil {
		t.Fatal(err)
	}
	result, err := engine.Execute(t.Context(), plan, vm.New(c.Program, plan, vm.Hooks{}))
	if err != nil {
		t.Fatal(err)
	}
	return result
}
