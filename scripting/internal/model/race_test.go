package model_test

import (
	"fmt"
	"strings"
	"testing"
)

// handover returns two actors. One stores x and then publishes it. The other loads x once a condition holds.
func handover(publish, condition string) string {
	return fmt.Sprintf(`function(s) s.x = 1; %s end,
		function(s) if (function() %s end)() then s.a = s.x end end`, publish, condition)
}

func TestHappensBefore(t *testing.T) {
	const racy = "x 1-2"
	const flagIsUp = `return s.n:load("acquire") == 1`
	for _, c := range []struct{ name, actors, want string }{
		{"release and acquire", handover(`s.n:store(1, "release")`, flagIsUp), ""},
		{"a relaxed store", handover(`s.n:store(1, "relaxed")`, flagIsUp), racy},
		{"a relaxed load", handover(`s.n:store(1)`, `return s.n:load("relaxed") == 1`), racy},
		{"a plain flag", handover(`s.y = 1`, `return s.y == 1`), "x 1-2, y 1-2"},
		{"volatile", handover(`s.v = 1`, `return s.v == 1`), ""},
		{"a plain load of an atomic", handover(`s.n:store(1)`, `return s.n:load_plain() == 1`), "n 1-2, x 1-2"},
		{"fences", handover(`lab.fence("release"); s.n:store(1, "relaxed")`, `local n = s.n:load("relaxed"); lab.fence("acquire"); return n == 1`), ""},
		{"a fence on the wrong side", handover(`s.n:store(1, "relaxed"); lab.fence()`, flagIsUp), racy},
		{"fences around plain fields", handover(`lab.fence(); s.y = 1`, `local y = s.y; lab.fence(); return y == 1`), "x 1-2, y 1-2"},
		{"an update passes a release on", handover(`s.n:store(2, "release"); s.n:add(-1, "relaxed")`, flagIsUp), ""},
		{"a store does not", handover(`s.n:store(2, "release"); s.n:store(1, "relaxed")`, flagIsUp), racy},
		{"a comparison that fails releases nothing", handover(`s.n:cas(7, 8); s.n:store(1, "relaxed")`, flagIsUp), racy},

		{"a channel", handover(`s.buffered:send(1)`, `return s.buffered:recv() == 1`), ""},
		{"its length", handover(`s.buffered:send(1)`, `return #s.buffered == 1`), racy},
		{"closing it", handover(`s.buffered:close()`, `s.buffered:recv(); return true`), ""},
		{"an unbuffered receive", handover(`s.unbuffered:recv()`, `s.unbuffered:send(1); return true`), ""},
		{"a receive, and a send that needs its room", handover(`s.buffered:recv()`, `for i = 1, 3 do s.buffered:send(i) end; return true`), ""},
		{"one that does not", handover(`s.buffered:recv()`, `for i = 1, 2 do s.buffered:send(i) end; return true`), racy},
		{"an earlier value", `function(s) s.buffered:send(1); s.x = 1; s.buffered:send(2) end,
			function(s) s.buffered:recv(); s.a = s.x end`, racy},
		{"a trylock that fails", handover(`s.mu:lock()`, `return not s.mu:trylock()`), racy},
		{"a lock", `function(s) s.mu:lock(); s.x = 1; s.mu:unlock() end,
			function(s) s.mu:lock(); s.a = s.x; s.mu:unlock() end`, ""},
		{"two locks", `function(s) s.mu:lock(); s.x = 1; s.mu:unlock() end,
			function(s) s.mu2:lock(); s.a = s.x; s.mu2:unlock() end`, racy},
		{"two read locks", `function(s) s.rw:rlock(); s.x = 1; s.rw:runlock() end,
			function(s) s.rw:rlock(); s.a = s.x; s.rw:runlock() end`, racy},
		{"a lock that another thread unlocks", `function(s) s.mu:lock(); s.v = 1; s.x = 1 end,
			function(s) if s.v == 1 then s.mu:unlock(); s.mu:lock(); s.a = s.x end end`, racy},
		{"different elements", `function(s) s.cells[s.v + 1] = 1 end,
			function(s) s.cells[s.v + 2] = 1 end`, ""},
		{
			"a race that needs a reordering",
			`function(s) s.n:store(1, "release"); if s.v == 0 then s.x = 1 end end,
			function(s) s.v = 1; if s.n:load() == 0 then s.x = 2 end end`, "x 1-2 tso",
		},
		{
			"one that needs Arm",
			`function(s) s.v = 1; if s.n:load("acquire") == 0 then s.x = 1 end end,
			function(s) s.n = 1; if s.v == 0 then s.x = 2 end end`, "x 1-2 arm",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := script{actors: c.actors, keys: outcomeA}.explain(t)
			var races []string
			for _, race := range e.Races {
				races = append(races, strings.TrimSuffix(fmt.Sprintf("%s %d-%d %s", race.Field, race.Lines[0], race.Lines[1], race.Model), " sc"))
			}
			if got := strings.Join(races, ", "); got != c.want || !e.RacesComplete {
				t.Errorf("got %q (complete: %v), want %q", got, e.RacesComplete, c.want)
			}
		})
	}
}

func TestRaceFreeWorkloadGetsNoWeakSearch(t *testing.T) {
	const actors = `function(s) s.mu:lock(); s.x = 1; s.a = s.y; s.y = 2; s.mu:unlock() end`
	underSC := script{actors: actors, keys: `threads = 2, model = "sc", ` + outcomeA}.explain(t)
	byDefault := script{actors: actors, keys: `threads = 2, ` + outcomeA}.explain(t)
	if byDefault.States != underSC.States || !byDefault.SequentiallyConsistent() {
		t.Errorf("it takes %d states, against %d under SC alone: %+v", byDefault.States, underSC.States, byDefault)
	}
}
