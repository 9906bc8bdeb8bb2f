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
		f = c.shrink(ctx, f, c.allowance(ctx))
	}
	switch f.kind {
	case violation:
		f = c.confirm(ctx, f, c.allowance(ctx))
	case mismatch:
		f = c.confirmMismatch(ctx, f)
	}
	f.seed = seed
	return f
}

// allowance returns when a step of a pursuit must end. It leaves time in ctx for the next.
func (c *checker[T]) allowance(ctx context.Context) time.Time {
	allowed := max(c.Duration, 2*time.Second)
	if deadline, ok := ctx.Deadline(); ok {
		allowed = min(allowed, time.Until(deadline)/2)
	}
	return time.Now().Add(allowed)
}

// confirm returns the violation if it stands, and otherwise what it turned out to be.
func (c *checker[T]) confirm(ctx context.Context, f *finding, end time.Time) *finding {
	limit := effort{time: time.Until(end), stall: c.Stall}
	s, other := c.study(ctx, f.calls, limit)
	sightings := 0
	for s != nil && other == nil && sightings < enoughSightings && time.Now().Before(end) {
		limit.time = time.Until(end) / fewestSightings
		got, again := c.race(ctx, s, limit)
		if again != nil && again.kind != violation {
			other = again
			break
		}
		var complete bool
		complete, other = c.control(ctx, s, got.tries, end)
		if again == nil && sightings == 0 {
			break // the search has better odds of finding a scenario that shows it more often
		}
		if again != nil && complete {
			sightings++
		}
	}
	switch {
	case other != nil && other.kind != stopped:
		return other
	case sightings < fewestSightings:
		f.kind = unconfirmed
	}
	return f
}

// control makes that many tries in each of two ways that have no concurrency:
// with the threads taking turns as they come, and in every order on one thread.
func (c *checker[T]) control(ctx context.Context, s *study, tries int64, end time.Time) (complete bool, f *finding) {
	tries = max(tries, 1)
	_, f = c.race(ctx, s, effort{time: time.Until(end), stall: c.Stall, tries: tries, inTurn: true})
	if f != nil {
		if f.kind == violation {
			f.kind = unsteady
		}
		return false, f
	}
	results, f := c.replay(ctx, s.orders, int(tries)/len(s.orders)+1, effort{time: time.Until(end), stall: c.Stall})
	for i, t := range results {
		if was := s.results[i].returned; t.returned != was {
			return false, difference(unsteady, s.orders[i], t.returned, was)
		}
	}
	return time.Now().Before(end), f
}

// confirmMismatch makes sure that the type disagrees with its model every time, and in one way.
func (c *checker[T]) confirmMismatch(ctx context.Context, f *finding) *finding {
	bare := *c
	bare.Model = nil
	results, other := bare.replay(ctx, []scenario{f.calls}, 1000, effort{time: time.Until(c.allowance(ctx)), stall: c.Stall})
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
