package engine

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/lab/results"
)

// A tuner chooses the schedule of each stress trial.
//
// It spends part of the time on schedules that it has not tried. The rest goes
// to whichever known schedule adds most to the sum of the logarithms of the
// outcomes' counts, so the rarer an outcome is, the more it is worth.
type tuner struct {
	space
	plan   *Plan
	states int // the most in a batch

	untried   []Schedule
	known     []*candidate
	current   *candidate
	favourite *candidate
	ramping   bool
	exploring bool
	outcomes  []sighting // by position in the set
	values    []float64  // scratch: what one more of each is worth
	found     bool       // an outcome that the plan asks about has showed
	limit     int        // cycles in a trial; it grows as they prove quick

	spent, explored, lastNews time.Duration
}

// A candidate is a schedule, and what it has yielded lately.
type candidate struct {
	Schedule
	ns, cycles float64
	counts     []float64
	score      float64
}

type sighting struct {
	count, weight float64
	apart         bool // it has showed with the threads spread over all workers
}

const (
	mostCandidates = 20
	mostSightings  = 512
	gradedWeight   = 40
	memory         = 4 * time.Millisecond // of each candidate: CPUs move apart and together as a run goes on
)

func newTuner(plan *Plan, p space, states int) *tuner {
	return &tuner{space: p, plan: plan, states: states, limit: 1, ramping: true, untried: p.stock()}
}

// next returns the schedule of the next trial, the size of its batches and their number.
func (t *tuner) next() (schedule *Schedule, states, batches int) {
	cycles := t.limit
	t.exploring = len(t.untried) > 0 || float64(t.explored) < t.curiosity()*float64(t.spent)
	switch {
	case t.ramping: // nothing is known of the actors' speed, and so short a trial says nothing of a schedule
		t.current = &candidate{Schedule: t.untried[0]}
	case t.exploring:
		t.current = t.admit(t.invent())
		if t.traits.Divisible {
			cycles = min(cycles, 128*t.current.Width, 4096)
		} else {
			cycles = min(cycles, 128*t.current.Stride, 512)
		}
	default:
		t.rank()
		t.current = slices.MaxFunc(t.known, byScore)
		t.favourite = t.current
		cycles = min(cycles, 2*int(t.current.cycles), int(float64(t.length())*t.current.cycles/t.current.ns))
	}
	states = min(t.states, 1<<(bits.Len(uint(max(cycles, 1)))-1))
	return &t.current.Schedule, states, max(1, cycles/states)
}

// length is how long a trial of a known schedule should take. Each meeting of a crowd is dear.
func (t *tuner) length() time.Duration {
	return breath + time.Duration(t.threads)*10*time.Microsecond
}

// curiosity is the part of the time that untried schedules should have.
func (t *tuner) curiosity() float64 {
	least := 0.4
	if t.found {
		least = 0.05
	}
	return max(least, min(0.8, float64(2*t.lastNews+5*time.Millisecond)/float64(t.spent)))
}

func (t *tuner) invent() Schedule {
	switch choice := t.random.IntN(8); {
	case len(t.untried) > 0:
		s := t.untried[0]
		t.untried = t.untried[1:]
		return s
	case choice == 0:
		return pick(t.space, t.stock()...)
	case choice < 5 && t.favourite != nil:
		return t.vary(t.favourite.Schedule)
	}
	return t.draw()
}

func (t *tuner) admit(s Schedule) *candidate {
	if len(t.known) < mostCandidates {
		t.known = append(t.known, &candidate{Schedule: s})
		return t.known[len(t.known)-1]
	}
	t.rank()
	worst := slices.MinFunc(t.known, byScore)
	*worst = candidate{Schedule: s, counts: worst.counts[:0]}
	return worst
}

func byScore(a, b *candidate) int { return cmp.Compare(a.score, b.score) }

func (t *tuner) rank() {
	t.values = t.values[:0]
	for _, o := range t.outcomes {
		t.values = append(t.values, o.weight/max(o.count, 1))
	}
	for _, c := range t.known {
		// Threads on one CPU can lose every update, but that measures no contention.
		// They get time only for outcomes that nothing else has shown.
		cramped := c.cramped()
		worth := 0.0
		if !cramped {
			worth = c.cycles * 1e-15 // with no outcomes, speed decides
		}
		for slot, n := range c.counts {
			if !cramped || !t.outcomes[slot].apart {
				worth += n * t.values[slot]
			}
		}
		c.score = worth / c.ns
	}
}

// timed takes the length of the trial that has just ended. Its outcomes follow.
func (t *tuner) timed(cycles int, took, stolen time.Duration) {
	if busy := took - stolen; busy > 4*t.length() {
		t.limit = max(rescale(cycles, busy, 4*t.length()), cycles/4) // a worker may just have lost its CPU
	} else {
		t.limit = min(max(t.limit, 4*cycles), 1<<20)
	}
	t.ramping = t.ramping && t.limit == 4*cycles && t.limit < 1024
	c, ns := t.current, float64(max(took, 1))
	if c.cycles > 0 {
		ns = min(ns, 3*float64(cycles)*c.ns/c.cycles)
	}
	t.spent += min(took, 4*t.length())
	if t.exploring {
		t.explored += min(took, 4*t.length())
	}
	if c.ns > float64(memory) {
		c.ns, c.cycles = c.ns/2, c.cycles/2
		for slot := range c.counts {
			c.counts[slot] /= 2
		}
	}
	c.ns, c.cycles = c.ns+ns, c.cycles+float64(cycles)
}

func (t *tuner) saw(slot int, o *results.Outcome, n int64) {
	if slot >= mostSightings {
		return
	}
	for len(t.outcomes) <= slot {
		t.outcomes = append(t.outcomes, sighting{})
	}
	c, seen := t.current, &t.outcomes[slot]
	if seen.weight == 0 {
		seen.weight, t.lastNews = 1, t.spent
		if o.Grade == results.Interesting || o.Grade == results.Forbidden || slices.Contains(t.plan.Expect, o.Key) {
			seen.weight, t.found = gradedWeight, true
		}
	}
	seen.count += float64(n)
	seen.apart = seen.apart || !c.cramped()
	for len(c.counts) <= slot {
		c.counts = append(c.counts, 0)
	}
	c.counts[slot] += float64(n)
}
