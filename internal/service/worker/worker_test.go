package worker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// shell returns a runner whose workers are a shell script.
func shell(t *testing.T, body string) Runner {
	program := filepath.Join(t.TempDir(), "lab")
	if err := os.WriteFile(program, []byte("#!/bin/sh\n"+body), 0o700); err != nil {
		t.Fatal(err)
	}
	return Runner{Program: program}
}

func TestAStoppedWorkerIsNotKilledWhileItsUpdatesAreBeingStored(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	runner := shell(t, `echo '{"update": {}}'; printf '%200000s\n' '{"out": {}}'`) // more than a pipe holds
	_, err := Execute.Call(ctx, runner, runs.Run{}, func(runs.Update) error {
		stop()
		time.Sleep(2 * grace)
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

// The scripts end as the Go runtime would.
func TestAWorkersDeathIsExplainedWithoutItsStack(t *testing.T) {
	const stack = `printf '\ngoroutine 1 [running]:\nmain.main()\n' >&2; exit 2`
	for body, want := range map[string]lab.Stop{
		`echo "fatal error: runtime: out of memory" >&2; ` + stack: {Status: lab.Errored, Message: "ran out of memory"},
		`echo "runtime/cgo: pthread_create failed" >&2; ` + stack:  {Status: lab.Errored, Message: "ran out of memory"},
		`echo "fatal error: stack overflow" >&2; ` + stack:         {Status: lab.Errored, Message: "recursion"},
		`echo "panic: oops" >&2; ` + stack:                         {Status: lab.Errored, Message: "crashed: panic: oops"},
		`printf '{"update": {"log": ["ha'; kill -KILL $$`:          {Status: lab.Interrupted, Message: "was killed"},
	} {
		_, err := Execute.Call(t.Context(), shell(t, body), runs.Run{}, nil)
		got, _ := errors.AsType[lab.Stop](err)
		if got.Status != want.Status || !strings.Contains(got.Message, want.Message) || strings.Contains(got.Message, "goroutine") {
			t.Errorf("%s: got %#v", body, err)
		}
	}
}

func TestOnlyASilentWorkerIsGivenUpOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancelCause(t.Context())
		c := &child{}
		go c.watch(ctx, stop)
		for range 5 {
			time.Sleep(10*pulse + time.Millisecond)
			c.missed.Store(0)
		}
		silent := time.Now()
		<-ctx.Done()
		if waited := time.Since(silent); !errors.Is(context.Cause(ctx), errSilent) || waited < mostSilence*pulse {
			t.Errorf("%v, after %v", context.Cause(ctx), waited)
		}
	})
}

func TestAScriptWaitsForASlowStoreAndStopsWithABrokenOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		full := errors.New("full")
		var made, committed int64
		s := &Session{}
		err := s.relay(t.Context(), func(u runs.Update) error {
			time.Sleep(time.Second)
			if committed += u.Records.Count; committed > 3*mostPending/itemBytes {
				return full
			}
			return nil
		}, func(ctx context.Context) error {
			for ; ctx.Err() == nil; made++ {
				s.out.record(runs.Record{Value: made})
			}
			return nil
		})
		if !errors.Is(err, full) || made-committed > mostPending/itemBytes+1 {
			t.Errorf("%d records made, %d committed, error %v", made, committed, err)
		}
	})
}

func TestAHugeRecordEndsItsRunAndAHugeLineIsCut(t *testing.T) {
	var last runs.Update
	var log []string
	script := `return { duration = "1h", actors = { function() end },
		end_of_cycle = function() local s = ("x"):rep(2^24 + 1); print(s); lab.record(s) end }`
	run := runs.Run{Request: runs.Request{Script: script}, Machine: runs.Machine{CPUs: 1}}
	_, err := Execute.Call(t.Context(), Runner{}, run, func(u runs.Update) error {
		last, log = u, append(log, u.Log...)
		return nil
	})
	if err != nil || last.Result.Status != lab.Errored || !strings.Contains(last.Result.Message, "16 MiB") || len(log[0]) > mostLine+100 {
		t.Errorf("got %+v, %v", last.Result, err)
	}
}

func TestAHugeErrorIsCut(t *testing.T) {
	var message string
	script := `return { actors = { function() end }, after = function() error(("x"):rep(2^21)) end }`
	run := runs.Run{Request: runs.Request{Script: script}, Machine: runs.Machine{CPUs: 1}}
	_, err := Execute.Call(t.Context(), Runner{}, run, func(u runs.Update) error {
		message = u.Result.Message
		return nil
	})
	if err != nil || !strings.Contains(message, "xxx") || len(message) > mostLine+100 {
		t.Errorf("got %d bytes, %v", len(message), err)
	}
}
