package scheduler

// A trace is kept only when a finding is replayed for its timeline. Each function
// here does nothing otherwise, and none may change what the schedule does.

import (
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// labStackDepth is how many frames of a stack are kept.
const labStackDepth = 48

// labMostSkippedNumbers bounds the search for a goroutine number whose record is free. The
// records wrap round, and those of goroutines that are still alive are the ones that a hang needs.
const labMostSkippedNumbers = 1024

var labTrace struct {
	// open is the address of the latest step, until its After has been read.
	open    uintptr
	ended   bool
	raceIDs uint32 // how many goroutines the race detector has been told of
	// texts finds the text that was written for a stack or a reason, by its hash.
	texts [1 << 14]struct {
		hash   uint64
		offset uint32
	}
}

func labTracing() bool { return labShared != nil && labPlan.Tracing && !labTrace.ended }

// LabTestFails is called when a top-level test is marked as failed.
func LabTestFails() {
	if labTracing() && labPlan.TraceToFailure {
		labTrace.ended = true
	}
}

func labAddEvent(event protocol.Event) *protocol.Event {
	trace := &labShared.Trace
	event.Time = labClock.now
	index := min(trace.EventCount, protocol.EventRing+trace.EventCount%protocol.EventRing)
	added := &trace.Events[index]
	*added = event
	trace.EventCount++
	return added
}

func labRecordOf(gp *g) *protocol.Goroutine {
	return &labShared.Trace.Goroutines[gp.lab.number%protocol.MaxGoroutines]
}

// LabCountRaceID follows the numbers that the race detector gives to goroutines.
//
//go:nosplit
func LabCountRaceID() { labTrace.raceIDs++ }

// labTraceStart records a new goroutine. If it has no parent, a timer has started it, or it is the first.
func labTraceStart(gp, parent *g) {
	if !labTracing() {
		return
	}
	trace := &labShared.Trace
	trace.GoroutineCount++
	for range labMostSkippedNumbers {
		slot := &trace.Goroutines[trace.GoroutineCount%protocol.MaxGoroutines]
		// Until the numbers have wrapped around, a slot can hold only an earlier process's record.
		if trace.GoroutineCount <= protocol.MaxGoroutines || slot.Ended {
			break
		}
		trace.GoroutineCount++
	}
	gp.lab.number = trace.GoroutineCount
	record := protocol.Goroutine{
		Number:     gp.lab.number,
		Origin:     gp.lab.origin,
		Function:   labTextOfStack([]uintptr{gp.startpc + 1}),
		RaceID:     labTrace.raceIDs,
		Background: gp.lab.schedule == 0,
	}
	starter := uint32(0)
	switch {
	case parent != nil:
		starter = parent.lab.number
		record.Parent = starter
		record.Stack = labStackFrom(parent, labSavedFrame(parent))
	case gp.lab.number > 1:
		record.ByTimer = true
		record.Parent = labClock.firing.setter
		record.Stack = labClock.firing.stack
	default:
		record.RaceID = 0
	}
	*labRecordOf(gp) = record
	labAddEvent(protocol.Event{Op: protocol.OpGo, Goroutine: starter, Stack: record.Stack, Detail: int64(gp.lab.number)})
}

func labTraceStep(gp *g, op protocol.Op, object uintptr, detail int64) {
	if !labTracing() || op >= protocol.OpLibrary {
		return
	}
	mp := acquirem()
	event := protocol.Event{Op: op, Goroutine: gp.lab.number, Stack: labTraceStack(gp), Object: uint64(object), Detail: detail}
	event.Before = labObjectState(&event)
	event.After = event.Before
	labTrace.open = uintptr(unsafe.Pointer(labAddEvent(event)))
	labRecordOf(gp).LastStep = event
	gp.lab.selecting = op == protocol.OpSelect || op == protocol.OpTrySend || op == protocol.OpTryReceive
	releasem(mp)
}

// labTraceAfter completes the latest step, before anything else can change its object.
func labTraceAfter() {
	if labTrace.open != 0 {
		step := (*protocol.Event)(labPointer(labTrace.open))
		step.After = labObjectState(step)
		labTrace.open = 0
	}
}

// labObjectState reads an event's object for its Before or After.
func labObjectState(event *protocol.Event) int64 {
	address := uintptr(event.Object)
	if address < minLegalPointer {
		return 0
	}
	object := labPointer(address)
	switch op := event.Op; {
	case op == protocol.OpTryLock || op == protocol.OpTryRLock:
		// Detail is the lock's size.
		return int64(memhash(object, 0, uintptr(event.Detail)))
	case op == protocol.OpGroupAdd || op == protocol.OpGroupWait:
		return *(*int64)(object) >> 32 // The counter is the upper half of the first word.
	case op >= protocol.OpLoad && op <= protocol.OpModify:
		return labReadAtomic(address, protocol.ValueKind(event.Detail))
	case op >= protocol.OpSend && op <= protocol.OpLen || op == protocol.OpCase:
		c := (*hchan)(object)
		if c.closed != 0 {
			return -1 - int64(c.qcount)
		}
		return int64(c.qcount)
	}
	return 0
}

func labReadAtomic(address uintptr, kind protocol.ValueKind) int64 {
	object := labPointer(address)
	switch kind {
	case protocol.Int32Value:
		return int64(*(*int32)(object))
	case protocol.BoolValue, protocol.Uint32Value:
		return int64(*(*uint32)(object))
	case protocol.InterfaceValue:
		return (*[2]int64)(object)[1]
	default:
		return *(*int64)(object)
	}
}

func labTraceCases(cases []scase, sends int) {
	if !labTracing() {
		return
	}
	for i := range cases {
		kind := labChannelKind(cases[i].c)
		if i < sends {
			kind |= protocol.CaseSends
		}
		event := protocol.Event{Op: protocol.OpCase, Goroutine: getg().lab.number, Object: uint64(uintptr(unsafe.Pointer(cases[i].c))), Detail: int64(kind)}
		event.Before = labObjectState(&event)
		labAddEvent(event)
	}
}

// LabSelected records which case of a select has run.
func LabSelected(index int) {
	gp := getg()
	if gp.lab.selecting {
		gp.lab.selecting = false
		labAddEvent(protocol.Event{Op: protocol.OpSelected, Goroutine: gp.lab.number, Detail: int64(index)})
	}
}

// LabTriedSend records whether a select with one send and a default has sent. It returns its argument.
func LabTriedSend(selected bool) bool {
	if selected {
		LabSelected(0)
	} else {
		LabSelected(-1)
	}
	return selected
}

// LabTriedReceive is the same for a receive.
func LabTriedReceive(selected, received bool) (bool, bool) {
	return LabTriedSend(selected), received
}

// LabPanics records a panic.
func LabPanics() {
	gp := getg()
	if labTracing() && gp.lab.id != 0 {
		labTraceAfter()
		labAddEvent(protocol.Event{Op: protocol.OpPanic, Goroutine: gp.lab.number, Stack: labTraceStack(gp)})
	}
}

// LabQuits records a call of os.Exit.
func LabQuits(status int) {
	gp := getg()
	if labTracing() && gp.lab.id != 0 {
		labTraceAfter()
		labAddEvent(protocol.Event{Op: protocol.OpQuit, Goroutine: gp.lab.number, Stack: labTraceStack(gp), Detail: int64(status)})
	}
}

// LabRunsTest records that the calling goroutine is that of a test or a subtest.
func LabRunsTest(name string) {
	gp := getg()
	if !labTracing() || gp.lab.id == 0 || name == "" {
		return
	}
	mp := acquirem()
	offset, isNew := labFindText(labMix(uint64(gp.lab.number)) + 2)
	if isNew {
		labWriteText(name)
		labWriteText("\x00")
	}
	labRecordOf(gp).Test = offset
	releasem(mp)
}

func labTracePreempt(gp *g, op protocol.Op) {
	if op == protocol.OpLibrary {
		op = protocol.OpPause // To a timeline they are the same.
	}
	if !labTracing() {
		return
	}
	event := protocol.Event{Op: protocol.OpPreempt, Goroutine: gp.lab.number, Stack: labTraceStack(gp), Detail: int64(op)}
	if labTurn.forced {
		event.Before = 1
	}
	labAddEvent(event)
}

func labTraceRun(gp *g, outOfOrder bool) {
	if !labTracing() {
		return
	}
	labRecordOf(gp).LastWait.Op = protocol.OpNone
	event := labAddEvent(protocol.Event{Op: protocol.OpRun, Goroutine: gp.lab.number})
	if outOfOrder {
		event.Detail = 1
	}
}

func labTraceWait(gp *g) {
	if !labTracing() {
		return
	}
	labTraceAfter()
	event := protocol.Event{
		Op:        protocol.OpWait,
		Goroutine: gp.lab.number,
		Stack:     labStackFrom(gp, labSavedFrame(gp)),
		Detail:    int64(labTextOfReason(gp.waitreason)),
	}
	labRecordOf(gp).LastWait = *labAddEvent(event)
}

func labTraceWake(gp *g) {
	if !labTracing() || labRecordOf(gp).LastWait.Op == protocol.OpNone {
		return
	}
	labRecordOf(gp).LastWait.Op = protocol.OpNone
	event := protocol.Event{Op: protocol.OpWake, Detail: int64(gp.lab.number)}
	waker := labTurn.holder.ptr()
	if waker != nil {
		event.Goroutine = waker.lab.number
	}
	labAddEvent(event)
}

func labTraceExit(gp *g) {
	if labTracing() {
		labTraceAfter()
		labRecordOf(gp).Ended = true
		labAddEvent(protocol.Event{Op: protocol.OpExit, Goroutine: gp.lab.number})
	}
}

// labTraceMark records an event that belongs to no goroutine.
func labTraceMark(op protocol.Op, detail int64) {
	if labTracing() {
		labAddEvent(protocol.Event{Op: op, Detail: detail})
	}
}

// labTraceStack returns the text of the calling goroutine's stack.
//
//go:noinline
func labTraceStack(gp *g) uint32 {
	if !labTracing() {
		return 0
	}
	return labStackFrom(gp, labFrame{depth: gp.stack.hi - getfp()})
}

func labStackFrom(gp *g, frame labFrame) uint32 {
	var pcs [labStackDepth]uintptr
	count := 0
	for frame = labCaller(gp, frame); frame.pc != 0 && count < len(pcs); frame = labCaller(gp, frame) {
		pcs[count] = frame.pc
		count++
	}
	return labTextOfStack(pcs[:count])
}

func labTextOfStack(pcs []uintptr) uint32 {
	hash := uint64(0)
	for _, pc := range pcs {
		hash = labMix(hash + uint64(pc))
	}
	offset, isNew := labFindText(hash)
	if !isNew {
		return offset
	}
	for _, pc := range pcs {
		function := findfunc(pc)
		if !function.valid() {
			break
		}
		calls, call := newInlineUnwinder(function, pc-1)
		for ; call.valid(); call = calls.next(call) {
			file, line := calls.fileLine(call)
			labWriteText(calls.srcFunc(call).name())
			labWriteText("\t")
			labWriteText(file)
			labWriteText("\t")
			labWriteNumber(line)
			labWriteText("\n")
		}
	}
	labWriteText("\x00")
	return offset
}

func labTextOfReason(reason waitReason) uint32 {
	offset, isNew := labFindText(labMix(uint64(reason)) + 1)
	if isNew {
		labWriteText(reason.String())
		labWriteText("\x00")
	}
	return offset
}

// labFindText returns the offset of the text with a hash. If it is new, the caller must write it now.
func labFindText(hash uint64) (offset uint32, isNew bool) {
	// Two common texts that shared a slot would each be written again and again, until there was no room.
	const size, probes = uint64(len(labTrace.texts)), 8
	slot := &labTrace.texts[hash%size]
	for probe := uint64(1); probe < probes && slot.hash != hash && slot.hash != 0; probe++ {
		slot = &labTrace.texts[(hash+probe)%size]
	}
	if slot.hash == hash {
		return slot.offset, false
	}
	trace := &labShared.Trace
	trace.TextSize = max(trace.TextSize, 1)
	if trace.TextSize >= protocol.MaxText-1 {
		return 0, false
	}
	slot.hash = hash
	slot.offset = trace.TextSize
	return slot.offset, true
}

// labWriteText appends to the trace's text. The last byte stays 0, so that every text has an end.
func labWriteText(text string) {
	trace := &labShared.Trace
	trace.TextSize += uint32(copy(trace.Text[trace.TextSize:protocol.MaxText-1], text))
}

func labWriteNumber(n int) {
	if n >= 10 {
		labWriteNumber(n / 10)
	}
	labWriteText("0123456789"[n%10 : n%10+1])
}
