// Package scaling turns the timings of runs into decisions: how large a pool
// should be, and whether one run is slower than another.
//
// [PoolSize] measures a Go function. [Search] and [Recommend] do the same for
// any throughput workload, and [Compare] judges two stored runs.
//
// Every decision rests on the figure that the tables show: a set's calls over
// all the time that they took, pauses included. The set's samples only say how
// uncertain that figure is.
package scaling

import (
	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab"
)

// A Rate estimates actor calls a second. Its PerSecond is the calls over all the
// time that they took. Lo and Hi bound that with 95% confidence, and are 0 where
// there are too few Samples.
type Rate = estimate.Rate

// RateOf returns the rate of a set.
func RateOf(set lab.Set) Rate { return estimate.RateOf(set) }
