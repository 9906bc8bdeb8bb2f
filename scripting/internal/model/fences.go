package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab/explain"
)

const interleaving = "This is an ordinary interleaving, which volatile cannot remove: each access takes effect in the order shown."

// A cure is the search for fences that remove a finding which needs a reordering.
type cure struct {
	finding
	witness *explain.Witness
	stores  []storeAt // those fenced so far, in order
}

// extend adds fences that rule out the schedule, and reports whether there were any.
func (e *explainer) extend(c *cure, s *schedule) bool {
	before := len(c.stores)
	for _, pair := range s.overtakings() {
		at := storeAt{s.threads[pair.store.thread].actor, pair.store.pc}
		if slices.Contains(c.stores, at) {
			continue
		}
		c.stores = append(c.stores, at)
		fence := explain.Fence{
			Actor: e.Plan.Roles[at.actor].Name,
			After: e.line(s.instrOf(pair.store).Line).Number, Before: e.line(s.instrOf(pair.load).Line).Number,
		}
		if !slices.Contains(c.witness.Fences, fence) {
			c.witness.Fences = append(c.witness.Fences, fence)
		}
	}
	slices.SortFunc(c.stores, func(a, b storeAt) int { return cmp.Or(a.actor-b.actor, a.pc-b.pc) })
	slices.SortFunc(c.witness.Fences, func(a, b explain.Fence) int {
		return cmp.Or(a.After-b.After, strings.Compare(a.Actor, b.Actor), a.Before-b.Before)
	})
	c.witness.Cause = reordering(c.witness.Fences, "would rule out this schedule, though others may remain")
	return len(c.stores) > before
}

// prove searches again with the fences in place, and adds more for as long as
// the finding can still come about: store buffering takes one in each thread,
// though any one schedule shows a single store overtaken. Cures with the same
// fences share a search.
func (e *explainer) prove(cures []*cure) {
	for len(cures) > 0 && !e.budget.spent() {
		stores := slices.Clone(cures[0].stores)
		var group, rest []*cure
		for _, c := range cures {
			if slices.Equal(c.stores, stores) {
				group = append(group, c)
			} else {
				rest = append(rest, c)
			}
		}
		err := e.searchTSO(stores, func(s *search) {
			group = slices.DeleteFunc(group, func(c *cure) bool {
				_, remains := s.found[c.finding]
				if !remains {
					return false
				}
				if again := s.replay(c.finding, e.replays); again != nil && e.extend(c, again) {
					rest = append(rest, c)
				}
				return true
			})
		})
		if err == nil {
			for _, c := range group {
				c.witness.Cause = reordering(c.witness.Fences, "would remove it")
			}
		}
		cures = rest
	}
}

func reordering(fences []explain.Fence, effect string) string {
	var places []string
	for _, f := range fences {
		place := fmt.Sprintf("between lines %d and %d", f.After, f.Before)
		if f.After == f.Before {
			place = fmt.Sprintf("between the store and the load on line %d", f.After)
		}
		places = append(places, place+" ("+f.Actor+")")
	}
	return "This needs a reordering, in which a load goes ahead of a store that is still in its buffer: a fence " +
		strings.Join(places, " and one ") + " " + effect + "."
}
