package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// ByThreads returns a copy of the sets, in order of thread count.
func ByThreads(sets []lab.Set) []lab.Set {
	return slices.SortedStableFunc(slices.Values(sets), func(a, b lab.Set) int { return cmp.Compare(a.Threads, b.Threads) })
}

func timings(r lab.Result) Document {
	if len(r.Sets) == 0 {
		return nil
	}
	if r.Mode == lab.Throughput {
		return throughput(r)
	}
	sets := r.Sets
	t := setTable(sets)
	t.addFigures("Total", func(i int) string { return total(sets[i]) })
	t.addFigures("Per cycle", func(i int) string { return perCycle(sets[i]) })
	t.addFigures("Empty cycle", func(i int) string { return measured(sets[i].EmptyCycleNs) })
	t.addFigures("Cycles", func(i int) string { return Count(sets[i].Cycles) })
	return Document{{Table: t}, {Plot: []lab.Result{r}}}
}

// setTable starts a table with a row for each set.
func setTable(sets []lab.Set) *Table {
	t := newTable(len(sets))
	t.addFigures("Threads", func(i int) string { return threads(sets[i]) })
	return t
}

// threads puts the mark of an oversubscribed set first, so that the digits line up.
func threads(set lab.Set) string {
	if set.Oversubscribed {
		return "*" + Count(int64(set.Threads))
	}
	return Count(int64(set.Threads))
}

func total(set lab.Set) string { return Duration(float64(set.Elapsed)) }

func perCycle(set lab.Set) string { return cmp.Or(measured(set.NsPerCycle), "-") }

func measured(ns float64) string {
	if ns == 0 {
		return ""
	}
	return Duration(ns)
}

// suiteTimings is one table: a row for each thread count, and a group of columns for each workload.
func suiteTimings(rs []runs.Run) Document {
	// A workload may repeat a thread count, and each repeat needs its own row.
	type row struct{ threads, repeat int }
	rows := map[row]lab.Set{}
	cells := make([]map[row]lab.Set, len(rs))
	results := make([]lab.Result, len(rs))
	for i, r := range rs {
		results[i], cells[i] = r.Result, map[row]lab.Set{}
		repeats := map[int]int{}
		for _, set := range r.Sets {
			at := row{set.Threads, repeats[set.Threads]}
			repeats[set.Threads]++
			rows[at], cells[i][at] = set, set
		}
	}
	if len(rows) == 0 {
		return nil
	}
	order := slices.SortedFunc(maps.Keys(rows), func(a, b row) int { return cmp.Or(a.threads-b.threads, a.repeat-b.repeat) })
	t := newTable(len(order))
	t.addFigures("Threads", func(i int) string { return threads(rows[order[i]]) })
	for i, r := range rs {
		for _, figure := range suiteFigures(r.Result) {
			t.addColumn(Column{Group: cmp.Or(r.Name, "workload"), Title: figure.title, Numeric: true}, func(j int) Cell {
				if set, ok := cells[i][order[j]]; ok {
					return Cell{Text: figure.of(set)}
				}
				return Cell{}
			})
		}
	}
	return append(Document{{Table: t}, {Plot: results}}, machineNotes(results...)...)
}

type figure struct {
	title string
	of    func(lab.Set) string
}

func suiteFigures(r lab.Result) []figure {
	if r.Mode != lab.Throughput {
		return []figure{{"Total", total}, {"Per cycle", perCycle}}
	}
	return []figure{
		{"Per cycle", perCycle},
		{"Calls/s", func(set lab.Set) string {
			return strings.TrimSpace(callRate(set) + " " + interval(scaling.RateOf(set)))
		}},
		{"Speed-up", speedUps(r.Sets)},
	}
}

// machineNotes say what the harness and the hardware add to the timings.
func machineNotes(results ...lab.Result) Document {
	var d Document
	var sets []lab.Set
	var trip float64
	for _, r := range results {
		sets, trip = append(sets, r.Sets...), cmp.Or(trip, r.RoundTripNs)
	}
	if slices.ContainsFunc(sets, func(set lab.Set) bool { return set.Oversubscribed }) {
		d = append(d, note("* More threads than CPUs, so they take turns."))
	}
	if len(results) > 1 {
		d = append(d, emptyCycles(sets)...)
	}
	if trip > 0 {
		d = append(d, note("A cache line's round trip between CPUs took "+Duration(trip)+"."))
	}
	return d
}

// emptyCycles stands in for the column that a suite's table has no room for.
func emptyCycles(sets []lab.Set) Document {
	sets = slices.DeleteFunc(ByThreads(sets), func(set lab.Set) bool { return set.EmptyCycleNs == 0 })
	var costs []string
	for _, set := range slices.CompactFunc(sets, func(a, b lab.Set) bool { return a.Threads == b.Threads }) {
		costs = append(costs, Duration(set.EmptyCycleNs)+" at "+plural(set.Threads, "thread"))
	}
	if costs == nil {
		return nil
	}
	return Document{note("An empty cycle costs " + strings.Join(costs, ", ") + ".")}
}

// doubts are the reasons not to trust a result's timings.
func doubts(r lab.Result) Document {
	var d Document
	if scaling.Moved(r) {
		d = append(d, warning(fmt.Sprintf("The CPUs moved during the run: their round trip went from %s to %s.",
			Duration(r.RoundTripNs), Duration(r.RoundTripAfterNs))))
	}
	// A stress run changes its schedule as it goes, so its samples differ on the quietest machine.
	if r.Mode == lab.Stress || !r.Status.Done() {
		return d
	}
	var noisy []string
	for _, set := range ByThreads(r.Sets) {
		if rate := scaling.RateOf(set); rate.Noisy() {
			noisy = append(noisy, interval(rate)+" at "+plural(set.Threads, "thread"))
		}
	}
	if len(noisy) > 3 {
		noisy = append(noisy[:3], "and "+plural(len(noisy)-3, "more set"))
	}
	if noisy != nil {
		d = append(d, warning("Noisy: timings vary by "+strings.Join(noisy, ", ")+". Run for longer, or on a quieter machine."))
	}
	return d
}
