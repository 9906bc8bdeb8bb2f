// Package lab makes concurrency bugs show up, and measures what contention costs.
//
// A [Workload] has shared state, and actors that run at the same time, each on its
// own thread. One call by every thread is a cycle, and what it leaves in the state
// is its outcome. A set is all cycles at one thread count. [Run] runs the sets in
// one of three modes:
//
//   - [Stress] asks "can this go wrong at all?".
//   - [Lockstep] asks "what does a contended cycle cost?".
//   - [Throughput] asks "how does it scale?".
//
// In a test, use package labtest, which fails it with the outcome table. Package
// linear needs no outcomes to be written. Package report prints a [Result].
package lab
