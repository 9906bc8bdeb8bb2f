package linear

import (
	"context"
	"time"
)

// A violation stands when races have shown it in this many separate runs, and
// twice as many tries with one call at a time have not. If concurrency were not
// the cause, each sighting would have had one chance in three of falling to a race.
const (
	enoughSightings = 12 // 1 in 500,000
	fewestSightings = 6  // 1 in 700, accepted only when time has run out
)

// pursue shrinks a finding and makes sure of it.
func (c *checker[T]) pursue(ctx context.Context, f *finding) *finding {
	if f.kind == stopped {
		return f
	}
	seed := f.seed
	if f.kind != unsteady {
		f = c.shrink(ctx, f, time.Now().Add(c.allowance(ctx)))
	}
	switch f.kind {
	case violation:
		f = c.confirm(ctx, f)
	case mismatch:
		f = c.confirmMismatch(ctx, f)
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

// confirm returns the violation if it stands, and otherwise what it turned out to be.
func (c *checker[T]) confirm(ctx context.Context, f *finding) *finding {
	left := c.allowance(ctx) // for races; the controls come on top
	limit := effort{time: left / 4, stall: c.Stall}
	end := time.Now().Add(left)
	s, other := c.study(ctx, f.calls, limit)
	for s != nil && other == nil && f.sightings < enoughSightings && left > 0 {
		began := time.Now()
		got, again := c.race(ctx, s, limit)
		left -= time.Since(began)
		if again != nil && again.kind != violation {
			other = again
			break
		}
		if other = c.control(ctx, s, got.tries); other == nil && again != nil {
			f.sightings++
		}
		if f.sightings >= fewestSightings && time.Now().After(end) {
			break
		}
		if f.sightings == 0 && c.left() > 0 {
			break // the search may well find a scenario that shows it more often
		}
	}
	switch {
	case other != nil && other.kind != stopped:
		other.seed = f.seed
		return other
	case f.sightings < fewestSightings:
		f.kind = unconfirmed
	default:
		f.kind = violation
	}
	return f
}

// control makes that many tries in each of two ways that have no concurrency:
// with the threads taking turns as they come, and in every order on one thread.
func (c *checker[T]) control(ctx context.Context, s *study, tries int64) *finding {
	const unhurried = time.Hour // it is the count that matters
	tries = max(tries, 1)
	_, f := c.race(ctx, s, effort{time: unhurried, stall: c.Stall, tries: tries, inTurn: true})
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
