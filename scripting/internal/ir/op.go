package ir

// A Kind says what a field's cells are. Each has its home in package primitive.
type Kind uint8

// The kinds of field.
const (
	Plain Kind = iota
	Volatile
	Atomic
	Mutex
	RWMutex
	Chan
	CondVar
	WaitGroup
	Semaphore

	NumKinds // how many there are
)

// HoldsValue reports whether cells of this kind hold an integer or a boolean.
func (k Kind) HoldsValue() bool { return k == Plain || k == Volatile || k == Atomic }

// Order returns the ordering that s.x and s.x = v have on a cell of this kind.
func (k Kind) Order() Order {
	if k == Plain {
		return Unordered
	}
	return SeqCst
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
	Lookup            // Dst = A, which a constant table has at the index B; on Arm it depends on B
	And               // Dst = A & B
	Or                // Dst = A | B
	Xor               // Dst = A ^ B
	Shl               // Dst = A << B, with B taken as unsigned
	Shr               // Dst = A >> B, likewise, keeping the sign of A

	Random  // Dst = any integer from A to B; fails if A > B
	Threads // Dst = how many threads the set has; see [Program.ForThreads]

	Load     // Dst = cell
	Store    // cell = A
	FetchAdd // atomically cell += A; Dst = the new value
	Swap     // atomically Dst = cell; cell = A
	CAS      // atomically, if cell is A then cell = B; Dst = whether it was

	// These two give what the cell held, as C's and Arm's do. Working that out from the
	// result of the two above would add a dependency on A.
	ExchangeAdd     // as FetchAdd
	CompareExchange // as CAS

	Lock    // waits until it holds a Mutex or RWMutex alone
	Unlock  // any thread may; fails if it is not locked
	TryLock // Dst = whether it locked
	RLock   // waits for a writer that holds the lock or waits for it
	RUnlock // fails if no reader holds it
	Send    // sends A; fails if the channel is closed
	TrySend // Dst = whether it sent A; fails if the channel is closed
	Recv    // Dst, OK = the next value and true, or 0 and false once closed and empty
	TryRecv // the same, and 0 and false where Recv would wait
	Close   // fails if the channel is closed
	Len     // Dst = how many values wait in the channel
	Select  // performs one of Cases; Dst and OK are as from Recv, or 0; Chosen = its Target

	CondEnter // joins the waiters of a condition; Dst = a ticket
	CondWait  // waits until the thread with ticket A has been woken
	Signal    // wakes the thread that has waited longest, if there is one
	Broadcast // wakes all that wait

	GroupAdd  // adds A to a wait group's counter
	GroupDone // subtracts 1
	GroupWait // waits until the counter is 0

	TakePermit   // waits for a permit of a semaphore
	TryPermit    // Dst = whether it took one
	ReturnPermit // fails if none is held

	Fence // a memory barrier, which is a full one if its Order is SeqCst
	Yield // lets other threads run
	Spin  // idles for A turns of an empty loop
	Sleep // for A nanoseconds
	Call  // Dst = Natives[Target](Args...)

	Jump   // goes to Target
	Branch // goes to Target if A Cond B
	Fail   // fails the run with Message
	Return // ends the call

	NumOps // how many there are
)

// A Class is a group of operations that the VM and the model treat alike.
type Class uint8

// The classes. The zero Class is none, so that a row missing from the table shows.
const (
	Arithmetic Class = iota + 1 // computes Dst from A and B alone, as Eval does
	Access                      // reads or writes a cell that holds a value
	Sync                        // acts on any other cell, such as a lock or a channel
	Effect                      // has no cell, and does more than compute
	Control                     // chooses the next instruction, or ends the call
)

// ops is the opcode table. Ask it what an operation is; the order of the constants means nothing.
var ops = [NumOps]struct {
	name    string
	class   Class
	results int // how many of Dst, OK and Chosen it writes
}{
	Move:    {"move", Arithmetic, 1},
	Add:     {"add", Arithmetic, 1},
	Sub:     {"sub", Arithmetic, 1},
	Mul:     {"mul", Arithmetic, 1},
	Div:     {"div", Arithmetic, 1},
	Mod:     {"mod", Arithmetic, 1},
	Min:     {"min", Arithmetic, 1},
	Max:     {"max", Arithmetic, 1},
	Compare: {"compare", Arithmetic, 1},
	Lookup:  {"lookup", Arithmetic, 1},
	And:     {"and", Arithmetic, 1},
	Or:      {"or", Arithmetic, 1},
	Xor:     {"xor", Arithmetic, 1},
	Shl:     {"shl", Arithmetic, 1},
	Shr:     {"shr", Arithmetic, 1},

	Load:     {"load", Access, 1},
	Store:    {"store", Access, 0},
	FetchAdd: {"fetchadd", Access, 1},
	Swap:     {"swap", Access, 1},
	CAS:      {"cas", Access, 1},

	ExchangeAdd:     {"exchangeadd", Access, 1},
	CompareExchange: {"compareexchange", Access, 1},

	Lock:    {"lock", Sync, 0},
	Unlock:  {"unlock", Sync, 0},
	TryLock: {"trylock", Sync, 1},
	RLock:   {"rlock", Sync, 0},
	RUnlock: {"runlock", Sync, 0},
	Send:    {"send", Sync, 0},
	TrySend: {"trysend", Sync, 1},
	Recv:    {"recv", Sync, 2},
	TryRecv: {"tryrecv", Sync, 2},
	Close:   {"close", Sync, 0},
	Len:     {"len", Sync, 1},
	Select:  {"select", Sync, 3},

	CondEnter:    {"condenter", Sync, 1},
	CondWait:     {"condwait", Sync, 0},
	Signal:       {"signal", Sync, 0},
	Broadcast:    {"broadcast", Sync, 0},
	GroupAdd:     {"groupadd", Sync, 0},
	GroupDone:    {"groupdone", Sync, 0},
	GroupWait:    {"groupwait", Sync, 0},
	TakePermit:   {"takepermit", Sync, 0},
	TryPermit:    {"trypermit", Sync, 1},
	ReturnPermit: {"returnpermit", Sync, 0},

	Random:  {"random", Effect, 1},
	Threads: {"threads", Effect, 1},
	Fence:   {"fence", Effect, 0},
	Yield:   {"yield", Effect, 0},
	Spin:    {"spin", Effect, 0},
	Sleep:   {"sleep", Effect, 0},
	Call:    {"call", Effect, 1},

	Jump:   {"jump", Control, 0},
	Branch: {"branch", Control, 0},
	Fail:   {"fail", Control, 0},
	Return: {"return", Control, 0},
}

// String returns the operation's name.
func (op Op) String() string { return ops[op].name }

// Class returns the operation's class.
func (op Op) Class() Class { return ops[op].class }

// HasCell reports whether the operation uses Field and Index.
func (op Op) HasCell() bool { return op.Class() == Access || op.Class() == Sync }

// Results returns how many registers the operation writes, of Dst, OK and Chosen in that order.
func (op Op) Results() int { return ops[op].results }

// HasDst reports whether the operation writes Dst.
func (op Op) HasDst() bool { return op.Results() >= 1 }

// HasOK reports whether the operation writes OK.
func (op Op) HasOK() bool { return op.Results() >= 2 }

// Compares reports whether the operation writes its cell only if that holds A.
func (op Op) Compares() bool { return op == CAS || op == CompareExchange }

// Sends reports whether the operation sends on a channel.
func (op Op) Sends() bool { return op == Send || op == TrySend }

// Jumps reports whether the operation may go to Target.
func (op Op) Jumps() bool { return op == Jump || op == Branch }

// An OpSet is a set of operations.
type OpSet uint64

// With returns the set with one more operation.
func (s OpSet) With(op Op) OpSet { return s | 1<<op }

// Has reports whether the operation is in the set.
func (s OpSet) Has(op Op) bool { return s&(1<<op) != 0 }
