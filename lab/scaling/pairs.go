package scaling

// This file judges whether two rates differ that were measured in turns (turns.go).
//
// Each pair of turns gives a ratio of B's time to A's, in which the machine's drift
// has cancelled. The change is that of the typical short pair, and sequential.go
// bounds it. That ignores the few pairs that the machine spoiled, but it would
// also ignore a rare pause that is the workload's own. So a verdict stands only
// if two figures that count every pause in full agree with it: the change over all
// short turns together, and the change in the long pairs.
//
// If there are enough long pairs to show that the short ones are wrong, the long
// pairs give the change instead.

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// pairedRisk is the accepted chance that the true change is beyond its Noise, on each side.
const pairedRisk = 0.025

const tooFewPairs = "too few pairs of turns"

// tookTurns reports whether two runs were timed in turns with each other.
func tookTurns(a, b runs.Run) bool {
	if a.Turns == nil || b.Turns == nil {
		return false
	}
	return a.Group == b.Group && a.Turns.Match == b.Turns.Match && a.Turns.Side != b.Turns.Side
}

// A turn is what one side of a pair measured, for a set or for one of its actors.
type turn struct {
	rate float64 // calls a second
	ns   float64 // its length
}

// A turnPair is a turn of A, and the turn of B beside it.
type turnPair struct{ a, b turn }

func (p turnPair) logRatio() float64 {
	if p.a.rate == p.b.rate {
		return 0
	}
	return max(-mostLogRatio, min(math.Log(p.a.rate/p.b.rate), mostLogRatio))
}

// pairTurns splits the samples of two sets, or of an actor in each, into short and long pairs.
func pairTurns(sets setPair, aRates, bRates []float64, longAt []int) (short, long []turnPair) {
	// A comparison that was cut short may have ended in the middle of a pair.
	for i := range min(len(aRates), len(bRates), len(sets.a.SampleNs), len(sets.b.SampleNs)) {
		pair := turnPair{a: turn{aRates[i], sets.a.SampleNs[i]}, b: turn{bRates[i], sets.b.SampleNs[i]}}
		if slices.Contains(longAt, i) {
			long = append(long, pair)
		} else {
			short = append(short, pair)
		}
	}
	return short, long
}

func seriesOf(pairs []turnPair) series {
	s := make(series, len(pairs))
	for i, pair := range pairs {
		s[i] = pair.logRatio()
	}
	return s
}

// typicalRates returns the geometric means of the rates in the middle half of the
// pairs, when those are ranked by their ratios. They are 0 if a side made no call there.
func typicalRates(pairs []turnPair) (a, b float64) {
	ranked := slices.SortedFunc(slices.Values(pairs), func(x, y turnPair) int { return cmp.Compare(x.logRatio(), y.logRatio()) })
	quarter := len(ranked) / 4
	middle := ranked[quarter : len(ranked)-quarter]
	var logA, logB float64
	for _, pair := range middle {
		logA += math.Log(pair.a.rate)
		logB += math.Log(pair.b.rate)
	}
	return math.Exp(logA / float64(len(middle))), math.Exp(logB / float64(len(middle)))
}

// changeInAll returns the change in time per call over all the pairs together.
func changeInAll(pairs []turnPair) float64 {
	var all turnPair
	for _, pair := range pairs {
		all.a = all.a.plus(pair.a)
		all.b = all.b.plus(pair.b)
	}
	return math.Expm1(all.logRatio())
}

func (t turn) plus(other turn) turn {
	ns := t.ns + other.ns
	return turn{rate: (t.rate*t.ns + other.rate*other.ns) / max(ns, 1), ns: ns}
}

// A pairedEvidence is what a Difference from turns rests on.
type pairedEvidence struct {
	ratios   series // those that give the change
	fromLong bool   // they are the long pairs'
	tests    int
	// noiseBelow is like Noise, for how far below the measured ratio the true one may lie.
	noiseBelow float64

	// These changes count every pause in full.
	inAll float64 // over all the pairs that give the change
	// inLong has the changes that the long pairs agree with. A false pass is worse than a false alarm, so
	// it takes their median to agree with a small change, but any one of them to agree with a large one.
	inLong span
}

// judgePairs returns the difference that some pairs of turns show. There must be a long one.
// cycleNs turns a rate into a time per cycle.
func judgePairs(short, long []turnPair, tests int, cycleNs func(rate float64) float64) Difference {
	pairs := short
	fromLong := len(short) == 0 || contradicts(seriesOf(long), short)
	if fromLong {
		pairs = long
	}
	a, b := typicalRates(pairs)
	d := unjudged(cycleNs(a), cycleNs(b))
	d.Pairs = len(pairs)
	if a == 0 || b == 0 {
		d.Doubt = noCall
		return d
	}
	d.evidence = &pairedEvidence{
		ratios: seriesOf(pairs), fromLong: fromLong && len(short) > 0, tests: tests,
		inAll: changeInAll(pairs), inLong: agreedBy(seriesOf(long)),
	}
	d.weighPairs()
	return d
}

// agreedBy returns the lowest that the median of the long pairs has been, and the highest of them.
// So a row that they have agreed with stays settled while more are taken for another.
func agreedBy(long series) span {
	lowest := long[0]
	for i := range long {
		lowest = min(lowest, estimate.Median(long[:i+1]))
	}
	return span{low: math.Expm1(lowest), high: math.Expm1(slices.Max(long))}
}

// contradicts reports whether the long pairs are shown to have another change than the short ones.
func contradicts(long series, short []turnPair) bool {
	a, b := typicalRates(short)
	typical := turnPair{a: turn{rate: a}, b: turn{rate: b}}.logRatio()
	return max(long.evidence(above, typical), long.evidence(below, typical)) >= 1/significance
}

// weighPairs gives a difference its noise, its p and its verdict.
func (d *Difference) weighPairs() {
	e := d.evidence
	up, knownAbove := e.ratios.margin(above, math.Log1p(d.Change), pairedRisk)
	down, knownBelow := e.ratios.margin(below, math.Log1p(d.Change), pairedRisk)
	if knownAbove && knownBelow {
		d.Noise = math.Expm1(up)
		e.noiseBelow = math.Expm1(down)
	}
	// Two texts of one workload lay out their heaps alike in every process, so a tiny change may not be the code's.
	evidence := max(e.ratios.evidence(above, steadyDrift), e.ratios.evidence(below, -steadyDrift))
	d.P = min(1, 2*float64(e.tests)/evidence)

	verdict, agreeing := d.claim()
	switch {
	case d.Noise == 0:
		d.Doubt = tooFewPairs
	case verdict == Unknown:
		d.Doubt = d.hiddenByNoise()
	case e.objection(agreeing) != Nothing:
		d.Doubt = d.disagreement(agreeing)
	default:
		d.Verdict = verdict
	}
}

// A span is the changes from low to high.
type span struct{ low, high float64 }

func atMost(limit float64) span  { return span{math.Inf(-1), limit} }
func atLeast(limit float64) span { return span{limit, math.Inf(1)} }

// claim returns the verdict that the typical pair supports, and the changes that agree with it.
func (d Difference) claim() (Verdict, span) {
	switch {
	case d.P <= significance && d.Change > 0:
		return Slower, atLeast(min(0, d.Change-similarWithin))
	case d.P <= significance:
		return Faster, atMost(max(0, d.Change+similarWithin))
	case d.shownSimilar():
		return Similar, similarChanges
	}
	return Unknown, span{}
}

// objection returns the kind of pair whose figure, with all pauses, lies outside the span, or Nothing.
func (e *pairedEvidence) objection(agreeing span) Need {
	switch {
	case e == nil:
		return Nothing
	case e.inLong.low > agreeing.high || e.inLong.high < agreeing.low:
		return LongPair
	case e.inAll > agreeing.high || e.inAll < agreeing.low:
		return e.more()
	}
	return Nothing
}

// more returns the kind of pair that gives the change.
func (e *pairedEvidence) more() Need {
	if e.fromLong {
		return LongPair
	}
	return ShortPair
}

// disagreement describes an objection.
func (d Difference) disagreement(agreeing span) string {
	e := d.evidence
	typical := "the typical pair of turns shows " + display.Change(d.Change)
	switch {
	case e.inLong.low > agreeing.high:
		return fmt.Sprintf("%s, but the long turns show %s, so B may pause or slow down as it runs", typical, display.Change(e.inLong.low))
	case e.inLong.high < agreeing.low:
		return fmt.Sprintf("%s, but the long turns show %s, so A may pause or slow down as it runs", typical, display.Change(e.inLong.high))
	}
	return fmt.Sprintf("%s, but all together show %s, so one side has had pauses", typical, display.Change(e.inAll))
}

// shownOver reports whether the change is shown to be over the limit, and not just measured to be.
func (e *pairedEvidence) shownOver(limit float64) bool {
	return e.ratios.evidence(above, math.Log1p(limit)) >= float64(e.tests)/significance
}

// crowdedFrom is the time spent waiting for a CPU, as a share of the time on one,
// from which a run's threads seldom ran at the same moment. Threads that wake each other
// reach 0.7 on a quiet machine. On two CPUs, one busy process beside two spinning threads
// gave 0.6 and hid a sixth of a slowdown from false sharing; two gave 1.5 and hid half.
const crowdedFrom = 1.25

// crowdingDoubt is not empty if the machine's other work kept the threads from running
// together. That is fair to both sides, but it hides whatever contention would cost.
func crowdingDoubt(a, b lab.Result) string {
	crowded := func(r lab.Result) bool { return r.MeanWaiting > crowdedFrom*r.MeanRunning }
	if !bothMetered(a, b) || bothMostlyAsleep(a, b) || !crowded(a) && !crowded(b) {
		return ""
	}
	return "other work on the machine kept the threads from running together, which hides what their contention costs (run on a quieter machine)"
}
