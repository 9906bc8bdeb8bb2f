package condition

import (
	"fmt"
	"maps"
	"slices"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/results"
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
	if count, ok := run.State["count"]; ok && count.IsCell() && !count.Bool {
		v.Count = count.Cells[0]
		v.countIs = "state.count"
	}
	for _, set := range run.Sets {
		for _, outcome := range set.Outcomes {
			v.addOutcome(outcome, references)
		}
	}
	for _, ref := range references {
		if cell, ok := v.cell(ref); ok {
			v.State[ref.key] = withCell(v.State[ref.key], ref.path, cell)
		}
	}
	return v
}

// withCell adds a cell to the part of the state that expr sees, which may be nil so far.
// An array is a map there too, so that it counts from 1, as Lua does.
func withCell(part any, path []step, cell lab.Value) any {
	if len(path) == 0 {
		return cell.Native()
	}
	inner, ok := part.(map[any]any)
	if !ok {
		inner = map[any]any{}
	}
	var key any = path[0].field
	if path[0].index != 0 {
		key = path[0].index
	}
	inner[key] = withCell(inner[key], path[1:], cell)
	return inner
}

// cell returns the integer or boolean of the state that a reference names, if the run has it.
func (v *values) cell(ref reference) (lab.Value, bool) {
	if ref.name != "state" {
		return lab.Value{}, false
	}
	cell, err := v.follow(ref)
	return cell, err == nil && cell.IsCell()
}

func (v *values) addOutcome(outcome lab.Outcome, references []reference) {
	if slices.ContainsFunc(references, func(ref reference) bool { return ref.name == "outcomes" && ref.key == outcome.Key }) {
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
		_, ok := v.cell(ref)
		return ok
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
		_, err := v.follow(ref)
		return err
	}
	return nil
}

// follow returns the cell of the state that a reference names. It returns the zero
// Value and no error for one that the run may have, but has not stored.
func (v *values) follow(ref reference) (lab.Value, error) {
	if v.state == nil {
		return lab.Value{}, fmt.Errorf("unknown name %v: the run has fresh state for each cycle, or none; use outcomes[\"KEY\"]", ref)
	}
	var part lab.Value
	for _, name := range slices.Sorted(maps.Keys(v.state)) {
		part.Fields = append(part.Fields, results.Field{Name: name, Value: v.state[name]})
	}
	spelt := "state"
	path := slices.Concat([]step{{field: ref.key}}, ref.path)
	for i, s := range path {
		position := slices.Index(fieldNames(part), s.field)
		switch {
		case part.Array && (s.index == 0 || s.index > part.Len()):
			return lab.Value{}, needsIndex(spelt, part)
		case part.Array:
			part = part.Element(s.index - 1)
		case s.index != 0:
			return lab.Value{}, fmt.Errorf("%s is not an array", spelt)
		case part.IsCell():
			return lab.Value{}, fmt.Errorf("%s is not a record", spelt)
		case position >= 0:
			part = part.Fields[position].Value
		case v.status != lab.Passed && slices.ContainsFunc(path[i:], func(later step) bool { return later.index != 0 }):
			return lab.Value{}, nil // it may be a large array, which checkpoints leave out
		default:
			return lab.Value{}, fmt.Errorf("unknown name %v; %s", ref, suggest.Hint(s.field, spelt+".", fieldNames(part)))
		}
		spelt += s.String()
	}
	switch {
	case part.Array:
		return lab.Value{}, needsIndex(spelt, part)
	case !part.IsCell():
		return lab.Value{}, fmt.Errorf("%s is a record; %s", spelt, suggest.Hint("", spelt+".", fieldNames(part)))
	}
	return part, nil
}

func needsIndex(spelt string, array lab.Value) error {
	return fmt.Errorf("%s is an array; give it an index from 1 to %d", spelt, array.Len())
}

func fieldNames(record lab.Value) (names []string) {
	for _, field := range record.Fields {
		names = append(names, field.Name)
	}
	return names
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
			cell, _ := v.cell(ref)
			shown[ref.String()] = cell.Native()
		default:
			shown[ref.name] = simple[ref.name]
		}
	}
	return shown
}
