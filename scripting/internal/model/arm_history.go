package model

// This file is one thread's part of an Arm memory: its history and its views.
//
// A history has a message for each write by another thread that may yet matter, with the
// value that it overwrote. So a cell's value at a time is that of its first message from there
// on, or else main memory's. Time 0 is before the first message, and now is after the last.
//
// A message is removed as soon as the thread can no longer read it, and the times on its two
// sides become one. That keeps states few and, in a spin wait, finite. A thread with no
// history has no state here at all.

import (
	"encoding/binary"
	"errors"
	"iter"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A view is a time, as a position in its thread's history.
type view int

func (v *view) raise(to view) { *v = max(*v, to) }

// A readiness is when a value is known. The two differ for what follows from a
// compare-and-swap, whose comparison holds back later stores but not later loads.
// Arm calls that a pick dependency.
type readiness struct{ value, pick view }

func (r readiness) join(other readiness) readiness {
	return readiness{value: max(r.value, other.value), pick: max(r.pick, other.pick)}
}

// A message is one write of a cell.
type message struct {
	cell    cell
	old     int64
	queued  int     // how many values the cell's queue had
	carried bool    // the old value had the bit of race.go
	folded  bool    // it also stands for any number of earlier writes like it
	promise promise // if the write is the thread's own, and is not yet fulfilled

	event int // its position in a trace, which is no part of a state
}

// sameValue reports whether reading one message is like reading the other.
func (m message) sameValue(other message) bool {
	return m.cell == other.cell && m.old == other.old && m.queued == other.queued && m.carried == other.carried
}

// cellViews are what a thread knows of one cell.
type cellViews struct {
	cell       cell
	ready      readiness // of the oldest value that it can still read
	acquirable view      // when an acquire can read that value, if the thread's own atomic wrote it
	lastAccess view
	ownValue   bool // main memory has the thread's own write
}

// orderViews are the views that do not belong to a register or a cell.
type orderViews struct {
	readFloor, writeFloor view // no later read, or write, takes effect before
	control               view // the branches and addresses so far are known
	lastRead, lastWrite   view
	lastRelease           view // no later LDAR takes effect before
}

type armThread struct {
	history []message
	orderViews
	regs  []readiness
	cells []cellViews // sorted by cell; one that is missing has zeros
}

func (own *armThread) clear(regs int) {
	*own = armThread{history: own.history[:0], cells: own.cells[:0], regs: slices.Grow(own.regs[:0], regs)[:regs]}
	clear(own.regs)
}

func (own *armThread) now() view { return view(len(own.history)) }

func (own *armThread) readiness(o ir.Operand) readiness {
	if o.IsReg {
		return own.regs[o.Reg]
	}
	return readiness{}
}

func (own *armThread) findCell(c cell) (int, bool) {
	return slices.BinarySearchFunc(own.cells, c, func(views cellViews, c cell) int { return int(views.cell - c) })
}

func (own *armThread) viewsOf(c cell) cellViews {
	if i, ok := own.findCell(c); ok {
		return own.cells[i]
	}
	return cellViews{}
}

// editViews returns a cell's views, which are valid until the next call for another cell.
func (own *armThread) editViews(c cell) *cellViews {
	i, ok := own.findCell(c)
	if !ok {
		own.cells = slices.Insert(own.cells, i, cellViews{cell: c})
	}
	return &own.cells[i]
}

// eachView calls visit with each view, in a fixed order. Of the registers it takes those given.
func (own *armThread) eachView(regs []ir.Reg, visit func(*view)) {
	for _, v := range [...]*view{&own.readFloor, &own.writeFloor, &own.control, &own.lastRead, &own.lastWrite, &own.lastRelease} {
		visit(v)
	}
	for _, reg := range regs {
		visit(&own.regs[reg].value)
		visit(&own.regs[reg].pick)
	}
	for i := range own.cells {
		views := &own.cells[i]
		visit(&views.ready.value)
		visit(&views.ready.pick)
		visit(&views.acquirable)
		visit(&views.lastAccess)
	}
}

// remove takes a message out of the history.
func (own *armThread) remove(position view) {
	own.history = slices.Delete(own.history, int(position), int(position)+1)
	shift := func(v *view) {
		if *v > position {
			*v--
		}
	}
	own.eachView(nil, shift)
	for i := range own.regs {
		shift(&own.regs[i].value)
		shift(&own.regs[i].pick)
	}
}

// forget removes a cell's messages before a time, and reports whether a promise was among them.
func (own *armThread) forget(c cell, before view) (brokePromise bool) {
	for i := before - 1; i >= 0; i-- {
		if own.history[i].cell == c {
			brokePromise = brokePromise || own.history[i].promise.open
			own.remove(i)
		}
	}
	return brokePromise
}

// writtenAt returns the time from which a cell had the value of a message, or its latest
// value. It returns false for the oldest value, whose time is in the cell's views.
func (own *armThread) writtenAt(c cell, position view) (view, bool) {
	if position < own.now() && own.history[position].folded {
		return 0, false
	}
	for i := position - 1; i >= 0; i-- {
		if own.history[i].cell == c {
			return i + 1, true
		}
	}
	return 0, false
}

// pastValues yields the messages whose old values a cell had at some time from a given one on,
// up to its first promise. Of a run of equal values it yields the first, which allows all that the rest do.
func (own *armThread) pastValues(c cell, from view) iter.Seq[view] {
	return func(yield func(view) bool) {
		previous := message{cell: anyCell}
		for i := from; i < own.now(); i++ {
			past := own.history[i]
			if past.cell != c {
				continue
			}
			isNew := past.folded || !past.sameValue(previous)
			if isNew && !yield(i) || past.promise.open {
				return
			}
			previous = past
		}
	}
}

// announce tells the other threads that one is about to change a cell.
func (mem *arm) announce(writer *thread, c cell) {
	m := mem.machine
	written := mem.newMessage(c)
	for i := range m.threads {
		t := &m.threads[i]
		if t == writer || !t.pending {
			continue
		}
		own := &mem.threads[i]
		if own.viewsOf(c).ownValue {
			m.touch(t)
			own.editViews(c).ownValue = false
		}
		if mem.siteOf(t).followed&c.set() != 0 {
			m.touch(t)
			own.history = append(own.history, written)
			own.mergeEqualWrites(t)
			mem.limitRepeats(own)
		}
	}
}

// newMessage returns the message of a write that is about to be made.
func (mem *arm) newMessage(c cell) message {
	m := mem.machine
	written := message{cell: c, old: m.read(c), queued: m.queueLen(c), carried: m.carries(c, valueClock)}
	if m.trace != nil {
		written.event = len(m.trace.events)
	}
	return written
}

// mergeEqualWrites removes the last message but one if its write changed nothing, as a failed
// swap on a spin lock does, and no view lies between the two. A load would never choose that time.
func (own *armThread) mergeEqualWrites(t *thread) {
	last := own.now() - 1
	if last < 1 || !own.history[last-1].sameValue(own.history[last]) || own.history[last-1].promise.open {
		return
	}
	inUse := own.history[last-1].folded
	own.eachView(t.liveAt(t.pc), func(v *view) { inUse = inUse || *v == last })
	if !inUse {
		own.remove(last - 1)
	}
}

var errHistory = errors.New(`a loop can get ahead of its stores without end, unless it has a lab.fence()`)

// limitRepeats keeps a history finite while other threads write the same values again and
// again. It removes the oldest message that is like the newest, if there are too many. In
// a bounded search the thread loses all up to there, which a real one need not read either.
// In a folded search the next such message stands for it. See searchBounded.
func (mem *arm) limitRepeats(own *armThread) {
	if mem.narrow && own.now() > narrowHistory {
		own.readFloor.raise(own.now() - narrowHistory)
		own.dropUnreadable(^cellSet(0))
	}
	newest := own.history[own.now()-1]
	var repeats []view
	for i, past := range own.history {
		if past.sameValue(newest) && !past.promise.open {
			repeats = append(repeats, view(i))
		}
	}
	if len(repeats) <= mem.maxRepeats {
		return
	}
	if mem.fold {
		own.history[repeats[1]].folded = true
		own.remove(repeats[0])
		mem.machine.inexactMove = true
		return
	}
	mem.machine.refusedMove = true
	own.readFloor.raise(repeats[0] + 1)
	own.dropUnreadable(^cellSet(0))
}

// dropUnreadable removes the messages that are too old to read, or whose cells are not followed.
func (own *armThread) dropUnreadable(followed cellSet) {
	for i := own.now() - 1; i >= 0; i-- {
		past := own.history[i]
		if !past.promise.open && (i < own.readFloor || followed&past.cell.set() == 0) {
			own.remove(i)
		}
	}
}

// endMove gives a thread's part of the memory its smallest form, once the thread has moved.
func (mem *arm) endMove(t *thread) {
	if t.status != running {
		mem.settle(t)
		return
	}
	own := mem.of(t)
	site := mem.siteOf(t)
	if !own.mayKeepPromises(site) {
		mem.machine.deadEnd = true
	}
	own.dropUnreadable(site.followed)
	own.dropDeadViews(site)
	t.pending = site.followed != 0 || site.promisable != 0
}

// dropDeadViews forgets what can make no difference from a site on, as is done with dead registers.
func (own *armThread) dropDeadViews(site *armSite) {
	if !site.waitsForRelease {
		own.lastRelease = 0
	}
	if !site.passesViewsOn {
		own.lastRead = 0
		own.lastWrite = 0
		own.roundToPromise(&own.writeFloor)
		own.roundToPromise(&own.control)
	}
	for i := range own.cells {
		views := &own.cells[i]
		if !site.passesViewsOn {
			own.roundToPromise(&views.lastAccess)
		}
		if site.loaded&views.cell.set() == 0 {
			*views = cellViews{cell: views.cell, lastAccess: views.lastAccess}
		}
	}
	own.cells = slices.DeleteFunc(own.cells, func(views cellViews) bool {
		return views == cellViews{cell: views.cell, ownValue: views.ownValue && len(own.history) == 0}
	})
}

// roundToPromise lowers a view that matters only for which promises it comes after.
func (own *armThread) roundToPromise(v *view) {
	for *v > 0 && !own.history[*v-1].promise.open {
		*v--
	}
}

func (mem *arm) encodePending(key []byte, t *thread) []byte {
	own := &mem.threads[t.index]
	key = appendNumbers(key, len(own.history))
	if len(own.history) == 0 {
		return key
	}
	for _, past := range own.history {
		key = appendNumbers(key, int(past.cell-anyCell), past.queued, packFlags(past.carried, past.folded, past.promise.open))
		key = binary.AppendVarint(key, past.old)
		if past.promise.open {
			key = appendNumbers(key, past.promise.pc)
			key = binary.AppendVarint(binary.AppendVarint(key, past.promise.a), past.promise.b)
		}
	}
	key = appendNumbers(key, len(own.cells))
	for _, views := range own.cells {
		key = appendNumbers(key, int(views.cell), packFlags(views.ownValue))
	}
	own.eachView(t.liveAt(t.pc), func(v *view) { key = binary.AppendUvarint(key, uint64(*v)) })
	return key
}

func (mem *arm) decodePending(key []byte, t *thread) int {
	own := &mem.threads[t.index]
	own.clear(t.Regs)
	r := keyReader{key: key}
	for range r.number() {
		past := message{cell: cell(r.number()) + anyCell, queued: r.number()}
		unpackFlags(r.number(), &past.carried, &past.folded, &past.promise.open)
		past.old = r.signed()
		if past.promise.open {
			past.promise = promise{open: true, pc: r.number(), a: r.signed(), b: r.signed()}
		}
		own.history = append(own.history, past)
	}
	if len(own.history) == 0 {
		return r.offset
	}
	for range r.number() {
		views := cellViews{cell: cell(r.number())}
		unpackFlags(r.number(), &views.ownValue)
		own.cells = append(own.cells, views)
	}
	own.eachView(t.liveAt(t.pc), func(v *view) { *v = view(r.number()) })
	return r.offset
}
