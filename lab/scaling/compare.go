package scaling

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// leastDrift is how much two runs of one workload may differ however steady each
// is. Clock speed and memory layout stay put within a run, so its samples cannot show them.
const leastDrift = 0.05

// A Comparison says how run B differs from run A.
type Comparison struct {
	A    Side     `json:"a"`
	B    Side     `json:"b"`
	Sets []Change `json:"sets"` // those that both runs have
	// Differences lists what was unlike in the runs' scripts, settings and machines.
	Differences []string `json:"differences"`
	// Doubts lists why the timings of the runs as a whole cannot be judged.
	Doubts []string `json:"doubts"`
	Gate   *Gate    `json:"gate,omitempty"`
}

// A Side names one of the runs of a Comparison.
type Side struct {
	ID     int64      `json:"id"`
	Name   string     `json:"name"`
	Status lab.Status `json:"status"`
}

// A Verdict judges the change in one set.
type Verdict string

// The verdicts.
const (
	Slower  Verdict = "slower"
	Faster  Verdict = "faster"
	Similar Verdict = "similar" // no difference beyond the noise
	Unknown Verdict = "unknown"
)

// A Change compares two sets with the same number of threads.
type Change struct {
	Threads int     `json:"threads"`
	ANs     float64 `json:"a_ns_per_cycle"` // the median of the samples
	BNs     float64 `json:"b_ns_per_cycle"`
	Change  float64 `json:"change"` // in time per cycle: 0.1 is 10% slower
	Noise   float64 `json:"noise"`  // the change that a mere repeat might show
	// P is the chance of samples this far apart if the true change were only Noise,
	// multiplied by the number of sets that were tested.
	P       float64 `json:"p"`
	Verdict Verdict `json:"verdict"`
	Doubt   string  `json:"doubt,omitempty"` // why the verdict is unknown

	Came []lab.Outcome `json:"came"` // outcomes that only B saw
	Went []lab.Outcome `json:"went"` // outcomes that only A saw

	apart bool // the samples differ significantly, if no noise is allowed for
}

// Compare compares two runs set by set. It errs towards "similar", so that a
// run's own repeat is seldom called slower.
func Compare(a, b runs.Run) Comparison {
	c := Comparison{
		A: Side{a.ID, a.Name, a.Status}, B: Side{b.ID, b.Name, b.Status},
		Sets: []Change{}, Differences: differences(a, b), Doubts: doubts(a, b),
	}
	common, onlyA, onlyB := pair(a, b)
	if len(common) == 0 {
		c.Doubts = append(c.Doubts, "the runs have no common set: the same mode and number of threads")
	} else if len(onlyA)+len(onlyB) > 0 {
		c.Differences = append(c.Differences, fmt.Sprintf("some thread counts are not compared: %v only in A, %v only in B", onlyA, onlyB))
	}
	for _, sets := range common {
		change := describe(a.Mode, sets[0], sets[1])
		change.Doubt = setDoubt(a.Result, b.Result, sets, len(common))
		if change.Doubt == "" {
			change.judge(sets[0].Samples, sets[1].Samples, len(common))
		}
		c.Sets = append(c.Sets, change)
	}
	return c
}

// pair matches sets by their threads, and returns the thread counts that are left over.
func pair(a, b runs.Run) (common [][2]lab.Set, onlyA, onlyB []int) {
	if a.Mode != b.Mode {
		return nil, nil, nil
	}
	waiting := map[int][]lab.Set{}
	for _, set := range b.Sets {
		waiting[set.Threads] = append(waiting[set.Threads], set)
	}
	for _, set := range a.Sets {
		if queue := waiting[set.Threads]; len(queue) > 0 {
			common, waiting[set.Threads] = append(common, [2]lab.Set{set, queue[0]}), queue[1:]
		} else {
			onlyA = append(onlyA, set.Threads)
		}
	}
	for threads, queue := range waiting {
		onlyB = append(onlyB, slices.Repeat([]int{threads}, len(queue))...)
	}
	slices.Sort(onlyB)
	slices.SortStableFunc(common, func(x, y [2]lab.Set) int { return x[0].Threads - y[0].Threads })
	return common, onlyA, onlyB
}

func describe(mode lab.Mode, a, b lab.Set) Change {
	c := Change{
		Threads: a.Threads, P: 1, Verdict: Unknown,
		ANs: CycleNs(mode, a, RateOf(a).Median), BNs: CycleNs(mode, b, RateOf(b).Median),
		Came: without(b.Outcomes, a.Outcomes), Went: without(a.Outcomes, b.Outcomes),
	}
	if c.ANs > 0 && c.BNs > 0 {
		c.Change = c.BNs/c.ANs - 1
	}
	return c
}

// CycleNs turns a set's rate of actor calls into the time of a cycle. No calls give 0.
func CycleNs(mode lab.Mode, set lab.Set, callsPerSecond float64) float64 {
	switch {
	case callsPerSecond == 0:
		return 0
	case mode == lab.Throughput:
		return 1e9 / callsPerSecond
	}
	return 1e9 * float64(set.Threads) / callsPerSecond
}

func without(these, those []lab.Outcome) []lab.Outcome {
	known := make(map[string]bool, len(those))
	for _, o := range those {
		known[o.Key] = true
	}
	return slices.DeleteFunc(append([]lab.Outcome{}, these...), func(o lab.Outcome) bool { return known[o.Key] })
}

func setDoubt(a, b lab.Result, sets [2]lab.Set, tests int) string {
	n, m := float64(len(sets[0].Samples)), float64(len(sets[1].Samples))
	switch {
	// However far apart the samples lie, the test cannot give a smaller p than this.
	case !testable(sets[0], sets[1]) || 2/combin.GeneralizedBinomial(n+m, n)*float64(tests) > alpha:
		return "too few samples (run for longer)"
	case RateOf(sets[0]).Median == 0 || RateOf(sets[1]).Median == 0:
		return "most samples finished no call (run for longer)"
	case sets[0].Threads > 1: // one thread shares no cache line
		return placementDoubt(a, b)
	}
	return ""
}

// judge moves B's samples towards A's by the noise, and asks whether they still differ.
func (c *Change) judge(a, b []float64, tests int) {
	c.Noise, c.Verdict = max(leastDrift, scatter(a), scatter(b)), Similar
	c.apart = pValue(a, b, 1)*float64(tests) <= alpha
	verdict, factor := Slower, 1+c.Noise
	if c.Change < 0 {
		verdict, factor = Faster, 1/factor
	}
	if math.Abs(math.Log1p(c.Change)) <= math.Log1p(c.Noise) {
		return
	}
	if c.P = min(1, pValue(a, b, factor)*float64(tests)); c.P <= alpha {
		c.Verdict = verdict
	}
}

// scatter is the interquartile range over the median. What moves the samples of
// one run this much can move a whole run as much.
func scatter(samples []float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	at := func(q float64) float64 { return stat.Quantile(q, stat.Empirical, sorted, nil) }
	return (at(0.75) - at(0.25)) / RateOf(lab.Set{Samples: samples}).Median
}
