package model_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
)

// loadActors returns a workload whose actors begin on line 1, and whose outcome is two atomics.
func loadActors(t *testing.T, actors string) *scripting.Workload {
	t.Helper()
	text := `return { actors = { ` + actors + ` }, outcome = { "a", "b" }, state = {
		a = lab.atomic(0), b = lab.atomic(0), n = lab.atomic(0), p = lab.chan(0), q = lab.chan(0), buffered = lab.chan(1),
		mu = lab.mutex(), c = lab.cond(), wg = lab.waitgroup(1), sem = lab.semaphore(2), nodes = lab.array(2, { next = 0 }) } }`
	workloads, err := scripting.Load(t.Context(), runs.Request{File: "t.lua", Script: text}, scripting.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return workloads[0]
}

// The conformance test shows that the model lists all that Go does. These show that it lists no more.
func TestSelectsAndWaitsHaveExactlyGosOutcomes(t *testing.T) {
	const waiter = `function(s, id) s.mu:lock(); if s.n:add(1) == 1 then s.a = id end; s.c:wait(s.mu); s.b:cas(0, id); s.c:signal(); s.mu:unlock() end, `
	const holder = `function(s) s.sem:acquire(); if s.n:add(1) > 1 then s.a = 1 end; assert(s.n < 3); s.n:add(-1); s.sem:release() end, `
	for _, c := range []struct{ name, actors, want string }{
		{
			"two selects meet in either case",
			`function(s) s.a = lab.select(s.p, { s.q, 1 }) end, function(s) s.b = lab.select({ s.p, 1 }, s.q) end`, "1_1 2_2",
		},
		{
			"two defaults never meet",
			`function(s) s.a = lab.select(s.p, "default") end, function(s) s.b = lab.select({ s.p, 1 }, "default") end`, "2_2",
		},
		{
			"a default may meet a timeout",
			`function(s) s.a = lab.select(s.p, s.q, "default") end, function(s) s.b = lab.select({ s.p, 1 }, "1s") end`, "1_1 3_2",
		},
		{"a select does not meet itself", `function(s) lab.select(s.p, { s.p, 1 }) end`, "deadlock"},
		{"a ready case beats a timeout", `function(s) s.buffered:send(4); s.a, s.b = lab.select(s.p, s.buffered, "1ns") end`, "2_4"},
		{"a closed send is a case like any", `function(s) s.p:close(); s.a, s.b = lab.select({ s.p, 1 }, { s.buffered, 5 }) end`, "2_0 failure"},
		{
			"a select sees all its channels at once",
			`function(s) s.buffered:send(1); s.n = 1; s.p:close(); s.buffered:tryrecv() end,
			function(s) if s.n == 1 then s.a = lab.select(s.p, s.buffered, "default") end end`, "0_0 1_0 2_0",
		},
		{"length", `function(s) s.buffered:send(1) end, function(s) s.a = #s.buffered; s.b = #s.buffered end`, "0_0 0_1 1_1"},
		{
			"a signal wakes the longest waiter",
			waiter + waiter + `function(s) while s.n < 2 do end; s.mu:lock(); s.c:signal(); s.mu:unlock() end`, "1_1 2_2",
		},
		{
			"waits in a loop have few states",
			strings.Repeat(`function(s) s.mu:lock(); while s.n == 0 do s.c:broadcast(); s.c:wait(s.mu) end; s.mu:unlock() end, `, 2) +
				`function(s) s.mu:lock(); s.n = 1; s.c:broadcast(); s.mu:unlock() end`, "0_0",
		},
		{"a wait follows done", `function(s) s.a = 1; s.wg:done() end, function(s) s.wg:wait(); s.b = s.a end`, "1_1"},
		{"a wait group is reused too soon", `function(s) s.wg:done(); s.wg:add(1); s.wg:done() end, function(s) s.wg:wait() end`, "0_0 failure"},
		{"two permits", holder + holder + holder, "0_0 1_0"},
		{"threads", `{ function(s) s.a = lab.threads end, copies = 3 }`, "3_0"},
	} {
		e := explainFirstSet(t, loadActors(t, c.actors), scripting.ExplainOptions{Budget: time.Minute, Witnesses: true})
		var found []string
		for _, outcome := range e.Outcomes {
			found = append(found, outcome.Key)
		}
		for _, fault := range e.Faults {
			found = append(found, string(fault.Kind))
		}
		if got := strings.Join(found, " "); got != c.want || !e.Complete {
			t.Errorf("%s: got %s (%s), want %s", c.name, got, e.Incomplete, c.want)
		}
	}
}

func TestTimelineNamesRecordsAndCalls(t *testing.T) {
	w := loadActors(t, `function(s)
		local function link(i) s.nodes[i].next = i end
		link(1)
		link(2)
		lab.select(s.p, "1ms")
		lab.select(s.p, { s.q, 1 })
	end`)
	var got []string
	for _, step := range explainFirstSet(t, w, scripting.ExplainOptions{}).Faults[0].Witness.Steps {
		got = append(got, fmt.Sprint(step.Calls, step.Line, " ", step.Action))
	}
	want := []string{
		fmt.Sprint([]explain.Call{{Line: 3, Source: "link(1)"}}, 2, " writes s.nodes[1].next = 1"),
		fmt.Sprint([]explain.Call{{Line: 4, Source: "link(2)"}}, 2, " writes s.nodes[2].next = 2"),
		"[] 5 times out in a select",
		"[] 6 waits to receive from s.p or to send on s.q",
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
