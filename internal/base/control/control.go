// Package control is how lab's own packages reach the scheduler of `lab test`, from
// inside a user's test binary.
//
// The scheduler replays a finding in new processes, so code that runs under it must
// depend on nothing but the schedule: not on true time, the number of CPUs, or
// what an earlier schedule has left behind.
package control

import (
	"encoding/json"
	"flag"
	"time"
)

// hooks is what internal/gotest/patch adds to package testing, as the value of a flag.
type hooks interface {
	NextRound()
	Steps() int64
	Failed() bool
	SeesRaces() bool
	AddResult(line []byte)
}

// A Scheduler stands for the one that controls this process.
type Scheduler struct{ hooks }

// Lookup returns nil unless `lab test` controls this process.
func Lookup() *Scheduler {
	found := flag.Lookup("test.lab")
	if found == nil {
		return nil
	}
	scheduler, ok := found.Value.(hooks)
	if !ok {
		return nil
	}
	return &Scheduler{scheduler}
}

// stepCost is how much of a duration each of the scheduler's steps uses up. It is
// roughly what a step takes with the race detector on, so that a duration keeps its meaning.
const stepCost = 500 * time.Nanosecond

// Now returns the time by which a search's duration is measured. The fake clock
// hardly moves while goroutines work, so their steps are added to it. With a nil
// Scheduler, it is the true time.
func (s *Scheduler) Now() time.Time {
	if s == nil {
		return time.Now()
	}
	return time.Now().Add(time.Duration(s.Steps()) * stepCost)
}

// Since returns the time from a reading of Now.
func (s *Scheduler) Since(start time.Time) time.Duration { return s.Now().Sub(start) }

// Report passes a results.Result on to `lab test`, which stores it with the test. That
// type belongs to a higher layer, so it cannot be named here.
func (s *Scheduler) Report(result any) {
	line, err := json.Marshal(result)
	if err != nil {
		panic(err) // Only a NaN could cause it, and a controlled run has no rates.
	}
	s.AddResult(line)
}
