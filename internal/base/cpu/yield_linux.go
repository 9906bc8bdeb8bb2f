package cpu

import (
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A turnstile is what Yield knows of one CPU.
type turnstile struct {
	threads  atomic.Uint64 // the ids of the last two different ones to call on it
	shyUntil atomic.Int64  // since epoch
}

var (
	turnstiles [1024]turnstile
	epoch      = time.Now()
)

// Yield is for a thread that has spun for long. It offers the CPU to another
// thread of the system, in case the one that it waits for is queued there.
//
// While any other process is busy, Linux is content to leave two of ours on one
// CPU, where they can never race. So one that finds itself taking turns with
// another moves to a different CPU. And where a stranger took the offer, none is
// made for a while: partners that each give way to one would never be awake together.
func Yield() {
	var here uint32
	unix.RawSyscallNoError(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&here)), 0, 0)
	me, t := uint32(unix.Gettid()), &turnstiles[int(here)%len(turnstiles)]
	switch seen := t.threads.Load(); me {
	case uint32(seen):
	case uint32(seen >> 32):
		t.threads.Store(0)
		if leave(int(here)) {
			return
		}
	default:
		t.threads.Store(seen<<32 | uint64(me))
	}
	start := time.Since(epoch)
	if start < time.Duration(t.shyUntil.Load()) {
		return
	}
	unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0)
	if end := time.Since(epoch); end-start > 500*time.Microsecond && uint32(t.threads.Load()) == me {
		t.shyUntil.Store(int64(end + 20*(end-start)))
	}
}

// leave moves the calling thread off a CPU, and gives it back the affinity that it had.
func leave(cpu int) bool {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil || allowed.Count() < 2 {
		return false
	}
	others := allowed
	others.Clear(cpu)
	return unix.SchedSetaffinity(0, &others) == nil && unix.SchedSetaffinity(0, &allowed) == nil
}
