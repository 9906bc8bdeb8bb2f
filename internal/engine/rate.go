package engine

// The rate of a throughput sample.
//
// Calls over wall-clock time is right while all threads are calling. But a
// sample has a tail, in which some threads finish slow calls while the others
// are idle. What the tail is worth depends on the workload:
//
//   - If the calls queue for one lock, the lock is as busy in the tail as ever.
//     Calls over wall-clock time is right.
//   - If the calls are independent, the idle threads would have gone on. By
//     Little's law the rate is the threads over the mean time of a call.
//
// The truth lies between these two. To place it there, Little's law is applied
// once more without each thread's first call, which met an unusual queue. That estimate
// is right in both cases. It is kept within the two bounds, which count the first
// calls too, so no pause can hide from the rate. The upper bound forgives only the
// queue that the threads form by starting together.

import (
	"cmp"
	"time"
)

// An actorTotals sums up the logs of one actor's threads.
type actorTotals struct {
	threads  int
	done     int64
	made     int64         // with those that failed
	busyTime time.Duration // of all threads together
	wallTime time.Duration // until the last of them stopped

	// The same without each thread's first call.
	steadyDone int64
	steadyTime time.Duration
	// unsteady says that some thread made no second call. The others may have
	// starved it, and their rate would then say little of the whole.
	unsteady bool
}

// totalsByActor must be called with the mutex held. A thread that is still
// calling is counted up to now.
func (s *sample) totalsByActor() []actorTotals {
	totals := make([]actorTotals, len(s.set.run.plan.Actors))
	now := time.Since(s.started)
	for thread := range s.threads {
		log := &s.threads[thread]
		stopped := cmp.Or(log.stopped, now)
		actor := &totals[s.set.setup.Actors[thread]]
		actor.threads++
		actor.done += log.done
		actor.made += log.done + log.failed
		actor.busyTime += stopped
		actor.wallTime = max(actor.wallTime, stopped)
		actor.steadyDone += log.done - log.firstDone
		actor.steadyTime += max(stopped-log.firstEnded, 0)
		if log.done+log.failed < 2 {
			actor.unsteady = true
		}
	}
	return totals
}

// rate returns the actor's successful calls a second.
func (a *actorTotals) rate() float64 {
	lowest := perSecond(a.done, a.wallTime)
	if a.unsteady {
		return lowest
	}
	// Threads that start together also queue together. The time that this adds to
	// their first calls is the harness's doing: at most half a call for each thread but one.
	steadyCall := a.steadyTime / time.Duration(max(a.steadyDone, 1))
	startQueue := min(steadyCall*time.Duration(a.threads-1)/2, a.busyTime/2)
	highest := float64(a.threads) * perSecond(a.done, a.busyTime-startQueue)
	steady := float64(a.threads) * perSecond(a.steadyDone, a.steadyTime)
	return max(lowest, min(steady, highest))
}

// rates returns each actor's calls a second, and the time that the sample counts
// for: that which all of its calls take at those rates. So the drain's extra calls
// add to the set's cycles and time alike, and leave its rate as it was.
//
// It must be called with the mutex held.
func (s *sample) rates() (byActor []float64, elapsed time.Duration) {
	var total float64
	var wallTime time.Duration
	earliestStop := time.Since(s.started)
	for _, actor := range s.totalsByActor() {
		rate := actor.rate()
		byActor = append(byActor, rate)
		total += rate
		wallTime = max(wallTime, actor.wallTime)
	}
	var done int64
	for thread := range s.threads {
		log := &s.threads[thread]
		done += log.done + log.extraDone
		earliestStop = min(earliestStop, cmp.Or(log.stopped, earliestStop))
	}
	if total == 0 {
		return byActor, max(wallTime, 1)
	}
	// A long drain can make far more calls than those rates allow for, but a sample
	// cannot count for more time than has passed.
	elapsed = min(time.Duration(float64(done)/total*float64(time.Second)), time.Since(s.started))
	// The lower limit only undoes rounding, which could leave a set 1 ns short of its duration.
	return byActor, max(elapsed, earliestStop, 1)
}
