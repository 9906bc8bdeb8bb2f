package scheduler

import (
	_ "unsafe" // for go:linkname

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// LabRandom stands in for the runtime's random numbers, which math/rand and maps use too.
// Each goroutine has a sequence of its own at each site. So a draw elsewhere, as in a
// cache that only a process's first schedule fills, changes nothing here.
//
//go:nosplit
//go:noinline
func LabRandom() uint64 {
	gp := getg()
	return labDraw(gp, gp.stack.hi-getfp())
}

// LabDraws reports whether the calling goroutine takes its random numbers from LabRandom.
//
//go:nosplit
func LabDraws() bool { return getg().lab.id != 0 }

func labDraw(gp *g, depth uintptr) uint64 {
	mp := acquirem()
	site, _ := labFindSite(gp, labFrame{depth: depth}, labAnyGroup)
	passed := labSites.passed
	if passed&^labRuntimeGroup == labRandomGroup {
		labState.Draws++
	}
	key := labVisit(gp, site.id+uint32(passed), protocol.OpNone)
	releasem(mp)
	return labMix(key ^ labSchedule.seed)
}

// LabReadRandom stands in for the system's random bytes, and reports whether it did. Ids that
// are drawn from crypto/rand often become the keys of a map, whose order a replay must repeat.
// Another server may still have the ids of an earlier run, so a test that talks to one gets true ones.
func LabReadRandom(b []byte) bool {
	if !LabDraws() || labOthersInvolved() {
		return false
	}
	seed := rand()
	var word uint64
	for i := range b {
		if i%8 == 0 {
			word = labMix(seed + uint64(i))
		}
		b[i] = byte(word)
		word >>= 8
	}
	return true
}

// LabSelectOrder stands in for the random numbers that order the cases of a select.
func LabSelectOrder(n uint32) uint32 {
	gp := getg()
	if gp.lab.id == 0 {
		return cheaprandn(n)
	}
	return uint32(labMix(gp.lab.key^labSchedule.seed+uint64(n)) % uint64(n))
}

// LabRangesOverMap notes that the order of a map may matter to the test.
//
//go:noinline
func LabRangesOverMap() {
	gp := getg()
	if gp.lab.id == 0 {
		return
	}
	depth := gp.stack.hi - getfp()
	site, _ := labFindSite(gp, labFrame{depth: depth}, labRuntimeGroup)
	if site != nil {
		labState.Draws++
	}
}

// LabCheapRandom is what a library gets when it links to the runtime's cheaprand by name.
//
//go:linkname LabCheapRandom runtime.cheaprand
func LabCheapRandom() uint32 { return uint32(rand()) }

// labMix is the finaliser of SplitMix64 (Steele, Lea and Flood, OOPSLA 2014). The
// scheduler has no random state: each choice is a hash of the seed and the moment.
func labMix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
