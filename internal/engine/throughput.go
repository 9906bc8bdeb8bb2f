package engine

// Throughput mode lets threads call their actors freely on one state.
//
// A set is measured in about ten samples, and the sets of a run take turns, so
// that a change in the machine's load touches them all alike. In each sample the
// threads start together, call until its time or its share of the cycles is used
// up (sample.go), and then finish the calls that they are in (drain.go). Its rate
// is worked out from what each thread did (rate.go).
//
// The invariant is that no call is in flight between two samples. So the next
// set, and every hook, finds a state that only whole calls have touched.

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/lab/results"
)

// A throughputSet measures one set, a sample at a time.
type throughputSet struct {
	run    *run
	record *setRecord
	setup  Setup
	runner ThroughputRunner

	// In a set of so many cycles, threads claim their calls before they make them.
	// quota is the number of claims at which the present sample ends.
	claimed atomic.Int64
	quota   int64

	// The rest sums up the samples so far. It changes only between samples.
	calls        []int64     // by thread, those that succeeded
	actorSamples [][]float64 // by actor, its rate in each sample
	failed       int64
	firstError   error
	latencies    []float64
	slowestCall  time.Duration
	// minSample is how long a sample must be for its rate to mean something.
	minSample time.Duration
}

const (
	// minCallsPerSample is how many calls each thread should make in a sample.
	// Its first and last calls do not meet the contention of the steady state.
	minCallsPerSample = 5
	// minSamplePerDrain bounds how much the drains can add to a set's duration: a
	// sample is at least this many times as long as the last drain.
	minSamplePerDrain = 2
)

// runThroughputSets measures the plan's sets, or those that its Search chooses.
func (r *run) runThroughputSets() error {
	var sets []*throughputSet
	copies, duration := r.plan.Threads, r.plan.Duration
	if r.plan.Search != nil {
		copies, duration = r.search()
	}
	for len(copies) > 0 {
		var round []*measurement
		for _, n := range copies {
			index := slices.IndexFunc(sets, func(s *throughputSet) bool { return s.record.set.Copies == n })
			if index < 0 || r.plan.Search == nil {
				set, err := r.newThroughputSet(n)
				if err != nil {
					return err
				}
				index = len(sets)
				sets = append(sets, set)
			}
			round = append(round, newMeasurement(sets[index], duration))
		}
		if err := measureInTurns(round); err != nil {
			return err
		}
		if r.plan.Search == nil {
			break
		}
		copies, duration = r.search()
	}
	if len(sets) == 0 {
		return results.Stop{Status: results.Errored, Message: "the search chose no thread count"}
	}
	for _, set := range sets {
		if err := r.callEndOfSet(set.record); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) search() (copies []int, each time.Duration) {
	copies, each = r.plan.Search(r.snapshot(false).Sets)
	// A duration of 0 would mean no limit.
	return copies, max(each, time.Millisecond)
}

func (r *run) newThroughputSet(copies int) (*throughputSet, error) {
	// The counts of a Search are not known when the plan is normalized.
	if err := r.plan.validateCopies(copies); err != nil {
		return nil, results.Stop{Status: results.Errored, Message: err.Message}
	}
	record, setup, err := r.openSet(copies)
	if err != nil {
		return nil, err
	}
	runner, err := r.subject.Throughput(setup)
	if err != nil {
		return nil, err
	}
	return &throughputSet{
		run:          r,
		record:       record,
		setup:        setup,
		runner:       runner,
		calls:        make([]int64, len(setup.Actors)),
		actorSamples: make([][]float64, len(r.plan.Actors)),
	}, nil
}

// A measurement gives a set some more time, in several samples. A Search may
// measure one set more than once.
type measurement struct {
	set         *throughputSet
	until       time.Duration // the set's Elapsed at which it ends, or 0 if only Cycles ends it
	samplesLeft int
}

func newMeasurement(set *throughputSet, duration time.Duration) *measurement {
	m := &measurement{set: set, samplesLeft: samplesPerSet}
	if duration > 0 {
		m.until = set.record.set.Elapsed + duration
	}
	return m
}

// measureInTurns takes one sample of each set in turn, until all have had their length.
func measureInTurns(round []*measurement) error {
	for len(round) > 0 {
		for _, m := range round {
			if err := m.takeSample(); err != nil {
				return err
			}
		}
		round = slices.DeleteFunc(round, (*measurement).done)
	}
	return nil
}

func (m *measurement) done() bool {
	cycles := m.set.run.plan.Cycles
	outOfCycles := cycles > 0 && m.set.claimed.Load() >= cycles
	outOfTime := m.until > 0 && m.set.record.set.Elapsed >= m.until
	return outOfCycles || outOfTime
}

// takeSample gives the next sample an equal share of the time and the cycles
// that are left. Slow calls get fewer, longer samples.
func (m *measurement) takeSample() error {
	set := m.set
	timeLeft := m.until - set.record.set.Elapsed
	cyclesLeft := set.run.plan.Cycles - set.claimed.Load()

	samples := int64(m.samplesLeft)
	if timeLeft > 0 && set.minSample > 0 {
		samples = min(samples, int64(timeLeft/set.minSample))
	}
	if cyclesLeft > 0 {
		samples = min(samples, cyclesLeft/int64(minCallsPerSample*len(set.calls)))
	}
	samples = max(samples, 1)
	m.samplesLeft--

	length := time.Duration(math.MaxInt64)
	if timeLeft > 0 {
		length = (timeLeft + time.Duration(samples-1)) / time.Duration(samples) // rounded up
	}
	if cyclesLeft > 0 {
		set.quota = set.claimed.Load() + cyclesLeft/samples
	}
	set.runSample(length)
	if err := context.Cause(set.run.ctx); err != nil {
		return err
	}
	return set.run.checkBetweenCycles()
}

// runSample returns when no call is in flight, or the run has been abandoned.
func (t *throughputSet) runSample(length time.Duration) {
	s := newSample(t, length)
	t.run.active.Store(&activeSet{setup: t.setup, runner: t.runner, sample: s})
	s.start()
	s.awaitEnd()
	if s.drain() {
		t.run.active.Store(nil)
	}
	t.addSample(s)
}

// addSample adds a sample's figures to the set.
func (t *throughputSet) addSample(s *sample) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true

	var made int64
	for thread := range s.threads {
		log := &s.threads[thread]
		t.calls[thread] += log.done + log.extraDone
		t.failed += log.failed + log.extraFailed
		t.latencies = append(t.latencies, log.latencies...)
		made += log.done + log.failed
	}
	if t.firstError == nil {
		t.firstError = s.firstError
	}
	t.slowestCall = max(t.slowestCall, s.slowestCall)

	actorRates, elapsed := s.rates()
	meanCall := elapsed * time.Duration(len(s.threads)) / time.Duration(max(made, 1))
	drainTime := time.Since(s.started) - elapsed
	t.minSample = max(minCallsPerSample*meanCall, minSamplePerDrain*drainTime)
	for actor, rate := range actorRates {
		t.actorSamples[actor] = append(t.actorSamples[actor], rate)
	}

	calls := t.describeCalls()
	t.record.update(func(set *results.Set) {
		set.Elapsed = s.elapsedBefore + elapsed
		set.Calls = calls
	})
	t.record.closeSample()
}

func (t *throughputSet) describeCalls() *results.Calls {
	calls := &results.Calls{Errors: t.failed}
	if t.firstError != nil {
		calls.FirstError = t.firstError.Error()
	}
	for index, actor := range t.run.plan.Actors {
		described := results.ActorCalls{Name: actor.Name, Fixed: actor.Copies != 0, Fewest: math.MaxInt64}
		if len(t.run.plan.Actors) > 1 { // a lone actor's samples are the set's
			described.Samples = slices.Clone(t.actorSamples[index])
		}
		calls.Actors = append(calls.Actors, described)
	}
	for thread, n := range t.calls {
		actor := &calls.Actors[t.setup.Actors[thread]]
		actor.Calls += n
		actor.Fewest = min(actor.Fewest, n)
		actor.Most = max(actor.Most, n)
	}
	if len(t.latencies) > 0 {
		slices.Sort(t.latencies)
		calls.MedianNs = quantile(t.latencies, 0.5)
		calls.P99Ns = quantile(t.latencies, 0.99)
	}
	return calls
}

func quantile(sorted []float64, q float64) float64 {
	return sorted[int(q*float64(len(sorted)))]
}
