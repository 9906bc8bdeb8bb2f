package scaling

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/lab"
)

// The defaults of a search.
const (
	DefaultBudget = 20 * time.Second
	DefaultMost   = 1024 // copies of each actor
)

// Search returns a search for the knee of the throughput curve that takes no
// longer than the budget and tries no more than most copies of each actor. Zero
// means the default. It serves one run at a time.
//
// It doubles the count until throughput has stopped rising, narrows the gaps
// around the knee, and then measures the contenders again until they are told apart.
func Search(budget time.Duration, most int) lab.Search {
	s := search{budget: cmp.Or(budget, DefaultBudget), most: cmp.Or(most, DefaultMost)}
	var start time.Time
	return func(sofar []lab.Set) ([]int, time.Duration) {
		if len(sofar) == 0 {
			start = time.Now()
			return []int{1}, s.budget / survey.share
		}
		var measured time.Duration
		for _, set := range sofar {
			measured += set.Elapsed
		}
		return s.next(newCurve(sofar), max(measured, time.Since(start)))
	}
}

// An effort is the time that a round gives each count: a share of the budget,
// or more if that would not hold enough calls one after another.
type effort struct{ share, calls time.Duration }

var (
	survey = effort{share: 50} // eleven doublings take a fifth of the budget
	refine = effort{share: 25, calls: 22}
)

// longestShare bounds the time that an effort takes for more calls.
const longestShare = 20

type search struct {
	budget time.Duration
	most   int
}

// next returns the most pressing round that there is time for.
func (s search) next(c curve, spent time.Duration) ([]int, time.Duration) {
	// A tenth is kept for starting up, and for rounds that overrun.
	left := s.budget*9/10 - spent
	larger, beforeRefining := s.doubling(c), left
	if !c.linear(c.last()) {
		// Past the knee each doubling also doubles the queue, and so the time that it takes to measure.
		beforeRefining -= s.budget / 3
	}
	for _, round := range []struct {
		counts []int
		effort
		room time.Duration
	}{
		{unsteady(c), survey, left},
		{larger, survey, beforeRefining},
		{gaps(c), refine, left},
		{larger, survey, left},
		{contenders(c), refine, left},
	} {
		for counts := round.counts; len(counts) > 0; counts = counts[:len(counts)-1] {
			call, least := c.needs(counts)
			each := max(least, s.budget/round.share, min(round.calls*callTime(c[0]), s.budget/longestShare))
			// The calls in flight at the end of a count's time are waited for.
			if room := round.room/time.Duration(len(counts)) - call; room >= max(least, each/2) {
				return counts, min(each, room)
			}
		}
	}
	return nil, 0
}

// needs predicts the longest call at these counts, and the least time that
// gives each a sample: every thread must start a second call, after any warm-up.
func (c curve) needs(counts []int) (call, least time.Duration) {
	for _, copies := range counts {
		p := c.atLeast(copies)
		one, calls := callTime(p), 2.2
		switch {
		case copies == p.Copies:
			calls = 1.2
		case copies > p.Copies && c.linear(p):
			calls = 1 // the warm-up alone shows whether it still scales
		case copies > p.Copies:
			one = one * time.Duration(copies) / time.Duration(p.Copies)
		}
		call, least = max(call, one), max(least, time.Duration(calls*float64(one)))
	}
	return call, least
}

// callTime is how long one thread takes over a call. If none finished, it is longer than the set.
func callTime(p point) time.Duration {
	if p.rate.Median == 0 {
		return p.Elapsed
	}
	return time.Duration(float64(p.Threads) / p.rate.Median * float64(time.Second))
}

// linear reports whether p's calls take hardly longer than those of the smallest count.
func (c curve) linear(p point) bool {
	return p.rate.Median/float64(p.Threads) >= (1-2*tolerance)*c[0].rate.Median/float64(c[0].Threads)
}

// atLeast returns the smallest point with that many copies, or else the largest.
func (c curve) atLeast(copies int) point {
	if i := slices.IndexFunc(c, func(p point) bool { return p.Copies >= copies }); i >= 0 {
		return c[i]
	}
	return c.last()
}

// unsteady returns a count whose calls queued but gave no sample. Its overall
// rate is too low, by the time that the queue took to fill and to drain.
func unsteady(c curve) []int {
	for _, p := range c {
		if p.rate.Samples == 0 && p.rate.Median > 0 && !c.linear(p) {
			return []int{p.Copies}
		}
	}
	return nil
}

// doubling returns a larger count, until two doublings in a row have gained nothing.
func (s search) doubling(c curve) []int {
	top, most := c.last().Copies, s.ceiling(c)
	if top >= most || c[c.best()].rate.Median > 0 && top >= max(4*c[c.knee()].Copies, 8) {
		return nil
	}
	return []int{min(2*top, most)}
}

// ceiling is the most copies that keep a set within the engine's limit on threads.
func (s search) ceiling(c curve) int {
	first, last := c[0], c.last()
	if len(c) == 1 {
		return min(s.most, lab.MaxThreads/first.Threads)
	}
	perCopy := (last.Threads - first.Threads) / (last.Copies - first.Copies)
	if perCopy == 0 { // every actor has a fixed number of copies
		return last.Copies
	}
	return min(s.most, last.Copies+(lab.MaxThreads-last.Threads)/perCopy)
}

// gaps returns untried counts where the answer may hide, the likeliest first: just
// below the knee, and above it, where a peak can stand between two doublings.
func gaps(c curve) []int {
	var counts []int
	knee, best := c.knee(), c[c.best()]
	if knee > 0 {
		lo, hi := c[knee-1], c[knee].Copies
		if step := max(1, hi/25); hi-lo.Copies > step {
			// Even if every further copy added as much as those below, no fewer would come close to the best.
			fewest := math.Ceil((1 - tolerance) * best.rate.Median / lo.rate.Median * float64(lo.Copies))
			guess := int(min(max(fewest, float64(lo.Copies+step)), float64(hi-step)))
			counts = slices.Compact([]int{guess, (guess + hi) / 2})
			// If the count below is off the line but not far from the best, it may only have been unlucky.
			if lo.rate.Samples < fewestSamples && !c.linear(lo) && lo.rate.Median > best.rate.Median*2/3 {
				counts = []int{lo.Copies, guess}
			}
		}
	}
	if knee+1 < len(c) {
		lo, hi := c[knee].Copies, c[knee+1].Copies
		if hi-lo > max(1, lo/4) {
			counts = append(counts, (lo+hi)/2)
		}
	}
	// Everything is judged against the best, which may owe its place to one lucky sample.
	if len(counts) > 0 && best.rate.Samples < fewestSamples {
		counts = append(counts, best.Copies)
	}
	return counts
}

// contenders returns the counts on which the advice rests, unless they have all
// been measured twice over and their intervals leave no doubt.
func contenders(c curve) []int {
	knee, best := c.knee(), c[c.best()]
	points := []point{c[max(0, knee-1)], c[knee], best}
	if knee == 0 && len(c) > 1 {
		points = append(points, c[1])
	}
	var counts []int
	settled := true
	for _, p := range points {
		counts = append(counts, p.Copies)
		sure := p.Copies == best.Copies || p.rate.Hi < (1-tolerance)*best.rate.Lo || p.rate.Lo >= (1-tolerance)*best.rate.Hi
		settled = settled && sure && p.rate.Samples >= 3*fewestSamples
	}
	if settled {
		return nil
	}
	slices.Sort(counts)
	return slices.Compact(counts)
}
