package scheduler

// The fake clock serves the whole process. It moves in three ways: each step takes a
// little time; when everything is blocked it leaps to the next timer; and a strategy
// may delay the goroutines that could run, so that a timer gets ahead of them.
// A synctest bubble keeps its own clock, as it does without lab.

import (
	_ "unsafe" // for go:linkname

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// labStepTime is the nanoseconds that a step takes. It is about what an uncontended
// lock takes on a quick machine, so that work never seems slower than it can be.
const labStepTime = 20

const labYear = 365 * 24 * 3600 * 1e9

// labEarliest tells fake times from true ones. The fake clock counts from 1970, even
// for its monotonic readings, and the runtime's from the machine's start.
const labEarliest = 30 * labYear

// labNever is how far ahead a timer must be to count as one that never fires.
// Leaping further would overflow the clock.
const labNever = 100 * labYear

// labMostDelays is how often timers may get ahead before everything next blocks. As with
// preemptions, few are needed for nearly all faults, and each more makes those less likely to be drawn.
const labMostDelays = 2

var labClock struct {
	now       int64 // 0 until the scheduler is in control
	wallAhead int64 // how far the time of day is ahead of now
	timers    timers
	// slack is how much more the ready goroutines may be delayed, and delays is how often.
	// Both are renewed when all are blocked, so delays never add up to more than Plan.Late.
	slack  int64
	delays int
	firing LabTimer
}

// A LabTimer is what the scheduler keeps in each timer, about the goroutine that set it last.
type LabTimer struct {
	key      uint64
	schedule uint32
	origin   uint32 // the id of the site
	stack    uint32 // in the trace
	setter   uint32 // its number in the trace
}

// LabNow stands in for nanotime, where the runtime works for the user's code.
func LabNow() int64 {
	if labClock.now == 0 || getg() == labOutside.watchdog.ptr() {
		return nanotime()
	}
	return labClock.now
}

// LabTimeNow stands in for time_now.
func LabTimeNow() (sec int64, nsec int32, mono int64) {
	now := labClock.now
	if now == 0 {
		return time_now()
	}
	if labPlan.TrueTime {
		sec, nsec, _ = time_now()
		return sec, nsec, now
	}
	wall := now + labClock.wallAhead
	return wall / 1e9, int32(wall % 1e9), now
}

// labAlignWallClock moves the time of day on, if need be, so that every schedule starts at
// about the same point in a second. Otherwise the search would also wander through the
// ways in which a test can straddle two seconds. It returns the schedule's State.Epoch.
func labAlignWallClock() int64 {
	const second, nearly = 1e9, 10e6
	elapsed := labClock.now - labSchedule.firstClock + labClock.wallAhead
	if part := elapsed % second; part > nearly {
		labClock.wallAhead += second - part
		elapsed += second - part
	}
	return labPlan.Epoch + elapsed
}

// LabNanotime is what a library gets when it links to the runtime's nanotime by name.
//
//go:linkname LabNanotime runtime.nanotime
func LabNanotime() int64 {
	LabPoint(protocol.OpReadClock, nil, 0)
	return LabNow()
}

// LabLinkedNow is what a library gets when it links to the private function now of package time.
//
//go:linkname LabLinkedNow time.now
func LabLinkedNow() (sec int64, nsec int32, mono int64) {
	LabPoint(protocol.OpReadClock, nil, 0)
	return LabTimeNow()
}

// LabTimerSet notes who is setting a timer.
func LabTimerSet(t *timer) {
	gp := getg()
	if gp == gp.m.g0 {
		// A sleeper's timer is set from the system stack, once the sleeper has parked.
		t.lab = LabTimer{}
		holder := labTurn.holder.ptr()
		if holder != nil {
			t.lab = LabTimer{key: holder.lab.key, schedule: holder.lab.schedule}
		}
		return
	}
	if labClock.now == 0 {
		return
	}
	mp := acquirem()
	site, _ := labFindSite(gp, labFrame{depth: gp.stack.hi - getfp()}, labAnyGroup)
	t.lab = LabTimer{
		key:      labVisit(gp, site.id, protocol.OpResetTimer),
		schedule: gp.lab.schedule,
		origin:   site.id,
		stack:    labTraceStack(gp),
		setter:   gp.lab.number,
	}
	releasem(mp)
}

// LabTimerHeap returns the heap that a timer belongs in, given the one that the runtime would use.
func LabTimerHeap(t *timer, usual *timers) *timers {
	if labClock.now == 0 || t.when < labEarliest {
		return usual
	}
	return &labClock.timers
}

// LabTimerAdded breaks ties between timers that are due at the same time, in a bubble too.
func LabTimerAdded(t *timer) {
	if labClock.now != 0 {
		t.rand = uint32(labMix(t.lab.key ^ labSchedule.seed))
	}
}

// LabTimerFires notes which timer's function is about to run.
func LabTimerFires(t *timer) { labClock.firing = t.lab }

// labNextTimer returns when the next timer is due, or 0 if none ever is.
func labNextTimer() int64 {
	heap := &labClock.timers
	if heap.len.Load() == 0 {
		return 0
	}
	stopped := heap.zombies.Load()
	if stopped > 0 || heap.minWhenModified.Load() != 0 {
		heap.lock()
		heap.adjust(maxWhen, uint32(stopped) > heap.len.Load()/2)
		heap.cleanHead()
		heap.unlock()
	}
	when := heap.wakeTime()
	if when-labPlan.Epoch > labNever {
		return 0
	}
	return when
}

// labNextUsefulTimer is labNextTimer without the tickers whose last tick nobody has taken.
// In a module for a Go before 1.23 those go on ticking, though that can wake nobody.
func labNextUsefulTimer() int64 {
	next := labNextTimer()
	if next == 0 || !labTicksInVain(labClock.timers.heap[0].timer) {
		return next
	}
	next = 0
	for _, entry := range labClock.timers.heap {
		t := entry.timer
		pending := t.when != 0 && t.state&timerZombie == 0 && t.when-labPlan.Epoch <= labNever
		if pending && !labTicksInVain(t) && (next == 0 || t.when < next) {
			next = t.when
		}
	}
	return next
}

func labTicksInVain(t *timer) bool {
	// Only a ticker has a period, and its argument is its channel.
	return t.period > 0 && (*hchan)(efaceOf(&t.arg).data).qcount > 0
}

// labTimerWithin reports whether a timer is due in so many nanoseconds, or sooner.
func labTimerWithin(span int64) bool {
	// This bound is quick to read, but it may be that of a timer which has been stopped.
	bound := labClock.timers.wakeTime()
	if bound == 0 || bound-labClock.now > span {
		return false
	}
	when := labNextTimer()
	return when != 0 && when-labClock.now <= span
}

func labTimerDue() bool { return labTimerWithin(0) }

// labCanDelay reports whether a delay could bring a timer ahead of the ready goroutines.
func labCanDelay() bool { return labClock.slack > 0 && labTimerWithin(labClock.slack) }

func labRenewSlack() {
	labClock.slack = labPlan.Late
	labClock.delays = labMostDelays
}

// labPassDelay lets the delay of the switch that is under way pass.
func labPassDelay() {
	delay := max(min(labTurn.next.Delay, labClock.slack), 0)
	labTurn.next.Delay = delay
	if delay > 0 {
		labClock.slack -= delay
		labClock.delays--
		if labClock.delays == 0 {
			labClock.slack = 0
		}
		labMoveClock(protocol.OpDelay, delay)
	}
}

func labMoveClock(op protocol.Op, span int64) {
	labClock.now += span
	labTraceMark(op, span)
}

// labRunTimers runs the timers that are due. It must be on the system stack.
func labRunTimers() {
	if labTimerDue() {
		labClock.timers.check(labClock.now, nil)
	}
}

// labStopLeftoverTimers stops the timers that the test's goroutines have set.
func labStopLeftoverTimers() {
	for _, entry := range labClock.timers.heap {
		if entry.timer.lab.schedule != 0 {
			entry.timer.stop()
		}
	}
}

func labChannelKind(c *hchan) protocol.ChannelKind {
	switch {
	case c == nil:
		return 0
	case c.timer != nil:
		return protocol.TimerChannel
	}
	return protocol.ChannelKind(c.dataqsiz)
}
