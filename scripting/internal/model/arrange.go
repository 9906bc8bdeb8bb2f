package model

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// The search buffers a store as early, and flushes it as late, as it likes. An
// arranger puts the same events in an order with the same results that people
// can read: a thread keeps its turn while it can, and a store shows as buffered
// only where no order without that exists.
type arranger struct {
	*schedule
	trace  []event
	target int    // the failure to end with, or noTask
	tasks  []task // for each event; a buffered store's is its arrival in memory

	unissued [][]int // each thread's buffered stores that events does not have yet
	waiting  []int   // how many stores each thread has in its buffer, going by events
}

type task struct {
	after []int // what must come first
	// behind is the thread's latest buffered store, which comes first if it can.
	behind       int
	next         int // in its thread
	done, sought bool
}

const noTask = -1

// arrange sets the schedule's events. Given a target, it keeps only those that lead to it.
func (s *schedule) arrange(trace []event, target int) {
	threads := len(s.threads)
	a := &arranger{schedule: s, trace: trace, target: target, unissued: make([][]int, threads), waiting: make([]int, threads)}
	s.events = make([]event, 0, len(trace))
	a.link()
	if target != noTask {
		a.keepCauses()
	}
	for i := range trace {
		a.seek(i)
	}
}

// link works out what each event depends on.
func (a *arranger) link() {
	type threadLog struct {
		any, ran, stored int   // its last event, last unbuffered one, and last buffered one
		buffer           []int // as in the trace
	}
	threads := slices.Repeat([]threadLog{{any: noTask, ran: noTask, stored: noTask}}, len(a.unissued))
	cells := accessLog{written: map[cell]int{}, readers: map[int][]int{}}
	a.tasks = slices.Repeat([]task{{behind: noTask, next: noTask}}, len(a.trace))
	for i, e := range a.trace {
		t, k := &threads[e.thread], &a.tasks[i]
		if e.kind == flushed {
			store := &a.tasks[t.buffer[0]]
			store.after = append(store.after, cells.write(e.cell, t.buffer[0])...)
			k.done, t.buffer = true, t.buffer[1:]
			continue
		}
		if t.any != noTask {
			a.tasks[t.any].next = i
		}
		t.any, k.after = i, append(k.after, t.ran)
		if e.kind == buffered {
			k.after, t.stored, t.buffer = append(k.after, t.stored), i, append(t.buffer, i)
			a.unissued[e.thread] = append(a.unissued[e.thread], i)
			continue
		}
		if t.ran = i; len(t.buffer) > 0 {
			k.behind = t.stored
		} else {
			k.after = append(k.after, t.stored)
		}
		if e.kind == handsOver { // it needs the receiver to have arrived
			receiver := threads[a.trace[i+1].thread]
			k.after = append(k.after, receiver.ran, receiver.stored)
		}
		k.after = append(k.after, a.access(&cells, i, t.buffer)...)
	}
}

// access logs an event's use of its cell, and returns what that must come after.
func (a *arranger) access(cells *accessLog, i int, buffer []int) []int {
	e := a.trace[i]
	if e.cell == anyCell {
		return nil
	}
	if !e.onlyReads {
		return cells.write(e.cell, i)
	}
	for _, store := range slices.Backward(buffer) {
		if a.trace[store].cell == e.cell {
			cells.readers[store] = append(cells.readers[store], i)
			return nil
		}
	}
	last := cells.lastWrite(e.cell)
	cells.readers[last] = append(cells.readers[last], i)
	return []int{max(last, noTask)}
}

func (s *schedule) instrOf(e event) *ir.Instr { return &s.threads[e.thread].Code[e.pc] }

// An accessLog has the last write to each cell, and the reads of each write.
type accessLog struct {
	written map[cell]int
	readers map[int][]int
}

// lastWrite names a cell's first value by a negative number of its own.
func (l *accessLog) lastWrite(c cell) int {
	if last, ok := l.written[c]; ok {
		return last
	}
	return noTask - int(c)
}

func (l *accessLog) write(c cell, i int) (after []int) {
	last := l.lastWrite(c)
	l.written[c] = i
	return append(l.readers[last], max(last, noTask))
}

// keepCauses drops the events that the target does not depend on.
func (a *arranger) keepCauses() {
	needed := make([]bool, len(a.tasks))
	for pending := []int{a.target}; len(pending) > 0; pending = pending[1:] {
		if i := pending[0]; i != noTask && !needed[i] {
			needed[i] = true
			pending = append(append(pending, a.tasks[i].after...), a.tasks[i].behind)
		}
	}
	for i := range a.tasks {
		a.tasks[i].done = !needed[i]
	}
}

// blocker returns a task that should come before i and has not.
func (a *arranger) blocker(i int) int {
	k := &a.tasks[i]
	for len(k.after) > 0 && (k.after[0] == noTask || a.tasks[k.after[0]].done) {
		k.after = k.after[1:]
	}
	switch {
	case len(k.after) > 0:
		return k.after[0]
	case k.behind != noTask && !a.tasks[k.behind].done:
		return k.behind
	default:
		return noTask
	}
}

// seek emits a task, after what blocks it. Where blockers form a circle, one of
// them is a store that its thread has to overtake: the trace itself obeys the rest.
func (a *arranger) seek(goal int) {
	for path := []int{goal}; len(path) > 0 && (a.target == noTask || !a.tasks[a.target].done); {
		i := path[len(path)-1]
		a.tasks[i].sought = true
		switch blocker := a.blocker(i); {
		case a.tasks[i].done:
			path = path[:len(path)-1]
		case blocker == noTask:
			for i != noTask && !a.tasks[i].done && a.blocker(i) == noTask {
				a.emit(i)
				i = a.tasks[i].next
			}
		case !a.tasks[blocker].sought:
			path = append(path, blocker)
		default:
			at := slices.Index(path, blocker)
			at += a.overtaker(path[at:])
			a.tasks[path[at]].behind = noTask
			for _, j := range path[at+1:] {
				a.tasks[j].sought = false
			}
			path = path[:at+1]
		}
	}
}

// overtaker returns the place in a circle of a task that only a buffered store
// holds up. It starts from a shared access: a private one that went ahead by
// itself would show a buffer that explains nothing.
func (a *arranger) overtaker(circle []int) int {
	free := func(i int) bool { return a.tasks[i].done || len(a.tasks[i].after) == 0 }
	from := max(0, slices.IndexFunc(circle, func(i int) bool {
		e := a.trace[i]
		return a.tasks[i].behind != noTask && !a.threads[e.thread].sites[e.pc].private
	}))
	return (from + slices.IndexFunc(slices.Concat(circle[from:], circle[:from]), free)) % len(circle)
}

func (a *arranger) emit(i int) {
	e := a.trace[i]
	a.tasks[i].done = true
	unissued := &a.unissued[e.thread]
	switch {
	case e.kind == fails && i != a.target: // its thread has yet to get there
		return
	case e.kind != buffered:
		for ; len(*unissued) > 0 && (*unissued)[0] < i; *unissued = (*unissued)[1:] {
			a.events = append(a.events, a.trace[(*unissued)[0]])
			a.waiting[e.thread]++
		}
	case a.waiting[e.thread] > 0:
		a.waiting[e.thread]--
		e.kind = flushed
	default:
		e.kind, *unissued = ran, (*unissued)[1:]
	}
	a.events = append(a.events, e)
	if e.kind == handsOver {
		a.emit(i + 1)
	}
}

// overtakings returns, for each store that a load of another shared cell went
// ahead of while it was its thread's latest, that store and the first such load.
func (s *schedule) overtakings() (pairs []overtaking) {
	waiting := make([]int, len(s.threads))
	latest := make([]*event, len(s.threads))
	for i, e := range s.events {
		switch store := latest[e.thread]; {
		case e.kind == buffered:
			waiting[e.thread]++
			latest[e.thread] = &s.events[i]
		case e.kind == flushed:
			waiting[e.thread]--
		case waiting[e.thread] > 0 && store != nil && e.onlyReads && e.cell != store.cell && !s.threads[e.thread].sites[e.pc].private:
			pairs, latest[e.thread] = append(pairs, overtaking{*store, e}), nil
		}
	}
	return pairs
}
