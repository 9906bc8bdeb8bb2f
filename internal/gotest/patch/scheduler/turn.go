package scheduler

import "github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"

// A LabGoroutine is what the scheduler keeps in each g.
type LabGoroutine struct {
	// id is a hash of the parent's id and of the go statement. Unlike a serial number,
	// it stays the same when other goroutines run in another order. It is 0 for a
	// goroutine that is not controlled.
	id uint32
	// schedule counts, from 1, the schedule that the goroutine belongs to. It is 0
	// for those of init and TestMain, and for all that they start.
	schedule uint32
	origin   uint32 // the id of the site that started it
	number   uint32 // in the trace

	key    uint64  // names its latest point
	object uintptr // what it touches at that point

	priority uint64
	round    uint32 // in which the priority was drawn

	next, previous guintptr // in the ready queue
	readySince     int64    // a count of steps

	suspended    bool // as in protocol.Switch
	outside      bool // it waits for the network or is in a system call
	inCall       bool // it is the latter
	computes     bool // it has kept the turn for long without a step
	wokenByTimer bool // at its latest wait
	selecting    bool // the trace has its select, but not yet the case that ran

	yields    bool   // it has yielded or slept, so its local variables may only count its tries
	stackHash uint64 // at its latest yield or sleep
}

var labTurn struct {
	holder guintptr // nil between two turns
	streak int64    // the holder's steps in this turn

	// The ready queue is in the order in which its goroutines became ready.
	first, last guintptr

	// next describes the switch that is under way. Its To is set only in a replay.
	next protocol.Switch
	// forced says that the plain schedule would switch here too.
	forced bool
}

// LabCreated takes control of a new goroutine, unless it is one of the runtime's own.
func LabCreated(gp, parent *g) {
	gp.lab = LabGoroutine{}
	if labClock.now == 0 || isSystemGoroutine(gp, false) {
		return
	}
	var key uint64
	if parent == parent.m.g0 {
		// Only the timer of an AfterFunc starts a goroutine from the system stack.
		timer := &labClock.firing
		key = labMix(timer.key + 1)
		gp.lab.schedule = timer.schedule
		gp.lab.origin = timer.origin
		parent = nil
	} else {
		site, _ := labFindSite(parent, labSavedFrame(parent), labAnyGroup)
		key = labVisit(parent, site.id, protocol.OpGo)
		gp.lab.schedule = parent.lab.schedule
		if parent == labSchedule.driver.ptr() && labState.Phase == protocol.Testing {
			gp.lab.schedule = labSchedule.serial
		}
		gp.lab.origin = site.id
	}
	gp.lab.id = max(uint32(key>>(64-protocol.IDBits)), 2)
	gp.lab.key = key
	labCountAlive(gp, 1)
	labTraceStart(gp, parent)
}

// LabDestroyed lets go of a goroutine that has ended.
func LabDestroyed(gp *g) {
	if gp.lab.id == 0 {
		return
	}
	labTraceExit(gp)
	labComeInside(gp)
	labCountAlive(gp, -1)
	if gp == labTurn.holder.ptr() {
		labRelease(gp)
	}
	gp.lab.id = 0
}

// LabHandOver follows a coroutine switch, which iter.Pull makes without the runtime's scheduler.
// from is nil if that goroutine has ended.
func LabHandOver(from, to *g) {
	if to.lab.id == 0 || from != nil && from != labTurn.holder.ptr() || from == nil && labTurn.holder != 0 {
		return
	}
	if from != nil {
		to.lab.priority = from.lab.priority
		to.lab.round = from.lab.round
		labTraceWait(from)
	}
	labTurn.holder.set(to)
	labTraceRun(to, false)
}

// LabHold puts a goroutine that has become runnable into the ready queue, and reports
// whether it did. If not, the goroutine belongs in the runtime's own queue.
func LabHold(gp *g) bool {
	if gp.lab.id == 0 || gp == labTurn.holder.ptr() {
		return false
	}
	labComeInside(gp)
	gp.lab.wokenByTimer = labTurn.holder == 0
	labTraceWake(gp)
	labDrawOnWake(gp)
	labEnqueue(gp)
	return true
}

// LabFindRunnable stands in for findRunnable. While the turn is free it hands it on
// itself. The runtime's own goroutines run whenever the holder is preempted, which
// leaves the turn with the holder, or when nothing else can run.
func LabFindRunnable() (gp *g, inheritTime, tryWakeP bool) {
	if labClock.now == 0 {
		return findRunnable()
	}
	for {
		labReleaseIfBlocked()
		if labTurn.holder == 0 {
			gp = labIndirect.handOn()
			if gp != nil {
				// With the time inherited, the runtime still preempts every 10 ms.
				return gp, true, false
			}
		}
		gp, inheritTime, tryWakeP = findRunnable()
		if !LabHold(gp) {
			return gp, inheritTime, tryWakeP
		}
		if getg().m.spinning {
			resetspinning()
		}
	}
}

// labReleaseIfBlocked frees the turn if its holder waits for another goroutine, for
// time or for the network. A holder that waits for the collector keeps the turn.
func labReleaseIfBlocked() {
	gp := labTurn.holder.ptr()
	if gp == nil || readgstatus(gp)&^_Gscan != _Gwaiting {
		return
	}
	switch gp.waitreason {
	case waitReasonIOWait:
		labGoOutside(gp)
	case waitReasonChanReceive, waitReasonChanSend, waitReasonSelect,
		waitReasonChanReceiveNilChan, waitReasonChanSendNilChan, waitReasonSelectNoCases,
		waitReasonSleep, waitReasonSyncCondWait, waitReasonSyncWaitGroupWait,
		waitReasonSyncMutexLock, waitReasonSyncRWMutexLock, waitReasonSyncRWMutexRLock,
		waitReasonSynctestRun, waitReasonSynctestWait, waitReasonSynctestSelect,
		waitReasonSynctestChanReceive, waitReasonSynctestChanSend, waitReasonSynctestWaitGroupWait:
	default:
		return
	}
	labTraceWait(gp)
	labRelease(gp)
}

// labRelease frees the turn of a holder that cannot go on.
func labRelease(gp *g) {
	gp.lab.key = labMix(gp.lab.key + 1)
	labTurn.holder = 0
	putOff := labTurn.next.To
	labTurn.next = labPlannedSwitch(gp.lab.key)
	if putOff != 0 {
		labTurn.next.To = putOff
	}
	labTurn.next.Preempts = false
	labTurn.forced = true
}

// labStepAside ends the turn of a holder that could go on. It runs on the system stack.
func labStepAside(gp *g) {
	casgstatus(gp, _Grunning, _Grunnable)
	dropg()
	if gp == labTurn.holder.ptr() {
		labTurn.holder = 0
		gp.lab.suspended = labTurn.next.Suspends
	}
	labEnqueue(gp)
	schedule()
}

// labHandOn gives the turn to a ready goroutine and returns it. It returns nil if
// there is none until the runtime's goroutines or the outside world have done something.
func labHandOn() *g {
	labPassDelay()
	labRunTimers()
	labPollNetwork()
	for labTurn.first == 0 {
		if !labIdle() {
			return nil
		}
	}
	gp := labChoose()
	outOfOrder := gp != labNextInOrder()
	labRecordSwitch(gp, outOfOrder)
	labDequeue(gp)
	gp.lab.suspended = false
	labTurn.holder.set(gp)
	labTurn.streak = 0
	labTraceRun(gp, outOfOrder)
	return gp
}

// labNextInOrder returns the ready goroutine that the plain schedule runs next.
func labNextInOrder() *g {
	for gp := labTurn.first.ptr(); gp != nil; gp = gp.lab.next.ptr() {
		if !gp.lab.suspended || labState.Steps-gp.lab.readySince > labPatience {
			return gp
		}
	}
	return labTurn.first.ptr()
}

// labRecordSwitch notes the switch to gp, unless the plain schedule would make it too.
func labRecordSwitch(gp *g, outOfOrder bool) {
	made := labTurn.next
	made.To = 0
	if outOfOrder {
		made.To = gp.lab.id
	}
	if labTurn.first != labTurn.last && labTurn.forced {
		labState.Choices++
	}
	departs := !labTurn.forced || made.To != 0 || made.Delay != 0 || made.Suspends
	if departs && made.Key != 0 {
		made.Preempts = !labTurn.forced
		if labState.Switches < protocol.MaxSwitches {
			labShared.Made[labState.Switches] = made
		}
		labState.Switches++
	}
	labTurn.next = protocol.Switch{}
}

func labEnqueue(gp *g) {
	gp.lab.readySince = labState.Steps
	gp.lab.next = 0
	gp.lab.previous = labTurn.last
	if labTurn.last == 0 {
		labTurn.first.set(gp)
	} else {
		labTurn.last.ptr().lab.next.set(gp)
	}
	labTurn.last.set(gp)
}

func labDequeue(gp *g) {
	if gp.lab.previous == 0 {
		labTurn.first = gp.lab.next
	} else {
		gp.lab.previous.ptr().lab.next = gp.lab.next
	}
	if gp.lab.next == 0 {
		labTurn.last = gp.lab.previous
	} else {
		gp.lab.next.ptr().lab.previous = gp.lab.previous
	}
}
