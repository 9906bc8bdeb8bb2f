package model

// A loop that stores can grow its buffer for ever, so TSO can have infinitely many
// states where SC has few. This file closes in on the answer from both sides.
//
// From below: in a bounded buffer, a store has to wait if a few equal ones are there
// already. A real buffer could behave so too, so every finding is real. If no store ever
// had to wait, the bound made no difference and the search is complete.
//
// From above: in a folded buffer, such a store does not wait. Instead its latest repeat
// is marked as folded. A run of folded stores stands for any number of those stores in
// any order, so it can be sorted and rid of duplicates, and buffers stay finite. This
// allows all that a real buffer does and perhaps more. The last store to each cell is
// never folded, so loads and final values are exact.
//
// Once a bounded search has every finding of a folded one, it has them all. Until
// then the bound doubles.

import (
	"cmp"
	"errors"
	"slices"
)

// The bounds on the equal stores in one buffer.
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

var errBuffers = errors.New("a loop can fill a store buffer without end; a lab.fence() in it would let the model finish")

func searchTSO(p *program, b *budget, report func(*search)) error {
	delayed, anyDelayed := findDelayedStores(p)
	if !anyDelayed {
		return nil
	}
	var upperBound []finding // those of the last folded search that finished
	haveUpperBound := false
	for repeats := firstMaxRepeats; repeats <= lastMaxRepeats; repeats *= 2 {
		rules := tsoRules{delayed: delayed, maxRepeats: repeats}
		bounded := explore(p, allReductions(rules.newMemory), b)
		report(bounded)
		if bounded.err != nil || !bounded.refusedMove {
			return bounded.err
		}

		// Only these are kept, so that the next search can have this one's memory.
		foundAt := bounded.foundAt
		maxStates := foldedStatesFactor*bounded.states.len() + foldedStatesAllowance
		if foldAt := repeats / 2; foldAt <= lastFoldedRepeats {
			folded := explore(p, foldedOptions(delayed, foldAt, maxStates), b)
			if folded.err == nil {
				upperBound = folded.findings
				haveUpperBound = true
			}
		}
		if haveUpperBound && hasAll(foundAt, upperBound) {
			return nil
		}
	}
	return errBuffers
}

// foldedOptions leaves out stubborn sets, since tso.nextStep takes the oldest store to
// be the next to complete. It takes strides from the start, since no witness is needed.
func foldedOptions(delayed [][]bool, maxRepeats, maxStates int) options {
	rules := tsoRules{delayed: delayed, maxRepeats: maxRepeats, fold: true}
	return options{newMemory: rules.newMemory, maxStates: maxStates, symmetry: true, deferSteps: true, strides: true}
}

func hasAll(foundAt map[finding]node, findings []finding) bool {
	for _, f := range findings {
		if _, ok := foundAt[f]; !ok {
			return false
		}
	}
	return true
}

// foldLatestRepeat makes room in a buffer for another repeat of a store.
func foldLatestRepeat(buffer []bufferedStore, store bufferedStore) []bufferedStore {
	latest := len(buffer) - 1
	for buffer[latest] != store {
		latest--
	}
	buffer[latest].folded = true

	// It joins the folded stores on either side of it in one run.
	start := latest
	for start > 0 && buffer[start-1].folded {
		start--
	}
	end := latest + 1
	for end < len(buffer) && buffer[end].folded {
		end++
	}
	run := buffer[start:end]
	slices.SortFunc(run, func(a, b bufferedStore) int {
		return cmp.Or(cmp.Compare(a.cell, b.cell), cmp.Compare(a.value, b.value))
	})
	distinct := len(slices.Compact(run))
	return slices.Delete(buffer, start+distinct, end)
}
