package linear

import (
	"context"
	"slices"
	"time"
)

// The search for orders.
//
// The problem is to decide whether the results of a race could have come from
// making the same calls one at a time. A checker in the style of Wing and Gong
// searches for such an order for each history that it is given, which would cost
// far more than the race.
//
// But a scenario is small, and is raced thousands of times. So every order of it
// is run once beforehand, and each distinct outcome is kept in a map. Judging a
// try is then one look-up. The idea of taking the type, on one thread, for its own
// specification is from Burckhardt, Dern, Musuvathi and Tan, "Line-Up: a complete
// and automatic linearizability checker" (PLDI 2010).
//
// The invariant is that an oracle has the outcome of every order, since a missing
// one would be a false alarm. If time runs out first, there is no oracle.
//
// An order keeps each thread's own sequence, but not the real time between
// threads: recording that would need synchronisation, which hides races. So what
// is checked is, strictly, sequential consistency.

// orders returns every interleaving of the threads, each between the calls before
// and after.
func (s scenario) orders() []scenario {
	after := s.part(After)
	remaining := s.threads() // each thread's calls that the order does not have yet
	var orders []scenario
	var extend func(order scenario)
	extend = func(order scenario) {
		if len(order)+len(after) == len(s) {
			orders = append(orders, slices.Concat(order, after))
			return
		}
		for thread, calls := range remaining {
			if len(calls) == 0 {
				continue
			}
			remaining[thread] = calls[1:]
			extend(append(order, calls[0]))
			remaining[thread] = calls
		}
	}
	extend(slices.Clone(s.part(Before)))
	return orders
}

// isInterleaved reports whether an order has a call between two of another thread.
func (s scenario) isInterleaved() bool {
	var begun [After + 1]bool
	for i, c := range s {
		if begun[c.part] && s[i-1].part != c.part {
			return true
		}
		begun[c.part] = true
	}
	return false
}

// An oracle is a scenario, with the outcomes that its orders allow. An outcome is
// the text of each thread's results in turn, and then of the calls after.
type oracle struct {
	calls       scenario
	orders      []scenario
	transcripts []transcript // one for each order

	outcomes []allowedOutcome
	index    map[string]int // from an outcome's text to its place in outcomes

	// tryTime estimates the time of one try. It is that of the quickest order,
	// because the others may have been interrupted.
	tryTime time.Duration
}

type allowedOutcome struct {
	text              string
	needsInterleaving bool // No order that runs each thread to its end gives it.
	seen              bool // A race has given it. This is kept only if needsInterleaving.
}

// newOracle runs every order of a scenario. It returns an oracle or a finding, or
// neither if the time runs out.
func (c *checker[T]) newOracle(ctx context.Context, calls scenario, limit limits) (*oracle, *finding) {
	orders := calls.orders()
	transcripts, found := c.replay(ctx, orders, runsToCompare, limit)
	if found != nil || len(transcripts) < len(orders) {
		return nil, found
	}
	o := &oracle{calls: calls, orders: orders, transcripts: transcripts, index: map[string]int{}}
	quickest := transcripts[0].took
	for i, t := range transcripts {
		o.allow(t.outcome, orders[i])
		quickest = min(quickest, t.took)
	}
	o.tryTime = max(quickest, time.Nanosecond) // A coarse clock may give 0.
	return o, nil
}

// allow records that an order gives an outcome.
func (o *oracle) allow(outcome string, order scenario) {
	i, known := o.index[outcome]
	if !known {
		i = len(o.outcomes)
		o.index[outcome] = i
		o.outcomes = append(o.outcomes, allowedOutcome{text: outcome, needsInterleaving: true})
	}
	if !order.isInterleaved() {
		o.outcomes[i].needsInterleaving = false
	}
}

// violation returns the finding for an outcome that the oracle does not allow.
func (o *oracle) violation(outcome string) *finding {
	// An outcome leaves out the calls before, which are the same in every order.
	before := lines(o.transcripts[0].results)[:len(o.calls.part(Before))]
	found := &finding{kind: violation, calls: o.calls, seen: slices.Concat(before, lines(outcome))}
	for _, allowed := range o.outcomes {
		found.allowed = append(found.allowed, slices.Concat(before, lines(allowed.text)))
	}
	found.trim()
	return found
}
