package scripting

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

const idleScript = "return { actors = { function() end } }"

func TestSettings(t *testing.T) {
	const paced = `return { cycles = 5, duration = "2s", every = "1ms", threads = 3, state = { x = 0 },
		actors = { function() end }, outcome = { "x" }, allow = { "0" }, end_of_cycle = function() end }`
	type summary struct {
		mode            lab.Mode
		cycles          int64
		duration, every time.Duration
		threads         []int
		fresh, graded   bool
		notes           string
	}
	const (
		second, ms = time.Second, time.Millisecond
		allAside   = "set aside every, outcome, end_of_cycle, allow, which throughput mode cannot honour"
	)
	for name, c := range map[string]struct {
		script   string
		settings runs.Settings
		want     summary
	}{
		"defaults":   {idleScript, runs.Settings{}, summary{lab.Lockstep, 1, 0, 0, []int{1}, false, false, ""}},
		"lone actor": {idleScript, runs.Settings{Mode: lab.Stress}, summary{lab.Stress, 0, second, 0, []int{2}, true, false, ""}},
		"own keys":   {paced, runs.Settings{}, summary{lab.Lockstep, 5, 2 * second, ms, []int{3}, true, true, ""}},
		"cycles":     {paced, runs.Settings{Cycles: 9, Threads: []int{1, 2}}, summary{lab.Lockstep, 9, 0, ms, []int{1, 2}, true, true, ""}},
		"duration":   {paced, runs.Settings{Duration: second}, summary{lab.Lockstep, 0, second, ms, []int{3}, true, true, ""}},
		"stress": {paced, runs.Settings{Mode: lab.Stress},
			summary{lab.Stress, 5, 2 * second, 0, []int{3}, true, true, "set aside every, which stress mode cannot honour"}},
		"throughput": {paced, runs.Settings{Mode: lab.Throughput}, summary{lab.Throughput, 5, 2 * second, 0, []int{3}, false, false, allAside}},
		"pool size": {paced, runs.Settings{PoolSize: true}, summary{lab.Throughput, 0, second, 0, []int{1}, false, false,
			allAside + "; set aside cycles, duration, threads, which the search for a pool size chooses"}},
	} {
		p := loadOne(t, runs.Request{Script: c.script, Settings: c.settings}, Options{}).plan
		got := summary{p.Mode, p.Cycles, p.Duration, p.Every, p.Threads, p.Fresh, p.Allow != nil, strings.Join(p.Notes, "; ")}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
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

func TestNames(t *testing.T) {
	const suite = `local a = { function() end }; return { { actors = a }, { name = "own", actors = a }, { actors = a } }`
	for _, c := range []struct{ file, script, want string }{
		{"some dir/race.lua", idleScript, "race"},
		{"RACE.LUA", idleScript, "RACE"},
		{"race.v2", idleScript, "race.v2"},
		{"-", idleScript, "stdin"},
		{"ways.lua", suite, "ways 1,own,ways 3"},
	} {
		workloads, err := Load(t.Context(), runs.Request{File: c.file, Script: c.script}, Options{})
		var names []string
		for _, w := range workloads {
			names = append(names, w.plan.Name)
		}
		if got := strings.Join(names, ","); got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.file, got, err, c.want)
		}
	}
}

func TestParamsAndRecords(t *testing.T) {
	const script = `lab.record(lab.param("n", 1), "n"); lab.record(lab.param("text", "x")); lab.record(lab.param("on", false))
		print("loaded", 1)
		return { cycles = 2, actors = { function() end }, end_of_cycle = function(_, cycle) lab.record(cycle / lab.param("late", 1)) end }`
	var got []runs.Record
	var printed []string
	req := runs.Request{Script: script, Params: map[string]string{"n": "010", "text": "5", "on": "true", "late": "2"}}
	run(t, loadOne(t, req, Options{
		Record: func(r runs.Record) { got = append(got, r) },
		Print:  func(line string) { printed = append(printed, line) },
	}))
	want := []runs.Record{{Value: int64(10), Label: "n"}, {Value: "5"}, {Value: true}, {Value: 0.5, Cycle: 1}, {Value: int64(1), Cycle: 2}}
	if !slices.Equal(got, want) || !slices.Equal(printed, []string{"loaded\t1"}) {
		t.Errorf("recorded %v and printed %q; want %v", got, printed, want)
	}
	for param, want := range map[string]string{
		"n": "must be a number", "on": "must be a boolean", "txet": `no such parameter; did you mean text\?`, "cycles": "use --cycles",
	} {
		req.Params = map[string]string{param: "many"}
		_, err := Load(t.Context(), req, Options{})
		wantError(t, err, want)
	}
}

func TestSeedDecidesRandomNumbers(t *testing.T) {
	draw := func(seed uint64) lab.State {
		return run(t, loadOne(t, runs.Request{Seed: seed, Script: `return { state = { top = lab.random(1, 1e15), actor = 0 },
			actors = { function(s) s.actor = lab.random(1, 1e15) end } }`}, Options{})).State
	}
	first, again, other := draw(1), draw(1), draw(2)
	for name := range first {
		if !reflect.DeepEqual(first[name], again[name]) || reflect.DeepEqual(first[name], other[name]) {
			t.Errorf("%s drew %v and %v from one seed, and %v from another", name, first[name], again[name], other[name])
		}
	}
}

func TestRegisteredNameMustBeFree(t *testing.T) {
	_, err := Load(t.Context(), runs.Request{Script: idleScript}, Options{Funcs: map[string]Func{"count": testFuncs["sum"]}})
	wantError(t, err, "cannot register lab.count")
}

func TestSavedFormsReadAlike(t *testing.T) {
	const clean = "-- größe\nreturn {\n  cylces = 1,\n}\n"
	_, want := load(t, clean)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, saved := range map[string]string{
		"byte-order mark": "\ufeff" + clean, "UTF-16": utf16, "Latin-1": strings.Replace(clean, "öß", "\xf6\xdf", 1),
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"), "#!": "#!/usr/bin/env lab " + clean,
	} {
		text, err := Decode(strings.NewReader(saved))
		if err == nil {
			_, err = load(t, text)
		}
		if err == nil || err.Error() != want.Error() {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}

func TestLitmusIsToldFromLua(t *testing.T) {
	const test = "X86 one\n{ }\n P0 ;\n MOV [x],$1 ;\nexists (x=1)\n"
	for file, translated := range map[string]bool{"a.litmus": true, "A.LITMUS": true, "stdin": true, "a.lua": false} {
		if text, err := Translate(file, test); err != nil || (text != test) != translated {
			t.Errorf("%s: got %q, %v", file, text, err)
		}
	}
	if text, _ := Translate("stdin", "C = 1\n"+idleScript); !strings.HasPrefix(text, "C = 1") {
		t.Errorf("Lua was translated to %q", text)
	}
}

func TestParseThreads(t *testing.T) {
	if got, err := ParseThreads(" 1, 3 - 5,010 "); err != nil || !slices.Equal(got, []int{1, 3, 4, 5, 10}) {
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

func TestSizeLimit(t *testing.T) {
	text := idleScript + strings.Repeat(" ", MaxSize-len(idleScript))
	if _, err := load(t, text); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	_, err := load(t, text+" ")
	wantError(t, err, "1 MiB")
	_, err = Decode(bytes.NewReader(make([]byte, MaxSize+1)))
	wantError(t, err, "1 MiB")
}

func TestEndlessTopLevel(t *testing.T) {
	for _, script := range []string{"while true do pcall(error) end", `pcall(lab.sleep, "1h")`} {
		req := runs.Request{Script: script + "\n" + idleScript, Settings: runs.Settings{Stall: 20 * time.Millisecond}}
		_, err := Load(t.Context(), req, Options{})
		wantError(t, err, "the top level did not return within the time limit of 20ms")
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Load(ctx, runs.Request{Script: "print() while true do end"}, Options{Print: func(string) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled load gave %v", err)
	}
}

func TestStalledHook(t *testing.T) {
	w := loadOne(t, runs.Request{Script: "return { actors = { function() end },\nafter = function()\nlab.sleep('1h') end }"}, Options{})
	w.plan.Stall = 300 * time.Millisecond
	if res := run(t, w); res.Status != lab.Hung || !strings.Contains(res.Message, "stall limit") {
		t.Errorf("got %s: %s", res.Status, res.Message)
	}
}

func TestMemoryLimit(t *testing.T) {
	for name, c := range map[string]struct {
		body string
		want lab.Status
	}{
		"kept":    {`local kept = {} for i = 1, 4e3 do kept[i] = ("x"):rep(1e4) .. i end lab.sleep("1h")`, lab.Errored},
		"at once": {`pcall(string.rep, "x", 2e9)`, lab.Errored},
		"garbage": {`for i = 1, 2e3 do local _ = ("x"):rep(1e4) .. i end`, lab.Passed},
	} {
		for _, hook := range []string{"end_of_cycle", "after"} {
			runtime.GC()
			w := loadOne(t, runs.Request{Script: "return { actors = { function() end }, " + hook + " = function() " + c.body + " end }"}, Options{})
			w.script.memory.bytes, w.plan.Stall = 16<<20, time.Minute
			res, err := w.Run(t.Context())
			if res.Status != c.want || c.want == lab.Errored && (err == nil || !strings.Contains(res.Message, "memory")) {
				t.Errorf("%s in %s: got %s: %s", name, hook, res.Status, res.Message)
			}
		}
	}
}
