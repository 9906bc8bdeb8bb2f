package scripting

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func TestSettingsReplaceKeys(t *testing.T) {
	const paced = `return { cycles = 5, duration = "2s", every = "1ms", threads = 3, state = { x = 0 },
		actors = { function() end }, outcome = { "x" }, allow = { "0" }, end_of_cycle = function() end }`
	const setAside = "throughput mode ignores these keys of the script: every, outcome, end_of_cycle, allow"
	type summary struct {
		mode            lab.Mode
		cycles          int64
		duration, every time.Duration
		copies          []int
		fresh, graded   bool
		notes           []string
	}
	for _, c := range []struct {
		name, script string
		settings     runs.Settings
		want         summary
	}{
		{"defaults", idleScript, runs.Settings{},
			summary{mode: lab.Lockstep, cycles: 1, copies: []int{1}}},
		{"lone actor", idleScript, runs.Settings{Mode: lab.Stress},
			summary{mode: lab.Stress, duration: time.Second, copies: []int{2}, fresh: true}},
		{"own keys", paced, runs.Settings{},
			summary{mode: lab.Lockstep, cycles: 5, duration: 2 * time.Second, every: time.Millisecond, copies: []int{3}, fresh: true, graded: true}},
		{"cycles", paced, runs.Settings{Cycles: 9, Threads: []int{1, 2}},
			summary{mode: lab.Lockstep, cycles: 9, every: time.Millisecond, copies: []int{1, 2}, fresh: true, graded: true}},
		{"duration", paced, runs.Settings{Duration: time.Second},
			summary{mode: lab.Lockstep, duration: time.Second, every: time.Millisecond, copies: []int{3}, fresh: true, graded: true}},
		{"stress", paced, runs.Settings{Mode: lab.Stress},
			summary{mode: lab.Stress, cycles: 5, duration: 2 * time.Second, copies: []int{3}, fresh: true, graded: true,
				notes: []string{"stress mode ignores these keys of the script: every"}}},
		{"throughput", paced, runs.Settings{Mode: lab.Throughput},
			summary{mode: lab.Throughput, cycles: 5, duration: 2 * time.Second, copies: []int{3}, notes: []string{setAside}}},
		{"pool size", paced, runs.Settings{PoolSize: true},
			summary{mode: lab.Throughput, duration: time.Second, copies: []int{1},
				notes: []string{setAside, "the search for a pool size chooses its own values for these keys of the script: cycles, duration, threads"}}},
	} {
		plan := loadOne(t, runs.Request{Script: c.script, Settings: c.settings}, Options{}).plan
		got := summary{plan.Mode, plan.Cycles, plan.Duration, plan.Every, plan.Threads, plan.Fresh, plan.Allow != nil, plan.Notes}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestCheckOfSeveralThreadsGetsASecond(t *testing.T) {
	const script = `local steps, insist = { 1, 2 }, assert
		return { threads = 2, state = { n = 0 }, actors = { function(s, id) s.n = steps[id]; %s end }, %s }`
	for _, c := range []struct {
		inActor, keys string
		isCheck       bool
	}{
		{"assert(s.n > 0)", "", true},
		{"insist(s.n > 0)", "", true},
		{`if s.n == 0 then error("lost") end`, "", true},
		{"", `outcome = { "n" }`, true},
		{"", `end_of_cycle = function(s) insist(s.n > 0) end`, true},
		{"", `end_of_cycle = function(s) lab.count(s.n) end`, true},
		{"", `after = function(s) if s.n == 0 then error("lost") end end`, true},

		{"", "", false},
		{"", `before = function(s) assert(s.n == 0) end`, false},
		{"", `end_of_cycle = function(s) lab.record(s.n) end, after = function(s) print(s.n) end`, false},
	} {
		plan := loadOne(t, runs.Request{Script: fmt.Sprintf(script, c.inActor, c.keys)}, Options{}).plan
		if (plan.Duration == time.Second) != c.isCheck || (plan.Cycles == 1) == c.isCheck {
			t.Errorf("%s%s: got %d cycles and %v", c.inActor, c.keys, plan.Cycles, plan.Duration)
		}
	}
}

func TestAnotherModeHidesNoMistake(t *testing.T) {
	for script, want := range map[string]string{
		`return { mode = "stress", every = "1s", actors = { function() end } }`: "stress mode cannot honour every",
		`return { outcome = { "x" }, actors = { function() end } }`:             "s.x is not a state field",
	} {
		_, err := Load(t.Context(), runs.Request{Script: script, Settings: runs.Settings{Mode: lab.Throughput}}, Options{})
		wantError(t, err, want)
	}
}

func TestThroughputGradesWhatAClosingHookCounts(t *testing.T) {
	result := runScript(t, `return { mode = "throughput", cycles = 1, actors = { function() end },
		after = function() lab.count("bad") end, forbid = { "bad" } }`)
	if result.Status != lab.Failed {
		t.Errorf("the run is %s: %s", result.Status, result.Message)
	}
}

func TestParseThreads(t *testing.T) {
	got, err := ParseThreads(" 1, 3 - 5,010 ")
	if err != nil || !slices.Equal(got, []int{1, 3, 4, 5, 10}) {
		t.Errorf("got %v, %v", got, err)
	}
	for text, want := range map[string]string{
		"": "not a list", "1,,2": "not a list", "-1": "not a list", "two": "not a list", "0-2": "at least 1",
		"4-2": "smaller count first", "99999999999999999999": "4,096 threads", "1-4096,1": "4,096 sets",
	} {
		_, err := ParseThreads(text)
		wantError(t, err, want)
	}
}
