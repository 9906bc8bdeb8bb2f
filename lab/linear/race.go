package linear

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/lab"
)

// A trial is one try of a scenario.
type trial[T any] struct {
	object  T
	arrived atomic.Int32 // threads that are ready to start
	turn    sync.Mutex
	results [maxThreads][maxCalls]any
}

// appendResults appends the threads' results. No thread may be running: a
// result can share memory with the object.
func (t *trial[T]) appendResults(text []byte, made [maxThreads]int) []byte {
	for thread, n := range made {
		for _, result := range t.results[thread][:n] {
			text = appendResult(text, result)
		}
	}
	return text
}

func (s *Spec[T]) do(object T, c call) any { return s.Ops[c.op].Do(object, c.key, c.val) }

// A study is a scenario, and what its orders allow.
type study struct {
	calls    scenario
	orders   []scenario
	results  []transcript   // of each order
	index    map[string]int // outcome to its place in outcomes
	outcomes []allowed
	cost     time.Duration // of one try
}

type allowed struct {
	text        string
	interleaved bool // no order of whole threads gives it
	seen        bool
}

// study runs every order of a scenario. With too little time it returns neither a study nor a finding.
func (c *checker[T]) study(ctx context.Context, calls scenario, limit effort) (*study, *finding) {
	s := &study{calls: calls, orders: calls.orders(), index: map[string]int{}}
	var f *finding
	if s.results, f = c.replay(ctx, s.orders, 2, limit); f != nil || len(s.results) < len(s.orders) {
		return nil, f
	}
	s.cost = s.results[0].took
	for i, t := range s.results {
		s.cost = max(min(s.cost, t.took), 1)
		at, known := s.index[t.outcome]
		if !known {
			at = len(s.outcomes)
			s.index[t.outcome] = at
			s.outcomes = append(s.outcomes, allowed{text: t.outcome, interleaved: true})
		}
		s.outcomes[at].interleaved = s.outcomes[at].interleaved && s.orders[i].interleaved()
	}
	return s, nil
}

// An effort bounds a run of the engine.
type effort struct {
	time  time.Duration
	stall time.Duration
	tries int64 // 0 for as many as there is time for
	// inTurn lets only one call run at a time. All else is as in a race, which
	// makes it the control: what it shows cannot be blamed on concurrency.
	inTurn bool
}

// A haul is what a race gave, besides a finding.
type haul struct {
	tries int64
	fresh bool // it met an outcome that needs interleaving for the first time
}

var (
	unexplained = lab.KeyOf(-1)
	buffers     = sync.Pool{New: func() any { return new([]byte) }}
)

// race runs a scenario's threads against each other until one try goes wrong.
func (c *checker[T]) race(ctx context.Context, s *study, limit effort) (haul, *finding) {
	var wrong atomic.Pointer[string]
	var start *starter
	if threads := len(s.calls.threads()); !limit.inTurn && threads <= c.cpus {
		start = &starter{threads: threads, longest: s.cost}
	}
	w := c.workload(s, start, limit.inTurn, &wrong)
	w.Duration, w.Cycles = max(limit.time, time.Microsecond), limit.tries
	w.Stall = limit.stall + 100*s.cost // a hook makes many calls
	res, err := lab.Run(ctx, w)

	got := haul{tries: res.Cycles()}
	if !limit.inTurn {
		c.tries += got.tries
		got.fresh = s.tickOff(res)
	}
	if start != nil {
		c.overlapped += start.overlaps()
	}
	if text := wrong.Load(); text != nil && res.Status != lab.Hung {
		return got, s.unexplained(*text)
	}
	f := failure(res, err)
	if f != nil {
		f.calls = s.calls
	}
	return got, f
}

func (c *checker[T]) workload(s *study, start *starter, inTurn bool, wrong *atomic.Pointer[string]) lab.Workload[trial[T]] {
	before, after := s.calls.part(Before), s.calls.part(After)
	var made [maxThreads]int
	w := lab.Workload[trial[T]]{Mode: lab.Stress, Threads: []int{1}, FailFast: true, Forbid: []lab.Key{unexplained}}
	for thread, calls := range s.calls.threads() {
		made[thread] = len(calls)
		w.Actors = append(w.Actors, c.actor(thread, calls, start, inTurn))
	}
	w.New = func() *trial[T] {
		t := &trial[T]{object: c.New()}
		for _, call := range before {
			c.do(t.object, call)
		}
		return t
	}
	w.Outcome = func(t *trial[T]) lab.Key {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		text := t.appendResults((*buffer)[:0], made)
		for _, call := range after {
			text = appendResult(text, c.do(t.object, call))
		}
		*buffer = text
		if at, ok := s.index[string(text)]; ok {
			return lab.KeyOf(at)
		}
		wrong.CompareAndSwap(nil, new(string(text)))
		return unexplained
	}
	if c.Close != nil {
		w.Close = func(t *trial[T]) { c.Close(t.object) }
	}
	return w
}

func (c *checker[T]) actor(thread int, calls scenario, start *starter, inTurn bool) lab.Actor[trial[T]] {
	return func(t *trial[T], _ int) {
		// The results stay local until the end: a store to the shared trial
		// would put a cache miss between one call and the next.
		var results [maxCalls]any
		object := t.object
		if start != nil {
			start.begin(thread, &t.arrived)
			defer start.end(thread, &t.arrived)
		}
		for i, call := range calls {
			if inTurn {
				results[i] = c.doInTurn(t, call)
			} else {
				results[i] = c.do(object, call)
			}
		}
		t.results[thread] = results
	}
}

func (c *checker[T]) doInTurn(t *trial[T], call call) any {
	t.turn.Lock()
	defer t.turn.Unlock()
	return c.do(t.object, call)
}

// tickOff notes the outcomes of a race, and reports whether one shows a new interleaving.
func (s *study) tickOff(res lab.Result) (fresh bool) {
	counts := res.Counts()
	for at := range s.outcomes {
		if o := &s.outcomes[at]; o.interleaved && !o.seen && counts[lab.KeyOf(at).String()] > 0 {
			o.seen, fresh = true, true
		}
	}
	return fresh
}

func (s *study) unexplained(outcome string) *finding {
	f := &finding{kind: violation, calls: s.calls}
	// The calls before are the same in every order.
	before := lines(s.results[0].returned)[:len(s.calls.part(Before))]
	column := func(outcome string) []string { return slices.Concat(before, lines(outcome)) }
	f.seen = column(outcome)
	for _, o := range s.outcomes {
		f.allowed = append(f.allowed, column(o.text))
	}
	return f.trim()
}
