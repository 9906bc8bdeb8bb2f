//go:build !race

// These searches run on one goroutine, so the race detector would only slow them.

package model

import "testing"

func TestWalksFindOnlyWhatIsReal(t *testing.T) {
	var found, all, faults int
	for seed := range *workloads / 2 {
		p, b := preparedProgram(t, seed)
		for i, newMemory := range everyMemory(p) {
			whole := exploreSmall(p, newMemory, b, 0)
			if whole.err != nil {
				continue
			}
			all += len(whole.findings)
			for _, r := range takeWalks(p, newMemory, b.extra(WorkPerMillisecond)) {
				if _, isReal := whole.foundAt[r.finding]; !isReal {
					t.Fatalf("seed %d, memory %d: only a walk finds %v", seed, i, r.finding)
				}
				if r.search.replay(r.finding, b) == nil {
					t.Fatalf("seed %d, memory %d: %v has no witness", seed, i, r.finding)
				}
				found++
				if r.isFault() {
					faults++
				}
			}
		}
	}
	if found < all/4 || faults < 10 {
		t.Errorf("too weak a test: %d of %d findings, and %d faults", found, all, faults)
	}
}
