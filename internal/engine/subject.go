package engine

import (
	"context"
	"time"

	"github.com/contentionlab/contentionlab/lab/results"
)

// A Subject is code that Execute can run: Go functions, or a compiled script.
// Programs that call Run need none of the types in this part of the package.
//
// No two hooks run at once, and no thread runs while one does, but for a Go call that was dropped.
type Subject interface {
	Traits() Traits
	Before(ctx context.Context, t *Tally) error
	// Stage prepares the threads and states of a set.
	Stage(Setup) (Stage, error)
	EndOfSet(ctx context.Context, set results.Set, t *Tally) error
	After(ctx context.Context, run results.Result, t *Tally) error
	// Close comes last, however the run ends, unless a thread or a hook is stuck.
	Close()

	// State returns the kept state, if it can be shown. It may be called at any
	// time, and unless whole is set it leaves out large arrays.
	State(whole bool) results.State
	// Where returns the place of a hook that has stalled, or "".
	Where(hook string) string
}

// Traits tell the engine what a Subject has, and what may be done with it.
type Traits struct {
	// Opaque threads are Go functions. They cannot be switched between
	// instructions, halted in a call, or asked what they wait for.
	Opaque bool
	// Divisible threads never block a goroutine, so one worker can run several.
	Divisible  bool
	Outcome    bool
	EndOfCycle bool
	States     int // the most fresh states to keep at once; a power of two
}

// A Setup describes a set to its Stage.
type Setup struct {
	Cast    []int // each thread's actor
	Workers int   // goroutines; one per thread, unless the set is divisible stress
	States  int
	CPUs    int
	Seed    uint64
}

// A Stage holds the threads and states of one set. States are numbered from 0;
// lockstep and throughput have one.
type Stage interface {
	// Reset makes a range of states fresh.
	Reset(from, to int) error
	// Warm brings a range of states into the caller's cache.
	Warm(worker, from, to int, s *Schedule)
	// Race runs a worker's threads once on each state of a range, in order.
	Race(worker, from, to int, s *Schedule, t Tether) error
	// Call runs a thread n times on state 0, or fewer after a signal. It returns
	// how many calls succeeded, and how many failed without failing the run.
	Call(thread, n int) (done, failed int, err error)
	// Tally adds the outcomes of a range of states.
	Tally(worker, from, to int, t *Tally) error
	EndOfCycle(ctx context.Context, state int, cycle int64, t *Tally) error
	// Close ends the set. It is not called while a thread is still stuck in it.
	Close()

	// The methods below are called while threads run.

	// Progress returns a number that grows whenever a thread finishes a cycle.
	Progress() uint64
	// Look describes the threads that have yet to finish the oldest cycle.
	Look() []Activity
	// Signal tells the threads to stop or go on. Halt is repeated until they do.
	Signal(Signal)
	// Unreported returns the calls that have succeeded in a Call of an opaque thread that cannot return.
	Unreported(thread int) int
	// FirstError returns the message of the first call that Call counted as failed.
	FirstError() string
}

// A Signal tells threads how soon to return.
type Signal int32

// The signals, from least to most urgent.
const (
	Proceed Signal = iota
	Finish         // after the present call
	Drop           // also from a droppable wait; that call is not counted, and gives up its locks
	Halt           // as soon as they can
)

// An Activity is what an unfinished thread is doing.
type Activity struct {
	Thread int    // from 0, or -1 for the outcome function
	Place  string // file and line
	Doing  string // "waits to lock s.mu"
	// Blocked threads can go on only if another thread acts on a lock or channel of the state.
	Blocked bool
	// Expectant threads wait for something that another actor's next call might
	// bring, such as a message. A lock is not such a thing: its holder owes the unlock.
	Expectant bool
	// Droppable threads are expectant, and change nothing while they wait.
	Droppable bool
	Turns     int // grows while it spins
}

// MaxWidth is the greatest Width of a Schedule.
const MaxWidth = 256

// A Schedule is one way to run stress cycles. The engine tries many.
type Schedule struct {
	Stride int           // cycles between two meetings of the workers; a power of two
	Jitter time.Duration // the most that a worker idles after a meeting
	// Slack is how many cycles a worker may be ahead of its neighbour, or 0 for any number.
	Slack int
	Width int // cycles between two steps of the tether; divides Stride

	// The rest is for compiled threads, which run one instruction over Width cycles before the next.

	Groups [][]int // the threads of each worker
	// Quantum is the mean number of shared accesses after which a thread gives
	// way to another on its CPU, or 0 for none.
	Quantum int
	Pause   time.Duration // the most that a thread idles before a shared access
	Hold    Hold
	// HotLines is how many lines those stores go round; a power of two, up to 64.
	// With few, workers get in each other's way, which also keeps them level.
	HotLines int
	// Depth, if not 0, makes a long hold: the first worker alone stores to so
	// many lines in a row, which the others have read while they warmed.
	Depth int
	Warm  bool // workers read the states before they meet, so that loads hit the cache and stores miss
}

// Hold says when a thread stores to a cache line that another CPU has. Stores
// leave the buffer in order, so those that follow are held there while loads go ahead.
type Hold int

// The times to hold.
const (
	HoldNever    Hold = iota
	HoldAtStart       // of each column
	HoldAtRandom      // before any shared access
)
