package engine

// Stress mode looks for rare outcomes.
//
// A barrier before each cycle would take most of the time. So, as in jcstress, the
// workers prepare a batch of fresh states, run through all of them with only an
// occasional barrier, and then tally them. A few batches under one Schedule are a
// trial. Between two trials the barrier's leader records the outcomes, and asks
// the tuner for the next schedule.

import (
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
)

// A stressSet runs the cycles of one set.
type stressSet struct {
	run     *run
	record  *setRecord
	runner  StressRunner
	workers int

	tallies   []Tally         // one for each worker, and the last for the end_of_cycle hook
	positions []pacerSlot     // by worker
	longWaits []time.Duration // by worker: its time in long waits during the last trial

	trial trial // the leader writes it, and all workers read it

	_ cpu.Pad // only the leader touches what follows

	tuner        *tuner
	started      time.Time
	trialStarted time.Time
	lastYield    time.Time
	goroutines   int // in the process, before the first state was made
}

// A trial is what the workers do between two of the leader's actions.
type trial struct {
	schedule   *Schedule
	states     int // in a batch
	batches    int // 0 ends the set
	firstCycle int64
}

func (r *run) runStressSet(record *setRecord, setup Setup) error {
	if r.traits.Threads == Multiplexed {
		setup.Workers = min(setup.Workers, r.cpus)
	}
	setup.States = r.traits.MaxStates
	for r.plan.Cycles > 0 && int64(setup.States/2) >= r.plan.Cycles {
		setup.States /= 2
	}
	runner, err := r.subject.Stress(setup)
	if err != nil {
		return err
	}
	schedules := space{kind: r.traits.Threads, threads: len(setup.Actors), workers: setup.Workers, random: r.random}
	set := &stressSet{
		run:       r,
		record:    record,
		runner:    runner,
		workers:   setup.Workers,
		tallies:   make([]Tally, setup.Workers+1),
		positions: make([]pacerSlot, setup.Workers),
		longWaits: make([]time.Duration, setup.Workers),
		tuner:     newTuner(schedules, setup.States, r.plan.Expect),
	}
	defer record.closeSample()
	return r.runWorkers(setup, runner, max(r.plan.Duration, r.plan.MaxDuration), set.work)
}

// work is one worker's loop.
func (s *stressSet) work(worker int, w *waiter) error {
	cycles := 0 // of the trial, that all workers are through
	lead := func() error { return s.lead(cycles, w) }
	tally := &s.tallies[worker]
	for {
		s.longWaits[worker] = w.longWaits
		w.longWaits = 0
		if ok, err := w.waitAndRun(lead); !ok || s.trial.batches == 0 {
			return err
		}
		trial := s.trial
		from, to := shareOfStates(trial.states, worker, min(s.workers, s.run.cpus))
		for cycles = 0; cycles < trial.batches*trial.states; {
			if err := s.runner.Reset(from, to); err != nil {
				return err
			}
			raced, err := s.raceBatch(worker, w, &trial)
			if raced == 0 {
				return err
			}
			if end := min(to, raced); s.run.traits.HasOutcome && from < end {
				tally.firstCycle = trial.firstCycle + int64(cycles)
				if err := s.runner.Tally(worker, from, end, tally); err != nil {
					return err
				}
			}
			cycles += raced
			if w.mustStop() {
				break
			}
		}
	}
}

// shareOfStates returns the states that a worker resets and tallies. Neighbouring
// states may share a cache line, so a share is whole lines.
func shareOfStates(states, worker, workers int) (from, to int) {
	lines := (states + wordsPerLine - 1) / wordsPerLine
	each := (lines + workers - 1) / workers * wordsPerLine
	return min(worker*each, states), min((worker+1)*each, states)
}

// raceBatch takes a worker through one batch. It returns how many of the batch's
// states all workers are through, or 0 if the run has stopped.
func (s *stressSet) raceBatch(worker int, w *waiter, trial *trial) (int, error) {
	runner, schedule := s.runner, trial.schedule
	jitter := cpu.Turns(float64(schedule.Jitter))
	pacer := s.pacer(worker, w, schedule)
	hasRounds := len(schedule.Rounds) > 0
	// States must not be prefetched while another worker is still resetting them.
	if schedule.Prefetch && !w.wait() {
		return 0, nil
	}
	for from := 0; from < trial.states; from += schedule.Stride {
		to := min(from+schedule.Stride, trial.states)
		if schedule.Prefetch {
			runner.Prefetch(worker, from, to, schedule)
		}
		if hasRounds {
			runner.(RoundRunner).PrepareRound(worker, from, to, 0, schedule)
		}
		if !w.wait() {
			return 0, nil
		}
		if from > 0 && w.mustStop() {
			return from, nil
		}
		if !hasRounds {
			w.idleUpTo(jitter)
		} else if ok, err := s.runRounds(worker, w, from, to, schedule); !ok {
			return 0, err
		}
		if err := runner.Race(worker, from, to, schedule, pacer); err != nil {
			return 0, actorFault(err)
		}
		pacer.position += uint64(to - from)
	}
	if !w.wait() {
		return 0, nil
	}
	return trial.states, nil
}

// runRounds takes a worker through the rounds of a column. The first is prepared, and
// the workers have met for it. It returns false if the run has stopped.
func (s *stressSet) runRounds(worker int, w *waiter, from, to int, schedule *Schedule) (bool, error) {
	runner := s.runner.(RoundRunner)
	jitter := cpu.Turns(float64(schedule.Jitter))
	for i, round := range schedule.Rounds {
		if i > 0 {
			runner.PrepareRound(worker, from, to, i, schedule)
			if !w.wait() {
				return false, nil
			}
		}
		if worker != round.Holder {
			w.idleUpTo(jitter)
		}
		if err := runner.Round(worker); err != nil {
			return false, actorFault(err)
		}
	}
	return true, nil
}

// pacer returns a disabled Pacer unless the worker's neighbour is running at the same time.
func (s *stressSet) pacer(worker int, w *waiter, schedule *Schedule) Pacer {
	allRunning := s.workers > 1 && !w.oversubscribed() && !schedule.leavesWorkerIdle()
	if schedule.MaxLead == 0 || !allRunning {
		return Pacer{}
	}
	own, neighbour := &s.positions[worker], &s.positions[(worker+1)%s.workers]
	return Pacer{own: &own.position, neighbour: &neighbour.position, position: own.position, maxLead: uint64(schedule.MaxLead)}
}

// lead is the leader's action. It closes a trial of so many cycles, and plans the next.
func (s *stressSet) lead(cycles int, w *waiter) error {
	if s.started.IsZero() {
		s.started = time.Now()
		s.trialStarted = s.started
		s.goroutines = runtime.NumGoroutine()
	} else if err := s.closeTrial(cycles, w); err != nil {
		return err
	}
	left := s.record.cyclesLeft(&s.run.plan)
	if left == 0 || cycles > 0 && w.mustStop() {
		s.trial.batches = 0
		return nil
	}
	if err := s.run.checkBetweenCycles(); err != nil {
		return err
	}

	next := s.tuner.nextTrial()
	next.firstCycle = s.record.set.Cycles + 1
	if next.states > maxStatesWithGoroutines && s.statesHaveGoroutines() {
		next.batches *= next.states / maxStatesWithGoroutines
		next.states = maxStatesWithGoroutines
	}
	next.states = int(min(int64(next.states), left))
	next.batches = int(min(int64(next.batches), left/int64(next.states)))
	if s.run.traits.HasEndOfCycle { // it needs a batch's states before they are reset
		next.batches = 1
	}
	// A state that stays open may go on using the CPU, as one with a ticker does.
	if next.states < s.trial.states {
		s.run.closeStates(next.states)
	}
	s.trial = next

	// Spinning workers on every CPU would keep the watchdog and the user's goroutines waiting.
	if s.workers >= s.run.cpus && s.trialStarted.Sub(s.lastYield) > checkInterval {
		s.lastYield = s.trialStarted
		runtime.Gosched()
	}
	return nil
}

// maxStatesWithGoroutines is the batch for states that start goroutines. Those may
// work for as long as the state is open, as a ticker's does. The tuner would notice
// that too late: a hundred of them leave the workers no CPU on which to close them.
// Starting a goroutine costs more than a barrier, so a large batch gains little.
const maxStatesWithGoroutines = 4

// statesHaveGoroutines reports whether the process has gained a goroutine for each
// state of the last batch. If they are another test's, the set is only a little slower.
func (s *stressSet) statesHaveGoroutines() bool {
	return s.run.traits.Threads == Native && runtime.NumGoroutine()-s.goroutines >= s.trial.states
}

func (s *stressSet) closeTrial(cycles int, w *waiter) error {
	r := s.run
	var hookErr error
	if r.traits.HasEndOfCycle {
		// An overdue set leaves out the cycles that a slow hook has not got to. But cycles
		// whose outcomes are tallied already must count, so the hook then sees them all.
		enough := func() bool { return w.overdue.Load() && (!r.traits.HasOutcome || r.ctx.Err() != nil) }
		var hooked int
		hooked, hookErr = r.callEndOfCycle(s.runner, cycles, s.trial.firstCycle, &s.tallies[s.workers], enough)
		if !r.traits.HasOutcome {
			cycles = hooked
		}
	}
	now := time.Now()
	// Time in which every worker waited was taken by the system, and says nothing of
	// the batch. With native threads it may have gone to the states' own goroutines.
	var stolen time.Duration
	if r.traits.Threads != Native {
		stolen = slices.Min(s.longWaits)
	}
	s.tuner.recordTime(cycles, now.Sub(s.trialStarted), stolen)
	s.trialStarted = now
	return errors.Join(hookErr, s.record.addTallies(int64(cycles), now.Sub(s.started), s.tallies, s.tuner.recordOutcome))
}
