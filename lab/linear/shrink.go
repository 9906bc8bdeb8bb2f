package linear

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"
)

// Shrinking.
//
// The problem is that a scenario which shows a bug may have hundreds of calls, of
// which three or four matter.
//
// The shrinker is greedy, in the manner of delta debugging (Zeller and Hildebrandt,
// "Simplifying and isolating failure-inducing input", 2002). It makes a simpler
// candidate from the best scenario so far, tests it, and keeps it if it shows the
// same kind of finding. It stops when no simplification works.
//
// A race shows only by chance, so a test can wrongly reject a candidate, and more
// tries make that less likely. It cannot wrongly accept one. The invariant is that
// the best finding was really observed, with just those calls and results. Too few
// tries or too little time give a longer report, and never a wrong one.

const (
	// A finding of fewCalls is easy to read, and not worth a long search for less.
	fewCalls = 4

	// maxHangs bounds the goroutines that shrinking leaves behind, perhaps spinning.
	maxHangs = 4
)

// isMinimal reports whether a finding has no more calls than most bugs need: two
// that race, and one that sees the damage. A panic needs no call to see it.
func (f *finding) isMinimal() bool {
	if f.kind == panicked {
		return len(f.calls) <= 2
	}
	return len(f.calls) <= 3
}

// shrinkQuickly gives each candidate only half a batch of tries. That is enough
// for most bugs, and tends to make a rare one commoner.
func (c *checker[T]) shrinkQuickly(ctx context.Context, found *finding) *finding {
	return c.newShrinker(found, 0, c.scheduler.Now().Add(c.stepTime(ctx))).shrink(ctx)
}

// shrinkThoroughly shrinks a finding that is confirmed. Most candidates do not
// show it, and use all their tries, so they start with as many as one sighting has
// taken. A smaller scenario may show it less often, so each round doubles that.
func (c *checker[T]) shrinkThoroughly(ctx context.Context, found *finding) *finding {
	const (
		minTries = 512 // So few cost little more than starting the engine.
		rounds   = 4
		// A short finding gets only the cheaper rounds.
		roundsForFewCalls = 2
		// A candidate that shows it this much less often is a worse example anyway.
		maxRarer = 64
	)
	if found.isMinimal() {
		return found
	}
	deadline := c.scheduler.Now().Add(c.stepTime(ctx))
	triesPerSighting := found.tries / int64(max(found.sightings, 1))
	if found.kind == panicked {
		// A panic needs no confirming, so its rate has yet to be measured.
		stats, _ := c.newShrinker(found, math.MaxInt64, deadline).test(ctx, found.calls)
		triesPerSighting = stats.tries
	}
	if c.scheduler != nil {
		// Every replay of the finding shrinks it again, so it gets only one round.
		return c.newShrinker(found, 2*triesPerSighting, deadline).shrink(ctx)
	}

	tries := max(triesPerSighting, minTries)
	for round := 1; round <= rounds; round++ {
		found = c.newShrinker(found, tries, deadline).shrink(ctx)
		tries *= 2
		shortEnough := found.isMinimal() || (len(found.calls) <= fewCalls && round >= roundsForFewCalls)
		if shortEnough || tries > maxRarer*triesPerSighting {
			break
		}
	}
	return found
}

// A shrinker looks for a simpler scenario with the same kind of finding.
type shrinker[T any] struct {
	*checker[T]
	best           *finding
	candidateTries int64 // A candidate gets these, or half a batch if that is more.
	deadline       time.Time

	tested map[string]bool // the candidates so far, as text
	hangs  int
}

func (c *checker[T]) newShrinker(found *finding, candidateTries int64, deadline time.Time) *shrinker[T] {
	return &shrinker[T]{checker: c, best: found, candidateTries: candidateTries, deadline: deadline, tested: map[string]bool{}}
}

// shrink applies the simplifications, the boldest first, until none works.
func (s *shrinker[T]) shrink(ctx context.Context) *finding {
	for {
		previous := s.best
		s.dropOtherKeys(ctx)
		s.isolatePair(ctx)
		s.dropRuns(ctx, After, After)
		s.dropRuns(ctx, 1, maxThreads)
		s.dropRuns(ctx, Before, Before)
		// These make many candidates, so they are a last resort.
		if s.best == previous && len(s.best.calls) > fewCalls {
			s.dropTwoCalls(ctx)
			s.replaceWithOneCall(ctx, After)
			s.replaceWithOneCall(ctx, Before)
		}
		if s.best == previous {
			break
		}
	}
	s.renumber(ctx, func(c *call) *int { return &c.val })
	s.renumber(ctx, func(c *call) *int { return &c.key })
	return s.best
}

// mustStop reports whether no more candidates may be tested. With a type that is
// nondeterministic, no test means anything.
func (s *shrinker[T]) mustStop(ctx context.Context) bool {
	outOfTime := ctx.Err() != nil || s.scheduler.Now().After(s.deadline)
	return outOfTime || s.best.kind == nondeterministic || s.hangs >= maxHangs
}

// tryCandidate tests a candidate, and makes it the best if it shows the finding.
func (s *shrinker[T]) tryCandidate(ctx context.Context, calls scenario) (accepted bool) {
	calls = calls.normalized()
	lostItsRace := s.best.calls.hasThreads() && len(calls.threads()) < 2
	if len(calls) == 0 || lostItsRace {
		return false
	}
	text := fmt.Sprint(calls)
	if s.tested[text] || s.mustStop(ctx) {
		return false
	}
	s.tested[text] = true

	_, found := s.test(ctx, calls)
	if found == nil {
		return false
	}
	// Nondeterminism would explain the finding away, so it takes its place.
	if found.kind != s.best.kind && found.kind != nondeterministic {
		return false
	}
	found.seed = s.best.seed
	s.best = found
	return true
}

// test runs a candidate's orders, and then races it if it has threads.
func (s *shrinker[T]) test(ctx context.Context, calls scenario) (raceStats, *finding) {
	// One candidate may take only a small share of the time that is left. Its stall
	// limit is cut too, since every candidate that hangs costs all of it.
	const share = 8
	limit := limits{
		time:  s.deadline.Sub(s.scheduler.Now()) / share,
		stall: min(s.Stall, max(s.Stall/share, minSlowStep)),
	}
	var stats raceStats
	o, found := s.newOracle(ctx, calls, limit)
	if o != nil && calls.hasThreads() {
		limit.tries = max(s.candidateTries, s.batchTries(o)/2)
		stats, found = s.race(ctx, o, limit)
	}
	if found != nil && found.kind == hung {
		s.hangs++
		if !found.stuck { // The machine was only too slow for the shorter limit.
			return stats, nil
		}
	}
	return stats, found
}

// dropOtherKeys keeps only the calls on the keys of the threads and of the last
// call. That removes most of a long prefix in one test.
func (s *shrinker[T]) dropOtherKeys(ctx context.Context) {
	calls := s.best.calls
	wanted := map[int]bool{calls[len(calls)-1].key: true}
	for _, c := range calls.racingCalls() {
		wanted[c.key] = true
	}
	kept := slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return !wanted[c.key] })
	if len(kept) < len(calls) {
		s.tryCandidate(ctx, kept)
	}
}

// isolatePair tries each pair of calls as the only two that race: first with the
// threads' other calls dropped, and then with those moved before and after.
func (s *shrinker[T]) isolatePair(ctx context.Context) {
	calls := s.best.calls
	from, to := calls.span(1, maxThreads)
	if to-from <= 2 {
		return
	}
	for _, isolate := range []func(a, b int) scenario{calls.withOthersDropped, calls.withOthersMoved} {
		for a := from; a < to; a++ {
			for b := a + 1; b < to; b++ {
				if calls[a].part == calls[b].part {
					continue
				}
				accepted := s.tryCandidate(ctx, isolate(a, b))
				if accepted {
					return
				}
			}
		}
	}
}

// withOthersDropped returns a copy whose threads have only calls a and b.
func (s scenario) withOthersDropped(a, b int) scenario {
	return slices.Concat(s.part(Before), scenario{s[a], s[b]}, s.part(After))
}

// withOthersMoved returns a copy whose threads have only calls a and b. A call that
// followed one of those on its thread now comes after, and the rest come before.
func (s scenario) withOthersMoved(a, b int) scenario {
	moved := slices.Clone(s)
	for i, c := range s {
		if i == a || i == b || !c.onThread() {
			continue
		}
		followsA := c.part == s[a].part && i > a
		followsB := c.part == s[b].part && i > b
		if followsA || followsB {
			moved[i].part = After
		} else {
			moved[i].part = Before
		}
	}
	return moved
}

// dropRuns removes runs of calls from the parts first to last, long runs first.
// After the whole, their lengths are powers of two, as the periods of things that
// wrap around mostly are.
func (s *shrinker[T]) dropRuns(ctx context.Context, first, last int) {
	from, to := s.best.calls.span(first, last)
	for length := to - from; length > 0; length = powerOfTwoBelow(length) {
		for start := from; start < to; {
			candidate := s.best.calls.without(start, min(start+length, to))
			accepted := s.tryCandidate(ctx, candidate)
			if accepted {
				// The next run has moved up to start.
				_, to = s.best.calls.span(first, last)
			} else {
				start += length
			}
		}
	}
}

// powerOfTwoBelow returns the largest power of two that is less than n, or 0 if n is 1.
func powerOfTwoBelow(n int) int { return (1 << bits.Len(uint(n-1))) / 2 }

// dropTwoCalls removes calls that cancel out, such as a push and a pop.
func (s *shrinker[T]) dropTwoCalls(ctx context.Context) {
	const maxCalls = 10 // The candidates grow with its square: ten calls make 45.
	calls := s.best.calls
	if len(calls) > maxCalls {
		return
	}
	for b := range calls {
		for a := range b {
			accepted := s.tryCandidate(ctx, calls.without(b, b+1).without(a, a+1))
			if accepted {
				return
			}
		}
	}
}

// replaceWithOneCall replaces all the calls before, or all those after, with one
// that does their job. It tries each operation on each key of the threads.
func (s *shrinker[T]) replaceWithOneCall(ctx context.Context, part int) {
	calls := s.best.calls
	from, to := calls.span(part, part)
	if to-from < 2 {
		return
	}
	for op := range s.Ops {
		for _, racing := range calls.racingCalls() {
			replacement := call{part: part, op: op, key: racing.key, val: calls[from].val}
			accepted := s.tryCandidate(ctx, append(calls.without(from, to), replacement))
			if accepted {
				return
			}
		}
	}
}

// renumber replaces one argument of every call by its rank, so that the numbers
// are small and keep their order.
func (s *shrinker[T]) renumber(ctx context.Context, argument func(*call) *int) {
	calls := slices.Clone(s.best.calls)
	var used []int
	for i := range calls {
		used = append(used, *argument(&calls[i]))
	}
	slices.Sort(used)
	used = slices.Compact(used)
	for i := range calls {
		number := argument(&calls[i])
		*number = 1 + slices.Index(used, *number)
	}
	if !slices.Equal(calls, s.best.calls) {
		s.tryCandidate(ctx, calls)
	}
}
