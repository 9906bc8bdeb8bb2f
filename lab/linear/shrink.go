package linear

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// mostHangs bounds the goroutines that shrinking leaves behind, perhaps spinning.
const mostHangs = 4

// A shrinker looks for a simpler scenario with the same kind of finding.
type shrinker struct {
	best  *finding
	ops   int
	probe func(scenario) *finding
	over  func() bool
	tried map[string]bool
}

// shrink is hasty at first, which is enough for most bugs and tends to make a
// rare one commoner. Then it times the bug, and gives each candidate long enough to show it.
func (c *checker[T]) shrink(ctx context.Context, f *finding, end time.Time) *finding {
	patience, hangs := slice/2, 0
	s := &shrinker{best: f, ops: len(c.Ops)}
	s.over = func() bool {
		return s.best.kind == unsteady || hangs >= mostHangs || ctx.Err() != nil || time.Now().After(end)
	}
	probe := func(calls scenario, patience time.Duration) *finding {
		limit := effort{time: time.Until(end), stall: c.Stall / 8}
		studied, f := c.study(ctx, calls, limit)
		if studied != nil && len(calls.racing()) > 0 {
			limit.time = min(max(patience, studied.slice()/2), time.Until(end))
			_, f = c.race(ctx, studied, limit)
		}
		if f != nil && f.kind == hung {
			hangs++
		}
		return f
	}
	s.probe = func(calls scenario) *finding { return probe(calls, patience) }
	s.run()
	for len(s.best.calls.racing()) > 0 && len(s.best.calls) > 2 && s.best.kind != hung && !s.over() {
		const sightings = 4
		began := time.Now()
		for range sightings {
			if probe(s.best.calls, time.Until(end)/16) == nil {
				return s.best
			}
		}
		needed := min(5*time.Since(began)/sightings, time.Until(end)/16)
		if needed < 2*patience {
			break
		}
		patience = needed
		s.run()
	}
	return s.best
}

func (s *shrinker) run() {
	s.tried = map[string]bool{}
	for last := (*finding)(nil); last != s.best; {
		last = s.best
		s.isolate()
		s.drop(After, After)
		s.drop(1, maxThreads)
		s.drop(Before, Before)
		if last == s.best && len(last.calls) > 4 {
			s.dropTwo()
			s.condense(After)
			s.condense(Before)
		}
	}
	s.renumber()
}

// try takes the candidate as the best so far, if it shows the finding.
func (s *shrinker) try(calls scenario) bool {
	name := fmt.Sprint(calls.tidy())
	alone := len(s.best.calls.racing()) == 0
	if len(calls) == 0 || !alone && len(calls.threads()) < 2 || s.tried[name] || s.over() {
		return false
	}
	s.tried[name] = true
	f := s.probe(calls)
	if f == nil || f.kind != s.best.kind && f.kind != unsteady {
		return false
	}
	s.best = f
	return true
}

func (s scenario) without(from, to int) scenario { return slices.Concat(s[:from], s[to:]) }

// isolate tries each pair of calls as the only two that race: first with the
// threads' other calls dropped, then with those moved before and after.
func (s *shrinker) isolate() {
	calls := s.best.calls
	from, to := calls.span(1, maxThreads)
	if to-from <= 2 {
		return
	}
	for _, keep := range []bool{false, true} {
		for a := from; a < to; a++ {
			for b := a + 1; b < to; b++ {
				if calls[a].part != calls[b].part && s.try(calls.onlyRacing(a, b, keep)) {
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

// drop removes runs of calls from some parts, long runs first.
func (s *shrinker) drop(first, last int) {
	from, to := s.best.calls.span(first, last)
	for size := to - from; size > 0; size = (size + min(size-1, 1)) / 2 {
		for at := from; at < to; {
			if !s.try(s.best.calls.without(at, min(at+size, to))) {
				at += size
			}
			_, to = s.best.calls.span(first, last)
		}
	}
}

// dropTwo removes calls that cancel out, such as a push and a pop.
func (s *shrinker) dropTwo() {
	calls := s.best.calls
	if len(calls) > 10 {
		return
	}
	for b := range calls {
		for a := range b {
			if s.try(calls.without(b, b+1).without(a, a+1)) {
				return
			}
		}
	}
}

// condense replaces all the calls before, or after, with one that does their job.
func (s *shrinker) condense(part int) {
	calls := s.best.calls
	from, to := calls.span(part, part)
	if to-from < 2 {
		return
	}
	for op := range s.ops {
		for _, like := range calls.racing() {
			one := call{part: part, op: op, key: like.key, val: calls[from].val}
			if s.try(append(calls.without(from, to), one)) {
				return
			}
		}
	}
}

// renumber makes keys and values small, keeping their order.
func (s *shrinker) renumber() {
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
			s.try(calls)
		}
	}
}
