package linear

import (
	"context"
	"time"
)

// A checker is one call of Check.
type checker[T any] struct {
	Spec[T]
	began  time.Time
	cpus   int
	traits []traits

	scenarios, tries, overlapped int64
}

// over reports whether the search has had its time. On a machine so busy that
// the threads have hardly met it gets more, since a pass would show nothing.
func (c *checker[T]) over() bool {
	const fewOverlaps = 20
	limit := c.Duration
	if c.overlapped < fewOverlaps && c.cpus > 1 {
		limit += max(c.Duration, time.Second)
	}
	return time.Since(c.began) >= limit
}

// search returns the first finding that stands, or else one that could not be confirmed, or nil.
func (c *checker[T]) search(ctx context.Context, first uint64) *finding {
	var f, doubt *finding
	if c.traits, f = c.survey(ctx); f != nil {
		f.seed = first
		return c.pursue(ctx, f)
	}
	var onFirst time.Duration
	for next := first; !c.over() || next == first; {
		seed, began := next, time.Now()
		if c.Seed != 0 && next != first && 4*onFirst < began.Sub(c.began) {
			seed = first
		} else {
			next++
		}
		f = c.explore(ctx, generate(seed, c.traits, c.Keys))
		if seed == first {
			onFirst += time.Since(began)
		}
		if f == nil {
			continue
		}
		f.seed = seed
		switch f = c.pursue(ctx, f); {
		case f.kind == unconfirmed:
			if doubt == nil || f.sightings >= doubt.sightings {
				doubt = f
			}
		case f.kind == stopped && doubt != nil:
			return doubt
		default:
			return f
		}
	}
	if doubt != nil {
		return c.settle(ctx, doubt, c.allowance(ctx)/2)
	}
	return nil
}

// lookForSmaller runs a round of the smallest scenarios, and more while the
// finding is long. A type with one bug often has several, and shrinking cannot
// get from an obscure one to a plain one.
func (c *checker[T]) lookForSmaller(ctx context.Context, f *finding) *finding {
	seed, end := f.seed, time.Now().Add(min(c.Duration/4, time.Second))
	for n := 0; time.Now().Before(end) && (len(f.calls) > short || len(f.calls) > smallest && n < smallSeeds); n++ {
		for seed++; !isDuel(seed); {
			seed++
		}
		other := c.explore(ctx, generate(seed, c.traits, c.Keys))
		if other == nil || other.kind == violation && len(other.calls) >= len(f.calls) {
			continue
		}
		if other.seed = seed; other.kind == stopped {
			break
		}
		if f = c.shrink(ctx, other, 0, c.allowance(ctx)); f.kind != violation {
			break
		}
	}
	return f
}

// explore races one scenario, and goes on while it shows new interleavings.
func (c *checker[T]) explore(ctx context.Context, calls scenario) *finding {
	s, f := c.study(ctx, calls, effort{time: max(c.Duration/4, 250*time.Millisecond), stall: c.Stall})
	if s == nil {
		return f
	}
	c.scenarios++
	limit := effort{tries: s.batch(), time: max(c.Duration/16, 10*time.Millisecond), stall: c.Stall}
	switch {
	case len(calls.threads()) > c.cpus:
		limit.tries /= 4 // threads that share a CPU seldom meet
	case len(calls.racing()) > 3:
		limit.tries /= 2 // there are far more such scenarios to get through
	}
	for range 3 {
		got, f := c.race(ctx, s, limit)
		if f != nil || !got.fresh || c.over() {
			return f
		}
	}
	return nil
}

// batch is how many tries a scenario gets at first: about a millisecond's worth.
// Most bugs are in many scenarios, so trying many briefly finds them sooner than
// trying few for long. It is a count and not a time, which a busy machine would eat.
func (s *study) batch() int64 { return min(max(int64(2*time.Millisecond/s.cost), 256), 4096) }
