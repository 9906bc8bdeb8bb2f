package contentionlab_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const idleScript = "return { actors = { function() end } }"

func open(t *testing.T, opts contentionlab.Options) *contentionlab.Lab {
	l, err := contentionlab.Open(filepath.Join(t.TempDir(), "lab.db"), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func TestAScriptThatDoesNotLoadStoresNothing(t *testing.T) {
	l := open(t, contentionlab.Options{})
	_, err := l.Submit(t.Context(),
		runs.Request{File: "good.lua", Script: idleScript},
		runs.Request{File: "bad.lua", Script: "print('so far')\nerror('no further')"})
	script, ok := errors.AsType[*contentionlab.ScriptError](err)
	if !ok || !errors.Is(err, runs.ErrScript) {
		t.Fatalf("got %#v", err)
	}
	if !strings.Contains(script.Message, "bad.lua:2") || !slices.Equal(script.Log, []string{"so far"}) {
		t.Errorf("got %#v", script)
	}
	if _, err := os.Stat(l.Store().Path()); err == nil {
		t.Error("the store was created")
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for says, settings := range map[string]runs.Settings{
		"negative": {Stall: -1}, "at least 1": {Threads: []int{0}}, "lockstep": {Mode: "fast"},
	} {
		_, err := open(t, contentionlab.Options{}).Submit(t.Context(), runs.Request{Script: idleScript, Settings: settings})
		if !errors.Is(err, runs.ErrScript) || !strings.Contains(err.Error(), says) {
			t.Errorf("%+v: got %v", settings, err)
		}
	}
}

func TestOnlyAScriptCanBeSubmitted(t *testing.T) {
	_, err := open(t, contentionlab.Options{}).Submit(t.Context(), runs.Request{Kind: runs.Test, Script: idleScript})
	if !errors.Is(err, runs.ErrScript) || !strings.Contains(err.Error(), "only a script") {
		t.Errorf("got %v", err)
	}
}

func TestTheRunsOfOneSubmissionShareAGroup(t *testing.T) {
	l := open(t, contentionlab.Options{})
	request := runs.Request{Script: idleScript}
	together, errTogether := l.Submit(t.Context(), request, request)
	alone, errAlone := l.Submit(t.Context(), request)
	if err := errors.Join(errTogether, errAlone); err != nil {
		t.Fatal(err)
	}
	if group := together[0].Group; together[1].Group != group || alone[0].Group == group {
		t.Errorf("the groups are %q, %q and %q", group, together[1].Group, alone[0].Group)
	}
}

func TestTheRunsOfASuiteCannotSeeEachOther(t *testing.T) {
	const suite = `local runs = 0
		lab.record(math.random(1e9))
		local workload = { actors = { function() end }, before = function() runs = runs + 1; lab.record(runs); lab.record(math.random(1e9)) end }
		return { workload, workload, workload }`
	l := open(t, contentionlab.Options{})
	ended, err := l.Run(t.Context(), daemon.Events{}, runs.Request{Script: suite, Seed: 5})
	if err != nil || len(ended) != 3 {
		t.Fatalf("got %v, %v", ended, err)
	}
	first, _ := l.Store().Records(t.Context(), ended[0].ID, 0)
	for _, run := range ended {
		records, err := l.Store().Records(t.Context(), run.ID, 0)
		if len(records) != 3 || !slices.Equal(records, first) {
			t.Errorf("run %d recorded %v, and the first %v; error %v", run.ID, records, first, err)
		}
	}
}

func TestAFunctionThatPanicsFailsOnlyItsRun(t *testing.T) {
	first := func(args ...int64) (int64, error) { return args[0], nil }
	l := open(t, contentionlab.Options{Funcs: map[string]scripting.Func{"first": first}})
	ended, err := l.Run(t.Context(), daemon.Events{}, runs.Request{Script: `return {
		{ name = "none", actors = { function() lab.first() end } },
		{ name = "one", actors = { function() lab.first(1) end } } }`})
	if err != nil || len(ended) != 2 || ended[0].Status != lab.Failed || ended[1].Status != lab.Passed {
		t.Errorf("got %+v, %v", ended, err)
	}
}

func TestNoRecordIsDroppedOrReordered(t *testing.T) {
	const total = 50_000
	l := open(t, contentionlab.Options{})
	ended, err := l.Run(t.Context(), daemon.Events{}, runs.Request{Script: `return { cycles = 500, actors = { function() end },
		end_of_cycle = function(_, cycle) for i = 0, 99 do lab.record((cycle - 1) * 100 + i) end end }`})
	if err != nil || ended[0].Records != total {
		t.Fatalf("got %+v, %v", ended, err)
	}
	for next := int64(0); next < total; {
		records, err := l.Store().Records(t.Context(), ended[0].ID, next)
		if len(records) == 0 {
			t.Fatalf("none after %d: %v", next, err)
		}
		for _, r := range records {
			if r.Value != next || r.Cycle != next/100+1 {
				t.Fatalf("record %d is %+v", next, r)
			}
			next++
		}
	}
}

func TestCancelWaitsForTheEnd(t *testing.T) {
	l := open(t, contentionlab.Options{})
	cancelled := make(chan lab.Status, 1)
	cancel := func(run runs.Run) {
		go func() {
			run, _ := l.Cancel(t.Context(), run.ID)
			cancelled <- run.Status
		}()
	}
	request := runs.Request{Script: `return { duration = "1h", every = "10ms", actors = { function() end } }`}
	_, err := l.Run(t.Context(), daemon.Events{Started: cancel}, request)
	status := <-cancelled
	if status != lab.Cancelled || err != nil {
		t.Errorf("got %s, %v", status, err)
	}
}

func TestAProgramThatIsNoLabIsNamed(t *testing.T) {
	for program, says := range map[string]string{"no-such-lab": "cannot start a worker", "echo": "did not answer as a lab worker"} {
		_, err := open(t, contentionlab.Options{Program: program}).Submit(t.Context(), runs.Request{File: "a.lua"})
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v", program, err)
		}
	}
}
