package scheduler

// No count of steps tells a long schedule from an endless one, so the scheduler
// watches for progress. A long schedule is stuck if either of these holds:
//
//   - Other schedules of the test have ended in a hundredth of its steps.
//   - Its steps only repeat. A step is summed up by its site, the memory around the lock or
//     atomic that it touches, and the goroutine's stack, which holds its loop counters.
//
// A stuck schedule may only be spinning until a deadline. So the clock leaps ahead,
// further each time, and the schedule is endless if no deadline gets it going again.
//
// With Plan.Hurry the clock leaps in every long schedule, which keeps a test that
// works for five seconds from taking that long. It can also make a timeout expire too
// early. So lab replays whatever such a schedule finds without Hurry, before it reports it.

import "github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"

const (
	labLongSchedule = 100_000 // steps before progress is watched
	labRepeatSteps  = 20_000  // steps with nothing new, after which a schedule is stuck
	// labManyStates is how many different steps show that a schedule is getting somewhere.
	labManyStates = 4096

	// labSlowSlices is how many time slices a hurried schedule runs before its clock keeps pace with them.
	labSlowSlices = 100

	labLeapEvery   = 256 // steps
	labLongestLeap = 3600e9

	// A schedule is endless once it has been stuck for so many steps. A loop that yields
	// and counts may be counting up to a limit, so it gets far more in a thorough schedule.
	labEndlessSteps  = 150_000
	labThoroughStuck = 1_000_000
	labCountingStuck = 20_000_000

	// labHurriedSteps is how long a schedule is hurried. The leaps cover days by then.
	labHurriedSteps = 200_000

	// A schedule that timers keep going is endless once it has had so many steps and
	// leaps, and has outlasted the ten minutes after which go test would have stopped it.
	labTimerSteps  = 2_000_000
	labTimerLeaps  = 10_000
	labTestTimeout = 600e9
)

var labProgress struct {
	start      int64 // the count of steps at which the schedule or the round began
	startClock int64
	leaps      int64 // since then, with everything blocked

	slices int // that the schedule has run for

	watchFrom int64 // the count of steps at which to look for repeats again
	seen      [1 << 18 / 64]uint64
	states    int   // the number of bits that are set in seen
	lastNew   int64 // the count of steps when one was last set
	lastCount int64 // the count of steps when the stack of a goroutine that yields last changed

	stuck      bool
	stuckSince int64

	leaping   bool
	leapStart int64 // the fake time at which the leaps began
	leapSteps int64 // the count of steps then
}

// LabNextTest is called for each of the tests that run together, so that their steps do not add up to a long schedule.
func LabNextTest() { labResetProgress() }

func labResetProgress() {
	p := &labProgress
	p.start = labState.Steps
	p.startClock = labClock.now
	p.leaps = 0
	p.slices = 0
	p.watchFrom = labState.Steps + labLongSchedule
	p.stuck = false
	p.leaping = false
}

func labWatchProgress(gp *g, site uint32, op protocol.Op, object, depth uintptr) {
	p := &labProgress
	steps := labState.Steps - p.start
	lingering := labState.Phase == protocol.Lingering
	if steps < labLongSchedule && !lingering {
		return
	}
	testing := labState.Phase == protocol.Testing
	repeats := labState.Steps >= p.watchFrom && labRepeats(gp, site, op, object, depth)
	outlasts := testing && labState.Rounds == 0 && labState.Longest != 0 && steps > 100*labState.Longest
	stuck := repeats || outlasts
	if stuck && !p.stuck {
		p.stuckSince = labState.Steps
	}
	p.stuck = stuck

	hurries := labPlan.Hurry && testing && !labInSlice()
	leaping := (stuck || hurries) && labOutside.count == 0 || lingering
	if leaping && !p.leaping {
		p.leapStart = labClock.now
		p.leapSteps = labState.Steps
	}
	p.leaping = leaping
	if leaping && labState.Steps%labLeapEvery == 0 {
		labState.Hurried = labState.Hurried || hurries
		labMoveClock(protocol.OpLeap, min(labPatience*labStepTime+(labClock.now-p.leapStart)/16, labLongestLeap))
	}
	if !labSchedule.waiting {
		labStopIfEndless(steps, outlasts)
	}
}

// labHurrySlowSteps hurries a schedule that computes so much between its steps that
// it would take minutes to count as long. The watchdog calls it each time that it wakes.
func labHurrySlowSteps() {
	p := &labProgress
	holder := labTurn.holder.ptr()
	running := holder != nil && readgstatus(holder)&^_Gscan == _Grunnable
	if !running || !labPlan.Hurry || labState.Phase != protocol.Testing || labOutside.count > 0 {
		return
	}
	p.slices++
	if p.slices > labSlowSlices {
		labState.Hurried = true
		labMoveClock(protocol.OpLeap, labTimeSlice)
	}
}

func labStopIfEndless(steps int64, outlasts bool) {
	p := &labProgress
	if labOutside.count > 0 && labMustWait() {
		// What the goroutines spin for may be on its way, so no step counts against them yet.
		p.stuckSince = labState.Steps
		return
	}
	limit := int64(labEndlessSteps)
	if labPlan.Thorough {
		limit = labThoroughStuck
		if p.lastCount > p.stuckSince && !outlasts {
			limit = labCountingStuck
		}
	}
	tickedOut := steps > labTimerSteps && p.leaps > labTimerLeaps && labClock.now-p.startClock > labTestTimeout
	switch {
	case p.stuck && labState.Steps-p.stuckSince > limit, tickedOut:
		labStop(protocol.Endless)
	case labState.Hurried && p.leaping && !p.stuck && labState.Steps-p.leapSteps > labHurriedSteps:
		labStop(protocol.TooLong)
	}
}

// labRepeats notes a step, and reports whether there has been nothing new for a long time.
func labRepeats(gp *g, site uint32, op protocol.Op, object, depth uintptr) bool {
	p := &labProgress
	if labState.Steps == p.watchFrom {
		clear(p.seen[:])
		p.states = 0
	}
	bit := labSumUpStep(gp, site, op, object, depth) % uint64(64*len(p.seen))
	if p.seen[bit/64]&(1<<(bit%64)) == 0 {
		p.seen[bit/64] |= 1 << (bit % 64)
		p.states++
		p.lastNew = labState.Steps
	}
	if p.states > labManyStates {
		// Watching is slow, so it rests while the schedule gets somewhere.
		p.watchFrom = labState.Steps + labLongSchedule
	}
	return labState.Steps-p.lastNew > labRepeatSteps
}

func labSumUpStep(gp *g, site uint32, op protocol.Op, object, depth uintptr) uint64 {
	hash := uintptr(site)<<8 | uintptr(op)
	// The aligned block that holds an address is on the same page, so it can be read.
	const block = 128
	touchesMemory := op >= protocol.OpLock && op <= protocol.OpModify
	if touchesMemory && object >= minLegalPointer {
		hash = memhash(labPointer(object&^(block-1)), hash, block)
	}

	stack := uint64(memhash(labPointer(gp.stack.hi-depth), 0, depth))
	waitsForTime := op == protocol.OpSleep || gp.lab.wokenByTimer
	if op == protocol.OpYield || waitsForTime {
		gp.lab.yields = true
		if stack != gp.lab.stackHash {
			labProgress.lastCount = labState.Steps
		}
		gp.lab.stackHash = stack
	}
	if gp.lab.yields {
		return labMix(uint64(hash))
	}
	return labMix(uint64(hash) + stack)
}
