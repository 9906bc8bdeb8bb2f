package model

import "testing"

func TestFoldedHistoriesAllowAllThatLongOnesDo(t *testing.T) {
	skipIfShort(t)
	tried := 0
	for seed := range *workloads {
		c := randomLoopingCycle(seed)
		b := testBudget(t, c)
		p := newProgram(c, patch{}, b)
		p.analyzeSharing()
		sites, _ := findArmSites(p)
		bounded := func(maxRepeats int) *search {
			opts := allReductions(armRules{sites: sites, maxRepeats: maxRepeats}.newMemory)
			opts.maxStates = maxTestStates / 4
			return explore(p, opts, b)
		}
		if short := bounded(1); short.err != nil || !short.refusedMove {
			continue
		}
		folded := explore(p, foldedOptions(armRules{sites: sites, maxRepeats: 1, fold: true}.newMemory, maxTestStates/4), b)
		if folded.err != nil || folded.refusedMove {
			continue
		}
		tried++
		if long := bounded(3); !hasAll(folded.foundAt, long.findings) {
			t.Errorf("seed %d: folding finds only %v\nof %v", seed, sortedFindings(folded), sortedFindings(long))
		}
	}
	t.Logf("%d workloads", tried)
	if tried < 5 {
		t.Error("too few workloads filled a history")
	}
}
