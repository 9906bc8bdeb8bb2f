package explore

// A schedule that was drawn at random has many switches that its fault does not need.
// Shrinking removes them by delta debugging (Zeller and Hildebrandt, TSE 2002): it tries
// the schedule without a stretch of its switches, and keeps the result if the fault stays.
//
// That can get stuck where switches only make up for each other. So the search is then
// repeated with the strategies that make few switches, and what they find is shrunk too.

import (
	"context"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// These bound the work of shrinking: its time, and the schedules and findings of its new search.
const (
	shrinkTime       = 10 * time.Second
	sparingSchedules = 5000
	sparingFindings  = 6
	longFindings     = 30 // while all are long, and so are not pruned
)

type shrinker struct {
	*search
	wanted   fault
	deadline time.Time
}

// shrink returns a token with as few switches as it can find, that gives the same fault.
func (s *search) shrink(ctx context.Context, found finding) (Token, error) {
	sh := shrinker{search: s, wanted: found.fault, deadline: time.Now().Add(shrinkTime)}
	if found.token.round != 0 {
		return sh.prune(ctx, found.token) // Another schedule would have other rounds before the faulty one.
	}
	// Pruning starts a process for each try, so with many switches a new search is the quicker way.
	best := found.token
	var err error
	if !best.isLong() {
		best, err = sh.prune(ctx, best)
	}
	next := int64(1)
	for searches := 0; searches < sparingFindings || best.isLong() && searches < longFindings; searches++ {
		// One preemption is the least that any but the simplest faults need.
		simple := best.length == 0 && len(best.switches) <= 2 && preemptions(best) <= 1
		if err != nil || simple || next >= sparingSchedules || sh.late() {
			break
		}
		var other Token
		var ok bool
		other, ok, next, err = sh.searchAgain(ctx, found.token, next)
		if ok && (best.isLong() || simpler(other, best)) {
			best = other
		}
	}
	if err == nil && best.isLong() {
		return sh.prune(ctx, best)
	}
	return best, err
}

// isLong reports whether a token has too many switches to write them down.
func (t Token) isLong() bool { return t.length != 0 || len(t.switches) > mostWrittenSwitches }

func (sh shrinker) late() bool { return time.Now().After(sh.deadline) }

// searchAgain runs sparing schedules from a number on, until one has a fault. If that is the
// wanted one and its switches are few, it returns its pruned token. It also returns the number to go on from.
func (sh shrinker) searchAgain(ctx context.Context, like Token, first int64) (token Token, ok bool, next int64, err error) {
	j := like.job()
	j.switches = nil
	j.plan.Replay, j.plan.Sparing = false, true
	j.plan.First, j.plan.Count = first, sparingSchedules-first
	if sh.alone {
		j.plan.Count = 1
	}
	j.plan.Length = sh.length
	j.plan.Budget = int64(max(min(time.Until(sh.deadline), time.Second), 1))
	j.plan.Usual, j.plan.Ignored = sh.leaks.without(like.leak).forPlan()
	result, err := sh.run(ctx, j)
	if err != nil || result.fault(like.leak).kind == "" {
		return Token{}, false, sparingSchedules, err
	}
	if result.Switches > mostWrittenSwitches {
		return Token{}, false, result.Number + 1, nil
	}

	token = like
	token.number, token.length = result.Number, 0
	token, ok, err = sh.try(ctx, token, result.switches)
	if ok {
		token, err = sh.prune(ctx, token)
	}
	return token, ok, result.Number + 1, err
}

// prune removes switches for as long as the fault stays.
func (sh shrinker) prune(ctx context.Context, best Token) (Token, error) {
	for size := len(best.switches); size > 0 && !sh.late(); {
		removed := false
		step := size
		if size == 2 {
			step = 1 // A switch and the one that undoes it can only go together, wherever they stand.
		}
		for end := len(best.switches); end > 0 && !sh.late(); end = min(end-step, len(best.switches)) {
			rest := slices.Concat(best.switches[:max(end-size, 0)], best.switches[end:])
			token, ok, err := sh.try(ctx, best, rest)
			if err != nil {
				return best, err
			}
			if ok {
				best, removed = token, true
			}
		}
		// Single switches are tried until none can go, since removing one may free another.
		if size > 1 || !removed {
			size = min((size+1)/2, size-1)
		}
	}
	return sh.putOff(ctx, best)
}

// putOff tries each preemption as a switch that waits until the goroutine blocks.
// Some are there only to choose who runs next.
func (sh shrinker) putOff(ctx context.Context, best Token) (Token, error) {
	for i := 0; i < len(best.switches) && !sh.late(); i++ {
		if !best.switches[i].Preempts || best.switches[i].To == 0 {
			continue
		}
		switches := slices.Clone(best.switches)
		switches[i].Preempts = false
		token, ok, err := sh.try(ctx, best, switches)
		if err != nil {
			return best, err
		}
		if ok {
			best = token
		}
	}
	return best, nil
}

// try runs a token with other switches, and reports whether it gives the wanted fault.
// The token that it returns has only the switches that were really made.
func (sh shrinker) try(ctx context.Context, token Token, switches []protocol.Switch) (Token, bool, error) {
	token.switches = switches
	result, err := sh.run(ctx, token.job())
	if err != nil || result.fault(token.leak) != sh.wanted || result.Rounds != token.round {
		return token, false, err
	}
	if len(result.switches) <= len(switches) {
		token.switches = result.switches
	}
	return token, true, nil
}

func preemptions(token Token) int {
	count := 0
	for _, s := range token.switches {
		if s.Preempts {
			count++
		}
	}
	return count
}

// simpler reports whether a has fewer preemptions than b, or as many and fewer other switches.
func simpler(a, b Token) bool {
	if preemptions(a) != preemptions(b) {
		return preemptions(a) < preemptions(b)
	}
	return len(a.switches) < len(b.switches)
}
