package vm

import (
	"runtime"
	"slices"
	"testing"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// On a busy machine a thread may get no CPU for longer than the watchdog takes to
// confirm a deadlock. If it were left out, its partner would seem to wait for nobody.
func TestAThreadThatHasYetToStartIsUnfinished(t *testing.T) {
	actor := func(op ir.Op) ir.Func {
		return ir.Func{Regs: 1, Code: []ir.Instr{{Op: op, Index: ir.K(1)}, {Op: ir.Return}}}
	}
	program := &ir.Program{
		Fields: []ir.Field{{Name: "wg", Kind: ir.WaitGroup, Len: 1, Init: 1}},
		Actors: []ir.Func{actor(ir.GroupWait), actor(ir.GroupDone), {Regs: 1, Code: []ir.Instr{{Op: ir.Return}}}},
	}
	for _, cpus := range []int{1, 3} { // by columns, and by whole calls
		setup := engine.Setup{Actors: []int{0, 1, 2}, Workers: 3, States: 1, CPUs: cpus, Signal: new(engine.Signal)}
		threads, err := New(program, engine.Plan{}, Hooks{}).Lockstep(setup)
		if err != nil || threads.Call(2) != nil {
			t.Fatal("the third thread did not run", err)
		}
		waited := make(chan error)
		go func() { waited <- threads.Call(0) }()

		var statuses []engine.ThreadStatus
		for !slices.ContainsFunc(statuses, func(s engine.ThreadStatus) bool { return s.Wait == engine.Blocked }) {
			runtime.Gosched()
			statuses = threads.(engine.Inspector).Inspect()
		}
		if len(statuses) != 2 || statuses[1].Thread != 1 || statuses[1].Wait >= engine.MayBeWaiting {
			t.Errorf("on %d CPUs, got %+v; want the second thread too, and not as waiting", cpus, statuses)
		}
		if threads.Call(1) != nil || <-waited != nil {
			t.Error("the cycle did not end")
		}
	}
}
