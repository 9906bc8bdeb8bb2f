package scheduler

// A finding must replay in a new process, but it is usually found in one that has
// run many schedules. The two differ in work that is done only once, such as filling
// the caches of fmt and reflect. Two things keep that from spoiling a replay:
//
//   - An operation is a point only if the user's code asked for it. The standard
//     library's private locks still work and still block, but are not counted.
//   - A moment is not named by its step's number, but by a key: a hash of the goroutine,
//     the line that it has come to, and how often it has been there. Extra steps
//     elsewhere leave the key as it is.

import (
	"unsafe"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// labGroups is a set of parts of the standard library.
type labGroups uint8

const (
	labRuntimeGroup labGroups = 1 << iota // also the code that only forwards a call
	labTimeGroup
	labContextGroup
	labSyncGroup
	labRandomGroup
	labFileGroup
	labTestingGroup
	labOtherGroup

	labAnyGroup = ^labGroups(0)
)

// labGroupsByPrefix sorts the standard library's files. The first match counts, and
// a file that is in no group is treated as the user's own.
var labGroupsByPrefix = [...]struct {
	prefix string
	group  labGroups
}{
	{"io/pipe.go", 0},
	{"net/pipe.go", 0},
	{"runtime/", labRuntimeGroup},
	{"reflect/value.go", labRuntimeGroup},
	{"sync/oncefunc.go", labRuntimeGroup},
	{"time/", labTimeGroup},
	{"context/", labContextGroup},
	{"sync/", labSyncGroup},
	{"math/rand/", labRandomGroup},
	{"os/", labFileGroup},
	{"testing/", labTestingGroup},
	{"", labOtherGroup},
}

// labGroupsBelow returns the parts of the standard library that may lie between
// an operation and the user's code, if the operation is to be a point.
func labGroupsBelow(op protocol.Op) labGroups {
	switch op {
	case protocol.OpYield:
		return 0 // The runtime also yields, while it waits for the collector.
	case protocol.OpReadClock, protocol.OpSleep, protocol.OpStopTimer, protocol.OpResetTimer:
		return labRuntimeGroup | labTimeGroup
	case protocol.OpCancel, protocol.OpContextErr:
		return labRuntimeGroup | labContextGroup | labSyncGroup
	case protocol.OpFile:
		return labRuntimeGroup | labFileGroup
	case protocol.OpLibrary, protocol.OpPrint:
		return labAnyGroup
	case protocol.OpFail:
		return labRuntimeGroup | labTestingGroup
	default:
		return labRuntimeGroup
	}
}

// A labSite describes one return address, which stands for several calls where some were inlined.
type labSite struct {
	pc uintptr
	// id is a hash of the file's name and the line's distance from the start of its function,
	// for the innermost call in the user's code. It is the same in every build of that code.
	id   uint32
	user bool // one of the calls is in the user's code
	top  bool // it is the end of a stack
	// inner is the group of the innermost call, and outer those of the others up to the user's.
	inner, outer labGroups

	lastSchedule uint32 // in which a goroutine of the test last took a step here
}

var labSites struct {
	// table is a cache with open addressing. A site that finds no room takes another's place.
	table [1 << 14]labSite
	// library is the folder of the standard library's sources, as the binary spells it.
	library string
	// passed are the groups that the latest search for a site went through.
	passed labGroups
}

func labFindStandardLibrary() {
	_, file, _, _ := Caller(0)
	for slashes := 0; slashes < 2; file = file[:len(file)-1] {
		if file[len(file)-1] == '/' {
			slashes++
		}
	}
	labSites.library = file + "/"
}

// A labFrame is a place in a goroutine's chain of frame pointers.
type labFrame struct {
	// depth is how far below the top of the stack the frame pointer points, or 0 at the end of the chain.
	depth uintptr
	// pc is where that frame's function is, if that is known.
	pc uintptr
}

// labSavedFrame returns the innermost frame of a goroutine that is not on its own stack now.
func labSavedFrame(gp *g) labFrame {
	return labFrame{depth: labDepth(gp, gp.sched.bp)}
}

func labDepth(gp *g, fp uintptr) uintptr {
	if fp < gp.stack.lo || fp >= gp.stack.hi {
		return 0
	}
	return gp.stack.hi - fp
}

// labCaller returns the frame that called the given one. Its pc is 0 if there is none.
func labCaller(gp *g, frame labFrame) labFrame {
	if frame.depth == 0 {
		return labFrame{}
	}
	// A frame pointer points to the caller's, and the return address follows that.
	saved := (*[2]uintptr)(labPointer(gp.stack.hi - frame.depth))
	return labFrame{depth: labDepth(gp, saved[0]), pc: saved[1]}
}

// labPointer makes a pointer of an address that the collector need not know about.
//
//go:nosplit
func labPointer(address uintptr) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

// labFindSite walks up from the caller of a frame to the user's code, and returns that
// site and the depth at which its frame ends. It returns nil if it meets a group that is not allowed. The
// innermost call does not count, since that is the operation itself. In a stack with none
// of the user's code, as for `go cancel()`, the site is the outermost one.
func labFindSite(gp *g, frame labFrame, allowed labGroups) (*labSite, uintptr) {
	callee := frame
	frame = labCaller(gp, frame)
	site := labSiteAt(frame.pc)
	passed := site.outer
	for passed&^allowed == 0 && !site.user {
		caller := labCaller(gp, frame)
		if caller.pc == 0 {
			break
		}
		callerSite := labSiteAt(caller.pc)
		if callerSite.top {
			break
		}
		callee, frame, site = frame, caller, callerSite
		passed |= site.inner | site.outer
	}
	labSites.passed = passed
	if passed&^allowed != 0 {
		return nil, 0
	}
	return site, callee.depth
}

func labSiteAt(pc uintptr) *labSite {
	const size, probes = uintptr(len(labSites.table)), 8
	start := pc * 0x9e3779b1 >> 12
	site := &labSites.table[start%size]
	for probe := uintptr(1); site.pc != pc; probe++ {
		if site.pc == 0 || probe == probes {
			*site = labDescribeSite(pc)
			break
		}
		site = &labSites.table[(start+probe)%size]
	}
	return site
}

func labDescribeSite(pc uintptr) labSite {
	site := labSite{pc: pc}
	function := findfunc(pc)
	if !function.valid() || funcname(function) == "runtime.goexit" {
		site.top = true
		return site
	}
	// A return address is that of the instruction after the call.
	calls, call := newInlineUnwinder(function, pc-1)
	for innermost := true; call.valid(); call = calls.next(call) {
		file, line := calls.fileLine(call)
		site.id = labSiteID(file, line-int(calls.srcFunc(call).startLine))
		group := labGroupOf(file)
		switch {
		case group == 0:
			site.user = true
			return site
		case innermost:
			site.inner = group
		default:
			site.outer |= group
		}
		innermost = false
	}
	return site
}

func labSiteID(file string, line int) uint32 {
	hash := uint64(line)
	for i := len(file) - 1; i >= 0 && file[i] != '/'; i-- {
		hash = labMix(hash + uint64(file[i]))
	}
	return uint32(hash)
}

func labGroupOf(file string) labGroups {
	if file == "<autogenerated>" {
		return labRuntimeGroup
	}
	if !labHasPrefix(file, labSites.library) {
		return 0
	}
	file = file[len(labSites.library):]
	for i := range labGroupsByPrefix {
		if labHasPrefix(file, labGroupsByPrefix[i].prefix) {
			return labGroupsByPrefix[i].group
		}
	}
	return labOtherGroup
}

func labHasPrefix(text, prefix string) bool {
	return len(text) >= len(prefix) && text[:len(prefix)] == prefix
}

// labVisits counts how often each goroutine has come to each site in this schedule, or
// in this round of it. Pairs that share a slot share its count, which still gives each moment its own key.
var labVisits [1 << 16]struct{ period, count uint32 }

// labVisit counts a visit, and returns the key of this moment.
func labVisit(gp *g, site uint32, op protocol.Op) uint64 {
	hash := labMix(uint64(gp.lab.id)<<40 | uint64(op)<<32 | uint64(site))
	visits := &labVisits[uint16(hash)]
	if period := labSchedule.serial + labRounds.total; visits.period != period {
		visits.period = period
		visits.count = 0
	}
	visits.count++
	return labMix(hash + uint64(visits.count) + uint64(labState.Rounds)<<32)
}
