package scaling

import "github.com/contentionlab/contentionlab/lab"

// Moved reports whether a run's CPUs were much nearer to each other at one end
// of it than at the other, as happens when a host moves virtual CPUs.
func Moved(r lab.Result) bool { return unlike(r.RoundTripNs, r.RoundTripAfterNs) }

// unlike compares two round trips, if both are known. Near and far CPUs differ
// by three times or more, and repeats on one placement by well under two.
func unlike(a, b float64) bool { return min(a, b) > 0 && max(a, b) > 2*min(a, b) }
