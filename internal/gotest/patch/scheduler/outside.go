package scheduler

// A goroutine that waits for the network, or stays long in a system call, is outside:
// it gives up the turn, and joins the ready queue when it is back. While one is outside,
// the clock must not leap and no deadlock is certain, since an answer may be on its way.
// So the clock then keeps pace with true time.
//
// A short system call keeps the turn. So does a computation, until it has gone on for
// so long that it may be waiting for another goroutine through a racy variable.

import "github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"

// labTick is how long the watchdog sleeps, in nanoseconds. While a goroutine runs,
// it wakes only when the runtime preempts that one, which is every labTimeSlice or so.
const (
	labTick      = 1e6
	labTimeSlice = 10e6
)

// labShortCall is how long a system call keeps the turn. It is long enough that a busy
// machine seldom makes a quick call look like one that blocks. Once a test is known to
// make calls that block, they keep the turn for one tick.
const labShortCall = 100e6

// labShortComputation is how many time slices a goroutine keeps the turn without a step.
const labShortComputation = 30

// labQuietNetwork is how long connections that begin and end in this process must be
// silent before the clock leaps. The kernel delivers such data at once, unless it is overloaded.
const labQuietNetwork = 200e6

var labOutside struct {
	watchdog guintptr

	count  int // goroutines that are outside
	ofTest int // those of them that belong to the running schedule
	inCall int // those of them that are in a system call

	dialed, accepted int  // connections
	wrote            bool // the holder may have sent something that the network's waiters can read

	lastTraffic int64 // the true time at which something was last sent, or a goroutine came back

	// idleSince is the true time at which nothing more could run, and idleClock the
	// fake time then. idleSince is 0 while something can.
	idleSince, idleClock int64
}

// LabUses notes that the test uses something that the scheduler does not control.
//
//go:nosplit
func LabUses(uses protocol.Uses) {
	if labShared != nil {
		labState.Uses |= uses
	}
}

// LabDials notes the start of a connection, or a socket that needs none.
func LabDials() {
	LabListens()
	labOutside.dialed++
}

// LabListens notes that a socket takes a port.
func LabListens() {
	if labShared != nil {
		labState.Uses |= protocol.UsesNetwork
		if labSchedule.serial != 0 {
			labState.Ports++
		}
	}
}

// LabAccepted notes that a listener has accepted a connection.
func LabAccepted() { labOutside.accepted++ }

// LabTouchesDescriptor notes an operation that may make a socket or a pipe ready.
func LabTouchesDescriptor() { labOutside.wrote = true }

func labGoOutside(gp *g) {
	gp.lab.outside = true
	labCountOutside(gp, 1)
}

func labComeInside(gp *g) {
	labOutside.idleSince = 0
	if gp.lab.outside {
		labCountOutside(gp, -1)
		labOutside.lastTraffic = nanotime()
		gp.lab.outside = false
		gp.lab.inCall = false
	}
}

func labCountOutside(gp *g, change int) {
	labOutside.count += change
	if gp.lab.schedule == labSchedule.serial {
		labOutside.ofTest += change
	}
	if gp.lab.inCall {
		labOutside.inCall += change
	}
}

// labPollNetwork makes ready the goroutines that the holder has just sent something to.
// The runtime would find them too, but at a moment that differs from run to run.
func labPollNetwork() {
	if !labOutside.wrote {
		return
	}
	labOutside.wrote = false
	if !netpollinited() || !netpollAnyWaiters() {
		return
	}
	labOutside.lastTraffic = nanotime()
	systemstack(func() {
		woken, change := netpoll(0)
		for !woken.empty() {
			ready(woken.pop(), 0, false)
		}
		netpollAdjustWaiters(change)
	})
}

// labIdle is called when no goroutine is ready. It reports whether it has changed
// something, so that one may be ready now.
func labIdle() bool {
	// A finalizer may be about to wake the test.
	if labRuntimeHasWork() {
		return false
	}
	labRenewSlack()
	if labSchedule.waiting {
		labIdleWithLeftovers()
		return true
	}
	next := labNextUsefulTimer()
	if labMustWait() || labPlan.TrueTime && next != 0 {
		return labKeepPace(next)
	}
	if next == 0 {
		labStop(protocol.Deadlocked)
	}
	labLeapTo(next)
	return true
}

func labRuntimeHasWork() bool {
	finalizersDue := fingStatus.Load()&(fingWait|fingWake) == fingWait|fingWake
	return !runqempty(getg().m.p.ptr()) || !sched.runq.empty() || finalizersDue || gcCleanups.needsWake()
}

// labMustWait reports whether something outside may still wake a goroutine.
func labMustWait() bool {
	// C code may have started a thread that will call back.
	if labOutside.count == 0 && labState.Uses&protocol.UsesCgo == 0 {
		return false
	}
	labNoteIdle()
	return labOthersInvolved() || nanotime()-labOutside.lastTraffic < labQuietNetwork
}

func labNoteIdle() {
	if labOutside.idleSince == 0 {
		labOutside.idleSince = nanotime()
		labOutside.idleClock = labClock.now
	}
}

// labOthersInvolved reports whether more than this process's own connections may be waited for.
func labOthersInvolved() bool {
	return labState.Uses&(protocol.UsesProcesses|protocol.UsesCgo) != 0 ||
		labOutside.inCall > 0 || labOutside.dialed > labOutside.accepted
}

// labKeepPace moves the clock on by the true time that has passed, and reports whether a timer fired.
func labKeepPace(next int64) bool {
	labNoteIdle()
	target := labOutside.idleClock + nanotime() - labOutside.idleSince
	if next == 0 || target < next {
		return false
	}
	labLeapTo(next)
	return true
}

func labLeapTo(when int64) {
	labProgress.leaps++
	labMoveClock(protocol.OpLeap, max(when-labClock.now, 0))
	labRunTimers()
}

// labWatchdog takes the turn from a holder that has not taken a step for too long.
func labWatchdog() {
	labOutside.watchdog.set(getg())
	var (
		holder   guintptr
		progress int64
		since    int64 // the true time at which both last changed
		slices   int   // that the holder has computed for since then
	)
	for {
		timeSleep(labTick)
		labHurrySlowSteps()
		if labTurn.holder != holder || labState.Progress != progress {
			holder, progress, since, slices = labTurn.holder, labState.Progress, nanotime(), 0
			continue
		}
		gp := holder.ptr()
		if gp == nil {
			continue
		}
		switch readgstatus(gp) &^ _Gscan {
		case _Gsyscall:
			blocks := labState.Uses&(protocol.UsesProcesses|protocol.UsesBlockingCalls) != 0
			if blocks || nanotime()-since > labShortCall {
				labLeaveInCall(gp)
			}
		case _Grunnable:
			slices++
			if slices >= labShortComputation || gp.lab.computes {
				labInterrupt(gp)
			}
		}
	}
}

// labLeaveInCall takes the turn from a holder that is in a system call.
func labLeaveInCall(gp *g) {
	labState.Uses |= protocol.UsesBlockingCalls
	gp.lab.inCall = true
	labGoOutside(gp)
	labRelease(gp)
	// It will be preempted as soon as it is back, and so come to the ready queue.
	gp.preempt = true
}

// labInterrupt takes the turn from a holder that the runtime has preempted. The holder
// is in the runtime's queue, and LabFindRunnable moves it from there to the ready queue.
func labInterrupt(gp *g) {
	labState.Computing = labStackFrom(gp, labSavedFrame(gp))
	gp.lab.computes = true
	if labSchedule.waiting {
		labGiveUpOnLeftovers()
	}
	if labTurn.first == 0 && labNextUsefulTimer() == 0 && labOutside.count == 0 {
		return
	}
	labState.Uses |= protocol.UsesPreemption
	labDropPriority(gp)
	labRelease(gp)
	labMoveClock(protocol.OpLeap, labTimeSlice)
}
