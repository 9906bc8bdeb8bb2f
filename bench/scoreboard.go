package main

// A host moves virtual CPUs by itself, and the distance between two CPUs changes
// most figures several times over. So each run is filed under the placement that
// it met, and lab is compared with its baseline only within one placement.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/lab/report"
)

// A placement says how far apart the two CPUs were.
type placement string

const (
	unknown placement = ""
	near    placement = "near"
	far     placement = "far"
)

// farRoundTripNs lies between the round trips of a cache line that docs/performance.md gives for the two placements.
const farRoundTripNs = 250

func placementOf(roundTripNs float64) placement {
	switch {
	case roundTripNs == 0:
		return unknown
	case roundTripNs < farRoundTripNs:
		return near
	}
	return far
}

// scores are the figures of one side's runs.
type scores map[placement][]figures

// measure runs a side once, and keeps the run unless the CPUs moved during it.
func (s scores) measure(run side) error {
	roundTripBefore := cpu.RoundTrip()
	measured, err := run()
	if err != nil {
		return err
	}
	roundTripAfter := cpu.RoundTrip()
	// A program's own round trips, if it reports any, are closer in time to its work.
	before := placementOf(cmp.Or(measured[roundTripNs], roundTripBefore))
	after := placementOf(cmp.Or(measured[roundTripAfterNs], roundTripAfter))
	if before == after {
		s[before] = append(s[before], measured)
	}
	return nil
}

// A scoreboard holds the runs of one contest.
type scoreboard struct {
	contest       contest
	lab, baseline scores
}

func newScoreboard(c contest) *scoreboard {
	return &scoreboard{contest: c, lab: scores{}, baseline: scores{}}
}

// runRound runs lab once, and then its baseline.
func (b *scoreboard) runRound() error {
	if err := b.lab.measure(b.contest.lab); err != nil {
		return err
	}
	if b.contest.baseline == nil {
		return nil
	}
	return b.baseline.measure(b.contest.baseline)
}

// rows returns a row for each figure, in each placement that lab met.
func (b *scoreboard) rows() []table.Row {
	var rows []table.Row
	for _, figure := range b.contest.figures {
		for _, where := range []placement{near, far} {
			labRuns := b.lab[where]
			baselineRuns := b.baseline[where]
			if len(labRuns) == 0 {
				continue
			}
			var baseline, ratio string
			if len(baselineRuns) > 0 {
				baseline = medianAndCount(baselineRuns, figure)
				ratio = formatNumber(median(labRuns, figure) / median(baselineRuns, figure))
			}
			rows = append(rows, table.Row{b.contest.name, figure, where, medianAndCount(labRuns, figure), baseline, ratio})
		}
	}
	return rows
}

// markdownTable returns the results of all the contests.
func markdownTable(boards []*scoreboard) string {
	results := table.NewWriter()
	results.AppendHeader(table.Row{"Contest", "Figure", "CPUs", "lab (runs)", "Baseline (runs)", "lab / baseline"})
	for _, board := range boards {
		results.AppendRows(board.rows())
	}
	return results.RenderMarkdown()
}

func median(runs []figures, figure string) float64 {
	values := make([]float64, len(runs))
	for i, measured := range runs {
		values[i] = measured[figure]
	}
	slices.Sort(values)
	// For an odd number of values, both are the middle one.
	lower := values[(len(values)-1)/2]
	upper := values[len(values)/2]
	return (lower + upper) / 2
}

func medianAndCount(runs []figures, figure string) string {
	return fmt.Sprintf("%s (%d)", formatNumber(median(runs, figure)), len(runs))
}

// formatNumber writes a large number in full, and a small one to three digits.
// The upper bound keeps an infinite ratio from being converted to an integer.
func formatNumber(value float64) string {
	if value >= 1000 && value < 1e18 {
		return report.Count(int64(value))
	}
	return fmt.Sprintf("%.3g", value)
}
