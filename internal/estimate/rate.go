// Package estimate says how fast a set ran, and how far that figure can be trusted.
//
// A set has one figure for its speed, Set.OpsPerSec: its calls divided by the
// time that they took. A pause lowers that figure by its full length, whereas a
// median would not show it at all. The set's samples never change the figure.
// They only say how uncertain it is.
//
// Calls over time, summed over samples of unequal length, is what sampling
// theory calls a ratio estimator. Its standard error comes from how far each
// sample's calls lie from what the overall rate predicts for that sample's
// length. So one long stall makes the figure very uncertain, as it should,
// while a pause that recurs in most samples does not.
//
// Users' tests compile this package through labtest, so it imports only the standard library.
package estimate

import (
	"cmp"
	"math"
	"slices"

	"github.com/contentionlab/contentionlab/lab/results"
)

// FewestSamples is how many samples a rate needs to have a confidence interval.
// Fewer may all agree by luck.
const FewestSamples = 6

// noisyMargin is the half-width of an interval past which a rate is noisy.
const noisyMargin = 0.10

// A Rate estimates the actor calls a second of a set, or of one of its actors.
type Rate struct {
	// PerSecond is the calls over all the time that they took.
	PerSecond float64 `json:"per_second"`
	// Lo and Hi bound PerSecond with 95% confidence. Both are 0 where there are too few samples.
	Lo float64 `json:"lo,omitempty"`
	Hi float64 `json:"hi,omitempty"`

	Samples int `json:"samples"`
	// Scatter is the standard deviation of one sample, as a fraction of the
	// rate. It is 0 where there are fewer than two.
	Scatter float64 `json:"scatter,omitempty"`
	// Median is the rate of the middle sample. It leaves pauses out, so no table or verdict uses it.
	Median float64 `json:"median"`
}

// RateOf returns the rate of a set.
func RateOf(set results.Set) Rate {
	return newRate(set.OpsPerSec, set.Samples, set.SampleNs)
}

// RateOfActors returns the rate of some of a throughput set's actors together.
//
// It comes from the actors' own samples. Their counts of calls would not do as
// well, because those include the end of each sample, in which only some actors
// still run. But for a stored set that has only counts, the actors get their
// share of the set's rate, and are taken to vary as the set does.
func RateOfActors(set results.Set, actors ...results.ActorCalls) Rate {
	lacksSamples := func(actor results.ActorCalls) bool {
		return len(actor.Samples) == 0 || len(actor.Samples) != len(set.Samples)
	}
	samples := make([]float64, len(set.Samples))
	if slices.ContainsFunc(actors, lacksSamples) {
		share := float64(TotalCalls(actors)) / float64(max(1, TotalCalls(ActorsOf(set))))
		for i, sample := range set.Samples {
			samples[i] = share * sample
		}
		return newRate(share*set.OpsPerSec, samples, set.SampleNs)
	}
	for _, actor := range actors {
		for i, sample := range actor.Samples {
			samples[i] += sample
		}
	}
	return newRate(0, samples, set.SampleNs)
}

// newRate puts an interval around a rate, from the rates and lengths of its
// samples. Without lengths, the samples count as equally long. If perSecond
// is 0, the rate is the samples' mean, weighted by their lengths.
func newRate(perSecond float64, samples, lengths []float64) Rate {
	weights := weightsOf(lengths, len(samples))
	var mean float64
	for i, sample := range samples {
		mean += weights[i] * sample
	}
	if mean <= 0 {
		return Rate{PerSecond: perSecond, Median: perSecond}
	}
	rate := Rate{PerSecond: cmp.Or(perSecond, mean), Samples: len(samples), Median: Median(samples)}
	if rate.Samples < 2 {
		return rate
	}

	n := float64(rate.Samples)
	var squares float64
	for i, sample := range samples {
		residual := n * weights[i] * (sample/mean - 1)
		squares += residual * residual
	}
	rate.Scatter = math.Sqrt(squares / (n - 1))
	if rate.Samples >= FewestSamples {
		margin := student975(n-1) * rate.StandardError()
		rate.Lo = rate.PerSecond * max(0, 1-margin)
		rate.Hi = rate.PerSecond * (1 + margin)
	}
	return rate
}

// weightsOf returns each of n samples' share of their total length.
func weightsOf(lengths []float64, n int) []float64 {
	var total float64
	for _, length := range lengths {
		total += length
	}
	if len(lengths) != n || total <= 0 {
		return slices.Repeat([]float64{1 / float64(n)}, n)
	}
	weights := make([]float64, n)
	for i, length := range lengths {
		weights[i] = length / total
	}
	return weights
}

// Median returns the middle one of some values, or the mean of the middle two.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// student975 returns the 97.5th percentile of Student's t distribution, by the
// first terms of its series in 1/degrees. From five degrees of freedom on, that
// is within 0.2% of the true value.
func student975(degrees float64) float64 {
	return 1.960 + 2.372/degrees + 2.823/(degrees*degrees) + 2.556/(degrees*degrees*degrees)
}

// StandardError returns the standard error of PerSecond, as a fraction of it.
func (r Rate) StandardError() float64 {
	return r.Scatter / math.Sqrt(float64(max(1, r.Samples)))
}

// Margin returns half the width of the interval as a fraction of the rate, if there is an interval.
func (r Rate) Margin() (fraction float64, known bool) {
	if r.Hi == 0 {
		return 0, false
	}
	return r.Hi/r.PerSecond - 1, true
}

// Noisy reports whether the samples disagree too much to trust the rate to 10%.
func (r Rate) Noisy() bool {
	margin, _ := r.Margin()
	return margin > noisyMargin
}

// CycleNs turns a set's rate of actor calls into the time of a cycle. No calls give 0.
func CycleNs(mode results.Mode, set results.Set, callsPerSecond float64) float64 {
	if callsPerSecond == 0 {
		return 0
	}
	return 1e9 * callsPerCycle(mode, set) / callsPerSecond
}

func callsPerCycle(mode results.Mode, set results.Set) float64 {
	if mode == results.Throughput {
		return 1
	}
	return float64(set.Threads)
}
