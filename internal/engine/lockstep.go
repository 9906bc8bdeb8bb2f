package engine

// Lockstep mode starts the threads of each cycle together, and lets all finish
// before the next. Each thread has a goroutine, and they meet at a barrier.
//
// Reading the clock would cost more than a short cycle. So cycles run in
// stretches that should take about checkInterval, and only between two stretches
// does the barrier's leader record them and plan the next. If a cycle has an
// outcome, a hook or a fresh state, the leader also acts after every cycle. The
// cycles between two of its actions are a batch: a whole stretch, or else one cycle.
//
// Priming. Threads that start together still seldom collide: the one that wrote
// the state last has it in its cache, and is through its call before the others
// have fetched it. So in some cycles every thread reads the state while it waits,
// and then begins with a store that misses the cache. The actor's loads now hit,
// while its stores wait in the store buffer, and most such cycles collide. They
// also cost up to a round trip more, and lockstep is there to say what a cycle
// costs. So the share of primed cycles falls as the round trip grows.

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/lab/results"
)

const (
	// checkInterval is about how often workers stop to record what they found, look
	// at the clock, and let the program's other goroutines run.
	checkInterval = 200 * time.Microsecond
	// timerResolution is how late a timer may fire in an idle process. Shorter waits
	// are spent yielding.
	timerResolution = time.Millisecond

	// The first few cycles in each primingPeriod are primed.
	primingPeriod  = 256
	maxPrimedShare = 0.25
	// Up to this round trip the share is maxPrimedShare. Beyond it the share falls
	// with its square, so that priming adds less to a cycle the dearer it is.
	nearRoundTripNs = 200

	// The empty cycle is timed over about this many calls, or for this long.
	emptyCycleCalls    = 4000
	emptyCycleDuration = 50 * time.Millisecond
)

// A lockstepSet runs the cycles of one set.
type lockstepSet struct {
	run     *run
	plan    *Plan // for the set's length and pace
	record  *setRecord
	threads LockstepThreads
	states  States // nil unless the leader has work to do after every cycle

	// The leader writes this and all workers read it, so it is apart from the rest.
	nextBatch int // cycles until the leader acts again; 0 ends the set

	_ cpu.Pad // only the leader touches what follows

	tally            []Tally
	started          time.Time
	stretchStarted   time.Time
	stretch          int   // cycles in the present stretch
	leftInStretch    int   // those that have not yet run
	cycles           int64 // finished so far, recorded or not
	lastPacedStart   time.Time
	recordAfterFault sync.Once
}

func (r *run) runLockstepSet(record *setRecord, setup Setup) error {
	runner, err := r.subject.Lockstep(setup)
	if err != nil {
		return err
	}
	set := &lockstepSet{run: r, plan: &r.plan, record: record, threads: runner, tally: make([]Tally, 1)}
	if r.plan.Fresh || r.traits.HasOutcome || r.traits.HasEndOfCycle {
		set.states = runner
	}
	err = r.runWorkers(setup, runner, max(r.plan.Duration, r.plan.MaxDuration), set.work)
	record.closeSample()
	if err != nil {
		return err
	}
	return r.timeEmptyCycle(record, setup)
}

// An emptyCycle is a measurement of the harness. It takes longer than a small
// set does, so sets that start within roundTripMaxAge of it share it.
type emptyCycle struct {
	workers, cpus int
	ns            float64
	at            time.Time
}

var latestEmptyCycle atomic.Pointer[emptyCycle]

// timeEmptyCycle measures what the harness alone costs, with threads that do nothing.
func (r *run) timeEmptyCycle(record *setRecord, setup Setup) error {
	latest := latestEmptyCycle.Load()
	if latest != nil && latest.workers == setup.Workers && latest.cpus == r.cpus && time.Since(latest.at) < roundTripMaxAge {
		record.update(func(set *results.Set) { set.EmptyCycleNs = latest.ns })
		return nil
	}
	plan := &Plan{Cycles: int64(max(samplesPerSet, emptyCycleCalls/setup.Workers)), Duration: emptyCycleDuration}
	scratch := newRunRecord(plan).addSet(results.Set{}, 1)
	set := &lockstepSet{run: r, plan: plan, record: scratch, threads: idleThreads{}}
	err := r.runWorkers(setup, nil, plan.Duration, set.work)

	// A disturbance only ever slows a sample, and these are short. So the upper quartile of the rates is taken.
	if rates := slices.Sorted(slices.Values(scratch.snapshot().Samples)); len(rates) > 0 {
		ns := float64(time.Second) / quantile(rates, 0.75)
		record.update(func(set *results.Set) { set.EmptyCycleNs = ns })
		latestEmptyCycle.Store(&emptyCycle{workers: setup.Workers, cpus: r.cpus, ns: ns, at: time.Now()})
	}
	return err
}

// idleThreads are the threads of the empty cycle.
type idleThreads struct{}

func (idleThreads) Prime(int)      {}
func (idleThreads) Call(int) error { return nil }

// work is one thread's loop.
func (s *lockstepSet) work(thread int, w *waiter) error {
	threads := s.threads
	everyCycle := s.states != nil
	paced := s.plan.Every > 0
	primedCycles := s.primedCycles()

	done := 0 // cycles since the leader last acted
	lead := func() error { return s.lead(done, w.mustStop()) }
	prime := func() { threads.Prime(thread) }
	for cycle := uint(0); ; {
		if ok, err := w.waitAndRun(lead); !ok || s.nextBatch == 0 {
			return err
		}
		for done = 0; done < s.nextBatch; {
			primed := cycle%primingPeriod < primedCycles
			cycle++
			w.whileSpinning = nil
			if primed && !everyCycle {
				w.whileSpinning = prime
			}
			// The threads need one more meeting to start together: the leader has just had
			// the state to itself, and after a paced wait the others wake late.
			if done == 0 && (primed && everyCycle || paced) {
				prime()
				if !w.wait() {
					return nil
				}
			}
			if primed {
				w.delayStores()
			}
			if err := threads.Call(thread); err != nil {
				s.recordUpToFault(done)
				return actorFault(err)
			}
			done++
			if done < s.nextBatch && !w.wait() {
				s.recordUpToFault(done - 1)
				return nil
			}
			if w.mustStop() {
				break
			}
		}
	}
}

// primedCycles returns how many cycles of each primingPeriod are primed.
func (s *lockstepSet) primedCycles() uint {
	share := maxPrimedShare
	// A cycle after which the leader acts is slow anyway, and its outcome is what matters.
	if farness := s.run.roundTripNs / nearRoundTripNs; farness > 1 && s.states == nil {
		share /= farness * farness
	}
	return uint(primingPeriod * share)
}

// recordUpToFault records the cycles that were finished when a fault cut a batch
// short. No leader can be acting, since the caller has not come to that meeting.
func (s *lockstepSet) recordUpToFault(done int) {
	s.recordAfterFault.Do(func() {
		s.cycles += int64(done)
		_ = s.recordStretch() // the fault is what gets reported
	})
}

// lead is the leader's action. It closes a batch of so many cycles, and plans the next.
func (s *lockstepSet) lead(done int, overdue bool) error {
	if s.started.IsZero() {
		s.started = time.Now()
		s.stretchStarted = s.started
		s.stretch = 1
	} else if err := s.closeBatch(done); err != nil {
		return errors.Join(err, s.recordStretch())
	}
	if s.leftInStretch == 0 || overdue {
		if err := s.recordStretch(); err != nil {
			return err
		}
		if err := s.run.checkBetweenCycles(); err != nil {
			return err
		}
		s.planStretch(overdue)
	}
	if s.nextBatch > 0 && s.plan.Fresh {
		return s.states.Reset(0, 1)
	}
	return nil
}

func (s *lockstepSet) closeBatch(done int) error {
	s.cycles += int64(done)
	s.leftInStretch -= done
	if s.states == nil {
		return nil
	}
	tally := &s.tally[0]
	tally.firstCycle = s.cycles
	known := len(tally.entries)
	if s.run.traits.HasOutcome {
		if err := s.states.Tally(0, 0, 1, tally); err != nil {
			return err
		}
	}
	if s.run.traits.HasEndOfCycle {
		if _, err := s.run.callEndOfCycle(s.states, 1, s.cycles, tally, nil); err != nil {
			return err
		}
	}
	// An outcome is graded when it is recorded, and a new one may be forbidden.
	if s.plan.FailFast && len(tally.entries) > known {
		s.leftInStretch = 0
	}
	return nil
}

// recordStretch records the cycles since the last stretch, and sizes the next by how long they took.
func (s *lockstepSet) recordStretch() error {
	if s.cycles == 0 {
		return nil
	}
	now := time.Now()
	s.stretch = rescale(s.stretch, now.Sub(s.stretchStarted), checkInterval)
	s.stretchStarted = now
	return s.record.addTallies(s.cycles-s.record.set.Cycles, now.Sub(s.started), s.tally, nil)
}

// rescale returns how much work should take the target time, given that n took so
// long. It at most doubles n, since one quick measurement may be luck.
func rescale(n int, took, target time.Duration) int {
	scaled := float64(n) * float64(target) / float64(max(took, 1))
	return max(1, min(2*n, int(scaled)))
}

func (s *lockstepSet) planStretch(overdue bool) {
	left := s.record.cyclesLeft(s.plan)
	if overdue && s.cycles > 0 {
		left = 0
	}
	if s.plan.Every > 0 {
		s.stretch = 1
		if left > 0 && !s.awaitPacedStart() {
			left = 0
		}
	}
	s.leftInStretch = int(min(int64(s.stretch), left))
	s.nextBatch = s.leftInStretch
	if s.states != nil {
		s.nextBatch = min(s.leftInStretch, 1)
	}
	// Spinning workers on every CPU would keep the watchdog and the user's goroutines waiting.
	if s.stretch > 1 && s.record.set.Threads >= s.run.cpus {
		runtime.Gosched()
	}
}

// awaitPacedStart waits until the next cycle may start. It returns false if that
// is past the set's duration, or the run stops first.
func (s *lockstepSet) awaitPacedStart() bool {
	next := s.lastPacedStart.Add(s.plan.Every)
	if s.plan.Duration > 0 && next.Sub(s.started) >= s.plan.Duration {
		return false
	}
	s.run.waiting.Store(true)
	defer s.run.waiting.Store(false)
	if wait := time.Until(next); wait > timerResolution {
		select {
		case <-time.After(wait):
		case <-s.run.ctx.Done():
			return false
		}
	}
	for time.Now().Before(next) {
		runtime.Gosched()
	}
	s.lastPacedStart = time.Now()
	return true
}
