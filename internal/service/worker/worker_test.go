package worker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
)

// TestMain lets the test binary be its own worker process.
func TestMain(m *testing.M) {
	if !slices.Equal(os.Args[1:], []string{Command}) {
		os.Exit(m.Run())
	}
	if err := Main(context.Background()); err != nil {
		os.Exit(1)
	}
}

func newWorker(t *testing.T, config Config) *Worker {
	w := New(config)
	t.Cleanup(w.Reset)
	return w
}

func newProcessWorker(t *testing.T) *Worker {
	self, err := Self()
	if err != nil {
		t.Fatal(err)
	}
	return newWorker(t, Config{Program: self})
}

// newShellWorker returns a worker whose processes are a shell script.
func newShellWorker(t *testing.T, body string) *Worker {
	program := filepath.Join(t.TempDir(), "lab")
	if err := os.WriteFile(program, []byte("#!/bin/sh\n"+body), 0o700); err != nil {
		t.Fatal(err)
	}
	return newWorker(t, Config{Program: program})
}

func runOf(script string, index int) runs.Run {
	return runs.Run{Request: runs.Request{File: "test.lua", Script: script, Index: index}, Machine: runs.Machine{CPUs: 1}}
}

// mustExecute carries out a run, and returns its last result and its log.
func mustExecute(t *testing.T, w *Worker, run runs.Run) (result lab.Result, log []string) {
	t.Helper()
	err := w.Execute(t.Context(), run, func(u runs.Update) error {
		if u.Result != nil {
			result = *u.Result
		}
		log = append(log, u.Log...)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return result, log
}

func TestASuiteIsLoadedOnceAndEachRunLogsItsTopLevel(t *testing.T) {
	const suite = `lab.loaded(); print("top")
		local list = {}
		for i = 1, 3 do list[i] = { actors = { function() end }, after = function() print(i); assert(i ~= 2) end } end
		return list`
	loads := 0
	w := newWorker(t, Config{Funcs: map[string]scripting.Func{"loaded": func(...int64) (int64, error) {
		loads++
		return 0, nil
	}}})
	if _, err := w.Describe(t.Context(), runOf(suite, 0).Request, func(runs.Update) error { return nil }); err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"passed top 1", "failed top 2", "passed top 3"} {
		result, log := mustExecute(t, w, runOf(suite, i))
		if got := string(result.Status) + " " + strings.Join(log, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if loads != 1 {
		t.Errorf("the top level ran %d times", loads)
	}
}

func TestAnotherSeedOrParameterLoadsTheScriptAgain(t *testing.T) {
	w := newWorker(t, Config{})
	run := runOf(`print(lab.param("p", ""), math.random(1e9)); return { actors = { function() end } }`, 0)
	printed := map[string]bool{}
	for _, change := range []func(){func() {}, func() { run.Seed = 9 }, func() { run.Params = map[string]string{"p": "x"} }} {
		change()
		_, log := mustExecute(t, w, run)
		printed[log[0]] = true
	}
	if len(printed) != 3 {
		t.Errorf("the runs printed %v", printed)
	}
}

func TestAProcessServesASuiteUntilARunHangs(t *testing.T) {
	const suite = `local idle = { actors = { function() end } }
		return { idle, idle, { state = { m = lab.mutex() }, actors = { function(s) s.m:lock(); s.m:lock() end } } }`
	w := newProcessWorker(t)
	mustExecute(t, w, runOf(suite, 0))
	first := w.process
	mustExecute(t, w, runOf(suite, 1))
	if first == nil || w.process != first {
		t.Error("the second run had a process of its own")
	}
	result, _ := mustExecute(t, w, runOf(suite, 2))
	if result.Status != lab.Hung || w.process != nil {
		t.Errorf("the process was kept after a run that is %s", result.Status)
	}
}

func TestARunThatKeepsMuchMemoryLeavesNoneToTheNext(t *testing.T) {
	w := newProcessWorker(t)
	result, _ := mustExecute(t, w, runOf(`return { actors = { function() end }, after = function() kept = ("x"):rep(1e8) end }`, 0))
	if result.Status != lab.Passed || w.process != nil {
		t.Errorf("the run is %s, and its process is %v", result.Status, w.process)
	}
}

func TestAPoolSizeSearchWithNoAnswerDoesNotPass(t *testing.T) {
	run := runOf(`return { actors = { { function() end, copies = 1 } } }`, 0)
	run.Settings = runs.Settings{PoolSize: true, Duration: 100 * time.Millisecond, Threads: []int{2}}
	result, _ := mustExecute(t, newWorker(t, Config{}), run)
	if result.Status != lab.Inconclusive || !strings.Contains(result.Message, "copies") {
		t.Errorf("got %s: %s", result.Status, result.Message)
	}
}

func TestAWorkerProcessIsToldWhyItIsStopped(t *testing.T) {
	reason := lab.Stop{Status: lab.Cancelled, Message: "for a reason"}
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	var last lab.Result
	run := runOf(`return { duration = "1h", every = "1ms", actors = { function() end } }`, 0)
	err := newProcessWorker(t).Execute(ctx, run, func(u runs.Update) error {
		if ctx.Err() == nil {
			stop(reason)
			// A worker is not killed during a commit, so a busy machine has time to let it answer.
			time.Sleep(2 * answerGrace)
		}
		last = *u.Result
		return nil
	})
	if err != nil || last.Status != reason.Status || last.Message != reason.Message {
		t.Errorf("got %s: %s; error %v", last.Status, last.Message, err)
	}
}

func TestAStoppedWorkerIsNotKilledWhileItsUpdatesAreBeingStored(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	w := newShellWorker(t, `echo '{"update": {}}'; printf '%200000s\n' '{"out": true}'`) // more than a pipe holds
	err := w.Execute(ctx, runs.Run{}, func(runs.Update) error {
		stop()
		time.Sleep(2 * answerGrace)
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

// The shell scripts end as the Go runtime would.
func TestAWorkersDeathIsExplainedWithoutItsStack(t *testing.T) {
	const stack = `printf '\ngoroutine 1 [running]:\nmain.main()\n' >&2; exit 2`
	for body, want := range map[string]lab.Stop{
		`echo "fatal error: runtime: out of memory" >&2; ` + stack: {Status: lab.Errored, Message: "ran out of memory"},
		`echo "runtime/cgo: pthread_create failed" >&2; ` + stack:  {Status: lab.Errored, Message: "ran out of memory"},
		`echo "fatal error: stack overflow" >&2; ` + stack:         {Status: lab.Errored, Message: "recursion"},
		`echo "panic: oops" >&2; ` + stack:                         {Status: lab.Errored, Message: "crashed: panic: oops"},
		`printf '{"update": {"log": ["ha'; kill -KILL $$`:          {Status: lab.Interrupted, Message: "was killed"},
	} {
		err := newShellWorker(t, body).Execute(t.Context(), runs.Run{}, nil)
		got, _ := errors.AsType[lab.Stop](err)
		if got.Status != want.Status || !strings.Contains(got.Message, want.Message) || strings.Contains(got.Message, "goroutine") {
			t.Errorf("%s: got %#v", body, got)
		}
	}
}

func TestEveryErrorNamesItsScriptOnce(t *testing.T) {
	// The name also occurs in the words of the errors, so searching them for it would mislead.
	request := runs.Request{File: "o", Script: "error('oops')"}
	for w, want := range map[*Worker]string{
		newProcessWorker(t):                      "o:1: oops",
		newShellWorker(t, `echo "panic: x" >&2`): "o: its worker process crashed",
	} {
		_, err := w.Describe(t.Context(), request, nil)
		if got := Blame(request.File, err).Error(); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyASilentWorkerIsGivenUpOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancelCause(t.Context())
		p := &process{}
		go p.watchHeartbeats(ctx, stop)
		for range 5 {
			time.Sleep(10*heartbeatPeriod + time.Millisecond)
			p.missedHeartbeats.Store(0)
		}
		p.committing.Store(true)
		time.Sleep(time.Minute)
		p.committing.Store(false)

		silentSince := time.Now()
		<-ctx.Done()
		waited := time.Since(silentSince).Round(heartbeatPeriod)
		if !errors.Is(context.Cause(ctx), errSilent) || waited != maxMissedHeartbeats*heartbeatPeriod {
			t.Errorf("%v, after %v", context.Cause(ctx), waited)
		}
	})
}

// This is how a daemon outlives `go run` on a system that has no /proc/self/exe.
func TestWorkersStartFromTheCopyOfThisProgram(t *testing.T) {
	defer func(original string) { lastingSelf = original }(lastingSelf)
	release, err := copySelf()
	if err != nil {
		t.Fatal(err)
	}
	w := newProcessWorker(t)
	result, _ := mustExecute(t, w, runOf(`return { actors = { function() end } }`, 0))
	if result.Status != lab.Passed || w.process.cmd.Path != lastingSelf {
		t.Errorf("a worker from %s gave %s", w.process.cmd.Path, result.Status)
	}
	release()
	if _, err := os.Stat(lastingSelf); err == nil {
		t.Error("the copy was left behind")
	}
}

func TestAScriptWaitsForASlowStoreAndStopsWithABrokenOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const fullOutbox = maxPending / itemOverhead // records
		errFull := errors.New("full")
		var made, committed int64
		commit := func(u runs.Update) error {
			time.Sleep(time.Second)
			committed += u.Records.Count
			if committed > 3*fullOutbox {
				return errFull
			}
			return nil
		}
		s := &Session{}
		err := s.runJob(t.Context(), commit, func(ctx context.Context) error {
			for ctx.Err() == nil {
				s.outbox.record(runs.Record{Value: made})
				made++
			}
			return nil
		})
		if !errors.Is(err, errFull) || made-committed > fullOutbox+1 {
			t.Errorf("%d records made, %d committed, error %v", made, committed, err)
		}
	})
}

func TestAHugeRecordEndsItsRunAndAHugeLineIsCut(t *testing.T) {
	const script = `return { duration = "1h", actors = { function() end },
		end_of_cycle = function() local s = ("x"):rep(2^24 + 1); print(s); lab.record(s) end }`
	result, log := mustExecute(t, newWorker(t, Config{}), runOf(script, 0))
	if result.Status != lab.Errored || !strings.Contains(result.Message, "16 MiB") {
		t.Errorf("got %s: %s", result.Status, result.Message)
	}
	if len(log[0]) > maxLine+100 {
		t.Errorf("the line has %d bytes", len(log[0]))
	}
}

func TestAHugeErrorIsCut(t *testing.T) {
	const script = `return { actors = { function() end }, after = function() error(("x"):rep(2^21)) end }`
	result, _ := mustExecute(t, newWorker(t, Config{}), runOf(script, 0))
	if !strings.Contains(result.Message, "xxx") || len(result.Message) > maxLine+100 {
		t.Errorf("got %d bytes", len(result.Message))
	}
}
