package vm_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
)

func run(t *testing.T, script string, settings runs.Settings, want lab.Status) lab.Result {
	t.Helper()
	workloads, err := scripting.Load(t.Context(), runs.Request{File: "t.lua", Script: script, Seed: 1, Settings: settings}, scripting.Options{})
	if err != nil {
		t.Fatal(err)
	}
	res, err := workloads[0].Run(t.Context())
	if err != nil || res.Status != want {
		t.Fatalf("%+v: got %s (%s), error %v; want %s", settings, res.Status, res.Message, err, want)
	}
	return res
}

// Each way of running cycles: by calls, by calls that are switched, over columns, and over columns on one worker.
func eachStrategy(cycles int64) []runs.Settings {
	return []runs.Settings{
		{Mode: lab.Lockstep, Cycles: cycles}, {Mode: lab.Lockstep, Cycles: cycles, CPUs: 1},
		{Mode: lab.Stress, Cycles: cycles}, {Mode: lab.Stress, Cycles: cycles, CPUs: 1},
	}
}

func wantOnly(t *testing.T, res lab.Result, key string) {
	t.Helper()
	if want := map[string]int64{key: res.Cycles()}; !maps.Equal(res.Counts(), want) {
		t.Errorf("%s on %d CPUs: outcomes %v, want %v", res.Mode, res.CPUs, res.Counts(), want)
	}
}

// Each actor adds 3 to n, in a way that loses nothing.
var safeActors = map[string]string{
	"brief section":              `s.mu:lock(); if id % 2 == 0 then s.n = s.n + 3 else s.n = 3 + s.n end; s.mu:unlock()`,
	"brief write section":        `s.rw:lock(); s.n = s.n + 3; s.rw:unlock()`,
	"section with an early exit": `s.mu:lock(); if s.n % 2 == 0 then s.n = s.n + 3; s.mu:unlock(); return end; s.n = 3 + s.n; s.mu:unlock()`,
	"section entered two ways":   `if id % 2 == 0 then s.mu:lock() else repeat until s.mu:trylock() end; s.n = s.n + 3; s.mu:unlock()`,
	"locked loop":                `for _ = 1, 3 do s.mu:lock(); s.n = s.n + 1; s.mu:unlock() end`,
	"loop in a lock":             `s.mu:lock(); lab.increment(s.n, 3); s.mu:unlock()`,
	"trylock":                    `repeat until s.mu:trylock(); s.n = s.n + 3; s.mu:unlock()`,
	"read, then write":           `s.rw:rlock(); local odd = s.n % 3; s.rw:runlock(); s.rw:lock(); s.n = s.n + 1 + odd; s.n = s.n + 2; s.rw:unlock()`,
	"spin lock":                  `while s.flag:swap(1) == 1 do lab.yield() end; s.n = s.n + 3; s.flag:store(0)`,
	"ticket lock":                `local mine = s.flag:add(1); while s.turn ~= mine do end; s.n = s.n + 3; s.turn = mine + 1`,
	"lock in an array":           `local mu = s.locks[s.turn * 0 + 2]; mu:lock(); s.n = s.n + 3; mu:unlock()`,
	"section at an index":        `local i = s.turn * 0 + 2; s.locks[i]:lock(); s.n = s.n + 3; s.locks[i]:unlock()`,
	"section whose index moves":  `local i = s.turn; s.locks[i]:lock(); s.n = s.n + 3; i = i + 1; s.locks[i - 1]:unlock()`,
	"section that could fail":    `s.mu:lock(); lab.spin(3); assert(s.n % 3 == 0); s.n = s.n + math.floor(3 / lab.random(1, 1)); s.mu:unlock()`,
	"semaphore":                  `s.token:send(1); s.n = s.n + 3; s.token:recv()`,
}

func safeScript(body, more string) string {
	return `return { threads = 3, actors = { function(s, id) ` + body + ` end }, ` + more + `
		state = { n = 0, mu = lab.mutex(), rw = lab.rwmutex(), flag = lab.atomic(0), turn = lab.volatile(1),
			locks = lab.array(2, lab.mutex()), token = lab.chan(1) } }`
}

func TestSafeActorsAreExactInEveryMode(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for name, body := range safeActors {
		t.Run(name, func(t *testing.T) {
			for _, settings := range eachStrategy(3001) {
				wantOnly(t, run(t, safeScript(body, `outcome = { "n" },`), settings, lab.Passed), "9")
			}
			res := run(t, safeScript(body, ""), runs.Settings{Mode: lab.Throughput, Duration: 20 * time.Millisecond}, lab.Passed)
			if n := res.State["n"].Cells[0]; n != 3*res.Cycles() || n == 0 {
				t.Errorf("throughput: n is %d after %d calls", n, res.Cycles())
			}
		})
	}
}

func TestIncrementsRunAsOftenAsWritten(t *testing.T) {
	for _, c := range []struct {
		field, body string
		adds        int64
	}{
		{"0", "s.n = s.n - 2", -2},
		{"0", "lab.increment(s.n, 20000)", 20000},
		{"lab.volatile(0)", "lab.increment(s.n, 7)", 7},
		{"lab.volatile(0)", "s.mu:lock(); s.n = s.n + 5; s.mu:unlock()", 5},
		{"lab.atomic(0)", "for i = 3, s.k do s.n:add(2) end", 6},
		{"lab.atomic(0)", "for i = 9, s.k do s.n:add(2) end", 0},
		{"lab.atomic(0)", "repeat local old = s.n:load() until s.n:cas(old, old + 4)", 4},
		{"lab.atomic(0)", "local old = s.n:load(); s.n:cas(old, old + 4)", 4},
	} {
		script := fmt.Sprintf(`return { state = { n = %s, k = 5, mu = lab.mutex() }, actors = { function(s) %s end } }`, c.field, c.body)
		for _, mode := range []lab.Mode{lab.Lockstep, lab.Throughput} {
			if n := run(t, script, runs.Settings{Mode: mode, Cycles: 103}, lab.Passed).State["n"].Cells[0]; n != 103*c.adds {
				t.Errorf("%s: %s left %d, want %d", mode, c.body, n, 103*c.adds)
			}
		}
	}
}

// Neighbouring cycles go different ways here, so spans split in the actor and in the outcome.
func TestSpansThatSplitKeepTheirOwnValues(t *testing.T) {
	const script = `return {
		threads = 1,
		state = { n = 0, sum = 0, seen = lab.array(9, 0) },
		actors = { function(s)
			local n, sum = lab.random(0, 8), 0
			for i = 1, n do
				if i % 2 == 0 then sum = sum + i * i elseif i >= 5 then sum = sum - math.floor(i / 2) end
			end
			s.n, s.sum = n, sum
			s.seen[n + 1] = s.seen[n + 1] + 1
		end },
		outcome = function(s)
			if s.n > 4 then return s.n, s.sum, s.seen[s.n + 1] end
			return s.n, s.sum, s.seen[s.n + 1] + s.seen[9]
		end,
	}`
	want := []string{"0_0_1", "1_0_1", "2_4_1", "3_4_1", "4_20_1", "5_18_1", "6_54_1", "7_51_1", "8_115_1"}
	for _, settings := range eachStrategy(20_000) {
		if got := slices.Sorted(maps.Keys(run(t, script, settings, lab.Passed).Counts())); !slices.Equal(got, want) {
			t.Errorf("%+v: outcomes %v, want %v", settings, got, want)
		}
	}
}

func TestFreshStatesStartAsBeforeLeftThem(t *testing.T) {
	for _, channel := range []string{"", "s.got = s.got + s.pipe:recv(); s.pipe:close()"} {
		script := `return {
			threads = 1,
			state = { got = 0, spare = 0, mu = lab.mutex(), rw = lab.rwmutex(), pipe = lab.chan(2) },
			before = function(s) s.got = 10; s.mu:lock(); s.rw:rlock(); s.pipe:send(0); s.pipe:send(5) end,
			actors = { function(s) s.mu:unlock(); s.rw:runlock(); s.rw:lock(); s.got = s.got + 1; ` + channel + ` end },
			end_of_cycle = function(s) assert(s.spare == 0); s.spare = 1 end,
			outcome = { "got" },
		}`
		for _, settings := range eachStrategy(9000) {
			wantOnly(t, run(t, script, settings, lab.Passed), "11")
		}
	}
}

func TestLargeStatesShrinkTheBatch(t *testing.T) {
	const script = `return { mode = "stress", cycles = 5, threads = 2, state = { a = lab.array(1000000, 1) },
		actors = { function(s, id) local i = s.a[3] * id; s.a[i] = s.a[i] + id end },
		outcome = function(s) return s.a[1], s.a[2], s.a[1000000] end }`
	wantOnly(t, run(t, script, runs.Settings{}, lab.Passed), "2_3_1")
}

func TestRacesShowInEveryStrategy(t *testing.T) {
	for _, wait := range []string{"", "lab.sleep('1ns')"} {
		script := `return { threads = 3, state = { n = 0 }, outcome = { "n" }, allow = { "3" },
			actors = { function(s) local n = s.n; ` + wait + ` s.n = n + 1 end } }`
		for _, settings := range eachStrategy(1e12) {
			settings.FailFast, settings.Duration = true, time.Minute
			run(t, script, settings, lab.Failed)
		}
	}
}

func TestDeadlocksNameTheirLines(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for name, c := range map[string][4]string{
		"a writer between two read locks": {
			"s.rw:rlock(); s.ready = true; for _ = 1, 1e5 do lab.yield() end; s.rw:rlock(); s.rw:runlock(); s.rw:runlock()", "waits to read-lock s.rw",
			"while not s.ready do end; s.rw:lock(); s.rw:unlock()", "waits to lock s.rw",
		},
		"a lock and a channel": {
			"s.locks[2]:lock(); s.ready = true; s.pipe:recv()", "waits to receive from s.pipe",
			"while not s.ready do end; s.locks[2]:lock(); s.n = s.n + 1; s.locks[2]:unlock()", "waits to lock s.locks[2]",
		},
	} {
		script := fmt.Sprintf(`return { fresh = true, actors = {
			function(s) %s end,
			function(s) %s end,
		}, state = { n = 0, ready = lab.volatile(false), rw = lab.rwmutex(), locks = lab.array(2, lab.mutex()), pipe = lab.chan(0) } }`, c[0], c[2])
		for _, settings := range eachStrategy(1e12)[1:3] {
			message := run(t, script, settings, lab.Hung).Message
			for _, part := range []string{"deadlock", "t.lua:2: thread 1 (actor 1) " + c[1], "t.lua:3: thread 2 (actor 2) " + c[3]} {
				if !strings.Contains(message, part) {
					t.Errorf("%s, %s: %q is not in:\n%s", name, settings.Mode, part, message)
				}
			}
		}
	}
}

func TestADeadlockedCycleIsNotCounted(t *testing.T) {
	for _, body := range []string{"s.mu:lock(); s.mu:unlock()", "s.mu:lock(); s.n = s.n + 1; s.mu:unlock()"} {
		script := safeScript(body, "before = function(s) s.mu:lock() end,")
		if res := run(t, script, runs.Settings{Cycles: 1}, lab.Hung); res.Cycles() != 0 {
			t.Errorf("%s: %d cycles", body, res.Cycles())
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for body, want := range map[string]string{
		"s.mu:unlock()":                    "unlock of s.mu, which is not locked",
		"s.rw:runlock()":                   "runlock of s.rw",
		"s.rw:rlock(); s.rw:unlock()":      "unlock of s.rw",
		"s.n = 7 % s.n":                    "division by zero",
		"s.locks[s.n]:lock()":              "index 0 is out of range",
		"s.n = lab.random(1, s.n)":         "the range is empty",
		"s.token:close(); s.token:send(1)": "closed",
		`assert(s.n > 0, "n is " .. s.n)`:  "n is 0",
	} {
		for _, settings := range append(eachStrategy(10), runs.Settings{Mode: lab.Throughput, Cycles: 10}) {
			settings.Threads = []int{1}
			if message := run(t, safeScript(body, ""), settings, lab.Failed).Message; !strings.HasPrefix(message, "t.lua:1: ") || !strings.Contains(message, want) {
				t.Errorf("%s in %s: message %q, want %q at line 1", body, settings.Mode, message, want)
			}
		}
	}
}

// Whoever took the lock, it is held when the second actor unlocks it.
func TestAnyThreadMayUnlock(t *testing.T) {
	for _, lock := range []string{"lab.mutex()", "lab.rwmutex()"} {
		script := `return { state = { m = ` + lock + `, won = false }, outcome = { "won" }, actors = {
			function(s) s.m:lock() end,
			function(s) s.won = s.m:trylock(); s.m:unlock() end } }`
		for _, settings := range eachStrategy(1e12) {
			settings.Duration = 50 * time.Millisecond
			workloads, err := scripting.Load(t.Context(), runs.Request{File: "t.lua", Script: script, Settings: settings}, scripting.Options{})
			if err != nil {
				t.Fatal(err)
			}
			if res, err := workloads[0].Run(t.Context()); err != nil || res.Status == lab.Failed {
				t.Errorf("%s in %s: %s (%v)", lock, settings.Mode, res.Message, err)
			}
		}
	}
}

func TestThroughputFinishesCallsThatWait(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for name, actors := range map[string]string{
		"channel under a lock": `function(s) s.pipe:send(1) end, function(s) s.mu:lock(); s.pipe:recv(); s.mu:unlock(); s.taken:add(1) end`,
		"spinning":             `function(s) while not s.full:cas(0, 1) do end end, function(s) while not s.full:cas(1, 0) do end; s.taken:add(1) end`,
	} {
		script := `return { mode = "throughput", duration = "30ms", threads = { 1, 3 }, actors = { ` + actors + ` },
			state = { pipe = lab.chan(0), mu = lab.mutex(), full = lab.atomic(0), taken = lab.atomic(0) } }`
		res := run(t, script, runs.Settings{}, lab.Passed)
		if taken, counted := res.State["taken"].Cells[0], res.Sets[0].Calls.Actors[1].Calls+res.Sets[1].Calls.Actors[1].Calls; taken != counted || taken == 0 {
			t.Errorf("%s: %d values taken, %d calls counted", name, taken, counted)
		}
	}
	const leak = `return { mode = "throughput", duration = "30ms", state = { mu = lab.mutex() },
		actors = { function(s) s.mu:lock() end, function() end } }`
	run(t, leak, runs.Settings{Stall: 300 * time.Millisecond}, lab.Hung)
}

func TestThroughputLetsCallsWaitFromOneSampleToTheNext(t *testing.T) {
	const ordered = `return { mode = "throughput", duration = "30ms", state = { pipe = lab.chan(4), sent = 0, got = 0 }, actors = {
		function(s) s.sent = s.sent + 1; s.pipe:send(s.sent) end,
		function(s) s.got = s.got + 1; assert(s.pipe:recv() == s.got) end } }`
	run(t, ordered, runs.Settings{}, lab.Passed)

	const working = `return { mode = "throughput", cycles = 6, state = { n = lab.atomic(0) }, actors = {
		function(s) local left = 300000; while left > 0 do left = left - 1; s.n:add(1) end end, function() end } }`
	res := run(t, working, runs.Settings{}, lab.Passed)
	if n := res.State["n"].Cells[0]; res.Cycles() != 6 || n != 300000*res.Sets[0].Calls.Actors[0].Calls {
		t.Errorf("n is %d after %+v", n, res.Sets[0].Calls)
	}
}

func TestAWaitingConsumerHidesNoDeadlock(t *testing.T) {
	const script = `return { mode = "throughput", duration = "30ms", state = { mu = lab.mutex(), pipe = lab.chan(0) }, actors = {
		function(s) s.mu:lock(); s.mu:lock() end, function(s) s.pipe:recv() end, function() end } }`
	if message := run(t, script, runs.Settings{Stall: 300 * time.Millisecond}, lab.Hung).Message; !strings.Contains(message, "waits to lock s.mu") {
		t.Error(message)
	}
}

func TestEndlessLoopsAreNamedAndHalted(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	const script = `return { threads = 2, fresh = true, state = { x = 0 }, actors = { function(s) s.x = 2
		while true do s.x = 1 end end } }`
	for _, settings := range eachStrategy(10) {
		settings.Stall = 300 * time.Millisecond
		if message := run(t, script, settings, lab.Hung).Message; !strings.Contains(message, "t.lua:2: ") {
			t.Errorf("%+v: %s", settings, message)
		}
	}
}

func TestAHookStopsAtTheLimitOfOutcomes(t *testing.T) {
	const script = `return { actors = { function() end }, after = function() for i = 1, 1e15 do pcall(lab.count, i) end end }`
	workloads, err := scripting.Load(t.Context(), runs.Request{File: "t.lua", Script: script}, scripting.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if res, err := workloads[0].Run(t.Context()); err == nil || !strings.Contains(res.Message, "65,536") {
		t.Errorf("%s: %s", res.Status, res.Message)
	}
}

// The signal is lost only if the threads switch between the loop's test and the wait in its body.
func TestThreadsSwitchAsALoopIsEntered(t *testing.T) {
	const script = `return { fresh = true, state = { mu = lab.mutex(), c = lab.cond(), ready = lab.atomic(false) }, actors = {
		function(s) s.ready = true; s.c:signal() end,
		function(s) s.mu:lock(); while not s.ready do s.c:wait(s.mu) end; s.mu:unlock() end } }`
	for _, mode := range []lab.Mode{lab.Stress, lab.Lockstep} {
		run(t, script, runs.Settings{Mode: mode, CPUs: 1, Duration: time.Minute}, lab.Hung)
	}
}
