package engine

import (
	"math"
	"time"

	"github.com/contentionlab/contentionlab/lab/results"
)

// timeLeft estimates how much longer the plan's sets will take, from those that have begun.
// It returns 0 if it cannot tell.
func (p Plan) timeLeft(begun []results.Set) time.Duration {
	if p.Search != nil { // It chooses its sets as it goes.
		return 0
	}
	var totalNs float64
	var cycleNs float64 // of the latest set that has finished a cycle; the best guess for those after it
	for i := range p.Threads {
		var set results.Set
		if i < len(begun) {
			set = begun[i]
		}
		if set.Cycles > 0 {
			cycleNs = max(set.NsPerCycle, float64(p.Every))
		}
		// A set ends at whichever of its limits it reaches first.
		leftNs := math.Inf(1)
		if p.Duration > 0 {
			leftNs = float64(p.Duration - set.Elapsed)
		}
		if p.Cycles > 0 && cycleNs > 0 {
			leftNs = min(leftNs, float64(p.Cycles-set.Cycles)*cycleNs)
		}
		totalNs += max(leftNs, 0)
	}
	if totalNs >= math.MaxInt64 {
		return 0
	}
	return time.Duration(totalNs)
}
