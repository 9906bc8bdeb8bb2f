package model

// This file finds data races: two accesses to a cell, at least one a write and at least
// one plain, that happens-before does not order.
//
// Vector clocks would make the states endless, and tell copies of an actor apart. So a
// schedule follows just one access. At any access that might race (race_candidates.go), the
// search may choose to watch it. From then on one bit, wherever a vector clock would be,
// says whether the watched access happens before that place: in each thread, in each atomic
// cell, in each clock of a primitive, and in each slot of a channel. A release copies the
// bit out of a thread, and an acquire copies it in. At a conflicting access by a thread that
// lacks the bit, the search may choose to report the race. Every choice is tried, so every
// pair is found. A schedule is dropped once no thread is left that could race.
//
// Atomics follow C: a relaxed access carries the bit only with the help of a fence, and a
// read-modify-write passes on what the value that it replaces carried. The edges of the other
// primitives are Go's, and come from their moves (see [primitive.Clocks]).

import (
	"cmp"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A race is a field and two lines of the program, the lesser first.
type race struct{ field, first, second int }

func newRace(field, a, b int) race { return race{field: field, first: min(a, b), second: max(a, b)} }

// A watch is the part of a state that a search for races adds.
type watch struct {
	watched watchedAccess
	// rivalLine is the line of an access that has been chosen to race with the watched one, or 0.
	rivalLine int
	// carriers has the places outside threads that have the bit, sorted. The value of an entry
	// is one of its cell's clocks, or firstSlot plus a position in its channel.
	carriers []entry
}

// A watchedAccess has a line of 0 until one has been chosen.
type watchedAccess struct {
	cell          cell
	line          int
	writes, plain bool
}

const (
	valueClock = 0  // the only clock of a cell that holds a value
	firstSlot  = 64 // after the bits of a primitive.Clocks
)

// A knowledge is what one thread knows of the watched access.
type knowledge uint8

const (
	knowsNow       knowledge = 1 << iota // that access happens before the thread's next step
	knewAtRelease                        // it did so at the thread's last release fence
	knowsAtAcquire                       // it will do so after the thread's next acquire fence
)

func (k knowledge) has(bit knowledge) bool { return k&bit != 0 }

// A raceSearch is what a machine keeps for a search for races, apart from its state.
type raceSearch struct {
	*raceCandidates
	found map[race]bool
	// chosen says that the access of the present move is to be watched, or reported.
	chosen bool
}

// mayChoose reports whether a thread's next step can be watched or reported. Each of its
// choices then counts twice: the odd ones choose the access, and the even ones pass it by.
func (m *machine) mayChoose(t *thread) bool {
	in := t.instr()
	if m.races == nil || in.Op.Class() != ir.Access || m.watch.rivalLine != 0 {
		return false
	}
	if m.watch.watched.line == 0 {
		return len(m.races.ofLine[fieldLine{in.Field, in.Line}]) > 0
	}
	return m.cellOf(t) == m.watch.watched.cell && !t.knows.has(knowsNow)
}

// observeAccess applies a thread's next access to happens-before. carried says whether the
// value that it reads has the bit. It returns whether the value that it writes has.
func (m *machine) observeAccess(t *thread, writes, carried bool) (carries bool) {
	in := t.instr()
	if carried && in.Op != ir.Store && in.Order != ir.Unordered {
		t.knows |= knowsAtAcquire
		if in.Order.Acquires() {
			t.knows |= knowsNow
		}
	}
	if m.races.chosen {
		m.chooseAccess(t, watchedAccess{cell: m.cellOf(t), line: in.Line, writes: writes, plain: in.Order == ir.Unordered})
	}
	return t.knows.passesOn(in, carried)
}

// passesOn reports whether a write gives its value the bit, given whether the old value has it.
func (k knowledge) passesOn(in *ir.Instr, carried bool) bool {
	switch {
	case in.Order == ir.Unordered:
		return false
	case in.Op != ir.Store && carried:
		return true
	case in.Order.Releases():
		return k.has(knowsNow)
	default:
		return k.has(knewAtRelease)
	}
}

// chooseAccess watches an access if none is watched yet, and otherwise reports its race.
func (m *machine) chooseAccess(t *thread, access watchedAccess) {
	m.noteChange()
	watched := m.watch.watched
	if watched.line == 0 {
		m.watch.watched = access
		t.knows |= knowsNow
		return
	}
	conflicts := (watched.writes || access.writes) && (watched.plain || access.plain)
	if !conflicts || t.knows.has(knowsNow) {
		m.deadEnd = true
		return
	}
	m.watch.rivalLine = access.line
}

// reportedRace returns the race of a state that has a rival.
func (m *machine) reportedRace() race {
	return newRace(m.fieldOf(m.watch.watched.cell), m.watch.watched.line, m.watch.rivalLine)
}

// watchIsUseless reports whether the state can lead to no race that is still sought.
func (m *machine) watchIsUseless() bool {
	watched := m.watch.watched
	sought := func(r race) bool { return m.races.all[r] && !m.races.found[r] }
	switch {
	case watched.line == 0:
		return false
	case m.watch.rivalLine != 0:
		return !sought(m.reportedRace())
	case !slices.ContainsFunc(m.races.ofLine[fieldLine{m.fieldOf(watched.cell), watched.line}], sought):
		return true
	}
	for i := range m.threads {
		t := &m.threads[i]
		if t.status != running || t.knows.has(knowsNow) {
			continue
		}
		future := t.site().future
		conflicting := future.writes | future.adds
		if watched.writes {
			conflicting |= future.reads
		}
		if conflicting&watched.cell.set() != 0 {
			return false
		}
	}
	return true
}

// observeFence applies a thread's next instruction, a fence, to happens-before.
func (t *thread) observeFence() {
	order := t.instr().Order
	if order.Acquires() && t.knows.has(knowsAtAcquire) {
		t.knows |= knowsNow
	}
	if order.Releases() && t.knows.has(knowsNow) {
		t.knows |= knewAtRelease
	}
}

// observeMove applies a primitive's move to happens-before, before it has changed the cell.
func (m *machine) observeMove(t *thread, c cell, move *primitive.Move) {
	field, _ := m.locate(c)
	usesQueue := move.Kind == primitive.Enqueues || move.Kind == primitive.Dequeues
	if usesQueue && field.Kind == ir.Chan {
		m.observeSlot(t, c, field.Capacity, move.Kind)
	}
	for clock := int64(0); (move.Acquires|move.Releases)>>clock != 0; clock++ {
		if move.Acquires>>clock&1 != 0 && m.carries(c, clock) {
			t.knows |= knowsNow
			// The clock of a condition's ticket ends with the ticket, whose number is used again.
			m.setCarries(c, clock, move.Kind != primitive.Dequeues)
		}
		if move.Releases>>clock&1 != 0 && t.knows.has(knowsNow) {
			m.setCarries(c, clock, true)
		}
	}
}

// observeSlot has a thread swap bits with the slot of a channel that it fills or empties.
// Slots are counted from the oldest value's, so a receive moves its own to the end.
func (m *machine) observeSlot(t *thread, c cell, capacity int, kind primitive.MoveKind) {
	knew := t.knows.has(knowsNow)
	slot := int64(firstSlot)
	if kind == primitive.Enqueues {
		slot += int64(m.queueLen(c))
	}
	if m.carries(c, slot) {
		t.knows |= knowsNow
	}
	if kind == primitive.Dequeues {
		m.setCarries(c, slot, false)
		for i := range m.watch.carriers {
			if carrier := &m.watch.carriers[i]; carrier.cell == c && carrier.value > firstSlot {
				carrier.value--
			}
		}
		slot += int64(capacity - 1)
	}
	m.setCarries(c, slot, knew)
}

// observeHandOver orders two threads both ways.
func observeHandOver(a, b *thread) {
	shared := (a.knows | b.knows) & knowsNow
	a.knows |= shared
	b.knows |= shared
}

func compareEntries(a, b entry) int {
	return cmp.Or(cmp.Compare(a.cell, b.cell), cmp.Compare(a.value, b.value))
}

// carries reports whether a clock or a slot of a cell has the bit. Outside a search for races none has.
func (s *state) carries(c cell, place int64) bool {
	return s.watch != nil && slices.Contains(s.watch.carriers, entry{cell: c, value: place})
}

func (s *state) setCarries(c cell, place int64, carries bool) {
	if s.carries(c, place) == carries {
		return
	}
	carrier := entry{cell: c, value: place}
	i, _ := slices.BinarySearchFunc(s.watch.carriers, carrier, compareEntries)
	if carries {
		s.watch.carriers = slices.Insert(s.watch.carriers, i, carrier)
	} else {
		s.watch.carriers = slices.Delete(s.watch.carriers, i, i+1)
	}
	s.noteChange()
}

func (w *watch) encode(key []byte) []byte {
	key = appendNumbers(key, w.watched.line)
	if w.watched.line == 0 {
		return key
	}
	key = appendNumbers(key, int(w.watched.cell), packFlags(w.watched.writes, w.watched.plain), w.rivalLine)
	return encodeEntries(key, w.carriers)
}

func (w *watch) decode(r *keyReader) {
	*w = watch{carriers: w.carriers[:0]}
	w.watched.line = r.number()
	if w.watched.line == 0 {
		return
	}
	w.watched.cell = cell(r.number())
	unpackFlags(r.number(), &w.watched.writes, &w.watched.plain)
	w.rivalLine = r.number()
	w.carriers = r.appendEntries(w.carriers)
}
