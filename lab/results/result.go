// Package results defines what a run reports. Package lab gives these types
// and constants the same names, so a program that calls lab.Run need not import it.
package results

import (
	"time"

	"github.com/contentionlab/contentionlab/lab/explain"
)

// A Status says where a run stands.
type Status string

// The statuses of a run. Queued, Running and Interrupted describe runs in progress or in a store.
const (
	Queued       Status = "queued"
	Running      Status = "running"
	Passed       Status = "passed"
	Failed       Status = "failed"
	Hung         Status = "hung"
	Inconclusive Status = "inconclusive"
	Errored      Status = "error" // lab could not finish the run
	Cancelled    Status = "cancelled"
	Interrupted  Status = "interrupted" // its process died
)

// Done reports whether a run with this status has ended.
func (s Status) Done() bool { return s != Queued && s != Running }

// A Grade is a workload's opinion of an outcome. It is empty for an outcome
// that no list names, unless there is an allow list.
type Grade string

// The grades.
const (
	Allowed     Grade = "allowed"
	Interesting Grade = "interesting"
	Forbidden   Grade = "forbidden"
)

// A Result is what a run has found.
type Result struct {
	Name    string `json:"name"`
	Mode    Mode   `json:"mode"`
	Status  Status `json:"status"`
	Message string `json:"message"` // why the run did not pass
	// State is a script's kept state. It is nil for fresh state and for Go workloads.
	State         State    `json:"state,omitzero"`
	OutcomeFields []string `json:"outcome_fields"`
	Sets          []Set    `json:"sets"`
	Notes         []string `json:"notes,omitempty"` // what a reader needs to judge the figures
	CPUs          int      `json:"cpus"`            // how many the run could use
	// The time that a cache line took to go between two of those CPUs and back,
	// before and after the sets. It is 0 where it could not be measured.
	RoundTripNs      float64 `json:"round_trip_ns,omitempty"`
	RoundTripAfterNs float64 `json:"round_trip_after_ns,omitempty"`
	// How many of the process's threads were on a CPU, and how many were kept waiting
	// for one, on average over the run. Only a stored run on Linux has these.
	MeanRunning float64 `json:"mean_running,omitempty"`
	MeanWaiting float64 `json:"mean_waiting,omitempty"`
	// Turns is nil unless `lab compare` carried out the run in turns with another.
	Turns *Turns `json:"turns,omitempty"`
	// Left is about how much longer the sets of a run in progress will take. It is 0 where that is not known.
	Left time.Duration `json:"left_ns,omitempty"`

	// The rest is for a Go test under `lab test`, which has no sets.

	Schedules int64 `json:"schedules,omitempty"` // that were searched, up to the first finding
	// Searched is the time that they took, without shrinking and confirming a finding.
	Searched time.Duration `json:"searched_ns,omitempty"`
	Skipped  bool          `json:"skipped,omitempty"` // the test called Skip, and its Status is Passed
	// Workloads are the results of the test's calls of lab.Run and linear.Check.
	Workloads []Result `json:"workloads,omitempty"`
}

// A Set is all cycles at one thread count.
type Set struct {
	Copies  int   `json:"copies"`  // of each actor that has no number of its own
	Threads int   `json:"threads"` // of all actors together
	Cycles  int64 `json:"cycles"`  // in throughput mode, the calls that succeeded
	// Elapsed is all the time that the cycles took, with tuning, resets and tallies.
	// In throughput mode, time in which only some threads are still finishing their
	// calls counts in proportion, so Elapsed can be less than a clock would show.
	Elapsed    time.Duration `json:"elapsed_ns"`
	NsPerCycle float64       `json:"ns_per_cycle"` // Elapsed over Cycles
	OpsPerSec  float64       `json:"ops_per_sec"`  // actor calls over Elapsed
	Outcomes   []Outcome     `json:"outcomes"`     // in the order of their keys

	Oversubscribed bool `json:"oversubscribed,omitempty"` // more threads than CPUs
	// Samples are the actor calls a second in about ten stretches that together
	// make up Elapsed, and SampleNs are their lengths. Their mean, weighted by those
	// lengths, is OpsPerSec. A stored set that has no SampleNs left out a warm-up.
	Samples  []float64 `json:"samples,omitempty"`
	SampleNs []float64 `json:"sample_ns,omitempty"`
	// EmptyCycleNs is what a lockstep cycle of as many idle threads costs.
	EmptyCycleNs float64 `json:"empty_cycle_ns,omitempty"`
	// Calls describes the calls of a throughput set.
	Calls *Calls `json:"calls,omitempty"`
	// Model is what one cycle of a script can do, where that could be worked out.
	// Nothing in it was observed.
	Model *explain.Explanation `json:"model,omitempty"`
}

// An Outcome counts the cycles of a set that ended in one way.
type Outcome struct {
	Key        string `json:"key"`
	Count      int64  `json:"count"`
	Grade      Grade  `json:"grade"`
	FirstCycle int64  `json:"first_cycle"` // counted from 1 in its set
}

// Calls describes the calls of a throughput set.
type Calls struct {
	MedianNs float64      `json:"median_ns"` // of calls that were timed one at a time
	P99Ns    float64      `json:"p99_ns"`
	Actors   []ActorCalls `json:"actors"`
	Waiting  int          `json:"waiting,omitempty"` // only in old stored sets: calls that were left unfinished
	// Errors counts calls of a Task that returned one. They are in no other figure.
	Errors     int64  `json:"errors,omitempty"`
	FirstError string `json:"first_error,omitempty"`
}

// ActorCalls counts the calls of all copies of one actor.
type ActorCalls struct {
	Name   string `json:"name"`
	Calls  int64  `json:"calls"`
	Fewest int64  `json:"fewest"` // by any one of its threads
	Most   int64  `json:"most"`
	// Fixed says that the actor has its own number of threads, whatever the set's Copies.
	Fixed bool `json:"fixed,omitempty"`
	// Samples are its calls a second in each of the set's samples. A lone actor has none.
	Samples []float64 `json:"samples,omitempty"`
}

// Count returns how many cycles, in all sets, had the outcome.
func (r Result) Count(key Key) int64 { return r.Counts()[key.String()] }

// Counts returns each outcome's count over all sets, by key.
func (r Result) Counts() map[string]int64 {
	counts := map[string]int64{}
	for _, set := range r.Sets {
		for _, o := range set.Outcomes {
			counts[o.Key] += o.Count
		}
	}
	return counts
}

// Cycles returns the number of cycles in all sets. Those of a Go test are its schedules.
func (r Result) Cycles() int64 {
	n := r.Schedules
	for _, set := range r.Sets {
		n += set.Cycles
	}
	return n
}

// A Stop is an error that ends a run with a status of its choice. A hook may
// return one, and a context may be cancelled with one as its cause.
type Stop struct {
	Status  Status
	Message string
}

// Error returns the message.
func (s Stop) Error() string { return s.Message }
