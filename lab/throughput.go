package lab

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"
)

// A gauge measures one throughput set, a sample at a time.
type gauge struct {
	*run
	ledger *ledger
	stage  Stage
	cast   []int

	calls     []int64 // by thread
	failed    int64
	latencies []float64
	callTime  time.Duration // a thread's mean time for a call, in the latest sample
	warm      bool
}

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
		return Stop{Errored, "the search chose no thread count"}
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
		return nil, Stop{Errored, err.Error()}
	}
	cast := r.plan.Cast(copies)
	l, errOpen := open(copies)
	stage, err := r.subject.Stage(Setup{Cast: cast, Workers: len(cast), States: 1, CPUs: r.cpus, Seed: r.random.Uint64()})
	return &gauge{run: r, ledger: l, stage: stage, cast: cast, calls: make([]int64, len(cast))}, errors.Join(errOpen, err)
}

func (g *gauge) visit(length time.Duration) *visit {
	v := &visit{gauge: g, samples: samplesPerSet}
	if !g.warm {
		v.samples++
	}
	if length > 0 {
		v.until = g.ledger.set.Elapsed + length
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

// step takes the visit's next sample.
func (v *visit) step() error {
	set := &v.ledger.set
	length, quota := time.Duration(math.MaxInt64), int64(math.MaxInt64)
	if v.until > 0 {
		left := v.until - set.Elapsed
		v.samples = max(1, min(v.samples, int(left/max(callsPerSample*v.callTime, 1))))
		length = left / time.Duration(v.samples)
	}
	if v.plan.Cycles > 0 {
		left := v.plan.Cycles - set.Cycles - v.failed
		v.samples = max(1, min(v.samples, int(left/int64(callsPerSample*len(v.cast)))))
		quota = left / int64(v.samples)
	}
	s := newSample(v.gauge, length, quota)
	s.take()
	made := v.record(s)

	v.samples--
	switch done := set.Cycles + v.failed; {
	case v.until > 0 && set.Elapsed >= v.until, v.plan.Cycles > 0 && done >= v.plan.Cycles:
		v.samples = 0
	case v.until == 0 && v.samples == 0 && made > 0: // dropped calls left some of the cycles undone
		v.samples = 1
	}
	return context.Cause(v.ctx)
}

// record adds a sample to the set, and returns how many calls it made.
func (g *gauge) record(s *sample) (made int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	rate, steady := s.rate()
	for thread, c := range s.callers {
		g.calls[thread] += c.done
		g.failed += c.failed
		made += c.done + c.failed
		if g.warm {
			g.latencies = append(g.latencies, c.latencies...)
		}
	}
	g.callTime = s.ended * time.Duration(len(g.cast)) / time.Duration(max(made, 1))
	calls := g.describeCalls()
	g.ledger.edit(func() {
		set := &g.ledger.set
		set.Elapsed, set.Calls = s.before+s.ended, calls
		if g.warm && steady && g.ctx.Err() == nil {
			set.Samples = append(set.Samples, rate)
		}
	})
	g.warm = true
	return made
}

func (g *gauge) describeCalls() *Calls {
	calls := &Calls{Errors: g.failed, FirstError: g.stage.FirstError(), Actors: make([]ActorCalls, len(g.plan.Roles))}
	for actor, role := range g.plan.Roles {
		calls.Actors[actor] = ActorCalls{Name: role.Name, Fewest: math.MaxInt64}
	}
	for thread, n := range g.calls {
		a := &calls.Actors[g.cast[thread]]
		a.Calls, a.Fewest, a.Most = a.Calls+n, min(a.Fewest, n), max(a.Most, n)
	}
	if slices.Sort(g.latencies); len(g.latencies) > 0 {
		calls.MedianNs, calls.P99Ns = quantile(g.latencies, 0.5), quantile(g.latencies, 0.99)
	}
	return calls
}
