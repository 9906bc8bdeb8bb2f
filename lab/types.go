package lab

// The types that the engine shares with this package are defined below it, in
// package results. The documentation of an alias does not show its fields, so
// each comment here names them.

import (
	"time"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab/results"
)

// A Result is what a run has found. Most programs need only these:
//
//	Status     Status  // the verdict
//	Message    string  // why the run did not pass
//	Sets       []Set   // one for each thread count
//	Count(Key) int64   // the cycles, in all sets, that had an outcome
//	Cycles()   int64   // the cycles in all sets
//
// See [results.Result] for the rest: go doc lab/results.Result.
type Result = results.Result

// A Set is all cycles at one thread count:
//
//	Copies, Threads int            // of each actor, and of all together
//	Cycles          int64          // in throughput mode, calls
//	Elapsed         time.Duration
//	NsPerCycle      float64        // Elapsed over Cycles
//	OpsPerSec       float64        // actor calls over Elapsed
//	Outcomes        []Outcome
//	Calls           *Calls         // in throughput mode
//
// See [results.Set] for the rest: go doc lab/results.Set.
type Set = results.Set

// An Outcome counts the cycles of a set that ended in one way. It has the Key as
// text, its Count, its Grade and the FirstCycle that had it.
type Outcome = results.Outcome

// Calls describes the calls of a throughput set: their latency as MedianNs and
// P99Ns, the counts of its Actors, and the Errors of Tasks with the FirstError.
type Calls = results.Calls

// ActorCalls has an actor's Name, the Calls of all its threads, and the Fewest and
// Most that one thread made. See [results.ActorCalls] for the rest.
type ActorCalls = results.ActorCalls

// State holds the integer and boolean fields of a script's state, by name. A Go
// workload's result has none.
type State = results.State

// A Value is one field of a State. Its Native method returns it as an int64, a
// bool or a slice of those, and a record as a map.
type Value = results.Value

// A Mode is a way to run a workload's threads against each other: [Lockstep],
// [Stress] or [Throughput].
type Mode = results.Mode

// The modes.
const (
	// Lockstep starts the threads of each cycle together, and lets all finish before the next.
	Lockstep Mode = results.Lockstep
	// Stress keeps a batch of fresh states in flight, starts the threads on them with
	// varying offsets, and gives its time to the timings that yield rare or graded
	// outcomes. Percentages describe that schedule, not your program in production.
	Stress Mode = results.Stress
	// Throughput lets threads call their actors freely on one state. A cycle is one
	// call. No call is left unfinished: while one waits at the end of a sample, idle
	// threads make further calls, even beyond Cycles.
	Throughput Mode = results.Throughput
)

// A Status says where a run stands.
type Status = results.Status

// The statuses.
const (
	// Passed says only that nothing went wrong in the cycles that ran.
	Passed Status = results.Passed
	// Failed is for a forbidden outcome, a panic, an error from a hook, or a
	// goroutine that is leaked in every cycle.
	Failed Status = results.Failed
	// Hung is for a call or a hook that does not return within Workload.Stall.
	Hung Status = results.Hung
	// Inconclusive is for a run that could not have found its bug: an expected
	// outcome did not show, it had too few cycles, or there is one usable CPU.
	Inconclusive Status = results.Inconclusive
	// Cancelled is for a run whose context ended.
	Cancelled Status = results.Cancelled
	// Errored comes with an error from Run.
	Errored Status = results.Errored

	// The rest describe runs in progress or in a store.

	Queued      Status = results.Queued
	Running     Status = results.Running
	Interrupted Status = results.Interrupted
)

// A Grade is a workload's opinion of an outcome, or "" if it has none.
type Grade = results.Grade

// The grades.
const (
	Allowed     Grade = results.Allowed
	Interesting Grade = results.Interesting
	Forbidden   Grade = results.Forbidden
)

// A Stop is an error that ends a run with the Status and Message in its fields. A
// hook may return one, and a context may be cancelled with one as its cause.
type Stop = results.Stop

// A Key names an outcome. Keys can be compared with ==, and print as "1_2_0".
type Key = results.Key

// KeyOf returns the key of some integers or booleans, of any types; true is 1 and
// false is 0. A slice or an array stands for its elements. It panics on any other
// value. With up to eight values in all, it does not allocate.
func KeyOf(values ...any) Key {
	return results.KeyOf(values...)
}

// A Search chooses the sets of a throughput run as it goes. Given the sets so
// far, it returns the copies to measure next and the time to give each, or no
// copies to end the run. Measuring a count again adds samples to its set.
type Search = func(sofar []Set) (copies []int, each time.Duration)

// The limits of a run.
const (
	MaxThreads   = engine.MaxThreads   // in a set: 4,096
	MaxOutcomes  = engine.MaxOutcomes  // distinct, in a run: 65,536
	DefaultStall = engine.DefaultStall // for a call or a hook: 10 s
)
