package engine

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/lab/results"
)

// A visit is a gauge's part in one round of interleaved samples.
type visit struct {
	*gauge
	until   time.Duration // the set's elapsed time at which it ends, or 0
	samples int           // yet to take, with the warm-up
}

func (r *run) throughputSets(open func(copies int) (*ledger, error)) error {
	var gauges []*gauge
	for copies, each := r.nextRound(true); len(copies) > 0; copies, each = r.nextRound(false) {
		var round []*visit
		for _, n := range copies {
			at := slices.IndexFunc(gauges, func(g *gauge) bool { return g.ledger.set.Copies == n })
			if at < 0 || r.plan.Search == nil {
				g, err := r.newGauge(n, open)
				if err != nil {
					return err
				}
				at, gauges = len(gauges), append(gauges, g)
			}
			round = append(round, gauges[at].visit(each))
		}
		if err := interleave(round); err != nil {
			return err
		}
	}
	if len(gauges) == 0 {
		return results.Stop{Status: results.Errored, Message: "the search chose no thread count"}
	}
	for _, g := range gauges {
		g.stage.Close()
		if err := r.endOfSet(g.ledger); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) nextRound(first bool) (copies []int, each time.Duration) {
	switch {
	case r.plan.Search != nil:
		copies, each = r.plan.Search(r.snapshot(false).Sets)
		return copies, max(each, time.Millisecond)
	case first:
		return r.plan.Threads, r.plan.Duration
	}
	return nil, 0
}

func (r *run) newGauge(copies int, open func(copies int) (*ledger, error)) (*gauge, error) {
	if err := r.plan.checkCopies(copies); err != nil {
		return nil, results.Stop{Status: results.Errored, Message: err.Error()}
	}
	cast := r.plan.Cast(copies)
	l, errOpen := open(copies)
	stage, err := r.subject.Stage(Setup{Cast: cast, Workers: len(cast), States: 1, CPUs: r.cpus, Seed: r.random.Uint64()})
	g := &gauge{
		run: r, ledger: l, stage: stage, cast: cast, idle: make(chan struct{}, 1),
		calls: make([]int64, len(cast)), firsts: make([]atomic.Int64, len(cast)), busy: map[int]bool{}, credited: map[int]int{},
	}
	return g, errors.Join(errOpen, err)
}

func (g *gauge) visit(length time.Duration) *visit {
	v := &visit{gauge: g, samples: samplesPerSet}
	if !g.warm {
		v.samples++
	}
	if length > 0 {
		v.until = g.elapsed() + length
	}
	return v
}

// interleave takes one sample of each set in turn, so that a change in the machine's mood touches all alike.
func interleave(round []*visit) error {
	for len(round) > 0 {
		for _, v := range round {
			if err := v.step(); err != nil {
				return err
			}
		}
		round = slices.DeleteFunc(round, func(v *visit) bool { return v.samples == 0 })
	}
	return nil
}

// A sample must be this many calls long for its rate to mean anything.
const callsPerSample = 5

// step takes the visit's next sample. If calls are left waiting, no other set can
// have the state, so it takes the rest of its samples too.
func (v *visit) step() error {
	for {
		length, made := time.Duration(math.MaxInt64), v.describe()
		if v.until > 0 {
			left := v.until - v.elapsed()
			v.samples = max(1, min(v.samples, int(left/max(callsPerSample*v.callTime, 1))))
			length = max(left/time.Duration(v.samples), 1)
		}
		if left := v.plan.Cycles - made; v.plan.Cycles > 0 {
			v.samples = max(1, min(v.samples, int(left/int64(callsPerSample*len(v.cast)))))
			v.allowed.Store(made + left/int64(v.samples))
		}
		threads := make([]int, len(v.cast))
		for i := range threads {
			threads[i] = i
		}
		s := v.begin(length, threads, !v.warm)
		settled := v.settle(s, v.spell(), waitForOthers)
		v.record(s)
		v.entangled = v.entangled || !settled

		if v.samples--; v.until > 0 && v.elapsed() >= v.until || v.ctx.Err() != nil {
			v.samples = 0
		}
		if !settled && v.samples > 0 {
			continue
		}
		if !settled {
			v.conclude(s)
		}
		if v.describe(); v.ctx.Err() == nil {
			v.scene.Store(nil)
		}
		return context.Cause(v.ctx)
	}
}
