package main

import (
	"os"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
)

func TestAComparisonThatIsStoppedKeepsItsTurnsAndDoesNotPass(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*workspace, *process){
		"Ctrl-C":     func(ws *workspace, p *process) { ws.check(p.Process.Signal(os.Interrupt)) },
		"lab cancel": func(ws *workspace, _ *process) { ws.lab("cancel", "2").exits(exitOK, "cancelled") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ws := newWorkspace(t)
			ws.write("count.lua", `return { state = { n = 0 }, actors = { function(s) lab.sleep("100ms"); s.n = 1 end }, outcome = { "n" } }`)
			// Turns can hardly show that a repeat is not slower at all, so they go on.
			p := ws.lab("compare", "count.lua", "count.lua", "--fail-over", "0%", "--duration", "1ms")
			ws.await(1, "count > 0")
			ws.await(2, "count > 0")
			stop(ws, p)
			p.exits(exitStopped, "Gate: undecided", "cancelled")
			for _, id := range []int64{1, 2} {
				run := ws.get(id)
				if run.Status != lab.Cancelled || run.Cycles() == 0 || run.Counts()["1"] != run.Cycles() {
					t.Errorf("run %d is %s after %d cycles, with the outcomes %v", id, run.Status, run.Cycles(), run.Counts())
				}
			}
		})
	}
}
