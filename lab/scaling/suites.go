package scaling

// This file compares two lists of runs, such as those of two suites, workload by workload.

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// A Match is a workload's run on each side. One of them is nil if that side lacks the workload.
type Match struct{ A, B *runs.Run }

// MatchRuns finds for each run of A the run of B to compare it with. The matches are in
// A's order, followed by what only B has. They point into the two lists.
//
// Runs that took turns with each other match. The rest match by name and parameters, or
// by name alone where that leaves no choice. Two lone scripts match whatever their
// names, and the unnamed workloads of two suites by their positions.
func MatchRuns(a, b []runs.Run) []Match {
	m := matcher{a: a, b: b, matches: make([]Match, len(a)), taken: make([]bool, len(b))}
	for i := range a {
		m.matches[i].A = &a[i]
	}
	m.matchBy(turnsKey, anyNumber)
	m.matchBy(func(run runs.Run) string { return fmt.Sprintf("%q %q", run.Name, run.Params) }, anyNumber)
	// The runs of a sweep differ only in their parameters, which are part of their titles.
	m.matchBy(runs.Run.Title, 1)
	if isOneScript(a) && isOneScript(b) {
		m.matchBy(positionKey, 1)
	}
	for j := range b {
		if !m.taken[j] {
			m.matches = append(m.matches, Match{B: &b[j]})
		}
	}
	return m.matches
}

// SplitSides divides the runs of a comparison of two scripts into those of A and those of B.
func SplitSides(group []runs.Run) (a, b []runs.Run) {
	sides := map[string][]runs.Run{}
	for _, run := range group {
		if run.Turns != nil {
			sides[run.Turns.Side] = append(sides[run.Turns.Side], run)
		}
	}
	return sides["A"], sides["B"]
}

type matcher struct {
	a, b    []runs.Run
	matches []Match // one for each run of a
	taken   []bool  // by run of b
}

const anyNumber = math.MaxInt

// matchBy matches, in order, the runs that are still free and have the same key. It leaves
// out the empty key, and any that more than the given number of a side's free runs have.
func (m *matcher) matchBy(key func(runs.Run) string, most int) {
	freeA, freeB := map[string][]int{}, map[string][]int{}
	for i, run := range m.a {
		if m.matches[i].B == nil {
			freeA[key(run)] = append(freeA[key(run)], i)
		}
	}
	for j, run := range m.b {
		if !m.taken[j] {
			freeB[key(run)] = append(freeB[key(run)], j)
		}
	}
	for k, inA := range freeA {
		inB := freeB[k]
		if k == "" || max(len(inA), len(inB)) > most {
			continue
		}
		for n := range min(len(inA), len(inB)) {
			m.matches[inA[n]].B = &m.b[inB[n]]
			m.taken[inB[n]] = true
		}
	}
}

func turnsKey(run runs.Run) string {
	if run.Turns == nil {
		return ""
	}
	return fmt.Sprint(run.Group, " ", run.Turns.Match)
}

// positionKey is empty for a workload that only its name can tell from the others of its suite.
func positionKey(run runs.Run) string {
	if inSuite(run) && !hasDefaultName(run) {
		return ""
	}
	return fmt.Sprint(inSuite(run), run.Index, run.Combination())
}

func isOneScript(list []runs.Run) bool {
	return !slices.ContainsFunc(list, func(run runs.Run) bool { return run.File != list[0].File })
}

// CompareAll compares each match. A workload that B lacks is a doubt, since a gate must not
// pass what was not measured. One that only B has is new, and needs only to have passed.
func CompareAll(matches []Match) []Comparison {
	inA, inB := map[string]bool{}, map[string]bool{}
	for _, match := range matches {
		if match.A != nil {
			inA[match.A.Title()] = true
		}
		if match.B != nil {
			inB[match.B.Title()] = true
		}
	}
	list := make([]Comparison, len(matches))
	for i, match := range matches {
		if match.A != nil && match.B != nil {
			list[i] = compare(*match.A, *match.B, len(matches))
			continue
		}
		c := Comparison{Sets: []Change{}, Differences: []string{}}
		if match.B == nil {
			c.A = sideOf(*match.A)
			c.Doubts = []string{"B lacks this workload (if it was removed on purpose, choose the others with --only)"}
		} else {
			c.B = sideOf(*match.B)
			c.Differences = []string{"only B has this workload"}
			c.Doubts = notPassed("B", *match.B)
		}
		if inA[c.Title()] && inB[c.Title()] {
			c.Differences = []string{}
			c.Doubts = []string{"a side has several runs of this workload, and this one has no counterpart on the other side"}
		}
		list[i] = c
	}
	return list
}

// FromExports notes the files that the sides' runs were read from. A side from the store has none.
func (c *Comparison) FromExports(a, b string) {
	if c.A.Present() {
		c.A.Export = a
	}
	if c.B.Present() {
		c.B.Export = b
	}
}

// Present reports whether the side has the workload.
func (s Side) Present() bool { return s.Status != "" }

// Title names the workload of a comparison.
func (c Comparison) Title() string { return cmp.Or(c.B.Title, c.A.Title) }

// Overall returns the decision of several gates together: the worst of them.
// Every comparison must have a Gate.
func Overall(list []Comparison) Decision {
	overall := Pass
	for _, c := range list {
		switch c.Gate.Decision {
		case Fail:
			return Fail
		case Undecided:
			overall = Undecided
		}
	}
	return overall
}
