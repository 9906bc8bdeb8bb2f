package scheduler

// Every strategy gives each goroutine a priority, and runs the ready one with the
// highest. They differ in when priorities change. None is best for all bugs, so
// schedules take them in turn:
//
//   - Partial order sampling draws a new priority at every point, and for every
//     goroutine that is about to touch the same object (Yuan, Yang and Gu, CAV 2018).
//   - A random walk draws one at a share of the points.
//   - PCT drops the holder below all others at a few points (Burckhardt, Kothari,
//     Musuvathi and Nagarakatte, ASPLOS 2010). It holds one goroutine in a narrow
//     window while the others do a great deal.
//   - Stopping at sites does that whenever a goroutine comes to one of a few lines. It
//     gathers several in the same window, and a rare line is as likely as a hot loop.

import "github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"

type labMethod uint8

const (
	labPartialOrder labMethod = iota
	labRandomWalk
	labPCT
	labStopAllAtSites
	labStopSomeAtSites
	labStopEarly // only in rounds: see round.go
	labSuspend   // only with Plan.Sparing: the plain schedule, but for a few switches that suspend
)

type labRecipe struct {
	method labMethod
	// size is the number of changes for PCT and labSuspend. For the others, one in so many points or sites is chosen.
	size uint64
}

// labRecipes are the strategies. A slow test gets only a few schedules, so those
// that switch most come early.
var labRecipes = [...]labRecipe{
	{labPCT, 6}, {labStopAllAtSites, 20}, {labStopAllAtSites, 1}, {labPartialOrder, 1}, {labRandomWalk, 4},
	{labStopAllAtSites, 5}, {labPCT, 2}, {labStopSomeAtSites, 8}, {labPartialOrder, 1}, {labRandomWalk, 16},
	{labPCT, 1}, {labStopSomeAtSites, 3}, {labPCT, 3},
}

// labSparingChanges is the most changes that a strategy makes with Plan.Sparing.
const labSparingChanges = 3

// A goroutine that spins must let the others run. So a turn lasts at most a quantum of
// steps, and nobody stays ready for longer than labPatience steps without being next.
// That many steps take 100 µs of fake time, which is the default of --late.
const (
	labLongQuantum  = 2500
	labShortQuantum = 20
	labPatience     = 5000
)

// labSliceSteps is about the work of one of Go's own time slices. On one CPU a goroutine
// can do that much while others wait, so the start of a few schedules has no quantum.
// They are few because a goroutine that spins wastes all of it.
const labSliceSteps = 400_000

// labCandidates is how many goroutines from the front of the ready queue compete
// for the turn. It keeps a step cheap where thousands are ready.
const labCandidates = 32

// Drawn priorities have the top bit, and so are above those that were dropped.
const labDrawnPriority = 1 << 63

var labStrategy struct {
	labRecipe
	plain   bool // there are no priorities: see protocol.Switch
	slices  bool // the schedule is one of those with no quantum at the start
	seed    uint64
	round   uint32
	length  uint64 // how many choices a round is expected to have
	quantum int64
	lowest  uint64 // the priority that was dropped to last
	// everyPoint says that priorities may also change at the points where that seldom matters.
	everyPoint bool

	delayEvery  uint64 // one in so many points has a delay, or none if it is 0
	delaysAlone bool   // even where no timer is near
}

func labUsePlainStrategy() { labStrategy.plain = true }

// labUseStrategy starts a round: a schedule, or a cycle of lab.Run within one.
func labUseStrategy(number uint64, length int64) {
	seed := labMix(labSchedule.seed + number)
	labStrategy.labRecipe = labRecipes[number%uint64(len(labRecipes))]
	if labPlan.Sparing {
		labStrategy.labRecipe = labRecipe{[...]labMethod{labSuspend, labPCT}[number%2], 1 + number%labSparingChanges}
	}
	labStrategy.everyPoint = seed>>16%4 == 0
	labStrategy.plain = false
	labStrategy.seed = seed
	labStrategy.round++
	labStrategy.length = uint64(max(length, 1))
	// Half of the rounds have delays: spread over the round, or soon after a timer comes near.
	labStrategy.delayEvery = [...]uint64{0, 0, max(4, labStrategy.length/labMostDelays), 4}[seed>>8%4]
	labStrategy.delaysAlone = seed>>8%16 == 2
	labStrategy.quantum = labLongQuantum
	if seed&6 == 0 && !labPlan.Sparing {
		labStrategy.quantum = 5 * labShortQuantum
	}
	labStrategy.lowest = labDrawnPriority
}

// labInSlice reports whether the holder may keep the turn for as long as it likes.
func labInSlice() bool {
	return labStrategy.slices && labState.Steps < labSliceSteps && labState.Phase == protocol.Testing && !labProgress.stuck
}

// labQuantumOver reports whether the holder has had the turn for long enough.
func labQuantumOver(quantum int64) bool {
	if labProgress.leaping {
		quantum = labShortQuantum // The clock is leaping, so a woken goroutine must not wait.
	}
	return labTurn.streak >= quantum && !labInSlice()
}

// labChance returns a random number that depends only on the round, the moment and the purpose.
func labChance(key, purpose uint64) uint64 { return labMix(key ^ labStrategy.seed + purpose) }

func labDrawPriority(gp *g, key uint64) {
	gp.lab.priority = labChance(key, 0) | labDrawnPriority
	gp.lab.round = labStrategy.round
}

// labPriority returns a goroutine's priority, which it draws at its first use in a round.
func labPriority(gp *g) uint64 {
	if gp.lab.round != labStrategy.round {
		labDrawPriority(gp, uint64(gp.lab.id))
	}
	return gp.lab.priority
}

func labDropPriority(gp *g) {
	labStrategy.lowest--
	gp.lab.priority = labStrategy.lowest
	gp.lab.round = labStrategy.round
}

func labDrawOnWake(gp *g) {
	switch {
	case labTurn.next.Delay != 0:
		// The delay was made so that this goroutine gets ahead.
		labDrawPriority(gp, gp.lab.key)
		gp.lab.priority = ^uint64(0)
	case labStrategy.method <= labRandomWalk:
		labDrawPriority(gp, gp.lab.key)
	}
}

// labDrawOnConflict draws new priorities for those whose next operation is on the holder's object.
func labDrawOnConflict(holder *g) {
	if labStrategy.plain || labStrategy.method != labPartialOrder || holder.lab.object == 0 {
		return
	}
	gp := labTurn.first.ptr()
	for i := 0; gp != nil && i < labCandidates; i++ {
		if gp.lab.object == holder.lab.object {
			labDrawPriority(gp, gp.lab.key+holder.lab.key)
		}
		gp = gp.lab.next.ptr()
	}
}

// labDrawAtPoint changes the holder's priority as the strategy says, and reports whether another's is now higher.
func labDrawAtPoint(gp *g, site uint32, op protocol.Op) bool {
	if labTurn.first == 0 {
		return false
	}
	drop := op == protocol.OpYield || labQuantumOver(labStrategy.quantum)
	if !drop && labSeldomMatters(op) && !labStrategy.everyPoint {
		return false
	}
	size := labStrategy.size
	place := uint64(site)<<8 | uint64(op)
	switch labStrategy.method {
	case labPartialOrder, labRandomWalk:
		if size == 1 || labChance(gp.lab.key, 1)%size == 0 {
			labDrawPriority(gp, gp.lab.key)
		}
	case labSuspend:
		return !drop && labChance(gp.lab.key, 1)%labStrategy.length < size
	case labPCT:
		drop = drop || labChance(gp.lab.key, 1)%labStrategy.length < size
	case labStopAllAtSites:
		drop = drop || labChance(place, 1)%size == 0
	case labStopSomeAtSites:
		drop = drop || labChance(place, uint64(gp.lab.id))%size == 0
	case labStopEarly:
		drop = drop || labStopsEarly(gp, op)
	}
	if drop {
		labDropPriority(gp)
		return true
	}
	return labPriority(labBestCandidate()) > labPriority(gp)
}

// labSeldomMatters reports whether a switch at a point mostly gives the same as one at the
// goroutine's next. Leaving such points out makes each of the other orders more likely.
func labSeldomMatters(op protocol.Op) bool {
	return op == protocol.OpPause || op == protocol.OpUnlock || op == protocol.OpRUnlock || op == protocol.OpGroupAdd
}

// labDrawDelay returns how far the clock jumps at the holder's point, which is mostly 0.
func labDrawDelay(gp *g) int64 {
	if labStrategy.delayEvery == 0 || labClock.slack <= 0 {
		return 0
	}
	if labChance(gp.lab.key, 2)%labStrategy.delayEvery != 0 {
		return 0
	}
	if labCanDelay() {
		return labNextTimer() - labClock.now
	}
	if labStrategy.delaysAlone {
		return labClock.slack // This is for code that reads the clock, and sets no timer.
	}
	return 0
}

func labBestCandidate() *g {
	best := labTurn.first.ptr()
	gp := best.lab.next.ptr()
	for i := 1; gp != nil && i < labCandidates; i++ {
		if labPriority(gp) > labPriority(best) {
			best = gp
		}
		gp = gp.lab.next.ptr()
	}
	return best
}

// labChoose returns the ready goroutine that gets the turn.
func labChoose() *g {
	first := labTurn.first.ptr()
	if labStrategy.plain || labStrategy.method == labSuspend {
		for gp := first; gp != nil && labTurn.next.To != 0; gp = gp.lab.next.ptr() {
			if gp.lab.id == labTurn.next.To {
				return gp
			}
		}
		return labNextInOrder()
	}
	if labState.Steps-first.lab.readySince > labPatience || labProgress.leaping {
		// Without a new priority it would lose the turn again at its next point.
		labDrawPriority(first, first.lab.key)
		return first
	}
	return labBestCandidate()
}

// labPlannedSwitch returns the switch that a replay has for a moment. If there is none, only its Key is set.
func labPlannedSwitch(moment uint64) protocol.Switch {
	key := max(moment>>(64-protocol.KeyBits), 1)
	low, high := int32(0), labPlan.Switches
	for low < high {
		middle := (low + high) / 2
		planned := &labShared.Planned[middle]
		switch {
		case planned.Key == key:
			return *planned
		case planned.Key < key:
			low = middle + 1
		default:
			high = middle
		}
	}
	return protocol.Switch{Key: key}
}
