package scripting

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// modelled returns a fresh workload with the actors and keys, on a state with a field of each kind.
func modelled(t testing.TB, actors, keys string) *Workload {
	t.Helper()
	return loadOne(t, runs.Request{File: "t.lua", Script: `return { fresh = true, actors = { ` + actors + ` }, ` + keys + `,
		state = { x = 0, y = 0, a = 0, b = 0, v = lab.volatile(0), w = lab.volatile(0), n = lab.atomic(0), cells = lab.array(3, 0),
			mu = lab.mutex(), rw = lab.rwmutex(), meet = lab.chan(0), queue = lab.chan(2) } }`}, Options{Funcs: testFuncs})
}

func explained(t testing.TB, w *Workload, opts ExplainOptions) explain.Explanation {
	t.Helper()
	if opts.Budget == 0 {
		opts.Budget = time.Hour
	}
	all, err := w.Explain(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	return all[0]
}

// summary lists the outcomes and faults, with * after those that need store buffers.
func summary(e explain.Explanation) string {
	star := map[explain.Model]string{explain.TSO: "*"}
	var parts []string
	for _, o := range e.Outcomes {
		parts = append(parts, o.Key+star[o.Model])
	}
	for _, f := range e.Faults {
		parts = append(parts, fmt.Sprintf("[%s%s %s]", f.Kind, star[f.Model], strings.NewReplacer("t.lua:1: ", "", "\n", "; ").Replace(f.Message)))
	}
	if !e.Complete {
		parts = append(parts, "incomplete")
	}
	return strings.Join(parts, " ")
}

const (
	ab            = `outcome = { "a", "b" }`
	onlyA         = `outcome = { "a" }`
	storeThenLoad = "function(s) s.x = 1\n s.a = s.y end,\n function(s) s.y = 1\n s.b = s.x end"
	politeLock    = `function(s, id)
		while true do s.cells[id] = 1; %s if s.cells[3 - id] == 0 then break end; s.cells[id] = 0 end
		s.a = s.a + 1; s.cells[id] = 0 end`
)

func TestExplainKnowsTheActorLanguage(t *testing.T) {
	between := func(code string) string { return strings.ReplaceAll(storeThenLoad, "\n s", " "+code+" s") }
	for _, c := range []struct{ name, actors, keys, want string }{
		{"store buffering", storeThenLoad, ab, "0_0* 0_1 1_0 1_1"},
		{"a fence", between("lab.fence()"), ab, "0_1 1_0 1_1"},
		{"an atomic", between("s.n:add(1)"), ab, "0_1 1_0 1_1"},
		{"a sleep", between(`lab.sleep("1ms")`), ab, "0_1 1_0 1_1"},
		{"a spin is no fence", between("lab.spin(lab.random(1, 1e9)) lab.yield()"), ab, "0_0* 0_1 1_0 1_1"},
		{"nor is a try that gives up", between("s.queue:tryrecv()"), ab, "0_0* 0_1 1_0 1_1"},
		{"volatile", strings.NewReplacer("s.x", "s.v", "s.y", "s.w").Replace(storeThenLoad), ab, "0_1 1_0 1_1"},
		{"stores keep their order", `function(s) s.x = 1; s.y = 1 end, function(s) s.a = s.y; s.b = s.x end`, ab, "0_0 0_1 1_1"},
		{"loops", `function(s) lab.increment(s.a, 3) end`, `threads = 2, ` + onlyA, "2 3 4 5 6"},
		{"many like threads", `function(s) s.mu:lock(); s.a = s.a + 1; s.mu:unlock() end`, `threads = 50, ` + onlyA, "50"},
		{"a large search strides through locks", `function(s) for i = 1, 20 do s.mu:lock(); s.a = s.a + 1; s.mu:unlock() end end`, `threads = 4, ` + onlyA, "80"},
		{"a load of a cell that only its thread writes", "function(s) s.x = 1; s.a = s.x + 2 * s.y end, function(s) s.y = 1; s.b = s.y + 2 * s.x end", ab,
			"1_1* 1_3 3_1 3_3"},
		{"adds commute", `function(s) lab.increment(s.n, 100) end`, `threads = 8, outcome = { "n" }`, "800"},
		{"private loops", `function(s, id) lab.increment(s.cells[id], 50000) end`, `threads = 3, outcome = { "cells" }`, "50000_50000_50000"},
		{"random", `function(s) s.cells[lab.random(1, 3)] = 1 end`, `outcome = { "cells" }`, "0_0_1 0_1_0 1_0_0"},
		{"before", `function(s) s.a = s.queue:recv(); s.mu:unlock() end`, `before = function(s) s.queue:send(7); s.mu:lock() end, ` + onlyA, "7"},

		{"a spin wait that ends", `function(s) while s.x == 0 do end; s.a = s.y end, function(s) s.y = 5; s.x = 1 end`, onlyA, "5"},
		{"one that may not", `function(s) while s.x == 0 do end end, function(s) s.x = 1; s.x = 0 end`, onlyA,
			"0 [endless wait thread 1 loops for ever on s.x]"},
		{"an empty loop", `function(s) while true do end end`, onlyA, "[endless wait thread 1 loops for ever]"},
		{"a spin loop that stores", fmt.Sprintf(politeLock, ""), `threads = 2, ` + onlyA, "1* 2"},
		{"the same, fenced", fmt.Sprintf(politeLock, "lab.fence()"), `threads = 2, ` + onlyA, "2"},
		{"an outcome that takes many equal stores in one buffer",
			`function(s) for i = 1, 5 do s.x = 1 end; s.a = s.y end, function(s) s.y = 1; lab.fence(); s.b = s.x end`, ab, "0_0* 0_1 1_0 1_1"},

		{"a lock never released", `function(s) s.mu:lock() end`, `threads = 2`, "[deadlock thread 2 waits to lock s.mu]"},
		{"trylock", `function(s) if s.mu:trylock() then s.a = s.a + 1; s.mu:unlock() end end`, `threads = 2, ` + onlyA, "1 2"},
		{"readers share", `function(s) s.rw:rlock(); s.a = s.a + 1; s.rw:runlock() end`, `threads = 2, ` + onlyA, "1 2"},
		{"a waiting writer keeps readers out",
			`function(s) s.rw:rlock(); s.rw:rlock(); s.rw:runlock(); s.rw:runlock() end, function(s) s.rw:lock(); s.rw:unlock() end`, onlyA,
			"0 [deadlock thread 1 waits to read-lock s.rw; thread 2 waits to lock s.rw]"},
		{"a meeting orders both ways", `function(s) s.x = 1; s.meet:send(1); s.a = s.y end, function(s) s.y = 1; s.meet:recv(); s.b = s.x end`, ab, "1_1"},
		{"a try meets a waiting partner", `function(s) if s.meet:trysend(4) then s.b = 1 end; s.meet:close() end, function(s) s.a = s.meet:recv() end`, ab, "0_0 4_1"},
		{"two tries never meet", `function(s) s.meet:trysend(4) end, function(s) s.a = s.meet:tryrecv() end`, onlyA, "0"},
		{"a queue keeps its order", `function(s) for i = 1, 3 do s.queue:send(i) end end, function(s) s.a = s.queue:recv(); s.b = s.queue:recv() end`, ab, "1_2"},

		{"assert", `function(s) s.x = 3 end, function(s) local v = s.x; assert(v == 0, "saw " .. v) end`, onlyA, "0 [failure saw 3]"},
		{"one failure hides no other", `function(s) s.x = 1; error("first") end, function(s) s.a = 1 % (s.x - 1) end`, onlyA,
			"[failure first] [failure division by zero]"},
		{"misuse", `function(s) s.queue:close() end, function(s) s.queue:send(1) end`, onlyA, "0 [failure send on s.queue, which is closed]"},
		{"a bad index", `function(s) s.cells[lab.random(3, 4)] = 1 end`, onlyA, "0 [failure index 4 is out of range: s.cells has elements 1 to 3]"},
		{"a failure after a long loop", `function(s) lab.increment(s.a, 100000); assert(s.a == 0, "late") end`, onlyA, "[failure late]"},
		{"a failing outcome", `function(s) s.x = lab.random(0, 1) end`, `outcome = function(s) return 5 % s.x end`, "0 [failure division by zero]"},

		{"a function from a string", `loadstring(("\n"):rep(50) .. "return function(s) s.a = 1 end")()`, onlyA, "1"},
		{"a Go function", `function(s) lab.broken(); s.a = 1 end`, onlyA, "1"},
		{"a Go function's result", `function(s) s.a = lab.sum(1) end`, onlyA, "incomplete"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := summary(explained(t, modelled(t, c.actors, c.keys), ExplainOptions{Witnesses: true})); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestWitnessNamesTheBufferedStoreAndEveryFence(t *testing.T) {
	e := explained(t, modelled(t, storeThenLoad, ab), ExplainOptions{Outcome: "0_0"})
	o, _ := e.Outcome("0_0")
	var actions []string
	for _, step := range o.Witness.Steps {
		if step.Buffered {
			actions = append(actions, step.Action)
		}
	}
	want := "writes s.x = 1, into its buffer|reads s.x = 0, not thread 1's buffered 1|s.x = 1 reaches memory"
	if got := strings.Join(actions, "|"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	fences := []explain.Fence{{Actor: "actor 1", After: 1, Before: 2}, {Actor: "actor 2", After: 3, Before: 4}}
	if !reflect.DeepEqual(o.Witness.Fences, fences) || !strings.HasSuffix(o.Witness.Cause, "would remove it.") {
		t.Errorf("got %+v: %s", o.Witness.Fences, o.Witness.Cause)
	}
	if other, _ := e.Outcome("1_1"); other.Witness != nil {
		t.Error("an outcome that was not asked for has a witness")
	}
}

func TestWitnessBuffersNoMoreStoresThanItMust(t *testing.T) {
	w := modelled(t, `function(s) s.x = 1; s.cells[1] = s.x; s.a = s.y end, function(s) s.y = 1; s.cells[2] = s.y; s.b = s.x end`, ab)
	steps := explained(t, w, ExplainOptions{Outcome: "0_0"}).Outcomes[0].Witness.Steps
	if strings.Count(fmt.Sprint(steps), "into its buffer") != 1 {
		t.Errorf("got %+v", steps)
	}
}

func TestWitnessIsShortest(t *testing.T) {
	w := modelled(t, `function(s) while s.x == 0 do end end, function(s) s.x = 1 end, function(s) s.y = 1 end,
		function(s) assert(s.y == 0) end`, onlyA)
	e := explained(t, w, ExplainOptions{Outcome: "0"})
	if got := e.Outcomes[0].Witness.Steps; len(got) != 4 {
		t.Errorf("the spin loop goes round: %+v", got)
	}
	if got := e.Faults[0].Witness.Steps; len(got) != 3 {
		t.Errorf("the failure has steps that do not lead to it: %+v", got)
	}
}

func TestExplainStopsAtItsBudget(t *testing.T) {
	w := modelled(t, `function(s) lab.increment(s.a, 100) end`, `threads = 8, `+onlyA)
	if e := explained(t, w, ExplainOptions{Budget: 20 * time.Millisecond}); e.Complete || !strings.Contains(e.Incomplete, "time") {
		t.Errorf("got complete = %v: %s", e.Complete, e.Incomplete)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := w.Explain(ctx, ExplainOptions{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestExplainListsNoMoreThanTheLimitOfOutcomes(t *testing.T) {
	e := explained(t, modelled(t, `function(s) s.a = lab.random(1, 70000) end`, onlyA), ExplainOptions{})
	if e.Complete || len(e.Outcomes) != lab.MaxOutcomes {
		t.Errorf("got %d outcomes, complete = %v", len(e.Outcomes), e.Complete)
	}
}

func TestExplainSamplesStoreBuffersWhereTheyAreTooMany(t *testing.T) {
	const filterLock = `function(s, id)
		for level = 1, 2 do
			s.cells[id] = level
			if level == 1 then s.x = id else s.y = id end
			for k = 1, 3 do while k ~= id and s.cells[k] >= level and (level == 1 and s.x or s.y) == id do end end
		end
		s.a = s.a + 1; s.cells[id] = 0 end`
	w := modelled(t, filterLock, `threads = 3, `+onlyA)
	start, err := w.startAlone(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	cycle := w.cycle(start)
	cycle.Copies, cycle.Wanted = 3, explain.Outcome.Forbidden
	if e, _ := cycle.Explain(t.Context(), workBesideRun/20); e.Complete || !strings.Contains(summary(e), "2*") {
		t.Errorf("got %s", summary(e))
	}
}

func TestExplainNamesWhatItDidNotCheck(t *testing.T) {
	e := explained(t, modelled(t, `function(s) lab.sum() end`, `after = function() error("ran") end`), ExplainOptions{})
	for _, want := range []string{"the after hook", "lab.sum", "no outcome key", "weaker than TSO", "compiler"} {
		if got := strings.Join(e.Unchecked, "; "); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func TestExplainRefusesAKeyThatCannotBe(t *testing.T) {
	_, err := modelled(t, storeThenLoad, ab).Explain(t.Context(), ExplainOptions{Outcome: "0,0"})
	wantError(t, err, `--outcome has the key "0,0", but outcome gives 2`)
	_, err = modelled(t, storeThenLoad, `threads = 1`).Explain(t.Context(), ExplainOptions{Outcome: "0"})
	wantError(t, err, `has no outcome key`)
}

func TestRunThatMissesAFaultIsInconclusive(t *testing.T) {
	// One cycle in 2^32 draws the eight zeros, but the model does at once.
	const rare = `function(s) for i = 1, 8 do if lab.random(0, 15) > 0 then return end end; %s end`
	for _, c := range []struct {
		name, code, keys string
		status           lab.Status
		says             string
	}{
		{"forbidden outcome", "s.a = 1", onlyA + `, forbid = { "1" }`, lab.Inconclusive, "forbidden outcome 1"},
		{"assertion", `error("rare")`, onlyA, lab.Inconclusive, "t.lua:1: rare"},
		{"deadlock in kept state", "s.meet:recv()", "fresh = false", lab.Inconclusive, "waits to receive from s.meet"},
		{"allowed outcome", "s.a = 1", onlyA, lab.Passed, ""},
		{"throughput", `error("rare")`, `fresh = false, mode = "throughput", cycles = 1`, lab.Passed, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			res := run(t, modelled(t, fmt.Sprintf(rare, c.code), c.keys))
			if res.Status != c.status || !strings.Contains(res.Message, c.says) {
				t.Errorf("got %s: %s", res.Status, res.Message)
			}
		})
	}
}

func TestRunStoresOnlyAFinishedModel(t *testing.T) {
	res := run(t, modelled(t, `function(s) lab.increment(s.a, 3) end`, `threads = { 30, 2 }, `+onlyA))
	if large, small := res.Sets[0].Model, res.Sets[1].Model; large != nil || small == nil || summary(*small) != "2 3 4 5 6" {
		t.Errorf("got %+v and %+v", large, small)
	}
}

func TestNoModelRunsPastATimeout(t *testing.T) {
	w := modelled(t, `function(s) while s.x == 0 do end end`, onlyA)
	w.plan.Timeout = 50 * time.Millisecond
	res := run(t, w)
	if res.Status != lab.Hung || slices.ContainsFunc(res.Sets, func(s lab.Set) bool { return s.Model != nil }) {
		t.Errorf("got %+v", res)
	}
}

func BenchmarkExplain(b *testing.B) {
	for name, c := range map[string][2]string{
		"store buffering": {storeThenLoad, ab},
		"increments":      {`function(s) lab.increment(s.a, 5) end`, `threads = 3, ` + onlyA},
		"locks":           {`function(s) for i = 1, 10 do s.mu:lock(); s.a = s.a + 1; s.mu:unlock() end end`, `threads = 8, ` + onlyA},
		"storing spin":    {fmt.Sprintf(politeLock, ""), `threads = 2, ` + onlyA},
	} {
		b.Run(name, func(b *testing.B) {
			w, states := modelled(b, c[0], c[1]), 0
			for b.Loop() {
				states += explained(b, w, ExplainOptions{Witnesses: true}).States
			}
			b.ReportMetric(float64(states)/b.Elapsed().Seconds(), "states/s")
		})
	}
}
