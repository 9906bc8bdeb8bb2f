package linear

import (
	"context"
	"time"
)

// A violation stands when races have shown it in enough separate runs, and twice
// as many tries with one call at a time have not. If concurrency were not the
// cause, each sighting would have had one chance in three of falling to a race.
const (
	enoughSightings = 12 // 1 in 500,000
	// After so many tries, only a type that varies once in tens of thousands
	// could have got through the controls, and each sighting is dear.
	manyTries       = 50_000
	rareSightings   = 8 // 1 in 6,500
	fewestSightings = 6 // 1 in 700, accepted only when time has run out
)

func (f *finding) stands() bool {
	return f.sightings >= enoughSightings || f.sightings >= rareSightings && f.tries >= manyTries
}

// pursue shrinks a finding and makes sure of it.
func (c *checker[T]) pursue(ctx context.Context, f *finding) *finding {
	if f.kind == stopped {
		return f
	}
	f = c.shrink(ctx, f, 0, c.allowance(ctx))
	if f.kind == violation && f.seed != c.Seed {
		f = c.lookForSmaller(ctx, f)
	}
	return c.settle(ctx, f, c.allowance(ctx)/8)
}

// settle makes sure of a finding, racing at first for so long, and then shrinks it with care.
func (c *checker[T]) settle(ctx context.Context, f *finding, first time.Duration) *finding {
	seed := f.seed
	switch f.kind {
	case violation, unconfirmed:
		f = c.confirm(ctx, f, first)
	case mismatch:
		f = c.confirmMismatch(ctx, f)
	}
	if f.kind == violation || f.kind == panicked {
		f = c.polish(ctx, f)
	}
	f.seed = seed
	return f
}

// allowance returns the time for one step of a pursuit. It leaves time in ctx for the next.
func (c *checker[T]) allowance(ctx context.Context) time.Duration {
	allowed := max(c.Duration, 2*time.Second)
	if deadline, ok := ctx.Deadline(); ok {
		allowed = min(allowed, time.Until(deadline)/3)
	}
	return allowed
}

// confirm returns the violation if it stands, and otherwise what it turned out
// to be. It races for a first span of time, and each sighting earns more.
func (c *checker[T]) confirm(ctx context.Context, f *finding, left time.Duration) *finding {
	earned := c.allowance(ctx) / 6
	s, other := c.study(ctx, f.calls, effort{time: c.allowance(ctx), stall: c.Stall})
	for s != nil && other == nil && !f.stands() && left > 0 {
		began := time.Now()
		got, again := c.race(ctx, s, effort{time: left, stall: c.Stall})
		left -= time.Since(began)
		f.tries += got.tries
		if again == nil || again.kind != violation {
			other = again
		} else if other = c.control(ctx, s, f.tries-f.matched); other == nil {
			f.sightings, f.matched = f.sightings+1, f.tries
			left += earned
		}
	}
	switch {
	case other != nil && other.kind != stopped:
		return other
	case f.sightings < fewestSightings:
		f.kind = unconfirmed
	default:
		f.kind = violation
	}
	return f
}

// control answers that many tries in two ways that have no concurrency: twice as
// many with the threads taking turns as they come, and as many in every order on one thread.
func (c *checker[T]) control(ctx context.Context, s *study, tries int64) *finding {
	const unhurried = time.Hour // it is the count that matters
	tries = max(tries, 1)
	_, f := c.race(ctx, s, effort{time: unhurried, stall: c.Stall, tries: 2 * tries, inTurn: true})
	if f != nil {
		if f.kind == violation {
			f.kind = unsteady
		}
		return f
	}
	results, f := c.replay(ctx, s.orders, int(tries)/len(s.orders)+1, effort{time: unhurried, stall: c.Stall})
	for i, t := range results {
		if was := s.results[i].returned; t.returned != was {
			return difference(unsteady, s.orders[i], t.returned, was)
		}
	}
	return f
}

// confirmMismatch makes sure that the type disagrees with its model every time, and in one way.
func (c *checker[T]) confirmMismatch(ctx context.Context, f *finding) *finding {
	bare := *c
	bare.Model = nil
	results, other := bare.replay(ctx, []scenario{f.calls}, 1000, effort{time: c.allowance(ctx), stall: c.Stall})
	if other != nil {
		return other
	}
	for _, t := range results {
		if was := unlines(f.seen); t.returned != was {
			return difference(unsteady, f.calls, t.returned, was)
		}
	}
	return f
}
