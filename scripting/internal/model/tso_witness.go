package model

// This file shows store buffers in witnesses.
//
// In a trace a buffered store is two events: it is issued, and later completed. The
// arranger (arrange.go) gets only one task for the two, which stands for the moment at
// which the store reaches main memory. The thread's next accesses should come after that
// moment, and go ahead of it only where no other order gives the same values. Only then
// does the store show as buffered.

import (
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

func (mem *tso) arrange(a *arranger) []event {
	mem.addTasks(a)
	return mem.showBuffers(a.trace, a.order())
}

// addTasks goes through the trace, keeping track of what each buffer holds.
func (mem *tso) addTasks(a *arranger) {
	threads := len(mem.machine.threads)
	buffers := make([][]int, threads)                   // the events that issued the stores in each
	lastIssued := slices.Repeat([]int{noTask}, threads) // whether or not it has completed
	for i, e := range a.trace {
		buffer := buffers[e.thread]
		switch e.kind {
		case issued:
			a.addTask(i)
			a.mustFollow(i, lastIssued[e.thread])
			lastIssued[e.thread] = i
			buffers[e.thread] = append(buffer, i)

		case completed:
			a.addWrite(buffer[0], e.cell)
			buffers[e.thread] = buffer[1:]

		case immediate, handedOver, failure:
			a.addImmediate(i)
			if len(buffer) > 0 {
				a.shouldFollow(i, lastIssued[e.thread])
			} else {
				a.mustFollow(i, lastIssued[e.thread]) // it may be a barrier
			}
			if e.kind == handedOver {
				receiver := a.trace[i+1].thread
				a.mustFollow(i, lastIssued[receiver])
			}
			if source := latestStoreTo(e.cell, buffer, a.trace); e.onlyReads && source != noTask {
				a.addRead(i, source)
			} else {
				a.addAccess(i)
			}

		default:
			panic(unknownEvent(e))
		}
	}
}

// latestStoreTo returns the last of some events that stores to a cell, or noTask.
func latestStoreTo(c cell, stores []int, trace []event) int {
	for _, store := range slices.Backward(stores) {
		if trace[store].cell == c {
			return store
		}
	}
	return noTask
}

// showBuffers returns the events of some tasks. A store that nothing has overtaken
// becomes one immediate event. Any other is issued just before the access that
// overtakes it, and completed at its own place in the order.
func (mem *tso) showBuffers(trace []event, order []int) []event {
	threads := len(mem.machine.threads)
	unshown := make([][]int, threads) // each thread's buffered stores that have no event yet
	inBuffer := make([]int, threads)  // how many it has that are shown as issued, and not yet as completed
	for i, e := range trace {
		if e.kind == issued {
			unshown[e.thread] = append(unshown[e.thread], i)
		}
	}

	events := make([]event, 0, len(trace))
	for _, i := range order {
		e := trace[i]
		stores := unshown[e.thread]
		switch {
		case e.kind != issued:
			for ; len(stores) > 0 && stores[0] < i; stores = stores[1:] {
				events = append(events, trace[stores[0]])
				inBuffer[e.thread]++
			}
		case inBuffer[e.thread] > 0:
			e.kind = completed
			inBuffer[e.thread]--
		default:
			e.kind = immediate
			stores = stores[1:]
		}
		unshown[e.thread] = stores
		events = append(events, e)
	}
	return events
}

func (mem *tso) annotate(events []event) {
	var buffered []event // the stores in all buffers, oldest first
	for i := range events {
		e := &events[i]
		switch {
		case e.kind == issued:
			e.remark = ", into its buffer"
			buffered = append(buffered, *e)
		case e.kind == completed:
			e.words = "{cell} = {a} reaches memory"
			oldest := slices.IndexFunc(buffered, func(store event) bool { return store.thread == e.thread })
			buffered = slices.Delete(buffered, oldest, oldest+1)
		case e.onlyReads:
			e.remark = mem.remarkOnLoad(e, buffered)
		}
	}
}

// remarkOnLoad says which buffered store a load sees or misses, if any.
func (mem *tso) remarkOnLoad(load *event, buffered []event) (remark string) {
	for _, store := range buffered {
		if store.cell != load.cell {
			continue
		}
		if store.thread == load.thread {
			return ", from its own buffer"
		}
		if store.a != load.result {
			field, _ := mem.machine.locate(store.cell)
			remark = fmt.Sprintf(", not thread %d's buffered %s", store.thread+1, ir.Spell(store.a, field.Bool))
		}
	}
	return remark
}

// reorderings pairs a thread's latest buffered store with the first load of another
// shared cell that overtakes it. A fence between those two holds back the earlier stores too.
func (*tso) reorderings(s *schedule) (pairs []reordering) {
	inBuffer := make([]int, len(s.threads))
	unpaired := make([]*event, len(s.threads)) // each thread's latest buffered store, until it has its load
	for i, e := range s.events {
		if e.kind == issued {
			inBuffer[e.thread]++
			unpaired[e.thread] = &s.events[i]
			continue
		}
		if e.kind == completed {
			inBuffer[e.thread]--
			continue
		}
		store := unpaired[e.thread]
		if store == nil || inBuffer[e.thread] == 0 {
			continue
		}
		if e.onlyReads && e.cell != store.cell && !s.isPrivate(e) {
			pairs = append(pairs, reordering{earlier: *store, later: e})
			unpaired[e.thread] = nil
		}
	}
	return pairs
}
