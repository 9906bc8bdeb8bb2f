package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"golang.org/x/sys/unix"
)

// limited starts lab under a limit of the shell's ulimit.
func (ws *workspace) limited(limit string, args ...string) *process {
	return ws.command("sh", append([]string{"-c", "ulimit " + limit + ` && exec lab "$@"`, "sh"}, args...)...).start()
}

// unprivileged starts lab as a user whom the modes of files bind.
func (ws *workspace) unprivileged(args ...string) *process {
	p := ws.command("lab", args...)
	if os.Geteuid() == 0 { // root ignores modes, unless a namespace takes that power away
		ids := []syscall.SysProcIDMap{{ContainerID: 1, HostID: 0, Size: 1}}
		p.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids}
	}
	if err := p.Start(); err != nil {
		ws.Skipf("cannot give up root: %v", err)
	}
	return p
}

func TestScriptsThatExhaustTheAddressSpace(t *testing.T) {
	t.Parallel()
	if underRace() {
		t.Skip("the race detector needs more address space than any limit leaves")
	}
	const limit = "-v 2000000"
	ws := newWorkspace(t)
	for _, allocate := range []string{
		`local t = {}; for i = 1, 4000 do t[i] = string.rep("x", 1e6) .. i end`,
		`local s = "x"; while true do s = s .. s end`,
	} {
		ws.write("top.lua", allocate)
		ws.write("hook.lua", "return { actors = { function() end }, after = function() "+allocate+" end }")
		ws.limited(limit, "run", "top.lua", "--stall", "1h").exits(exitFault, "top.lua", "memory")
		ws.limited(limit, "run", "hook.lua", "--stall", "1h", "--json").exits(exitFault, `"status":"error"`, "memory")
	}
	ws.limited(limit, "run", "brief.lua").exits(exitOK)
}

// A limit on the size of files stands in for a full disk.
func TestAFullDiskIsNamedAndLosesNothingStored(t *testing.T) {
	t.Parallel()
	ws := newWorkspace(t)
	ws.limited("-f 8", "run", "brief.lua").exits(exitFault, "disk is full")
	ws.lab("run", "brief.lua").exits(exitOK)
	ws.write("filler.lua", `return { duration = "1h", actors = { function() end }, end_of_cycle = function() lab.record(("x"):rep(1000)) end }`)
	ws.limited("-f 2000", "run", "filler.lua").exits(exitFault, "disk is full")
	ws.checkIntegrity()
	if run := ws.get(1); run.Status != lab.Passed {
		t.Errorf("the run from before is %s", run.Status)
	}
	if run := ws.get(2); !run.Status.Done() {
		t.Errorf("the run that filled the disk is %s", run.Status)
	}
	ws.lab("run", "brief.lua").exits(exitOK)
}

func TestAReadOnlyStoreCanBeReadAndSaysWhyItCannotBeWritten(t *testing.T) {
	t.Parallel()
	ws := newWorkspace(t)
	ws.lab("run", "brief.lua").exits(exitOK)
	folder := filepath.Dir(ws.Store().Path())
	ws.check(os.Chmod(folder, 0o500))
	t.Cleanup(func() { ws.check(os.Chmod(folder, 0o700)) })
	ws.unprivileged("run", "brief.lua").exits(exitFault, "read-only", folder)
	ws.unprivileged("run", "brief.lua", "--db", filepath.Join(folder, "new.db")).exits(exitFault, "read-only")
	ws.unprivileged("history").exits(exitOK, "passed")
	if files := must(os.ReadDir(folder)); len(files) != 3 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestADetachedRunUsesItsSubmittersCPUs(t *testing.T) {
	t.Parallel()
	set := cpu.Set()
	if _, err := exec.LookPath("taskset"); err != nil || cpu.Usable() < 2 {
		t.Skip("it needs taskset and two CPUs")
	}
	ws := newWorkspace(t)
	daemon := ws.command("taskset", "-c", fmt.Sprint(set[0]), "env", "GOMAXPROCS=1", "lab", "daemon").start()
	ws.await(ws.submit(briefScript), "done")
	for i, submitter := range []struct {
		prefix  string // of its command
		cpus    int    // that the run should use
		allowed int    // CPUs in the worker's affinity mask
	}{
		{"env", cpu.Usable(), len(set)},
		{"env GOMAXPROCS=1", 1, len(set)},
		{fmt.Sprint("taskset -c ", set[1]), 1, 1},
	} {
		words := strings.Fields(submitter.prefix + " lab run --detach endless.lua")
		ws.command(words[0], words[1:]...).start().exits(exitOK)
		run := ws.await(int64(i+2), "count > 0") // run 1 showed that the daemon serves
		var mask unix.CPUSet
		ws.check(unix.SchedGetaffinity(daemon.worker(), &mask))
		if run.CPUs != submitter.cpus || mask.Count() != submitter.allowed || !mask.IsSet(set[1]) {
			t.Errorf("%s: it used %d CPUs, of %d allowed", submitter.prefix, run.CPUs, mask.Count())
		}
		must(ws.Cancel(t.Context(), run.ID))
	}
	ws.lab("daemon", "stop").exits(exitOK)
	daemon.exits(exitOK)
}

// processCount is how many of n processes to start at once: fewer where each is slow to start.
func processCount(n int) int {
	if underRace() || testing.Short() {
		return n / 8
	}
	return n
}

func TestManySubmitAtOnceToAStoreThatDoesNotExist(t *testing.T) {
	ws := newWorkspace(t)
	submitters := make([]*process, processCount(50))
	for i := range submitters {
		submitters[i] = ws.lab("run", "--detach", "brief.lua")
	}
	ids := map[string]bool{}
	for _, p := range submitters {
		p.exits(exitOK)
		ids[p.stdout.String()+p.stderr.String()] = true
	}
	daemons := processes(func(pid int) bool {
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		_, parent := status(pid) // a worker has its daemon's command line until it has started
		parentCommand, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", parent))
		return strings.Contains(string(command), ws.Store().Path()) && string(parentCommand) != string(command)
	})
	ws.await(int64(len(submitters)), "done")
	passed := must(ws.Store().Count(t.Context(), runs.Filter{Status: lab.Passed}))
	if len(ids) != len(submitters) || int(passed) != len(submitters) || len(daemons) != 1 {
		t.Errorf("%d passed under %d daemons; the submitters printed %v", passed, len(daemons), ids)
	}
}

// There are more pollers than the watches that Linux gives a user by default.
func TestManyPollAtOnce(t *testing.T) {
	ws := newWorkspace(t)
	id := ws.submit(briefScript)
	pollers := make([]*process, processCount(200))
	for i := range pollers {
		pollers[i] = ws.lab("poll", "--run", fmt.Sprint(id), "--find", "value == 1", "--timeout", "1h")
	}
	ws.lab("daemon", "--idle", "1ms").exits(exitOK)
	for _, p := range pollers {
		p.exits(exitOK)
		if got := p.stdout.String(); got != "1\n" {
			t.Errorf("a poller printed %q", got)
		}
	}
}
