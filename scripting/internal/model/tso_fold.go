package model

// A loop that stores can grow its buffer for ever, so TSO is searched as bounds.go says.
//
// In a bounded buffer, a store has to wait if a few equal ones are there already. A real
// buffer could behave so too.
//
// In a folded buffer, such a store does not wait. Instead its latest repeat is marked as
// folded. A run of folded stores stands for any number of those stores in any order, so it
// can be sorted and rid of duplicates, and buffers stay finite. The last store to each cell
// is never folded, so loads and final values are exact.

import (
	"cmp"
	"errors"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

var errBuffers = errors.New("a loop can fill a store buffer without end; a lab.fence() in it would let the model finish")

func searchTSO(p *program, b *budget, report func(*search)) error {
	delayed, anyDelayed := findDelayedStores(p)
	if !anyDelayed {
		return nil
	}
	return searchBounded(p, b, report, errBuffers, func(maxRepeats int, fold bool) func(*machine) memory {
		return tsoRules{delayed: delayed, maxRepeats: maxRepeats, fold: fold}.newMemory
	})
}

func tsoForWalks(p *program) func(*machine) memory {
	delayed, anyDelayed := findDelayedStores(p)
	if !anyDelayed {
		return nil
	}
	return tsoRules{delayed: delayed, maxRepeats: firstMaxRepeats}.newMemory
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
		return cmp.Or(cmp.Compare(a.cell, b.cell), cmp.Compare(a.value, b.value), cmp.Compare(ir.Bit(a.carries), ir.Bit(b.carries)))
	})
	distinct := len(slices.Compact(run))
	return slices.Delete(buffer, start+distinct, end)
}
