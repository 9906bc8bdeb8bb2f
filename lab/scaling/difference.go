package scaling

// This file judges whether two rates differ, each measured in one run.
//
// There are three answers, because "not shown to differ" is not "shown to be
// close". Each of the two claims has its own test, and where neither is shown
// the verdict is unknown:
//
//   - That the change is small is shown as in an equivalence test (Schuirmann's
//     two one-sided tests): a 95% confidence bound on it must be within the limit.
//     More noise makes that harder, so noise can never pass a slowdown.
//   - That there is a change is shown by Welch's t-test. More noise makes that
//     harder too, so noise can never fail a repeat.
//
// The samples of one run share a clock speed, a memory layout and the machine's
// other load, so they understate how much two runs differ. Both tests therefore
// add a drift between runs to the error that the samples show. Where the
// system kept one run waiting for a CPU more than the other, they also allow
// for all that this may have cost it.

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/estimate"
)

const (
	// similarWithin is the largest change that is called similar.
	similarWithin = 0.10
	// boundConfidence is the confidence with which Noise bounds a change on either side.
	boundConfidence = 0.95
	// significance is the accepted chance of calling any set of a repeat slower or faster.
	significance = 0.01
	// fewestToDiffer is how many samples it takes to show a change. It is fewer
	// than it takes to show closeness, as long pauses leave a slow run with few.
	fewestToDiffer = 3

	// steadyDrift is the standard deviation that is assumed between runs, however
	// steady each is. It is an allowance and not a measurement: with it, a change
	// of under about 5% is never called real.
	steadyDrift = 0.015
	// scatterDrift is the part of its samples' scatter by which a whole run is
	// assumed to move, before a change is called real. Whatever disturbs some
	// samples of one run may disturb all of the next.
	scatterDrift = 0.5
)

// A Verdict judges a change in speed.
type Verdict string

// The verdicts. Each but Unknown has been shown.
const (
	Slower  Verdict = "slower"
	Faster  Verdict = "faster"
	Similar Verdict = "similar" // within 10% either way, noise included
	Unknown Verdict = "unknown"
)

// A Difference says how the speed of a set, or of one of its actors, changed from run A to run B.
type Difference struct {
	ANs    float64 `json:"a_ns_per_cycle"`
	BNs    float64 `json:"b_ns_per_cycle"`
	Change float64 `json:"change"` // in time per cycle: 0.1 is 10% slower
	// Noise is how far the true ratio of the times may be from the measured one:
	// up to 1+Noise times as high, or as low. It is 0 where that is not known.
	Noise float64 `json:"noise"`
	// P is the chance that a mere repeat would differ this much, multiplied by the
	// number of sets and actors that were tested.
	P       float64 `json:"p"`
	Verdict Verdict `json:"verdict"`
	Doubt   string  `json:"doubt,omitempty"` // why the verdict is unknown
	// Pairs is how many pairs of turns the figures come from. It is 0 for runs that did not take turns.
	Pairs int `json:"pairs,omitempty"`

	evidence *pairedEvidence // nil unless pairs of turns were judged
}

const (
	tooFewSamples = "too few samples (run for longer)"
	noCall        = "one of the runs finished no call"
)

// unjudged returns the difference between two times, with no verdict yet.
func unjudged(aNs, bNs float64) Difference {
	d := Difference{ANs: aNs, BNs: bNs, P: 1, Verdict: Unknown}
	if aNs > 0 && bNs > 0 {
		d.Change = bNs/aNs - 1
	}
	return d
}

// judge gives the verdict, from the rates behind the two times. Tests is how
// many differences the comparison judges: each is another chance of a false alarm.
// Load is the runs' loadRatio.
func (d *Difference) judge(a, b Rate, tests int, load float64) {
	if a.PerSecond == 0 || b.PerSecond == 0 {
		d.Doubt = noCall
		return
	}
	samples := min(a.Samples, b.Samples)
	if samples >= fewestToDiffer {
		d.P = min(1, pValue(a, nearest(b, load, a))*float64(tests))
	}
	if samples >= estimate.FewestSamples {
		d.Noise = (1+noise(a, b))*max(load, 1/load) - 1
	}
	switch {
	case d.P <= significance && d.Change > 0:
		d.Verdict = Slower
	case d.P <= significance:
		d.Verdict = Faster
	case samples < estimate.FewestSamples:
		d.Doubt = tooFewSamples
	case d.shownSimilar():
		d.Verdict = Similar
	default:
		d.Doubt = d.hiddenByNoise()
	}
}

// similarChanges are those by which neither side is more than similarWithin slower than the other.
var similarChanges = span{low: 1/(1+similarWithin) - 1, high: similarWithin}

func (d Difference) shownSimilar() bool {
	return d.atLeast() >= similarChanges.low && d.atMost() <= similarChanges.high
}

func (d Difference) hiddenByNoise() string {
	return fmt.Sprintf("noise of %s hides whether %s is real (%s)", display.Margin(d.Noise), display.Change(d.Change), d.adviceOnNoise())
}

func (d Difference) adviceOnNoise() string {
	if d.evidence != nil {
		return "allow more time with --duration, such as 30s, or run on a quieter machine"
	}
	return "run for longer, or on a quieter machine"
}

// nearest returns, of the rates that B may have had under A's load, the one nearest to A's.
func nearest(b Rate, load float64, a Rate) Rate {
	lowest := b.PerSecond * min(1, load)
	highest := b.PerSecond * max(1, load)
	b.PerSecond = min(max(a.PerSecond, lowest), highest)
	return b
}

// atMost and atLeast bound the true change, if Noise is known.
func (d Difference) atMost() float64 { return (1+d.Change)*(1+d.Noise) - 1 }

func (d Difference) atLeast() float64 {
	if d.evidence != nil {
		return (1+d.Change)/(1+d.evidence.noiseBelow) - 1
	}
	return (1+d.Change)/(1+d.Noise) - 1
}

// mostNoise keeps the noise of wild samples finite, which JSON needs.
const mostNoise = 1000

// noise returns the one-sided confidence bound on the ratio of two rates, less 1.
// Relative errors are errors of the logarithm, in which the ratio is a difference.
func noise(a, b Rate) float64 {
	distribution := welch(
		variance{square(a.StandardError()), a.Samples},
		variance{square(b.StandardError()), b.Samples},
		2*square(steadyDrift))
	return min(math.Expm1(distribution.Quantile(boundConfidence)), mostNoise)
}

// pValue returns the chance that two runs of one workload have rates this far apart.
func pValue(a, b Rate) float64 {
	sampled := func(r Rate) variance {
		relative := square(r.StandardError()) + square(scatterDrift*r.Scatter)
		return variance{square(r.PerSecond) * relative, r.Samples}
	}
	drift := square(steadyDrift*a.PerSecond) + square(steadyDrift*b.PerSecond)
	return 2 * welch(sampled(a), sampled(b), drift).Survival(math.Abs(a.PerSecond-b.PerSecond))
}

// A variance is one that was estimated from some samples.
type variance struct {
	value   float64
	samples int
}

// mostDegrees stands for infinitely many degrees of freedom, as when all samples
// are equal. Past it, Student's distribution is the normal one for our purposes.
const mostDegrees = 1000

// welch returns the distribution of the difference between two estimates, given
// their variances and a further one that is assumed and not estimated. Its
// degrees of freedom are those of the Welch–Satterthwaite equation.
func welch(a, b variance, assumed float64) distuv.StudentsT {
	total := a.value + b.value + assumed
	degrees := square(total) / (square(a.value)/float64(a.samples-1) + square(b.value)/float64(b.samples-1))
	return distuv.StudentsT{Sigma: math.Sqrt(total), Nu: min(degrees, mostDegrees)}
}

func square(x float64) float64 { return x * x }
