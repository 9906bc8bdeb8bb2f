package engine

import (
	"runtime"
	"slices"
	"time"
)

// One turn of a drain, and the waits around it. drain.go says whose turn it is.

// giveTurn gives extra calls to an idle thread of the actor, unless the stragglers
// return first. It returns the threads that they seem to have released.
func (d *drainer) giveTurn(actor int) (released []int) {
	// Waiting first means that a slow actor is called only for a straggler that is slower still.
	d.awaitQuiet(d.turnTime(actor))
	d.awaitWorkingStragglers(actor)
	d.awaitNeedBeyondCycles()
	if !d.active() {
		return nil
	}
	busyBefore, _ := d.busyThreads()
	helper := d.chooseThread(actor, busyBefore)
	calls := int(d.batch)
	if !d.pastCycles && d.set.run.plan.Cycles > 0 {
		calls = min(calls, int(d.set.run.plan.Cycles-d.set.claimed.Load()))
	}
	d.startExtraCalls(helper, calls)
	start := time.Now()
	returned := d.awaitReturn(helper, d.turnTime(actor))
	took := time.Since(start)
	d.awaitQuiet(d.quiet)

	busyAfter, _ := d.busyThreads()
	for thread := range busyBefore {
		if busyBefore[thread] && !busyAfter[thread] {
			released = append(released, thread)
			d.makePartners(actor, d.set.setup.Actors[thread])
		}
	}
	if released != nil {
		d.lastHelpful[actor] = helper
		d.batch = 1
		return released
	}
	// Many more such turns may be needed, so they must be quick. The sample's mean may
	// be of very few calls, or mostly of waiting.
	d.lastHelpful[actor] = noThread
	d.batch *= 1 + 1.0/turnsPerGrowth
	if returned {
		d.meanCall[actor] = min(d.meanCall[actor], (d.meanCall[actor]+took)/2)
	}
	return nil
}

// awaitWorkingStragglers holds back an actor whose calls outlast any turn, while no
// straggler seems to wait. Such a call would only become the next straggler. A status
// can miss a wait, so this lasts no longer than a third of the stall limit.
func (d *drainer) awaitWorkingStragglers(actor int) {
	run := d.set.run
	// meanCall was taken before the slowest calls had ended.
	d.mu.Lock()
	totals := d.totalsByActor()[actor]
	d.mu.Unlock()
	if totals.busyTime/time.Duration(max(totals.made, 1)) <= run.plan.Stall/8 {
		return
	}
	mayWait := func(status ThreadStatus) bool { return status.Wait != NotWaiting }
	for start := time.Now(); d.active() && time.Since(start) < run.plan.Stall/3; d.rest(watchPeriod) {
		if slices.ContainsFunc(run.active.Load().statuses(), mayWait) {
			return
		}
	}
}

// chooseThread picks one of an actor's idle threads. Only the drainer makes a
// thread busy, so one that actorsToSweep saw idle still is.
func (d *drainer) chooseThread(actor int, busy []bool) int {
	if thread := d.lastHelpful[actor]; thread != noThread && !busy[thread] {
		return thread
	}
	var idle []int
	for thread := range busy {
		if d.set.setup.Actors[thread] == actor && !busy[thread] {
			idle = append(idle, thread)
		}
	}
	return idle[d.set.run.random.IntN(len(idle))]
}

// startExtraCalls returns once the thread runs, so that its wait for a CPU is not taken for a wait in its call.
func (s *sample) startExtraCalls(thread, calls int) {
	s.set.claimed.Add(int64(calls))
	s.mu.Lock()
	s.threads[thread].busy = true
	s.inFlight++
	inFlight := s.inFlight
	s.mu.Unlock()

	running := make(chan struct{})
	s.spawn(thread, func() error {
		close(running)
		return s.makeExtraCalls(thread, calls, inFlight)
	})
	<-running
}

// makeExtraCalls makes up to n claimed calls, and stops early once fewer than inFlight threads are busy.
func (s *sample) makeExtraCalls(thread, n, inFlight int) error {
	defer func() { s.set.unclaim(n) }()
	for n > 0 {
		n--
		count, err := s.set.runner.Repeat(thread, 1)
		// A thread that the call has woken is queued behind this one. It must get to
		// return first, or the next call would be one too many.
		runtime.Gosched()
		stillInFlight := s.reportExtra(thread, count)
		if err != nil {
			return actorFault(err)
		}
		if stillInFlight < inFlight || s.set.setup.Signal.Aborted() {
			break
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
		d.rest(watchPeriod)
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
	for d.active() {
		d.mu.Lock()
		left := quiet - time.Since(d.lastReturn)
		d.mu.Unlock()
		if left <= 0 {
			return
		}
		d.sleep(left)
	}
}

// rest waits for the given time, or until no call is in flight.
func (d *drainer) rest(length time.Duration) {
	for start := time.Now(); d.active() && time.Since(start) < length; {
		d.sleep(length - time.Since(start))
	}
}

// awaitReturn reports whether a thread becomes idle within the given time.
func (d *drainer) awaitReturn(thread int, limit time.Duration) bool {
	for start := time.Now(); ; {
		d.mu.Lock()
		busy := d.threads[thread].busy
		d.mu.Unlock()
		waited := time.Since(start)
		if !busy || waited >= limit || !d.active() {
			return !busy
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
