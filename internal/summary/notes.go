package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab/results"
)

// mostNoisySets is how many sets the warning about noise names.
const mostNoisySets = 3

// Notes returns the reasons not to trust a result's timings, and then its own notes.
func Notes(r results.Result) []document.Block {
	var blocks []document.Block
	if estimate.Moved(r) {
		blocks = append(blocks, document.Warning(fmt.Sprintf("The CPUs moved during the run: their round trip went from %s to %s.",
			display.Duration(r.RoundTripNs), display.Duration(r.RoundTripAfterNs))))
	}
	if noisy := noisySets(r); noisy != nil {
		blocks = append(blocks, document.Warning(
			"Noisy: timings vary by "+display.List(noisy, mostNoisySets)+". Run for longer, or on a quieter machine."))
	}
	for _, text := range r.Notes {
		blocks = append(blocks, document.Note("Note: "+text))
	}
	return blocks
}

// noisySets describes each set whose rate is too uncertain to rely on.
func noisySets(r results.Result) []string {
	// A stress run changes its schedule as it goes, so its samples differ on the quietest machine.
	if r.Mode == results.Stress || !r.Status.Done() {
		return nil
	}
	var noisy []string
	for _, set := range estimate.ByThreads(r.Sets) {
		if estimate.RateOf(set).Noisy() {
			noisy = append(noisy, Interval(set)+" at "+display.Plural(set.Threads, "thread"))
		}
	}
	return noisy
}

// MachineNotes says what the harness and the hardware add to the timings of one result, or of a suite.
func MachineNotes(suite ...results.Result) []document.Block {
	var sets []results.Set
	var roundTripNs float64
	for _, r := range suite {
		sets = append(sets, r.Sets...)
		roundTripNs = cmp.Or(roundTripNs, r.RoundTripNs)
	}

	var blocks []document.Block
	if slices.ContainsFunc(sets, func(set results.Set) bool { return set.Oversubscribed }) {
		blocks = append(blocks, document.Note("* More threads than CPUs, so they take turns."))
	}
	// One result's table has a column for empty cycles. A suite's has no room for it.
	if costs := emptyCycleCosts(sets); len(suite) > 1 && costs != nil {
		blocks = append(blocks, document.Note("An empty cycle costs "+strings.Join(costs, ", ")+"."))
	}
	if roundTripNs > 0 {
		blocks = append(blocks, document.Note("A cache line's round trip between CPUs took "+display.Duration(roundTripNs)+"."))
	}
	return blocks
}

// emptyCycleCosts describes the cost of an empty cycle, once for each thread count that has one.
func emptyCycleCosts(sets []results.Set) []string {
	var costs []string
	lastThreads := 0
	for _, set := range estimate.ByThreads(sets) {
		if set.EmptyCycleNs > 0 && set.Threads != lastThreads {
			costs = append(costs, display.Duration(set.EmptyCycleNs)+" at "+display.Plural(set.Threads, "thread"))
			lastThreads = set.Threads
		}
	}
	return costs
}
