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

const (
	maxThreads = 3
	maxCalls   = 3 // on one thread
)

type call struct {
	part     int
	op       int // index in Spec.Ops
	key, val int
}

func (c call) concurrent() bool { return c.part != Before && c.part != After }

// A scenario is a list of calls, sorted by part. An order is the same list
// with the threads' calls interleaved.
type scenario []call

// span returns where the calls of parts first to last begin and end.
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

func (s scenario) part(part int) scenario {
	from, to := s.span(part, part)
	return s[from:to]
}

func (s scenario) racing() scenario {
	from, to := s.span(1, maxThreads)
	return s[from:to]
}

func (s scenario) threads() []scenario {
	var threads []scenario
	for part := 1; part <= maxThreads; part++ {
		if calls := s.part(part); len(calls) > 0 {
			threads = append(threads, calls)
		}
	}
	return threads
}

// tidy sorts the calls by part and numbers the threads from 1, in place.
func (s scenario) tidy() scenario {
	slices.SortStableFunc(s, func(a, b call) int { return cmp.Compare(a.part, b.part) })
	for n, thread := range s.threads() {
		for i := range thread {
			thread[i].part = n + 1
		}
	}
	return s
}

// alone returns an order as a scenario of its own, with no threads.
func (s scenario) alone() scenario {
	s = slices.Clone(s)
	for i := range s {
		s[i].part = Before
	}
	return s
}

// orders returns every interleaving of the threads, each between the calls before and after.
func (s scenario) orders() []scenario {
	var orders []scenario
	threads := s.threads()
	length := len(s) - len(s.part(After))
	var extend func(order scenario)
	extend = func(order scenario) {
		if len(order) == length {
			orders = append(orders, slices.Concat(order, s[length:]))
		}
		for i, rest := range threads {
			if len(rest) > 0 {
				threads[i] = rest[1:]
				extend(append(order, rest[0]))
				threads[i] = rest
			}
		}
	}
	extend(slices.Clone(s.part(Before)))
	return orders
}

// interleaved reports whether an order has a call between two of another thread.
func (s scenario) interleaved() bool {
	var begun [After + 1]bool
	for i, c := range s {
		if begun[c.part] && s[i-1].part != c.part {
			return true
		}
		begun[c.part] = true
	}
	return false
}
