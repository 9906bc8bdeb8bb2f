package scaling

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab"
)

const (
	// tolerance is the share of the best throughput that a smaller pool may give up.
	tolerance = 0.05
	// noisyTolerance is the most that it may seem to give up where noise could account for that.
	noisyTolerance = 3 * tolerance
)

// A curve is throughput against the size of the pool: a point for each set, by rising size.
type curve []point

// A point is what a set says about the pool. The pool is the copies of the
// actors that are scaled. An actor with a fixed number of copies, such as a
// monitor, is no part of it, and its calls say nothing about its size.
type point struct {
	copies  int  // of each scaled actor
	threads int  // of the whole set
	workers int  // the threads of the pool
	rate    Rate // of the pool
	elapsed time.Duration
}

func newCurve(sets []lab.Set) curve {
	c := make(curve, len(sets))
	for i, set := range sets {
		c[i] = point{copies: set.Copies, threads: set.Threads, workers: set.Threads, rate: RateOf(set), elapsed: set.Elapsed}
		if scaled := scaledActors(set); len(scaled) < len(estimate.ActorsOf(set)) {
			c[i].workers = set.Copies * len(scaled)
			c[i].rate = estimate.RateOfActors(set, scaled...)
		}
	}
	slices.SortStableFunc(c, func(a, b point) int { return cmp.Compare(a.copies, b.copies) })
	return c
}

func scaledActors(set lab.Set) []lab.ActorCalls {
	return slices.DeleteFunc(slices.Clone(estimate.ActorsOf(set)), func(actor lab.ActorCalls) bool { return actor.Fixed })
}

func (c curve) last() point { return c[len(c)-1] }

// best returns the first point with the highest throughput.
func (c curve) best() point {
	return slices.MaxFunc(c, func(a, b point) int { return cmp.Compare(a.rate.PerSecond, b.rate.PerSecond) })
}

// knee returns the index of the first point that is as good as the best.
func (c curve) knee() int { return slices.IndexFunc(c, c.asGoodAsBest) }

// asGoodAsBest reports whether a point is within the tolerance of the best, or
// a little further below it but within two standard errors.
func (c curve) asGoodAsBest(p point) bool {
	best := c.best()
	if within(tolerance, p.rate, best.rate) {
		return true
	}
	gap := best.rate.PerSecond - p.rate.PerSecond
	return within(noisyTolerance, p.rate, best.rate) && gap <= 2*math.Hypot(c.standardError(p), c.standardError(best))
}

// within reports whether a rate gives up no more than a share of the best.
func within(share float64, rate, best Rate) bool { return rate.PerSecond >= (1-share)*best.PerSecond }

// standardError is in calls a second. A point with too few samples to show its
// own scatter is taken to scatter as the typical point does.
func (c curve) standardError(p point) float64 {
	rate := p.rate
	if !p.wellSampled() {
		rate.Scatter = c.typicalScatter()
	}
	return rate.PerSecond * rate.StandardError()
}

// typicalScatter is the median scatter of the points, or 0 if none has two samples.
func (c curve) typicalScatter() float64 {
	var scatters []float64
	for _, p := range c {
		if p.rate.Samples > 1 {
			scatters = append(scatters, p.rate.Scatter)
		}
	}
	if scatters == nil {
		return 0
	}
	slices.Sort(scatters)
	return stat.Quantile(0.5, stat.Empirical, scatters, nil)
}

// scalesLinearly reports whether a point's calls take hardly longer than those of the smallest pool.
func (c curve) scalesLinearly(p point) bool {
	return p.ratePerWorker() >= (1-2*tolerance)*c[0].ratePerWorker()
}

// atLeast returns the smallest point with that many copies, or else the largest.
func (c curve) atLeast(copies int) point {
	if i := slices.IndexFunc(c, func(p point) bool { return p.copies >= copies }); i >= 0 {
		return c[i]
	}
	return c.last()
}

func (p point) wellSampled() bool { return p.rate.Samples >= estimate.FewestSamples }

func (p point) ratePerWorker() float64 { return p.rate.PerSecond / float64(max(1, p.workers)) }

// callTime is how long a worker takes over one call. If none finished, it is at least as long as the set.
func (p point) callTime() time.Duration {
	if p.rate.PerSecond == 0 {
		return p.elapsed
	}
	return time.Duration(float64(time.Second) / p.ratePerWorker())
}
