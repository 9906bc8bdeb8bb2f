package engine

import (
	"slices"
	"sync"
	"time"

	"github.com/contentionlab/contentionlab/lab/results"
)

// A set's length is cut into a warm-up and this many samples.
const samplesPerSet = 10

// A book holds what a run has found so far.
type book struct {
	grade func(string) results.Grade

	mu        sync.Mutex // guards the rest, and every ledger's set
	ledgers   []*ledger
	keys      map[string]bool // of all sets
	forbidden bool            // one of them is
}

// A ledger holds what one set has found so far.
type ledger struct {
	*book
	set   results.Set    // its outcomes are in the order in which they were collected
	slots map[string]int // positions in set.Outcomes
	calls int            // per cycle

	stretches     int // warm-up and samples that have ended
	markedCycles  int64
	markedElapsed time.Duration
}

func (b *book) open(set results.Set, calls int) *ledger {
	l := &ledger{book: b, set: set, slots: map[string]int{}, calls: calls}
	b.edit(func() { b.ledgers = append(b.ledgers, l) })
	return l
}

func (b *book) edit(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

var errTooManyOutcomes = results.Stop{Status: results.Errored, Message: "the run is past the limit of 65,536 distinct outcomes; make its outcome coarser"}

// post adds cycles and their outcomes. It tells seen, if not nil, each outcome's position and count.
func (l *ledger) post(cycles int64, elapsed time.Duration, tallies []Tally, seen func(slot int, o *results.Outcome, n int64)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.set.Cycles += cycles
	l.set.Elapsed = max(l.set.Elapsed, elapsed)
	for i := range tallies {
		tallies[i].collect(func(e *entry) {
			if e.slot == 0 {
				e.slot = l.slot(e) + 1
			}
			o := &l.set.Outcomes[e.slot-1]
			o.Count += e.count
			if seen != nil {
				seen(e.slot-1, o, e.count)
			}
		})
	}
	if len(l.keys) > MaxOutcomes {
		return errTooManyOutcomes
	}
	return nil
}

func (l *ledger) slot(e *entry) int {
	slot, ok := l.slots[e.key]
	if !ok {
		slot = len(l.set.Outcomes)
		l.slots[e.key], l.keys[e.key] = slot, true
		l.set.Outcomes = append(l.set.Outcomes, results.Outcome{Key: e.key, Grade: l.grade(e.key), FirstCycle: e.first})
	}
	o := &l.set.Outcomes[slot]
	o.FirstCycle = min(o.FirstCycle, e.first)
	l.forbidden = l.forbidden || o.Grade == results.Forbidden
	return slot
}

// remaining closes a sample if one is due, and returns how many more cycles the set may have.
func (l *ledger) remaining(plan *Plan) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	left, part := int64(1<<62), 0.0
	if plan.Cycles > 0 {
		left, part = plan.Cycles-l.set.Cycles, float64(l.set.Cycles)/float64(plan.Cycles)
	}
	if plan.Duration > 0 {
		part = max(part, float64(l.set.Elapsed)/float64(plan.Duration))
	}
	if due := int(part * (samplesPerSet + 1)); due > l.stretches && l.set.Elapsed > l.markedElapsed {
		if l.stretches > 0 {
			l.set.Samples = append(l.set.Samples, perSecond((l.set.Cycles-l.markedCycles)*int64(l.calls), l.set.Elapsed-l.markedElapsed))
		}
		l.stretches, l.markedCycles, l.markedElapsed = due, l.set.Cycles, l.set.Elapsed
	}
	if part >= 1 || plan.FailFast && l.forbidden {
		return 0
	}
	return left
}

func perSecond(n int64, d time.Duration) float64 {
	if d <= 0 {
		return 0
	}
	return float64(n) / d.Seconds()
}

// snapshot returns the set as it stands, sharing nothing that will change.
func (l *ledger) snapshot() results.Set {
	l.mu.Lock()
	set := l.set
	set.Outcomes = append([]results.Outcome{}, set.Outcomes...)
	set.Samples = slices.Clone(set.Samples)
	l.mu.Unlock()

	slices.SortFunc(set.Outcomes, func(a, b results.Outcome) int { return results.CompareKeys(a.Key, b.Key) })
	set.OpsPerSec = perSecond(set.Cycles*int64(l.calls), set.Elapsed)
	if set.Cycles > 0 {
		set.NsPerCycle = float64(set.Elapsed) / float64(set.Cycles)
	}
	return set
}

func (b *book) sets() []results.Set {
	var ledgers []*ledger
	b.edit(func() { ledgers = b.ledgers })
	sets := make([]results.Set, len(ledgers))
	for i, l := range ledgers {
		sets[i] = l.snapshot()
	}
	return sets
}
