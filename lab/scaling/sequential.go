package scaling

// This file bounds the centre of a series of values, in a way that stays valid
// however often it is asked while the series grows.
//
// An ordinary confidence interval does not: someone who looks after every value
// will sooner or later see it miss. The way out is testing by betting. To test
// the claim that the centre is at least c, a gambler starts with a wealth of 1,
// and before each value stakes a part of it on that value lying below c. If the
// claim is true and the noise is symmetric, no bet is in the gambler's favour.
// By Ville's inequality the chance that the wealth ever reaches W is then at most
// 1/W. So the wealth is evidence against the claim, and its inverse is a p-value
// at whatever moment the series is stopped.
//
// The noise in a pair of turns is symmetric because a coin decides which side goes
// first. Nothing else is assumed of it. A bet's gain and loss are capped, so a wild
// value, as when the CPUs move in the middle of a pair, costs one bet and no more.

import "math"

// No one way of betting suits both steady and noisy series. So the wealth is
// split evenly among all combinations of these, and the best one soon dominates.
var (
	// stakes are the parts of the wealth that a bet can win or lose.
	stakes = []float64{0.25, 0.5, 0.9}
	// reaches say how far from the claim a value must lie to win or lose the whole stake.
	reaches = []float64{0.02, 0.08, 0.3}
)

// mostWealth prevents an overflow. To give up wealth can only weaken the evidence.
const mostWealth = 1e100

// A series holds the logarithm of B's time over A's, for each of some pairs of turns.
type series []float64

// mostLogRatio is the largest value of a series, either way. It stands for a turn that finished no call.
const mostLogRatio = 50

// The directions in which a bet can be made.
const (
	above = 1.0
	below = -1.0
)

// evidence returns the evidence that the centre lies in a direction from c: the
// wealth of a gambler who has bet on each value lying there.
func (s series) evidence(direction, c float64) float64 {
	var total float64
	for _, stake := range stakes {
		for _, reach := range reaches {
			wealth := 1.0
			for _, value := range s {
				gain := max(-1, min(direction*(value-c)/reach, 1))
				wealth = min(wealth*(1+stake*gain), mostWealth)
			}
			total += wealth
		}
	}
	return total / float64(len(stakes)*len(reaches))
}

// margin returns how far in a direction from an estimate the true centre may lie. The chance
// that it is ever too small is at most risk. There is no margin for a short series.
func (s series) margin(direction, estimate, risk float64) (margin float64, known bool) {
	holds := func(margin float64) bool { return s.evidence(-direction, estimate+direction*margin) >= 1/risk }
	tooSmall, enough := 0.0, math.Log1p(mostNoise)
	if !holds(enough) {
		return 0, false
	}
	const precision = 0.0005 // finer than a table shows
	for enough-tooSmall > precision {
		middle := (tooSmall + enough) / 2
		if holds(middle) {
			enough = middle
		} else {
			tooSmall = middle
		}
	}
	return enough, true
}
