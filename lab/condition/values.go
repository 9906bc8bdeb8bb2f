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

// values are what the names in a condition stand for, for one run. The exported
// fields are the environment that expr sees. Where a type is any, the script chooses it.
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

	status    lab.Status
	started   bool   // the run has left the queue for a worker
	measured  bool   // it has stored a checkpoint or a result
	countIs   string // the name that Count stands for
	state     lab.State
	keyFormat *runs.KeyFormat
	machine   vm.VM // reused, since a search evaluates once for each record
}

// valuesOf returns the values of a run. Of its state and outcomes, only those that are referenced are set.
func valuesOf(run runs.Run, references []reference) *values {
	v := &values{
		Count:    run.Cycles(),
		Cycles:   run.Cycles(),
		Records:  run.Records,
		Status:   string(run.Status),
		Done:     run.Status.Done(),
		State:    map[string]any{},
		Outcomes: map[string]int64{},

		status:    run.Status,
		started:   !run.Started.IsZero(),
		measured:  run.CPUs > 0, // every result from the engine has its CPUs
		countIs:   "cycles",
		state:     run.State,
		keyFormat: run.KeyFormat,
	}
	if count, ok := run.State["count"]; ok && !count.Array && !count.Bool {
		v.Count = count.Cells[0]
		v.countIs = "state.count"
	}
	for _, set := range run.Sets {
		for _, outcome := range set.Outcomes {
			v.addOutcome(outcome, references)
		}
	}
	for _, ref := range references {
		field, ok := run.State[ref.key]
		if !ok || ref.name != "state" {
			continue
		}
		if field.Array {
			// expr counts from 0, and a spare first element makes it count from 1, as Lua does.
			field.Cells = slices.Concat([]int64{0}, field.Cells)
		}
		v.State[ref.key] = field.Native()
	}
	return v
}

func (v *values) addOutcome(outcome lab.Outcome, references []reference) {
	if slices.Contains(references, reference{name: "outcomes", key: outcome.Key}) {
		v.Outcomes[outcome.Key] += outcome.Count
	}
	if outcome.Grade == lab.Forbidden {
		v.Forbidden += outcome.Count
	}
	if outcome.Grade == lab.Interesting {
		v.Interesting += outcome.Count
	}
}

func (v *values) setRecord(record runs.Record) {
	v.Value = record.Value
	v.Label = record.Label
	v.Cycle = record.Cycle
}

// has reports whether the run has a value for the reference yet.
func (v *values) has(ref reference) bool {
	switch ref.name {
	case "status", "done", "runs", "value", "label", "cycle":
		return true
	case "records":
		return v.started
	case "state":
		return v.State[ref.key] != nil
	case "count", "cycles", "outcomes", "forbidden", "interesting":
		return v.measured
	}
	panic("condition: unknown name " + ref.name)
}

// check returns an error if the reference names something that the run will never have.
func (v *values) check(ref reference) error {
	switch {
	case ref.name == "outcomes" && v.keyFormat != nil:
		if err := v.keyFormat.Check(ref.key); err != nil {
			return fmt.Errorf("outcomes has the key %w", err)
		}
	case ref.name == "state" && v.measured:
		return v.checkField(ref)
	}
	return nil
}

func (v *values) checkField(ref reference) error {
	field, ok := v.state[ref.key]
	switch {
	case v.state == nil:
		return fmt.Errorf("unknown name %v: the run has fresh state for each cycle, or none; use outcomes[\"KEY\"]", ref)
	case !ok && ref.index != 0 && v.status != lab.Passed:
		return nil // it may be a large array, which checkpoints leave out
	case !ok:
		return fmt.Errorf("unknown name %v; %s", ref, suggest.Hint(ref.key, "state.", slices.Sorted(maps.Keys(v.state))))
	case field.Array && (ref.index == 0 || ref.index > len(field.Cells)):
		return fmt.Errorf("state.%s is an array; give it an index from 1 to %d", ref.key, len(field.Cells))
	case !field.Array && ref.index != 0:
		return fmt.Errorf("state.%s is not an array", ref.key)
	}
	return nil
}

// shown returns, for an answer, the values that the run has for the references, by their spelling.
func (v *values) shown(references []reference) map[string]any {
	simple := map[string]any{
		"count": v.Count, "cycles": v.Cycles, "records": v.Records, "runs": v.Runs,
		"status": v.Status, "done": v.Done, "forbidden": v.Forbidden, "interesting": v.Interesting,
	}
	shown := map[string]any{}
	for _, ref := range references {
		if !v.has(ref) || v.check(ref) != nil || slices.Contains(recordNames, ref.name) {
			continue
		}
		switch ref.name {
		case "outcomes":
			shown[ref.String()] = v.Outcomes[ref.key]
		case "state":
			field := v.state[ref.key]
			cell := field.Cells[max(ref.index-1, 0)]
			shown[ref.String()] = lab.Value{Cells: []int64{cell}, Bool: field.Bool}.Native()
		default:
			shown[ref.name] = simple[ref.name]
		}
	}
	return shown
}
