package linear

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/lab"
)

// A transcript is what one order returned.
type transcript struct {
	returned string        // every result as it was when its call returned, in that order
	outcome  string        // as a race records it: the threads' results, then those after
	took     time.Duration // the quickest time
}

// A replayer runs orders on fresh objects, round and round. It makes one call
// in each of the engine's cycles, so the stall limit applies to single calls.
type replayer[T any] struct {
	spec   *Spec[T]
	orders []scenario
	left   int          // runs of an order still to make
	first  []transcript // of each order's first run
	found  *finding

	position atomic.Int64 // order<<32 | call: atomic, since it is read after a hang
	order    int
	next     int
	began    time.Time
	trial    trial[T]
	made     [maxThreads]int
	returned []byte
	outcome  []byte
}

// replay runs each order that many times, or until the time is up. It returns
// the transcripts of the orders that it reached.
func (c *checker[T]) replay(ctx context.Context, orders []scenario, passes int, limit effort) ([]transcript, *finding) {
	r := &replayer[T]{spec: &c.Spec, orders: orders, left: passes * len(orders)}
	res, err := lab.Run(ctx, lab.Workload[replayer[T]]{
		Duration: max(limit.time, time.Microsecond), Stall: limit.stall,
		New:    func() *replayer[T] { return r },
		Actors: []lab.Actor[replayer[T]]{func(r *replayer[T], _ int) { r.step() }},
		Close:  (*replayer[T]).abandon,
		EndOfCycle: func(r *replayer[T], _ int64) error {
			if r.left == 0 || r.found != nil {
				return lab.Stop{Status: lab.Passed}
			}
			return nil
		},
	})
	if f := failure(res, err); f != nil {
		at := r.position.Load()
		f.calls = orders[at>>32][:uint32(at)+1].alone()
		return nil, f
	}
	return r.first, r.found
}

func (r *replayer[T]) step() {
	order := r.orders[r.order]
	r.position.Store(int64(r.order)<<32 | int64(r.next))
	if r.next == 0 {
		r.began = time.Now()
		r.trial, r.made = trial[T]{object: r.spec.New()}, [maxThreads]int{}
		r.returned, r.outcome = r.returned[:0], r.outcome[:0]
	}
	c := order[r.next]
	result := r.spec.do(r.trial.object, c)
	line := len(r.returned)
	r.returned = appendResult(r.returned, result)
	r.next++
	switch {
	case c.part == After:
		r.outcome = append(r.outcome, r.returned[line:]...)
	case c.concurrent():
		r.trial.results[c.part-1][r.made[c.part-1]] = result
		r.made[c.part-1]++
		if r.next == len(order) || order[r.next].part == After {
			r.outcome = r.trial.appendResults(r.outcome, r.made)
		}
	}
	if r.next == len(order) {
		r.finish(order)
	}
}

func (r *replayer[T]) finish(order scenario) {
	r.abandon()
	took := time.Since(r.began)
	if r.order == len(r.first) {
		r.first = append(r.first, transcript{string(r.returned), string(r.outcome), took})
		r.found = r.disagreement(order)
	} else if first := r.first[r.order].returned; first != string(r.returned) {
		r.found = difference(unsteady, order, string(r.returned), first)
	}
	r.first[r.order].took = min(r.first[r.order].took, took)
	r.left--
	r.order = (r.order + 1) % len(r.orders)
}

// abandon closes the object in use, if there is one.
func (r *replayer[T]) abandon() {
	if r.next > 0 && r.spec.Close != nil {
		r.spec.Close(r.trial.object)
	}
	r.next = 0
}

// disagreement compares the order that has just run with the model.
func (r *replayer[T]) disagreement(order scenario) *finding {
	if r.spec.Model == nil {
		return nil
	}
	model := r.spec.Model()
	var want []byte
	for _, c := range order {
		want = appendResult(want, model(r.spec.Ops[c.op].Name, c.key, c.val))
	}
	if slices.Equal(want, r.returned) {
		return nil
	}
	return difference(mismatch, order, string(r.returned), string(want))
}

// difference describes an order up to the first result that is not as wanted.
func difference(kind kind, order scenario, got, want string) *finding {
	f := &finding{kind: kind, calls: order.alone(), seen: lines(got), allowed: [][]string{lines(want)}}
	return f.trim()
}
