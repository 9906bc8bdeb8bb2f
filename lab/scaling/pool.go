package scaling

import (
	"cmp"
	"slices"

	"github.com/contentionlab/contentionlab/lab"
)

// tolerance is the share of the best throughput that a smaller pool may give up.
const tolerance = 0.05

// A Pool is the advice that a throughput run supports.
type Pool struct {
	// Threads is the smallest count that is within 5% of the best throughput, or
	// not significantly below it. It is 0 if no set finished a call.
	Threads int
	Copies  int // of each actor, at Threads
	Rate    Rate

	BestThreads int // the count with the highest throughput
	BestRate    Rate

	// Rising reports that throughput still rose at the largest count tried, so a
	// larger pool may do better.
	Rising bool
	// Fit is nil unless the points support the Universal Scalability Law.
	Fit *Fit
}

// Close reports whether the recommended count is within 5% of the best. If not,
// it was chosen because the noise hides the difference.
func (p Pool) Close() bool { return p.Rate.near(p.BestRate) }

func (r Rate) near(best Rate) bool { return r.Median >= (1-tolerance)*best.Median }

// Recommend chooses a pool size from the sets of a throughput run.
func Recommend(sets []lab.Set) Pool {
	c := newCurve(sets)
	if len(c) == 0 || c[c.best()].rate.Median == 0 {
		return Pool{}
	}
	knee, best := c[c.knee()], c[c.best()]
	return Pool{
		Threads: knee.Threads, Copies: knee.Copies, Rate: knee.rate,
		BestThreads: best.Threads, BestRate: best.rate,
		// On a straight line the knee lies 5% short of the end.
		Rising: knee.Threads > c[0].Threads && float64(knee.Threads) >= (1-2*tolerance)*float64(c.last().Threads),
		Fit:    fit(c),
	}
}

// A curve is the measured sets, by rising thread count.
type curve []point

type point struct {
	lab.Set
	rate Rate
}

func newCurve(sets []lab.Set) curve {
	c := make(curve, len(sets))
	for i, set := range sets {
		c[i] = point{set, RateOf(set)}
	}
	slices.SortStableFunc(c, func(a, b point) int { return cmp.Compare(a.Copies, b.Copies) })
	return c
}

func (c curve) last() point { return c[len(c)-1] }

func (c curve) best() int {
	best := 0
	for i, p := range c {
		if p.rate.Median > c[best].rate.Median {
			best = i
		}
	}
	return best
}

func (c curve) knee() int {
	best := c[c.best()]
	return slices.IndexFunc(c, func(p point) bool { return p.rivals(best) })
}

// rivals reports whether p is as good as the best. Too few samples prove no
// difference, however large, so then only the medians count.
func (p point) rivals(best point) bool {
	if p.rate.near(best.rate) {
		return true
	}
	return p.rate.Median > 0 && testable(p.Set, best.Set) && pValue(p.Samples, best.Samples, 1) > alpha
}
