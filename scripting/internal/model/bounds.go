package model

// A loop that stores can give a weak memory infinitely many states where SC has few: a
// store buffer, or a history of overwritten values, grows for ever. This file closes in on
// the answer from both sides.
//
// From below: a bounded memory holds only a few repeats of one store, and refuses what would
// need more. Every finding is real. If it never refused anything, the search is complete.
//
// From above: a folded memory lets one entry stand for any number of repeats. It allows all
// that the real one does, and perhaps more.
//
// Once a bounded search has every finding of a folded one, it has them all. Until
// then the bound doubles.

// The bounds on the repeats of one store.
const (
	firstMaxRepeats = 2
	lastMaxRepeats  = 64
	// Folding later is more exact, but has far more states. Beyond this bound it is
	// cheaper to let the bounded search catch up with the folded one that there is.
	lastFoldedRepeats = 2
)

// A folded search is given up at this many times the states of the bounded one, plus
// a fixed allowance, so that it leaves some of the budget for larger bounds.
const (
	foldedStatesFactor    = 256
	foldedStatesAllowance = 1 << 16
)

// searchBounded is a memoryModel's search, given its memories. It returns errEndless if no bound is enough.
func searchBounded(p *program, b *budget, report func(*search), errEndless error, memoryWith func(maxRepeats int, fold bool) func(*machine) memory) error {
	var upperBound []finding // those of the last folded search that finished
	haveUpperBound := false
	for repeats := firstMaxRepeats; repeats <= lastMaxRepeats; repeats *= 2 {
		bounded := explore(p, allReductions(memoryWith(repeats, false)), b)
		report(bounded)
		if bounded.err != nil || !bounded.refusedMove || bounded.hasAllSought() {
			return bounded.err
		}

		// Only these are kept, so that the next search can have this one's memory.
		foundAt := bounded.foundAt
		maxStates := foldedStatesFactor*bounded.states.len() + foldedStatesAllowance
		if foldAt := repeats / 2; foldAt <= lastFoldedRepeats {
			folded := explore(p, foldedOptions(memoryWith(foldAt, true), maxStates), b)
			if folded.err == nil && !folded.refusedMove {
				upperBound = folded.findings
				haveUpperBound = true
			}
		}
		if haveUpperBound && hasAll(foundAt, upperBound) {
			return nil
		}
	}
	return errEndless
}

// foldedOptions leaves out stubborn sets, since tso.nextStep takes the oldest store to
// be the next to complete. It takes strides from the start, since no witness is needed.
func foldedOptions(newMemory func(*machine) memory, maxStates int) options {
	opts := allReductions(newMemory)
	opts.maxStates = maxStates
	opts.stubbornSets = false
	opts.firstStride = firstNode
	return opts
}

func hasAll(foundAt map[finding]node, findings []finding) bool {
	for _, f := range findings {
		if _, ok := foundAt[f]; !ok {
			return false
		}
	}
	return true
}
