package model

// This file lets a store take effect before its thread gets to it.
//
// A thread's memory agent makes the promises. To find them it looks ahead: it runs a copy of
// the thread alone, in every way, with a blank promise in its history that stands for the
// present. The thread's next access then takes effect after the present, and so does all that
// is ordered after that access. A store that the copy could still have made at the present may
// be promised. So no value comes out of thin air.

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A promise is an instruction and the operands that it must have.
type promise struct {
	open bool // false in a message that is no promise
	pc   int
	a, b int64
}

func (t *thread) nextPromise() promise {
	return promise{open: true, pc: t.pc, a: t.value(t.instr().A), b: t.value(t.instr().B)}
}

// A promisedWrite is a promise together with its cell.
type promisedWrite struct {
	promise
	cell cell
}

func (own *armThread) hasPromise() bool {
	return slices.ContainsFunc(own.history, func(past message) bool { return past.promise.open })
}

func (own *armThread) firstPromise(c cell) (view, bool) {
	i := slices.IndexFunc(own.history, func(past message) bool { return past.promise.open && past.cell == c })
	return view(i), i >= 0
}

// ownLatest returns the message with the value of a cell that only this thread writes.
// Main memory has it unless a later one is promised.
func (own *armThread) ownLatest(c cell) view {
	if position, promised := own.firstPromise(c); promised {
		return position
	}
	return own.now()
}

// mayFulfil reports whether a thread's next instruction is what a message has promised, and can have been that early.
func (mem *arm) mayFulfil(t *thread, position view) bool {
	own := mem.of(t)
	promised := own.history[position]
	return promised.promise == t.nextPromise() && own.earliestWrite(t.instr(), promised.cell) <= position
}

// mayKeepPromises reports false if it is plain that some promise cannot be fulfilled.
func (own *armThread) mayKeepPromises(site *armSite) bool {
	for i, past := range own.history {
		if !past.promise.open {
			continue
		}
		isAhead := site.promisable&past.cell.set() != 0 || past.cell == anyCell && site.promisable != 0
		if !isAhead || max(own.writeFloor, own.control, own.viewsOf(past.cell).lastAccess) > view(i) {
			return false
		}
	}
	return true
}

// hasPromises reports whether some promise is open, so that the state may prove to be impossible.
func (m *machine) hasPromises() bool {
	if m.arm == nil {
		return false
	}
	for i := range m.threads {
		if m.threads[i].pending && m.arm.threads[i].hasPromise() {
			return true
		}
	}
	return false
}

func (mem *arm) pendingChoices(t *thread) int64 { return int64(len(mem.possiblePromises(t))) }

// completePending makes a promise.
func (mem *arm) completePending(t *thread, choice int64) {
	m := mem.machine
	promised := mem.possiblePromises(t)[choice]
	in := &t.Code[promised.pc]
	written := mem.newMessage(promised.cell)
	written.promise = promised.promise
	own := mem.of(t)
	own.history = append(own.history, written)

	access := primitive.Apply(in.Op, written.old, promised.a, promised.b)
	mem.announce(t, promised.cell)
	m.write(promised.cell, access.Value)
	m.setCarries(promised.cell, valueClock, t.knows.passesOn(in, written.carried))
	if m.trace != nil {
		eff := effect{kind: issued, result: access.Result, words: access.Says}
		m.record(event{effect: eff, thread: t.index, pc: promised.pc, cell: promised.cell, a: promised.a, b: promised.b})
	}
}

// possiblePromises returns the stores that a thread may promise now.
func (mem *arm) possiblePromises(t *thread) []promisedWrite {
	// A draw or a timeless access can just as well come before the promise.
	site := mem.siteOf(t)
	if site.promisable == 0 || site.timeless || !t.instr().Op.HasCell() {
		return nil
	}
	if mem.lookahead == nil {
		mem.lookahead = newLookahead(mem.machine)
	}
	found := mem.lookahead.promises(mem, t)
	own := mem.of(t)
	if !own.hasPromise() {
		return found
	}
	return slices.DeleteFunc(slices.Clone(found), func(next promisedWrite) bool {
		repeats := 0
		for _, past := range own.history {
			repeats += int(ir.Bit(past.promise == next.promise && past.cell == next.cell))
		}
		tooMany := repeats >= mem.maxRepeats
		mem.machine.refusedMove = mem.machine.refusedMove || tooMany
		return tooMany
	})
}

// A lookahead is a machine with one thread.
type lookahead struct {
	*machine
	known   map[lookaheadStart][]promisedWrite
	scratch []byte
}

type lookaheadStart struct {
	class *class
	key   string
}

// maxKnownLookaheads bounds the memory that goes to remembering answers, at a few megabytes.
const maxKnownLookaheads = 1 << 15

func newLookahead(outer *machine) *lookahead {
	m := &machine{program: outer.program}
	m.threads = make([]thread, 1)
	m.memory = armRules{sites: make([][]armSite, 1)}.newMemory(m)
	m.arm.isLookahead = true
	return &lookahead{machine: m, known: map[lookaheadStart][]promisedWrite{}}
}

// promises returns the stores of a thread that can take effect before its next instruction.
func (l *lookahead) promises(outer *arm, original *thread) []promisedWrite {
	l.budget = outer.machine.budget
	l.scratch = outer.machine.encodeThread(l.scratch[:0], original)
	l.scratch = outer.machine.encodeShared(l.scratch)
	l.chargeState(l.scratch)
	if found, ok := l.known[lookaheadStart{original.class, string(l.scratch)}]; ok {
		return found
	}
	start := lookaheadStart{original.class, string(l.scratch)}

	t := &l.threads[0]
	*t = thread{class: original.class, pc: original.pc, phase: original.phase, regs: slices.Clone(original.regs)}
	t.pending = true
	t.touched = true
	l.arm.sites[0] = outer.sites[original.index]
	l.arm.decodePending(outer.encodePending(nil, original), t)
	own := l.arm.of(t)
	own.history = append(own.history, message{cell: anyCell, promise: promise{open: true}})
	l.changed = append(l.changed[:0], outer.machine.changed...)
	l.queued = append(l.queued[:0], outer.machine.queued...)
	l.noteChange()

	found := l.search(t)
	if len(l.known) == maxKnownLookaheads {
		clear(l.known)
	}
	l.known[start] = found
	return found
}

// search visits all that the thread can do while the blank promise might still be fulfilled.
func (l *lookahead) search(t *thread) (found []promisedWrite) {
	queue := [][]byte{l.encode(nil, false)}
	seen := map[string]bool{}
	for visited := 0; visited < len(queue) && !l.budget.spent(); visited++ {
		l.decode(queue[visited])
		if next, ok := l.promisableNow(t); ok && visited > 0 && !slices.Contains(found, next) {
			found = append(found, next)
		}
		isFirstLoad := visited == 0 && t.instr().Op == ir.Load
		l.arm.late = isFirstLoad
		choices := l.choices(t)
		for choice := int64(0); choice < choices && !l.budget.spent(); choice++ {
			l.arm.late = isFirstLoad
			l.move(t.agent(), choice)
			if !l.deadEnd {
				key := l.encode(nil, false)
				l.chargeState(key)
				if !seen[string(key)] {
					seen[string(key)] = true
					queue = append(queue, key)
				}
			}
			l.undo()
		}
	}
	return found
}

// promisableNow reports whether the thread's next instruction could fulfil the blank promise.
func (l *lookahead) promisableNow(t *thread) (promisedWrite, bool) {
	if !l.arm.siteOf(t).writesEarly {
		return promisedWrite{}, false
	}
	in := t.instr()
	c := l.cellOf(t)
	own := l.arm.of(t)
	present, _ := own.firstPromise(anyCell)
	_, fulfilsAnother := own.firstPromise(c)
	possible := !fulfilsAnother && own.earliestWrite(in, c) <= present && writes(in.Op, l.read(c), t.value(in.A))
	return promisedWrite{promise: t.nextPromise(), cell: c}, possible
}
