package model

// This file shows Arm's reorderings in witnesses.
//
// A trace has each thread's steps in its own order, and each access has the earliest moment
// at which it can have taken effect. Sorted by those, the events are in an order that Arm
// allows. The arranger (arrange.go) then takes back each reordering that the values do not
// need. It makes no new one, so every dependency and barrier still holds.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A moment is a place in a trace. The zero moment stands for that of the event which has it.
type moment struct {
	known bool
	event int
	// justBefore says that it is the end of the time before the event.
	justBefore bool
}

func momentOf(event int) moment { return moment{known: true, event: event} }

func (a moment) compare(b moment) int {
	return cmp.Or(cmp.Compare(a.event, b.event), cmp.Compare(ir.Bit(b.justBefore), ir.Bit(a.justBefore)))
}

// moment returns the last moment of a time, if there is a trace.
func (own *armThread) moment(time view, tr *trace) moment {
	if tr == nil || time == own.now() {
		return moment{}
	}
	return moment{known: true, event: own.history[time].event, justBefore: true}
}

// isLocal reports whether an event is one whose moment no other thread can tell.
func (mem *arm) isLocal(e event) bool { return e.cell == anyCell || mem.machine.isPrivate(e) }

func (mem *arm) arrange(a *arranger) []event {
	a.last = noTask // an access that was overtaken is shown even after the failure that it explains
	order := mem.sortByMoment(a.trace)
	rank := make([]int, len(a.trace))
	for position, i := range order {
		rank[i] = position
	}
	mem.addThreadOrder(a, rank)

	for _, i := range order {
		if store := forwardedFrom(a.trace, i, rank); store != noTask {
			a.addRead(i, store)
		} else {
			a.addAccess(i)
		}
	}
	return a.events()
}

// sortByMoment returns the positions of a trace's events, but for promises, in the order in which they took effect.
func (mem *arm) sortByMoment(trace []event) (order []int) {
	for i := range trace {
		e := &trace[i]
		if e.kind == issued {
			continue
		}
		if !e.at.known {
			e.at = momentOf(i)
		}
		order = append(order, i)
	}
	slices.SortStableFunc(order, func(i, j int) int { return trace[i].at.compare(trace[j].at) })
	return order
}

// addThreadOrder makes each event a task. It must follow the earlier steps of its thread
// that took effect before it, and should follow the last of them to take effect.
func (mem *arm) addThreadOrder(a *arranger, rank []int) {
	steps := make([][]int, len(mem.machine.threads))
	last := slices.Repeat([]int{noTask}, len(steps))
	inOrder := make([]bool, len(a.trace)) // the event follows all the earlier ones of its thread
	followSteps := func(i, thread int) {
		for _, earlier := range slices.Backward(steps[thread]) {
			if rank[earlier] > rank[i] {
				continue
			}
			a.mustFollow(i, earlier)
			if inOrder[earlier] {
				return
			}
		}
	}
	for i, e := range a.trace {
		if e.kind == issued {
			continue
		}
		a.addTask(i)
		inOrder[i] = last[e.thread] == noTask || rank[last[e.thread]] < rank[i]
		followSteps(i, e.thread)
		if inOrder[i] {
			last[e.thread] = i
		} else {
			a.shouldFollow(i, last[e.thread])
		}
		if e.kind == handedOver { // the receiver must have arrived
			followSteps(i, a.trace[i+1].thread)
		} else if i > 0 && a.trace[i-1].kind == handedOver {
			a.mustFollow(i, i-1)
		}
		steps[e.thread] = append(steps[e.thread], i)
	}
}

// forwardedFrom returns the store of its own thread that a load reads before that has taken effect, or noTask.
func forwardedFrom(trace []event, load int, rank []int) int {
	e := trace[load]
	if !e.onlyReads || e.at == momentOf(load) {
		return noTask
	}
	for i, earlier := range slices.Backward(trace[:load]) {
		if earlier.thread != e.thread || earlier.cell != e.cell || earlier.onlyReads || earlier.kind == issued {
			continue
		}
		if rank[i] > rank[load] {
			return i
		}
		break
	}
	return noTask
}

// overtaken returns the positions of the accesses that the one at a position goes ahead of, in their thread's order.
func (mem *arm) overtaken(events []event, position int) (late []int) {
	early := events[position]
	if !early.at.known || early.at == momentOf(early.sequence) {
		return nil
	}
	for i := position + 1; i < len(events); i++ {
		e := events[i]
		if e.thread == early.thread && e.sequence < early.sequence && !mem.isLocal(e) {
			late = append(late, i)
		}
	}
	slices.SortFunc(late, func(i, j int) int { return events[i].sequence - events[j].sequence })
	return late
}

func (mem *arm) annotate(events []event) {
	for i := range events {
		late := mem.overtaken(events, i)
		for _, j := range late {
			events[j].remark = cmp.Or(events[j].remark, ", late")
		}
		if len(late) > 0 {
			field, index := mem.machine.locate(events[late[0]].cell)
			events[i].remark = fmt.Sprintf(", early: ahead of its %s of %s", accessName(events[late[0]]), field.CellName(index))
		}
	}
}

func accessName(e event) string {
	if e.onlyReads {
		return "read"
	}
	return "write"
}

// reorderings pairs each early access with the last access to another cell that it goes ahead
// of. Timeless accesses are left out, since they are only carried along by the others.
func (mem *arm) reorderings(s *schedule) (pairs []reordering) {
	timeless := func(e event) bool { return mem.sites[e.thread][e.pc].timeless }
	for i, early := range s.events {
		for _, j := range slices.Backward(mem.overtaken(s.events, i)) {
			if late := s.events[j]; late.cell != early.cell && !timeless(late) && !timeless(early) {
				pairs = append(pairs, reordering{earlier: late, later: early})
				break
			}
		}
	}
	return pairs
}
