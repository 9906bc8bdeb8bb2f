package scaling

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// A Comparison says how run B differs from run A.
type Comparison struct {
	// A or B is zero if only the other side of two suites has the workload.
	A Side `json:"a,omitzero"`
	B Side `json:"b,omitzero"`
	// InTurns says that the runs took turns with each other, and were compared in pairs.
	InTurns bool     `json:"in_turns,omitempty"`
	Sets    []Change `json:"sets"` // those that both runs have
	// Differences lists how the runs' scripts, settings and machines differ.
	Differences []string `json:"differences"`
	// Doubts lists why the runs as a whole cannot show that B is as fast as A.
	Doubts []string `json:"doubts"`
	Gate   *Gate    `json:"gate,omitempty"`

	// unfair is set where B may be slower for a reason other than its code.
	unfair bool
}

// A Side names one of the runs of a Comparison.
type Side struct {
	ID     int64             `json:"id"`
	Name   string            `json:"name"`
	Status lab.Status        `json:"status"`
	File   string            `json:"file,omitempty"` // of its script
	Params map[string]string `json:"params,omitempty"`
	// Title is the name, with the parameters that tell the run from others of that name.
	Title string `json:"-"`
	// Export names the file that the run was read from. Its ID is then that of another store.
	Export string `json:"export,omitempty"`
}

func sideOf(run runs.Run) Side {
	return Side{ID: run.ID, Name: run.Name, Status: run.Status, File: run.File, Params: run.Params, Title: run.Title()}
}

// A Change compares two sets with the same number of threads.
//
// Its figures are those of the whole set. Its verdict also answers for the
// actors, because a busy actor's calls hide what happens to another's: the set
// is slower if any actor is, and similar only if none may be.
type Change struct {
	Threads int `json:"threads"`
	Difference
	Actors []ActorChange `json:"actors,omitempty"` // of a throughput set that has several

	Came []lab.Outcome `json:"came"` // outcomes that only B saw
	Went []lab.Outcome `json:"went"` // outcomes that only A saw
}

// An ActorChange compares the calls of all copies of one actor.
type ActorChange struct {
	Name string `json:"name"`
	Difference
}

// Comparable returns an error if one of the runs is a Go test, which has no sets to compare.
func Comparable(list ...runs.Run) error {
	for _, run := range list {
		if run.Kind == runs.Test {
			return fmt.Errorf("run %d is the Go test %s, which measures nothing; only the runs of scripts can be compared", run.ID, run.Name)
		}
	}
	return nil
}

// Compare compares two runs, set by set and actor by actor. Runs that took turns
// with each other are compared in pairs of turns.
func Compare(a, b runs.Run) Comparison { return compare(a, b, 1) }

// compare is Compare for one of several workloads, each of which is another chance of a false alarm.
func compare(a, b runs.Run, workloads int) Comparison {
	pairs, onlyA, onlyB := pairSets(a.Result, b.Result)
	unfairness := unfairCircumstances(a, b)
	c := Comparison{
		A:           sideOf(a),
		B:           sideOf(b),
		InTurns:     tookTurns(a, b),
		Sets:        []Change{},
		Differences: differences(a, b),
		Doubts:      append(unfairness, identityDoubts(a, b)...),
		unfair:      len(unfairness) > 0,
	}
	if c.InTurns {
		// This way one pair of a suite gets the same verdict when it is looked at alone.
		workloads = max(1, a.Turns.Runs/2)
	}
	if len(pairs) == 0 {
		c.Doubts = append(c.Doubts, "the runs have no common set, with the same mode and number of threads")
		return c
	}
	if len(onlyA) > 0 {
		c.Doubts = append(c.Doubts, "B lacks what A measured "+atThreads(onlyA...))
	}
	if len(onlyB) > 0 {
		c.Differences = append(c.Differences, "only B was measured "+atThreads(onlyB...))
	}

	rows := 0
	for _, pair := range pairs {
		rows += 1 + len(severalActors(pair.a))
	}
	for _, pair := range pairs {
		c.Sets = append(c.Sets, pair.compare(a, b, rows*workloads))
	}
	hasSeveralThreads := pairs[len(pairs)-1].a.Threads > 1
	if doubt := crowdingDoubt(a.Result, b.Result); c.InTurns && hasSeveralThreads && doubt != "" {
		c.Doubts = append(c.Doubts, doubt)
	}
	return c
}

// A setPair is a set of run A, and the set of run B that it is compared with.
type setPair struct{ a, b lab.Set }

// pairSets matches sets by their threads, and returns the thread counts that
// are left over. Where a count repeats, its sets are matched in order.
func pairSets(a, b lab.Result) (pairs []setPair, onlyA, onlyB []int) {
	if a.Mode != b.Mode {
		return nil, nil, nil
	}
	unmatched := estimate.ByThreads(b.Sets)
	for _, set := range estimate.ByThreads(a.Sets) {
		i := slices.IndexFunc(unmatched, func(other lab.Set) bool { return other.Threads == set.Threads })
		if i < 0 {
			onlyA = append(onlyA, set.Threads)
			continue
		}
		pairs = append(pairs, setPair{a: set, b: unmatched[i]})
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	for _, set := range unmatched {
		onlyB = append(onlyB, set.Threads)
	}
	return pairs, onlyA, onlyB
}

// severalActors returns the names of a set's actors, or nil if the set's own figures are those of its only actor.
func severalActors(set lab.Set) []string {
	names := estimate.ActorNames(set)
	if len(names) < 2 {
		return nil
	}
	return names
}

// shortestSample is the least time that a sample or a turn must last. Starting and stopping
// two threads took up to 0.2 ms on two virtual CPUs. Both sides pay that, so it hides a change.
const shortestSample = time.Millisecond

const tooShortToTime = "the runs are too short to time, since starting their threads hides a change (give them longer, as with --duration 1s)"

func hasShortSamples(set lab.Set) bool {
	return len(set.SampleNs) > 0 && estimate.Median(set.SampleNs) < float64(shortestSample)
}

// endedInExpectedFault relies on that being the only reason for a run that passes to have a message.
func endedInExpectedFault(run runs.Run) bool { return run.Status == lab.Passed && run.Message != "" }

// doubt returns why the pair's timings cannot be judged at all, or "".
func (p setPair) doubt(a, b runs.Run) string {
	aNames := slices.Sorted(slices.Values(severalActors(p.a)))
	bNames := slices.Sorted(slices.Values(severalActors(p.b)))
	if !slices.Equal(aNames, bNames) {
		return fmt.Sprintf("the actors differ (%s in A; %s in B)",
			strings.Join(estimate.ActorNames(p.a), ", "), strings.Join(estimate.ActorNames(p.b), ", "))
	}
	if endedInExpectedFault(a) || endedInExpectedFault(b) {
		return "the workload ends in a fault that it expects, so it has no speed to compare (choose the others with --only)"
	}
	if hasShortSamples(p.a) || hasShortSamples(p.b) {
		return tooShortToTime
	}
	// One thread shares no cache line, so its CPU's place does not matter. Turns meet the same places.
	if p.a.Threads == 1 || tookTurns(a, b) {
		return ""
	}
	return placementDoubt(a.Result, b.Result)
}

// compare describes the change in the pair and, unless there is a doubt, judges it.
// Tests is how many sets and actors are judged in all.
func (p setPair) compare(a, b runs.Run, tests int) Change {
	change := Change{
		Threads:    p.a.Threads,
		Difference: p.difference(a, b, tests, timingOfSet(p.a), timingOfSet(p.b)),
		Came:       without(p.b.Outcomes, p.a.Outcomes),
		Went:       without(p.a.Outcomes, p.b.Outcomes),
	}
	for inA, name := range severalActors(p.a) {
		inB := slices.Index(severalActors(p.b), name)
		if inB < 0 {
			continue
		}
		difference := p.difference(a, b, tests, timingOfActor(p.a, inA), timingOfActor(p.b, inB))
		change.Actors = append(change.Actors, ActorChange{Name: name, Difference: difference})
	}
	change.answerForActors()
	return change
}

// A timing is the speed of a set, or of one of its actors.
type timing struct {
	rate    Rate
	samples []float64
}

func timingOfSet(set lab.Set) timing { return timing{RateOf(set), set.Samples} }

func timingOfActor(set lab.Set, index int) timing {
	actor := set.Calls.Actors[index]
	return timing{estimate.RateOfActors(set, actor), actor.Samples}
}

// difference compares two timings from the pair's sets.
func (p setPair) difference(a, b runs.Run, tests int, inA, inB timing) Difference {
	cycleNs := func(rate float64) float64 { return estimate.CycleNs(a.Mode, p.a, rate) }
	d := unjudged(cycleNs(inA.rate.PerSecond), cycleNs(inB.rate.PerSecond))
	d.Doubt = p.doubt(a, b)
	if d.Doubt != "" {
		return d
	}
	if !tookTurns(a, b) {
		d.judge(inA.rate, inB.rate, tests, loadRatio(a.Result, b.Result))
		return d
	}
	short, long := pairTurns(p, inA.samples, inB.samples, a.Turns.Long)
	if len(long) == 0 {
		d.Doubt = tooFewPairs
		return d
	}
	return judgePairs(short, long, tests, cycleNs)
}

// rows returns the differences of the whole set and of its actors.
func (c Change) rows() []Difference {
	rows := []Difference{c.Difference}
	for _, actor := range c.Actors {
		rows = append(rows, actor.Difference)
	}
	return rows
}

// answerForActors keeps the set's verdict from being better than that of its worst actor.
func (c *Change) answerForActors() {
	for _, actor := range c.Actors {
		switch {
		case actor.Verdict == Slower:
			c.Verdict = Slower
			c.Doubt = ""
		case actor.Verdict == Unknown && (c.Verdict == Similar || c.Verdict == Faster):
			c.Verdict = Unknown
			c.Doubt = "for " + actor.Name + ", " + actor.Doubt
		}
	}
}

// without returns the outcomes whose keys the others lack. It is never nil, so that its JSON is a list.
func without(outcomes, others []lab.Outcome) []lab.Outcome {
	known := make(map[string]bool, len(others))
	for _, outcome := range others {
		known[outcome.Key] = true
	}
	rest := []lab.Outcome{}
	for _, outcome := range outcomes {
		if !known[outcome.Key] {
			rest = append(rest, outcome)
		}
	}
	return rest
}

// AllDoubts returns the doubts about the runs, and then those about their sets.
func (c Comparison) AllDoubts() []string {
	var doubts setDoubts
	for _, set := range c.Sets {
		if set.Doubt != "" {
			doubts.add(set.Doubt, set.Threads)
		}
	}
	return slices.Concat(c.Doubts, doubts.texts())
}

// setDoubts collects doubts about sets, so that one which touches several is said once.
type setDoubts struct {
	order   []string
	threads map[string][]int
}

func (s *setDoubts) add(doubt string, threads int) {
	if s.threads == nil {
		s.threads = map[string][]int{}
	}
	if s.threads[doubt] == nil {
		s.order = append(s.order, doubt)
	}
	s.threads[doubt] = append(s.threads[doubt], threads)
}

func (s *setDoubts) texts() []string {
	var texts []string
	for _, doubt := range s.order {
		texts = append(texts, atThreads(s.threads[doubt]...)+", "+doubt)
	}
	return texts
}

// atThreads names sets by the Threads column of their table: "at 1 thread", "at 1, 2 and 4 threads".
func atThreads(counts ...int) string {
	last := len(counts) - 1
	if last == 0 {
		return "at " + display.Plural(counts[0], "thread")
	}
	var texts []string
	for _, count := range counts[:last] {
		texts = append(texts, display.Count(count))
	}
	return "at " + strings.Join(texts, ", ") + " and " + display.Count(counts[last]) + " threads"
}
