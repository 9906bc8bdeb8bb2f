package scripting

import (
	"context"

	"github.com/contentionlab/contentionlab/scripting/internal/outer"
)

// Each run must start from what the top level left, so that a workload gives
// the same answer alone as after others of its suite. Running the top level
// again for every workload would do that, but takes quadratic time in a large
// suite. So the workloads share one Lua state, and one is loaded again only if
// an earlier hook may have changed something that it can see.

// hookEffects are what the hooks that have run in a Lua state may have left behind.
type hookEffects struct {
	changes     outer.Changes
	drewRandom  bool // a generator has moved on from where the top level left it
	interrupted bool // a run was cut short, so a hook that was stuck in a builtin may still be running
}

// add notes that hooks with the given reach are run.
func (e *hookEffects) add(reach *outer.Reach) {
	e.changes.Add(reach)
	e.drewRandom = e.drewRandom || reach.MayCall(usesGenerator)
}

func usesGenerator(builtin string) bool {
	return builtin == "lab.random" || builtin == "math.random" || builtin == "math.randomseed"
}

// pristine returns the workload in a Lua state where it cannot tell that any hook has run.
func (w *Workload) pristine(ctx context.Context) (*Workload, error) {
	if w.seesEarlierHooks() {
		return w.reload(ctx)
	}
	return w, nil
}

func (w *Workload) seesEarlierHooks() bool {
	effects := &w.script.effects
	if effects.interrupted {
		return true // and the state must not even be read
	}
	if effects.drewRandom && w.def.reach.MayCall(usesGenerator) {
		return true
	}
	return effects.changes.VisibleTo(w.def.reach) || w.def.constants.Changed() != nil
}
