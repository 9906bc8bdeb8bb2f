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
		runs.Request{File: "good.lua", Script: "return { actors = { function() end } }"},
		runs.Request{File: "bad.lua", Script: "print('so far')\nerror('no further')"})
	script, ok := errors.AsType[*contentionlab.ScriptError](err)
	if !ok || !errors.Is(err, runs.ErrScript) || !strings.Contains(err.Error(), "bad.lua:2") || !slices.Equal(script.Log, []string{"so far"}) {
		t.Errorf("got %#v", err)
	}
	if _, err := os.Stat(l.Store().Path()); err == nil {
		t.Error("the store was created")
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for says, settings := range map[string]runs.Settings{
		"negative": {Stall: -1}, "at least 1": {Threads: []int{0}}, "lockstep": {Mode: "fast"},
	} {
		_, err := open(t, contentionlab.Options{}).Submit(t.Context(), runs.Request{Script: "return { actors = { function() end } }", Settings: settings})
		if !errors.Is(err, runs.ErrScript) || !strings.Contains(err.Error(), says) {
			t.Errorf("%+v: got %v", settings, err)
		}
	}
}

func TestAFunctionThatPanicsFailsOnlyItsRun(t *testing.T) {
	l := open(t, contentionlab.Options{Funcs: map[string]scripting.Func{"first": func(args ...int64) (int64, error) { return args[0], nil }}})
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
	_, err := l.Run(t.Context(), daemon.Events{Started: func(run runs.Run) {
		go func() {
			run, _ := l.Cancel(t.Context(), run.ID)
			cancelled <- run.Status
		}()
	}}, runs.Request{Script: `return { duration = "1h", every = "10ms", actors = { function() end } }`})
	if status := <-cancelled; status != lab.Cancelled || err != nil {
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
