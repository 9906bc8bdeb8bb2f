package scaling

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/estimate"
)

// A Decision is a gate's answer.
type Decision string

// The decisions. Only Pass lets a change through.
const (
	Pass      Decision = "passed"
	Fail      Decision = "failed"
	Undecided Decision = "undecided"
)

// A Gate decides whether B is too much slower than A.
type Gate struct {
	Limit    float64  `json:"fail_over"` // 0.1 is 10%
	Decision Decision `json:"decision"`
	Reason   string   `json:"reason"`
}

// FailOver returns the comparison with its Gate.
//
// The gate fails if some set or actor is shown to be slower, and by the limit
// or more. It passes if there is no doubt about the runs, and every set and
// actor is shown to be within the limit, noise included. Otherwise it is undecided.
func (c Comparison) FailOver(limit float64) Comparison {
	var slowdowns []string
	var unproven setDoubts
	for _, set := range c.Sets {
		slowdowns = append(slowdowns, set.slowdowns(limit)...)
		if doubt := set.notShownWithin(limit); doubt != "" {
			unproven.add(doubt, set.Threads)
		}
	}
	doubts := slices.Concat(c.Doubts, unproven.texts())

	c.Gate = &Gate{Limit: limit}
	switch {
	case len(slowdowns) > 0 && !c.unfair:
		c.Gate.Decision = Fail
		c.Gate.Reason = fmt.Sprintf("B is slower by %s or more: %s", limitText(limit), strings.Join(slowdowns, ", "))
	case len(doubts) > 0:
		c.Gate.Decision = Undecided
		c.Gate.Reason = "cannot decide: " + strings.Join(doubts, "; ")
	case len(c.Sets) == 0:
		c.Gate.Decision = Pass
		c.Gate.Reason = "the workload is new, and it passed"
	default:
		c.Gate.Decision = Pass
		c.Gate.Reason = fmt.Sprintf("no set or actor is more than %s slower, even allowing for noise", limitText(limit))
	}
	return c
}

// LimitText spells the limit as --fail-over takes it: "10%".
func (g Gate) LimitText() string { return limitText(g.Limit) }

func limitText(limit float64) string { return fmt.Sprintf("%.4g%%", 100*limit) }

// slowdowns describes what fails the gate in a set: the whole, and any of its actors.
func (c Change) slowdowns(limit float64) []string {
	var list []string
	if c.slowerBy(limit) {
		list = append(list, display.Change(c.Change)+" "+atThreads(c.Threads))
	}
	for _, actor := range c.Actors {
		if actor.slowerBy(limit) {
			list = append(list, display.Change(actor.Change)+" for "+actor.Name+" "+atThreads(c.Threads))
		}
	}
	return list
}

// slowerBy reads P and not the verdict, which for a set also answers for its actors.
func (d Difference) slowerBy(limit float64) bool {
	return d.P <= significance && d.Change >= limit && d.evidence.objection(atLeast(limit)) == Nothing
}

// notShownWithin returns why a set does not pass the gate, or "" if it does.
func (c Change) notShownWithin(limit float64) string {
	if doubt := c.Difference.notShownWithin(limit); doubt != "" {
		return doubt
	}
	for _, actor := range c.Actors {
		if doubt := actor.notShownWithin(limit); doubt != "" {
			return "for " + actor.Name + ", " + doubt
		}
	}
	return ""
}

// notShownWithin returns why the change may be over the limit, or "" if it is shown not to be.
func (d Difference) notShownWithin(limit float64) string {
	if d.Noise == 0 {
		// A change can be shown with fewer samples than it takes to bound it, and then has no doubt of its own.
		return cmp.Or(d.Doubt, tooFewSamples)
	}
	within := d.atMost() <= limit
	switch {
	case within && d.evidence.objection(atMost(limit)) != Nothing:
		return d.disagreement(atMost(limit))
	case within:
		return ""
	case d.atLeast() > limit && d.evidence.objection(atLeast(limit)) != Nothing:
		return d.disagreement(atLeast(limit))
	}
	advice := d.adviceOnNoise()
	distance := math.Abs((1+d.Change)/(1+limit) - 1)
	if d.evidence == nil && distance < leastNoise {
		advice = "that is too near the limit for two stored runs to tell, so compare their scripts, which then run in turns"
	}
	return fmt.Sprintf("%s with noise of %s may be over %s (%s)", display.Change(d.Change), display.Margin(d.Noise), limitText(limit), advice)
}

// leastNoise is the noise between two runs whose samples are all equal. No longer run brings it lower.
var leastNoise = noise(Rate{Samples: estimate.FewestSamples}, Rate{Samples: estimate.FewestSamples})
