package scaling

// This file searches for the knee of a throughput curve: the smallest pool
// that is as good as the best.
//
// Each measurement takes time from a fixed budget and is noisy, and the curve
// may fall again after a peak, so bisection alone would not do. The search goes
// in rounds. Before each it looks at the whole curve so far, and takes the first
// of these steps that has counts to offer and fits in the time left:
//
//  1. Double the count, until two doublings have gained nothing.
//  2. Try counts in the gaps on either side of the knee.
//  3. Measure again the counts on which the advice rests, until they are told apart.
//
// The search keeps no state but its start time, so a measurement that changes
// the picture also changes the next step. candidates.go has the counts that each step offers.

import (
	"cmp"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/lab"
)

// The defaults of a search.
const (
	DefaultBudget = 20 * time.Second
	DefaultMost   = 1024 // copies of each actor
)

// How a search spends its budget. All but the last are shares of it.
const (
	// A tenth is kept for starting up, and for rounds that overrun.
	usableShare = 0.9
	// The eleven counts from 1 to DefaultMost then take about a fifth of the budget.
	surveyShare = 1.0 / 50
	// Counts near the knee differ less, so each gets twice as long.
	refineShare = 2 * surveyShare
	// With slow calls such a count gets more still, up to this share.
	slowRefineShare = 1.0 / 20
	// Past the knee each doubling also doubles the queue, and so the time that it
	// takes to measure. Doubling then leaves this share for the later steps.
	reservedShare = 1.0 / 3
	// refineCalls is how many calls in a row a count near the knee should have
	// time for: two for each of ten samples.
	refineCalls = 20
)

// Search returns a search for the knee of the throughput curve that takes no
// longer than the budget and tries no more than most copies of each actor. Zero
// means the default. It serves one run at a time.
//
// It doubles the count until throughput has stopped rising, narrows the gaps
// around the knee, and then measures the contenders again until they are told apart.
func Search(budget time.Duration, most int) lab.Search {
	s := search{budget: cmp.Or(budget, DefaultBudget), mostCopies: cmp.Or(most, DefaultMost)}
	var start time.Time
	return func(measured []lab.Set) ([]int, time.Duration) {
		if len(measured) == 0 {
			start = time.Now()
			return []int{1}, s.share(surveyShare)
		}
		c := newCurve(measured)
		if c.last().workers == 0 { // No actor is scaled, so every count would measure the same.
			return nil, 0
		}
		var inSets time.Duration
		for _, set := range measured {
			inSets += set.Elapsed
		}
		return s.nextRound(c, max(inSets, time.Since(start)))
	}
}

type search struct {
	budget     time.Duration
	mostCopies int
}

func (s search) share(fraction float64) time.Duration {
	return time.Duration(fraction * float64(s.budget))
}

// A step is a round that the search might take.
type step struct {
	counts    []int         // of copies, the most useful first
	each      time.Duration // the time that each count should get
	available time.Duration // the time that all of them may take
}

// nextRound returns the counts of the first step that there is time for, and
// the time for each. No counts end the search.
func (s search) nextRound(c curve, spent time.Duration) ([]int, time.Duration) {
	left := s.share(usableShare) - spent
	leftForDoubling := left
	if !c.scalesLinearly(c.last()) {
		leftForDoubling -= s.share(reservedShare)
	}
	survey := s.share(surveyShare)
	refine := max(s.share(refineShare), min(refineCalls*c[0].callTime(), s.share(slowRefineShare)))
	doubled := c.doubled(s.mostCopies)

	steps := []step{
		{counts: doubled, each: survey, available: leftForDoubling},
		{counts: c.gaps(), each: refine, available: left},
		{counts: doubled, each: survey, available: left}, // The gaps did not need the reserve.
		{counts: c.contenders(), each: refine, available: left},
	}
	for _, step := range steps {
		if counts, each := step.fit(c); len(counts) > 0 {
			return counts, each
		}
	}
	return nil, 0
}

// fit returns as many of the step's counts as there is time for. It gives each
// as little as half of its time before it drops one.
func (s step) fit(c curve) (counts []int, each time.Duration) {
	for n := len(s.counts); n > 0; n-- {
		counts = s.counts[:n]
		overrun := time.Duration(overrunCalls * float64(c.longestCall(counts)))
		available := s.available/time.Duration(n) - overrun
		if available >= s.each/2 {
			return counts, min(s.each, available)
		}
	}
	return nil, 0
}

// overrunCalls is how many calls in a row a count may take beyond its time. In
// a search the engine has each thread make at least two calls in a sample, and
// waits for them. The first also waits in the queue of threads that start together.
const overrunCalls = 2.5

// longestCall predicts how long a call takes at the largest of these counts.
func (c curve) longestCall(counts []int) time.Duration {
	copies := slices.Max(counts)
	nearest := c.atLeast(copies)
	if copies > nearest.copies && !c.scalesLinearly(nearest) {
		// Past the knee, more copies only lengthen the queue.
		return nearest.callTime() * time.Duration(copies) / time.Duration(nearest.copies)
	}
	return nearest.callTime()
}
