package model_test

import (
	"fmt"
	"strings"
	"testing"
)

// The litmus tests of package litmus have Arm's rules one by one. These have what only a script can say.
func TestArm(t *testing.T) {
	// The writer's stores are in order, so a is 0 only if the reader's loads are not.
	reader := func(code string) string {
		return `function(s) s.cells[2] = 1; lab.fence(); s.y = 1 end, function(s) s.a = 1; ` + code + ` end`
	}
	// Likewise, with the reader's loads in order.
	writer := func(between string) string {
		return `function(s) s.x = 1; ` + between + `; s.y = 1 end, function(s) local y = s.y; lab.fence(); s.a = y == 0 and 1 or s.x end`
	}
	loadBuffering := func(store string) string {
		return fmt.Sprintf(`function(s) local r = s.x; s.a = r; %s end, function(s) s.b = s.y; lab.fence(); s.x = 1 end`, store)
	}
	const ordered, buffered = "0_0 0_1 1_0", "0_0 0_1 1_0 1_1**"
	testSummaries(t, []summaryCase{
		{"a branch does not order loads", reader(`if s.y == 1 then s.a = s.cells[2] end`), outcomeA, "0** 1"},
		{"nor does a spin wait", reader(`while s.y == 0 do end; s.a = s.cells[2]`), outcomeA, "0** 1"},
		{"an index does", reader(`local y = s.y; if y == 1 then s.a = s.cells[y + 1] end`), outcomeA, "1"},
		{"even one that cannot vary", reader(`local y = s.y; if y == 1 then s.a = s.cells[2 + y * 0] end`), outcomeA, "1"},
		{"and one that went through memory", reader(`s.b = s.y; if s.b == 1 then s.a = s.cells[s.b + 1] end`), outcomeA, "1"},
		{"a lock orders them", reader(`if s.y == 1 then s.mu:lock(); s.a = s.cells[2] end`), outcomeA, "1"},
		{"a try that gives up does not", reader(`if s.y == 1 then s.buffered:tryrecv(); s.a = s.cells[2] end`), outcomeA, "0** 1"},

		{"a store passes a loop", writer(`while s.b == 1 do end`), outcomeA, "0** 1"},
		{"and a draw", writer(`s.b = lab.random(1, 2)`), outcomeA, "0** 1"},
		{"and a try that gives up", writer(`s.buffered:tryrecv()`), outcomeA, "0** 1"},
		{"and an acquire fence", writer(`lab.fence("acquire")`), outcomeA, "0** 1"},
		{"and a volatile store", writer(`s.v = 1`), outcomeA, "0** 1"},
		{"but no release fence", writer(`lab.fence("release")`), outcomeA, "1"},
		{"nor an add", writer(`s.n:add(1)`), outcomeA, "1"},
		{"nor a send", writer(`s.buffered:send(1)`), outcomeA, "1"},
		{"a comparison that fails is only a load", writer(`s.n:cas(1, 2)`), outcomeA, "0** 1"},

		{"a store passes a load", loadBuffering(`s.y = 1`), outcomeAB, buffered},
		{"unless its value depends on it", loadBuffering(`s.y = r - r + 1`), outcomeAB, ordered},
		{"or an empty branch does", loadBuffering(`if r == 5 then end; s.y = 1`), outcomeAB, ordered},
		{"or one with equal arms", loadBuffering(`s.y = r == 5 and 1 or 1`), outcomeAB, ordered},
		{"or an assertion", loadBuffering(`assert(r < 5); s.y = 1`), outcomeAB, ordered},
		{"or an earlier index", loadBuffering(`s.cells[r + 1] = 1; s.y = 1`), outcomeAB, ordered},
		{"no value comes out of thin air", `function(s) s.y = s.x end, function(s) s.a = s.y; s.x = s.a end`, outcomeA, "0"},

		{
			"a try goes ahead of a plain store",
			`function(s) s.v = 1; s.x = 1; local _, ok = s.buffered:tryrecv(); s.a = ok and 1 or 0 end,
			function(s) s.buffered:send(1); s.b = s.x end`, outcomeAB, "0_0* 0_1 1_0 1_1",
		},
		{
			"a wait that only Arm makes endless",
			`function(s) s.x = 1; s.y = 1 end, function(s) if s.y == 1 and s.x == 0 then while s.b == 0 do end end end`,
			outcomeA, "0 [endless wait**: thread 2 loops for ever]",
		},
		{
			"a failure that only Arm has", `function(s) s.x = 1; s.y = 1 end, function(s) if s.y == 1 then lab.fence(); assert(s.x == 1, "stale") end end`,
			outcomeA, "0 [failure**: stale]",
		},
		{
			"a relaxed spin lock", `function(s) while s.n:swap(1, "relaxed") == 1 do end; s.a = s.a + 1; s.n:store(0, "release") end`,
			`threads = 2, ` + outcomeA, "1** 2",
		},
		{
			"a loop that gets ahead of its stores without end",
			`function(s) repeat s.x = 1; s.y = 1 until s.cells[1] == 1 end, function(s) s.a = s.y; s.b = s.x; s.cells[1] = 1 end`,
			outcomeAB, "0_0 0_1 1_0** 1_1",
		},
		{"the model may leave Arm out", loadBuffering(`s.y = 1`), `model = "tso", ` + outcomeAB, ordered},
		{"and store buffers", storeBuffering(""), `model = "sc", ` + outcomeAB, "0_1 1_0 1_1"},
	})
}

func TestLookupInAConstantTableIsADependency(t *testing.T) {
	e := script{
		helpers: `local slot = { [0] = 1, 2 }`,
		actors:  `function(s) s.cells[1] = 1; s.cells[2] = 1; lab.fence(); s.y = 1 end, function(s) s.b = s.y; s.a = s.cells[slot[s.b]] end`,
		keys:    outcomeAB,
	}.explain(t)
	if got := summary(e); got != "0_0 1_0 1_1" {
		t.Errorf("got %s", got)
	}
}

func TestAdviceIsTheWeakestThatHoldsEverywhere(t *testing.T) {
	for _, c := range []struct{ name, actors, key, want string }{
		{
			"plain fields get fences", `function(s) s.x = 1
				s.y = 1 end, function(s) s.a = s.y
				s.b = s.x end`,
			"1_0", "a release fence between lines 1 and 2 (actor 1) and an acquire fence between lines 2 and 3 (actor 2)",
		},
		{
			"an atomic gets orders", `function(s) s.x = 1; s.n:store(1, "relaxed") end,
				function(s) s.a = s.n:load("relaxed"); s.b = s.x end`,
			"1_0", `"release" on the store of s.n on line 1 (actor 1) and "acquire" on the load of s.n on line 2 (actor 2)`,
		},
		{
			"an update may need both", `{ copies = 2, function(s, id) s.cells[id] = 1
				if s.n:add(1, "relaxed") == 2 then s.a = s.cells[3 - id] end end }`,
			"0_0", `"acq_rel" on the update of s.n on line 2 (actor 1)`,
		},
		{
			// On x86 the second actor needs nothing, since its store is an exchange.
			"a cure for x86 is not enough", `function(s) s.x = 1
				s.a = s.v end, function(s) s.v = 1
				s.b = s.x end`,
			"0_0", "a fence between lines 1 and 2 (actor 1) and one between lines 2 and 3 (actor 2)",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			cause := script{actors: c.actors, keys: outcomeAB}.witness(t, c.key).Cause
			if !strings.HasSuffix(cause, ": "+c.want+" would remove it.") {
				t.Errorf("got %s", cause)
			}
		})
	}
}

func TestTimelineShowsWhichAccessIsEarly(t *testing.T) {
	actors := `function(s) s.x = 1; s.y = 1 end, function(s) if s.y == 1 then lab.fence(); assert(s.x == 1, "stale") end end`
	var got []string
	for _, step := range (script{actors: actors, keys: outcomeA}).explain(t).Faults[0].Witness.Steps {
		got = append(got, fmt.Sprint(step.Thread, " ", step.Action))
	}
	const want = "1 writes s.y = 1, early: ahead of its write of s.x; 2 reads s.y = 1; 2 passes a fence; 2 reads s.x = 0; 2 fails: stale; 1 writes s.x = 1, late"
	if strings.Join(got, "; ") != want {
		t.Errorf("got %s", strings.Join(got, "; "))
	}
}
