package main

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/internal/service/queue"
	"github.com/contentionlab/contentionlab/lab/condition"
	"github.com/contentionlab/contentionlab/lab/poll"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// waitLimit bounds every wait in these tests. It is no claim about speed.
const waitLimit = 2 * time.Minute

const (
	// briefScript passes at once, and leaves one record.
	briefScript = `return { actors = { function() end }, before = function() lab.record(1) end }`
	// endlessScript records and prints its count in each cycle, until it is stopped.
	endlessScript = `return {
	  duration = "1h", every = "2ms", state = { count = 0 },
	  actors = { function(s) s.count = s.count + 1 end },
	  end_of_cycle = function(s) lab.record(s.count); print(s.count) end }`
)

// A workspace is a folder with brief.lua and endless.lua, and a view of the store that lab makes there.
type workspace struct {
	testing.TB
	*contentionlab.Lab
	folder string
}

func newWorkspace(t testing.TB) *workspace {
	ws := &workspace{TB: t, folder: t.TempDir()}
	ws.write("brief.lua", briefScript)
	ws.write("endless.lua", endlessScript)
	ws.Lab = must(contentionlab.Open(filepath.Join(ws.folder, ".lab", "lab.db"), contentionlab.Options{}))
	t.Cleanup(func() {
		// A daemon that `lab run --detach` started would outlive the test.
		runQueue := queue.Open(ws.Store())
		ws.check(runQueue.StopDaemon(context.WithoutCancel(t.Context())))
		ws.check(runQueue.Close())
		ws.check(ws.Close())
	})
	return ws
}

// must is for calls whose failure leaves a test nothing to check.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// check ends the test at an error.
func (ws *workspace) check(err error) {
	ws.Helper()
	if err != nil {
		ws.Fatal(err)
	}
}

func (ws *workspace) write(name, text string) {
	ws.check(os.WriteFile(filepath.Join(ws.folder, name), []byte(text), 0o644))
}

// submit queues a script without starting a daemon.
func (ws *workspace) submit(script string) int64 {
	return must(ws.Submit(ws.Context(), runs.Request{File: "submitted.lua", Script: script}))[0].ID
}

func (ws *workspace) get(id int64) runs.Run { return must(ws.Get(ws.Context(), id)) }

// await returns a run once it is stored and meets a condition.
func (ws *workspace) await(id int64, until string) runs.Run {
	ws.Helper()
	ws.eventually("the run is stored", func() bool { return must(ws.Store().Mark(ws.Context(), runs.Filter{ID: id})).ID != 0 })
	ctx, cancel := context.WithTimeout(ws.Context(), waitLimit)
	defer cancel()
	answer := must(ws.Poll(ctx, condition.Query{Run: id, Until: until}))
	if answer.Verdict != condition.Met {
		ws.Fatalf("%s: %v: %s", until, answer, ws.get(id).Message)
	}
	return ws.get(id)
}

// eventually waits until a condition holds.
func (ws *workspace) eventually(what string, holds func() bool) {
	ws.Helper()
	check := func(context.Context) (bool, error) { return holds(), nil }
	if err := poll.True(ws.Context(), check, poll.Every(2*time.Millisecond), poll.Timeout(waitLimit)); err != nil {
		ws.Fatalf("%s: %v", what, err)
	}
}

// A process is a program that was started in a workspace. It is killed when the test ends.
type process struct {
	*exec.Cmd
	workspace      *workspace
	stdout, stderr bytes.Buffer
}

// command returns a process that has not been started yet.
func (ws *workspace) command(program string, args ...string) *process {
	ctx, cancel := context.WithTimeout(ws.Context(), waitLimit)
	ws.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, program, args...), workspace: ws}
	p.Dir = ws.folder
	p.Stdout = &p.stdout
	p.Stderr = &p.stderr
	p.WaitDelay = waitLimit
	p.Env = append(os.Environ(), "LAB_DB=", quickExit) // never the developer's own store
	return p
}

func (p *process) start() *process {
	p.workspace.check(p.Start())
	return p
}

// lab starts a lab command, and does not wait for it.
func (ws *workspace) lab(args ...string) *process { return ws.command("lab", args...).start() }

// exits waits for the process, and checks its exit status and that its output has some words and no stack trace.
func (p *process) exits(want exit, says ...string) *process {
	p.workspace.Helper()
	_ = p.Wait() // ProcessState tells more
	output := p.stdout.String() + p.stderr.String()
	lacksWords := slices.ContainsFunc(says, func(words string) bool { return !strings.Contains(output, words) })
	if p.ProcessState.ExitCode() != int(want) || lacksWords || goStackTrace.MatchString(output) {
		tail := output[max(0, len(output)-2000):]
		p.workspace.Fatalf("%v: %v, want exit %d and %q:\n%s", p.Args, p.ProcessState, want, says, tail)
	}
	return p
}

// underRace reports whether the race detector is built in. It makes processes slow to start, and maps terabytes.
func underRace() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
