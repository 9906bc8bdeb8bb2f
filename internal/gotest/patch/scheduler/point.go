package scheduler

import (
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// LabPoint comes just before an operation on an object. Other goroutines may run first.
//
//go:noinline
func LabPoint(op protocol.Op, object unsafe.Pointer, detail int64) {
	labPoint(getfp(), op, uintptr(object), detail)
}

// LabPause is a point after an unlock or a go statement. What follows those may
// touch something that has no point of its own, such as a racy variable.
//
//go:noinline
func LabPause() { labPoint(getfp(), protocol.OpPause, 0, 0) }

// LabChannelPoint comes just before an operation on a channel.
//
//go:noinline
func LabChannelPoint(op protocol.Op, c *hchan, block bool) {
	switch {
	case op == protocol.OpSend && !block:
		op = protocol.OpTrySend
	case op == protocol.OpReceive && !block:
		op = protocol.OpTryReceive
	}
	labPoint(getfp(), op, uintptr(unsafe.Pointer(c)), int64(labChannelKind(c)))
}

// LabSelectPoint comes just before a select with several cases.
//
//go:noinline
func LabSelectPoint(first *scase, sends, receives int, block bool) {
	cases := unsafe.Slice(first, sends+receives)
	var hasDefault int64
	if !block {
		hasDefault = 1
	}
	if labPoint(getfp(), protocol.OpSelect, 0, hasDefault) {
		labState.Draws++
		labTraceCases(cases, sends)
	}
}

// LabFilePoint comes just before an operation on a path. Files are shared state too.
//
//go:noinline
func LabFilePoint() {
	if labPoint(getfp(), protocol.OpFile, 0, 0) {
		labState.Uses |= protocol.UsesFiles
	}
}

// LabExampleOutput is the address of the os.File that collects the running example's output.
var LabExampleOutput uintptr

// LabWritePoint comes just before a write to an os.File.
//
//go:noinline
func LabWritePoint(file unsafe.Pointer) {
	op := protocol.OpLibrary
	if uintptr(file) == LabExampleOutput {
		op = protocol.OpPrint
	}
	labPoint(getfp(), op, 0, 0)
}

// LabYield stands in for Gosched, and reports whether it did.
//
//go:noinline
func LabYield() bool { return labPoint(getfp(), protocol.OpYield, 0, 0) }

// labPoint takes a step for the code that called the function whose frame pointer
// is fp, and reports whether it did. It does not where the operation is no point.
//
// The frame pointer is into a stack that may move at any call, so it is turned
// into a depth at once.
//
//go:nosplit
func labPoint(fp uintptr, op protocol.Op, object uintptr, detail int64) bool {
	gp := getg()
	if gp.lab.id == 0 || gp.m.locks != 0 {
		return false
	}
	return labIndirect.step(gp, gp.stack.hi-fp, op, object, detail)
}

func labStep(gp *g, depth uintptr, op protocol.Op, object uintptr, detail int64) bool {
	// The runtime may preempt at any call. The watchdog, which then runs, must not see half a step.
	mp := acquirem()
	site, depth := labFindSite(gp, labFrame{depth: depth}, labGroupsBelow(op))
	if site == nil {
		releasem(mp)
		return false
	}
	siteID := site.id
	labCountStep(gp, site)
	labTraceAfter()
	gp.lab.key = labVisit(gp, siteID, op)
	gp.lab.object = object
	labWatchProgress(gp, siteID, op, object, depth)
	switches := labDecide(gp, siteID, op)
	if switches {
		labTracePreempt(gp, op)
	}
	releasem(mp)

	if switches {
		mcall(labStepAside)
	}
	labRefreshRaceHistory()
	labDrawOnConflict(gp)
	labTraceStep(gp, op, object, detail)
	return true
}

// labNobodyAcquires is an address at which the race detector sees releases, and nothing else.
var labNobodyAcquires byte

// labRefreshRaceHistory keeps the race detector from missing a race with a loop that spins.
// Between two releases it records only the first of a goroutine's like accesses, and it
// drops a race with an access that has aged out of its history. A release that nobody
// acquires orders nothing, but has the next access recorded again.
func labRefreshRaceHistory() {
	const every = 127 // steps; a prime, so that it does not keep missing one of several spinners
	if raceenabled && labState.Steps%every == every-1 {
		racerelease(unsafe.Pointer(&labNobodyAcquires))
	}
}

func labCountStep(gp *g, site *labSite) {
	labState.Steps++
	labTurn.streak++
	labState.Computing = 0
	gp.lab.computes = false
	// Time stands still for one that is kept waiting beyond a quantum, or timers would get far ahead of it.
	if labTurn.streak <= labLongQuantum || labTurn.first == 0 {
		labClock.now += labStepTime
	}
	if gp.lab.schedule != 0 || labState.Phase != protocol.Testing {
		labState.Progress++
	}
	if gp.lab.schedule != 0 {
		site.lastSchedule = labSchedule.serial
	}
}

// labDecide reports whether the goroutine gives up the turn at its point, and sets up the switch if so.
func labDecide(gp *g, site uint32, op protocol.Op) bool {
	if gp != labTurn.holder.ptr() {
		// It lost the turn during a system call, and has run on since.
		labComeInside(gp)
		return true
	}
	if labSchedule.waiting {
		labCheckLeftovers()
	}
	labPollNetwork()
	timerDue := labTimerDue()
	othersReady := labTurn.first != 0 || timerDue
	if (othersReady || labCanDelay()) && !labSeldomMatters(op) {
		labState.Choices++
	}

	next := labPlannedSwitch(gp.lab.key)
	forced := timerDue || othersReady && (op == protocol.OpYield || labQuantumOver(labLongQuantum))
	if !labStrategy.plain && !labStartsThreads(gp, op) {
		next.Delay = labDrawDelay(gp)
		next.Preempts = labDrawAtPoint(gp, site, op)
		next.Suspends = next.Preempts && labStrategy.method == labSuspend
	}
	if !forced && !next.Preempts && next.Delay == 0 {
		if next.To != 0 {
			labTurn.next.To = next.To
		}
		return false
	}
	labTurn.next = next
	labTurn.forced = forced
	return true
}
