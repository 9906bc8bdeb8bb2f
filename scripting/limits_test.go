package scripting

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func TestEndlessTopLevel(t *testing.T) {
	for _, script := range []string{"while true do pcall(error) end", `pcall(lab.sleep, "1h")`} {
		req := runs.Request{Script: script + "\n" + idleScript, Settings: runs.Settings{Stall: 20 * time.Millisecond}}
		_, err := Load(t.Context(), req, Options{})
		wantError(t, err, "the top level did not return within the time limit of 20ms")
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Load(ctx, runs.Request{Script: "print() while true do end"}, Options{Print: func(string) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled load gave %v", err)
	}
}

func TestStalledHookIsHungAtItsLine(t *testing.T) {
	w := loadOne(t, runs.Request{File: "test.lua", Script: `return { actors = { function() end },
		after = function()
		  lab.sleep("1h")
		end }`}, Options{})
	// In the request, the limit would also apply to loading, which a busy machine could pass.
	w.plan.Stall = 300 * time.Millisecond
	result := run(t, w)
	if result.Status != lab.Hung {
		t.Errorf("the run is %s", result.Status)
	}
	// A hook that a busy machine does not let stop in time is placed at its definition.
	wantError(t, errors.New(result.Message), `test.lua:[23]: the after hook .* stall limit`)
}

func TestMemoryLimit(t *testing.T) {
	for name, c := range map[string]struct {
		body string
		want lab.Status
	}{
		"kept":    {`local kept = {} for i = 1, 4e3 do kept[i] = ("x"):rep(1e4) .. i end lab.sleep("1h")`, lab.Errored},
		"at once": {`pcall(string.rep, "x", 2e9)`, lab.Errored},
		"garbage": {`for i = 1, 2e3 do local _ = ("x"):rep(1e4) .. i end`, lab.Passed},
	} {
		for _, hook := range []string{"end_of_cycle", "after"} {
			runtime.GC() // the limit is on growth, so the last case's garbage would add to it
			w := loadOne(t, runs.Request{Script: "return { actors = { function() end }, " + hook + " = function() " + c.body + " end }"}, Options{})
			w.script.memory.bytes = 16 << 20
			w.plan.Stall = time.Minute
			result, err := w.Run(t.Context())
			if result.Status != c.want {
				t.Errorf("%s in %s: got %s: %s", name, hook, result.Status, result.Message)
			}
			if c.want == lab.Errored {
				wantError(t, err, "memory")
			}
		}
	}
}
