package engine

// The end of a throughput sample.
//
// When the threads stop, some are left inside a call. Such a straggler may be
// slow, or it may be waiting for a call that no thread is going to make: a
// consumer for its producer, the first arrival at a barrier for the others. A
// call is never abandoned, because it would leave its work half done. Nor is it
// known what a straggler waits for. So the drain simply tries: while calls are in
// flight, it gives idle threads extra calls, one at a time.
//
// An extra call may be left waiting in its turn, so these rules make it converge:
//
//   - A call is given only after a quiet spell, in which any thread that the last
//     call released has had time to return.
//   - Actors that have no straggler come first, since more consumers do nothing
//     for a consumer. If a round of those does not help, the next round tries the
//     stragglers' own actors, as a barrier needs.
//   - A thread whose call released another is asked again.
//   - Each round may last twice as long as the one before, and one that does not
//     lower the number of calls in flight is followed by a longer rest. Calls that
//     are merely slow all end in such a rest.
//
// The drain has no time limit of its own. If a call never returns, or there is
// always some call in flight, the watchdog finds the run hung.

import (
	"math"
	"runtime"
	"time"
)

const (
	// minQuiet is about the time that it takes to wake a goroutine on another CPU.
	minQuiet = 20 * time.Microsecond
	// restPerRound is how much longer a rest is than the round before it.
	restPerRound = 2
	// A straggler may wait for a great many calls, such as a counter's reaching a
	// million. So while no thread is released, the number of calls in a turn grows,
	// by a factor of e in this many turns.
	turnsPerGrowth = 2048
	// minCyclesPatience is the least time for which stragglers must be seen waiting
	// before a set is given more calls than its Cycles. A Go call that waits for a
	// timer or the network looks just like one that waits for another thread.
	minCyclesPatience = 100 * time.Millisecond
)

// A drainer ends one sample. It runs on the goroutine that runs the sets.
type drainer struct {
	*sample
	meanCall []time.Duration // by actor

	quiet        time.Duration // grows if released threads may have been slow to return
	batch        float64       // the calls in a turn
	lastHelper   int
	lastInFlight int  // before lastHelper's turn
	pastCycles   bool // the stragglers are known to need more calls than the plan's Cycles
}

// drain waits until no call is in flight. It returns false if the run is abandoned first.
func (s *sample) drain() bool {
	d := &drainer{sample: s, quiet: minQuiet, batch: 1}
	s.mu.Lock()
	for _, actor := range s.totalsByActor() {
		d.meanCall = append(d.meanCall, actor.busyTime/time.Duration(max(actor.made, 1)))
	}
	s.mu.Unlock()

	ownActors := false
	for length := minQuiet; d.active(); length *= 2 {
		busyBefore, before := s.busyThreads()
		d.runRound(length, ownActors)
		busyAfter, after := s.busyThreads()

		released := anyReleased(busyBefore, busyAfter)
		if released {
			d.batch = 1
		}
		if after >= before {
			if released { // one straggler has replaced another, so a call came too soon
				d.quiet *= 2
			}
			d.awaitQuiet(restPerRound * length)
		}
		ownActors = !ownActors && !released
	}

	for {
		if _, inFlight := s.busyThreads(); inFlight == 0 {
			return true
		}
		select {
		case <-s.drained:
		case <-s.set.run.abandoned:
			return false
		}
	}
}

// active reports whether there are stragglers that should still be helped.
func (d *drainer) active() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.inFlight > 0 && !d.set.setup.Signal.Aborted()
}

func anyReleased(busyBefore, busyAfter []bool) bool {
	for thread := range busyBefore {
		if busyBefore[thread] && !busyAfter[thread] {
			return true
		}
	}
	return false
}

// runRound gives turns to idle threads for about the given time.
func (d *drainer) runRound(length time.Duration, ownActors bool) {
	for start := time.Now(); time.Since(start) < length && d.active(); {
		d.awaitQuiet(d.quiet)
		helper, found := d.chooseHelper(ownActors)
		if !found {
			return
		}
		// Waiting first means that a slow actor is called only for a straggler that is
		// slower still. Waiting afterwards lets the call end before the next is chosen.
		callTime := 2 * d.meanCall[d.set.setup.Actors[helper]]
		callTime = min(callTime, d.set.run.plan.Stall/8)
		d.awaitQuiet(callTime)
		d.awaitNeedBeyondCycles()
		if !d.active() {
			return
		}
		d.giveTurn(helper)
		d.awaitReturn(helper, d.quiet+callTime)
	}
}

// chooseHelper picks an idle thread, if there is one. It prefers a thread whose
// actor has a straggler if ownActors is set, and one whose actor has none if not.
func (d *drainer) chooseHelper(ownActors bool) (helper int, found bool) {
	busy, inFlight := d.busyThreads()
	if inFlight < d.lastInFlight && !busy[d.lastHelper] {
		return d.lastHelper, true
	}
	actorOf := d.set.setup.Actors
	hasStraggler := make([]bool, len(d.meanCall))
	idleThreads := make([]int, len(d.meanCall))
	for thread, actor := range actorOf {
		if busy[thread] {
			hasStraggler[actor] = true
		} else {
			idleThreads[actor]++
		}
	}

	// The least of exponential draws picks each thread with a chance in inverse
	// proportion to its cost. These costs give every actor an equal share of the time.
	const notPreferred = 1e18
	least := math.Inf(1)
	for thread, actor := range actorOf {
		if busy[thread] {
			continue
		}
		cost := float64(minQuiet+d.meanCall[actor]) * float64(idleThreads[actor])
		if hasStraggler[actor] != ownActors {
			cost *= notPreferred
		}
		if draw := cost * d.set.run.random.ExpFloat64(); draw < least {
			least = draw
			helper, found = thread, true
		}
	}
	return helper, found
}

// giveTurn starts the extra calls of one turn, on a goroutine of their own.
func (d *drainer) giveTurn(helper int) {
	calls := int(d.batch)
	d.batch *= 1 + 1.0/turnsPerGrowth
	if !d.pastCycles && d.set.run.plan.Cycles > 0 {
		calls = min(calls, int(d.set.run.plan.Cycles-d.set.claimed.Load()))
	}

	d.mu.Lock()
	d.lastHelper = helper
	d.lastInFlight = d.inFlight
	d.threads[helper].busy = true
	d.inFlight++
	inFlight := d.inFlight
	d.mu.Unlock()

	d.spawn(helper, func() error { return d.makeExtraCalls(helper, calls, inFlight) })
}

// makeExtraCalls makes up to n calls, and stops early once fewer than inFlight threads are busy.
func (s *sample) makeExtraCalls(thread, n, inFlight int) error {
	for range n {
		s.set.claimed.Add(1)
		count, err := s.set.runner.Repeat(thread, 1)
		stillInFlight := s.reportExtra(thread, count)
		if err != nil || stillInFlight < inFlight || s.set.setup.Signal.Aborted() {
			return err
		}
	}
	return nil
}

// reportExtra counts an extra call, and returns how many threads are busy.
func (s *sample) reportExtra(thread int, count CallCount) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.threads[thread].extraDone += int64(count.Done)
		s.threads[thread].extraFailed += int64(count.Failed)
		if s.firstError == nil {
			s.firstError = count.FirstError
		}
		s.set.record.addCycles(int64(count.Done), 0)
	}
	return s.inFlight
}

// awaitNeedBeyondCycles holds back the first call past the plan's Cycles. A set
// of calls that are merely slow, or short of CPU, must have exactly that many.
// It returns when the stragglers are seen to wait. A Go function that spins
// cannot be told from one that works, so it also returns after a third of the stall limit.
func (d *drainer) awaitNeedBeyondCycles() {
	set, plan := d.set, &d.set.run.plan
	if d.pastCycles || plan.Cycles == 0 || set.claimed.Load() < plan.Cycles {
		return
	}
	d.mu.Lock()
	patience := minCyclesPatience + 2*max(d.slowestCall, set.slowestCall)
	d.mu.Unlock()

	active := set.run.active.Load()
	progress := active.progress()
	var before []ThreadStatus
	quietSince := time.Now()
	for d.active() && time.Since(quietSince) < plan.Stall/3 {
		d.awaitQuiet(watchPeriod)
		now := active.statuses()
		if latest := active.progress(); latest != progress {
			progress = latest
			quietSince = time.Now()
		} else if time.Since(quietSince) > patience && set.run.surelyWaiting(before, now, MayBeWaiting) {
			break
		}
		before = now
	}
	d.pastCycles = true

	d.mu.Lock()
	defer d.mu.Unlock()
	d.heldBack = time.Since(quietSince)
	d.heldBackUntil = time.Now()
}

// awaitQuiet waits until no thread has returned for the given time, or none is left to.
func (d *drainer) awaitQuiet(quiet time.Duration) {
	start := time.Now()
	for d.active() {
		d.mu.Lock()
		left := quiet - min(time.Since(start), time.Since(d.lastReturn))
		d.mu.Unlock()
		if left <= 0 {
			return
		}
		d.sleep(left)
	}
}

// awaitReturn waits until a thread is idle, for at most the given time.
func (d *drainer) awaitReturn(thread int, limit time.Duration) {
	for start := time.Now(); d.active(); {
		d.mu.Lock()
		busy := d.threads[thread].busy
		d.mu.Unlock()
		waited := time.Since(start)
		if !busy || waited >= limit {
			return
		}
		d.sleep(min(limit-waited, waited/4))
	}
}

// sleep passes at most about the given time. It may return sooner.
func (d *drainer) sleep(most time.Duration) {
	if most < timerResolution {
		runtime.Gosched()
		return
	}
	select {
	case <-time.After(min(most, watchPeriod)):
	case <-d.drained:
	}
}
