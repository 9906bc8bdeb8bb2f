package model

// This file lets a store take effect before its thread gets to it.
//
// A thread's memory agent makes the promises. To find them it looks ahead: it runs a copy of
// the thread alone, in every way, with a blank promise in its history that stands for the
// present. The thread's next access then takes effect after the present, and so does all that
// is ordered after that access. A store that the copy could still have made at the present may
// be promised. So no value comes out of thin air.
//
// The same run tells whether the thread's open promises survive that. If not, its next access
// has taken effect already, whatever the others do. It then moves before any of them, which
// spares the search most of the states that have promises.

import (
	"slices"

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

func (w promisedWrite) isIn(past message) bool {
	return past.promise == w.promise && past.cell == w.cell
}

func (own *armThread) hasPromise() bool {
	return slices.ContainsFunc(own.history, func(past message) bool { return past.promise.open })
}

func (own *armThread) countPromises(counts func(message) bool) (n int) {
	for _, past := range own.history {
		if past.promise.open && counts(past) {
			n++
		}
	}
	return n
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
	if mem.repeatsTooOften(t, promised) {
		own.remove(view(slices.IndexFunc(own.history, promised.isIn)))
		written.folded = true
		m.inexactMove = true
	}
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

// lookAhead returns what a thread can do if its next step is yet to take effect.
func (mem *arm) lookAhead(t *thread) prospects {
	// A draw or a timeless access can just as well come first.
	site := mem.siteOf(t)
	if site.promisable == 0 || site.timeless || !t.instr().Op.HasCell() {
		return prospects{}
	}
	if mem.lookahead == nil {
		mem.lookahead = newLookahead(mem.machine)
	}
	return mem.lookahead.run(mem, t)
}

// appendUrgent appends the agents of the threads that cannot keep their promises if they wait. It
// returns false if there is no such thread. One that cannot move either has broken a promise.
func (mem *arm) appendUrgent(enabled []enabledAgent) (_ []enabledAgent, found bool) {
	for i := range mem.threads {
		t := &mem.machine.threads[i]
		if !t.pending || !mem.threads[i].hasPromise() || mem.lookAhead(t).keepsPromises {
			continue
		}
		found = true
		if n := mem.machine.choices(t); n > 0 {
			enabled = append(enabled, enabledAgent{t.agent(), n})
		}
	}
	return enabled, found
}

// possiblePromises returns the stores that a thread may promise now.
func (mem *arm) possiblePromises(t *thread) []promisedWrite {
	if mem.narrow && mem.machine.hasPromises() {
		return nil
	}
	found := mem.lookAhead(t).writes
	own := mem.of(t)
	if !own.hasPromise() {
		return found
	}
	return slices.DeleteFunc(slices.Clone(found), func(next promisedWrite) bool {
		refused := mem.repeatsTooOften(t, next) && !mem.canFold(t, next)
		mem.machine.refusedMove = mem.machine.refusedMove || refused
		return refused
	})
}

func (mem *arm) repeatsTooOften(t *thread, next promisedWrite) bool {
	return mem.of(t).countPromises(next.isIn) >= mem.maxRepeats
}

// canFold reports whether one promise may stand for its earlier repeats, which the thread
// may then skip. That hides their values from it, so it must never read the cell.
func (mem *arm) canFold(t *thread, next promisedWrite) bool {
	return mem.fold && mem.siteOf(t).loaded&next.cell.set() == 0
}

// A lookahead is a machine with one thread.
type lookahead struct {
	*machine
	known      map[lookaheadStart]prospects
	knownBytes int
	scratch    []byte
}

// prospects are what a lookahead finds.
type prospects struct {
	writes        []promisedWrite // they can take effect before the thread's next instruction
	keepsPromises bool            // all that are open can be fulfilled
}

type lookaheadStart struct {
	class *class
	key   string
}

// A lookahead's memory comes on top of the search's. So the states of one run, and the
// answers that are remembered, each get only a small share of the limit.
const (
	lookaheadMemoryShare = 16
	bytesPerEntry        = 100 // of a Go map, apart from its key
)

func newLookahead(outer *machine) *lookahead {
	m := &machine{program: outer.program}
	m.threads = make([]thread, 1)
	m.memory = armRules{sites: make([][]armSite, 1), maxPassed: outer.arm.maxPassed}.newMemory(m)
	m.arm.isLookahead = true
	return &lookahead{machine: m, known: map[lookaheadStart]prospects{}}
}

// run looks ahead from a thread of another machine, unless it has done so from the same state before.
func (l *lookahead) run(outer *arm, original *thread) prospects {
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
	l.knownBytes += bytesPerEntry + len(start.key)
	if l.knownBytes > l.budget.memory/lookaheadMemoryShare {
		clear(l.known)
		l.knownBytes = 0
	}
	l.known[start] = found
	return found
}

// search visits all that the thread can do while the blank promise might still be fulfilled.
func (l *lookahead) search(t *thread) (found prospects) {
	queue := [][]byte{l.encode(nil)}
	seen := map[string]bool{}
	bytes := 0
	depths := []int{0} // how many moves lead to each state in the queue
	for visited := 0; visited < len(queue) && !l.budget.spent(); visited++ {
		l.decode(queue[visited])
		l.arm.late = visited == 0
		if !l.arm.late {
			l.noteProspects(t, &found)
		}
		if l.arm.maxPassed > 0 && depths[visited] == l.arm.maxPassed {
			continue
		}
		choices := l.choices(t)
		for choice := int64(0); choice < choices && !l.budget.spent(); choice++ {
			l.move(t.agent(), choice)
			if !l.deadEnd {
				key := l.encode(nil)
				l.chargeState(key)
				if !seen[string(key)] {
					seen[string(key)] = true
					queue = append(queue, key)
					depths = append(depths, depths[visited]+1)
					bytes += bytesPerEntry + len(key)
				}
			}
			l.undo()
			if bytes > l.budget.memory/lookaheadMemoryShare {
				l.budget.end(errMemory)
			}
		}
	}
	return found
}

// noteProspects notes whether the thread's next instruction can fulfil the blank promise, or the last of the others.
func (l *lookahead) noteProspects(t *thread, found *prospects) {
	if !l.arm.siteOf(t).writesEarly {
		return
	}
	in := t.instr()
	next := promisedWrite{promise: t.nextPromise(), cell: l.cellOf(t)}
	own := l.arm.of(t)
	present, _ := own.firstPromise(anyCell)
	if position, promised := own.firstPromise(next.cell); promised {
		isLast := own.countPromises(func(message) bool { return true }) == 2 // with the blank one
		found.keepsPromises = found.keepsPromises || isLast && l.arm.mayFulfil(t, position)
		return
	}
	possible := own.earliestWrite(in, next.cell) <= present && writes(in.Op, l.read(next.cell), next.a)
	l.budget.work += int64(len(found.writes) / entriesComparedPerWork)
	if possible && !slices.Contains(found.writes, next) {
		found.writes = append(found.writes, next)
	}
}
