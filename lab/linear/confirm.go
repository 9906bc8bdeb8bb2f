package linear

import (
	"context"
	"time"
)

// Confirming.
//
// The problem is that a result which no order gave need not be a concurrency bug.
// The type may return something else once in thousands of calls, by chance or by
// the clock, and the oracle's few runs would not have seen that.
//
// So a violation is put to a controlled experiment. The scenario is raced until it
// shows again, which is a sighting. Then it gets twice as many tries as that took
// with one call at a time, which is the control. If a control ever shows a wrong
// result, the type is nondeterministic, and the check is inconclusive.
//
// Suppose that concurrency were not the cause. Then a wrong result would be as
// likely in any try, and only one in three would fall to a race rather than to a
// control. So n sightings with clean controls have a chance of 1 in 3^n.
//
// The invariant is that a sighting is counted only once every try up to it has been
// matched by controls.

const (
	// enoughSightings leaves a chance of 1 in 500,000.
	enoughSightings = 12

	// After manyTries, only a type that varies once in tens of thousands of tries
	// could have got through the controls, and each sighting takes long. Then
	// enoughRareSightings will do, which leaves 1 in 6,500.
	manyTries           = 50_000
	enoughRareSightings = 8

	// minSightings leaves 1 in 700. It is accepted only when time has run out.
	minSightings = 6

	// controlsPerTry is the two in "twice as many".
	controlsPerTry = 2

	// mismatchRuns is how often a disagreement with the model must repeat. Runs on
	// one thread are cheap, so there can be enough to expose rare variation.
	mismatchRuns = 1000
)

func (f *finding) hasEnoughSightings() bool {
	if f.tries >= manyTries {
		return f.sightings >= enoughRareSightings
	}
	return f.sightings >= enoughSightings
}

// confirmViolation returns the finding as a violation or as unconfirmed, or else
// another finding that it came upon. It races for raceTime, and each sighting
// earns more, so it soon gives up on a violation that does not come back.
func (c *checker[T]) confirmViolation(ctx context.Context, found *finding, raceTime time.Duration) *finding {
	other := c.collectSightings(ctx, found, raceTime)
	if other != nil && other.kind != interrupted {
		return other
	}
	if found.sightings >= minSightings {
		found.kind = violation
	} else {
		found.kind = unconfirmed
	}
	return found
}

// collectSightings adds to a violation's counts, until it has enough or the time
// has run out. It stops early to return any finding of another kind.
func (c *checker[T]) collectSightings(ctx context.Context, found *finding, raceTime time.Duration) *finding {
	timePerSighting := c.stepTime(ctx) / minSightings
	o, other := c.newOracle(ctx, found.calls, limits{time: c.stepTime(ctx), stall: c.Stall})
	if o == nil {
		return other
	}
	for !found.hasEnoughSightings() && raceTime > 0 {
		began := c.scheduler.Now()
		stats, again := c.race(ctx, o, limits{time: raceTime, stall: c.Stall})
		raceTime -= c.scheduler.Since(began)
		found.tries += stats.tries
		if again == nil {
			continue
		}
		if again.kind != violation {
			return again
		}
		other = c.runControls(ctx, o, found.tries-found.controlledTries)
		if other != nil {
			return other
		}
		found.controlledTries = found.tries
		found.sightings++
		raceTime += timePerSighting
	}
	return nil
}

// runControls matches that many tries in two ways that have no concurrency: with
// the threads taking turns as they come, and with every order on one thread.
func (c *checker[T]) runControls(ctx context.Context, o *oracle, tries int64) *finding {
	const noTimeLimit = time.Hour // It is the count that matters.
	tries = max(tries, 1)
	found := c.raceInTurns(ctx, o, limits{time: noTimeLimit, stall: c.Stall, tries: controlsPerTry * tries})
	if found != nil {
		if found.kind == violation {
			found.kind = nondeterministic
		}
		return found
	}

	runsPerOrder := int(tries)/len(o.orders) + 1
	transcripts, found := c.replay(ctx, o.orders, runsPerOrder, limits{time: noTimeLimit, stall: c.Stall})
	// replay has compared these runs with each other, but not with the oracle's.
	for i, t := range transcripts {
		if want := o.transcripts[i].results; t.results != want {
			return sequentialFinding(nondeterministic, o.orders[i], t.results, want)
		}
	}
	return found
}

// confirmMismatch makes sure that the type disagrees with its model every time,
// and in the same way. Otherwise it is nondeterministic.
func (c *checker[T]) confirmMismatch(ctx context.Context, found *finding) *finding {
	// With the model, the replay would stop at its first run.
	withoutModel := *c
	withoutModel.Model = nil
	limit := limits{time: c.stepTime(ctx), stall: c.Stall}
	transcripts, other := withoutModel.replay(ctx, []scenario{found.calls}, mismatchRuns, limit)
	if other != nil {
		return other
	}
	want := joinLines(found.seen)
	if len(transcripts) > 0 && transcripts[0].results != want {
		return sequentialFinding(nondeterministic, found.calls, transcripts[0].results, want)
	}
	return found
}
