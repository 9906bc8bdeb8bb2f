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

// patience bounds every wait in these tests. It is no claim about speed.
const patience = 2 * time.Minute

const (
	briefScript   = `return { actors = { function() end }, before = function() lab.record(1) end }`
	endlessScript = `return {
	  duration = "1h", every = "2ms", state = { count = 0 },
	  actors = { function(s) s.count = s.count + 1 end },
	  end_of_cycle = function(s) lab.record(s.count); print(s.count) end }`
)

// A site is a folder with brief.lua and endless.lua, and a view of the store that lab makes there.
type site struct {
	testing.TB
	*contentionlab.Lab
	folder string
}

func newSite(t testing.TB) *site {
	s := &site{TB: t, folder: t.TempDir()}
	s.write("brief.lua", briefScript)
	s.write("endless.lua", endlessScript)
	s.Lab = must(contentionlab.Open(filepath.Join(s.folder, ".lab", "lab.db"), contentionlab.Options{}))
	t.Cleanup(func() {
		q := queue.Open(s.Store())
		s.check(q.StopDaemon(context.WithoutCancel(t.Context())))
		s.check(q.Close())
		s.check(s.Close())
	})
	return s
}

// must is for calls whose failure leaves a test nothing to check.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) write(name, text string) {
	s.check(os.WriteFile(filepath.Join(s.folder, name), []byte(text), 0o644))
}

// submit queues a script without starting a daemon.
func (s *site) submit(script string) int64 {
	return must(s.Submit(s.Context(), runs.Request{File: "submitted.lua", Script: script}))[0].ID
}

func (s *site) get(id int64) runs.Run { return must(s.Get(s.Context(), id)) }

// await returns a run once it is stored and meets a condition.
func (s *site) await(id int64, until string) runs.Run {
	s.Helper()
	s.eventually("the run is stored", func() bool { return must(s.Store().Mark(s.Context(), runs.Filter{ID: id})).ID != 0 })
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	if answer := must(s.Poll(ctx, condition.Query{Run: id, Until: until})); answer.Verdict != condition.Met {
		s.Fatalf("%s: %v: %s", until, answer, s.get(id).Message)
	}
	return s.get(id)
}

func (s *site) eventually(what string, holds func() bool) {
	s.Helper()
	check := func(context.Context) (bool, error) { return holds(), nil }
	if err := poll.True(s.Context(), check, poll.Every(2*time.Millisecond), poll.Timeout(patience)); err != nil {
		s.Fatalf("%s: %v", what, err)
	}
}

// A process is a program that was started in a site. It is killed when the test ends.
type process struct {
	*exec.Cmd
	site           *site
	stdout, stderr bytes.Buffer
}

func (s *site) command(program string, args ...string) *process {
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	s.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, program, args...), site: s}
	p.Dir, p.Stdout, p.Stderr, p.WaitDelay = s.folder, &p.stdout, &p.stderr, patience
	p.Env = append(os.Environ(), "LAB_DB=", quickExit)
	return p
}

func (p *process) start() *process {
	p.site.check(p.Start())
	return p
}

// lab starts lab.
func (s *site) lab(args ...string) *process { return s.command("lab", args...).start() }

// exits waits for the process, and checks its exit status and that its output has some words and no stack trace.
func (p *process) exits(want exit, says ...string) *process {
	p.site.Helper()
	_ = p.Wait() // ProcessState tells more
	output := p.stdout.String() + p.stderr.String()
	lacks := slices.ContainsFunc(says, func(words string) bool { return !strings.Contains(output, words) })
	if p.ProcessState.ExitCode() != int(want) || lacks || strings.Contains(output, "goroutine ") {
		p.site.Fatalf("%v: %v, want exit %d and %q:\n%s", p.Args, p.ProcessState, want, says, output[max(0, len(output)-2000):])
	}
	return p
}

// underRace reports whether the race detector is built in. It makes processes slow to start, and maps terabytes.
func underRace() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
