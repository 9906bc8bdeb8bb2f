package report

import (
	"fmt"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

func poolAdvice(sets []lab.Set) Document {
	pool := scaling.Recommend(sets)
	if pool.Threads == 0 {
		return Document{document.Warning("No call finished, so there is no pool size to recommend. Give the search more time.")}
	}
	advice := "Recommended: " + display.Plural(pool.Threads, "thread")
	if pool.Copies != pool.Threads {
		advice += fmt.Sprintf(" (threads = %d in the script)", pool.Copies)
	}
	d := Document{{Heading: advice, Tone: Good}, {Text: poolReason(pool)}}
	if pool.Rising {
		d = append(d, document.Warning("Throughput is still rising at the largest count tried, so a larger pool may do better."))
	}
	if pool.Rate.Hi == 0 {
		d = append(d, document.Warning("The advice rests on few samples, because the calls are slow. A longer --duration would confirm it."))
	}
	return append(d, fitLine(pool.Fit))
}

func poolReason(pool scaling.Pool) string {
	reason := "It makes " + Rate(pool.Rate.Median) + " calls a second, "
	best := fmt.Sprintf("the best (%s at %s).", Rate(pool.BestRate.Median), display.Plural(pool.BestThreads, "thread"))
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
		line += fmt.Sprintf(", predicted peak at %s", display.Plural(int(fit.Peak+0.5), "thread"))
	}
	return Block{Text: fmt.Sprintf("%s; the points lie %.1f%% from it.", line, 100*fit.Error)}
}
