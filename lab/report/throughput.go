package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

func throughput(r lab.Result) Document {
	sets := ByThreads(r.Sets)
	calls := func(i int) lab.Calls { return *cmp.Or(sets[i].Calls, &lab.Calls{}) }
	t := setTable(sets)
	t.addColumn(Column{Title: "Total", Numeric: true, Minor: true}, func(i int) Cell { return Cell{Text: total(sets[i])} })
	t.addFigures("Per cycle", func(i int) string { return perCycle(sets[i]) })
	t.addFigures("Calls/s", func(i int) string { return callRate(sets[i]) })
	t.addFigures("95% CI", func(i int) string { return cmp.Or(interval(scaling.RateOf(sets[i])), "?") })
	speedUp := speedUps(sets)
	t.addFigures("Speed-up", func(i int) string { return speedUp(sets[i]) })
	t.addFigures("Median", func(i int) string { return measured(calls(i).MedianNs) })
	t.addFigures("p99", func(i int) string { return measured(calls(i).P99Ns) })
	t.addFigures("Spread", func(i int) string { return spread(calls(i).Actors) })
	t.addColumn(Column{Title: "Errors", Numeric: true}, func(i int) Cell {
		if calls(i).Errors == 0 {
			return Cell{}
		}
		return Cell{Text: Count(calls(i).Errors), Tone: Bad}
	})
	t.addColumn(Column{Title: "Shares"}, func(i int) Cell { return Cell{Text: shares(calls(i).Actors)} })
	d := Document{{Table: t}, {Plot: []lab.Result{r}}}
	if slices.ContainsFunc(sets, func(set lab.Set) bool { return interval(scaling.RateOf(set)) == "" }) {
		d = append(d, note("? Too few samples for an interval."))
	}
	if first := scaling.FirstError(sets); first != "" {
		d = append(d, warning("Calls that returned an error are in no other figure. The first said: "+Escape(first)))
	}
	return d
}

// speedUps returns the function that compares a set with the one that has the fewest threads.
func speedUps(sets []lab.Set) func(lab.Set) string {
	var base float64
	if len(sets) > 1 {
		base = scaling.RateOf(ByThreads(sets)[0]).Median
	}
	return func(set lab.Set) string {
		if base == 0 {
			return ""
		}
		return fmt.Sprintf("%.2f×", scaling.RateOf(set).Median/base)
	}
}

func callRate(set lab.Set) string { return Rate(scaling.RateOf(set).Median) }

func interval(rate scaling.Rate) string {
	margin, known := rate.Margin()
	switch {
	case !known:
		return ""
	case margin < 0.0995:
		return fmt.Sprintf("±%.1f%%", 100*margin)
	}
	return fmt.Sprintf("±%.0f%%", 100*margin)
}

// spread is how many times the calls of its idlest copy an actor's busiest copy made, at worst.
func spread(actors []lab.ActorCalls) string {
	var worst float64
	for _, a := range actors {
		switch {
		case a.Calls == a.Most && a.Fewest == a.Most: // a lone copy
		case a.Fewest == 0:
			return "starved"
		default:
			worst = max(worst, float64(a.Most)/float64(a.Fewest))
		}
	}
	if worst == 0 {
		return ""
	}
	return figures(worst) + "×"
}

func shares(actors []lab.ActorCalls) string {
	var all int64
	for _, a := range actors {
		all += a.Calls
	}
	if len(actors) < 2 || all == 0 {
		return ""
	}
	parts := make([]string, len(actors))
	for i, a := range actors {
		parts[i] = fmt.Sprintf("%s: %s", cmp.Or(a.Name, fmt.Sprint(i+1)), percent(a.Calls, all))
	}
	return strings.Join(parts, ", ")
}

func poolAdvice(sets []lab.Set) Document {
	pool := scaling.Recommend(sets)
	if pool.Threads == 0 {
		return Document{warning("No call finished, so there is no pool size to recommend. Give the search more time.")}
	}
	advice := "Recommended: " + plural(pool.Threads, "thread")
	if pool.Copies != pool.Threads {
		advice += fmt.Sprintf(" (threads = %d in the script)", pool.Copies)
	}
	d := Document{{Heading: advice, Tone: Good}, {Text: poolReason(pool)}}
	if pool.Rising {
		d = append(d, warning("Throughput is still rising at the largest count tried, so a larger pool may do better."))
	}
	if interval(pool.Rate) == "" {
		d = append(d, warning("The advice rests on few samples, because the calls are slow. A longer --duration would confirm it."))
	}
	return append(d, fitLine(pool.Fit))
}

func poolReason(pool scaling.Pool) string {
	reason := "It makes " + Rate(pool.Rate.Median) + " calls a second, "
	best := fmt.Sprintf("the best (%s at %s).", Rate(pool.BestRate.Median), plural(pool.BestThreads, "thread"))
	switch {
	case pool.Threads == pool.BestThreads:
		return reason + "the most of any count tried."
	case pool.Close():
		return reason + "within 5% of " + best
	}
	return reason + "not significantly below " + best
}

func fitLine(fit *scaling.Fit) Block {
	if fit == nil {
		return note("The points do not support a fit of the Universal Scalability Law.")
	}
	line := fmt.Sprintf("Universal Scalability Law: contention %.3g, coherence %.3g", fit.Contention, fit.Coherence)
	if fit.Peak > 0 {
		line += fmt.Sprintf(", predicted peak at %s", plural(int(fit.Peak+0.5), "thread"))
	}
	return Block{Text: fmt.Sprintf("%s; the points lie %.1f%% from it.", line, 100*fit.Error)}
}
