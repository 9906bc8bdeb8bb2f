package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/words"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/results"
)

// verdict returns the status of a run that ended with the given cause, which is nil at its natural end.
func (r *run) verdict(res results.Result, cause error) (results.Status, string) {
	var stop results.Stop
	switch {
	case errors.As(cause, &stop):
		return stop.Status, stop.Message
	case cause != nil && !errors.Is(cause, errFailFast):
		return results.Cancelled, cancellation(cause)
	}
	counts := res.Counts()
	if message := r.forbiddenSeen(counts); message != "" {
		return results.Failed, message
	}
	if message := r.doubt(res, counts); message != "" {
		return results.Inconclusive, message
	}
	return results.Passed, ""
}

func cancellation(cause error) string {
	if errors.Is(cause, context.Canceled) {
		return "the run was cancelled"
	}
	return "the run was cancelled: " + cause.Error()
}

func (r *run) forbiddenSeen(counts map[string]int64) string {
	var keys []string
	var cycles int64
	for key, n := range counts {
		if r.book.grade(key) == results.Forbidden {
			keys, cycles = append(keys, key), cycles+n
		}
	}
	if keys == nil {
		return ""
	}
	return fmt.Sprintf("forbidden %s showed in %s", nameOutcomes(keys), words.Count(cycles, "cycle"))
}

// doubt returns why a run that met no fault has shown nothing, or "".
func (r *run) doubt(res results.Result, counts map[string]int64) string {
	if r.plan.grades() && len(counts) == 0 {
		return "the run grades outcomes, but tallied none"
	}
	several := slices.ContainsFunc(res.Sets, func(s results.Set) bool { return s.Threads > 1 })
	if r.traits.Opaque && r.cpus == 1 && r.plan.Mode != results.Throughput && several {
		return "Go functions cannot race on one usable CPU; run this on two or more"
	}
	missing := slices.DeleteFunc(slices.Clone(r.plan.Expect), func(key string) bool { return counts[key] > 0 })
	if len(missing) > 0 {
		return fmt.Sprintf("expected %s did not show, so the run may be unable to find its bug", nameOutcomes(missing))
	}
	for _, set := range res.Sets {
		if set.Cycles == 0 && set.Calls != nil && set.Calls.Errors > 0 {
			return fmt.Sprintf("every call with %s returned an error: %s", words.Count(set.Threads, "thread"), set.Calls.FirstError)
		}
	}
	for _, set := range res.Sets {
		if set.Model != nil && set.Model.Faulty() {
			return missedFault(set.Model, set.Copies)
		}
	}
	return ""
}

// missedFault describes the first thing wrong that a model reaches and the run did not.
func missedFault(e *explain.Explanation, copies int) string {
	const way = "the run did not meet %s, which the model reaches at threads = %d; fix the workload, or run it longer in stress mode to see it happen"
	if i := slices.IndexFunc(e.Outcomes, explain.Outcome.Forbidden); i >= 0 {
		return fmt.Sprintf(way, "the forbidden outcome "+e.Outcomes[i].Key, copies)
	}
	return fmt.Sprintf(way, "a possible "+e.Faults[0].Kind, copies) + "\n" + e.Faults[0].Message
}

// worthExplaining reports whether a run that ended with the given cause has a
// verdict of its own, and time left for a model to add to it.
func (r *run) worthExplaining(cause error) bool {
	if cause == nil || errors.Is(cause, errFailFast) {
		return true
	}
	stop, _ := errors.AsType[results.Stop](cause)
	return stop.Status == results.Failed || stop.Status == results.Hung && !r.timedOut
}

func nameOutcomes(keys []string) string {
	const most = 5
	slices.SortFunc(keys, results.CompareKeys)
	switch {
	case len(keys) == 1:
		return "outcome " + keys[0]
	case len(keys) > most:
		return fmt.Sprintf("outcomes %s and %d more", strings.Join(keys[:most], ", "), len(keys)-most)
	}
	return "outcomes " + strings.Join(keys, ", ")
}
