package model_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting"
)

func TestEndlessWaits(t *testing.T) {
	testSummaries(t, []summaryCase{
		{"a spin wait that ends", `function(s) while s.x == 0 do end; s.a = s.y end, function(s) s.y = 5; s.x = 1 end`, outcomeA, "0** 5"},
		{
			"one that may not", `function(s) while s.x == 0 do end end, function(s) s.x = 1; s.x = 0 end`,
			outcomeA, "0 [endless wait: thread 1 loops for ever on s.x]",
		},
		{"an empty loop", `function(s) while true do end end`, outcomeA, "[endless wait: thread 1 loops for ever]"},
		{
			"a loop that counts while it waits for a stale copy",
			`function(s) local n, seen = 0, s.x; while seen == 0 do n = n + 1; lab.yield() end; s.a = n end, function(s) s.x = 1 end`,
			outcomeA, "0 [endless wait: thread 1 loops for ever]",
		},
	})
}

// outcomeCase returns a case whose outcome function has a body, on cells that hold the circular list 2, 3, 1.
func outcomeCase(name, body, want string) summaryCase {
	return summaryCase{
		name:   name,
		actors: `function(s) s.cells[1] = 2; s.cells[2] = 3; s.cells[3] = 1 end`,
		keys:   `outcome = function(s) local node, n, other = 1, 0, 0; ` + body + `; return n + other end`,
		want:   want,
	}
}

func TestEndlessOutcomeFunctionIsAFault(t *testing.T) {
	const endless = "[endless wait: the outcome function loops for ever]"
	walk := func(each string) string { return `while node ~= 0 do ` + each + `; node = s.cells[node] end` }
	testSummaries(t, []summaryCase{
		outcomeCase("it only walks", walk("other = 0"), endless),
		outcomeCase("it counts", walk("n = n + 1"), endless),
		outcomeCase("it makes digits", walk("n = n * 10 + node"), endless),
		outcomeCase("it branches on its count", walk("n = n + 1; if n % 1000 == 0 then other = other + 1 end"), endless),
		outcomeCase("it keeps a maximum", walk("n = n + node; if n > other then other = n end"), endless),
		outcomeCase("it has an inner loop", walk("for i = 1, 3 do n = n + s.cells[i] end"), endless),
		outcomeCase("it is an inner loop", `for i = 1, 3 do `+walk("n = n + 1")+`; if n > 5 then return 0 end end`, endless),
		outcomeCase("it scans a full ring", `while s.cells[n % 3 + 1] ~= 0 do n = n + 1 end`, endless),
	})
}

func TestLongOutcomeFunctionIsNoFault(t *testing.T) {
	testSummaries(t, []summaryCase{
		outcomeCase("its count ends it", `while node ~= 0 and n < 100000 do n = n + 1; node = s.cells[node] end`, "100000"),
		outcomeCase("a slower count ends it", `while other < 50 do n = n + 1; if n % 2000 == 0 then other = other + 1 end end`, "100050"),
		outcomeCase("its count sets a flag", `while node ~= 0 do n = n + 1; if n == 100000 then node = 0 end end`, "100000"),
		outcomeCase("a remainder ends it", `repeat n = n + 1 until n % 100000 == 0`, "100000"),
		outcomeCase("it divides by zero at last", `while node ~= 0 do n = n + 1; other = other + 7 % (100000 - n) end`, "[failure: division by zero]"),
		outcomeCase(
			"its index runs off at last", `while node ~= 0 do n = n + 1; node = s.cells[math.floor(n / 30000) + 1] end`,
			"[failure: index 4 is out of range: s.cells has elements 1 to 3]",
		),
	})
}

func TestUnfinishedOutcomeFunctionIsNamed(t *testing.T) {
	c := outcomeCase("", `while n < 1e15 do n = n + 1 end`, "")
	w := script{actors: c.actors, keys: c.keys}.load(t)
	// On a busy machine, a short budget can end before the outcome function has begun.
	for budget := 20 * time.Millisecond; budget < time.Minute; budget *= 2 {
		e := explainFirstSet(t, w, scripting.ExplainOptions{Budget: budget})
		if summary(e) != "incomplete" {
			t.Fatalf("got %s", summary(e))
		}
		if strings.Contains(e.Incomplete, "the outcome function was still in its loop at t.lua:1") {
			return
		}
	}
	t.Error("no explanation names the outcome function")
}

func TestFairness(t *testing.T) {
	const (
		poll = `function(s) repeat s.mu:lock(); local v = s.x; s.mu:unlock() until v == 1 end`
		// twoLocks takes one lock and tries the other, and lets go of the first if that fails.
		twoLocks = `function(s) repeat s.FIRST:lock(); local ok = s.SECOND:trylock(); if ok then s.SECOND:unlock() end; s.FIRST:unlock() until ok end`
	)
	lockOrder := func(first, second string) string {
		return strings.NewReplacer("FIRST", first, "SECOND", second).Replace(twoLocks)
	}
	for _, c := range []struct {
		name     string
		actors   string
		threads  string
		want     explain.Fairness
		livelock explain.Model // empty for none
	}{
		{"no loop", storeBuffering(""), "1", explain.AnySchedule, ""},
		{"a blocking lock", `function(s) for i = 1, 3 do s.mu:lock(); s.mu:unlock() end end`, "2", explain.AnySchedule, ""},
		{"a retry that another's success causes", `function(s) repeat local v = s.n:load() until s.n:cas(v, v + 1) end`, "3", explain.AnySchedule, ""},

		{"a spin wait", `function(s) while s.x == 0 do end end, function(s) s.x = 1 end`, "1", explain.FairTurns, ""},
		{"a spin lock", `function(s) while s.n:swap(1) == 1 do end; s.a = s.a + 1; s.n:store(0) end`, "3", explain.FairTurns, ""},
		{"polling under a lock", poll + `, ` + poll + `, function(s) s.mu:lock(); s.x = 1; s.mu:unlock() end`, "1", explain.FairTurns, ""},
		{"a draw ends the loop", `function(s) repeat s.v = 1; s.v = 0 until lab.random(1, 9) == 1 end`, "2", explain.FairTurns, ""},
		{
			"a try waits for its receiver to park",
			`function(s) while not s.unbuffered:trysend(1) do end end, function(s) s.unbuffered:recv() end`, "1", explain.FairTurns, "",
		},
		{
			"only one thread steps aside",
			`function(s) repeat s.v = 1; local other = s.w; s.v = 0 until other == 0 end, function(s) s.w = 1; s.a = s.v; s.w = 0 end`,
			"1", explain.FairTurns, "",
		},

		{"both step aside", politeLock("lab.fence()"), "2", explain.FairTiming, explain.SC},
		{"two locks are tried in opposite orders", lockOrder("mu", "mu2") + ", " + lockOrder("mu2", "mu"), "1", explain.FairTiming, explain.SC},
		{
			"a try always meets a poller",
			poll + `, function(s) while not s.mu:trylock() do end; s.x = 1; s.mu:unlock() end`, "1", explain.FairTiming, explain.SC,
		},
		{
			"both step aside only after a reordering",
			`function(s) s.x = 1; if s.y == 0 then repeat s.v = 1; local other = s.w; s.v = 0 until other == 0 end end,
			function(s) s.y = 1; if s.x == 0 then repeat s.w = 1; local other = s.v; s.w = 0 until other == 0 end end`,
			"1", explain.FairTiming, explain.TSO,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := script{actors: c.actors, keys: "threads = " + c.threads}.explain(t)
			if !e.Passes() {
				t.Fatalf("got %s", summary(e))
			}
			var livelock explain.Model
			if e.Livelock != nil {
				livelock = e.Livelock.Model
			}
			if e.Fairness != c.want || livelock != c.livelock {
				t.Errorf("got fairness %q and the livelock %+v, want %q and one under %q", e.Fairness, e.Livelock, c.want, c.livelock)
			}
		})
	}
}

func TestLivelockShowsTheStepsThatRepeat(t *testing.T) {
	waiter := `function(s) s.unbuffered:recv() end`
	stepAside := `function(s) repeat s.OWN = 1; local other = s.OTHER; s.OWN = 0 until other == 0; s.n:add(1); LAST end`
	first := strings.NewReplacer("OWN", "v", "OTHER", "w", "LAST", "s.unbuffered:close()").Replace(stepAside)
	second := strings.NewReplacer("OWN", "w", "OTHER", "v", "LAST", "").Replace(stepAside)
	livelock := script{actors: first + ", " + second + ", " + waiter, keys: outcomeA}.explain(t).Livelock
	if livelock == nil {
		t.Fatal("got no livelock")
	}

	const message = "t.lua:1: thread 1 keeps going round its loop\n" +
		"t.lua:1: thread 2 keeps going round its loop\n" +
		"t.lua:1: thread 3 waits to receive from s.unbuffered"
	if livelock.Message != message {
		t.Errorf("got the message\n%s", livelock.Message)
	}
	steps := timeline(livelock.Witness)
	remark := slices.Index(steps, "0 (the steps from here on can repeat for ever)")
	if remark < 0 {
		t.Fatalf("no step says where the lap begins: %q", steps)
	}
	lap := steps[remark:]
	for _, want := range []string{"1 reads s.w = 1", "1 writes s.v = 0", "2 reads s.v = 1", "2 writes s.w = 0"} {
		if !slices.Contains(lap, want) {
			t.Errorf("the lap %q lacks %q", lap, want)
		}
	}
}
