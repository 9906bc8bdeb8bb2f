package model

// This file chooses the searches that are made on Arm.
//
// Where loops never reach a barrier, the accesses of many turns can pass each other, and a
// search may not get to the end of a single cycle. Yet most bugs need only one access to pass
// a near one. So a search that proves large is preceded by a narrow one, which tries only that.
// All that it finds is real. It is never taken for complete.

import "errors"

const (
	// smallArmSearch is how many states a search may take before it gives way to a narrow one.
	// It is a small part of what the model may do beside a run.
	smallArmSearch = 3000

	narrowHistory = 2 // messages that a thread can read; only one promise is open at a time
	narrowSteps   = 3 // moves that a promised store can pass

	// walkSteps is the same for a random walk. Looking further ahead would leave time for few walks.
	walkSteps = 6
)

func searchArm(p *program, b *budget, report func(*search)) error {
	sites, reorders := findArmSites(p)
	if !reorders {
		return nil
	}
	rules := armRules{sites: sites, maxRepeats: firstMaxRepeats}
	opts := allReductions(rules.newMemory)
	opts.maxStates = smallArmSearch
	small := explore(p, opts, b)
	isLarge := errors.Is(small.err, errWork) && !b.spent()
	if !isLarge && (small.err != nil || !small.refusedMove) {
		report(small)
		return small.err
	}

	if isLarge {
		rules.narrow = true
		rules.maxPassed = narrowSteps
		narrow := explore(p, allReductions(rules.newMemory), b)
		report(narrow)
		if narrow.err != nil || narrow.hasAllSought() {
			return narrow.err
		}
	}
	return searchBounded(p, b, report, errHistory, func(maxRepeats int, fold bool) func(*machine) memory {
		return armRules{sites: sites, maxRepeats: maxRepeats, fold: fold}.newMemory
	})
}

func armForWalks(p *program) func(*machine) memory {
	sites, reorders := findArmSites(p)
	if !reorders {
		return nil
	}
	return armRules{sites: sites, maxRepeats: firstMaxRepeats, maxPassed: walkSteps}.newMemory
}
