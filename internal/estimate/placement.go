package estimate

import "github.com/contentionlab/contentionlab/lab/results"

// placementFactor is the ratio of two round trips past which the CPUs were
// placed differently. Near and far CPUs differ by three times or more, and
// repeats on one placement by well under two.
const placementFactor = 2

// Moved reports whether a run's CPUs were much nearer to each other at one end
// of it than at the other, as happens when a host moves virtual CPUs.
func Moved(r results.Result) bool { return PlacedDifferently(r.RoundTripNs, r.RoundTripAfterNs) }

// PlacedDifferently compares two round trips of a cache line. It is false if either is unknown.
func PlacedDifferently(aNs, bNs float64) bool {
	shorter, longer := min(aNs, bNs), max(aNs, bNs)
	return shorter > 0 && longer > placementFactor*shorter
}
