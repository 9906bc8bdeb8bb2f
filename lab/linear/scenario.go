package linear

import (
	"cmp"
	"slices"
)

// The parts of a scenario. Those between Before and After are its threads.
const (
	Before = 0              // calls made alone, before the threads start
	After  = maxThreads + 1 // calls made alone, when they have all finished
)

// Scenarios are small because every order of one must be run. Three threads of
// three calls already have 1,680 orders.
const (
	maxThreads        = 3
	maxCallsPerThread = 3 // except in the uneven scenarios of `lab test`
	maxRacingCalls    = maxThreads * maxCallsPerThread
)

// A call is one operation with its arguments, in some part of a scenario.
type call struct {
	part     int // Before, a thread from 1, or After
	op       int // an index in Spec.Ops
	key, val int
}

func (c call) onThread() bool { return c.part != Before && c.part != After }

// A scenario is a list of calls, sorted by part. An order has the same type: it is
// a scenario's calls with those of the threads interleaved.
type scenario []call

// span returns the indexes at which the calls of parts first to last begin and end.
func (s scenario) span(first, last int) (from, to int) {
	for _, c := range s {
		if c.part < first {
			from++
		}
		if c.part <= last {
			to++
		}
	}
	return from, to
}

// part returns the calls of one part. They share memory with s.
func (s scenario) part(part int) scenario {
	from, to := s.span(part, part)
	return s[from:to]
}

// racingCalls returns the calls of all the threads.
func (s scenario) racingCalls() scenario {
	from, to := s.span(1, maxThreads)
	return s[from:to]
}

func (s scenario) hasThreads() bool { return slices.ContainsFunc(s, call.onThread) }

// threads returns the calls of each thread that has any. They share memory with s.
func (s scenario) threads() []scenario {
	var threads []scenario
	for part := 1; part <= maxThreads; part++ {
		if calls := s.part(part); len(calls) > 0 {
			threads = append(threads, calls)
		}
	}
	return threads
}

// normalized returns a copy that is sorted by part, with its threads numbered from 1.
func (s scenario) normalized() scenario {
	s = slices.Clone(s)
	slices.SortStableFunc(s, func(a, b call) int { return cmp.Compare(a.part, b.part) })
	for n, thread := range s.threads() {
		for i := range thread {
			thread[i].part = n + 1
		}
	}
	return s
}

// sequential returns an order as a scenario of its own, with no threads.
func (s scenario) sequential() scenario {
	s = slices.Clone(s)
	for i := range s {
		s[i].part = Before
	}
	return s
}

// without returns a copy that lacks the calls s[from:to].
func (s scenario) without(from, to int) scenario { return slices.Concat(s[:from], s[to:]) }
