package linear

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/contentionlab/contentionlab/lab"
)

// Racing.
//
// The problem is to make a scenario's threads collide, thousands of times in a few
// milliseconds, with nothing between their calls that would hide a race.
//
// The engine's stress mode does that, so a scenario becomes a lab.Workload, and a
// try is one of its cycles. New makes an object and the calls before. Each thread
// is an actor. Outcome makes the calls after, writes all the results as text, and
// looks that up in the oracle. Its key is the outcome's place in the oracle, or
// else the one forbidden key, which stops the run.
//
// The invariant is that a thread's results are not read until all the threads have
// finished, since a result can share memory with the object. replay.go reads them
// at the same point, so that the two texts can be compared.

// threadResults holds what the calls of each thread in turn returned. An operation
// may return a value of any type.
type threadResults [maxRacingCalls]any

// appendText appends a line for each of the first results. No thread may be running.
func (r *threadResults) appendText(text []byte, count int) []byte {
	for _, result := range r[:count] {
		text = appendResult(text, result)
	}
	return text
}

// firstResults returns the place in a threadResults of each thread's first call.
func (s scenario) firstResults() (places [maxThreads]int) {
	for _, c := range s {
		for later := c.part; c.onThread() && later < maxThreads; later++ {
			places[later]++
		}
	}
	return places
}

// A trial is the state of one try.
type trial[T any] struct {
	object  T
	arrived atomic.Int32 // for the stagger
	turn    sync.Mutex   // In a control, it is held during each call.
	results threadResults

	overlapped bool // for the overlapCounter
}

// raceStats is what a race has shown, besides a finding.
type raceStats struct {
	tries int64
	// newInterleaving is set if an outcome that needs interleaving came for the
	// first time. The threads are then meeting, and more tries may show more.
	newInterleaving bool
}

// race runs a scenario's threads against each other until one try goes wrong.
func (c *checker[T]) race(ctx context.Context, o *oracle, limit limits) (raceStats, *finding) {
	r := &racer[T]{spec: &c.Spec, oracle: o}
	threads := len(o.calls.threads())
	switch {
	case c.scheduler != nil:
		r.counter = new(overlapCounter)
	case threads <= c.cpus: // Threads that share a CPU would wait for each other in vain.
		r.stagger = &stagger{threadCount: threads, maxCallTime: o.tryTime}
	}
	res, found := r.run(ctx, limit)

	stats := raceStats{tries: res.Cycles(), newInterleaving: o.markSeen(res)}
	c.tries[threads] += stats.tries
	var overlaps int64
	switch {
	case r.stagger != nil:
		overlaps = r.stagger.overlaps()
	case r.counter != nil:
		overlaps = r.counter.total()
	}
	// A run that is cut short has raced some tries that it never judged.
	c.overlapped += min(overlaps, stats.tries)
	return stats, found
}

// raceInTurns is a control for race. Only one call runs at a time, and all else is
// the same, so whatever it finds cannot be blamed on concurrency.
func (c *checker[T]) raceInTurns(ctx context.Context, o *oracle, limit limits) *finding {
	r := &racer[T]{spec: &c.Spec, oracle: o, takeTurns: true}
	if c.scheduler != nil {
		r.counter = new(overlapCounter)
	}
	_, found := r.run(ctx, limit)
	return found
}

// A racer is one run of the engine on one scenario.
type racer[T any] struct {
	spec      *Spec[T]
	oracle    *oracle
	stagger   *stagger        // nil to leave the threads' timing to the engine
	counter   *overlapCounter // under `lab test`, takes the stagger's place
	takeTurns bool

	// wrongOutcome is the first that the oracle does not allow. The engine calls
	// Outcome on several goroutines.
	wrongOutcome atomic.Pointer[string]
}

// wrongKey is the key of every outcome that the oracle does not allow.
var wrongKey = lab.KeyOf(-1)

// textBuffers holds *[]byte, so that judging a try does not allocate.
var textBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (r *racer[T]) run(ctx context.Context, limit limits) (lab.Result, *finding) {
	// The engine's stall limit covers a whole New or Outcome, each of which makes
	// many calls. This many times their usual length allows for a slow machine.
	const stallMargin = 100
	w := lab.Workload[trial[T]]{
		Mode:     lab.Stress,
		Threads:  []int{1},
		Duration: limit.duration(),
		Cycles:   limit.tries,
		Stall:    limit.stall + stallMargin*r.oracle.tryTime,
		New:      r.newFunc(),
		Outcome:  r.outcomeFunc(),
		Forbid:   []lab.Key{wrongKey},
		FailFast: true,
	}
	for thread, calls := range r.oracle.calls.threads() {
		w.Actors = append(w.Actors, r.actor(thread, calls))
	}
	if r.spec.Close != nil {
		w.Close = func(t *trial[T]) { r.spec.Close(t.object) }
	}
	res, found := runWorkload(ctx, w)

	// A wrong outcome fails the run too, and is then not a panic.
	if outcome := r.wrongOutcome.Load(); outcome != nil && res.Status != lab.Hung {
		return res, r.oracle.violation(*outcome)
	}
	if found != nil {
		found.calls = r.oracle.calls
	}
	return res, found
}

// newFunc returns the workload's New.
func (r *racer[T]) newFunc() func() *trial[T] {
	before := r.oracle.calls.part(Before)
	return func() *trial[T] {
		t := &trial[T]{object: r.spec.New()}
		for _, c := range before {
			r.spec.do(t.object, c)
		}
		return t
	}
}

// actor returns the actor for a thread, which counts from 0.
func (r *racer[T]) actor(thread int, calls scenario) lab.Actor[trial[T]] {
	first := r.oracle.calls.firstResults()[thread]
	if r.counter != nil {
		return r.controlledActor(calls, first)
	}
	spec, stagger, takeTurns := r.spec, r.stagger, r.takeTurns
	return func(t *trial[T], _ int) {
		// The results stay local until the end: a store to the shared trial
		// would put a cache miss between one call and the next.
		var results [maxCallsPerThread]any
		object := t.object
		if stagger != nil {
			stagger.begin(thread, &t.arrived)
			defer stagger.end(thread, &t.arrived)
		}
		for i, c := range calls {
			if takeTurns {
				results[i] = r.doInTurn(t, c)
			} else {
				results[i] = spec.do(object, c)
			}
		}
		copy(t.results[first:], results[:len(calls)])
	}
}

func (r *racer[T]) doInTurn(t *trial[T], c call) any {
	t.turn.Lock()
	defer t.turn.Unlock() // The call may panic, and the other threads must still end.
	return r.spec.do(t.object, c)
}

// outcomeFunc returns the workload's Outcome.
func (r *racer[T]) outcomeFunc() func(*trial[T]) lab.Key {
	after := r.oracle.calls.part(After)
	racingCalls := len(r.oracle.calls.racingCalls())
	return func(t *trial[T]) lab.Key {
		buffer := textBuffers.Get().(*[]byte)
		defer textBuffers.Put(buffer)
		text := t.results.appendText((*buffer)[:0], racingCalls)
		for _, c := range after {
			text = appendResult(text, r.spec.do(t.object, c))
		}
		*buffer = text // It may have grown.

		if i, allowed := r.oracle.index[string(text)]; allowed {
			return lab.KeyOf(i)
		}
		r.wrongOutcome.CompareAndSwap(nil, new(string(text)))
		return wrongKey
	}
}

// markSeen records a race's outcomes, and reports whether one of them shows an
// interleaving for the first time.
func (o *oracle) markSeen(res lab.Result) (newInterleaving bool) {
	counts := res.Counts()
	for i := range o.outcomes {
		outcome := &o.outcomes[i]
		if !outcome.needsInterleaving || outcome.seen {
			continue
		}
		if counts[lab.KeyOf(i).String()] > 0 {
			outcome.seen = true
			newInterleaving = true
		}
	}
	return newInterleaving
}
