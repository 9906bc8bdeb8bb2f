package linear

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/lab"
)

// Replaying is running orders on one thread, each on a fresh object. A plain loop
// would do, but a call may panic or never return. So the calls are made by a lone
// actor of the engine, which reports those with their stacks. It makes one call in
// each cycle, so that the stall limit applies to single calls.

// runsToCompare is how often an order is run to learn its results. The second run
// catches most types whose results vary, before any time goes to racing them.
const runsToCompare = 2

// A transcript is what one order returned.
type transcript struct {
	// results has a line for each call, in the order of the calls, written as soon
	// as the call returned.
	results string

	// outcome is the text that a race would give: the results of each thread in
	// turn, written when all the threads had finished, and then those of the calls after.
	outcome string

	// took is the time of the quickest run.
	took time.Duration
}

// A replayer goes through a list of orders, round and round.
type replayer[T any] struct {
	spec        *Spec[T]
	orders      []scenario
	runsLeft    int
	transcripts []transcript // from the first run of each order
	found       *finding

	// These describe the run in progress.
	order         int // an index in orders
	callsMade     int
	began         time.Time
	object        T
	threadResults threadResults
	nextResults   [maxThreads]int // by thread, its next place in threadResults
	results       []byte
	outcome       []byte

	// position is the call in progress, for the report of a panic or a hang. It is
	// atomic because a call that was taken for hung may yet return, and is one
	// word, with the order in its high half, so that the two always belong together.
	position atomic.Uint64
}

// replay runs each order that many times, or until the time is up or there is a
// finding. It returns the transcripts of the orders that it reached.
func (c *checker[T]) replay(ctx context.Context, orders []scenario, runs int, limit limits) ([]transcript, *finding) {
	r := &replayer[T]{spec: &c.Spec, orders: orders, runsLeft: runs * len(orders)}
	actor := (*replayer[T]).makeNextCall
	if c.scheduler != nil {
		actor = (*replayer[T]).runNextOrder
	}
	_, found := runWorkload(ctx, lab.Workload[replayer[T]]{
		Duration:   limit.duration(),
		Stall:      limit.stall,
		New:        func() *replayer[T] { return r },
		Actors:     []lab.Actor[replayer[T]]{actor},
		EndOfCycle: (*replayer[T]).stopWhenDone,
		Close:      (*replayer[T]).closeObject,
	})
	if found != nil {
		position := r.position.Load()
		order, lastCall := position>>32, uint32(position)
		found.calls = orders[order][:lastCall+1].sequential()
		return nil, found
	}
	return r.transcripts, r.found
}

func (r *replayer[T]) stopWhenDone(int64) error {
	if r.runsLeft == 0 || r.found != nil {
		return lab.Stop{Status: lab.Passed}
	}
	return nil
}

// makeNextCall is the engine's actor.
func (r *replayer[T]) makeNextCall(int) {
	r.position.Store(uint64(r.order)<<32 | uint64(r.callsMade))
	if r.callsMade == 0 {
		r.beginRun()
	}
	order := r.orders[r.order]
	c := order[r.callsMade]
	result := r.spec.do(r.object, c)
	lineStart := len(r.results)
	r.results = appendResult(r.results, result)
	r.callsMade++
	finished := r.callsMade == len(order)

	switch {
	case c.part == After:
		r.outcome = append(r.outcome, r.results[lineStart:]...)
	case c.onThread():
		thread := c.part - 1
		r.threadResults[r.nextResults[thread]] = result
		r.nextResults[thread]++
		if threadsFinished := finished || order[r.callsMade].part == After; threadsFinished {
			r.outcome = r.threadResults.appendText(r.outcome, slices.Max(r.nextResults[:]))
		}
	}
	if finished {
		r.endRun(order)
	}
}

func (r *replayer[T]) beginRun() {
	r.nextResults = r.orders[r.order].firstResults()
	r.began = time.Now()
	r.object = r.spec.New()
	r.results = r.results[:0]
	r.outcome = r.outcome[:0]
}

// endRun compares an order's first run with the model, and any other with the first.
func (r *replayer[T]) endRun(order scenario) {
	r.closeObject()
	took := time.Since(r.began)
	if isFirstRun := r.order == len(r.transcripts); isFirstRun {
		r.transcripts = append(r.transcripts, transcript{results: string(r.results), outcome: string(r.outcome), took: took})
		r.found = r.compareWithModel(order)
	} else {
		first := &r.transcripts[r.order]
		first.took = min(first.took, took)
		if first.results != string(r.results) {
			r.found = sequentialFinding(nondeterministic, order, string(r.results), first.results)
		}
	}
	r.runsLeft--
	r.order = (r.order + 1) % len(r.orders)
}

// closeObject closes the object of the run in progress, if there is one.
func (r *replayer[T]) closeObject() {
	if r.callsMade > 0 && r.spec.Close != nil {
		r.spec.Close(r.object)
	}
	r.callsMade = 0
}

// compareWithModel returns a finding if the order that has just run disagrees with
// the spec's model.
func (r *replayer[T]) compareWithModel(order scenario) *finding {
	if r.spec.Model == nil {
		return nil
	}
	model := r.spec.Model()
	var want []byte
	for _, c := range order {
		want = appendResult(want, model(r.spec.Ops[c.op].Name, c.key, c.val))
	}
	if slices.Equal(want, r.results) {
		return nil
	}
	return sequentialFinding(modelMismatch, order, string(r.results), string(want))
}
