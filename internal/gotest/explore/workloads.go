package explore

// A test's calls of lab.Run and linear.Check leave their results in the shared memory,
// and they are summed over the search's schedules. A workload is known from one schedule
// to the next by its name and mode, and by how many with the same came before it.
//
// An inconclusive workload, as when an expected outcome did not show, usually makes its
// test fail. That is no fault of the code, and another schedule may do better. So such a
// failure is no finding, and the test is inconclusive unless some schedule gets past it.
// Once a test has passed after an inconclusive workload, that one excuses nothing.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/results"
)

// These bound what is stored of one test: its workloads, and the outcomes of each set.
const (
	mostWorkloads = 100
	mostOutcomes  = 1000
)

type workloads struct {
	sums   []lab.Result
	places map[workloadKey]int // in sums
	cut    bool                // something was past the bounds

	// latest is the last doubt of the latest process, if nothing followed it.
	latest *doubt
	// excused is the doubt behind the first failure that was no finding.
	excused *doubt
	// tolerated are the workloads whose being inconclusive has not always failed the test.
	tolerated map[workloadKey]bool
	passed    bool // some schedule has
}

type workloadKey struct {
	name    string
	mode    lab.Mode
	earlier int
}

// A doubt is an inconclusive result.
type doubt struct {
	key     workloadKey
	message string
}

// add takes the results that a process has left.
func (w *workloads) add(memory *protocol.Memory) {
	if w.places == nil {
		w.places = map[workloadKey]int{}
		w.tolerated = map[workloadKey]bool{}
	}
	state := &memory.State
	w.passed = w.passed || state.Ended > 0
	earlier := map[workloadKey]int{}
	for line := range bytes.Lines(memory.Results[:state.ResultsSize]) {
		if len(line) == 1 { // The next schedule begins.
			w.tolerateLatest()
			clear(earlier)
			continue
		}
		var result lab.Result
		if json.Unmarshal(line, &result) != nil {
			break // The process was killed as it wrote the line.
		}
		kind := workloadKey{name: result.Name, mode: result.Mode}
		key := workloadKey{result.Name, result.Mode, earlier[kind]}
		earlier[kind]++
		w.addResult(key, result)
		w.latest = nil
		if result.Status == lab.Inconclusive {
			w.latest = &doubt{key, result.Message}
		}
	}
	if state.Outcome != protocol.TestFailed || state.ResultsNumber != state.Number {
		w.tolerateLatest()
	}
}

// tolerateLatest follows a schedule in which the test did not fail.
func (w *workloads) tolerateLatest() {
	if w.latest != nil {
		w.tolerated[w.latest.key] = true
	}
	w.latest = nil
}

// byWeight orders the statuses. That of a sum is the last here that any of its results had.
var byWeight = []lab.Status{lab.Cancelled, lab.Inconclusive, lab.Passed, lab.Errored, lab.Hung, lab.Failed}

func (w *workloads) addResult(key workloadKey, result lab.Result) {
	place, known := w.places[key]
	if !known {
		if len(w.sums) == mostWorkloads {
			w.cut = true
			return
		}
		place = len(w.sums)
		w.places[key] = place
		w.sums = append(w.sums, lab.Result{Name: result.Name, Mode: result.Mode, OutcomeFields: result.OutcomeFields, Sets: []lab.Set{}})
	}
	sum := &w.sums[place]
	if slices.Index(byWeight, result.Status) > slices.Index(byWeight, sum.Status) {
		sum.Status = result.Status
		sum.Message = result.Message
	}
	for _, set := range result.Sets {
		i := slices.IndexFunc(sum.Sets, func(s lab.Set) bool { return s.Threads == set.Threads })
		if i < 0 {
			i = len(sum.Sets)
			sum.Sets = append(sum.Sets, lab.Set{Copies: set.Copies, Threads: set.Threads, Outcomes: []lab.Outcome{}})
		}
		w.addSet(&sum.Sets[i], set)
	}
}

func (w *workloads) addSet(sum *lab.Set, set lab.Set) {
	for _, outcome := range set.Outcomes {
		i, known := slices.BinarySearchFunc(sum.Outcomes, outcome.Key, func(o lab.Outcome, key string) int {
			return results.CompareKeys(o.Key, key)
		})
		switch {
		case known:
			sum.Outcomes[i].Count += outcome.Count
		case len(sum.Outcomes) >= mostOutcomes && outcome.Grade != lab.Forbidden:
			w.cut = true
		default:
			outcome.FirstCycle += sum.Cycles
			sum.Outcomes = slices.Insert(sum.Outcomes, i, outcome)
		}
	}
	sum.Cycles += set.Cycles
}

// excuse reports whether the latest process's test failed because a workload was inconclusive.
func (w *workloads) excuse() bool {
	latest := w.latest
	w.latest = nil
	if latest == nil || w.tolerated[latest.key] {
		return false
	}
	w.excused = cmp.Or(w.excused, latest)
	return true
}

// complete adds the workloads to the report of a search that has ended.
func (w *workloads) complete(report *Report) {
	report.Workloads = w.sums
	unexplained := w.excused != nil && (!w.passed || w.tolerated[w.excused.key])
	if report.Status == lab.Passed && unexplained {
		report.Status = lab.Inconclusive
		report.Message = "the test failed after an inconclusive workload: " + w.excused.message
	}
	if w.cut {
		const format = "Only the first %d workloads are kept, and the first %d outcomes of a set besides the forbidden ones."
		report.Notes = append(report.Notes, fmt.Sprintf(format, mostWorkloads, mostOutcomes))
	}
}
