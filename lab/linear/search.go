package linear

import (
	"context"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/control"
)

// The search takes seeds in sequence, and races each one's scenario briefly. Most
// bugs are in many scenarios, so trying many briefly finds them sooner than trying
// few for long. The first finding that can be confirmed ends the search.
//
// A scenario's share is a number of tries, and not a time, which a busy machine
// would use up with no tries made. The limits on time are only for slow types.

// A checker is one call of Check.
type checker[T any] struct {
	Spec[T]
	scheduler *control.Scheduler // nil except under `lab test`
	began     time.Time
	cpus      int
	traits    []traits // of each operation

	// These are the totals for the Report.
	scenarios  int64
	tries      [maxThreads + 1]int64 // by the number of threads
	overlapped int64
}

const (
	// A search that has seen fewer overlaps than this has shown next to nothing, and
	// cannot pass. It gets as long again, and at least minExtraTime, to wait out a
	// busy machine.
	minOverlaps  = 20
	minExtraTime = time.Second

	// A scenario's first batch of tries is about batchTime of work. The least keeps
	// a slow type's batch large enough to hit anything, and the most keeps a quick
	// type moving on to other scenarios.
	batchTime     = 2 * time.Millisecond
	minBatchTries = 256
	maxBatchTries = 4096

	// maxBatches is how many a scenario gets while each shows a new interleaving.
	maxBatches = 3

	// minSlowStep is the least time that a step on one thread is allowed, so that
	// a short Duration or Stall does not make a pause of the machine cut it short.
	minSlowStep = 250 * time.Millisecond
)

// timeIsUp reports whether the search has had its time.
func (c *checker[T]) timeIsUp() bool {
	limit := c.Duration
	if c.overlapped < minOverlaps && c.cpus > 1 {
		limit += max(c.Duration, minExtraTime)
	}
	return c.scheduler.Since(c.began) >= limit
}

// replayLimits are for the survey and for the orders of a scenario. Neither may
// take more than a quarter of the search.
func (c *checker[T]) replayLimits() limits {
	return limits{time: max(c.Duration/4, minSlowStep), stall: c.Stall}
}

// search returns the first finding that is confirmed, or else the likeliest one
// that could not be, or nil.
func (c *checker[T]) search(ctx context.Context, firstSeed uint64) *finding {
	traits, found := c.survey(ctx)
	c.traits = traits
	if found != nil {
		found.seed = firstSeed
		return c.investigate(ctx, found)
	}

	var suspect *finding // the unconfirmed violation with the most sightings
	var timeOnFirstSeed time.Duration
	nextSeed := firstSeed
	// The first seed is tried however short the time is.
	for nextSeed == firstSeed || !c.timeIsUp() {
		seed := nextSeed
		// A seed that the user gave is tried again until it has had a quarter of the time.
		repeatFirst := c.Seed != 0 && nextSeed != firstSeed && timeOnFirstSeed < c.scheduler.Since(c.began)/4
		if repeatFirst {
			seed = firstSeed
		} else {
			nextSeed++
		}
		began := c.scheduler.Now()
		found = c.trySeed(ctx, seed)
		if seed == firstSeed {
			timeOnFirstSeed += c.scheduler.Since(began)
		}
		if found == nil && c.scheduler != nil && !repeatFirst {
			found = c.trySeed(ctx, seed^unevenSeedBit)
		}
		if found == nil {
			continue
		}

		found = c.investigate(ctx, found)
		switch {
		case found.kind == unconfirmed:
			if suspect == nil || found.sightings >= suspect.sightings {
				suspect = found
			}
		case found.kind == interrupted && suspect != nil:
			return suspect
		default:
			return found
		}
	}
	if suspect == nil {
		return nil
	}
	// Nothing else is left to spend time on, so this attempt is longer than the first.
	return c.confirmAndShrink(ctx, suspect, c.stepTime(ctx)/2)
}

// trySeed races the scenario of a seed.
func (c *checker[T]) trySeed(ctx context.Context, seed uint64) *finding {
	found := c.tryScenario(ctx, generate(seed, c.traits, c.Keys, c.scheduler != nil))
	if found != nil {
		found.seed = seed
	}
	return found
}

// tryScenario races a scenario, and goes on while it shows new interleavings.
func (c *checker[T]) tryScenario(ctx context.Context, calls scenario) *finding {
	o, found := c.newOracle(ctx, calls, c.replayLimits())
	if o == nil {
		return found
	}
	c.scenarios++

	// However slow the type, a search gets through several scenarios.
	const minBatchTime = 10 * time.Millisecond
	batch := limits{tries: c.batchTries(o), time: max(c.Duration/16, minBatchTime), stall: c.Stall}
	switch {
	case c.scheduler != nil: // Its batches already suit the scenario.
	case len(calls.threads()) > c.cpus:
		batch.tries /= 4 // Threads that share a CPU seldom meet.
	case len(calls.racingCalls()) > 3:
		batch.tries /= 2 // There are far more such scenarios to get through.
	}
	for range maxBatches {
		stats, found := c.race(ctx, o, batch)
		if found != nil || !stats.newInterleaving || c.timeIsUp() {
			return found
		}
	}
	return nil
}

// batchTries returns how many tries a scenario gets at a time.
func (c *checker[T]) batchTries(o *oracle) int64 {
	if c.scheduler != nil {
		return controlledBatchTries(o.calls)
	}
	return min(max(int64(batchTime/o.tryTime), minBatchTries), maxBatchTries)
}

// investigate makes a new finding small, and makes sure of it.
//
// A quick shrink comes first, because a smaller scenario tends to show a violation
// more often, and so is cheaper to confirm. The thorough shrink comes last, so
// that no time goes to a violation that turns out to be chance.
func (c *checker[T]) investigate(ctx context.Context, found *finding) *finding {
	if found.kind == interrupted {
		return found
	}
	found = c.shrinkQuickly(ctx, found)
	// A user who replays a seed wants that seed's finding, and no other.
	// Under `lab test`, every replay of the finding would pay for that search again.
	if found.kind == violation && found.seed != c.Seed && c.scheduler == nil {
		found = c.preferSmaller(ctx, found)
	}
	// The attempt is short, since the search may yet find a commoner violation.
	return c.confirmAndShrink(ctx, found, c.stepTime(ctx)/8)
}

// confirmAndShrink makes sure of a finding, and then shrinks it thoroughly. A
// violation has raceTime in which to show again.
func (c *checker[T]) confirmAndShrink(ctx context.Context, found *finding, raceTime time.Duration) *finding {
	seed := found.seed
	switch found.kind {
	case violation, unconfirmed:
		found = c.confirmViolation(ctx, found, raceTime)
	case modelMismatch:
		found = c.confirmMismatch(ctx, found)
	case panicked, hung, nondeterministic, interrupted: // Seeing these once is proof.
	default:
		panic(found.kind.unknown())
	}
	if found.kind == violation || found.kind == panicked {
		found = c.shrinkThoroughly(ctx, found)
	}
	found.seed = seed
	return found
}

// stepTime returns the time for one step of an investigation, such as a shrink. A
// short search does not shorten it, but a deadline does: it takes at most a third
// of what is left, to leave time for the steps that follow.
func (c *checker[T]) stepTime(ctx context.Context) time.Duration {
	allowed := max(c.Duration, DefaultDuration)
	if deadline, ok := ctx.Deadline(); ok {
		allowed = min(allowed, time.Until(deadline)/3)
	}
	return allowed
}

// preferSmaller tries pairs, for a finding with fewer calls than a violation has.
// A type with one bug often has several, and shrinking cannot get from an obscure
// one to a plain one.
func (c *checker[T]) preferSmaller(ctx context.Context, best *finding) *finding {
	// The user already has a finding, and should not wait long for a nicer one.
	deadline := c.scheduler.Now().Add(min(c.Duration/4, time.Second))
	seed := best.seed
	for tried := 0; c.scheduler.Now().Before(deadline); tried++ {
		// A short finding is worth one round of pairs, and a long one all the time.
		roundIsOver := tried >= pairSeedsPerRound
		if best.isMinimal() || (len(best.calls) <= fewCalls && roundIsOver) {
			break
		}
		seed++
		for !isPairSeed(seed) {
			seed++
		}
		other := c.trySeed(ctx, seed)
		if other == nil || (other.kind == violation && len(other.calls) >= len(best.calls)) {
			continue
		}
		if other.kind == interrupted {
			break
		}
		best = c.shrinkQuickly(ctx, other)
		if best.kind != violation {
			break
		}
	}
	return best
}
