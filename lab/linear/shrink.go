package linear

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"
)

// Lengths of a finding.
const (
	smallest = 3 // the usual least: two calls that race, and one that sees it
	short    = 4 // not worth a long search for less
)

// mostHangs bounds the goroutines that shrinking leaves behind, perhaps spinning.
const mostHangs = 4

// A shrinker looks for a simpler scenario with the same kind of finding.
type shrinker[T any] struct {
	*checker[T]
	best     *finding
	end      time.Time
	patience int64 // tries for a candidate, if that is more than half a batch
	tried    map[string]bool
	hangs    int
}

// shrink gives each candidate so many tries, or with 0 a hasty few. That is
// enough for most bugs, and tends to make a rare one commoner.
func (c *checker[T]) shrink(ctx context.Context, f *finding, patience int64, limit time.Duration) *finding {
	s := &shrinker[T]{checker: c, best: f, patience: patience, end: time.Now().Add(limit), tried: map[string]bool{}}
	s.run(ctx)
	s.best.seed = f.seed
	return s.best
}

// polish shrinks a finding that stands. Most candidates fail and use all their
// tries, so they start with as many as one sighting has taken. A smaller scenario
// may show it less often, so each round doubles that while the best is long.
func (c *checker[T]) polish(ctx context.Context, f *finding) *finding {
	end := time.Now().Add(c.allowance(ctx))
	rarity := f.tries / int64(max(f.sightings, 1))
	if f.kind == panicked && len(f.calls) > smallest { // it needed no confirming, so its rate is unknown
		got, _ := (&shrinker[T]{checker: c, end: end}).probe(ctx, f.calls, math.MaxInt64)
		rarity = got.tries
	}
	patience := max(rarity, 512)
	for round := range 4 {
		n := len(f.calls)
		if n <= smallest || n <= short && round > 1 || round > 0 && patience<<round > 64*rarity {
			break
		}
		f = c.shrink(ctx, f, patience<<round, time.Until(end))
	}
	return f
}

func (s *shrinker[T]) over(ctx context.Context) bool {
	return s.best.kind == unsteady || s.hangs >= mostHangs || ctx.Err() != nil || time.Now().After(s.end)
}

func (s *shrinker[T]) probe(ctx context.Context, calls scenario, tries int64) (got haul, f *finding) {
	limit := effort{time: time.Until(s.end) / 8, stall: min(s.Stall, max(s.Stall/8, 250*time.Millisecond))}
	studied, f := s.study(ctx, calls, limit)
	if studied != nil && len(calls.racing()) > 0 {
		limit.tries = max(tries, studied.batch()/2)
		got, f = s.race(ctx, studied, limit)
	}
	if f != nil && f.kind == hung {
		s.hangs++
		if !strings.Contains(f.detail, "goroutine ") {
			return got, nil // no stack, so nothing is stuck: the machine was slow
		}
	}
	return got, f
}

func (s *shrinker[T]) run(ctx context.Context) {
	for last := (*finding)(nil); last != s.best; {
		last = s.best
		s.dropOtherKeys(ctx)
		s.isolate(ctx)
		s.drop(ctx, After, After)
		s.drop(ctx, 1, maxThreads)
		s.drop(ctx, Before, Before)
		if last == s.best && len(last.calls) > 4 {
			s.dropTwo(ctx)
			s.condense(ctx, After)
			s.condense(ctx, Before)
		}
	}
	s.renumber(ctx)
}

// try takes the candidate as the best so far, if it shows the finding.
func (s *shrinker[T]) try(ctx context.Context, calls scenario) bool {
	name := fmt.Sprint(calls.tidy())
	alone := len(s.best.calls.racing()) == 0
	if len(calls) == 0 || !alone && len(calls.threads()) < 2 || s.tried[name] || s.over(ctx) {
		return false
	}
	s.tried[name] = true
	_, f := s.probe(ctx, calls, s.patience)
	if f == nil || f.kind != s.best.kind && f.kind != unsteady {
		return false
	}
	s.best = f
	return true
}

func (s scenario) without(from, to int) scenario { return slices.Concat(s[:from], s[to:]) }

// dropOtherKeys removes at one stroke the calls on keys that the end of the
// scenario has nothing to do with, as most of a long prefix is.
func (s *shrinker[T]) dropOtherKeys(ctx context.Context) {
	calls := s.best.calls
	keys := map[int]bool{calls[len(calls)-1].key: true}
	for _, c := range calls.racing() {
		keys[c.key] = true
	}
	if kept := slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return !keys[c.key] }); len(kept) < len(calls) {
		s.try(ctx, kept)
	}
}

// isolate tries each pair of calls as the only two that race: first with the
// threads' other calls dropped, then with those moved before and after.
func (s *shrinker[T]) isolate(ctx context.Context) {
	calls := s.best.calls
	from, to := calls.span(1, maxThreads)
	if to-from <= 2 {
		return
	}
	for _, keep := range []bool{false, true} {
		for a := from; a < to; a++ {
			for b := a + 1; b < to; b++ {
				if calls[a].part != calls[b].part && s.try(ctx, calls.onlyRacing(a, b, keep)) {
					return
				}
			}
		}
	}
}

func (s scenario) onlyRacing(a, b int, keepOthers bool) scenario {
	var calls scenario
	for i, c := range s {
		switch {
		case i == a || i == b || !c.concurrent():
		case !keepOthers:
			continue
		case c.part == s[a].part && i > a || c.part == s[b].part && i > b:
			c.part = After
		default:
			c.part = Before
		}
		calls = append(calls, c)
	}
	return calls
}

// drop removes runs of calls from some parts, long runs first. After the whole,
// their lengths are powers of two, as the periods of things that wrap around mostly are.
func (s *shrinker[T]) drop(ctx context.Context, first, last int) {
	from, to := s.best.calls.span(first, last)
	for size := to - from; size > 0; size = 1 << bits.Len(uint(size-1)) / 2 {
		for at := from; at < to; {
			if !s.try(ctx, s.best.calls.without(at, min(at+size, to))) {
				at += size
			}
			_, to = s.best.calls.span(first, last)
		}
	}
}

// dropTwo removes calls that cancel out, such as a push and a pop.
func (s *shrinker[T]) dropTwo(ctx context.Context) {
	calls := s.best.calls
	if len(calls) > 10 {
		return
	}
	for b := range calls {
		for a := range b {
			if s.try(ctx, calls.without(b, b+1).without(a, a+1)) {
				return
			}
		}
	}
}

// condense replaces all the calls before, or after, with one that does their job.
func (s *shrinker[T]) condense(ctx context.Context, part int) {
	calls := s.best.calls
	from, to := calls.span(part, part)
	if to-from < 2 {
		return
	}
	for op := range s.Ops {
		for _, like := range calls.racing() {
			one := call{part: part, op: op, key: like.key, val: calls[from].val}
			if s.try(ctx, append(calls.without(from, to), one)) {
				return
			}
		}
	}
}

// renumber makes keys and values small, keeping their order.
func (s *shrinker[T]) renumber(ctx context.Context) {
	for _, field := range []func(*call) *int{
		func(c *call) *int { return &c.val },
		func(c *call) *int { return &c.key },
	} {
		calls := slices.Clone(s.best.calls)
		var used []int
		for i := range calls {
			used = append(used, *field(&calls[i]))
		}
		slices.Sort(used)
		used = slices.Compact(used)
		for i := range calls {
			*field(&calls[i]) = 1 + slices.Index(used, *field(&calls[i]))
		}
		if !slices.Equal(calls, s.best.calls) {
			s.try(ctx, calls)
		}
	}
}
