package model

// This file finds the weakest orders and fences that remove a finding which needs a reordering.
//
// A witness shows which pairs of accesses took effect out of order, and each pair gets the
// weakest cure that it has not had yet. But the finding may have other schedules, on this
// machine or another. Store buffering takes a cure in each thread, though any one witness shows
// only one store overtaken. So the cures are put into the code, and every weak model is searched
// again. If the finding remains, its new witness gives more cures, and so on until it is gone.
// Only then does the advice say that they would remove it. Last, each cure that the others
// make needless is dropped.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

const ordinaryInterleaving = "This is an ordinary interleaving, which volatile cannot remove: each access takes effect in the order shown."

// An advice is the cures that have been gathered against one finding.
type advice struct {
	finding finding
	model   *memoryModel
	witness *explain.Witness // its Fences, Orders and Cause are kept up to date
	cures   []cure
}

// A cure is a stronger order for an access, or a fence between two. Its positions are those of the compiled code.
type cure struct {
	order     ir.Order
	actor, pc int
	laterPC   int // of the second access, or noPC if the cure is an order
}

const noPC = -1

// advise gives a witness the cures that rule out its schedule, and leaves them for checkAdvice.
func (e *explainer) advise(witness *explain.Witness, sched *schedule, model *memoryModel) {
	a := &advice{finding: sched.finding, model: model, witness: witness}
	witness.Cause = "This needs a reordering, in which " + model.reordering + "."
	added := e.addCures(a, sched)
	if added {
		e.describeAdvice(a, "would rule out this schedule, though others may remain")
		e.advice = append(e.advice, a)
	}
}

// addCures adds cures against a schedule, and reports whether there is any new one.
func (e *explainer) addCures(a *advice, sched *schedule) (added bool) {
	tried := slices.Clone(a.cures) // which the schedule's code has already
	for _, pair := range sched.memory.reorderings(sched) {
		for _, cures := range e.curesFor(sched, pair) {
			if e.patchOf(slices.Concat(tried, cures)).key() != e.patchOf(tried).key() {
				a.cures = append(a.cures, slices.DeleteFunc(cures, func(c cure) bool { return slices.Contains(a.cures, c) })...)
				break
			}
		}
	}
	return len(a.cures) > len(tried)
}

// curesFor returns the ways to keep two accesses in order, weakest first.
func (e *explainer) curesFor(sched *schedule, pair reordering) (ways [][]cure) {
	t := &sched.threads[pair.earlier.thread]
	earlierPC := t.origin[pair.earlier.pc]
	laterPC := t.origin[pair.later.pc]
	earlier := &e.Program.Actors[t.actor].Code[earlierPC]
	later := &e.Program.Actors[t.actor].Code[laterPC]
	fence := func(order ir.Order) []cure { return []cure{{order, t.actor, earlierPC, laterPC}} }
	order := func(order ir.Order, pc int) []cure { return []cure{{order, t.actor, pc, noPC}} }

	// An order holds back less than a fence does.
	reads := earlier.Op != ir.Store
	writes := !pair.later.onlyReads
	if reads && e.takesOrder(earlier) {
		ways = append(ways, order(ir.Acquire, earlierPC))
	}
	if writes && e.takesOrder(later) {
		ways = append(ways, order(ir.Release, laterPC))
	}
	if reads && !e.takesOrder(earlier) {
		ways = append(ways, fence(ir.Acquire))
	}
	if writes && !e.takesOrder(later) {
		ways = append(ways, fence(ir.Release))
	}
	if e.takesOrder(earlier) && e.takesOrder(later) {
		ways = append(ways, slices.Concat(order(ir.SeqCst, earlierPC), order(ir.SeqCst, laterPC)))
	}
	return append(ways, fence(ir.SeqCst))
}

// takesOrder reports whether a script can give an instruction an order, and leave its field as it is.
func (e *explainer) takesOrder(in *ir.Instr) bool {
	isX86Move := e.Assembly && in.Order == ir.Unordered
	return e.Program.Fields[in.Field].Kind.Order() == ir.SeqCst && in.Op.Class() == ir.Access && !isX86Move
}

// patchOf returns the changes that some cures make. It leaves out an order that an access has anyway.
func (e *explainer) patchOf(cures []cure) patch {
	p := patch{fences: map[fenceEdge]ir.Order{}, orders: map[accessLine]ir.Order{}}
	for _, c := range cures {
		f := &e.Program.Actors[c.actor]
		if c.laterPC != noPC {
			e.witnessBudget.work += int64(len(f.Code))
			for _, edge := range placeFence(f, c.actor, c.pc, c.laterPC).edges {
				p.fences[edge] = joinOrders(p.fences[edge], c.order)
			}
			continue
		}
		in := &f.Code[c.pc]
		order := joinOrders(joinOrders(in.Order, c.order), p.orders[lineOfAccess(in)])
		if order != in.Order {
			p.orders[lineOfAccess(in)] = order
		}
	}
	return p
}

// key is equal for equal patches, since fmt sorts a map.
func (p patch) key() string { return fmt.Sprint(p.fences, p.orders) }

// A trial is what the searches of a patched program have shown so far.
type trial struct {
	found    map[finding]bool
	complete bool
}

// checkAdvice tries all advice. With its cures a workload has far fewer states, so a
// little more work is worth while even where the search itself has used up the budget.
func (e *explainer) checkAdvice() {
	if !e.knowsAllOfSC { // plain interleaving may give the finding too, and then no cure removes it
		return
	}
	e.tryAdvice()
	if !e.budget.spent() || e.budget.cancelled() {
		return
	}
	spent := e.budget
	e.budget = spent.extra(min(spent.limit/2, maxWitnessWork))
	e.tryAdvice()
	spent.work += e.budget.work
	e.budget = spent
}

// tryAdvice completes all advice and then trims it, for as long as the budget lasts.
func (e *explainer) tryAdvice() {
	var checked []*advice
	for _, a := range e.advice {
		if e.strengthen(a) {
			e.describeAdvice(a, "would remove it")
			checked = append(checked, a)
		}
	}
	for _, a := range checked {
		for i := 0; i < len(a.cures) && len(a.cures) > 1; i++ {
			others := slices.Delete(slices.Clone(a.cures), i, i+1)
			if e.removes(others, a.finding, nil) {
				a.cures = others
				i--
			}
		}
		e.describeAdvice(a, "would remove it")
	}
}

// strengthen adds cures until they remove the finding, and reports whether it got there.
func (e *explainer) strengthen(a *advice) bool {
	for {
		added := false
		removed := e.removes(a.cures, a.finding, func(s *search) {
			if sched := s.replay(a.finding, e.witnessBudget); sched != nil {
				added = e.addCures(a, sched)
			}
		})
		if removed || !added {
			return removed
		}
		e.describeAdvice(a, "would rule out this schedule, though others may remain")
	}
}

// removes reports whether it can show that no weak model has a finding once some cures are in
// place. If a search reaches the finding, it passes that search to remains, unless that is nil.
func (e *explainer) removes(cures []cure, f finding, remains func(*search)) bool {
	changes := e.patchOf(cures)
	known := e.trials[changes.key()]
	if known == nil {
		known = &trial{found: map[finding]bool{}}
		e.trials[changes.key()] = known
	}
	if known.found[f] && remains == nil || !known.found[f] && known.complete {
		return !known.found[f]
	}

	if e.budget.spent() {
		return false
	}
	p, err := e.prepare(changes)
	if err != nil {
		return false
	}
	p.raceFree = e.program.raceFree // a stronger order makes no new race
	p.goal = &f
	reached := false
	for _, model := range e.models[1:] {
		err := model.search(p, e.budget, func(s *search) {
			for _, other := range s.findings {
				known.found[other] = true
			}
			reached = s.hasAllSought()
			if reached && remains != nil {
				remains(s)
			}
		})
		if err != nil || reached {
			return false
		}
	}
	known.complete = true
	return true
}

// describeAdvice gives the witness its cures, and a sentence that ends with what those are known to do.
func (e *explainer) describeAdvice(a *advice, claim string) {
	changes := e.patchOf(a.cures)
	var phrases []cureWords
	a.witness.Fences = nil
	a.witness.Orders = nil
	for _, c := range a.cures {
		f := &e.Program.Actors[c.actor]
		actor := e.Plan.Actors[c.actor].Name
		if c.laterPC != noPC {
			place := placeFence(f, c.actor, c.pc, c.laterPC)
			order := changes.fences[place.edges[0]]
			fence := explain.Fence{Actor: actor, After: e.line(place.afterLine).Number, Before: e.line(place.beforeLine).Number}
			if order != ir.SeqCst {
				fence.Order = order.String()
			}
			a.witness.Fences = append(a.witness.Fences, fence)
			phrases = append(phrases, fenceWords(fence, order, &f.Code[c.pc], &f.Code[c.laterPC]))
			continue
		}
		in := &f.Code[c.pc]
		if order, changed := changes.orders[lineOfAccess(in)]; changed {
			stronger := explain.Order{Actor: actor, Line: e.line(in.Line).Number, Field: e.Program.Fields[in.Field].Name, Order: order.String()}
			a.witness.Orders = append(a.witness.Orders, stronger)
			place := fmt.Sprintf("on the %s of s.%s on line %d (%s)", accessKind(in.Op), stronger.Field, stronger.Line, actor)
			phrases = append(phrases, cureWords{line: stronger.Line, what: fmt.Sprintf("%q", stronger.Order), where: place})
		}
	}
	a.witness.Fences = sortedSet(a.witness.Fences, func(a, b explain.Fence) int {
		return cmp.Or(a.After-b.After, cmp.Compare(a.Actor, b.Actor), a.Before-b.Before)
	})
	a.witness.Orders = sortedSet(a.witness.Orders, func(a, b explain.Order) int {
		return cmp.Or(a.Line-b.Line, cmp.Compare(a.Actor, b.Actor), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Order, b.Order))
	})
	a.witness.Cause = fmt.Sprintf("This needs a reordering, in which %s: %s %s.", a.model.reordering, joinCureWords(phrases), claim)
}

func sortedSet[T comparable](items []T, compare func(a, b T) int) []T {
	slices.SortFunc(items, compare)
	return slices.Compact(items)
}

// cureWords are the phrase for one cure.
type cureWords struct {
	line        int
	what, where string
}

func fenceWords(fence explain.Fence, order ir.Order, earlier, later *ir.Instr) cureWords {
	place := fmt.Sprintf("between lines %d and %d", fence.After, fence.Before)
	if fence.After == fence.Before {
		first, second := accessKind(earlier.Op), accessKind(later.Op)
		place = fmt.Sprintf("between the %s and the %s on line %d", first, second, fence.After)
		if first == second {
			place = fmt.Sprintf("between the %ss on line %d", first, fence.After)
		}
	}
	return cureWords{line: fence.After, what: fenceName(order), where: place + " (" + fence.Actor + ")"}
}

func joinCureWords(phrases []cureWords) string {
	phrases = sortedSet(phrases, func(a, b cureWords) int { return cmp.Or(a.line-b.line, cmp.Compare(a.where, b.where)) })
	var parts []string
	for i, phrase := range phrases {
		what := phrase.what
		if i > 0 && what == phrases[i-1].what && strings.HasSuffix(what, "fence") {
			what = "one"
		}
		parts = append(parts, what+" "+phrase.where)
	}
	return strings.Join(parts, " and ")
}
