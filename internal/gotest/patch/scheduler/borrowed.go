package scheduler

// This file declares what the scheduler uses of package runtime, so that the other
// files can be compiled, vetted and linted here. It is left out of a test binary,
// where the names mean the runtime's own.

import (
	"sync/atomic"
	"unsafe"
)

type (
	g struct {
		stack      struct{ lo, hi uintptr }
		sched      struct{ bp uintptr }
		m          *m
		waitreason waitReason
		preempt    bool
		startpc    uintptr
		lab        LabGoroutine
	}
	m struct {
		g0       *g
		p        interface{ ptr() *p }
		locks    int32
		spinning bool
	}
	p          struct{}
	guintptr   uintptr
	waitReason uint8
	gList      interface {
		empty() bool
		pop() *g
	}

	hchan struct {
		qcount, dataqsiz uint
		closed           uint32
		timer            *timer
	}
	scase struct{ c *hchan }
	timer struct {
		when, period int64
		state        uint8
		arg          any // as in the runtime
		rand         uint32
		stop         func() bool
		lab          LabTimer
	}
	timers struct {
		heap                    []struct{ timer *timer }
		len                     atomic.Uint32
		zombies                 atomic.Int32
		minWhenModified         atomic.Int64
		lock, unlock, cleanHead func()
		wakeTime                func() int64
		adjust                  func(now int64, force bool)
		check                   func(now int64, bubble *struct{})
	}

	funcInfo       interface{ valid() bool }
	inlineFrame    interface{ valid() bool }
	inlineUnwinder interface {
		next(inlineFrame) inlineFrame
		fileLine(inlineFrame) (string, int)
		srcFunc(inlineFrame) struct {
			startLine int32
			name      func() string
		}
	}
)

func (gp guintptr) ptr() *g       { return (*g)(labPointer(uintptr(gp))) }
func (gp *guintptr) set(to *g)    { *gp = guintptr(unsafe.Pointer(to)) }
func (waitReason) String() string { return "" }

const (
	_Grunnable = iota + 1
	_Grunning
	_Gsyscall
	_Gwaiting
	_Gscan
	_PROT_READ
	_PROT_WRITE
	fingWait
	fingWake
	traceBlockSleep
	minLegalPointer
	maxWhen
	timerZombie
)

const (
	waitReasonIOWait waitReason = iota
	waitReasonChanReceive
	waitReasonChanSend
	waitReasonSelect
	waitReasonChanReceiveNilChan
	waitReasonChanSendNilChan
	waitReasonSelectNoCases
	waitReasonSleep
	waitReasonSyncCondWait
	waitReasonSyncWaitGroupWait
	waitReasonSyncMutexLock
	waitReasonSyncRWMutexLock
	waitReasonSyncRWMutexRLock
	waitReasonSynctestRun
	waitReasonSynctestWait
	waitReasonSynctestSelect
	waitReasonSynctestChanReceive
	waitReasonSynctestChanSend
	waitReasonSynctestWaitGroupWait
)

var (
	envs         []string
	raceenabled  bool
	fingStatus   atomic.Uint32
	gcCleanups   struct{ needsWake func() bool }
	gcController struct{ heapMarked uint64 }
	globalRand   struct{ state struct{ Init func([32]byte) } }
	sched        struct {
		customGOMAXPROCS bool
		runq             gList
	}

	efaceOf           func(*any) *struct{ data unsafe.Pointer }
	getg              func() *g
	getfp             func() uintptr
	acquirem          func() *m
	releasem          func(*m)
	mrandinit         func(*m)
	mcall             func(func(*g))
	systemstack       func(func())
	gopark            func(unlock func(), lock unsafe.Pointer, reason waitReason, traceReason, skip int)
	ready             func(gp *g, skip int, next bool)
	readgstatus       func(*g) uint32
	casgstatus        func(gp *g, from, to uint32)
	findRunnable      func() (*g, bool, bool)
	runqempty         func(*p) bool
	isSystemGoroutine func(*g, bool) bool

	dropg, schedule, resetspinning, gcBgMarkStartWorkers, poolcleanup func()

	nanotime   func() int64
	time_now   func() (int64, int32, int64)
	timeSleep  func(int64)
	rand       func() uint64
	cheaprandn func(uint32) uint32
	memhash    func(data unsafe.Pointer, seed, size uintptr) uintptr

	netpoll                          func(int64) (gList, int32)
	netpollinited, netpollAnyWaiters func() bool
	netpollAdjustWaiters             func(int32)

	Caller            func(int) (uintptr, string, int, bool)
	findfunc          func(uintptr) funcInfo
	funcname          func(funcInfo) string
	newInlineUnwinder func(funcInfo, uintptr) (inlineUnwinder, inlineFrame)

	raceacquire, racerelease, racereleasemerge func(unsafe.Pointer)

	mmap          func(address unsafe.Pointer, size uintptr, protection, flags, fd int32, offset uint32) (unsafe.Pointer, int)
	closefd, exit func(int32)
	throw         func(string)
)
