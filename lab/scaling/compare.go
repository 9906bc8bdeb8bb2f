package scaling

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// A Comparison says how run B differs from run A.
type Comparison struct {
	A    Side     `json:"a"`
	B    Side     `json:"b"`
	Sets []Change `json:"sets"` // those that both runs have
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
	ID     int64      `json:"id"`
	Name   string     `json:"name"`
	Status lab.Status `json:"status"`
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

// Compare compares two runs, set by set and actor by actor.
func Compare(a, b runs.Run) Comparison {
	pairs, onlyA, onlyB := pairSets(a.Result, b.Result)
	unfairness := unfairCircumstances(a, b)
	c := Comparison{
		A:           Side{ID: a.ID, Name: a.Name, Status: a.Status},
		B:           Side{ID: b.ID, Name: b.Name, Status: b.Status},
		Sets:        []Change{},
		Differences: differences(a, b),
		Doubts:      append(unfairness, identityDoubts(a, b)...),
		unfair:      len(unfairness) > 0,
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

	tests := 0
	for _, pair := range pairs {
		tests += 1 + len(severalActors(pair.a))
	}
	load := loadRatio(a.Result, b.Result)
	for _, pair := range pairs {
		c.Sets = append(c.Sets, pair.compare(a.Mode, pair.doubt(a.Result, b.Result), tests, load))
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

// doubt returns why the pair's timings cannot be judged at all, or "".
func (p setPair) doubt(a, b lab.Result) string {
	aNames := slices.Sorted(slices.Values(severalActors(p.a)))
	bNames := slices.Sorted(slices.Values(severalActors(p.b)))
	if !slices.Equal(aNames, bNames) {
		return fmt.Sprintf("the actors differ (%s in A; %s in B)",
			strings.Join(estimate.ActorNames(p.a), ", "), strings.Join(estimate.ActorNames(p.b), ", "))
	}
	if p.a.Threads == 1 { // One thread shares no cache line, so its CPU's place does not matter.
		return ""
	}
	return placementDoubt(a, b)
}

// compare describes the change in the pair and, unless there is a doubt, judges it.
func (p setPair) compare(mode lab.Mode, doubt string, tests int, load float64) Change {
	differenceOf := func(a, b Rate) Difference {
		d := unjudged(estimate.CycleNs(mode, p.a, a.PerSecond), estimate.CycleNs(mode, p.b, b.PerSecond))
		d.Doubt = doubt
		if doubt == "" {
			d.judge(a, b, tests, load)
		}
		return d
	}
	change := Change{
		Threads:    p.a.Threads,
		Difference: differenceOf(RateOf(p.a), RateOf(p.b)),
		Came:       without(p.b.Outcomes, p.a.Outcomes),
		Went:       without(p.a.Outcomes, p.b.Outcomes),
	}
	for inA, name := range severalActors(p.a) {
		inB := slices.Index(severalActors(p.b), name)
		if inB < 0 {
			continue
		}
		a := estimate.RateOfActors(p.a, p.a.Calls.Actors[inA])
		b := estimate.RateOfActors(p.b, p.b.Calls.Actors[inB])
		change.Actors = append(change.Actors, ActorChange{Name: name, Difference: differenceOf(a, b)})
	}
	change.answerForActors()
	return change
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
