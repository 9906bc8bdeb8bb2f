package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// testWorkloads runs `lab test` on testdata/workloads, which is in this module so that it can import lab.
func (ws *workspace) testWorkloads(want exit, args ...string) map[string]runs.Run {
	ws.Helper()
	p := ws.command("lab", append([]string{"test", ".", "--json", "--db", filepath.Join(ws.folder, "workloads.db")}, args...)...)
	p.Dir = must(filepath.Abs("testdata/workloads"))
	// A panic's message has a stack, which exits would take for one of lab's own.
	_ = p.start().Wait()
	if p.ProcessState.ExitCode() != int(want) {
		ws.Fatalf("%v: %v\n%s%s", p.Args, p.ProcessState, &p.stdout, &p.stderr)
	}
	return p.printedRuns()
}

func hasStep(run runs.Run, words string) bool {
	return run.Finding != nil && slices.ContainsFunc(run.Finding.Steps, func(step explain.Step) bool { return strings.Contains(step.Action, words) })
}

func TestLabTestRunsWorkloadsOnItsScheduler(t *testing.T) {
	if testing.Short() {
		t.Skip("it tells a timeline for each of many faults")
	}
	const schedules = 12
	ws := newModule(t)
	got := ws.testWorkloads(exitFailed, "--race=false", "--schedules", "12", "--seed", "1")
	for name, want := range map[string]struct {
		status lab.Status
		says   string // in its message
		step   string // in its timeline
		cycles int64  // of its workload in each schedule
	}{
		"TestABA":                         {status: lab.Failed, says: "no one-at-a-time order", step: "preempted before it can compare and swap"},
		"TestStackWithoutReuse":           {status: lab.Passed},
		"TestLostUpdate":                  {status: lab.Failed, says: "counter: failed", step: "preempted before it can store"},
		"TestLateFailure":                 {status: lab.Failed, says: "counter: failed", step: "fails the test"},
		"TestCounts":                      {status: lab.Passed, cycles: 200},
		"TestDuration":                    {status: lab.Passed, cycles: 300},
		"TestPace":                        {status: lab.Passed, cycles: 60},
		"TestExpectedAtTimes":             {status: lab.Passed, cycles: 2},
		"TestExpectedInVain":              {status: lab.Inconclusive, says: "expected outcome 1 did not show", cycles: 200},
		"TestFailureAfterAnIgnoredResult": {status: lab.Failed, says: "an update was lost"},
		"TestDeadlock":                    {status: lab.Hung, step: "waits to lock"},
		"TestPanicThatKeepsALock":         {status: lab.Failed, step: "panics"},
		"TestDataRace":                    {status: lab.Inconclusive, says: "race detector"},
	} {
		run := got[name]
		explained := strings.Contains(run.Message, want.says) && (want.step == "" || hasStep(run, want.step))
		if run.Status != want.status || !explained {
			t.Errorf("%s: want %+v, got %+v\n%+v", name, want, run.Result, run.Finding)
		}
		if want.cycles != 0 && (len(run.Workloads) != 1 || run.Workloads[0].Cycles() != schedules*want.cycles) {
			t.Errorf("%s: want %d cycles in each schedule, got %+v", name, want.cycles, run.Workloads)
		}
	}
	if !got["TestThroughput"].Skipped {
		t.Error("throughput was measured on the fake clock")
	}
	if t.Failed() {
		return
	}

	counts := got["TestCounts"].Workloads[0]
	lost, whole := counts.Count(lab.KeyOf(1)), counts.Count(lab.KeyOf(2))
	if lost == 0 || lost+whole != counts.Cycles() || counts.Sets[0].Elapsed != 0 {
		t.Errorf("the outcomes were summed to %+v", counts)
	}
	aba := got["TestABA"]
	if len(aba.Workloads) != 1 || aba.Workloads[0].Status != lab.Failed || aba.Workloads[0].Cycles() == 0 {
		t.Errorf("want one result for the whole check, got %+v", aba.Workloads)
	}
	replayed := ws.testWorkloads(exitFailed, "--race=false", "--replay", aba.Finding.Replay)["TestABA"]
	// The first line of the output has the test's time. The rest has the scenario and the count of tries.
	if len(replayed.Log) == 0 || !slices.Equal(replayed.Log[1:], aba.Log[1:]) {
		t.Errorf("found %q\nbut replayed %q", aba.Log, replayed.Log)
	}
}

func TestLabTestReportsOnlyTheDataRacesOfActors(t *testing.T) {
	got := newModule(t).testWorkloads(exitFailed, "--schedules", "2", "--run", "DataRace|Counts|WithoutReuse")
	if race := got["TestDataRace"].Finding; race == nil || race.Kind != "race" {
		t.Errorf("got %+v", got["TestDataRace"])
	}
	for _, name := range []string{"TestCounts", "TestStackWithoutReuse"} {
		if got[name].Status != lab.Passed {
			t.Errorf("got %+v", got[name])
		}
	}
}
