package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/rogpeppe/go-internal/txtar"
)

// firstBuild keeps parallel tests from each compiling the patched standard library.
var firstBuild sync.Once

// newModule returns a workspace that holds testdata/module.txtar.
func newModule(t *testing.T) *workspace {
	t.Parallel()
	ws := newWorkspace(t)
	ws.check(txtar.Write(must(txtar.ParseFile("testdata/module.txtar")), ws.folder))
	ws.check(os.Mkdir(ws.buildFolder(), 0o700))
	firstBuild.Do(func() { ws.labTest("./good", "--schedules=1", "--db=first.db").start().exits(exitOK) })
	return ws
}

func (ws *workspace) buildFolder() string { return filepath.Join(ws.folder, ".build") }

// labTest returns a `lab test` without the race detector, which has not been started yet.
func (ws *workspace) labTest(args ...string) *process {
	p := ws.command("lab", append([]string{"test", "--race=false"}, args...)...)
	p.Env = append(p.Env, "GOTMPDIR="+ws.buildFolder())
	return p
}

// printedRuns returns the runs that a command printed as JSON, by name.
func (p *process) printedRuns() map[string]runs.Run {
	printed := map[string]runs.Run{}
	for line := range strings.Lines(p.stdout.String()) {
		var run runs.Run
		p.workspace.check(json.Unmarshal([]byte(line), &run))
		printed[run.Name] = run
	}
	return printed
}

// testProcesses counts the processes of test binaries that were built in the workspace. It sees only those of Linux.
func (ws *workspace) testProcesses() int {
	count := 0
	for _, link := range must(filepath.Glob("/proc/[0-9]*/exe")) {
		if program, _ := os.Readlink(link); strings.HasPrefix(program, ws.buildFolder()) {
			count++
		}
	}
	return count
}

func TestLabTestStoresEachTestForTheOtherCommands(t *testing.T) {
	ws := newModule(t)
	p := ws.labTest("./good", "./empty", "--schedules", "50").start()
	p.exits(exitOK, "?   \texample.com/m/empty\t[no test files]\n", "ok  \texample.com/m/good\t2 tests (1 skipped), ")
	count, later := ws.get(1), ws.get(2)
	if count.Kind != runs.Test || count.Mode != runs.Explore || count.Schedules != 50 || !later.Skipped || count.Group != later.Group {
		t.Errorf("stored %+v\nand %+v", count, later)
	}
	if left := must(os.ReadDir(ws.buildFolder())); len(left) > 0 {
		t.Errorf("left %v", left)
	}
	ws.lab("poll", "--until", `status == "passed"`).exits(exitOK)
	ws.lab("poll", "--name", "TestCount", "--until", "cycles == 50").exits(exitOK)
	ws.lab("history").exits(exitOK, "1-2", "lab test (2 runs)", "example.com/m/good")
	ws.lab("history", "--group", "2").exits(exitOK, "TestCount", "skipped")
	ws.lab("show", "1-2").exits(exitOK, "TestCount", "skipped")
	ws.lab("show", "1").exits(exitOK, "lab test ./good --run '^TestCount$' --race=false --seed ")
	ws.lab("compare", "1", "2").exits(exitFault, "measures nothing")
	ws.command("sh", "-ec", "lab export | lab import - --db other.db; lab show 1 --db other.db").start().exits(exitOK, "50 schedules")
	ws.lab("prune", "--all").exits(exitOK, "2 runs")
}

func TestLabTestEndsAFailureWithTheCommandThatReplaysIt(t *testing.T) {
	ws := newModule(t)
	p := ws.labTest("./lost", "-run", "Lost/two adders", "--schedules", "1000", "--seed", "1", "--", "-tags", "buggy").start()
	p.exits(exitFailed, "TestLost: failed", `an update was lost \x1b[2J`, "lost_test.go:", "FAIL\texample.com/m/lost")
	command := regexp.MustCompile(`(?m)^lab test .*`).FindString(p.stdout.String())
	ws.command("sh", "-c", command).start().exits(exitFailed, "an update was lost", "1 schedule")
	if strings.Contains(p.stdout.String(), "left out") {
		t.Errorf("a subtest ran that --run leaves out:\n%s", &p.stdout)
	}

	token := ws.get(1).Finding.Replay
	ws.labTest("./lost", "./good", "--replay", token, "--run", "/two", "--", "-tags=buggy").start().exits(exitFailed, "an update was lost")
	ws.labTest("./good", "--replay", token).start().exits(exitFault, "none of the selected tests")
}

func TestLabTestRunsOnlySelectedTestsBeforeOneThatNeedsThem(t *testing.T) {
	newModule(t).labTest("./order", "--run", "SetUp|Use", "--short").start().exits(exitOK, "2 tests, ")
}

func TestLabTestFailsWhatGoTestFails(t *testing.T) {
	ws := newModule(t)
	for pattern, want := range map[string]string{
		"Spoil|Clean": "an earlier test has spoilt it",
		"Enter":       "two are inside",
		"Example":     `line 2 of the example's output is "three", and not "two"`,
		"Fuzz":        "seed 7",
	} {
		p := ws.labTest("./shared", "--run", pattern, "--schedules", "200", "--seed", "1").start()
		p.exits(exitFailed, want, "(1 failed)", "shared_test.go:")
		command := regexp.MustCompile(`(?m)^lab test .*`).FindString(p.stdout.String())
		ws.command("sh", "-c", command).start().exits(exitFailed, want)
	}
	ws.labTest("./shared", "--run", "Spoil|Clean/sound|EnterOne").start().exits(exitOK, "3 tests, ")
}

func TestLabTestFindsARaceByDefault(t *testing.T) {
	ws := newModule(t)
	run := ws.lab("test", "./racy", "--json", "--schedules", "100").exits(exitFailed).printedRuns()["TestRacy"]
	if run.Package != "example.com/m/racy" || run.Finding == nil || run.Finding.Kind != "race" {
		t.Errorf("got %+v", run)
	}
}

func TestLabTestGoesOnPastPackagesThatDoNotCompile(t *testing.T) {
	ws := newModule(t)
	p := ws.labTest("./broken", "./brokenlib", "./good", "--schedules", "5").start()
	p.exits(exitFault, "broken_test.go:5:33: undefined: misspelt", "lib.go:3:17: cannot use",
		"FAIL\texample.com/m/broken\t[build failed]", "FAIL\texample.com/m/brokenlib\t[build failed]", "ok  \texample.com/m/good")
	ws.labTest("./brokenlib", "./good", "--schedules", "5", "--format", "junit").start().exits(exitFault, `tests="3" failures="0" errors="1" skipped="1"`)
}

func TestLabTestThatRunsNothingIsNoPass(t *testing.T) {
	ws := newModule(t)
	ws.labTest("./good", "--schedules", "1").start().exits(exitOK)
	for want, args := range map[string][]string{
		"did you mean TestCount?": {"./good", "--run", "TestCuont"},
		"there are no tests":      {"./empty"},
		"no package matches":      {"./lost/..."},
		"missing closing )":       {"./good", "--run", "("},
		"build flags follow a --": {"./lost", "-tags", "buggy"},
		"--replay":                {"./good", "--replay", "nonsense"},
	} {
		ws.labTest(args...).start().exits(exitFault, want)
		if state := must(ws.Store().Submission()); state != runs.Refused {
			t.Errorf("after %v, a poll would answer for the command before", args)
		}
	}
}

func TestLabTestReportsNoClashBetweenTestsOfOnePackage(t *testing.T) {
	newModule(t).labTest("./clash", "--duration", "300ms").start().exits(exitOK, "2 tests, ")
}

func TestLabTestTakesTurnsWithScriptsAndIsLeftAloneByADaemon(t *testing.T) {
	ws := newModule(t)
	ws.lab("run", "--detach", "endless.lua").exits(exitOK)
	ws.await(1, "count > 0")
	p := ws.labTest("./good", "--run", "Count", "--duration", "1h").start()
	ws.await(2, `status == "queued"`)
	behind := ws.submit(briefScript)
	ws.lab("cancel", "1").exits(exitOK)
	ws.await(2, `status == "running" and cycles > 0`)
	ws.await(behind, `status == "queued"`)
	ws.lab("cancel", "2").exits(exitOK, "is cancelled")
	p.exits(exitStopped, "STOP\texample.com/m/good")
	ws.await(behind, `status == "passed"`)
	if run := ws.get(2); run.Message != "cancelled on request" || run.Schedules == 0 || run.Started.Before(ws.get(1).Ended) {
		t.Errorf("got %+v", run)
	}
}

func TestLabTestLeavesNothingRunningAfterASignal(t *testing.T) {
	for signal, want := range map[syscall.Signal]lab.Status{syscall.SIGINT: lab.Cancelled, syscall.SIGKILL: lab.Interrupted} {
		t.Run(signal.String(), func(t *testing.T) {
			ws := newModule(t)
			p := ws.labTest("./good", "--duration", "1h")
			p.Env = append(p.Env, "GOMAXPROCS=1") // so the second test is still queued
			p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			p.start()
			ws.await(1, "cycles > 0")
			ws.eventually("a test process shows", func() bool { return runtime.GOOS != "linux" || ws.testProcesses() > 0 })
			if signal == syscall.SIGINT {
				ws.check(syscall.Kill(-p.Process.Pid, signal)) // as a terminal does
				p.exits(exitStopped)
			} else {
				ws.check(p.Process.Signal(signal))
				_ = p.Wait() // it reports the signal
			}
			ws.eventually("no test process is left", func() bool { return ws.testProcesses() == 0 })
			if got := []lab.Status{ws.get(1).Status, ws.get(2).Status}; !slices.Equal(got, []lab.Status{want, want}) {
				t.Errorf("the runs are %v, want %s", got, want)
			}
		})
	}
}
