package protocol

// A Trace is all that happened in one schedule. It is kept if Plan.Tracing is set.
type Trace struct {
	// EventCount is how many events there were. The first half of Events keeps the first of
	// them. The second half is a ring of the latest: event n is at EventRing + n%EventRing.
	EventCount int64
	// GoroutineCount is the highest number that a goroutine has. Goroutine n is at Goroutines[n%MaxGoroutines].
	GoroutineCount uint32
	TextSize       uint32

	Goroutines [MaxGoroutines]Goroutine
	Events     [MaxEvents]Event
	// Text holds stacks and other texts, each ended by a zero byte. Offset 0 is the empty text.
	// A stack has a line for each call, innermost first: function, file and line, with tabs between.
	Text [MaxText]byte
}

// The sizes of the lists in a Trace.
const (
	MaxGoroutines = 1 << 16
	EventRing     = 1 << 18
	MaxEvents     = 2 * EventRing
	MaxText       = 1 << 24
)

// A Goroutine is what a trace knows of one goroutine, even after its events are overwritten.
type Goroutine struct {
	Number uint32 // from 1, in the order of starting; some may be skipped
	Parent uint32 // who started it, or who set the timer that did
	Stack  uint32 // where that happened
	Origin uint32 // the id of that place, as in Origins
	// Function is the text of the stack that it starts with.
	Function uint32
	Test     uint32 // the text of the name of the test or subtest that it runs, if any
	RaceID   uint32 // its number in the race detector's reports; the main goroutine has no such number
	ByTimer  bool   // time.AfterFunc or a context's deadline started it
	// Background says that it belongs to init or TestMain, and not to the test.
	Background bool
	Ended      bool
	LastStep   Event
	LastWait   Event // its latest OpWait; Op is OpNone if it has been woken since
}

// An Event is a step, or something else that a timeline may show.
type Event struct {
	Op        Op
	Goroutine uint32 // its number, or 0 for the clock
	Stack     uint32
	Time      int64  // the fake clock
	Object    uint64 // the address of the channel, lock or variable
	Detail    int64
	// Before and After are the object's state on each side of a step. It is the value
	// of an atomic, a WaitGroup's counter, or a channel's length, which is -1 minus
	// that if the channel is closed. For a lock it is a number that changes when the
	// lock is taken. After is read when the goroutine next steps, waits or ends.
	Before, After int64
}

// An Op is a kind of Event.
type Op uint8

// The steps. The scheduler may switch before each, and its event comes when it really starts.
const (
	OpNone Op = iota

	OpLock // of a Mutex or an RWMutex, as are the next two
	OpTryLock
	OpUnlock
	OpRLock
	OpTryRLock
	OpRUnlock
	OpCondWait // Detail is the address of the Cond's lock
	OpSignal
	OpBroadcast
	OpGroupAdd // of a WaitGroup; Detail is the amount
	OpGroupWait
	OpOnce
	OpMapRead // of a sync.Map; the stack names the method
	OpMapWrite

	OpLoad // of an atomic, as are the next four; Detail is a ValueKind
	OpStore
	OpSwap
	OpCompareAndSwap
	OpModify // Add, And or Or

	OpSend // Detail is a ChannelKind for this and the next five
	OpReceive
	OpTrySend // a select with one case and a default
	OpTryReceive
	OpClose
	OpLen
	OpSelect // an OpCase follows for each case; Detail is 1 if there is a default

	OpCancel // of a context
	OpContextErr
	OpReadClock // also before a timer is set; the stack tells which
	OpSleep     // Detail is the duration
	OpStopTimer
	OpResetTimer
	OpYield
	OpFile  // the stack names the function
	OpPrint // a write to an example's output
	OpFail  // the test is marked as failed

	// OpLibrary is a chance to switch beside one of the standard library's locks, such as a
	// logger's. OpPause is one after an unlock or a go statement. Neither leaves an event.
	OpLibrary
	OpPause
)

// The events that are no steps.
const (
	OpGo       Op = OpPause + 1 + iota // Detail is the new goroutine's number
	OpRun                              // the goroutine gets the turn; Detail is 1 if the plain schedule would give it to another
	OpPreempt                          // it loses the turn before the step that Stack and Detail, an Op, describe; Before is 1 if the plain schedule switches here too
	OpWait                             // it blocks; Detail is the offset in Text of the runtime's reason, such as "chan receive"
	OpWake                             // the goroutine, or the clock, makes the one whose number is Detail ready
	OpExit                             // the goroutine ends
	OpCase                             // Detail is a ChannelKind, plus CaseSends for a send; sends come first, and receives in reverse order
	OpSelected                         // Detail is the index of the OpCase that ran, or -1 for the default; 0 or -1 after OpTrySend and OpTryReceive
	OpPanic                            // the goroutine panics, and may yet recover
	OpLeap                             // the clock moves on by Detail, as all are blocked or stuck
	OpDelay                            // the clock moves on by Detail, though a goroutine could run
	OpPhase                            // Detail is the Phase that begins
	OpRound                            // a cycle of lab.Run or a round of linear.Check begins
	OpQuit                             // the goroutine calls os.Exit; Detail is the status
)

// A ValueKind says how to read an atomic variable.
type ValueKind int64

// The kinds of atomic variable.
const (
	BoolValue ValueKind = iota
	Int32Value
	Uint32Value
	Int64Value
	Uint64Value
	PointerValue
	InterfaceValue // an atomic.Value, read as the address of its data
)

// A ChannelKind is a channel's capacity, or TimerChannel.
type ChannelKind int64

// TimerChannel is the kind of a timer's or a ticker's channel. CaseSends is a flag beside a kind.
const (
	TimerChannel ChannelKind = 1 << 61
	CaseSends    ChannelKind = 1 << 62
)
