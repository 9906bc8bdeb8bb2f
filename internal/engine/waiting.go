package engine

import (
	"slices"
	"time"
)

// When some threads of a throughput set stop calling, others may be left waiting
// for them: a consumer for its producer. This file tells such calls from slow
// ones and from deadlocked ones, and ends them when their set ends.

// look describes the busy threads. Of Go functions only the goroutines' states are known.
func (g *gauge) look() []Activity {
	if !g.traits.Opaque {
		return g.stage.Look()
	}
	var threads []Activity
	for _, s := range g.stacks() {
		if s.name != conductorName {
			threads = append(threads, Activity{Blocked: s.waiting(), Expectant: s.expectant(), Droppable: s.expectant()})
		}
	}
	return threads
}

// waitForOthers reports whether the threads all wait, and not only for locks.
func waitForOthers(_, threads []Activity) bool {
	return slices.ContainsFunc(threads, func(a Activity) bool { return a.Expectant }) &&
		!slices.ContainsFunc(threads, func(a Activity) bool { return !a.Expectant && !a.Blocked })
}

// waitInVain is stricter: no thread may be at work, and one that spins must be
// seen to go round, since the system may just have taken its CPU away.
func waitInVain(before, now []Activity) bool {
	if len(before) != len(now) || !waitForOthers(before, now) {
		return false
	}
	for i, a := range now {
		if !a.Blocked && (!a.Droppable || a.Turns == before[i].Turns) {
			return false
		}
	}
	return true
}

// spell is how long threads must be quiet to be taken for waiting.
func (g *gauge) spell() time.Duration {
	if g.traits.Opaque && !g.entangled {
		return 10*time.Millisecond + g.callTime
	}
	return 5 * time.Millisecond
}

// conclude ends a set in which calls still wait. Dropping one leaves its work half
// done for the next set, so other actors first get a few more calls to serve it.
func (g *gauge) conclude(s *sample) {
	deadline := time.Now().Add(100*time.Millisecond + 2*g.callTime)
	for turn := 0; g.plan.Cycles == 0 && turn < 64+2*len(g.cast) && time.Now().Before(deadline); turn++ {
		servers := g.servers()
		if len(servers) == 0 || g.ctx.Err() != nil {
			break
		}
		s = g.begin(0, []int{servers[turn%len(servers)]}, true)
		g.mu.Lock()
		s.left++ // as the others did from the last sample
		g.mu.Unlock()
		if g.settle(s, time.Millisecond, waitForOthers) {
			return
		}
	}

	spell := 10 * time.Millisecond
	if g.traits.Opaque { // a Go call that waits for a timer or the network looks the same
		g.mu.Lock()
		spell = min(200*time.Millisecond+g.slowest, g.plan.Stall/5)
		g.mu.Unlock()
	}
	if !g.settle(s, spell, waitInVain) {
		g.drop(s)
	}
}

// servers returns the threads of those actors that have none in a call.
func (g *gauge) servers() (threads []int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	waiting := make([]bool, len(g.plan.Roles))
	for thread := range g.busy {
		waiting[g.cast[thread]] = true
	}
	for thread, actor := range g.cast {
		if !waiting[actor] {
			threads = append(threads, thread)
		}
	}
	return threads
}

// drop ends the calls that wait, and lets those finish that wait for their
// locks. Go functions cannot be made to return, and are left behind.
func (g *gauge) drop(s *sample) {
	g.allowed.Store(0)
	g.mu.Lock()
	g.waiting += len(g.busy)
	if g.dropping = true; g.traits.Opaque {
		g.sample = nil
		for thread := range g.busy {
			n := int(g.firsts[thread].Load()) + g.stage.Unreported(thread) - g.credited[thread]
			g.credited[thread] += n
			g.calls[thread] += int64(n)
			g.ledger.edit(func() { g.ledger.set.Cycles += int64(n) })
		}
	}
	g.mu.Unlock()
	if !g.traits.Opaque {
		g.stage.Signal(Drop)
		g.settle(s, time.Hour, waitInVain)
	}
}
