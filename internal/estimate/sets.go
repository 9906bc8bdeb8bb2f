package estimate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/lab/results"
)

// ByThreads returns a copy of the sets, in order of thread count.
func ByThreads(sets []results.Set) []results.Set {
	return slices.SortedStableFunc(slices.Values(sets), func(a, b results.Set) int { return cmp.Compare(a.Threads, b.Threads) })
}

// FirstError returns the text of the first error that a call returned in any of the sets.
func FirstError(sets []results.Set) string {
	for _, set := range sets {
		if set.Calls != nil && set.Calls.FirstError != "" {
			return set.Calls.FirstError
		}
	}
	return ""
}

// ActorsOf returns the calls of each actor of a throughput set, and nil for any other set.
func ActorsOf(set results.Set) []results.ActorCalls {
	if set.Calls == nil {
		return nil
	}
	return set.Calls.Actors
}

// ActorNames returns the names of a throughput set's actors. One without a name is "actor 1", and so on.
func ActorNames(set results.Set) []string {
	var names []string
	for i, actor := range ActorsOf(set) {
		names = append(names, cmp.Or(actor.Name, fmt.Sprint("actor ", i+1)))
	}
	return names
}

// TotalCalls sums the calls of some actors.
func TotalCalls(actors []results.ActorCalls) int64 {
	var total int64
	for _, actor := range actors {
		total += actor.Calls
	}
	return total
}
