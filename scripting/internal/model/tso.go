package model

// This file is x86-TSO (Sewell, Sarkar, Owens, Zappa Nardelli and Myreen, "x86-TSO: A
// Rigorous and Usable Programmer's Model for x86 Multiprocessors", 2010).
//
// Each thread has a store buffer, which is first in, first out. A plain store goes
// into it, and reaches main memory at any later time. A load takes its thread's latest
// buffered store to the cell, or else reads main memory. A fence, an ordered store and
// any atomic write wait until the buffer is empty. So the only reordering is that a
// load takes effect before an earlier store of its thread.
//
// tso_delays.go says which stores are worth buffering, tso_fold.go how buffers are
// kept finite, and tso_witness.go how they show in a timeline.

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// tsoRules say how a TSO memory treats its buffers.
type tsoRules struct {
	// delayed marks, for each thread and position, the stores that go into the buffer.
	// Any other store to a shared cell waits for the buffer to empty, and writes main memory.
	delayed [][]bool
	// maxRepeats is how many equal stores one buffer holds. A further one has to wait,
	// unless fold is set.
	maxRepeats int
	fold       bool
}

type tso struct {
	tsoRules
	machine *machine
	buffers [][]bufferedStore // of each thread, oldest first; stale unless the thread has pending set
}

type bufferedStore struct {
	cell    cell
	folded  bool // see tso_fold.go
	carries bool // the bit of race.go
	value   int64
}

func (rules tsoRules) newMemory(m *machine) memory {
	return &tso{tsoRules: rules, machine: m, buffers: make([][]bufferedStore, len(m.threads))}
}

func (mem *tso) buffer(t *thread) []bufferedStore {
	if !t.pending {
		return nil
	}
	return mem.buffers[t.index]
}

// drainsBuffer reports whether an instruction always waits for its thread's buffer to empty.
func drainsBuffer(p *program, in *ir.Instr) bool {
	switch in.Op.Class() {
	case ir.Access:
		return accessDrainsBuffer(in)
	case ir.Sync:
		return !p.mayOnlyRead(in)
	case ir.Effect:
		return isFullFence(in)
	case ir.Arithmetic, ir.Control:
		return false
	default:
		panic(unknownOp(in))
	}
}

// accessDrainsBuffer goes by the instructions that Go emits on x86. Every load is a
// plain move, whatever its order. A sequentially consistent store is an exchange, which
// like every read-modify-write is a locked instruction and so a full barrier.
func accessDrainsBuffer(in *ir.Instr) bool {
	switch in.Order {
	case ir.Unordered, ir.Relaxed, ir.Acquire, ir.Release, ir.AcqRel:
		return in.Op != ir.Load && in.Op != ir.Store
	case ir.SeqCst:
		return in.Op != ir.Load
	default:
		panic(fmt.Sprintf("model: TSO does not know the order %d", in.Order))
	}
}

// delays reports whether the thread's next instruction is a store that goes into its buffer.
func (mem *tso) delays(t *thread) bool {
	return t.instr().Op == ir.Store && mem.delayed[t.index][t.pc]
}

// nextStore returns the thread's next instruction, a store, as it would be buffered.
func (mem *tso) nextStore(t *thread) bufferedStore {
	in := t.instr()
	return bufferedStore{cell: mem.machine.cellOf(t), value: t.value(in.A), carries: t.knows.passesOn(in, false)}
}

// full reports whether the buffer has no room for another repeat of the thread's next store.
func (mem *tso) full(t *thread) bool {
	buffer := mem.buffer(t)
	if len(buffer) < mem.maxRepeats {
		return false
	}
	store := mem.nextStore(t)
	repeats := 0
	for _, buffered := range buffer {
		if buffered == store {
			repeats++
		}
	}
	return repeats >= mem.maxRepeats
}

func (mem *tso) visibility(t *thread) visibility {
	in := t.instr()
	switch {
	case mem.delays(t):
		if mem.full(t) {
			return visible
		}
		return deferred
	case in.Op.Class() == ir.Access && !t.site().private:
		return visible
	case t.pending && drainsBuffer(mem.machine.program, in):
		return visible
	default:
		return invisible
	}
}

func (mem *tso) choices(t *thread) int64 {
	switch {
	case !t.pending || t.instr().Op == ir.Load:
		return 1
	case !mem.delays(t):
		return 0 // it waits for the buffer to empty
	case !mem.fold && mem.full(t):
		mem.machine.refusedMove = true
		return 0
	default:
		return 1
	}
}

func (mem *tso) perform(t *thread, _ int64) {
	switch {
	case mem.delays(t):
		mem.bufferStore(t)
	case t.pending && t.instr().Op == ir.Load:
		mem.load(t)
	default:
		// The buffer is empty, or this is a private store, whose order nobody can observe.
		mem.machine.performAtOnce(t)
	}
}

func (mem *tso) bufferStore(t *thread) {
	if mem.machine.races != nil {
		mem.machine.observeAccess(t, true, false)
	}
	store := mem.nextStore(t)
	buffer := mem.buffers[t.index][:len(mem.buffer(t))]
	if mem.fold && mem.full(t) {
		buffer = foldLatestRepeat(buffer, store)
		mem.machine.inexactMove = true
	}
	mem.buffers[t.index] = append(buffer, store)
	t.pending = true
	mem.machine.finish(t, effect{kind: issued, words: primitive.Apply(ir.Store, 0, store.value, 0).Says})
}

func (mem *tso) load(t *thread) {
	c := mem.machine.cellOf(t)
	for _, store := range slices.Backward(mem.buffer(t)) {
		if store.cell != c {
			continue
		}
		if mem.machine.races != nil {
			mem.machine.observeAccess(t, false, false)
		}
		mem.machine.finishLoad(t, store.value)
		return
	}
	mem.machine.performAtOnce(t)
}

// pendingChoices counts the oldest store that is not folded, and the folded ones before it.
func (mem *tso) pendingChoices(t *thread) int64 {
	oldest := slices.IndexFunc(mem.buffer(t), func(store bufferedStore) bool { return !store.folded })
	return int64(oldest) + 1
}

func (mem *tso) completePending(t *thread, choice int64) {
	buffer := mem.buffer(t)
	store := buffer[choice]
	mem.machine.write(store.cell, store.value)
	mem.machine.setCarries(store.cell, valueClock, store.carries)
	if !store.folded { // a folded store stays, since it stands for any number
		mem.buffers[t.index] = slices.Delete(buffer, 0, int(choice)+1)
		t.pending = len(mem.buffers[t.index]) > 0
	}
	if mem.machine.trace != nil {
		mem.machine.record(event{effect: effect{kind: completed}, thread: t.index, cell: store.cell, a: store.value})
	}
}

// pendingBlocksSync is always true, because such a step is a locked instruction.
func (*tso) pendingBlocksSync(*thread) bool { return true }

func (mem *tso) encodePending(key []byte, t *thread) []byte {
	buffer := mem.buffer(t)
	key = binary.AppendUvarint(key, uint64(len(buffer)))
	for _, store := range buffer {
		key = binary.AppendUvarint(key, uint64(store.cell)<<2|uint64(ir.Bit(store.carries)<<1|ir.Bit(store.folded)))
		key = binary.AppendVarint(key, store.value)
	}
	return key
}

func (mem *tso) decodePending(key []byte, t *thread) int {
	r := keyReader{key: key}
	buffer := mem.buffers[t.index][:0]
	for range r.unsigned() {
		cellAndFlags := r.unsigned()
		store := bufferedStore{cell: cell(cellAndFlags >> 2), carries: cellAndFlags&2 != 0, folded: cellAndFlags&1 != 0}
		store.value = r.signed()
		buffer = append(buffer, store)
	}
	mem.buffers[t.index] = buffer
	return r.offset
}

func (mem *tso) nextStep(a agent) (footprint, agentSet) {
	m := mem.machine
	t := m.threadOf(a)
	switch {
	case a.isMemory():
		return footprint{writes: mem.buffer(t)[0].cell.set()}, 0
	case mem.delays(t) && !mem.full(t):
		return footprint{}, 0 // entering the buffer commutes with everything
	case !t.pending || t.instr().Op == ir.Load:
		// A load does not depend on its own thread's buffer emptying. Unless another
		// thread writes the cell, it reads the same value before and after.
		return m.nextFootprint(t), 0
	case m.mayOnlyRead(t.instr()):
		// It may give up now, or go ahead once the buffer is empty.
		return m.nextFootprint(t), t.memoryAgent().set()
	default:
		return footprint{}, t.memoryAgent().set() // it waits for the buffer
	}
}

// pendingEffects names only the memory agent, because stores reach main memory in order.
func (mem *tso) pendingEffects(t *thread) (footprint, agentSet) {
	var writes cellSet
	for _, store := range mem.buffer(t) {
		writes |= store.cell.set()
	}
	return footprint{writes: writes}, t.memoryAgent().set()
}
