package engine

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
)

// A stress runs the cycles of one set in trials: a few batches of fresh states under one schedule.
type stress struct {
	*run
	ledger  *ledger
	stage   Stage
	workers int
	tallies []Tally // one for each worker, and the last for the hook

	moorings []mooring

	trial trial

	_ cpu.Pad // below, what only a conference's leader touches

	tuner               *tuner
	started, trialStart time.Time
	breathed            time.Time
}

// A trial is what the workers do between two conferences.
type trial struct {
	schedule        *Schedule
	states, batches int
	first           int64 // the number of its first cycle
}

func (r *run) stressSet(l *ledger, cast []int) error {
	workers := len(cast)
	if r.traits.Divisible {
		workers = min(workers, r.cpus)
	}
	states := r.traits.States
	for r.plan.Cycles > 0 && int64(states/2) >= r.plan.Cycles {
		states /= 2
	}
	stage, err := r.subject.Stage(Setup{Cast: cast, Workers: workers, States: states, CPUs: r.cpus, Seed: r.random.Uint64()})
	if err != nil {
		return err
	}
	k := &stress{run: r, ledger: l, stage: stage, workers: workers, tallies: make([]Tally, workers+1), moorings: make([]mooring, workers)}
	k.tuner = newTuner(&r.plan, space{traits: r.traits, threads: len(cast), workers: workers, cpus: r.cpus, random: r.random}, states)
	return r.perform(stage, cast, workers, r.plan.Duration, k.work)
}

func (k *stress) work(worker int, s *seat) error {
	cycles := 0 // of the trial, that all workers are through
	between := func() error { return k.between(cycles, s) }
	for {
		k.moorings[worker].waited, s.waited = s.waited, 0
		if ok, err := s.confer(between); !ok || k.trial.batches == 0 {
			return err
		}
		t := k.trial
		from, to := share(t.states, worker, min(k.workers, k.cpus))
		for cycles = 0; cycles < t.batches*t.states; {
			if err := k.stage.Reset(from, to); err != nil {
				return err
			}
			raced, err := k.race(worker, s, &t)
			if raced == 0 {
				return err
			}
			if tally := &k.tallies[worker]; k.traits.Outcome && from < min(to, raced) {
				tally.cycle = t.first + int64(cycles)
				if err := k.stage.Tally(worker, from, min(to, raced), tally); err != nil {
					return err
				}
			}
			if cycles += raced; s.cutShort() {
				break
			}
		}
	}
}

// share returns the states that a worker resets and tallies: whole cache lines, if it has any.
func share(states, worker, workers int) (from, to int) {
	each := ((states+workers-1)/workers + 7) &^ 7
	return min(worker*each, states), min((worker+1)*each, states)
}

// race takes a worker through one batch, and returns how many of its states all are through, or 0 if the run has stopped.
func (k *stress) race(worker int, s *seat, t *trial) (int, error) {
	stage, schedule := k.stage, t.schedule
	jitter := cpu.Turns(float64(schedule.Jitter))
	var tether Tether
	if schedule.Slack > 0 && !s.crowded() && k.workers > 1 && !schedule.cramped() {
		tether = Tether{&k.moorings[worker].at, &k.moorings[(worker+1)%k.workers].at, k.moorings[worker].at, uint64(schedule.Slack)}
	}
	if schedule.Warm && !s.meet() {
		return 0, nil
	}
	for from := 0; from < t.states; from += schedule.Stride {
		to := min(from+schedule.Stride, t.states)
		if schedule.Warm {
			stage.Warm(worker, from, to, schedule)
		}
		if !s.meet() {
			return 0, nil
		}
		if from > 0 && s.cutShort() {
			return from, nil
		}
		s.idle(jitter)
		if err := stage.Race(worker, from, to, schedule, tether); err != nil {
			return 0, err
		}
		tether.at += uint64(to - from)
	}
	if !s.meet() {
		return 0, nil
	}
	return t.states, nil
}

// between ends a trial of so many cycles, and plans the next.
func (k *stress) between(cycles int, s *seat) error {
	if k.started.IsZero() {
		k.started = time.Now()
		k.trialStart = k.started
	} else if err := k.close(cycles, s); err != nil {
		return err
	}
	remaining := k.ledger.remaining(&k.plan)
	if remaining == 0 || cycles > 0 && s.cutShort() {
		k.trial.batches = 0
		return nil
	}
	schedule, states, batches := k.tuner.next()
	states = int(min(int64(states), remaining))
	if k.traits.EndOfCycle { // it needs each batch's states before they are reset
		batches = 1
	}
	k.trial = trial{schedule, states, int(min(int64(batches), remaining/int64(states))), k.ledger.set.Cycles + 1}
	if k.workers >= k.cpus && k.trialStart.Sub(k.breathed) > breath {
		k.breathed = k.trialStart
		runtime.Gosched()
	}
	return nil
}

func (k *stress) close(cycles int, s *seat) error {
	var hookErr error
	if k.traits.EndOfCycle {
		// Cycles that the hook does not get to go uncounted, unless their outcomes are tallied already.
		enough := func() bool { return s.hurried.Load() && (!k.traits.Outcome || k.ctx.Err() != nil) }
		var hooked int
		if hooked, hookErr = k.endOfCycles(k.stage, cycles, k.trial.first, &k.tallies[k.workers], enough); !k.traits.Outcome {
			cycles = hooked
		}
	}
	now := time.Now()
	// Time in which every worker waited was taken by the system, not by the actors.
	stolen := slices.MinFunc(k.moorings, func(a, b mooring) int { return cmp.Compare(a.waited, b.waited) }).waited
	k.tuner.timed(cycles, now.Sub(k.trialStart), stolen)
	k.trialStart = now
	return errors.Join(hookErr, k.ledger.post(int64(cycles), now.Sub(k.started), k.tallies, k.tuner.saw))
}
