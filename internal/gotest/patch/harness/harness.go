// Package harness runs a test once for each schedule. Nothing imports it: package
// patch adds its files to a copy of the user's package testing.
package harness

import (
	"flag"
	"time"
)

// labTarget names the test whose schedules are searched. It is empty if lab did not start this process.
// labTogether says that the other tests run in each of those schedules.
var labTarget, labTogether = labruntime.LabTarget()

// labCurrent is the latest top-level test to have started.
var labCurrent *T

// labDone says that the search is over, so that no further test runs.
var labDone bool

// labScheduler is how lab's own packages find the scheduler, through flag.Lookup.
type labScheduler struct{}

func (labScheduler) String() string { return labTarget }

func (labScheduler) Set(string) error { return nil }

// NextRound starts a cycle, which gets a scheduling strategy of its own.
func (labScheduler) NextRound() { labruntime.LabNextRound() }

// Steps returns how many steps the schedule has taken.
func (labScheduler) Steps() int64 { return labruntime.LabSteps() }

// Failed reports whether the test or one of its subtests has failed.
func (labScheduler) Failed() bool { return labCurrent != nil && labCurrent.Failed() }

// SeesRaces reports whether the race detector is on.
func (labScheduler) SeesRaces() bool { return labruntime.LabSeesRaces() }

// AddResult passes a workload's result to lab.
func (labScheduler) AddResult(line []byte) { labruntime.LabAddResult(line) }

// LabInit makes the scheduler known.
func LabInit() {
	if labTarget != "" {
		flag.Var(labScheduler{}, "test.lab", "the test that lab is searching (read only)")
	}
}

// LabStarts notes that a test is starting.
func LabStarts(t *T) {
	switch {
	case t.level != 1 || labTarget == "":
	case labTogether:
		labruntime.LabNextTest()
	default:
		labCurrent = t
	}
}

// LabDeadline stands in for a test's deadline. go test sets one by default, so tests may count on it.
// It is so far off that the clock never leaps to it, and so a test that hangs is reported as hung.
func LabDeadline(given time.Time) time.Time {
	if labTarget == "" || !given.IsZero() {
		return given
	}
	return time.Date(2200, time.January, 1, 0, 0, 0, 0, time.UTC)
}

// LabHasNothingToReport reports whether the end of a test prints nothing.
func LabHasNothingToReport(t *T) bool {
	return t.chatty == nil && !t.Failed() || labTarget != "" && labIsAdopted(t)
}

// LabCreator records who calls Run. That is needed only to place a subtest's messages.
func LabCreator(parent *T, pcs []uintptr) int {
	if parent.level == 0 {
		return 0
	}
	const skip = 3 // Callers, this function and Run
	return labruntime.Callers(skip, pcs)
}

// LabRunAll stands in for running all the tests.
func LabRunAll(runTests func() (ran, passed bool)) (ran, passed bool) {
	if !labTogether {
		return runTests()
	}
	if !labruntime.LabIsSearched() {
		return true, true
	}
	for labruntime.LabBegin() {
		ran, passed = runTests()
		labruntime.LabEnd(!passed, false, ran)
	}
	return ran, passed
}

// LabRun stands in for running a top-level test. Tests that come before the target
// run once, as they would under go test, and those after it are left out.
func LabRun(root *T, test InternalTest) {
	if test.Name != labTarget || labTogether {
		if !labDone {
			root.Run(test.Name, test.F)
		}
		return
	}
	if !labruntime.LabIsSearched() {
		return
	}
	// With no barrier in its parent, a test's call of Parallel returns at once.
	barrier := root.barrier
	root.barrier = nil
	for labruntime.LabBegin() {
		// Otherwise subtests would get new names, such as "case#01", in each schedule.
		clear(root.tstate.match.subNames)
		labCurrent = nil
		passed := root.Run(test.Name, test.F)
		leftOut := labCurrent == nil // TestMain has changed -test.run or -test.skip.
		labruntime.LabEnd(!passed, leftOut || labCurrent.Skipped(), leftOut || labCurrent.ran)
	}
	root.barrier = barrier
	labDone = true
}
