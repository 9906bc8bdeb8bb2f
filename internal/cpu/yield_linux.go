package cpu

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// yielders has, for each CPU, the ids of the last two different threads that yielded on it.
var yielders [1024]atomic.Uint64

// Yield is for a thread that has spun for long. It offers the CPU to another
// thread of the system, in case the one that it waits for is queued there.
//
// While any other process is busy, Linux is content to leave two of ours on one
// CPU, where they can never race. So one that finds itself taking turns with
// another moves to a different CPU.
func Yield() {
	var here uint32
	unix.RawSyscallNoError(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&here)), 0, 0)
	me, last := uint32(unix.Gettid()), &yielders[int(here)%len(yielders)]
	switch seen := last.Load(); me {
	case uint32(seen):
	case uint32(seen >> 32):
		last.Store(0)
		if leave(int(here)) {
			return
		}
	default:
		last.Store(seen<<32 | uint64(me))
	}
	unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0)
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
