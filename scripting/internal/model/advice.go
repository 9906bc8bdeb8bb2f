package model

// This file finds the fences that remove a finding which needs a reordering.
//
// A witness shows which pairs of accesses took effect out of order, and a fence between the
// two of each pair rules out that schedule. But the finding may have other schedules. Store
// buffering takes a fence in each thread, though any one witness shows only one store
// overtaken. So the fences are put into the code, and the cycle is searched again. If the
// finding remains, its new witness gives more fences, and so on until it is gone. Only then
// does the advice say that they would remove it.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab/explain"
)

const ordinaryInterleaving = "This is an ordinary interleaving, which volatile cannot remove: each access takes effect in the order shown."

// An advice is the fences that have been gathered against one finding.
type advice struct {
	finding finding
	model   *memoryModel
	witness *explain.Witness // its Fences and Cause are kept up to date
	edges   []fenceEdge      // where those fences go in the code, sorted
}

// advise gives a witness the fences that rule out its schedule, and leaves them for checkAdvice.
func (e *explainer) advise(witness *explain.Witness, sched *schedule, model *memoryModel) {
	a := &advice{finding: sched.finding, model: model, witness: witness}
	added := e.addFences(a, sched)
	if added {
		e.unchecked = append(e.unchecked, a)
	}
}

// addFences adds the fences that rule out a schedule, and reports whether any of them is new.
func (e *explainer) addFences(a *advice, sched *schedule) (added bool) {
	for _, pair := range sched.memory.reorderings(sched) {
		t := &sched.threads[pair.earlier.thread]
		place := placeFence(&e.Program.Actors[t.actor], t.actor, t.origin[pair.earlier.pc], t.origin[pair.later.pc])
		edges := sortedSet(slices.Concat(a.edges, place.edges), compareEdges)
		if len(edges) == len(a.edges) {
			continue
		}
		added = true
		a.edges = edges
		fence := explain.Fence{
			Actor:  e.Plan.Actors[t.actor].Name,
			After:  e.line(place.afterLine).Number,
			Before: e.line(place.beforeLine).Number,
		}
		a.witness.Fences = sortedSet(append(a.witness.Fences, fence), compareFences)
	}
	if added {
		a.setCause("would rule out this schedule, though others may remain")
	}
	return added
}

func sortedSet[T comparable](items []T, compare func(a, b T) int) []T {
	slices.SortFunc(items, compare)
	return slices.Compact(items)
}

func compareFences(a, b explain.Fence) int {
	return cmp.Or(a.After-b.After, strings.Compare(a.Actor, b.Actor), a.Before-b.Before)
}

// checkAdvice tries all advice, for as long as the budget lasts. Those with the same fences share a search.
func (e *explainer) checkAdvice() {
	for len(e.unchecked) > 0 && !e.budget.spent() {
		first := e.unchecked[0]
		var group, others []*advice
		for _, a := range e.unchecked {
			if a.model == first.model && slices.Equal(a.edges, first.edges) {
				group = append(group, a)
			} else {
				others = append(others, a)
			}
		}
		e.unchecked = others
		e.checkGroup(group)
	}
}

// checkGroup searches with the fences that a group of advice has in common. Advice whose
// finding remains gets more fences, and is left to be checked again.
func (e *explainer) checkGroup(group []*advice) {
	fenced, err := e.prepare(group[0].edges)
	if err != nil {
		return
	}
	remains := map[*advice]bool{}
	err = group[0].model.search(fenced, e.budget, func(s *search) {
		for _, a := range group {
			if _, found := s.foundAt[a.finding]; found && !remains[a] {
				remains[a] = true
				e.strengthen(a, s)
			}
		}
	})
	if err != nil {
		return
	}
	for _, a := range group {
		if !remains[a] {
			a.setCause("would remove it")
		}
	}
}

// strengthen adds fences against the way by which a search has still reached the advice's finding.
func (e *explainer) strengthen(a *advice, s *search) {
	sched := s.replay(a.finding, e.witnessBudget)
	if sched == nil {
		return
	}
	added := e.addFences(a, sched)
	if added {
		e.unchecked = append(e.unchecked, a)
	}
}

// setCause writes the witness's sentence, which ends with what the fences are known to do.
func (a *advice) setCause(claim string) {
	var places []string
	for _, fence := range a.witness.Fences {
		place := fmt.Sprintf("between lines %d and %d", fence.After, fence.Before)
		if fence.After == fence.Before {
			place = fmt.Sprintf("between the store and the load on line %d", fence.After)
		}
		places = append(places, place+" ("+fence.Actor+")")
	}
	a.witness.Cause = fmt.Sprintf("This needs a reordering, in which %s: a fence %s %s.",
		a.model.reordering, strings.Join(places, " and one "), claim)
}
