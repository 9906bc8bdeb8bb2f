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

	scenarios, tries, interleaved int64
}

func (c *checker[T]) left() time.Duration { return c.Duration - time.Since(c.began) }

// search returns the first finding that stands, or else one that could not be confirmed, or nil.
func (c *checker[T]) search(ctx context.Context, first uint64) *finding {
	var f, doubt *finding
	if c.traits, f = c.survey(ctx); f != nil {
		f.seed = first
		return c.pursue(ctx, f)
	}
	var onFirst time.Duration
	for next := first; c.left() > 0 || next == first; {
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
		if f.seed = seed; f.kind == violation && seed != c.Seed {
			f = c.lookForSmaller(ctx, f)
		}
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
		return c.confirm(ctx, doubt)
	}
	return nil
}

// lookForSmaller runs a round of the smallest scenarios. A type with one bug
// often has several, and shrinking cannot get from an obscure one to a plain one.
func (c *checker[T]) lookForSmaller(ctx context.Context, f *finding) *finding {
	const small = 3 // two calls that race, and one that sees it
	first, end := (f.seed/seedRound+1)*seedRound, time.Now().Add(c.Duration/4)
	for seed := first; seed < first+smallSeeds && len(f.calls) > small && time.Now().Before(end); seed++ {
		other := c.explore(ctx, generate(seed, c.traits, c.Keys))
		if other == nil || other.kind == violation && len(other.calls) >= len(f.calls) {
			continue
		}
		if other.seed = seed; other.kind == stopped {
			break
		}
		if f = other; f.kind != violation {
			break
		}
	}
	return f
}

// explore races one scenario, and goes on while it shows new interleavings.
func (c *checker[T]) explore(ctx context.Context, calls scenario) *finding {
	s, f := c.study(ctx, calls, effort{time: c.Duration / 4, stall: c.Stall})
	if s == nil {
		return f
	}
	c.scenarios++
	limit := effort{tries: s.batch(), time: c.Duration / 16, stall: c.Stall}
	if len(calls.threads()) > c.cpus {
		limit.tries /= 4 // threads that share a CPU seldom meet
	}
	for range 3 {
		got, f := c.race(ctx, s, limit)
		if f != nil || !got.fresh || c.left() <= 0 {
			return f
		}
	}
	return nil
}

// batch is how many tries a scenario gets at first: about a millisecond's worth.
// Most bugs are in many scenarios, so trying many briefly finds them sooner than
// trying few for long. It is a count and not a time, which a busy machine would eat.
func (s *study) batch() int64 { return min(max(int64(2*time.Millisecond/s.cost), 256), 4096) }
