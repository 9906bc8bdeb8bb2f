package patch

import "fmt"

// hooks lists every change to the standard library, by file. Outside package
// runtime, the scheduler's names are reached through the import labruntime.
var hooks = map[string][]edit{
	// Starting up, and the turn.
	"runtime/runtime2.go": {addField("g", "lab LabGoroutine")},
	"runtime/proc.go": {
		atCalls("schedinit", "procresize", "procresize(LabStart($args))"),
		atCalls("main", "gcenable", "$call; LabTakeControl()"),
		atCalls("schedule", "findRunnable", "LabFindRunnable()"),
		onEntry("if LabHold(gp) { return }", "runqput"),
		onEntry("if LabYield() { return }", "Gosched"),
		onExit("LabPause()", "newproc"),
		onExit("LabCreated(newg, callergp)", "newproc1"),
		onEntry("LabExits()", "goexit1"),
		onEntry("LabDestroyed(gp)", "gdestroy"),
	},
	"runtime/coro.go": {atCalls("coroswitch_m", "gogo", "LabHandOver(gp, gnext); $call")},
	"runtime/debug.go": {
		onEntry("if LabControlled() { return LabGOMAXPROCS(n) }", "GOMAXPROCS"),
		onEntry("if LabControlled() { return LabNumCPU() }", "NumCPU"),
		onEntry("if LabControlled() { return }", "SetDefaultGOMAXPROCS"),
	},
	"runtime/panic.go": {onEntry("LabPanics()", "gopanic")},
	"runtime/race.go":  {onEntry("LabCountRaceID()", "racegostart", "racectxstart")},
	"runtime/mgc.go": {
		atExpression("clearpools", "poolcleanup != nil", "$ && !LabKeepsPools(work.userForced)"),
	},

	// Channels.
	"runtime/chan.go": {
		onEntry("LabChannelPoint(OpSend, c, block)", "chansend"),
		onEntry("LabChannelPoint(OpReceive, c, block)", "chanrecv"),
		onEntry("LabChannelPoint(OpClose, c, true)", "closechan"),
		onEntry("LabChannelPoint(OpLen, c, true)", "chanlen"),
		atCalls("selectnbsend", "chansend", "LabTriedSend($call)"),
		atCalls("selectnbrecv", "chanrecv", "LabTriedReceive($call)"),
	},
	"runtime/select.go": {
		onEntry("LabSelectPoint(cas0, nsends, nrecvs, block)", "selectgo"),
		atCalls("selectgo", "cheaprandn", "LabSelectOrder($args)"),
		onExit("LabSelected(casi)", "selectgo"),
	},

	// Random numbers.
	"runtime/rand.go": {
		atCalls("randinit", "globalRand.state.Init", "LabFixSeed(seed); $call"),
		onEntry("if LabDraws() { return LabRandom() }", "rand"),
		relink("cheaprand"),
	},
	"runtime/map.go":                  {onEntry("if m != nil && m.Used() > 1 { LabRangesOverMap() }", "mapIterStart")},
	"crypto/internal/sysrand/rand.go": {onEntry("if labruntime.LabReadRandom(b) { return }", "Read")},

	// Time.
	"runtime/time_nofake.go":     {relink("nanotime")},
	"runtime/timestub.go":        {relink("time_now")},
	"runtime/timeasm.go":         {relink("time_now")},
	"runtime/time_linux_amd64.s": {relinkAssembly("time·now", "time_now")},
	"runtime/time.go": {
		addField("timer", "lab LabTimer"),
		onEntry("LabPoint(OpReadClock, nil, 0)", "time_runtimeNow", "time_runtimeNano"),
		onEntry("LabPoint(OpSleep, nil, ns)", "timeSleep"),
		onEntry("LabPoint(OpStopTimer, unsafe.Pointer(t), 0)", "stopTimer"),
		onEntry("LabPoint(OpResetTimer, unsafe.Pointer(t), 0)", "resetTimer"),
		atCalls("time_runtimeNow", "time_now", "LabTimeNow()"),
		fakeTime("time_runtimeNano"),
		fakeTime("timeSleep"),
		fakeTime("timer.maybeRunChan"),
		ifPresent("timer.maybeRunAsync", fakeTime("timer.maybeRunAsync")),
		onEntry("LabTimerSet(t)", "timer.modify"),
		atExpression("timer.maybeAdd", "&mp.p.ptr().timers", "LabTimerHeap(t, $)"),
		atCalls("timer.maybeAdd", "ts.addHeap", "LabTimerAdded(t); $call"),
		onEntry("LabTimerFires(t)", "timer.unlockAndRun"),
	},
	"runtime/netpoll.go": {fakeTime("poll_runtime_pollSetDeadline")},
	"runtime/sema.go": {
		fakeTime("internal_sync_nanotime"),
		// The runtime's own waits for a semaphore keep the turn, so these two need another reason.
		atExpression("poll_runtime_Semacquire", "waitReasonSemacquire", "waitReasonSyncMutexLock"),
		atExpression("sync_runtime_Semacquire", "waitReasonSemacquire", "waitReasonSyncMutexLock"),
	},

	// Package sync. The atomics are in atomics.go.
	"sync/mutex.go": {
		point("OpLock", "m", "0", "Mutex.Lock"),
		point("OpTryLock", "m", "int64(labunsafe.Sizeof(*m))", "Mutex.TryLock"),
		point("OpUnlock", "m", "0", "Mutex.Unlock"),
		onExit("labruntime.LabPause()", "Mutex.Unlock"),
	},
	"sync/rwmutex.go": {
		point("OpLock", "rw", "0", "RWMutex.Lock"),
		point("OpTryLock", "rw", "int64(labunsafe.Sizeof(*rw))", "RWMutex.TryLock"),
		point("OpUnlock", "rw", "0", "RWMutex.Unlock"),
		onExit("labruntime.LabPause()", "RWMutex.Unlock"),
		point("OpRLock", "rw", "0", "RWMutex.RLock"),
		point("OpTryRLock", "rw", "int64(labunsafe.Sizeof(*rw))", "RWMutex.TryRLock"),
		point("OpRUnlock", "rw", "0", "RWMutex.RUnlock"),
		onExit("labruntime.LabPause()", "RWMutex.RUnlock"),
		point("OpRLock", "r", "0", "rlocker.Lock"),
		point("OpRUnlock", "r", "0", "rlocker.Unlock"),
	},
	"sync/cond.go": {
		point("OpCondWait", "c", "(*[2]int64)(labunsafe.Pointer(&c.L))[1]", "Cond.Wait"),
		point("OpSignal", "c", "0", "Cond.Signal"),
		point("OpBroadcast", "c", "0", "Cond.Broadcast"),
	},
	"sync/waitgroup.go": {
		point("OpGroupAdd", "&wg.state", "int64(delta)", "WaitGroup.Add"),
		point("OpGroupAdd", "&wg.state", "-1", "WaitGroup.Done"),
		point("OpGroupAdd", "&wg.state", "1", "WaitGroup.Go"),
		onExit("labruntime.LabPause()", "WaitGroup.Go"),
		point("OpGroupWait", "&wg.state", "0", "WaitGroup.Wait"),
	},
	"sync/once.go": {point("OpOnce", "o", "0", "Once.Do")},
	"sync/map.go": {
		point("OpMapRead", "m", "0", "Map.Load", "Map.Range"),
		point("OpMapWrite", "m", "0", "Map.Store", "Map.Clear", "Map.LoadOrStore", "Map.LoadAndDelete",
			"Map.Delete", "Map.Swap", "Map.CompareAndSwap", "Map.CompareAndDelete"),
	},
	"sync/atomic/type.go":   {atomicMethods},
	"sync/atomic/value.go":  {atomicMethods},
	"sync/atomic/doc.go":    {atomicFunctions},
	"sync/atomic/doc_64.go": {atomicFunctions},
	"context/context.go": {
		point("OpCancel", "c", "0", "cancelCtx.cancel"),
		point("OpContextErr", "c", "0", "cancelCtx.Err"),
	},

	// The outside world.
	"runtime/cgocall.go": {onEntry("if fn != _cgo_notify_runtime_init_done { LabUses(UsesCgo) }", "cgocall")},
	"os/file.go":         {filePoint("OpenFile", "Mkdir", "Rename"), onEntry("labruntime.LabWritePoint(labunsafe.Pointer(f))", "File.Write")},
	"os/file_unix.go":    {filePoint("Remove")},
	"os/proc.go":         {onEntry("labruntime.LabQuits(code)", "Exit")},
	"os/stat.go":         {filePoint("Stat", "Lstat")},
	"os/types_unix.go":   {onEntry("labruntime.LabUses(labruntime.UsesFileTimes)", "fileStat.ModTime")},
	"syscall/exec_unix.go": {
		onEntry("labruntime.LabUses(labruntime.UsesProcesses)", "forkExec"),
	},
	"net/fd_unix.go": {
		onEntry("labruntime.LabDials()", "netFD.connect"),
		onExit("labruntime.LabAccepted()", "netFD.accept"),
	},
	"net/sock_posix.go": {
		onEntry("labruntime.LabDials()", "netFD.listenDatagram"),
		onEntry("labruntime.LabListens()", "netFD.listenStream"),
	},
	"internal/poll/fd_mutex.go": {
		onEntry("labruntime.LabTouchesDescriptor()", "FD.decref", "FD.writeUnlock"),
	},

	// A goroutine with no other point would pass each of these locks before the next goroutine
	// came to the first. That would order them, and hide their races from the detector.
	"log/log.go": {point("OpLibrary", "nil", "0", "Logger.output")},
	"testing/testing.go": {
		point("OpLibrary", "nil", "0", "common.log"),
		onExit("labruntime.LabPoint(labruntime.OpLibrary, nil, 0)", "T.Parallel"),

		onExit("LabInit()", "Init"),
		onEntry("LabAdoptExamples(m)", "M.Run"),
		atExpression("T.Deadline", "t.tstate.deadline", "LabDeadline($)"),
		atCalls("M.Run", "runTests", "LabRunAll(func() (bool, bool) { return $call })"),
		atCalls("runTests", "t.Run", "LabRun(t, test)"),
		onEntry("LabStarts(t); labruntime.LabRunsTest(t.name)", "tRunner"),
		point("OpFail", "nil", "0", "common.Fail"),
		onEntry("if c.level == 1 { labruntime.LabTestFails() }", "common.Fail"),
		// These leave out work that takes a third of a small test's schedule, and whose result nobody sees.
		onEntry("if LabHasNothingToReport(t) { return }", "T.report"),
		atCalls("tRunner", "callerName", `"testing.tRunner"`),
		atCalls("T.Run", "runtime.Callers", "LabCreator(t, pc[:])"),
	},
}

// point puts a point at the start of each named function.
func point(op, object, detail string, functions ...string) edit {
	statement := fmt.Sprintf("labruntime.LabPoint(labruntime.%s, labunsafe.Pointer(%s), %s)", op, object, detail)
	return onEntry(statement, functions...)
}

// filePoint puts a point at the start of functions that work on a path.
func filePoint(functions ...string) edit {
	return onEntry("labruntime.LabFilePoint()", functions...)
}

// fakeTime makes a function of the runtime read the fake clock.
func fakeTime(function string) edit { return atCalls(function, "nanotime", "LabNow()") }
