package scripting

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// runActor runs a lone thread, whose body is on line 1.
func runActor(t *testing.T, mode lab.Mode, body, keys string) lab.Result {
	t.Helper()
	script := fmt.Sprintf(`return { actors = { { function(s) %s end, copies = 1 } }, mode = %q, cycles = 200, %s,
		state = { x = 0, n = lab.atomic(0), mu = lab.mutex(), c = lab.cond(), wg = lab.waitgroup(1), sem = lab.semaphore(0),
			q = { ch = lab.array(2, lab.chan()) } } }`, body, mode, keys)
	w := loadOne(t, runs.Request{File: "test.lua", Script: script}, Options{})
	if strings.HasPrefix(body, "while") {
		w.plan.Stall = 300 * time.Millisecond // only the limit ends a spin
	}
	return run(t, w)
}

func TestDeadlockIsNamedAndCanBeExpected(t *testing.T) {
	for body, words := range map[string]string{
		`s.mu:lock(); s.c:wait(s.mu)`:             "waits for a signal on s.c",
		`s.wg:wait()`:                             "waits for s.wg to reach 0",
		`s.sem:acquire()`:                         "waits to acquire s.sem",
		`lab.select(s.q.ch[1], { s.q.ch[2], 1 })`: "waits to receive from s.q.ch[1] or to send on s.q.ch[2]",
		`lab.select({ s.q.ch[2], 1 }, s.q.ch[2])`: "waits to send on s.q.ch[2] or to receive from s.q.ch[2]",
	} {
		for _, mode := range []lab.Mode{lab.Lockstep, lab.Stress, lab.Throughput} {
			t.Run(fmt.Sprint(mode, body), func(t *testing.T) {
				t.Parallel()
				result := runActor(t, mode, body, `expect = { "deadlock" }`)
				if result.Status != lab.Passed || !strings.Contains(result.Message, "test.lua:1: thread 1 (actor 1) "+words) {
					t.Errorf("got %s: %s", result.Status, result.Message)
				}
			})
		}
	}
}

func TestVerdictsOnGradedFaults(t *testing.T) {
	const (
		blocks, fails = `s.wg:wait()`, `assert(s.x == 1)`
		rarelyFails   = `s.x = 1; for _ = 1, 40 do if lab.random(0, 1) == 0 then return end end; error("rare")`
		counts        = `end_of_cycle = function(s) lab.count(s.x == 0 and "success" or "failure") end, `
	)
	for _, c := range []struct {
		body, keys string
		want       lab.Status
		message    string
	}{
		{fails, `expect = { "failure" }`, lab.Passed, "the failure that it expects"},
		{fails, `expect = { "deadlock" }`, lab.Failed, "assertion failed"},
		{fails, `forbid = { "failure" }`, lab.Failed, "assertion failed"},
		{fails, `allow = { "failure" }`, lab.Passed, "which it allows"},
		{fails, `interesting = { "failure" }, outcome = { "x" }, expect = { "0" }`, lab.Inconclusive, "expected outcome 0"},
		{blocks, `expect = { "failure" }`, lab.Hung, "deadlock"},
		{`while s.n == 0 do end`, `expect = { "deadlock" }`, lab.Passed, "spins"},
		{``, `expect = { "deadlock" }, outcome = { "x" }`, lab.Inconclusive, "expected deadlock did not show, and the model finds that impossible"},
		{``, `forbid = { "deadlock" }`, lab.Passed, ""},
		{rarelyFails, `expect = { "failure" }`, lab.Inconclusive, "may be unable to find its bug"},
		{rarelyFails, `allow = { "failure" }, outcome = { "x" }`, lab.Passed, ""},
		{rarelyFails, `allow = { "deadlock" }`, lab.Inconclusive, "a possible failure"},
		{rarelyFails, `expect = { "failure" }, end_of_cycle = function(s, cycle) lab.count(s.x); assert(cycle < 9) end, forbid = { 1 }`, lab.Failed, "forbidden"},
		{``, `expect = { "failure" }, outcome = function(s) assert(s.x == 1); return 1 end`, lab.Passed, "assertion failed"},
		{``, `expect = { "failure" }, end_of_cycle = function(s) assert(s.x == 1) end`, lab.Passed, "assertion failed"},
		// A mistake in a hook is not the failure that the script is about.
		{``, `expect = { "failure" }, end_of_cycle = function(s) assert(s.x .. nil) end`, lab.Failed, "concatenate"},
		{``, `expect = { "failure" }, before = function(s) assert(s.x == 1) end`, lab.Failed, "assertion failed"},
		// A word that the script counts is a key.
		{fails, counts + `expect = { "failure" }`, lab.Failed, "assertion failed"},
		{`s.x = 1`, counts + `expect = { "failure" }`, lab.Passed, ""},
	} {
		t.Run(c.body+c.keys, func(t *testing.T) {
			t.Parallel()
			result := runActor(t, lab.Stress, c.body, c.keys)
			if result.Status != c.want || !strings.Contains(result.Message, c.message) {
				t.Errorf("got %s: %s; want %s: %s", result.Status, result.Message, c.want, c.message)
			}
		})
	}
}

func TestWildcards(t *testing.T) {
	const outcome, counted = `outcome = function(s) return 0, -1, true end, `, `end_of_cycle = function(s) lab.count("at_" .. s.x .. "_x") end, `
	for keys, want := range map[string]lab.Status{
		outcome + `allow = { "*_*_1" }`:                                             lab.Passed,
		outcome + `allow = { "*_1_*" }`:                                             lab.Failed,
		outcome + `allow = { "*_*_*" }, forbid = { "0_*_*" }`:                       lab.Failed,
		outcome + `allow = { "0_-1_*" }, forbid = { "0_*_*" }`:                      lab.Passed,
		outcome + `allow = { "*_-1_1" }, forbid = { "0_*_*" }`:                      lab.Failed,
		outcome + `allow = { "0_-1_1" }, forbid = { "*_*_*" }`:                      lab.Passed,
		outcome + `allow = { "1_*_*" }, expect = { "0_*_*" }`:                       lab.Passed,
		outcome + `expect = { "1_*_*" }`:                                            lab.Inconclusive,
		counted + `forbid = { "at_*_*" }`:                                           lab.Failed,
		counted + `forbid = { "*_1_x" }, allow = { "*_*_x" }, expect = { "*_0_*" }`: lab.Passed,
	} {
		if result := runActor(t, lab.Stress, "", keys); result.Status != want {
			t.Errorf("%s is %s: %s; want %s", keys, result.Status, result.Message, want)
		}
	}
	for keys, message := range map[string]string{
		outcome + `forbid = { "0_*" }`:                         "gives 3 value",
		outcome + `forbid = { "0_1*_0" }`:                      "plain integers",
		outcome + `forbid = { "*_*_2" }`:                       "is a boolean",
		outcome + `forbid = { "0_*_*" }, expect = { "0_1_1" }`: "a wildcard in forbid covers it",
		outcome + `expect = { "deadlok" }`:                     `did you mean "deadlock"`,
		counted + `forbid = { "at_*" }`:                        "no call of lab.count",
		counted + `forbid = { "*_*_y" }`:                       "no call of lab.count",
	} {
		_, err := load(t, `return { state = { x = 0 }, actors = { function() end }, `+keys+` }`)
		wantError(t, err, message)
	}
}

func TestKeptStateHasTheShapeOfItsRecords(t *testing.T) {
	result := runScript(t, `return { actors = { function(s) s.q.nodes[2].on = true end },
		state = { q = { mu = lab.mutex(), head = 1, nodes = lab.array(2, { on = false }) }, grid = { { 1, 2 }, { 3, 4 } }, locks = { mu = lab.mutex() } } }`)
	const want = `{"grid":[[1,2],[3,4]],"q":{"head":1,"nodes":[{"on":false},{"on":true}]}}`
	if text, _ := json.Marshal(result.State); string(text) != want {
		t.Errorf("got %s", text)
	}
	var read lab.State
	if err := json.Unmarshal([]byte(want), &read); err != nil || !reflect.DeepEqual(read, result.State) {
		t.Errorf("read back %+v (%v), want %+v", read, err, result.State)
	}
}
