package report

// The runs of a suite or a sweep are reported as a grid. It has a row for each
// combination of parameters and number of threads, and in each row a cell for each
// workload. A suite is a sweep of no parameters. This file arranges the runs, and
// finds the fastest workload of each row.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// A grid is the runs of a suite or a sweep, arranged for comparison.
type grid struct {
	parameters []string // the names of those that are swept
	workloads  []string // their labels, which are all different
	rows       []gridRow

	// showsRates is set if every run is in throughput mode. The grid then shows
	// calls a second, and otherwise the time of a cycle.
	showsRates bool
}

// A gridRow is what the workloads did with one combination of values and one number of threads.
type gridRow struct {
	values  []string // one for each parameter
	threads int      // 0 if none of the combination's runs has a set
	cells   []gridCell
	ranking
}

// A gridCell is one set of one run.
type gridCell struct {
	workload int // an index into the grid's workloads
	run      *runs.Run
	set      *lab.Set // nil if the run has not passed, and has not got as far as this set
}

func newGrid(list []runs.Run) *grid {
	g := &grid{
		parameters: runs.SweptNames(list),
		showsRates: !slices.ContainsFunc(list, func(run runs.Run) bool { return run.Mode != lab.Throughput }),
	}

	// Combinations and workloads keep the order in which they were submitted.
	var combinations, workloads numbering
	var members [][]gridCell // of each combination
	labels := newLabeller(list)
	for i := range list {
		run := &list[i]
		combination := combinations.number(fmt.Sprintf("%q", g.valuesOf(run)))
		if combination == len(members) {
			members = append(members, nil)
		}
		workload := workloads.number(labels.label(run, combination))
		members[combination] = append(members[combination], gridCell{workload: workload, run: run})
	}
	g.workloads = workloads.keys
	for _, cells := range members {
		g.addRows(cells)
	}
	return g
}

func (g *grid) valuesOf(run *runs.Run) []string {
	values := make([]string, len(g.parameters))
	for i, name := range g.parameters {
		values[i] = run.Params[name]
	}
	return values
}

// A setKey tells the sets of a run apart. A workload may repeat a thread count, and each repeat needs its own row.
type setKey struct{ threads, repeat int }

// addRows adds the rows of one combination, given a cell with no set for each of its runs.
func (g *grid) addRows(members []gridCell) {
	sets := make([]map[setKey]*lab.Set, len(members))
	allKeys := map[setKey]*lab.Set{}
	for i, member := range members {
		sets[i] = setsByKey(member.run.Sets)
		maps.Copy(allKeys, sets[i])
	}
	keys := slices.SortedFunc(maps.Keys(allKeys), func(a, b setKey) int { return cmp.Or(a.threads-b.threads, a.repeat-b.repeat) })
	if len(keys) == 0 {
		keys = []setKey{{}}
	}
	for _, key := range keys {
		row := gridRow{values: g.valuesOf(members[0].run), threads: key.threads}
		for i, cell := range members {
			cell.set = sets[i][key]
			if cell.set != nil || cell.run.Status != lab.Passed {
				row.cells = append(row.cells, cell)
			}
		}
		// The suite of a broken design and its fix is about their outcomes, and has no use for a winner.
		if g.showsRates || len(g.parameters) > 0 {
			row.ranking = rank(row.cells)
		}
		g.rows = append(g.rows, row)
	}
}

func setsByKey(sets []lab.Set) map[setKey]*lab.Set {
	byKey := map[setKey]*lab.Set{}
	repeats := map[int]int{}
	for i, set := range sets {
		byKey[setKey{set.Threads, repeats[set.Threads]}] = &sets[i]
		repeats[set.Threads]++
	}
	return byKey
}

// A numbering numbers keys from 0, in the order in which it meets them.
type numbering struct {
	keys    []string
	numbers map[string]int
}

func (n *numbering) number(key string) int {
	number, known := n.numbers[key]
	if known {
		return number
	}
	if n.numbers == nil {
		n.numbers = map[string]int{}
	}
	n.numbers[key] = len(n.keys)
	n.keys = append(n.keys, key)
	return len(n.keys) - 1
}

// A labeller gives the workloads of one combination different labels, even if they have the same name.
type labeller struct {
	inSeveralFiles map[string]bool  // by name
	uses           map[labelUse]int // how often a label has been given
}

type labelUse struct {
	label       string
	combination int
}

func newLabeller(list []runs.Run) labeller {
	l := labeller{inSeveralFiles: map[string]bool{}, uses: map[labelUse]int{}}
	files := map[string]string{}
	for _, run := range list {
		if file, known := files[run.Name]; known && file != run.File {
			l.inSeveralFiles[run.Name] = true
		}
		files[run.Name] = run.File
	}
	return l
}

func (l labeller) label(run *runs.Run, combination int) string {
	label := cmp.Or(run.Name, "workload")
	if l.inSeveralFiles[run.Name] {
		label += " in " + run.File
	}
	use := labelUse{label, combination}
	l.uses[use]++
	if l.uses[use] > 1 {
		return fmt.Sprintf("%s (%d)", label, l.uses[use])
	}
	return label
}

// A ranking says which workload of a row is the fastest. It is zero for a row
// that has nothing to compare, or that still waits for one of its runs.
type ranking struct {
	// contenders are the workloads that may be the fastest: the one with the best
	// figure, and then each that has not been shown to be slower than that one.
	contenders []int
	lead       float64 // how many times as fast the first contender was as the next workload
}

// winner returns the fastest workload, if the measurements can tell it from all the others.
func (r ranking) winner() (workload int, ok bool) {
	if len(r.contenders) != 1 {
		return 0, false
	}
	return r.contenders[0], true
}

func rank(cells []gridCell) ranking {
	var entrants []gridCell
	for _, cell := range cells {
		switch {
		case cell.run.Mode == lab.Stress:
			// Each run tunes its own schedule, whose delays can outweigh the workload's own cost tenfold.
			return ranking{}
		case cell.run.Status == lab.Failed || cell.run.Status == lab.Hung:
			// A workload that is wrong cannot win, however fast it is.
		case cell.run.Status != lab.Passed || cell.set.NsPerCycle == 0 || cell.run.Mode != cells[0].run.Mode:
			return ranking{}
		default:
			entrants = append(entrants, cell)
		}
	}
	if len(entrants) < 2 {
		return ranking{}
	}
	slices.SortStableFunc(entrants, func(a, b gridCell) int { return cmp.Compare(a.set.NsPerCycle, b.set.NsPerCycle) })
	first := entrants[0]
	r := ranking{contenders: []int{first.workload}, lead: entrants[1].set.NsPerCycle / first.set.NsPerCycle}
	for _, other := range entrants[1:] {
		change := scaling.Compare(first.alone(), other.alone()).Sets[0]
		if change.Verdict != scaling.Slower {
			r.contenders = append(r.contenders, other.workload)
		}
	}
	return r
}

// alone returns a run that has only the cell's set, and of that only its overall
// timing. Workloads are ranked by all their calls, whichever actors made them.
func (c gridCell) alone() runs.Run {
	set := *c.set
	set.Calls = nil
	set.Outcomes = nil
	result := c.run.Result
	result.Sets = []lab.Set{set}
	return runs.Run{Result: result}
}
