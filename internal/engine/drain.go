package engine

// The end of a throughput sample.
//
// When the threads stop, some are left inside a call. Such a straggler may be
// slow, or it may be waiting for a call that no thread is going to make: a
// consumer for its producer, the first arrival at a barrier for the others. A
// call is never abandoned, because it would leave its work half done. Nor is it
// known what a straggler waits for. So the drain simply tries: while calls are in
// flight, it gives idle threads extra calls, a turn at a time (turn.go).
//
// An extra call may be left waiting in its turn, so these rules make it converge:
//
//   - Calls are given in sweeps, one to each of some actors that have no straggler.
//     Those are the actors that are behind.
//   - When a call releases a straggler, their two actors are known to be partners.
//     Sweeps keep to the stragglers' partners, so as not to upset other actors.
//   - Only if that releases nobody do they try all other actors, and after those
//     the stragglers' own, as a barrier needs.
//   - A call is given only after a quiet spell, in which any thread that the last
//     call released has had time to return.
//   - A round of sweeps that gets nowhere is followed by a rest, and the next round
//     and rest are twice as long. Calls that are merely slow all end in such a rest.
//
// The drain has no time limit of its own. If a call never returns, or there is
// always some call in flight, the watchdog finds the run hung.

import (
	"cmp"
	"slices"
	"time"
)

const (
	// minQuiet is about the time that it takes to wake a goroutine on another CPU.
	minQuiet = 20 * time.Microsecond
	// The quiet spell stays short enough for a round to hold this many. If it grew as
	// fast as the rounds do, they would get longer without trying any more.
	quietsPerRound = 32
	// restPerRound is how much longer a rest is than the round before it.
	restPerRound = 2
	// Partners get this many rounds to themselves, since a straggler may need many of
	// their calls. They may also be no partners at all: a slow call can end in any turn.
	roundsForPartners = 4
	// Within a round, a slow actor may take this many times as long as the quickest.
	// It sits out sweeps beyond that, or a monitor that sleeps would hold up every one.
	maxTimeShare = 4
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

	// group has the same number for actors that are partners, directly or through
	// others, and noGroup for an actor that has neither released nor been released.
	group  []int
	merges int // how often group has changed
	// lastHelpful has, for each actor, the thread whose last turn released another, or
	// noThread. It is asked again, since one actor may do different jobs by its id.
	lastHelpful []int

	corrections  int           // calls of correctCourse
	roundsInVain int           // in a row
	quiet        time.Duration // grows if released threads may have been slow to return
	batch        float64       // the calls in a turn
	pastCycles   bool          // the stragglers are known to need more calls than the plan's Cycles
}

const (
	noGroup  = -1
	noThread = -1
)

// A scope says which actors a sweep gives calls to.
type scope int

const (
	partnerActors scope = iota // of the stragglers' actors
	otherActors                // all that have no straggler
	ownActors                  // all that have one
)

// drain waits until no call is in flight. It returns false if the run is abandoned first.
func (s *sample) drain() bool {
	d := &drainer{sample: s, quiet: minQuiet, batch: 1}
	s.mu.Lock()
	for _, actor := range s.totalsByActor() {
		d.meanCall = append(d.meanCall, actor.busyTime/time.Duration(max(actor.made, 1)))
		d.group = append(d.group, noGroup)
		d.lastHelpful = append(d.lastHelpful, noThread)
	}
	s.mu.Unlock()

	for length := minQuiet; d.active(); {
		_, inFlightBefore := s.busyThreads()
		mergesBefore := d.merges
		start := time.Now()
		released := d.runRound(length)
		// The number of calls in flight cannot fall for ever, nor can groups keep merging.
		if _, inFlight := s.busyThreads(); inFlight < inFlightBefore || d.merges > mergesBefore {
			continue
		}
		if released {
			d.correctCourse(length)
		}
		// A round has at least one turn, which for slow calls is far longer than length.
		d.rest(restPerRound * max(length, time.Since(start)))
		length *= 2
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

// correctCourse follows a round in which stragglers only replaced each other. Calls
// may have come too soon, and a late return may have made partners of unrelated actors.
func (d *drainer) correctCourse(length time.Duration) {
	d.quiet = max(d.quiet, min(2*d.quiet, length/quietsPerRound))
	d.corrections++
	if d.corrections%roundsForPartners == 0 {
		d.group = slices.Repeat([]int{noGroup}, len(d.group))
	}
}

// runRound tries each scope for about the given time, until one releases a
// straggler. It reports whether one did.
func (d *drainer) runRound(length time.Duration) bool {
	hasPartners := len(d.actorsToSweep(partnerActors)) > 0
	for _, scope := range []scope{partnerActors, otherActors, ownActors} {
		released := d.sweepFor(length, scope)
		if released {
			d.roundsInVain = 0
			return true
		}
		if hasPartners && d.roundsInVain < roundsForPartners {
			break
		}
	}
	d.roundsInVain++
	return false
}

// sweepFor makes whole sweeps for about the given time, and reports whether they
// released any of the stragglers that were there at the start. A scope wider than
// the partners is only for finding one, and ends at that.
func (d *drainer) sweepFor(length time.Duration, scope scope) (released bool) {
	d.awaitQuiet(d.quiet)
	stragglers, _ := d.busyThreads()
	spent := make([]time.Duration, len(d.meanCall)) // by actor, as turnTime reckons it
	start := time.Now()
	for sweeps := 0; d.active(); {
		actors := d.actorsToSweep(scope)
		switch {
		case len(actors) > 0:
			for _, thread := range d.sweep(actors, sweeps, spent) {
				released = released || stragglers[thread]
			}
			sweeps++
		case sweeps > 0: // a call that was given may only be late, and its thread idle soon
			d.rest(d.quiet)
		default:
			return false
		}
		if time.Since(start) >= length || released && scope != partnerActors {
			break
		}
	}
	return released
}

// sweep gives a turn to each actor that has not spent more than its share of the
// earlier sweeps' time. It returns the threads that were released.
func (d *drainer) sweep(actors []int, earlierSweeps int, spent []time.Duration) (released []int) {
	quickest := slices.MinFunc(actors, func(a, b int) int { return cmp.Compare(d.turnTime(a), d.turnTime(b)) })
	allowed := maxTimeShare * time.Duration(earlierSweeps) * d.turnTime(quickest)
	for _, actor := range actors {
		if spent[actor] <= allowed {
			spent[actor] += d.turnTime(actor)
			released = append(released, d.giveTurn(actor)...)
		}
	}
	return released
}

// turnTime is how long a call of the actor may take before it counts as left waiting.
func (d *drainer) turnTime(actor int) time.Duration {
	// Several turns must fit into the stall limit.
	return d.quiet + min(2*d.meanCall[actor], d.set.run.plan.Stall/8)
}

// actorsToSweep returns the actors of a scope that have an idle thread, in random order.
func (d *drainer) actorsToSweep(scope scope) []int {
	hasStraggler := make([]bool, len(d.group))
	hasIdle := make([]bool, len(d.group))
	busy, _ := d.busyThreads()
	for thread, actor := range d.set.setup.Actors {
		if busy[thread] {
			hasStraggler[actor] = true
		} else {
			hasIdle[actor] = true
		}
	}
	groupWaits := map[int]bool{}     // some actor of it has a straggler
	groupHasBehind := map[int]bool{} // some actor of it has none
	for actor, group := range d.group {
		if hasStraggler[actor] {
			groupWaits[group] = true
		} else {
			groupHasBehind[group] = true
		}
	}
	inScope := func(actor int) bool {
		switch group := d.group[actor]; scope {
		case partnerActors:
			isBehind := !hasStraggler[actor] || !groupHasBehind[group]
			return group != noGroup && groupWaits[group] && isBehind
		case otherActors:
			return !hasStraggler[actor]
		case ownActors:
			return hasStraggler[actor]
		}
		panic("engine: unknown scope")
	}
	shuffled := d.set.run.random.Perm(len(d.group))
	return slices.DeleteFunc(shuffled, func(actor int) bool { return !hasIdle[actor] || !inScope(actor) })
}

// makePartners puts two actors, which may be the same, and their groups into one group.
func (d *drainer) makePartners(a, b int) {
	if d.group[a] != noGroup && d.group[a] == d.group[b] {
		return
	}
	d.merges++
	groupA, groupB := d.group[a], d.group[b]
	for actor, group := range d.group {
		inEither := group != noGroup && (group == groupA || group == groupB)
		if actor == a || actor == b || inEither {
			d.group[actor] = d.merges
		}
	}
}
