package scheduler

// Package testing runs the test once for each schedule, between LabBegin and LabEnd.
//
// A test may leave goroutines behind. They first run until all are blocked, and what
// goes wrong then is a finding, as it would be if another test came next. Then the
// clock leaps ahead to see which of them ever end. What goes wrong in that phase is no
// finding: under go test the process would have exited by then. Those that remain
// are leaked. They are never run again unless a later schedule wakes them.

import (
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// These are the steps that leftover goroutines get: to finish, to linger, to linger if
// all are from origins that usually leak, and to linger in a thorough schedule.
const (
	labFinishingSteps = 20_000
	labLingeringSteps = 20_000
	labUsualLeakSteps = 100
	labThoroughSteps  = 1_000_000
)

// A process gives way to a new one after so many goroutines have been started or leaked,
// or so much fake time has passed. The race detector keeps a record of every goroutine.
const (
	labMostStarted = 400_000
	labMostLeaked  = 10_000
	labMostTime    = 20 * labYear
)

// labMostHeap bounds, in bytes, what a process's schedules may add to its live heap.
const labMostHeap = 256 << 20

var labSchedule struct {
	driver guintptr // the goroutine that calls LabBegin and LabEnd
	serial uint32   // of the running schedule, from 1
	seed   uint64   // for map orders, random numbers and select cases

	// The true time, the fake time and the live heap when the first schedule began.
	firstStart, firstClock int64
	firstHeap              uint64

	waiting    bool  // the driver waits for the other goroutines
	phaseSteps int64 // the count of steps at which the phase began
	phaseClock int64
	lastIdle   int64 // the count of steps when nothing was ready

	// alive counts the schedule's goroutines, in all and for each of the origins.
	alive    int
	origins  protocol.Origins
	byOrigin [protocol.MaxOrigins]int

	started, leaked int // in all schedules
}

// labScheduleOrder tells the race detector that one schedule comes before the next.
var labScheduleOrder byte

// LabBegin starts the next schedule, and reports whether there is one.
func LabBegin() bool {
	if labSchedule.serial == 0 {
		labSchedule.driver.set(getg())
		labAwaitOthers() // Those that init has started must not be halfway through their start.
		labSchedule.firstStart = nanotime()
		labSchedule.firstClock = labClock.now
		labSchedule.firstHeap = gcController.heapMarked
		labState.NextLength = labPlan.Length
		labState.Longest = labPlan.Longest
	} else if !labGoesOn() {
		labFinishSearch()
		return false
	}
	labForgetLeftovers()
	if poolcleanup != nil {
		poolcleanup() // A pool keeps its items through one cleaning.
		poolcleanup()
	}
	if raceenabled {
		raceacquire(unsafe.Pointer(&labScheduleOrder))
	}

	number := labPlan.First + labState.Ended
	labSchedule.serial++
	labSchedule.seed = labMix(labPlan.Seed + labMix(uint64(number)))
	labState.Rounds = 0
	labState.Number = number
	labState.Length = labState.NextLength
	labState.Epoch = labAlignWallClock()
	labState.Steps, labState.Choices, labState.Draws, labState.Switches = 0, 0, 0, 0
	labState.Hurried = false
	labProcs = labCPUs
	labTurn.streak = 0
	getg().lab.key = 0
	labRenewSlack()
	labResetProgress()
	labStrategy.slices = labIsPowerOfFour(number)
	if !labPlan.Replay && number != 1 {
		labUseStrategy(uint64(number), labState.Length)
	}
	labEnterPhase(protocol.Testing)
	return true
}

func labIsPowerOfFour(n int64) bool { return n&(n-1) == 0 && n&0x5555555555555555 != 0 }

func labGoesOn() bool {
	labState.Searching = nanotime() - labSchedule.firstStart
	planDone := labState.Ended >= labPlan.Count || labPlan.Budget != 0 && labState.Searching >= labPlan.Budget
	grown := labSchedule.started > labMostStarted || labSchedule.leaked > labMostLeaked ||
		labState.ResultsSize > protocol.MaxResults/2 ||
		gcController.heapMarked > labSchedule.firstHeap+labMostHeap ||
		labClock.now-labPlan.Epoch > labMostTime
	leaksDiffer := labState.LeaksKnown && (labHasUnusualLeak() || labLacksUsualLeak())
	return labState.Outcome == protocol.NoOutcome && !planDone && !grown && !leaksDiffer
}

func labFinishSearch() {
	for i := range labSites.table {
		if labSites.table[i].lastSchedule == 1 && labSchedule.serial > 1 {
			labState.FirstUse = true
		}
	}
	if labState.Outcome == protocol.NoOutcome {
		labState.Outcome = protocol.Completed
	}
	labUsePlainStrategy()
	labResetProgress()
	labEnterPhase(protocol.TearingDown)
}

// LabEnd ends a schedule whose test has returned.
func LabEnd(failed, skipped, ran bool) {
	labState.Ran = ran
	labState.Skipped = skipped && (labState.Ended == 0 || labState.Skipped)
	if failed {
		labState.Outcome = protocol.TestFailed
		return
	}
	labState.NextLength = labAverage(labState.NextLength, labState.Choices)
	labState.Longest = max(labState.Longest, labState.Steps)
	labState.LeaksKnown = !skipped // A test that stops halfway does not mean to end its goroutines.
	labEnterPhase(protocol.Finishing)
	if labSchedule.alive > 0 {
		labAwaitOthers()
	}
	if raceenabled {
		racereleasemerge(unsafe.Pointer(&labScheduleOrder))
	}
	labUsePlainStrategy()
	labState.Ended++
	labListLeaks()
}

// labAverage adds a value to a moving average, which is 0 at first.
func labAverage(average, value int64) int64 {
	if average == 0 {
		return value
	}
	return (3*average + value + 2) / 4
}

// LabExits orders a goroutine that is ending before the later schedules. Without
// that, the race detector would report races between one schedule and the next.
func LabExits() {
	if raceenabled && getg().lab.schedule != 0 && !labPlan.Replay {
		racereleasemerge(unsafe.Pointer(&labScheduleOrder))
	}
}

func labEnterPhase(phase protocol.Phase) {
	labState.Phase = phase
	labSchedule.phaseSteps = labState.Steps
	labSchedule.phaseClock = labClock.now
	labTraceMark(protocol.OpPhase, int64(phase))
}

// labStop ends the process. A failure of the test stands, whatever TestMain does after it.
func labStop(outcome protocol.Outcome) {
	if labState.Outcome != protocol.TestFailed {
		labState.Outcome = outcome
	}
	exit(1)
}

// labAwaitOthers parks the driver until labResumeDriver.
func labAwaitOthers() {
	labSchedule.waiting = true
	labSchedule.phaseSteps = labState.Steps
	gopark(nil, nil, waitReasonSleep, traceBlockSleep, 1)
}

func labResumeDriver() {
	labSchedule.waiting = false
	labUsePlainStrategy()
	labTurn.streak = labLongQuantum
	systemstack(func() { ready(labSchedule.driver.ptr(), 0, false) })
}

// labIdleWithLeftovers is called when the driver waits and nothing is ready.
func labIdleWithLeftovers() {
	labSchedule.lastIdle = labState.Steps
	next := labNextUsefulTimer()
	if labSchedule.alive == 0 || next == 0 || labLeftoversWaitOutside() {
		labResumeDriver()
		return
	}
	if labState.Phase == protocol.Finishing {
		labStartLingering()
	}
	// A step is charged for each leap, since timers may fire for ever without causing any.
	labState.Steps++
	labCheckLeftovers()
	if labSchedule.waiting {
		// The leaps grow, so that a quick ticker cannot keep a distant timer from firing.
		lingered := labClock.now - labSchedule.phaseClock
		labLeapTo(max(next, labClock.now+min(lingered/16, labLongestLeap)))
	}
}

func labStartLingering() {
	labUsePlainStrategy()
	labEnterPhase(protocol.Lingering)
}

// labCheckLeftovers ends the driver's wait if the other goroutines have had their steps.
func labCheckLeftovers() {
	steps := labState.Steps - labSchedule.phaseSteps
	switch {
	case labSchedule.alive == 0 && labState.Phase != protocol.SettingUp:
		labResumeDriver()
	case labState.Phase == protocol.SettingUp:
		if steps > labFinishingSteps {
			labResumeDriver()
		}
	case labState.Phase == protocol.Finishing:
		if steps > labFinishingSteps {
			labStartLingering()
		}
	case steps > labLingeringLimit(steps) || labClock.now-labSchedule.phaseClock > labMostTime:
		// One that is neither stuck nor driven by timers may only have a lot of work to do.
		busy := labState.Steps-labSchedule.lastIdle > labLingeringSteps && !labProgress.stuck
		if labPlan.Thorough && busy {
			labState.LeaksKnown = false
		}
		labResumeDriver()
	}
}

func labLingeringLimit(steps int64) int64 {
	if labPlan.Thorough {
		return labThoroughSteps
	}
	if steps%labUsualLeakSteps == 1 && steps > 1 {
		labListLeaks()
		if !labHasUnusualLeak() {
			return 0
		}
	}
	return labLingeringSteps
}

// labGiveUpOnLeftovers ends the driver's wait for a goroutine that takes no steps.
func labGiveUpOnLeftovers() {
	labState.LeaksKnown = false
	labResumeDriver()
}

func labCountAlive(gp *g, change int) {
	if gp.lab.schedule == 0 || gp.lab.schedule != labSchedule.serial {
		return
	}
	labSchedule.alive += change
	labSchedule.started += max(change, 0)
	origins := &labSchedule.origins
	i := labIndexOf(origins, gp.lab.origin)
	if i < 0 {
		if origins.Count == protocol.MaxOrigins {
			return // Leaks from further origins go unnoticed.
		}
		i = origins.Count
		origins.Count++
		origins.IDs[i] = gp.lab.origin
		labSchedule.byOrigin[i] = 0
	}
	labSchedule.byOrigin[i] += change
}

func labIndexOf(origins *protocol.Origins, id uint32) int32 {
	for i := range origins.Count {
		if origins.IDs[i] == id {
			return i
		}
	}
	return -1
}

func labListLeaks() {
	leaked := &labState.Leaked
	leaked.Count = 0
	for i := range labSchedule.origins.Count {
		if labSchedule.byOrigin[i] > 0 {
			leaked.IDs[leaked.Count] = labSchedule.origins.IDs[i]
			leaked.Count++
		}
	}
	if labLeftoversWaitOutside() {
		labState.LeaksKnown = false
	}
}

func labLeftoversWaitOutside() bool {
	return labOutside.ofTest > 0 && (!labPlan.Strict || labOthersInvolved())
}

func labHasUnusualLeak() bool {
	for _, id := range labState.Leaked.IDs[:labState.Leaked.Count] {
		if labIndexOf(&labPlan.Usual, id) < 0 && labIndexOf(&labPlan.Ignored, id) < 0 {
			return true
		}
	}
	return false
}

func labLacksUsualLeak() bool {
	for _, id := range labPlan.Usual.IDs[:labPlan.Usual.Count] {
		if labIndexOf(&labState.Leaked, id) < 0 {
			return true
		}
	}
	return false
}

// labForgetLeftovers keeps the goroutines that the last schedule leaked from running in the next.
func labForgetLeftovers() {
	labStopLeftoverTimers()
	for gp := labTurn.first.ptr(); gp != nil; gp = gp.lab.next.ptr() {
		if gp.lab.schedule != 0 {
			labDequeue(gp)
		}
	}
	labSchedule.leaked += labSchedule.alive
	labSchedule.alive = 0
	labSchedule.origins.Count = 0
	labOutside.ofTest = 0
}
