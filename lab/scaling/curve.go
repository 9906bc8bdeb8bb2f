package scaling

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/contentionlab/contentionlab/lab"
)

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
	return slices.IndexFunc(c, func(p point) bool { return c.rivals(p, best) })
}

// rivals reports whether p is as good as the best.
func (c curve) rivals(p, best point) bool {
	switch {
	case p.rate.near(best.rate):
		return true
	case slices.Max(append([]float64{p.rate.Median}, p.Samples...)) < (1-3*tolerance)*best.rate.Median:
		return false // no noise excuses a count that never came near
	case testable(p.Set, best.Set):
		// A few stalled samples of the best blunt the test, so p must also have come close once.
		return Rate{Median: slices.Max(p.Samples)}.near(best.rate) && pValue(p.Samples, best.Samples, 1) > alpha
	}
	// So few samples would pass any rank test, however far apart. Borrow the
	// noise of the other sets, and allow two standard errors.
	n, m := float64(max(1, p.rate.Samples)), float64(max(1, best.rate.Samples))
	return math.Log(best.rate.Median/p.rate.Median) <= 2*c.noise()*math.Sqrt(1/n+1/m)
}

// noise is the relative standard deviation of a typical set's samples, or 0 if none has two.
func (c curve) noise() float64 {
	var deviations []float64
	for _, p := range c {
		if len(p.Samples) > 1 && p.rate.Median > 0 {
			mean, deviation := stat.MeanStdDev(p.Samples, nil)
			deviations = append(deviations, deviation/mean)
		}
	}
	if deviations == nil {
		return 0
	}
	slices.Sort(deviations)
	return stat.Quantile(0.5, stat.Empirical, deviations, nil)
}
