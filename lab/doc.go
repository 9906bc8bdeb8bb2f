// Package lab makes concurrency bugs show up, and measures what contention costs.
//
// A [Workload] has shared state and actors, which run at the same time, each on
// its own thread. One go of all threads is a cycle, and what it leaves in the
// state is its outcome. A set is all cycles at one thread count. [Run] runs all
// sets and returns a [Result].
//
// # Modes
//
// [Stress] answers "can this go wrong at all?". It keeps a batch of fresh states
// in flight, starts the threads on them together with a varying offset, and gives
// its time to the timings that yield rare or graded outcomes. Percentages
// describe that schedule, not your program in production.
//
// [Lockstep] answers "what does a contended cycle cost?". The threads start each
// cycle together, and all finish before the next.
//
// [Throughput] answers "how does it scale?". Threads call their actors freely on
// one state, in several samples per set. No call is left unfinished: while one
// waits at the end of a sample, idle threads make further calls to serve it.
//
// # Verdicts
//
// A run fails on a forbidden outcome, a panic or an error from a hook. It is hung
// when no thread finishes a cycle for Workload.Stall. It is inconclusive when it
// could not have found its bug: an expected outcome did not show, or there is
// only one usable CPU. A pass says only that nothing went wrong in the cycles
// that ran.
//
// The engine changes no process-wide setting and adds no report of its own under
// the race detector. Actors that race on plain variables are reported as usual.
//
// # Related packages
//
// Package labtest fails a test with a run's outcome table, package linear finds
// the outcomes to forbid by itself, and package report prints results.
package lab
