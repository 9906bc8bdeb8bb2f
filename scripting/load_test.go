package scripting

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func TestNames(t *testing.T) {
	const suite = `local a = { function() end }; return { { actors = a }, { name = "own", actors = a }, { actors = a } }`
	for _, c := range []struct{ file, script, want string }{
		{"some dir/race.lua", idleScript, "race"},
		{"RACE.LUA", idleScript, "RACE"},
		{"race.v2", idleScript, "race.v2"},
		{"-", idleScript, "stdin"},
		{"ways.lua", suite, "ways 1,own,ways 3"},
	} {
		workloads, err := Load(t.Context(), runs.Request{File: c.file, Script: c.script}, Options{})
		var names []string
		for _, w := range workloads {
			names = append(names, w.Outline().Name)
		}
		if got := strings.Join(names, ","); got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.file, got, err, c.want)
		}
	}
}

func TestParamsAndRecords(t *testing.T) {
	const script = `lab.record(lab.param("n", 1), "n"); lab.record(lab.param("text", "x")); lab.record(lab.param("on", false))
		print("loaded", 1)
		return { cycles = 2, actors = { function() end }, end_of_cycle = function(_, cycle) lab.record(cycle / lab.param("late", 1)) end }`
	var got []runs.Record
	var printed []string
	req := runs.Request{Script: script, Params: map[string]string{"n": "010", "text": "5", "on": "true", "late": "2"}}
	run(t, loadOne(t, req, Options{
		Record: func(r runs.Record) { got = append(got, r) },
		Print:  func(line string) { printed = append(printed, line) },
	}))
	want := []runs.Record{{Value: int64(10), Label: "n"}, {Value: "5"}, {Value: true}, {Value: 0.5, Cycle: 1}, {Value: int64(1), Cycle: 2}}
	if !slices.Equal(got, want) || !slices.Equal(printed, []string{"loaded\t1"}) {
		t.Errorf("recorded %v and printed %q; want %v", got, printed, want)
	}
	for param, want := range map[string]string{
		"n": "must be a number", "on": "must be a boolean", "txet": `no such parameter; did you mean text\?`, "cycles": "use --cycles",
	} {
		req.Params = map[string]string{param: "many"}
		_, err := Load(t.Context(), req, Options{})
		wantError(t, err, want)
	}
}

func TestSeedDecidesRandomNumbers(t *testing.T) {
	draw := func(seed uint64) lab.State {
		return run(t, loadOne(t, runs.Request{Seed: seed, Script: `return { state = { top = lab.random(1, 1e15), actor = 0 },
			actors = { function(s) s.actor = lab.random(1, 1e15) end } }`}, Options{})).State
	}
	first, again, other := draw(1), draw(1), draw(2)
	for _, name := range []string{"top", "actor"} {
		if !reflect.DeepEqual(first[name], again[name]) || reflect.DeepEqual(first[name], other[name]) {
			t.Errorf("%s drew %v and %v from one seed, and %v from another", name, first[name], again[name], other[name])
		}
	}
}

func TestRegisteredNameMustBeFree(t *testing.T) {
	_, err := Load(t.Context(), runs.Request{Script: idleScript}, Options{Funcs: map[string]Func{"count": testFuncs["sum"]}})
	wantError(t, err, "cannot register lab.count")
}
