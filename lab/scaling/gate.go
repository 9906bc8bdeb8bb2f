package scaling

import (
	"fmt"
	"slices"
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

// FailOver returns the comparison with its Gate. The gate fails if some set is
// significantly slower, and by at least the limit. Otherwise it passes only if
// every common set could be judged.
func (c Comparison) FailOver(limit float64) Comparison {
	var slower, hidden []string
	for _, set := range c.Sets {
		text := fmt.Sprintf("%+.1f%% at threads = %d", 100*set.Change, set.Threads)
		switch {
		case set.Verdict == Unknown:
		case set.Change >= limit && set.Verdict == Slower:
			slower = append(slower, text)
		case set.Change >= limit:
			hidden = append(hidden, text)
		}
	}
	doubts := c.AllDoubts()
	gate := Gate{limit, Pass, fmt.Sprintf("no set is significantly slower by %.4g%% or more", 100*limit)}
	switch {
	case len(c.Doubts) == 0 && len(slower) > 0:
		gate.Decision, gate.Reason = Fail, fmt.Sprintf("B is slower by %.4g%% or more: %s", 100*limit, strings.Join(slower, ", "))
	case len(doubts) > 0:
		gate.Decision, gate.Reason = Undecided, "cannot decide: "+strings.Join(doubts, "; ")
	case len(hidden) > 0 && limit > 0:
		gate.Reason += "; the noise could account for " + strings.Join(hidden, ", ")
	}
	c.Gate = &gate
	return c
}

// AllDoubts returns the doubts about the runs, then those about their sets, each once.
func (c Comparison) AllDoubts() []string {
	doubts := slices.Clone(c.Doubts)
	for _, set := range c.Sets {
		if set.Doubt != "" && !slices.Contains(doubts, set.Doubt) {
			doubts = append(doubts, set.Doubt)
		}
	}
	return doubts
}
