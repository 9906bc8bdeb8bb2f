package timeline

// A schedule may have a million steps, and a timeline has room for thirty.
//
// The steps form a graph: each is joined to its neighbours in its goroutine, and to the
// steps of others that it conflicts with, wakes or is woken by. Shrinking has left only the
// preemptions that the fault needs, so those and the fault itself are where the explanation
// is. Every other step is ranked by its distance from them in the graph, as in dynamic
// program slicing, but with the nearest first, since the whole slice is too long.
//
// A step also costs more if it says little, if one like it is shown already, or if it needs
// a further column. That one rule folds set-up, loops and crowds of goroutines.

import (
	"slices"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

const (
	mostSteps = 30
	// usualSteps is where a timeline stops, unless the steps that are left cost next to nothing.
	usualSteps = 24
	// mostCandidates bounds the work on a huge history.
	mostCandidates = 3000
)

// The costs are in one arbitrary unit: two for each telling step on the way from the fault.
const (
	hopCost             = 2
	dullHopCost         = 1
	forcedCost          = 4 // of a preemption that the search did not choose
	resultCost          = 6 // of a wait that only follows from the fault
	repeatCost          = 3 // for each step like it that is shown
	columnCost          = 2 // for each column beyond usualColumns
	usualColumns        = 3
	dullnessPerDistance = 2  // how fast a step's dullness comes to count in full
	nearCost            = 4  // a step up to this cost is shown even beyond usualSteps
	highestCost         = 12 // a step above it is never shown
)

// A site is what steps that are alike have in common.
type site struct {
	start, place place
	kind         stepKind
	op           protocol.Op
	selected     int
}

func (s *step) site() site {
	at := site{start: s.by.start, place: s.place, kind: s.kind, op: s.Op}
	if s.kind == operation {
		at.selected = s.selected
	}
	return at
}

// A choice is the set of steps that a timeline shows.
type choice struct {
	steps   map[*step]bool
	sites   map[site]int
	columns map[*goroutine]bool
}

// choose returns the steps of the timeline, in order.
func (h *history) choose(f fault) []*step {
	end := h.endOf(f)
	h.foldBriefLocks()
	c := choice{map[*step]bool{}, map[site]int{}, map[*goroutine]bool{}}
	var shown []*step
	show := func(steps ...*step) {
		for _, s := range steps {
			if !c.steps[s] && s.place != (place{}) && len(shown) < mostSteps {
				c.add(s)
				shown = append(shown, s)
			}
		}
	}
	if end < len(h.steps) {
		show(h.steps[end])
	}
	show(f.steps...)

	candidates := h.nearSteps(f, end)
	for len(candidates) > 0 {
		best := 0
		for i := range candidates {
			if c.cost(candidates[i]) < c.cost(candidates[best]) {
				best = i
			}
		}
		next := candidates[best]
		cost := c.cost(next)
		if cost > highestCost || len(shown) >= mostSteps || len(shown) >= usualSteps && cost > nearCost {
			break
		}
		candidates = slices.Delete(candidates, best, best+1)
		// A lock without its unlock would seem to be held still, and a wait without its end to last.
		together := []*step{next.step}
		for s := next.sequel; s != nil && !s.hidden && s.index < end && !c.steps[s]; s = s.sequel {
			together = append(together, s)
		}
		if len(shown)+len(together) <= mostSteps {
			show(together...)
		}
	}
	slices.SortFunc(shown, byIndex)
	show(missingWrites(shown)...)
	slices.SortFunc(shown, byIndex)
	if last := len(shown) - 1; last > 0 && shown[last] == f.reminder && shown[last-1].forever {
		return shown[:last]
	}
	return shown
}

// endOf returns the index of a fault's last step. Later steps do not matter.
func (h *history) endOf(f fault) int {
	if len(f.steps) == 0 {
		return len(h.steps)
	}
	return slices.MaxFunc(f.steps, byIndex).index
}

// missingWrites returns the writes without which an atomic would seem to change by itself between two steps.
func missingWrites(shown []*step) []*step {
	var missing []*step
	latest := map[uint64]int64{}
	for _, s := range shown {
		if s.kind != operation || !s.atomic() {
			continue
		}
		value, known := latest[s.Object]
		if known && value != s.Before && s.Op != protocol.OpStore && s.readsFrom != nil {
			missing = append(missing, s.readsFrom)
		}
		latest[s.Object] = s.After
	}
	return missing
}

func (c choice) add(s *step) {
	c.steps[s] = true
	c.sites[s.site()]++
	c.columns[s.by] = true
}

type candidate struct {
	*step
	alone int // its cost in an empty timeline
	site  site
}

func (c choice) cost(s candidate) int {
	cost := s.alone + repeatCost*c.sites[s.site]
	if !c.columns[s.by] {
		cost += columnCost * max(len(c.columns)+1-usualColumns, 0)
	}
	return cost
}

// nearSteps returns the steps before end that may be shown, the nearest first. It is Dijkstra's
// search, with a list for each distance.
func (h *history) nearSteps(f fault, end int) []candidate {
	var atDistance [highestCost + 1][]*step
	reach := func(s *step, distance int) {
		if s != nil && distance <= highestCost && s.index >= h.firstOfInterest {
			atDistance[distance] = append(atDistance[distance], s)
		}
	}
	reachFault(f, reach)
	h.reachLastSteps(f, end, reach)
	h.reachPreemptions(end, reach)

	var candidates []candidate
	seen := map[*step]bool{}
	for distance := range atDistance {
		for i := 0; i < len(atDistance[distance]) && len(seen) < mostCandidates; i++ {
			s := atDistance[distance][i]
			if seen[s] {
				continue
			}
			seen[s] = true
			dullness := h.dullness(s)
			if !s.hidden && s.index < end && dullness < needless {
				// Right beside a preemption or the fault, even a dull step may be the one to blame.
				cost := distance + min(dullness, dullnessPerDistance*(distance+1))
				candidates = append(candidates, candidate{s, cost, s.site()})
			}
			hop := hopCost
			if s.hidden || dullness >= dull {
				hop = dullHopCost
			}
			reach(s.previous, distance+hop)
			reach(s.next, distance+hop)
			for _, other := range s.related {
				reach(other, distance+hopCost)
			}
		}
	}
	return candidates
}

func reachFault(f fault, reach func(*step, int)) {
	for i, s := range slices.Concat(f.steps, f.context) {
		if i > 0 && s.forever && s.suspicion() == waitsForOthers {
			reach(s, resultCost)
		} else {
			reach(s, 0)
		}
	}
}

// reachLastSteps counts the last step of each goroutine as near, where nothing else leads to it. That
// is so if it has left another waiting, or if lab.Run or linear.Check finds the fault afterwards.
func (h *history) reachLastSteps(f fault, end int, reach func(*step, int)) {
	from := end
	switch {
	case len(f.steps) == 0 || h.hasRounds:
		from = 0
	case f.steps[0].forever:
		from = f.steps[0].index
	}
	reached := map[*goroutine]bool{}
	for _, s := range slices.Backward(h.steps[from:end]) {
		if !s.hidden && !reached[s.by] {
			reached[s.by] = true
			reach(s, hopCost)
		}
	}
}

func (h *history) reachPreemptions(end int, reach func(*step, int)) {
	forcedAt := map[site]bool{}
	for _, s := range slices.Backward(h.steps[min(h.firstOfInterest, end):end]) {
		switch {
		case s.kind == preemption && !s.forced(), s.delay > 0:
			reach(s, 0)
			reach(s.previous, 0)
			reach(s.next, 0)
			reach(h.steps[min(s.index+1, end-1)], hopCost)
			reachOvertaken(s, reach)
		case s.outOfOrder && h.steps[max(s.index-1, 0)].kind != preemption:
			// Shrinking has left this choice too, so the fault needs the step to come before those that it conflicts with.
			reach(s, hopCost)
			for _, other := range s.related {
				reach(other, hopCost)
			}
		case s.kind == preemption && !s.hidden:
			// A long loop is preempted at the end of each time slice, and only the last time can matter.
			s.hidden = forcedAt[s.site()]
			forcedAt[s.site()] = true
			if !s.hidden {
				reach(s, forcedCost)
			}
		}
	}
}

// overtakenSteps is how far on each side of a preemption its goroutine's steps are searched for conflicts.
const overtakenSteps = 16

// reachOvertaken finds the conflicts whose order a preemption decides: between a step of its goroutine
// and one that another takes meanwhile. Those on locks say less than those on data.
func reachOvertaken(lost *step, reach func(*step, int)) {
	visit := func(s *step, hops int) {
		distance := hops / 4
		if s.locks() {
			distance += hopCost
		}
		for _, other := range s.related {
			meanwhile := other.index > lost.index && (lost.next == nil || other.index < lost.next.index)
			if meanwhile {
				reach(s, distance)
				reach(other, distance)
			}
		}
	}
	before, after := lost.previous, lost.next
	for hops := range overtakenSteps {
		if before != nil {
			visit(before, hops)
			before = before.previous
		}
		if after != nil {
			visit(after, hops)
			after = after.next
		}
	}
}

// How little a step says by itself.
const (
	telling     = 0
	routine     = 3
	uncontested = 5
	dull        = 8
	needless    = highestCost
)

func (h *history) dullness(s *step) int {
	switch {
	case s.kind == statement, s.kind == preemption, s.pause != nil, s.Op == protocol.OpPanic, s.Op == protocol.OpPrint:
		return telling
	case s.stack.inTesting() && s.Op != protocol.OpFail:
		return needless
	case s.wokenBy == earlyTimer:
		return telling
	case s.Op == protocol.OpUnlock, s.Op == protocol.OpRUnlock:
		return needless
	case s.Op == protocol.OpGo && h.Kind != Race:
		return needless // The headings say where each goroutine was started.
	case s.Op == protocol.OpGroupWait && s.kind == waiting:
		return dull
	case s.kind == waiting, s.Op == protocol.OpGroupAdd, s.Op == protocol.OpGroupWait:
		return routine
	case s.Op == protocol.OpModify && !slices.ContainsFunc(s.related, func(other *step) bool { return other.Op != protocol.OpModify }):
		return uncontested // Most such counters are only statistics.
	case len(s.related) > 0, s.Op == protocol.OpCancel:
		return telling
	case s.wokenBy != noTimer, s.selects(), s.Op == protocol.OpFile:
		return routine
	case s.Object != 0 && h.object(s.Object).contested:
		return uncontested
	}
	return dull
}

// foldBriefLocks hides each unlock that directly follows its lock, so that one step tells both.
func (h *history) foldBriefLocks() {
	for _, s := range h.steps {
		if s.brief() {
			s.sequel.hidden = true
		}
	}
}

// brief reports whether a step takes a lock that its goroutine gives up with its next step.
func (s *step) brief() bool {
	unlock := s.sequel
	return s.kind == operation && s.locks() && unlock != nil && unlock == s.next && unlock.kind == operation && unlock.pause == nil
}
