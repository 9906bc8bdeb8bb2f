package model_test

import (
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/scripting"
)

func TestWhatEmptiesAStoreBuffer(t *testing.T) {
	const reordered, inOrder = "0_0* 0_1 1_0 1_1", "0_1 1_0 1_1"
	const closed = `before = function(s) s.buffered:close() end, ` + outcomeAB
	const holdsTwo = `before = function(s) s.buffered:send(1); s.buffered:send(2); s.buffered:close() end, ` + outcomeAB
	volatile := strings.NewReplacer("s.x", "s.v", "s.y", "s.w").Replace(storeBuffering(""))
	testSummaries(t, []summaryCase{
		{"nothing", storeBuffering(""), outcomeAB, reordered},
		{"a fence does", storeBuffering("lab.fence()"), outcomeAB, inOrder},
		{"an atomic add does", storeBuffering("s.n:add(1)"), outcomeAB, inOrder},
		{"a sleep does", storeBuffering(`lab.sleep("1ms")`), outcomeAB, inOrder},
		{"a volatile store does", volatile, outcomeAB, inOrder},
		{"an atomic load does not", storeBuffering("s.n:load()"), outcomeAB, reordered},
		{"a spin does not", storeBuffering("lab.spin(lab.random(1, 1e9)) lab.yield()"), outcomeAB, reordered},
		{"a try that gives up does not", storeBuffering("s.buffered:tryrecv()"), outcomeAB, reordered},
		{"a receive from a closed channel does not", storeBuffering("s.buffered:recv()"), closed, reordered},
		{"but it does while the channel has values", storeBuffering("s.buffered:recv()"), holdsTwo, inOrder},
	})
}

func TestMemoryAccesses(t *testing.T) {
	testSummaries(t, []summaryCase{
		{"stores keep their order, but for Arm", `function(s) s.x = 1; s.y = 1 end, function(s) s.a = s.y; s.b = s.x end`, outcomeAB, "0_0 0_1 1_0** 1_1"},
		{"updates are lost", `function(s) lab.increment(s.a, 3) end`, `threads = 2, ` + outcomeA, "2 3 4 5 6"},
		{
			"a load sees its own buffer",
			`function(s) s.x = 1; s.a = s.x + 2 * s.y end, function(s) s.y = 1; s.b = s.y + 2 * s.x end`,
			outcomeAB, "1_1* 1_3 3_1 3_3",
		},
		{
			"an outcome takes many equal stores in one buffer",
			`function(s) for i = 1, 5 do s.x = 1 end; s.a = s.y end, function(s) s.y = 1; lab.fence(); s.b = s.x end`,
			outcomeAB, "0_0* 0_1 1_0 1_1",
		},
		{"a spin loop stores", politeLock(""), `threads = 2, ` + outcomeA, "1* 2"},
		{"a spin loop stores and has a fence", politeLock("lab.fence()"), `threads = 2, ` + outcomeA, "1** 2"},
		{"an index is drawn", `function(s) s.cells[lab.random(1, 3)] = 1 end`, `outcome = { "cells" }`, "0_0_1 0_1_0 1_0_0"},
	})
}

// Each case has more than its limit of states without the reduction that it names.
func TestReductionsKeepStatesFew(t *testing.T) {
	const locked = `s.mu:lock(); s.a = s.a + 1; s.mu:unlock()`
	for _, c := range []struct {
		summaryCase
		maxStates int
	}{
		{summaryCase{"symmetry", `function(s) ` + locked + ` end`, `threads = 50, ` + outcomeA, "50"}, 1000},
		{summaryCase{"stubborn sets", `function(s) lab.increment(s.n, 100) end`, `threads = 8, outcome = { "n" }`, "800"}, 1000},
		{summaryCase{"private steps", `function(s, id) lab.increment(s.cells[id], 500) end`, `threads = 3, outcome = { "cells" }`, "500_500_500"}, 1},
		{summaryCase{"strides", `function(s) for i = 1, 20 do ` + locked + ` end end`, `threads = 4, ` + outcomeA, "80"}, 30_000},
		{summaryCase{"needless buffering", `function(s) s.x = 1; s.a = 1 end, function(s) s.x = 2 end`, outcomeA, "1"}, 5},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := script{actors: c.actors, keys: c.keys}.explain(t)
			if summary(e) != c.want || e.States > c.maxStates {
				t.Errorf("got %s in %d states, want %s in at most %d", summary(e), e.States, c.want, c.maxStates)
			}
		})
	}
}

// tryBesideReader has two threads try the write lock while a third may hold the read lock.
// Each sets its field if it got the lock.
const tryBesideReader = `function(s) if s.rw:trylock() then s.a = 1; s.rw:unlock() end end,
	function(s) s.rw:runlock(); if s.rw:trylock() then s.b = 1; s.rw:unlock() end end`

const startsReadLocked = `before = function(s) s.rw:rlock() end, ` + outcomeAB

func TestLocks(t *testing.T) {
	testSummaries(t, []summaryCase{
		{"one is never released", `function(s) s.mu:lock() end`, `threads = 2`, "[deadlock: thread 2 waits to lock s.mu]"},
		{"trylock", `function(s) if s.mu:trylock() then s.a = s.a + 1; s.mu:unlock() end end`, `threads = 2, ` + outcomeA, "1 2"},
		{"readers share", `function(s) s.rw:rlock(); s.a = s.a + 1; s.rw:runlock() end`, `threads = 2, ` + outcomeA, "1 2"},
		{
			"a waiting writer keeps readers out",
			`function(s) s.rw:rlock(); s.rw:rlock(); s.rw:runlock(); s.rw:runlock() end, function(s) s.rw:lock(); s.rw:unlock() end`,
			outcomeA, "0 [deadlock: thread 1 waits to read-lock s.rw; thread 2 waits to lock s.rw]",
		},
		// In 0_0 the second try fails on a lock that nobody holds or ever gets.
		{"a try that finds readers makes another fail", tryBesideReader, startsReadLocked, "0_0 0_1 1_0 1_1"},
		{
			"the before hook sets the start",
			`function(s) s.a = s.buffered:recv(); s.mu:unlock() end`,
			`before = function(s) s.buffered:send(7); s.mu:lock() end, ` + outcomeA, "7",
		},
	})
}

func TestChannels(t *testing.T) {
	testSummaries(t, []summaryCase{
		{
			"a hand-over orders both ways",
			`function(s) s.x = 1; s.unbuffered:send(1); s.a = s.y end, function(s) s.y = 1; s.unbuffered:recv(); s.b = s.x end`,
			outcomeAB, "1_1",
		},
		{
			"a try meets a waiting partner",
			`function(s) if s.unbuffered:trysend(4) then s.b = 1 end; s.unbuffered:close() end, function(s) s.a = s.unbuffered:recv() end`,
			outcomeAB, "0_0 4_1",
		},
		{"two tries never meet", `function(s) s.unbuffered:trysend(4) end, function(s) s.a = s.unbuffered:tryrecv() end`, outcomeA, "0"},
		{
			"a queue keeps its order",
			`function(s) for i = 1, 3 do s.buffered:send(i) end end, function(s) s.a = s.buffered:recv(); s.b = s.buffered:recv() end`,
			outcomeAB, "1_2",
		},
	})
}

func TestFailures(t *testing.T) {
	testSummaries(t, []summaryCase{
		{"assert", `function(s) s.x = 3 end, function(s) local v = s.x; assert(v == 0, "saw " .. v) end`, outcomeA, "0 [failure: saw 3]"},
		{
			"one hides no other", `function(s) s.x = 1; error("first") end, function(s) s.a = 1 % (s.x - 1) end`,
			outcomeA, "[failure: first] [failure: division by zero]",
		},
		{
			"misuse", `function(s) s.buffered:close() end, function(s) s.buffered:send(1) end`,
			outcomeA, "0 [failure: send on s.buffered, which is closed]",
		},
		{
			"a bad index", `function(s) s.cells[lab.random(3, 4)] = 1 end`,
			outcomeA, "0 [failure: index 4 is out of range: s.cells has elements 1 to 3]",
		},
		{"after a long loop", `function(s) lab.increment(s.a, 100000); assert(s.a == 0, "late") end`, outcomeA, "[failure: late]"},
		{"in the outcome", `function(s) s.x = lab.random(0, 1) end`, `outcome = function(s) return 5 % s.x end`, "0 [failure: division by zero]"},
	})
}

func TestCodeFromOutsideTheScript(t *testing.T) {
	testSummaries(t, []summaryCase{
		{"a function from a string", `loadstring(("\n"):rep(50) .. "return function(s) s.a = 1 end")()`, outcomeA, "1"},
		{"a Go function", `function(s) lab.native(); s.a = 1 end`, outcomeA, "1"},
		{"a Go function's result", `function(s) s.a = lab.native() end`, outcomeA, "incomplete"},
	})
}

func TestSearchStopsAtItsTimeLimit(t *testing.T) {
	w := script{actors: `function(s) lab.increment(s.a, 100) end`, keys: `threads = 8, ` + outcomeA}.load(t)
	e := explainFirstSet(t, w, scripting.ExplainOptions{Budget: 20 * time.Millisecond})
	if e.Complete || !strings.Contains(e.Incomplete, "time limit") {
		t.Errorf("got complete = %v: %s", e.Complete, e.Incomplete)
	}
}

func TestSearchStopsAtTheLimitOfOutcomes(t *testing.T) {
	w := script{actors: `function(s) s.a = lab.random(1, 70000) end`, keys: outcomeA}.load(t)
	e := explainFirstSet(t, w, scripting.ExplainOptions{Budget: time.Minute})
	if e.Complete || len(e.Outcomes) != lab.MaxOutcomes {
		t.Errorf("got %d outcomes, complete = %v", len(e.Outcomes), e.Complete)
	}
}
