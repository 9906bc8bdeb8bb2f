package lab

import (
	"errors"
	"runtime"
	"time"

	"github.com/contentionlab/contentionlab/internal/cpu"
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
	return r.perform(stage, cast, workers, k.work)
}

func (k *stress) work(worker int, s *seat) error {
	between := k.between
	for {
		if ok, err := s.confer(between); !ok || k.trial.batches == 0 {
			return err
		}
		t := k.trial
		from, to := share(t.states, worker, min(k.workers, k.cpus))
		for batch := range t.batches {
			if err := k.stage.Reset(from, to); err != nil {
				return err
			}
			if ok, err := k.race(worker, s, &t); !ok {
				return err
			}
			if !k.traits.Outcome || from == to {
				continue
			}
			tally := &k.tallies[worker]
			tally.cycle = t.first + int64(batch*t.states)
			if err := k.stage.Tally(worker, from, to, tally); err != nil {
				return err
			}
		}
	}
}

// share returns the states that a worker resets and tallies: whole cache lines, if it has any.
func share(states, worker, workers int) (from, to int) {
	each := ((states+workers-1)/workers + 7) &^ 7
	return min(worker*each, states), min((worker+1)*each, states)
}

// race takes a worker through one batch, and reports whether all got to its end.
func (k *stress) race(worker int, s *seat, t *trial) (bool, error) {
	stage, schedule := k.stage, t.schedule
	jitter := cpu.Turns(float64(schedule.Jitter))
	var tether Tether
	if schedule.Slack > 0 && !s.crowded() && k.workers > 1 && !schedule.cramped() {
		tether = Tether{&k.moorings[worker].at, &k.moorings[(worker+1)%k.workers].at, k.moorings[worker].at, uint64(schedule.Slack)}
	}
	if schedule.Warm && !s.meet() {
		return false, nil
	}
	for from := 0; from < t.states; from += schedule.Stride {
		to := min(from+schedule.Stride, t.states)
		if schedule.Warm {
			stage.Warm(worker, from, to, schedule)
		}
		if !s.meet() {
			return false, nil
		}
		s.idle(jitter)
		if err := stage.Race(worker, from, to, schedule, tether); err != nil {
			return false, err
		}
		tether.at += uint64(to - from)
	}
	return s.meet(), nil
}

// between ends one trial and plans the next.
func (k *stress) between() error {
	if k.started.IsZero() {
		k.started = time.Now()
		k.trialStart = k.started
	} else if err := k.close(); err != nil {
		return err
	}
	remaining := k.ledger.remaining(&k.plan)
	if remaining == 0 || k.ctx.Err() != nil {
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

func (k *stress) close() error {
	var hookErr error
	if k.traits.EndOfCycle {
		hookErr = k.endOfCycles(k.stage, k.trial.states, k.trial.first, &k.tallies[k.workers])
	}
	now, cycles := time.Now(), k.trial.states*k.trial.batches
	k.tuner.timed(cycles, now.Sub(k.trialStart))
	k.trialStart = now
	return errors.Join(hookErr, k.ledger.post(int64(cycles), now.Sub(k.started), k.tallies, k.tuner.saw))
}
