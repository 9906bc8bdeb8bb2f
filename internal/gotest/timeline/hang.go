package timeline

// In a hang, each goroutine that has not ended is blocked for ever or goes round a loop.
// The fault is made of their last waits and their loops, with one for each crowd of
// goroutines that are alike, and of the steps that took the locks that they wait for.

import (
	"cmp"
	"maps"
	"slices"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

const (
	// mostEnds is how many steps the fault may have, and a chain of locks may double that. The
	// rest of the timeline is for how it came about, and for further waits.
	mostEnds = 12
	// longHistory is how many steps show that the scheduler gave up on a loop. It never does so sooner.
	longHistory = 10_000
	// loopSample is how many of a goroutine's last steps are taken to cover its loop.
	loopSample = 200
)

func (h *history) findHang() fault {
	moving := h.movingGoroutines()
	f := fault{kind: h.Kind}
	if f.kind == Endless && h.onlyTickersMove(moving) {
		f.kind = Deadlock
	}
	atFault := func(g *goroutine) bool {
		if f.kind == Leak {
			return g.Origin == h.Leak && !g.Background
		}
		return !g.Background || h.Phase != protocol.Testing
	}

	waits := h.finalWaits(func(g *goroutine) bool { return atFault(g) && !moving[g] })
	if f.kind != Deadlock {
		f.steps, f.context = h.loops(func(g *goroutine) bool { return atFault(g) && moving[g] })
	}
	f.steps = h.withChains(f.steps, waits, moving)
	// Those that are not at fault may still be why the others wait.
	others := h.finalWaits(func(g *goroutine) bool { return !atFault(g) && !moving[g] })
	f.context = slices.Concat(f.context, waits, h.withChains(nil, others, moving))
	if len(f.steps) > 0 && f.steps[0].forever {
		f.reminder = h.insert(f.steps[0].by, nil, f.steps[0].stack, "still waits, and nothing is left that could wake it")
		f.steps = append(f.steps, f.reminder)
	}
	return f
}

// movingGoroutines returns those that took steps in the last quarter of a schedule that never came to rest.
func (h *history) movingGoroutines() map[*goroutine]bool {
	moving := map[*goroutine]bool{}
	cameToRest := h.Kind == Deadlock || h.Kind == Leak && len(h.steps) < longHistory
	for _, g := range h.goroutines {
		switch {
		case g.Ended || g.last == nil || h.Kind == Deadlock:
		case !g.blocked() || g.LastWait.Op == protocol.OpNone:
			moving[g] = true
		case !cameToRest && g.last.index >= len(h.steps)*3/4 && len(g.lastSteps(loopSample)) == loopSample:
			moving[g] = true
		}
	}
	return moving
}

// onlyTickersMove reports whether all that moves is in the background, or is periodic work that the test does not wait in.
func (h *history) onlyTickersMove(moving map[*goroutine]bool) bool {
	tail := h.steps[len(h.steps)*3/4:]
	timersFire := slices.ContainsFunc(tail, func(s *step) bool { return s.wokenBy != noTimer })
	for g := range moving {
		if g.Background && h.Phase == protocol.Testing {
			continue
		}
		loop := g.lastSteps(loopSample)
		blocks := slices.ContainsFunc(loop, func(s *step) bool { return s.kind == waiting })
		polls := g.start.inTestFile() && slices.ContainsFunc(loop, func(s *step) bool { return s.Op == protocol.OpSleep })
		isMain := g.test != "" || g.Number == 1
		spins := !blocks && len(loop) == loopSample
		if isMain || polls || spins || !timersFire {
			return false
		}
	}
	return true
}

// lastSteps returns the last steps of a goroutine, the latest first.
func (g *goroutine) lastSteps(most int) []*step {
	var steps []*step
	for s := g.last; s != nil && len(steps) < most; s = s.previous {
		steps = append(steps, s)
	}
	return steps
}

// inOrder returns the goroutines that have not ended and are wanted, in the order of their starting.
func (h *history) inOrder(wanted func(*goroutine) bool) []*goroutine {
	var goroutines []*goroutine
	for _, number := range slices.Sorted(maps.Keys(h.goroutines)) {
		g := h.goroutines[number]
		if !g.Ended && wanted(g) {
			goroutines = append(goroutines, g)
		}
	}
	return goroutines
}

func (g *goroutine) blocked() bool { return g.open != nil && g.open.kind == waiting }

// A crowd is the goroutines that were started on one line and have come to one line.
type crowd struct {
	start, end place
	callee     string
}

// finalWaits returns the wait of one goroutine for each crowd of blocked ones, the most telling first.
func (h *history) finalWaits(wanted func(*goroutine) bool) []*step {
	var waits []*step
	first := map[crowd]*step{}
	for _, g := range h.inOrder(func(g *goroutine) bool { return g.blocked() && wanted(g) }) {
		wait := g.open
		wait.forever = true
		key := crowd{g.start, wait.place, wait.stack.callee}
		switch {
		case wait.place == place{} || wait.stack.ours:
		case first[key] != nil:
			first[key].alike++
			wait.foldedInto = first[key]
			wait.hidden = true
		default:
			first[key] = wait
			waits = append(waits, wait)
		}
	}
	if slices.ContainsFunc(waits, func(s *step) bool { return !s.stack.onlyLibrary() }) {
		waits = slices.DeleteFunc(waits, func(s *step) bool { return s.stack.onlyLibrary() })
	}
	slices.SortFunc(waits, func(a, b *step) int { return cmp.Or(cmp.Compare(a.suspicion(), b.suspicion()), b.index-a.index) })
	return waits
}

// A suspicion ranks a final wait by how likely it is to be the fault, and not only its result.
type suspicion uint8

const (
	holdsAndWaits suspicion = iota // for a lock, while it holds one
	waitsForLock
	waitsInTest    // a goroutine of the test's own making waits for a channel or a Cond
	waitsInLibrary // one of a library does, which may be an idle worker
	waitsForOthers // for a WaitGroup or a subtest
)

func (s *step) suspicion() suspicion {
	switch {
	case s.lockAwaited() != 0 && len(s.by.held) > 0:
		return holdsAndWaits
	case s.lockAwaited() != 0:
		return waitsForLock
	case s.Op == protocol.OpGroupWait || s.stack.inTesting():
		return waitsForOthers
	case s.by.test != "" || s.by.start.inTestFile():
		return waitsInTest
	}
	return waitsInLibrary
}

// withChains adds the chain of each wait to some steps, while there is room.
func (h *history) withChains(steps, waits []*step, moving map[*goroutine]bool) []*step {
	for _, wait := range waits {
		wait.blocker = h.blockerOf(wait)
		if len(steps) < mostEnds {
			steps = h.appendChain(steps, wait, moving)
		}
	}
	return steps
}

// appendChain adds a final wait, the step that holds its lock, the wait of that step's goroutine, and so on.
func (h *history) appendChain(steps []*step, wait *step, moving map[*goroutine]bool) []*step {
	for !slices.Contains(steps, wait) && len(steps) < 2*mostEnds {
		if wait.foldedInto != nil {
			wait.foldedInto.alike--
			wait.foldedInto = nil
		}
		wait.forever = true
		wait.hidden = false
		wait.blocker = h.blockerOf(wait)
		steps = append(steps, wait)
		hold := wait.blocker
		if hold == nil {
			break
		}
		if hold.kind != waiting && !slices.Contains(steps, hold) {
			steps = append(steps, hold)
		}
		if hold.index > wait.index {
			h.moveAfter(wait, hold) // It must not name a holder that has yet to take the lock.
		}
		if hold.by.Ended || !hold.by.blocked() || moving[hold.by] {
			break
		}
		wait = hold.by.open
	}
	return steps
}

func byIndex(a, b *step) int { return a.index - b.index }

// moveAfter puts the last step of a goroutine right after a later one.
func (h *history) moveAfter(s, later *step) {
	from, to := s.index, later.index
	copy(h.steps[from:to], h.steps[from+1:to+1])
	h.steps[to] = s
	for i := from; i <= to; i++ {
		h.steps[i].index = i
	}
}

// loops returns a statement for each crowd of goroutines that go round a loop, and the steps of one
// early pass of each loop. The later passes only repeat it, so they are hidden.
func (h *history) loops(wanted func(*goroutine) bool) (statements, passes []*step) {
	first := map[crowd]*step{}
	for _, g := range h.inOrder(wanted) {
		sample := slices.DeleteFunc(g.lastSteps(loopSample), func(s *step) bool { return s.place == place{} || s.kind == preemption })
		if len(sample) == 0 {
			continue
		}
		loop := h.sources.loopAround(sample)
		key := crowd{start: g.start, end: loop.place}
		if first[key] != nil {
			first[key].alike++
		} else if len(statements) < mostEnds {
			passes = append(passes, firstRepeatedPass(g, sample)...)
			first[key] = h.insert(g, nil, &stack{user: []frame{loop}}, "goes round this loop for ever")
			statements = append(statements, first[key])
		}
	}
	return statements, passes
}

// firstRepeatedPass finds from where on a goroutine's steps only repeat those of a sample.
// It returns the first of each from there, and hides the rest.
func firstRepeatedPass(g *goroutine, sample []*step) []*step {
	// A load that always gives one value is the loop's only once it gives that value.
	type reading struct {
		value  int64
		varies bool
	}
	inLoop := map[site]reading{}
	for _, s := range sample {
		seen, ok := inLoop[s.site()]
		inLoop[s.site()] = reading{s.Before, seen.varies || ok && seen.value != s.Before}
	}
	first := map[site]*step{}
	for s := g.last; s != nil; s = s.previous {
		if s.kind == preemption || s.hidden {
			s.hidden = s.hidden || s.forced()
			continue
		}
		usual, ok := inLoop[s.site()]
		if !ok || s.Op == protocol.OpLoad && !usual.varies && s.Before != usual.value {
			break
		}
		s.hidden = true
		first[s.site()] = s
	}
	pass := slices.SortedFunc(maps.Values(first), byIndex)
	for _, s := range pass {
		s.hidden = false
	}
	return pass
}
