package lab

import (
	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab/results"
)

// What a run reports. Package [results] describes the fields and methods.
type (
	// A Result is what a run has found: its Status, a Message if it did not pass, and its Sets.
	Result = results.Result
	// A Set is all cycles at one thread count, with their Outcomes and their cost.
	Set = results.Set
	// An Outcome counts the cycles of a set that ended in one way.
	Outcome = results.Outcome
	// Calls describes the calls of a throughput set.
	Calls = results.Calls
	// ActorCalls counts the calls of all copies of one actor.
	ActorCalls = results.ActorCalls
	// State holds the integer and boolean fields of a script's state, by name.
	State = results.State
	// A Value is one field of a State.
	Value = results.Value
)

// A Mode is a way to run a workload's threads against each other.
type Mode = results.Mode

// The modes, which the package's overview describes.
const (
	Lockstep   = results.Lockstep
	Stress     = results.Stress
	Throughput = results.Throughput
)

// A Status says where a run stands.
type Status = results.Status

// Run returns Passed, Failed, Hung, Inconclusive or Cancelled. The other
// statuses describe runs in progress or in a store.
const (
	Passed       = results.Passed
	Failed       = results.Failed
	Hung         = results.Hung
	Inconclusive = results.Inconclusive
	Cancelled    = results.Cancelled
	Queued       = results.Queued
	Running      = results.Running
	Errored      = results.Errored
	Interrupted  = results.Interrupted
)

// A Grade is a workload's opinion of an outcome.
type Grade = results.Grade

// The grades.
const (
	Allowed     = results.Allowed
	Interesting = results.Interesting
	Forbidden   = results.Forbidden
)

// A Stop is an error that ends a run with a status of its choice. A hook may
// return one, and a context may be cancelled with one as its cause.
type Stop = results.Stop

// A Key names an outcome. Keys can be compared with ==.
type Key = results.Key

// KeyOf returns the key of a list of integers. With up to eight, it does not allocate.
func KeyOf[T ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64](values ...T) Key {
	return results.KeyOf(values...)
}

// A Search chooses the sets of a throughput run as it goes. Given the sets so
// far, it returns the copies to measure next and the time to give each, or no
// copies to end the run. Measuring a count again adds samples to its set.
type Search = engine.Search

// The limits of a run.
const (
	MaxThreads   = engine.MaxThreads   // in a set
	MaxOutcomes  = engine.MaxOutcomes  // distinct, in a run
	DefaultStall = engine.DefaultStall // for a hook, or with no thread finishing a cycle
)
