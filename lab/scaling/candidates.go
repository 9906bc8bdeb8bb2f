package scaling

// This file has the counts of copies that each step of a search offers. search.go says how the steps fit together.

import (
	"math"
	"slices"

	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab"
)

const (
	// Doubling goes on to four times the knee, so that one unlucky count cannot
	// end it, and at least to leastLargest.
	pastKnee     = 4
	leastLargest = 8

	// A gap below the knee is narrowed to a 25th of the knee, which is finer than the tolerance.
	kneeResolution = 25
	// A gap above it can only hide a peak, so a quarter is enough.
	peakResolution = 4

	// A thinly sampled count that reached this share of the best may have been unlucky.
	unluckyShare = 2.0 / 3
	// A round gives a count ten samples at most, so this many take two rounds.
	settledSamples = 3 * estimate.FewestSamples
)

// doubled returns a larger count, until two doublings in a row have gained nothing.
func (c curve) doubled(mostCopies int) []int {
	largest := c.last().copies
	limit := min(mostCopies, c.mostCopiesInEngine())
	flat := c.best().rate.PerSecond > 0 && largest >= max(pastKnee*c[c.knee()].copies, leastLargest)
	if largest >= limit || flat {
		return nil
	}
	return []int{min(2*largest, limit)}
}

// mostCopiesInEngine is the most copies that keep a set within the engine's limit on threads.
func (c curve) mostCopiesInEngine() int {
	last := c.last()
	scaledActors := last.workers / last.copies
	fixedThreads := last.threads - last.workers
	return (lab.MaxThreads - fixedThreads) / scaledActors
}

// gaps returns untried counts where the answer may hide, the likeliest first.
func (c curve) gaps() []int {
	counts := slices.Concat(c.belowKnee(), c.aboveKnee())
	// Everything is judged against the best, which may owe its place to one lucky sample.
	if best := c.best(); len(counts) > 0 && !best.wellSampled() {
		counts = append(counts, best.copies)
	}
	return counts
}

// belowKnee returns counts between the knee and the point before it.
func (c curve) belowKnee() []int {
	knee := c.knee()
	if knee == 0 {
		return nil
	}
	below, kneeCopies := c[knee-1], c[knee].copies
	resolution := max(1, kneeCopies/kneeResolution)
	if kneeCopies-below.copies <= resolution {
		return nil
	}
	// Even if each further copy added as much as those below, no fewer than this would come close to the best.
	bestRate := c.best().rate.PerSecond
	fewest := math.Ceil((1 - tolerance) * bestRate / below.rate.PerSecond * float64(below.copies))
	guess := int(min(max(fewest, float64(below.copies+resolution)), float64(kneeCopies-resolution)))

	maybeUnlucky := !below.wellSampled() && !c.scalesLinearly(below) && below.rate.PerSecond > unluckyShare*bestRate
	if maybeUnlucky {
		return []int{below.copies, guess}
	}
	return slices.Compact([]int{guess, (guess + kneeCopies) / 2})
}

// aboveKnee returns a count between the knee and the point after it, where a peak can stand between two doublings.
func (c curve) aboveKnee() []int {
	knee := c.knee()
	if knee == len(c)-1 {
		return nil
	}
	from, to := c[knee].copies, c[knee+1].copies
	if to-from <= max(1, from/peakResolution) {
		return nil
	}
	return []int{(from + to) / 2}
}

// contenders returns the counts on which the advice rests: the knee, its
// neighbour and the best. It returns none once they are all settled.
func (c curve) contenders() []int {
	knee := c.knee()
	neighbour := knee - 1
	if knee == 0 {
		neighbour = min(1, len(c)-1)
	}
	var counts []int
	allSettled := true
	for _, p := range []point{c[neighbour], c[knee], c.best()} {
		counts = append(counts, p.copies)
		allSettled = allSettled && c.settled(p)
	}
	if allSettled {
		return nil
	}
	slices.Sort(counts)
	return slices.Compact(counts)
}

// settled reports whether a point has been measured twice over, and its
// interval leaves no doubt on which side of the tolerance it lies.
func (c curve) settled(p point) bool {
	if p.rate.Samples < settledSamples {
		return false
	}
	best := c.best()
	surelyWorse := p.rate.Hi < (1-tolerance)*best.rate.Lo
	surelyClose := p.rate.Lo >= (1-tolerance)*best.rate.Hi
	return p.copies == best.copies || surelyWorse || surelyClose
}
