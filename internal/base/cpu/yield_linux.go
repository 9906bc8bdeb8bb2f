package cpu

// Yielding on a busy Linux machine.
//
// A thread that has spun for long may be waiting for a partner that is queued on
// its own CPU. A plain sched_yield lets the partner run, but has two faults.
//
// While any other process is busy, Linux is content to leave two of our threads on
// one CPU, where they can never race. So a thread that finds itself taking turns
// with another moves to a different CPU.
//
// And the CPU may go to another process, for a whole time slice. Partners that each
// lose their CPU in this way are hardly ever awake together. So after such a yield,
// there is none on that CPU for a while.

import (
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A yieldHistory is what Yield knows of one CPU.
type yieldHistory struct {
	// callers has the ids of the last two different threads to call Yield there, the
	// latest in its lower half.
	callers   atomic.Uint64
	notBefore atomic.Int64 // the time, since processStart, until which there is no yield
}

var (
	histories    [1024]yieldHistory // by CPU; any beyond these share them
	processStart = time.Now()
)

const (
	// A yield that lasts longer than this, while none of our threads yields back, went to another process.
	lostYield = 500 * time.Microsecond
	// The next yield then waits this many times as long, so that such yields take little of the time.
	backoffPerLostYield = 20
)

// Yield is for a thread that has spun for long. It offers the CPU to another
// thread of the system, in case the one that it waits for is queued there.
func Yield() {
	// The system calls are raw, so that the Go scheduler does not hand this thread's
	// other goroutines to another thread in the meantime.
	var cpu uint32
	unix.RawSyscallNoError(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0)
	history := &histories[int(cpu)%len(histories)]
	self := uint32(unix.Gettid())

	takingTurns := history.noteCaller(self)
	if takingTurns {
		moved := moveOff(int(cpu))
		if moved {
			return
		}
	}
	start := time.Since(processStart)
	if start < time.Duration(history.notBefore.Load()) {
		return
	}
	unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0)
	end := time.Since(processStart)
	nobodyYieldedBack := uint32(history.callers.Load()) == self
	if took := end - start; took > lostYield && nobodyYieldedBack {
		history.notBefore.Store(int64(end + backoffPerLostYield*took))
	}
}

// noteCaller reports whether the thread is taking turns with another: it called
// before, and the other has called since.
func (h *yieldHistory) noteCaller(thread uint32) (takingTurns bool) {
	callers := h.callers.Load()
	latest, previous := uint32(callers), uint32(callers>>32)
	switch thread {
	case latest:
		return false
	case previous:
		h.callers.Store(0)
		return true
	}
	h.callers.Store(callers<<32 | uint64(thread))
	return false
}

// moveOff moves the calling thread off a CPU, and gives it back the affinity that it had.
func moveOff(cpu int) bool {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil || allowed.Count() < 2 {
		return false
	}
	others := allowed
	others.Clear(cpu)
	if err := unix.SchedSetaffinity(0, &others); err != nil {
		return false
	}
	return unix.SchedSetaffinity(0, &allowed) == nil
}
