//go:build !race

// These searches run on one goroutine, so the race detector would only slow them.

package scripting

// These workloads have more states than the model can visit beside a run.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
)

// queueLock is the lock of Mellor-Crummey and Scott for eight threads, given the orders of three of its accesses.
func queueLock(join, wait, handOver string) string {
	return fmt.Sprintf(`return { cycles = 1, threads = 8, outcome = { "count" }, allow = { 8 },
		state = { tail = lab.atomic(0), next = lab.array(8, lab.atomic(0)), waits = lab.array(8, lab.atomic(0)), count = 0 },
		actors = { function(s, id)
			s.waits[id]:store(1, "relaxed")
			s.next[id]:store(0, "relaxed")
			local previous = s.tail:swap(id, %q)
			if previous ~= 0 then
				s.next[previous]:store(id, "release")
				while s.waits[id]:load(%q) == 1 do lab.yield() end
			end
			s.count = s.count + 1
			if s.tail:cas(id, 0, "release") then return end
			while s.next[id]:load("acquire") == 0 do lab.yield() end
			s.waits[s.next[id]:load("acquire")]:store(0, %q)
		end } }`, join, wait, handOver)
}

func TestRunFindsArmBugsWhereEvenPlainInterleavingIsTooLarge(t *testing.T) {
	for _, c := range []struct {
		name, script string
		status       lab.Status
		fault        explain.Kind
	}{
		{"right", queueLock("acq_rel", "acquire", "release"), lab.Passed, ""},
		{"an early load", queueLock("acq_rel", "relaxed", "release"), lab.Inconclusive, ""},
		{"an early store", queueLock("acq_rel", "acquire", "relaxed"), lab.Inconclusive, ""},
		{"a link that is overwritten", queueLock("acquire", "acquire", "release"), lab.Inconclusive, explain.EndlessWait},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := runScript(t, c.script)
			model := result.Sets[0].Model
			if result.Status != c.status || model.Complete || strings.Contains(result.Message, "on Arm") == (c.status == lab.Passed) {
				t.Fatalf("got %s: %s", result.Status, result.Message)
			}
			if c.fault != "" && model.Faults[0].Kind != c.fault {
				t.Errorf("got the faults %+v", model.Faults)
			}
			for _, outcome := range model.Outcomes {
				if outcome.Witness != nil && strings.Contains(outcome.Witness.Cause, "would remove it") {
					t.Errorf("advice that could not be checked says: %s", outcome.Witness.Cause)
				}
			}
		})
	}
}

func TestRunKeepsAModelThatHasNotRuledOutARace(t *testing.T) {
	// The race on s.done comes only after more steps than the model can take.
	result := runScript(t, `return { cycles = 1, threads = 2, state = { turns = lab.atomic(0), done = false },
		actors = { function(s)
			for _ = 1, 100000 do s.turns:store(s.turns:load() + 1) end
			if not s.done then s.done = true end
		end } }`)
	if model := result.Sets[0].Model; model == nil || model.Complete || model.RacesComplete {
		t.Errorf("got the model %+v", model)
	}
}
