// Package linear checks that a concurrent type behaves as if its operations
// ran one at a time. It finds bugs that the race detector cannot, such as those
// made only of atomic operations.
//
// Give [Check] a constructor and the operations. There are no outcomes to
// write: the type, used by one thread, is its own model. Check makes up small
// scenarios, each of calls before, calls on two or three threads, and calls
// after that observe what is left. It runs every one-at-a-time order of a
// scenario to learn what may be returned, then races the threads on thousands
// of fresh objects. Any other result is a violation, which it shrinks and
// reports as a table.
//
// # Operations
//
// An operation gets a key and a value, both positive, and uses what it needs.
// It returns all that a caller would learn; return several things as an array
// or a struct. It must not wait for another operation: use the forms that try
// and give up, as a call that does not return is reported as a hang. Leave out
// operations that do not promise to be atomic, such as sync.Map's Range. What
// Go cannot recover from, such as concurrent writes to a built-in map, ends the program.
//
// Results are compared by value, through pointers, slices and maps. Errors are
// compared by their text, NaN equals NaN, a nil slice equals an empty one, and
// functions and channels are only nil or not. A result from one of the threads
// is read once they have all finished, so it may share memory with the object.
//
// # What a verdict shows
//
// [Violated] for a result means that racing threads gave a result which no
// order gives, again and again, while at least twice as many tries with one
// call at a time never did. A type whose results vary on one thread (through
// random seeds, map order, clocks or goroutines of its own) is [Inconclusive].
//
// [Passed] means only that threads were seen to overlap in at least 20 tries,
// and that no try, in the scenarios that there was time for, on this machine,
// gave such a result, a panic or a hang. It is not a proof. These can pass:
//
//   - a bug that needs more than three threads, more than three calls on a
//     thread, more than a few hundred calls before, or particular arguments;
//   - a bug that needs a thread to be suspended in mid-call, more threads
//     running at once than there are CPUs, or a CPU that reorders more;
//   - a stale result that some order explains: orders keep each thread's own
//     sequence, but not the real time between calls on different threads;
//   - damage that none of the operations reveals;
//   - a type that is wrong in the same way on one thread, unless there is a [Model].
//
// Under `lab test`, the threads run on its scheduler. That works on one CPU, finds
// bugs that need a thread suspended in mid-call, and gives a failure its timeline.
package linear

// To read the source, follow one scenario:
//
//	survey.go    guesses what each operation does, once for the whole check
//	generate.go  makes a scenario (scenario.go) from a seed
//	orders.go    runs its one-at-a-time orders (replay.go), to learn what is allowed
//	race.go      races its threads (stagger.go), and compares their results (value.go)
//	shrink.go    makes a finding (finding.go) smaller
//	confirm.go   makes sure that concurrency is its cause
//	report.go    describes it
//
// search.go is the loop around these, and engine.go is their way into lab.Run.
// controlled.go has what differs under `lab test`.
