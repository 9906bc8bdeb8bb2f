// Package scheduler decides which goroutine of a test binary runs. Nothing imports
// it: package patch adds its files to a copy of the user's package runtime, and
// makes the runtime and the standard library call its exported functions.
//
// The process has one P, so only one goroutine runs Go code at any moment, and
// the scheduler's state needs no lock. Every goroutine but the runtime's own is
// controlled from before the first init function. One of them has the turn, and
// the others that could run wait in the ready queue. The turn moves when its
// holder blocks or ends, or at a point: just before a synchronising operation.
// For code without data races, those are the only places where a switch matters
// (Li, Kang, Vikram, Laybourn, Dharanikota, Tiwari and Padhye, "Fray", OOPSLA 2025).
// Moving the turn makes no happens-before edge, so the race detector still sees the rest.
//
// No primitive is modelled. Channels, locks and timers are Go's own.
//
// Read the files in this order:
//
//	start.go     taking control of the process
//	turn.go      the ready queue, and handing on the turn
//	point.go     the points
//	site.go      which operations are points, and how a moment is named
//	strategy.go  when to switch, and to whom
//	random.go    random numbers, and the order of maps and select
//	clock.go     fake time
//	outside.go   system calls, the network and long computations
//	schedule.go  the life of one schedule, and leaks
//	round.go     the cycles of lab.Run, within a schedule
//	progress.go  telling an endless schedule from a long one
//	trace.go     the record from which a timeline is made
//
// Much of this runs where the runtime forbids allocation and write barriers. So
// the state is in fixed arrays, and goroutines are held as guintptr. Names start
// with "lab" to keep clear of the runtime's own.
package scheduler
