package engine

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/contentionlab/contentionlab/lab/results"
)

// samplesPerSet is how many samples a set is cut into, if it has the cycles for
// that. A confidence interval needs six.
const samplesPerSet = 10

// A runRecord holds what a run has found so far. Workers add to it while the
// watching goroutine takes snapshots.
type runRecord struct {
	grade func(key string) results.Grade

	mu           sync.Mutex // guards the fields below, and those of every setRecord
	sets         []*setRecord
	keys         map[string]bool // the outcomes of all sets
	hookKeys     map[string]bool // those of them that a hook has counted
	sawForbidden bool
}

// A setRecord holds what one set has found so far. One goroutine at a time
// writes to it, and that goroutine may read it without the mutex.
type setRecord struct {
	run           *runRecord
	callsPerCycle int

	set   results.Set    // its outcomes are in the order in which they were first seen
	slots map[string]int // by key, the positions in set.Outcomes

	// How much of the set its samples cover.
	sampledCycles  int64
	sampledElapsed time.Duration
	sampledTenths  int
}

func newRunRecord(plan *Plan) *runRecord {
	return &runRecord{grade: plan.Grader(), keys: map[string]bool{}, hookKeys: map[string]bool{}}
}

func (r *runRecord) addSet(set results.Set, callsPerCycle int) *setRecord {
	record := &setRecord{run: r, set: set, slots: map[string]int{}, callsPerCycle: callsPerCycle}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sets = append(r.sets, record)
	return record
}

func (r *runRecord) snapshot() []results.Set {
	r.mu.Lock()
	records := r.sets
	r.mu.Unlock()

	sets := make([]results.Set, len(records))
	for i, record := range records {
		sets[i] = record.snapshot()
	}
	return sets
}

// countedByHook reports whether a key came from a hook, and not only from cycles' outcomes.
func (r *runRecord) countedByHook(key string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.hookKeys[key]
}

// update changes the set under the mutex.
func (s *setRecord) update(change func(*results.Set)) {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	change(&s.set)
}

// addCycles counts more cycles, and moves the set's clock on to elapsed.
func (s *setRecord) addCycles(cycles int64, elapsed time.Duration) {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	s.count(cycles, elapsed)
}

func (s *setRecord) count(cycles int64, elapsed time.Duration) {
	s.set.Cycles += cycles
	s.set.Elapsed = max(s.set.Elapsed, elapsed)
}

// An outcomeObserver is told that the outcome at a position in the set has showed n more times.
type outcomeObserver func(slot int, outcome *results.Outcome, n int64)

var errTooManyOutcomes = results.Stop{
	Status:  results.Errored,
	Message: "the run is past the limit of 65,536 distinct outcomes; make its outcome coarser",
}

// addTallies is addCycles for cycles with outcomes, which it takes out of the
// tallies. A snapshot has both the cycles and their outcomes, or neither.
// observe may be nil.
func (s *setRecord) addTallies(cycles int64, elapsed time.Duration, tallies []Tally, observe outcomeObserver) error {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	s.count(cycles, elapsed)
	for i := range tallies {
		tallies[i].collect(func(e *entry) {
			if e.slot == noSlot {
				e.slot = s.slotOf(e)
			}
			if e.byHook {
				s.run.hookKeys[e.key] = true
			}
			outcome := &s.set.Outcomes[e.slot]
			outcome.Count += e.count
			if observe != nil {
				observe(e.slot, outcome, e.count)
			}
		})
	}
	if len(s.run.keys) > MaxOutcomes {
		return errTooManyOutcomes
	}
	return nil
}

// slotOf finds or makes the outcome of an entry that is collected for the first time.
func (s *setRecord) slotOf(e *entry) int {
	if slot, ok := s.slots[e.key]; ok {
		// Another worker's tally has it too, perhaps from a later cycle.
		outcome := &s.set.Outcomes[slot]
		outcome.FirstCycle = min(outcome.FirstCycle, e.firstCycle)
		return slot
	}
	grade := s.run.grade(e.key)
	if grade == results.Forbidden {
		s.run.sawForbidden = true
	}
	slot := len(s.set.Outcomes)
	s.set.Outcomes = append(s.set.Outcomes, results.Outcome{Key: e.key, Grade: grade, FirstCycle: e.firstCycle})
	s.slots[e.key] = slot
	s.run.keys[e.key] = true
	return slot
}

// cyclesLeft returns how many more cycles a lockstep or stress set may have. It
// also closes a sample, if the set has entered another tenth of its length.
func (s *setRecord) cyclesLeft(plan *Plan) int64 {
	left := int64(math.MaxInt64)
	fraction := 0.0
	if plan.Cycles > 0 {
		left = plan.Cycles - s.set.Cycles
		fraction = float64(s.set.Cycles) / float64(plan.Cycles)
	}
	duration := plan.Duration
	if plan.tooFewCycles(&s.set) {
		duration = max(duration, plan.MaxDuration)
	}
	if duration > 0 {
		fraction = max(fraction, float64(s.set.Elapsed)/float64(duration))
	}
	if tenths := int(fraction * samplesPerSet); tenths > s.sampledTenths {
		s.sampledTenths = tenths
		s.closeSample()
	}
	if fraction >= 1 || plan.FailFast && s.run.sawForbidden {
		return 0
	}
	return left
}

// closeSample makes a sample of all cycles and time since the last one. Samples
// leave no gaps, so their time-weighted mean is the set's OpsPerSec.
func (s *setRecord) closeSample() {
	s.update(func(set *results.Set) {
		length := set.Elapsed - s.sampledElapsed
		if length <= 0 {
			return
		}
		calls := (set.Cycles - s.sampledCycles) * int64(s.callsPerCycle)
		set.Samples = append(set.Samples, perSecond(calls, length))
		set.SampleNs = append(set.SampleNs, float64(length))
		s.sampledCycles = set.Cycles
		s.sampledElapsed = set.Elapsed
	})
}

// snapshot returns the set as it stands, sharing nothing that will change.
func (s *setRecord) snapshot() results.Set {
	s.run.mu.Lock()
	set := s.set
	set.Outcomes = append([]results.Outcome{}, set.Outcomes...) // never nil: its JSON is a list
	set.Samples = slices.Clone(set.Samples)
	set.SampleNs = slices.Clone(set.SampleNs)
	s.run.mu.Unlock()

	slices.SortFunc(set.Outcomes, func(a, b results.Outcome) int { return results.CompareKeys(a.Key, b.Key) })
	set.OpsPerSec = perSecond(set.Cycles*int64(s.callsPerCycle), set.Elapsed)
	if set.Cycles > 0 {
		set.NsPerCycle = float64(set.Elapsed) / float64(set.Cycles)
	}
	return set
}

func perSecond(n int64, d time.Duration) float64 {
	if d <= 0 {
		return 0
	}
	return float64(n) / d.Seconds()
}
