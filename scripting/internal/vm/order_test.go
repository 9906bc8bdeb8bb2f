package vm_test

import (
	"flag"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

var orderCycles = flag.Int64("cycles", 500_000, "cycles of each test that speed invents no outcome")

func litmus(actors, forbidden string) string {
	return fmt.Sprintf(`return { mode = "stress", model = "tso", state = { x = 0, y = 0, a = 0, b = 0, c = 0, d = 0 },
		actors = { %s }, outcome = { "a", "b", "c", "d" }, forbid = { %q } }`, actors, forbidden)
}

func TestNoOutcomeThatTheHardwareForbids(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("these orders are x86's")
	}
	for name, script := range map[string]string{
		"message passing": litmus(`function(s) s.x = 1; s.y = 1 end, function(s) s.a = s.y; s.b = s.x end`, "1_0_0_0"),
		"load buffering":  litmus(`function(s) s.a = s.x; s.y = 1 end, function(s) s.b = s.y; s.x = 1 end`, "1_1_0_0"),
		"fenced store buffering": litmus(`function(s) s.x = 1; lab.fence(); s.a = s.y end,
			function(s) s.y = 1; lab.fence(); s.b = s.x end`, "0_0_0_0"),
		"ordered message passing": strings.Replace(litmus(`function(s) s.x = 1; s.y:store(1, "release") end,
			function(s) s.a = s.y:load("acquire"); s.b = s.x end`, "1_0_0_0"), "y = 0", "y = lab.atomic(0)", 1),
		// This one would show if threads on one CPU could see each other's buffered stores.
		"independent reads of independent writes": litmus(`function(s) s.x = 1 end, function(s) s.y = 1 end,
			function(s) s.a = s.x; s.b = s.y end, function(s) s.c = s.y; s.d = s.x end`, "1_0_1_0"),
		"a store that one thread has seen, and another has not": litmus(`function(s) s.x = 1 end,
			function(s) s.a = s.x; s.b = s.y end, function(s) s.y = 1; lab.fence(); s.c = s.x end`, "1_0_0_0"),
		"the same, with a branch on that store": litmus(`function(s) s.x = 1 end,
			function(s) if s.x == 1 then s.a = 1; s.b = s.y end end, function(s) s.y = 1; lab.fence(); s.c = s.x end`, "1_0_0_0"),
	} {
		res := run(t, script, runs.Settings{Cycles: *orderCycles}, lab.Passed)
		if len(res.Counts()) < 2 {
			t.Errorf("%s: the threads never changed places: %v", name, res.Counts())
		}
		t.Log(name, res.Cycles(), res.Counts())
	}
}

func TestStoreBufferingShows(t *testing.T) {
	if cpu.Usable() < 2 {
		t.Skip("a reordering needs two CPUs")
	}
	script := litmus(`function(s) s.x = 1; s.a = s.y end, function(s) s.y = 1; s.b = s.x end`, "0_0_0_0")
	run(t, script, runs.Settings{Duration: time.Minute, FailFast: true}, lab.Failed)

	// It shows with weak orders too, so those get no barrier that they did not ask for.
	script = litmus(`function(s) s.x:store(1, "relaxed"); s.a = s.y:load("relaxed") end,
		function(s) s.y:store(1, "relaxed"); s.b = s.x:load("relaxed") end`, "0_0_0_0")
	script = strings.Replace(script, "x = 0, y = 0", "x = lab.atomic(0), y = lab.atomic(0)", 1)
	run(t, script, runs.Settings{Duration: time.Minute, FailFast: true}, lab.Failed)
}
