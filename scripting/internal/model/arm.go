package model

// This file is ARMv8's memory, in the manner of Promising-ARM (Pulte, Pichon-Pharabod, Kang,
// Lee and Hur, "Promising-ARM/RISC-V: A Simpler and Faster Operational Concurrency Model", 2019).
// The orderings are those of Arm's own definition, aarch64.cat in herdtools7 7.58.
//
// On Arm a write reaches all other threads at once, so there is one main memory and one order
// in which accesses take effect. But a thread's accesses need not take effect in its own order.
// The model still runs each thread in order, and lets an access have taken effect earlier:
//
//   - A load may read the past. Each thread keeps a history of what the others have
//     overwritten (arm_history.go), and a time is a position in it.
//   - A store may be promised: it is written to main memory before its thread gets
//     there, and is then fulfilled when the thread does (arm_promise.go).
//
// Each ordering rule is a view: a time before which some kind of access cannot take effect.
// A register has one too, for its value, and that is how dependencies count. A schedule in
// which a promise cannot be fulfilled is dropped, and nothing is believed of a state until
// all its promises have been.
//
// arm_sites.go says which accesses can overtake any other, arm_search.go which searches are
// made, and arm_witness.go how a reordering shows.

import (
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// armRules say what an Arm memory tries.
type armRules struct {
	sites [][]armSite // for each thread and position
	// maxRepeats is how many equal messages a history holds, and how many equal promises.
	maxRepeats int
	fold       bool // see limitRepeats
	narrow     bool // see arm_search.go
	maxPassed  int  // how many moves a promised store can pass; 0 for any number
}

type arm struct {
	armRules
	machine *machine
	threads []armThread // stale unless the thread has pending set

	lookahead *lookahead // made when it is first needed
	// isLookahead says that this is the memory of a lookahead, and late that the
	// next access must take effect after the present.
	isLookahead, late bool

	ways []way // scratch
}

func (rules armRules) newMemory(m *machine) memory {
	m.arm = &arm{armRules: rules, machine: m, threads: make([]armThread, len(m.threads))}
	return m.arm
}

// of returns a thread's part of the memory, which it may then change.
func (mem *arm) of(t *thread) *armThread {
	own := &mem.threads[t.index]
	if !t.pending {
		own.clear(t.Regs)
		t.pending = true
	}
	return own
}

func (mem *arm) siteOf(t *thread) *armSite { return &mem.sites[t.index][t.pc] }

// follow carries dependencies through a thread's next instruction, unless that is the memory's business.
func (mem *arm) follow(t *thread, in *ir.Instr) {
	if !t.pending || len(mem.threads[t.index].history) == 0 {
		return // there is only one time
	}
	own := &mem.threads[t.index]
	operands := own.readiness(in.A).join(own.readiness(in.B))
	switch in.Op {
	case ir.Branch:
		own.control.raise(operands.pick)
	case ir.Div, ir.Mod: // Go tests the divisor with a branch
		own.control.raise(own.readiness(in.B).pick)
	case ir.Random:
		own.control.raise(operands.pick)
	}
	if in.Op.HasDst() && !in.Op.HasCell() && in.Op != ir.Random {
		own.regs[in.Dst] = operands
	}
}

// drawn notes that a thread is about to draw a number, which depends on the ends of its range.
func (mem *arm) drawn(t *thread) {
	own := mem.of(t)
	in := t.instr()
	own.regs[in.Dst] = own.readiness(in.A).join(own.readiness(in.B))
}

// visibility is as under SC: a fence only changes the views of its own thread.
func (*arm) visibility(t *thread) visibility { return (*sc)(nil).visibility(t) }

// A way is one of those in which an access can go.
type way struct {
	kind wayKind
	// message is the position in the history of the one that has the value to read, or the
	// promise to fulfil. For the latest value it is the history's length.
	message view
}

type wayKind uint8

const (
	plainly      wayKind = iota
	fulfilling           // it has been promised
	skipping             // a folded promise stands for it
	failingLater         // only in a lookahead: a comparison fails on a value that is yet to be written
)

// findWays returns the ways of a thread's next instruction, an access. They are valid until the next call.
func (mem *arm) findWays(t *thread) []way {
	own := mem.of(t)
	in := t.instr()
	c := mem.machine.cellOf(t)
	ways := mem.ways[:0]
	promise, promised := own.firstPromise(c)
	if !promised {
		ways = append(ways, way{message: own.now()})
	} else if !mem.late && mem.mayFulfil(t, promise) {
		ways = append(ways, way{kind: fulfilling, message: promise})
	}
	isFoldedPromise := func(past message) bool { return past.folded && promisedWrite{t.nextPromise(), c}.isIn(past) }
	if promised && !mem.late && slices.ContainsFunc(own.history, isFoldedPromise) {
		ways = append(ways, way{kind: skipping})
	}
	if mem.isLookahead && in.Op.Compares() {
		ways = append(ways, way{kind: failingLater, message: own.now()})
	}
	mayOnlyRead := in.Op == ir.Load || in.Op.Compares()
	if mayOnlyRead && mem.siteOf(t).readsEarly && !mem.late {
		for i := range own.pastValues(c, own.earliestRead(in)) {
			if !writes(in.Op, own.history[i].old, t.value(in.A)) {
				ways = append(ways, way{message: i})
			}
		}
	}
	mem.ways = ways
	return ways
}

func (mem *arm) choices(t *thread) int64 { return int64(len(mem.findWays(t))) }

func (mem *arm) perform(t *thread, choice int64) {
	if t.actor == noActor {
		mem.machine.performAtOnce(t)
		return
	}
	settles := mem.siteOf(t).settles
	switch {
	case t.instr().Op.Class() != ir.Access:
		mem.of(t).passFence(t.instr())
		mem.machine.performAtOnce(t)
	case t.site().private:
		mem.access(t, way{message: mem.of(t).ownLatest(mem.machine.cellOf(t))})
	default:
		mem.access(t, mem.findWays(t)[choice])
	}
	if settles {
		mem.settle(t)
	}
}

// passFence applies a fence that is not full. A full one settles its thread.
func (own *armThread) passFence(in *ir.Instr) {
	if in.Order.Acquires() || in.Order.Releases() { // DMB LD
		own.readFloor.raise(own.lastRead)
		own.writeFloor.raise(own.lastRead)
	}
	if in.Order.Releases() || in.Order == ir.StoreStore { // DMB ST
		own.writeFloor.raise(own.lastWrite)
	}
	if in.Order == ir.ISB {
		own.readFloor.raise(own.control)
	}
}

// settle makes all that a thread does from here on take effect after the present.
func (mem *arm) settle(t *thread) {
	if t.pending && mem.threads[t.index].hasPromise() {
		mem.machine.deadEnd = true
	}
	t.pending = false
}

// waitsForRelease reports whether an instruction reads as LDAR does, after each earlier
// STLR. An acquire load is LDAPR, which does not. Go's primitives use LDAR.
func waitsForRelease(in *ir.Instr) bool {
	if in.Op == ir.Load {
		return in.Order == ir.SeqCst
	}
	return in.Op.Class() == ir.Sync || isAtomicUpdate(in) && in.Order.Acquires()
}

// earliestRead returns the first time at which an instruction may read its cell.
func (own *armThread) earliestRead(in *ir.Instr) view {
	earliest := max(own.readFloor, own.readiness(in.Index).value)
	if waitsForRelease(in) {
		earliest.raise(own.lastRelease)
	}
	return earliest
}

// earliestWrite returns the first time at which an access may write its cell.
func (own *armThread) earliestWrite(in *ir.Instr, c cell) view {
	operands := own.readiness(in.Index).join(own.readiness(in.A)).join(own.readiness(in.B))
	earliest := max(operands.pick, own.control, own.writeFloor, own.viewsOf(c).lastAccess)
	if in.Op != ir.Store {
		earliest.raise(own.earliestRead(in))
	}
	if in.Order.Releases() {
		earliest = max(earliest, own.lastRead, own.lastWrite)
	}
	return earliest
}

// access carries out a thread's next instruction, an access, in one way.
func (mem *arm) access(t *thread, w way) {
	m := mem.machine
	if w.kind == skipping {
		if m.races != nil {
			m.observeAccess(t, true, false)
		}
		m.finish(t, effect{})
		return
	}
	own := mem.of(t)
	in := t.instr()
	c := m.cellOf(t)
	source := message{old: m.read(c), carried: m.carries(c, valueClock)}
	if w.message < own.now() {
		source = own.history[w.message]
	}
	if w.kind == failingLater {
		source.old = t.value(in.A) + 1
	}
	result := primitive.Apply(in.Op, source.old, t.value(in.A), t.value(in.B))
	eff := effect{result: result.Result, words: result.Says, onlyReads: !writes(in.Op, source.old, t.value(in.A))}

	var read readiness
	if in.Op != ir.Store {
		read = mem.timeRead(t, c, w)
		eff.at = own.moment(read.value, m.trace)
	}
	if !eff.onlyReads {
		eff.at = mem.timeWrite(t, c, w, read)
	}
	if t.site().private && w.message == own.now() {
		eff.at = moment{} // nobody can tell, so it shows in its turn
	}
	own.control.raise(own.readiness(in.Index).pick) // no later store goes ahead until the address is known
	if in.Op.HasDst() {
		own.regs[in.Dst] = own.resultReadiness(in, read, !eff.onlyReads)
	}

	// The thread can never again read a value that is older than this one.
	switch {
	case w.kind == fulfilling:
		own.history[w.message].promise = promise{}
		m.deadEnd = own.forget(c, w.message+1) || m.deadEnd
	case !source.folded:
		m.deadEnd = own.forget(c, w.message) || m.deadEnd
	}
	carries := m.races != nil && m.observeAccess(t, !eff.onlyReads, source.carried)
	if !eff.onlyReads && w.kind != fulfilling {
		mem.write(t, c, result.Value, carries)
	}
	m.finish(t, eff)
}

// timeRead returns when the reading part of an instruction takes effect, and orders what follows it.
func (mem *arm) timeRead(t *thread, c cell, w way) readiness {
	own := mem.of(t)
	in := t.instr()
	site := mem.siteOf(t)
	views := own.editViews(c)
	if start, ok := own.writtenAt(c, w.message); ok {
		views.ready = readiness{value: start, pick: start}
		views.acquirable = start
	}

	time := max(own.earliestRead(in), views.ready.value)
	if in.Order.Acquires() {
		time.raise(views.acquirable)
	}
	mustBeLate := mem.late && in.Op == ir.Load // of an update, only the write must
	mayBeEarly := site.timeless || views.ownValue || site.readsEarly && !mustBeLate
	if !mayBeEarly || w.kind == failingLater {
		time = own.now()
	}
	read := readiness{value: time, pick: max(time, views.ready.pick, own.readiness(in.Index).pick)}
	views.lastAccess.raise(time)
	own.lastRead.raise(time)
	if in.Order.Acquires() {
		own.acquire(read)
	}
	return read
}

func (own *armThread) acquire(read readiness) {
	own.readFloor.raise(read.value)
	own.writeFloor.raise(read.pick)
}

// timeWrite returns when the writing part of an access takes effect, and orders what follows it.
func (mem *arm) timeWrite(t *thread, c cell, w way, read readiness) moment {
	own := mem.of(t)
	in := t.instr()
	time := own.now()
	if mem.siteOf(t).timeless {
		time = own.earliestWrite(in, c)
	}
	at := own.moment(time, mem.machine.trace)
	if w.kind == fulfilling {
		time = w.message + 1
		at = momentOf(own.history[w.message].event)
	}

	// A later load of the thread can take the value as soon as that is known.
	ready := own.readiness(in.Index)
	switch in.Op {
	case ir.Store, ir.Swap:
		ready = ready.join(own.readiness(in.A))
	case ir.CAS, ir.CompareExchange:
		ready = ready.join(own.readiness(in.B)).join(readiness{pick: max(read.pick, own.readiness(in.A).pick)})
	default:
		ready = ready.join(own.readiness(in.A)).join(read)
	}
	*own.editViews(c) = cellViews{cell: c, ready: ready, acquirable: read.value, lastAccess: time, ownValue: true}
	if w.kind == fulfilling { // another thread may have overwritten it since
		own.editViews(c).ownValue = !slices.ContainsFunc(own.history[time:], func(later message) bool { return later.cell == c })
	}

	own.lastWrite.raise(time)
	if in.Order.Releases() {
		own.lastRelease.raise(time)
	}
	if in.Op != ir.Store && in.Order.Releases() && in.Order.Acquires() { // such an instruction is a full barrier
		own.acquire(readiness{value: time, pick: time})
	}
	return at
}

// resultReadiness returns that of an access's result, given that of the value which it read.
func (own *armThread) resultReadiness(in *ir.Instr, read readiness, wrote bool) readiness {
	switch {
	case in.Op == ir.FetchAdd || in.Op == ir.CAS: // a further instruction works the result out
		return read.join(own.readiness(in.A))
	case in.Op == ir.CompareExchange && wrote: // the CPU may take the result from the operand that it equals
		read.value = min(read.value, own.readiness(in.A).value)
	}
	return read
}

// write gives a cell a value in main memory, and the other threads the old one for their histories.
func (mem *arm) write(t *thread, c cell, value int64, carries bool) {
	if !mem.siteOf(t).timeless {
		mem.announce(t, c)
	}
	mem.machine.write(c, value)
	mem.machine.setCarries(c, valueClock, carries)
}

// nextStep takes each step of a thread to read all the cells that its history follows,
// because the history also says which of their writes came before that step.
func (mem *arm) nextStep(a agent) (footprint, agentSet) {
	t := mem.machine.threadOf(a)
	if t.status != running || !t.instr().Op.HasCell() {
		return footprint{}, t.agent().set()
	}
	site := mem.siteOf(t)
	step := mem.machine.nextFootprint(t)
	step.include(footprint{reads: site.followed, writes: step.adds | site.promisable})
	return step, t.agent().set() | t.memoryAgent().set()
}

// pendingEffects has nothing to add to the thread's future, which has all that it may promise.
func (*arm) pendingEffects(t *thread) (footprint, agentSet) { return footprint{}, t.agent().set() }

// pendingBlocksSync is false, because the accesses before a Sync step have all taken effect.
func (*arm) pendingBlocksSync(*thread) bool { return false }
