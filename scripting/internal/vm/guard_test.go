package vm_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

const guardedScript = `return { mode = "stress", threads = 4, outcome = { "n" }, actors = { function(s, id) %s end },
	state = { n = lab.atomic(0), seen = 0, mu = lab.mutex(), changed = lab.cond(), group = lab.waitgroup(3),
		ring = lab.chan(3), pipes = lab.array(2, lab.chan(0)) } }`

// The number of cycles is odd, so that the last batch ends inside a block.
func TestThreadsThatPollLoseNoValueAndNoSignal(t *testing.T) {
	for name, c := range map[string]struct {
		body string
		want []string
	}{
		"a ring keeps its order": {`
			if id == 1 then for i = 1, 8 do s.ring:send(i) end; s.ring:close() end
			if id == 2 then for _ = 1, 9 do s.n = 10 * s.n + s.ring:recv() end end`, []string{"123456780"}},
		"scattered states meet": {`
			if id > 2 then local _, v = lab.select(s.pipes[1], s.pipes[2]); s.n:add(v); return end
			if lab.random(0, 1) == 0 then s.pipes[1]:send(id) else s.pipes[2]:send(id) end`, []string{"3"}},
		"selects on both sides pair off": {`
			local case, v = lab.select({ s.pipes[1], 10 }, s.pipes[1])
			s.n:add(case + v)`, []string{"26"}},
		"a try finds a waiter": {`
			if id > 2 then s.n:add((s.pipes[1]:recv())) else repeat until s.pipes[1]:trysend(id) end`, []string{"3"}},
		"a close ends every wait": {`
			if id == 1 then s.pipes[2]:close() else s.n:add((lab.select(s.pipes[1], s.pipes[2]))) end`, []string{"6"}},
		"a broadcast wakes all": {`
			s.mu:lock()
			while s.seen ~= 4 - id do s.changed:wait(s.mu) end
			s.seen = s.seen + 1; s.n = 10 * s.n + id
			s.changed:broadcast(); s.mu:unlock()`, []string{"4321"}},
		"a wait group waits for all": {`
			if id == 1 then s.group:wait(); s.n = 2 * s.n else s.n:add(id); s.group:done() end`, []string{"18"}},
		"a select takes any ready case": {`
			if id == 1 then s.ring:send(1); s.pipes[1]:close(); s.n = lab.select(s.ring, s.pipes[1], { s.ring, 2 }) end`,
			[]string{"1", "2", "3"}},
	} {
		for _, cpus := range []int{0, 1} {
			res := run(t, fmt.Sprintf(guardedScript, c.body), runs.Settings{Cycles: 10_001, CPUs: cpus}, lab.Passed)
			if got := slices.Sorted(maps.Keys(res.Counts())); !slices.Equal(got, c.want) {
				t.Errorf("%s, on %d CPUs: outcomes %v, want %v", name, res.CPUs, got, c.want)
			}
		}
	}
}

func TestAWaitGroupThatIsPolledNoticesItsReuse(t *testing.T) {
	const body = `if id == 1 then s.group:wait() elseif id == 2 then s.group:add(-3); s.group:add(1); s.group:done() end`
	run(t, fmt.Sprintf(guardedScript, body), runs.Settings{Duration: time.Minute, CPUs: 1}, lab.Failed)
}

// An actor that may sleep gives every thread a goroutine, and so Go's own channels.
func TestChannelsWorkBesideASleep(t *testing.T) {
	const body = `if s.seen > 0 then lab.sleep("1ms") end
		if id > 2 then s.n:add((s.pipes[1]:recv())) else s.pipes[1]:send(id) end`
	wantOnly(t, run(t, fmt.Sprintf(guardedScript, body), runs.Settings{Cycles: 301}, lab.Passed), "3")
}
