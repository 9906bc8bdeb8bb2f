package scripting

import (
	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// planTurn changes a workload's plan to that of one turn of a comparison. A turn
// is never longer than the run that the script and the settings ask for.
func (w *Workload) planTurn(plan *engine.Plan, turn scaling.Turn) {
	plan.Seed = turn.Seed
	plan.Progress = nil // a checkpoint would disturb so short a run
	if !turn.First {
		plan.Explain = nil
	}

	settings := w.script.req.Settings
	hasLength := w.def.cycles != 0 || w.def.duration != 0 || settings.Cycles != 0 || settings.Duration != 0
	if !hasLength { // Lockstep's default may be one cycle, whose time is all the harness's.
		plan.Cycles = 0
		plan.Duration = engine.DefaultDuration
	}
	hookMayCountCycles := plan.Cycles != 0 && (w.def.hooks[endOfSet] != nil || w.def.hooks[after] != nil)
	mustMeetExpected := turn.Long && len(plan.Expect) > 0
	if hookMayCountCycles || mustMeetExpected {
		return
	}
	if turn.Long {
		plan.MaxDuration = plan.Duration // for a check of slow cycles, which needs enough of them to pass
	}
	plan.Duration = turn.Duration(plan.Duration, len(plan.Threads))
}
