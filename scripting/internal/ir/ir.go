// Package ir is the compiled form of a script's actors. The VM runs it and the
// model enumerates it, so what is observed and what is possible share one meaning.
//
// Every value is an int64; a boolean is 0 or 1. Helper functions are inlined,
// so there is no stack. Each instruction touches shared state at most once.
package ir

import "fmt"

// A Program is the state and the compiled functions of one workload.
type Program struct {
	File   string // for messages
	Fields []Field
	Actors []Func // in the order of the plan's roles
	// Outcome, if not nil, gives a cycle's key: the Args of the Return that it
	// reaches. Every Return has as many. It only computes, loads and fails.
	Outcome *Func
	Natives []Native
}

// A Kind says what a field's cells are.
type Kind uint8

// The kinds of field.
const (
	Plain Kind = iota
	Volatile
	Atomic
	Mutex
	RWMutex
	Chan
)

// Holds reports whether cells of this kind hold an integer or a boolean.
func (k Kind) Holds() bool { return k <= Atomic }

// Order returns the ordering that s.x and s.x = v have on a cell of this kind.
func (k Kind) Order() Order {
	if k == Plain {
		return Unordered
	}
	return SeqCst
}

// A Field is a named cell of the state, or an array of like cells.
type Field struct {
	Name     string
	Kind     Kind
	Bool     bool  // its cells are booleans
	Init     int64 // the value of each cell before any hook
	Array    bool
	Len      int // how many cells; 1 unless Array
	Padded   bool
	Capacity int // of a Chan
}

// CellName spells the cell at an index, counted from 1, as a script does.
func (f *Field) CellName(index int64) string {
	if f.Array {
		return fmt.Sprintf("s.%s[%d]", f.Name, index)
	}
	return "s." + f.Name
}

// A Native is a Go function that an embedding program registered. Many threads
// call it at once, and it must not keep args.
type Native struct {
	Name string
	Call func(args ...int64) (int64, error)
}

// A Func is one compiled function. It never runs off the end of Code, and reads
// no register but ID before writing it.
type Func struct {
	Code []Instr
	Regs int // registers used, ID among them
}

// A Reg is one of a thread's private registers.
type Reg int32

// ID holds the thread's id, counted from 1. No instruction writes it.
const ID Reg = 0

// An Operand is a register or, as its zero value is, a constant.
type Operand struct {
	IsReg bool
	Reg   Reg
	Const int64
}

// R returns a register as an operand.
func R(r Reg) Operand { return Operand{IsReg: true, Reg: r} }

// K returns a constant as an operand.
func K(v int64) Operand { return Operand{Const: v} }

// An Instr is one step of a thread. Operands that its Op does not use are zero.
type Instr struct {
	Op      Op
	Cond    Cond  // of Compare and Branch
	Order   Order // of an access to a value
	Dst, OK Reg
	A, B    Operand
	Field   int     // with Index, the cell of an Op that has one
	Index   Operand // from 1; K(1) unless the field is an array. Out of range fails the run
	Target  int     // the position in Code of a Jump or Branch; the position in Natives of a Call
	Args    []Operand
	Message []Part // of Fail
	Line    int
}

// A Part is a piece of a failure's message: Text, and then the value of the
// next of Args if Value is set.
type Part struct {
	Text        string
	Value, Bool bool
}

// An Op is what an instruction does.
type Op uint8

// The operations. Arithmetic wraps at 64 bits.
const (
	Move    Op = iota // Dst = A
	Add               // Dst = A + B
	Sub               // Dst = A - B
	Mul               // Dst = A * B
	Div               // Dst = floor(A / B); fails if B is 0
	Mod               // Dst = A % B, with the sign of B; fails if B is 0
	Min               // Dst = the lesser of A and B
	Max               // Dst = the greater
	Compare           // Dst = A Cond B
	Random            // Dst = any integer from A to B; fails if A > B

	Load     // Dst = cell
	Store    // cell = A
	FetchAdd // atomically cell += A; Dst = the new value
	Swap     // atomically Dst = cell; cell = A
	CAS      // atomically, if cell is A then cell = B; Dst = whether it was
	Lock     // of a Mutex or RWMutex. As in Go, a waiting writer keeps new readers out
	Unlock   // any thread may; fails if it is not locked
	TryLock  // Dst = whether it locked
	RLock    // waits for a writer that holds the lock or waits for it
	RUnlock  // fails if no reader holds it
	Send     // sends A; fails if the channel is closed
	TrySend  // Dst = whether it sent A; fails if the channel is closed
	Recv     // Dst, OK = the next value and true, or 0 and false once closed and empty
	TryRecv  // the same, and 0 and false where Recv would wait
	Close    // fails if the channel is closed

	Fence // a full memory barrier
	Yield // lets other threads run
	Spin  // idles for A turns of an empty loop
	Sleep // for A nanoseconds
	Call  // Dst = Natives[Target](Args...)

	Jump   // goes to Target
	Branch // goes to Target if A Cond B
	Fail   // fails the run with Message
	Return // ends the call
)

// HasCell reports whether the operation uses Field and Index.
func (op Op) HasCell() bool { return op >= Load && op <= Close }

// HasDst reports whether the operation writes Dst.
func (op Op) HasDst() bool {
	switch op {
	case Load, FetchAdd, Swap, CAS, TryLock, TrySend, Recv, TryRecv, Call:
		return true
	default:
		return op <= Random
	}
}

// HasOK reports whether the operation writes OK.
func (op Op) HasOK() bool { return op == Recv || op == TryRecv }

// An Order is the memory ordering of an access to a value.
type Order uint8

// The orderings.
const (
	Unordered Order = iota // a plain load or store, which the CPU may reorder
	SeqCst                 // sequentially consistent, as all of sync/atomic is
)

// A Cond compares two values. It is the set of orders for which it holds.
type Cond uint8

// The comparisons.
const (
	Lt Cond = 1
	Eq Cond = 2
	Gt Cond = 4
	Le      = Lt | Eq
	Ge      = Gt | Eq
	Ne      = Lt | Gt
)

// Not returns the opposite comparison.
func (c Cond) Not() Cond { return c ^ (Lt | Eq | Gt) }

// A Start is the state with which a cycle begins.
type Start struct {
	// Cells has each field's cells. A lock's is its number of readers, or
	// Locked; a channel's is 1 if it is closed.
	Cells [][]int64
	// Queued has the values waiting in channels, oldest first.
	Queued map[Cell][]int64
}

// Locked is the value, in a Start, of a lock that a writer holds.
const Locked = -1

// A Cell is a position in Fields, and an index there that counts from 1.
type Cell struct {
	Field int
	Index int64
}
