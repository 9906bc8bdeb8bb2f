package engine

import (
	"context"
	"sync/atomic"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/lab/results"
)

// A Subject is code that Execute can run: Go functions, or a compiled script.
// For each set, the engine asks it for the runner of the plan's mode.
type Subject interface {
	Traits() Traits
	Hooks() Hooks

	Lockstep(Setup) (LockstepRunner, error)
	Stress(Setup) (StressRunner, error)
	Throughput(Setup) (ThroughputRunner, error)
}

// Traits tell the engine what a Subject has, and what may be done with it.
type Traits struct {
	Threads       ThreadKind
	HasOutcome    bool // States.Tally may be called
	HasEndOfCycle bool // States.EndOfCycle may be called
	MaxStates     int  // the most fresh states to keep at once; a power of two
}

// A ThreadKind says how much control a Subject has over its threads.
type ThreadKind int

const (
	// Native threads are Go functions. A call cannot be paused or cut short, so
	// two calls overlap only if they are on two CPUs.
	Native ThreadKind = iota
	// Interpreted threads can be paused between instructions. They may block, so
	// each needs a goroutine of its own.
	Interpreted
	// Multiplexed threads are interpreted, and never block a goroutine in stress
	// mode. There, one worker runs several of them.
	Multiplexed
)

// Hooks are the optional parts of a Subject. Any of them may be nil.
type Hooks struct {
	// No two of these run at once, and no thread runs while one does. What they
	// add to the tally is counted in the nearest set.
	Before   func(ctx context.Context, tally *Tally) error
	EndOfSet func(ctx context.Context, set results.Set, tally *Tally) error
	After    func(ctx context.Context, run results.Result, tally *Tally) error
	// Close comes last, however the run ends, unless a thread or a hook is stuck.
	Close func()
	// CloseStates releases the present set's fresh states, from the given one on.
	// The engine resets a state before it uses it again.
	CloseStates func(from int)

	// State returns the kept state, for a result. It is called while threads run.
	// Unless whole is set, it may leave out large arrays.
	State func(whole bool) results.State
	// Where returns the file and line of a hook that has hung, or "". It is called
	// after the hook has been told to stop, but the hook may still be running.
	Where func(hook string) string
	// Callee says whom to blame for a panic or a hang of native code. It is given the
	// name of each of lab's functions on the stack, and returns a name such as
	// "Outcome", or "". If it names nobody, the running actor or hook is blamed.
	Callee func(caller string) string
}

// A Setup describes a set to the Subject that is to run it.
type Setup struct {
	Actors  []int // for each thread, the index of its actor in the plan
	Workers int   // goroutines: one for each thread, unless the threads are multiplexed
	States  int   // how many are in use at once: one, except in stress mode
	CPUs    int
	Seed    uint64
	Signal  *Signal
}

// A Runner holds the threads of one set, which are numbered from 0. Each mode
// extends it. A runner may also be an [Inspector].
type Runner interface {
	// Progress returns a number that grows when the thread finishes calls. It is
	// called while the thread runs, and may lag a little.
	Progress(thread int) uint64
}

// States are the states that cycles run on, numbered from 0. No thread runs on a
// state while one of these methods has it.
type States interface {
	// Reset makes a range of states fresh.
	Reset(from, to int) error
	// Tally counts the outcomes of a range of states.
	Tally(worker, from, to int, tally *Tally) error
	// EndOfCycle calls that hook on one state.
	EndOfCycle(ctx context.Context, state int, cycle int64, tally *Tally) error
}

// LockstepThreads make one call at a time, on state 0.
type LockstepThreads interface {
	// Prime reads the state, to bring it into the calling CPU's cache.
	Prime(thread int)
	// Call makes one call. It returns an error unless the call ran to its end.
	Call(thread int) error
}

// A LockstepRunner runs a lockstep set.
type LockstepRunner interface {
	Runner
	States
	LockstepThreads
}

// A StressRunner runs a stress set.
type StressRunner interface {
	Runner
	States
	// Prefetch reads a range of states, to bring them into the calling CPU's cache.
	Prefetch(worker, from, to int, schedule *Schedule)
	// Race makes one call of each of the worker's threads on each state of a range,
	// in order. It returns an error unless all of those calls ran to their end.
	Race(worker, from, to int, schedule *Schedule, pacer Pacer) error
}

// A RoundRunner is the StressRunner of multiplexed threads. It can run the first steps
// of some cycles in rounds, between which the workers meet. Race then finishes those cycles.
type RoundRunner interface {
	// PrepareRound comes before the meeting. Round 0 begins the cycles on a range of states.
	PrepareRound(worker, from, to, round int, schedule *Schedule)
	// Round takes some steps of the worker's threads. It never waits for another thread.
	Round(worker int) error
}

// A ThroughputRunner runs a throughput set.
type ThroughputRunner interface {
	Runner
	// Repeat makes n calls on state 0. Once the signal is raised it may return
	// sooner, but it always makes the first call. The count holds with an error too.
	Repeat(thread, n int) (CallCount, error)
}

// A CallCount says how the calls of one Repeat ended.
type CallCount struct {
	Done int
	// Failed calls returned an error that is counted, and does not stop the run.
	Failed     int
	FirstError error
}

// An Inspector is a Runner that can see into its threads' calls, and cut them
// short. Both methods are called while the threads run. For other runners the
// engine has only the goroutines' stacks to go by.
type Inspector interface {
	// Inspect describes the threads that have yet to finish the oldest cycle.
	Inspect() []ThreadStatus
	// Interrupt wakes the threads that sleep or are blocked, so that they see that
	// the signal says to abort. It is repeated until they have all returned.
	Interrupt()
}

// A ThreadStatus is what a thread is doing inside a call.
//
// A status may be stale, because the system can take a thread's CPU away just as
// its wait ends. So the engine believes that a thread waits only on evidence that
// does not depend on time: Retries grows, or Retries is 0 and the Go runtime
// says that the thread's goroutine is parked.
type ThreadStatus struct {
	Thread int    // from 0, or OutcomeThread
	Place  string // file and line
	Doing  string // such as "waits to lock s.mu"
	Wait   Wait
	// Retries is for a thread that waits by trying again and again. It counts the
	// tries that have failed since the thread last got any further. It must be 0
	// for a thread that waits by blocking its goroutine.
	Retries uint64
}

// OutcomeThread stands for the outcome function in ThreadStatus.Thread.
const OutcomeThread = -1

// A Wait says whether a thread needs another thread in order to go on.
type Wait int

const (
	// NotWaiting is a thread that works, or sleeps for a fixed time.
	NotWaiting Wait = iota
	// MayBeWaiting is a thread whose wait might also end by itself, such as a loop
	// that reads the state.
	MayBeWaiting
	// Blocked is a thread that nothing but another thread of the set can release:
	// no timer, and no other goroutine. If all are blocked, that is a deadlock.
	Blocked
)

// A Signal tells the threads of a set to return. They read it after every call,
// so it has a cache line to itself.
type Signal struct {
	_     cpu.Pad
	level atomic.Int32
	_     cpu.Pad
}

// The levels of a Signal.
const (
	signalLowered = iota
	signalFinish
	signalAbort // final: the run has stopped
)

// Raised reports whether the threads must return after their present call.
func (s *Signal) Raised() bool { return s.level.Load() != signalLowered }

// Aborted reports whether the run has stopped. A thread should then return as
// soon as it can, even from the middle of a call. Any error that it returns is ignored.
func (s *Signal) Aborted() bool { return s.level.Load() == signalAbort }

func (s *Signal) finish() { s.level.CompareAndSwap(signalLowered, signalFinish) }
func (s *Signal) lower()  { s.level.CompareAndSwap(signalFinish, signalLowered) }
func (s *Signal) abort()  { s.level.Store(signalAbort) }
