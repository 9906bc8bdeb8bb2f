package vm

import (
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// The VM's own operations, beyond the IR's. They are not in the IR's opcode table.
const (
	loadOrdered   ir.Op = ir.NumOps + iota // of a fixed cell
	loadOrderedAt                          // of any other
	storeOrdered
	syncWord // a lock operation on a bare word, tried first as a swap of a for b; columns only
	inBlock  // runs on one block of states at a time, as a guarded operation must; columns only
	repeat   // a whole counted loop of increments; scalar only

	// The ends of a short critical section; scalar only. See section.go.
	lockMutex
	unlockMutex
	lockWriter
	unlockWriter
	lockReader
	unlockReader

	// Operations whose operands allow a quicker way; scalar only. See direct.go.
	tryLockMutex
	tryUnlockMutex
	spinBriefly
	pollChannel
	awaitSignal
	selectChannel

	branch // also stands for Jump. Its comparison is never Gt or Ge
)

// An instr is a fused instruction, bound to the addresses that one thread uses.
// Those of a function lie in order in one slice.
type instr struct {
	op       ir.Op
	cond     ir.Cond
	shared   bool  // it touches the state
	waits    bool  // it is in a wait loop
	succeeds bool  // a syncWord also sets d to true
	polls    bool  // it may find a bare word busy, and have to try again
	cost     int32 // what taking its jump counts towards stepsPerCheck; 0 for a jump forward
	to       *instr
	d, a, b  operand

	index, ok  operand
	layout     layout
	cells      uint64 // how many the field has; 0 if the instruction has no cell
	args       []operand
	otherSwaps []swap     // that a syncWord tries next
	increment  *increment // of a repeat
	selection  *selection // of a Select
	unlock     *instr     // of a CondWait
	locksVary  bool       // of a CondWait: others on its condition may have another lock
	guarded    *guardedOp // of an inBlock
	source     *ir.Instr
}

// next returns the instruction that follows. Stepping a pointer spares the interpreters a bounds check.
func (in *instr) next() *instr { return (*instr)(unsafe.Add(unsafe.Pointer(in), unsafe.Sizeof(*in))) }

// inRange reports whether an index is within the instruction's field.
func (in *instr) inRange(index int64) bool { return uint64(index-1) < in.cells }

// An operand is a column of words: a constant, a register or a cell. The
// interpreters treat all three alike, so they need no branch to fetch one.
type operand struct {
	at unsafe.Pointer
	// mask is applied to a state's offset. A cell has a word for every state. A constant or
	// a register has only as many as the widest span, and its column wraps around.
	mask uintptr
}

// word returns the operand of the only state.
func (o *operand) word() *int64 { return (*int64)(o.at) }

// of returns the operand of any state.
func (o *operand) of(state int) *int64 {
	return (*int64)(unsafe.Add(o.at, uintptr(state)*wordSize&o.mask))
}

// column returns the operand of n states, which must not cross a multiple of the widest span.
func (o *operand) column(from, n int) []int64 { return words(unsafe.Pointer(o.of(from)), n) }
