package report

import (
	"fmt"
	"math"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/internal/summary"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// timings is a run's table and plot, in which any recommended pool size is marked.
func timings(run runs.Run) []Block {
	if run.RecommendedThreads == 0 || len(run.Sets) == 0 {
		return summary.Timings(run.Result)
	}
	return summary.ThroughputTimings(run.Result, run.RecommendedThreads)
}

// poolAdvice shows the pool size that a search recommends, and why. Other runs have none.
func poolAdvice(run runs.Run) []Block {
	if !run.Settings.PoolSize || run.Status != lab.Passed {
		return nil
	}
	pool := scaling.Recommend(run.Sets)
	if pool.Refusal != "" {
		return []Block{document.Warning("There is no pool size to recommend: " + display.Escape(pool.Refusal) + ".")}
	}
	// A search measures the counts that its own version's rules need, so its stored advice stands.
	if stored := run.RecommendedThreads; stored != 0 && stored != pool.Threads {
		return []Block{
			{Heading: "Recommended: " + display.Plural(stored, "thread"), Tone: Good},
			document.Note("Another version of lab gave this advice, from other figures than the table's. Run the search again to confirm it."),
		}
	}
	blocks := []Block{{Heading: poolHeading(pool), Tone: Good}, {Text: poolReason(pool)}}
	if pool.Rising {
		blocks = append(blocks, document.Warning("Throughput is still rising at the largest count tried, so a larger pool may do better."))
	}
	if _, known := pool.Rate.Margin(); !known {
		blocks = append(blocks, document.Warning("The advice rests on few samples, because the calls are slow. A longer --duration would confirm it."))
	}
	if pool.Fixed > 0 {
		return append(blocks, document.Note("These rates leave out the actors with a fixed number of copies, which the table's Calls/s includes."))
	}
	return append(blocks, fitLine(pool.Fit))
}

// poolHeading counts threads as the table does. A script's threads key counts
// the copies of each actor, so where that is another number it gives both.
func poolHeading(pool scaling.Pool) string {
	heading := "Recommended: " + display.Plural(pool.Threads, "thread")
	copies := display.Count(pool.Copies) + " copies"
	if pool.Copies == 1 {
		copies = "1 copy"
	}
	switch {
	case pool.Fixed > 0:
		return fmt.Sprintf("%s (%s of each scaled actor, and %s fixed)", heading, copies, display.Count(pool.Fixed))
	case pool.Copies != pool.Threads:
		return fmt.Sprintf("%s (%s of each actor)", heading, copies)
	}
	return heading
}

func poolReason(pool scaling.Pool) string {
	reason := "That pool makes " + display.Rate(pool.Rate.PerSecond) + " calls a second, "
	best := fmt.Sprintf("the best (%s at %s).", display.Rate(pool.BestRate.PerSecond), display.Plural(pool.BestThreads, "thread"))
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
		return document.Note("The points do not support a fit of the Universal Scalability Law.")
	}
	line := fmt.Sprintf("Universal Scalability Law: contention %.3g, coherence %.3g", fit.Contention, fit.Coherence)
	if fit.Peak > 0 {
		line += ", predicted peak at " + display.Plural(int(math.Round(fit.Peak)), "thread")
	}
	return Block{Text: fmt.Sprintf("%s; the points lie %.1f%% from it.", line, 100*fit.Error)}
}
