package condition

import (
	"fmt"
	"maps"
	"slices"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/expr-lang/expr/vm"
)

// values are what the names in a condition stand for. Where the type is any, a script chooses it.
type values struct {
	Count       int64            `expr:"count"`
	Cycles      int64            `expr:"cycles"`
	Records     int64            `expr:"records"`
	Runs        int64            `expr:"runs"`
	Status      string           `expr:"status"`
	Done        bool             `expr:"done"`
	State       map[string]any   `expr:"state"`
	Outcomes    map[string]int64 `expr:"outcomes"`
	Forbidden   int64            `expr:"forbidden"`
	Interesting int64            `expr:"interesting"`

	Value any    `expr:"value"`
	Label string `expr:"label"`
	Cycle int64  `expr:"cycle"`

	started  bool   // the run has left the queue for a worker
	measured bool   // it has stored a checkpoint, or ended
	countIs  string // the name that Count stands for
	state    lab.State
	machine  vm.VM
}

// valuesOf returns the values of a run, with those of its state that are in uses.
func valuesOf(run runs.Run, uses []reference) *values {
	v := &values{
		Cycles: run.Cycles(), Records: run.Records, Status: string(run.Status), Done: run.Status.Done(),
		State: map[string]any{}, Outcomes: run.Counts(),
		started: !run.Started.IsZero(), measured: run.CPUs > 0, state: run.State,
	}
	v.Count, v.countIs = v.Cycles, "cycles"
	if count, ok := run.State["count"]; ok && !count.Array && !count.Bool {
		v.Count, v.countIs = count.Cells[0], "state.count"
	}
	for _, set := range run.Sets {
		for _, o := range set.Outcomes {
			switch o.Grade {
			case lab.Forbidden:
				v.Forbidden += o.Count
			case lab.Interesting:
				v.Interesting += o.Count
			}
		}
	}
	for _, r := range uses {
		if field, ok := run.State[r.key]; ok && r.name == "state" {
			if field.Array { // a spare first element makes indexes count from 1
				field.Cells = slices.Concat([]int64{0}, field.Cells)
			}
			v.State[r.key] = field.Native()
		}
	}
	return v
}

// has reports whether the run has a value for the reference yet.
func (v *values) has(r reference) bool {
	switch r.name {
	case "status", "done", "runs", "value", "label", "cycle":
		return true
	case "records":
		return v.started
	case "state":
		return v.State[r.key] != nil
	}
	return v.measured
}

// check returns an error if the reference names state that the run will never have.
func (v *values) check(r reference) error {
	if r.name != "state" || !v.measured {
		return nil
	}
	field, ok := v.state[r.key]
	switch {
	case v.state == nil:
		return fmt.Errorf("unknown name %v: the run has fresh state for each cycle, or none; use outcomes[\"KEY\"]", r)
	case !ok && r.index != 0 && v.Status != string(lab.Passed):
		return nil // checkpoints leave out large arrays
	case !ok:
		return fmt.Errorf("unknown name %v; %s", r, suggest.Hint(r.key, "state.", slices.Sorted(maps.Keys(v.state))))
	case field.Array && (r.index == 0 || r.index > len(field.Cells)):
		return fmt.Errorf("state.%s is an array; give it an index from 1 to %d", r.key, len(field.Cells))
	case !field.Array && r.index != 0:
		return fmt.Errorf("state.%s is not an array", r.key)
	}
	return nil
}

// seen returns the values that the run has for the references, by their spelling.
func (v *values) seen(uses []reference) map[string]any {
	plain := map[string]any{
		"count": v.Count, "cycles": v.Cycles, "records": v.Records, "runs": v.Runs,
		"status": v.Status, "done": v.Done, "forbidden": v.Forbidden, "interesting": v.Interesting,
	}
	seen := map[string]any{}
	for _, r := range uses {
		switch {
		case !v.has(r) || slices.Contains(recordNames, r.name) || v.check(r) != nil:
		case r.name == "outcomes":
			seen[r.String()] = v.Outcomes[r.key]
		case r.name == "state":
			field := v.state[r.key]
			seen[r.String()] = lab.Value{Cells: field.Cells[max(r.index-1, 0):], Bool: field.Bool}.Native()
		default:
			seen[r.name] = plain[r.name]
		}
	}
	return seen
}
