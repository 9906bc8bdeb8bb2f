package scaling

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
	survey = effort{share: 50, calls: 12} // eleven doublings take a fifth of the budget
	refine = effort{share: 25, calls: 22}
)

// longestShare bounds an effort, however slow the calls are.
const longestShare = 14

type search struct {
	budget time.Duration
	most   int
}

func (s search) next(c curve, spent time.Duration) ([]int, time.Duration) {
	counts, e := s.doublings(c), survey
	if len(counts) == 0 {
		counts, e = gaps(c), refine
	}
	if len(counts) == 0 {
		counts = contenders(c)
	}
	if len(counts) == 0 {
		return nil, 0
	}
	each := max(s.budget/e.share, min(e.calls*callTime(c[0]), s.budget/longestShare))
	// A tenth is kept for starting up, and for the calls in flight when a round ends.
	room := (s.budget*9/10 - spent) / time.Duration(len(counts))
	if room < max(each/2, 2*callTime(c.atLeast(slices.Max(counts)))) {
		return nil, 0
	}
	return counts, min(each, room)
}

// callTime is how long one thread takes over a call. If none finished, it is longer than the set.
func callTime(p point) time.Duration {
	if p.rate.Median == 0 {
		return p.Elapsed
	}
	return time.Duration(float64(p.Threads) / p.rate.Median * float64(time.Second))
}

// atLeast returns the smallest point with that many copies, or else the largest.
func (c curve) atLeast(copies int) point {
	if i := slices.IndexFunc(c, func(p point) bool { return p.Copies >= copies }); i >= 0 {
		return c[i]
	}
	return c.last()
}

// doublings returns larger counts, until two doublings in a row have gained nothing.
func (s search) doublings(c curve) []int {
	top, most := c.last().Copies, s.ceiling(c)
	if top >= most || c[c.best()].rate.Median > 0 && top >= max(4*c[c.knee()].Copies, 8) {
		return nil
	}
	if len(c) == 1 {
		return []int{2}
	}
	if c[c.knee()].Copies < top {
		return []int{min(2*top, most)}
	}
	return slices.Compact([]int{min(2*top, most), min(4*top, most)})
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

// gaps returns untried counts where the answer may hide: just below the knee,
// and above it, where a peak can stand between two doublings.
func gaps(c curve) []int {
	var counts []int
	knee := c.knee()
	if knee > 0 {
		lo, hi := c[knee-1].Copies, c[knee].Copies
		if hi-lo > max(1, hi/25) {
			counts = append(counts, lo+max(1, (hi-lo)/3), hi-max(1, (hi-lo)/3))
		}
	}
	if knee+1 < len(c) {
		lo, hi := c[knee].Copies, c[knee+1].Copies
		if hi-lo > max(1, lo/4) {
			counts = append(counts, (lo+hi)/2)
		}
	}
	// Everything is judged against the best, which may owe its place to one lucky sample.
	if best := c[c.best()]; len(counts) > 0 && best.rate.Samples < fewestSamples {
		counts = append(counts, best.Copies)
	}
	slices.Sort(counts)
	return slices.Compact(counts)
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
