package scaling

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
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

// blindingNoise is the noise past which a slowdown that was not significant says nothing either way.
const blindingNoise = 0.5

// FailOver returns the comparison with its Gate. The gate fails if some set is
// significantly slower, and by at least the limit. Otherwise it passes only if
// every common set could be judged. A set cannot be if it looks that much slower,
// and only the allowance for noise keeps the slowdown from being significant.
func (c Comparison) FailOver(limit float64) Comparison {
	var slower, excused []string
	doubts := c.AllDoubts()
	for _, set := range c.Sets {
		text := fmt.Sprintf("%+.1f%% at threads = %d", 100*set.Change, set.Threads)
		switch {
		case set.Verdict == Unknown || set.Change < limit:
		case set.Verdict == Slower:
			slower = append(slower, text)
		case set.Noise > blindingNoise, set.apart && set.Change > 0:
			advice := "use a quieter machine"
			if set.Noise == leastDrift {
				advice = "any two runs may differ by that much, so give several of each to benchstat"
			}
			doubts = append(doubts, fmt.Sprintf("noise of ±%.0f%% hides whether %s is real (%s)", 100*set.Noise, text, advice))
		case set.Change > 0:
			excused = append(excused, text)
		}
	}
	gate := Gate{limit, Pass, fmt.Sprintf("no set is significantly slower by %.4g%% or more", 100*limit)}
	switch {
	case len(c.Doubts) == 0 && len(slower) > 0:
		gate.Decision, gate.Reason = Fail, fmt.Sprintf("B is slower by %.4g%% or more: %s", 100*limit, strings.Join(slower, ", "))
	case len(doubts) > 0:
		gate.Decision, gate.Reason = Undecided, "cannot decide: "+strings.Join(doubts, "; ")
	case len(excused) > 0:
		gate.Reason += "; the noise could account for " + strings.Join(excused, ", ")
	}
	c.Gate = &gate
	return c
}

// AllDoubts returns the doubts about the runs, then each doubt about their sets with the threads that it touches.
func (c Comparison) AllDoubts() []string {
	var order []string
	threads := map[string][]string{}
	for _, set := range c.Sets {
		if set.Doubt == "" {
			continue
		}
		if threads[set.Doubt] == nil {
			order = append(order, set.Doubt)
		}
		threads[set.Doubt] = append(threads[set.Doubt], strconv.Itoa(set.Threads))
	}
	doubts := slices.Clone(c.Doubts)
	for _, doubt := range order {
		doubts = append(doubts, fmt.Sprintf("at threads = %s, %s", strings.Join(threads[doubt], ","), doubt))
	}
	return doubts
}
