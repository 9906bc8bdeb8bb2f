package engine

import (
	"math"
	"runtime"
	"sync"
	"time"
)

// A sample is a stretch of time in which the threads of a throughput set call freely.
//
// Reading the clock costs more than a short call does. So a thread calls in
// bursts, times only the first call of each, and reports once a burst.
type sample struct {
	set    *throughputSet
	length time.Duration
	first  bool // of its set

	// These two are fixed before any thread makes a call.
	started       time.Time
	elapsedBefore time.Duration // the set's Elapsed

	ending     chan struct{} // closed when it is time for the drain
	markEnding func()        // closes ending, once
	drained    chan struct{} // receives when inFlight falls to 0

	mu          sync.Mutex // guards the rest
	threads     []threadLog
	inFlight    int       // how many threads are busy
	lastReturn  time.Time // when a thread last became idle
	firstError  error
	slowestCall time.Duration
	// How long the drain held back its extra calls for the sake of Cycles, and until when.
	heldBack      time.Duration
	heldBackUntil time.Time
	closed        bool // the set has its figures, so a late report must be ignored
}

// A threadLog is what one thread has done in a sample. Its times are counted
// from the sample's start.
type threadLog struct {
	busy bool // it is in a call, or may be about to make one

	done, failed int64
	firstDone    int64         // 1 if its first call succeeded
	firstEnded   time.Duration // when its first call ended, or 0
	stopped      time.Duration // when it stopped calling freely, or 0

	extraDone, extraFailed int64 // the calls that the drain gave it

	latencies []float64 // a ring of the latest, in nanoseconds
	timed     int       // how many have been put in the ring
}

// A burst is some calls in a row.
type burst struct {
	CallCount
	began, ended time.Time
	latency      time.Duration // of the first call, or 0 if that did not succeed
}

const (
	// burstLength is the time that a burst aims for, with up to cpusPerBurstLength
	// CPUs. With more CPUs it is longer, so that the sample's mutex stays idle.
	burstLength        = 100 * time.Microsecond
	cpusPerBurstLength = 16
	// A sample keeps this many latencies, but at least a few from each thread.
	latenciesPerSample    = 2048
	minLatenciesPerThread = 8
	// Goroutines that wake together are often left on one CPU for a long time,
	// where they do not contend. Spinning at a few barriers moves them apart.
	barriersToSpreadOut = 4
	// A report spins this often for the mutex before it sleeps. A thread that slept
	// would leave the others to run uncontended until it woke.
	reportSpins = 10_000
)

func newSample(set *throughputSet, length time.Duration) *sample {
	s := &sample{
		set:           set,
		length:        length,
		first:         len(set.record.set.Samples) == 0,
		elapsedBefore: set.record.set.Elapsed,
		ending:        make(chan struct{}),
		drained:       make(chan struct{}, 1),
		threads:       make([]threadLog, len(set.calls)),
		inFlight:      len(set.calls),
	}
	s.markEnding = sync.OnceFunc(func() { close(s.ending) })
	for thread := range s.threads {
		s.threads[thread].busy = true
	}
	return s
}

// start gives each thread a goroutine, and returns once they are calling.
func (s *sample) start() {
	run := s.set.run
	s.set.setup.Signal.lower()
	running := make(chan struct{})
	startClock := func() error { //nolint:unparam // the signature of a barrier's action
		s.started = time.Now()
		close(running)
		return nil
	}
	gate := newBarrier(len(s.threads), run.cpus, 0, 0)
	for thread := range s.threads {
		s.spawn(thread, func() error {
			// Nothing aborts this barrier, so its waits cannot fail.
			waiter := &gate.waiters[thread]
			for range barriersToSpreadOut {
				waiter.wait()
			}
			_, _ = waiter.waitAndRun(startClock)
			defer s.stopCalling(thread)
			return s.callFreely(thread)
		})
	}
	<-running
}

// spawn runs a busy thread on a new goroutine, and marks it idle afterwards. By
// then an error or a panic has stopped the run.
func (s *sample) spawn(thread int, work func() error) {
	s.set.run.spawn(owner{&s.set.setup, thread}, work, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.threads[thread].busy = false
		s.lastReturn = time.Now()
		s.inFlight--
		if s.inFlight == 0 {
			notify(s.drained)
		}
	})
}

// notify sends on a channel of capacity 1, unless it is full already.
func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// awaitEnd returns when the sample's time is up, its cycles are all claimed, or
// it is ended early.
func (s *sample) awaitEnd() {
	timer := time.NewTimer(s.length - time.Since(s.started))
	defer timer.Stop()
	select {
	case <-s.ending:
	case <-timer.C:
		s.end()
	case <-s.set.run.ctx.Done():
		s.end()
	}
}

// end tells the threads to stop after their present calls, even within a burst.
func (s *sample) end() {
	s.set.setup.Signal.finish()
	s.markEnding()
}

func (s *sample) stopCalling(thread int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stopped := time.Since(s.started)
	// A call that returns as soon as it is helped was waiting for that help. The
	// time for which the drain held it back is then no cost of the call's.
	if time.Since(s.heldBackUntil) < s.heldBack/4 {
		stopped -= s.heldBack
	}
	s.threads[thread].stopped = max(stopped, 1)
}

// callFreely makes bursts of calls until the sample ends.
func (s *sample) callFreely(thread int) error {
	set, cpus := s.set, s.set.run.cpus
	target := burstLength * time.Duration(1+cpus/cpusPerBurstLength)
	oversubscribed := len(s.threads) > cpus

	size := 1
	now := time.Now()
	lastYield := now
	// Each thread makes at least one call in a set, however short that is. A search
	// compares short sets, so there every sample needs the second calls that give a steady rate.
	owedBursts := 0
	if set.run.plan.Search != nil {
		owedBursts = 2
	} else if s.first {
		owedBursts = 1
	}
	for owedBursts > 0 || now.Sub(s.started) < s.length && !set.setup.Signal.Raised() {
		owedBursts--
		n := set.claim(size)
		if n == 0 {
			// The others must finish the calls that they have claimed, so no signal is raised.
			s.markEnding()
			return nil
		}
		b, err := s.makeBurst(thread, n)
		set.unclaim(n - b.Done - b.Failed)
		s.report(thread, b)
		if err != nil {
			return actorFault(err)
		}
		if err := set.run.externalFailure(); err != nil {
			return err
		}
		size = rescale(n, b.ended.Sub(b.began), target)
		now = b.ended
		// Go would let a thread keep its CPU for 10 ms, which may be the whole sample.
		if oversubscribed && now.Sub(lastYield) > 2*checkInterval {
			runtime.Gosched()
			now = time.Now()
			lastYield = now
		}
	}
	s.end()
	return nil
}

// claim takes up to n calls from the sample's quota, and returns how many it
// got. Near the end of the quota it takes fewer, so that all threads get some.
func (t *throughputSet) claim(n int) int {
	if t.run.plan.Cycles == 0 {
		return n
	}
	for {
		claimed := t.claimed.Load()
		left := t.quota - claimed
		if left <= 0 {
			return 0
		}
		fairShare := max(1, left/int64(2*len(t.calls)))
		taken := min(int64(n), fairShare)
		if t.claimed.CompareAndSwap(claimed, claimed+taken) {
			return int(taken)
		}
	}
}

// unclaim gives back calls that were claimed and not made.
func (t *throughputSet) unclaim(n int) {
	if n > 0 && t.run.plan.Cycles > 0 {
		t.claimed.Add(-int64(n))
	}
}

// makeBurst makes up to n calls, and times the first of them alone.
func (s *sample) makeBurst(thread, n int) (burst, error) {
	runner, overhead := s.set.runner, clockCost()
	began := time.Now()
	first, err := runner.Repeat(thread, 1)
	took := time.Since(began)

	b := burst{CallCount: first, began: began, ended: began.Add(took)}
	if first.Done == 1 {
		b.latency = max(took-overhead, 1)
	}
	// If the calls have turned slow, n was chosen for calls that no longer exist.
	if err != nil || n == 1 || took > checkInterval {
		return b, err
	}
	rest, err := runner.Repeat(thread, n-1)
	b.ended = time.Now()
	b.Done += rest.Done
	b.Failed += rest.Failed
	if b.FirstError == nil {
		b.FirstError = rest.FirstError
	}
	return b, err
}

// clockCost returns the time that is measured for a call that takes none.
var clockCost = sync.OnceValue(func() time.Duration {
	least := time.Duration(math.MaxInt64)
	for range 100 {
		start := time.Now()
		least = min(least, time.Since(start))
	}
	return least
})

// report adds a burst to the thread's log, and to the figures that Progress shows.
func (s *sample) report(thread int, b burst) {
	s.lockWithoutSleeping()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	log := &s.threads[thread]
	ended := max(b.ended.Sub(s.started), 1)
	if log.firstEnded == 0 { // the first burst is one call
		log.firstEnded = ended
		log.firstDone = int64(b.Done)
	}
	log.done += int64(b.Done)
	log.failed += int64(b.Failed)
	if b.latency > 0 {
		log.addLatency(b.latency, max(minLatenciesPerThread, latenciesPerSample/len(s.threads)))
	}
	if s.firstError == nil {
		s.firstError = b.FirstError
	}
	s.slowestCall = max(s.slowestCall, b.latency)
	s.set.record.addCycles(int64(b.Done), s.elapsedBefore+min(ended, s.length))
}

func (s *sample) lockWithoutSleeping() {
	for range reportSpins {
		if s.mu.TryLock() {
			return
		}
	}
	s.mu.Lock()
}

func (l *threadLog) addLatency(latency time.Duration, capacity int) {
	if len(l.latencies) < capacity {
		l.latencies = append(l.latencies, float64(latency))
	} else {
		l.latencies[l.timed%capacity] = float64(latency)
	}
	l.timed++
}

// busyThreads reports for each thread whether it is busy, and how many are.
func (s *sample) busyThreads() (busy []bool, count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	busy = make([]bool, len(s.threads))
	for thread := range s.threads {
		busy[thread] = s.threads[thread].busy
	}
	return busy, s.inFlight
}

// ended reports whether the threads have begun to stop.
func (s *sample) ended() bool {
	select {
	case <-s.ending:
		return true
	default:
		return false
	}
}
