package scheduler

import (
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// labShared is the memory that lab shares with this process. labPlan and labState point into it.
// They are nil in a process that lab did not start, such as a test's own copy of its binary.
var (
	labShared *protocol.Memory
	labPlan   *protocol.Plan
	labState  *protocol.State
)

// labTrueSeed is the seed that the system gave to the runtime's random numbers.
var labTrueSeed [32]byte

// labCPUs is how many CPUs a test is told that it has. It is fixed so that a test
// which sizes its work by them behaves the same on every machine.
const labCPUs = 4

// labProcs is the GOMAXPROCS that a test is told of. The true one is always 1.
var labProcs = labCPUs

// labIndirect holds two functions that use timers, and so need write barriers. The compiler
// forbids those in all that schedule and Gosched call directly, since some of their callers
// start without a P. They do have one by then.
var labIndirect struct {
	handOn func() *g
	step   func(gp *g, depth uintptr, op protocol.Op, object uintptr, detail int64) bool
}

// LabFixSeed makes the runtime's first random numbers the same in every process.
// They choose the key of the hash function, on which the order of a map depends.
func LabFixSeed(seed *[32]byte) {
	labTrueSeed = *seed
	*seed = [32]byte{1}
}

// LabStart maps the shared memory, if there is any, and returns how many Ps to make.
func LabStart(procs int32) int32 {
	globalRand.state.Init(labTrueSeed)
	mrandinit(getg().m)
	if !labTakeVariable() {
		return procs
	}
	const mapShared = 1 // on Linux and macOS alike
	address, errno := mmap(nil, unsafe.Sizeof(*labShared), _PROT_READ|_PROT_WRITE, mapShared, protocol.MemoryDescriptor, 0)
	if errno != 0 {
		throw("lab test: cannot map the scheduler's memory")
	}
	closefd(protocol.MemoryDescriptor)
	labShared = (*protocol.Memory)(address)
	labPlan = &labShared.Plan
	labState = &labShared.State
	sched.customGOMAXPROCS = true // Otherwise the runtime adds Ps when it sees more CPUs.
	return 1
}

// labTakeVariable removes lab's variable from the environment, so that the test's
// child processes do not inherit it, and reports whether it was there.
func labTakeVariable() bool {
	for i, variable := range envs {
		if variable == protocol.MemoryVariable+"=1" {
			envs = append(envs[:i], envs[i+1:]...)
			return true
		}
	}
	return false
}

// LabTakeControl gives the main goroutine the turn. The runtime calls it before any init function.
func LabTakeControl() {
	if labShared == nil {
		return
	}
	// The first collection would start its workers with a channel, in whichever goroutine set it off.
	gcBgMarkStartWorkers()
	labFindStandardLibrary()
	labIndirect.handOn = labHandOn
	labIndirect.step = labStep
	labClock.now = labPlan.Epoch
	labSchedule.seed = labPlan.Seed
	labState.Phase = protocol.SettingUp
	labResetProgress()
	labUsePlainStrategy()

	gp := getg()
	gp.lab.id = 1
	labTraceStart(gp, nil)
	labTurn.holder.set(gp)
	go labWatchdog()
}

// LabControlled reports whether the scheduler is in control of this process.
func LabControlled() bool { return labShared != nil }

// LabTarget returns the name of the test whose schedules are searched, if there is one, and Plan.Together.
func LabTarget() (name string, together bool) {
	if labShared == nil {
		return "", false
	}
	return string(labPlan.Test[:labPlan.TestSize]), labPlan.Together
}

// LabIsSearched is called each time that the process comes to the test. It reports whether this is Plan.Occurrence.
func LabIsSearched() bool {
	labState.Occurrences++
	return labState.Occurrences-1 == labPlan.Occurrence
}

// LabNumCPU stands in for NumCPU.
func LabNumCPU() int { return labCPUs }

// LabGOMAXPROCS stands in for GOMAXPROCS.
func LabGOMAXPROCS(n int) int {
	previous := labProcs
	if n > 0 {
		labProcs = n
	}
	return previous
}

// LabKeepsPools reports whether the collection that is starting must leave every sync.Pool
// as it is. Otherwise what a Get returns would depend on when the collector happens to run.
// Pools are emptied before each schedule instead, and when the test calls GC.
func LabKeepsPools(forced bool) bool { return labShared != nil && !forced }
