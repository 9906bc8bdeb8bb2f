package engine

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/lab/results"
)

// Workers come up for air about this often: to post what they found, look at
// the clock, and let the program's other goroutines run.
const breath = 200 * time.Microsecond

// A lockstep runs the cycles of one set, with a goroutine per thread.
type lockstep struct {
	*run
	length  *Plan // the set's length and pace
	ledger  *ledger
	stage   Stage
	closing bool // each cycle needs a tally, a hook or a reset

	burst int // cycles until the next conference; 0 ends the set

	_ cpu.Pad // below, what only a conference's leader touches

	tally           []Tally
	started, posted time.Time
	stretch, left   int   // cycles between two posts, and until the next
	cycles          int64 // closed so far
	cycleStart      time.Time
	salvaged        sync.Once
}

func (r *run) lockstepSet(l *ledger, cast []int) error {
	stage, err := r.subject.Stage(Setup{Cast: cast, Workers: len(cast), States: 1, CPUs: r.cpus, Seed: r.random.Uint64()})
	if err != nil {
		return err
	}
	closing := r.plan.Fresh || r.traits.Outcome || r.traits.EndOfCycle
	if err := (&lockstep{run: r, length: &r.plan, ledger: l, stage: stage, closing: closing}).play(cast); err != nil {
		return err
	}

	// A cycle of idle threads is so short that any disturbance shows, so this takes a quick sample of several.
	scratch := (&book{}).open(results.Set{}, 1)
	length := Plan{Cycles: int64(max(samplesPerSet+1, 4000/len(cast))), Duration: 50 * time.Millisecond}
	err = (&lockstep{run: r, length: &length, ledger: scratch, stage: emptyStage{}}).play(cast)
	if samples := slices.Sorted(slices.Values(scratch.snapshot().Samples)); len(samples) > 0 {
		l.edit(func() { l.set.EmptyCycleNs = 1e9 / quantile(samples, 0.75) })
	}
	return err
}

func quantile(sorted []float64, q float64) float64 { return sorted[int(q*float64(len(sorted)))] }

func (k *lockstep) play(cast []int) error {
	k.tally = make([]Tally, 1)
	return k.perform(k.stage, cast, len(cast), k.length.Duration, k.thread)
}

func (k *lockstep) thread(thread int, s *seat) error {
	stage, done := k.stage, 0
	between := func() error { return k.between(done, s.cutShort()) }
	warm := func() { stage.Warm(thread, 0, 1, nil) }
	cycle, primed := uint(0), k.primedCycles()
	for {
		if ok, err := s.confer(between); !ok || k.burst == 0 {
			return err
		}
		for done = 0; done < k.burst; {
			priming := cycle%primingPeriod < primed
			cycle++
			if s.meanwhile = nil; priming && !k.closing {
				s.meanwhile = warm
			}
			// The leader has just had the state to itself, and after a pause the others wake late.
			if done == 0 && (priming && k.closing || k.length.Every > 0) {
				if warm(); !s.meet() {
					return nil
				}
			}
			if priming {
				s.holdStores()
			}
			n, _, err := stage.Call(thread, 1)
			if done += n; n == 0 || done < k.burst && !s.meet() {
				k.salvage(done - n)
				return err
			}
			if s.cutShort() {
				break
			}
		}
	}
}

// A thread that has the state in its cache is through its call before the others
// have fetched it. So in some cycles the threads read the state while they wait,
// and start with a store that keeps the actor's own in the buffer. Most of those collide.
const primingPeriod = 256

// primedCycles returns how many of each period are primed. One costs up to a round trip more.
func (k *lockstep) primedCycles() uint {
	if k.closing { // such a cycle is slow anyway, and its outcome is what matters
		return primingPeriod / 4
	}
	return uint(primingPeriod * min(0.25, 1e4/max(k.roundTrip*k.roundTrip, 1)))
}

// salvage posts the cycles that were finished when a fault cut a stretch short.
// No conference can be under way, since the caller has not come to it.
func (k *lockstep) salvage(inBurst int) {
	k.salvaged.Do(func() {
		k.cycles += int64(inBurst)
		_ = k.post() // the fault is what gets reported
	})
}

// between ends a burst of so many cycles, and plans the next unless the set is over.
func (k *lockstep) between(done int, over bool) error {
	if k.started.IsZero() {
		k.started, k.stretch = time.Now(), 1
		k.posted = k.started
	} else if err := k.close(done); err != nil {
		return errors.Join(err, k.post())
	}
	if k.left == 0 || over {
		if err := k.post(); err != nil {
			return err
		}
		k.planStretch(over)
	}
	if k.burst > 0 && k.length.Fresh {
		return k.stage.Reset(0, 1)
	}
	return nil
}

func (k *lockstep) close(done int) error {
	k.cycles += int64(done)
	k.left -= done
	if !k.closing {
		return nil
	}
	t := &k.tally[0]
	t.cycle = k.cycles
	known := len(t.entries)
	if k.traits.Outcome {
		if err := k.stage.Tally(0, 0, 1, t); err != nil {
			return err
		}
	}
	if k.traits.EndOfCycle {
		if _, err := k.endOfCycles(k.stage, 1, k.cycles, t, nil); err != nil {
			return err
		}
	}
	if len(t.entries) > known && k.length.FailFast {
		k.left = 0
	}
	return nil
}

func (k *lockstep) post() error {
	now := time.Now()
	if k.cycles > 0 {
		k.stretch = rescale(k.stretch, now.Sub(k.posted), breath)
	}
	k.posted = now
	if k.cycles == 0 {
		return nil
	}
	return k.ledger.post(k.cycles-k.ledger.set.Cycles, now.Sub(k.started), k.tally, nil)
}

// rescale returns how much work should take the target time, given that n took so long. It grows with care.
func rescale(n int, took, target time.Duration) int {
	return max(1, min(2*n, int(float64(n)*float64(target)/float64(max(took, 1)))))
}

func (k *lockstep) planStretch(over bool) {
	remaining := k.ledger.remaining(k.length)
	if over && k.cycles > 0 {
		remaining = 0
	}
	if k.length.Every > 0 {
		k.stretch = 1
		if remaining > 0 && !k.pace() {
			remaining = 0
		}
	}
	k.left = int(min(int64(k.stretch), remaining))
	k.burst = k.left
	if k.closing {
		k.burst = min(k.left, 1)
	}
	if k.stretch > 1 && k.ledger.set.Threads >= k.cpus {
		runtime.Gosched()
	}
}

// pace waits until the next cycle may start, and reports whether that is within the set's duration.
func (k *lockstep) pace() bool {
	next := k.cycleStart.Add(k.length.Every)
	if k.length.Duration > 0 && next.Sub(k.started) >= k.length.Duration {
		return false
	}
	k.resting.Store(true)
	defer k.resting.Store(false)
	if wait := time.Until(next); wait > time.Millisecond {
		select {
		case <-time.After(wait):
		case <-k.ctx.Done():
			return false
		}
	}
	for time.Now().Before(next) { // a timer would take a millisecond
		runtime.Gosched()
	}
	k.cycleStart = time.Now()
	return true
}

// An emptyStage has threads that do nothing, to show what the harness costs.
type emptyStage struct{ Stage }

func (emptyStage) Call(_, n int) (done, failed int, err error) { return n, 0, nil }
func (emptyStage) Warm(_, _, _ int, _ *Schedule)               {}
func (emptyStage) Close()                                      {}
func (emptyStage) Progress() uint64                            { return uint64(time.Now().UnixNano()) }
func (emptyStage) Look() []Activity                            { return nil }
func (emptyStage) Signal(Signal)                               {}
