// Package scaling turns the timings of runs into decisions: how large a pool
// should be, and whether one run is slower than another.
//
// [PoolSize] measures a Go function. [Search] and [Recommend] do the same for
// any throughput workload, and [Compare] judges two stored runs.
//
// Timings are not normally distributed, so a rate is the median of a set's
// samples, and the test is Mann-Whitney's wherever there are enough of them.
package scaling

import (
	"math"
	"slices"

	"golang.org/x/perf/benchmath"

	"github.com/contentionlab/contentionlab/lab"
)

const (
	// alpha is the accepted chance of calling a difference real when it is not.
	alpha = 0.05
	// fewestSamples is the least that gives a median a 95% confidence interval.
	fewestSamples = 6
	// noisyMargin is the half-width of an interval past which a set is noisy.
	noisyMargin = 0.10
)

// A Rate estimates a set's actor calls a second.
type Rate struct {
	Median float64 `json:"median"`
	// Lo and Hi bound the median with 95% confidence. Both are 0 where there are too few samples.
	Lo      float64 `json:"lo,omitempty"`
	Hi      float64 `json:"hi,omitempty"`
	Samples int     `json:"samples"`
}

// RateOf summarises a set's samples. A set without any has its overall rate.
func RateOf(set lab.Set) Rate {
	if len(set.Samples) == 0 {
		return Rate{Median: set.OpsPerSec}
	}
	summary := benchmath.AssumeNothing.Summary(sample(set.Samples, 1), 1-alpha)
	rate := Rate{Median: summary.Center, Samples: len(set.Samples)}
	if !math.IsInf(summary.Lo, 0) && !math.IsInf(summary.Hi, 0) {
		rate.Lo, rate.Hi = summary.Lo, summary.Hi
	}
	return rate
}

// Margin returns the wider side of the interval as a fraction of the median, if there is one.
func (r Rate) Margin() (fraction float64, known bool) {
	if r.Hi == 0 || r.Median == 0 {
		return 0, false
	}
	return max(r.Hi/r.Median-1, 1-r.Lo/r.Median), true
}

// Noisy reports whether the samples disagree too much to trust the median to 10%.
func (r Rate) Noisy() bool {
	margin, _ := r.Margin()
	return margin > noisyMargin
}

// sample scales a copy of the values, which benchmath would sort in place.
func sample(values []float64, factor float64) *benchmath.Sample {
	scaled := slices.Clone(values)
	for i := range scaled {
		scaled[i] *= factor
	}
	return benchmath.NewSample(scaled, &benchmath.DefaultThresholds)
}

// pValue is the chance that samples as unlike as a, and b times factor, come from one distribution.
func pValue(a, b []float64, factor float64) float64 {
	return benchmath.AssumeNothing.Compare(sample(a, 1), sample(b, factor)).P
}

func testable(a, b lab.Set) bool {
	return min(len(a.Samples), len(b.Samples)) >= fewestSamples
}
