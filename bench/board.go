package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/lab/report"
)

// A placement says how far apart the two CPUs were. Virtual CPUs move by themselves.
type placement string

const (
	near placement = "near"
	far  placement = "far"

	farRoundTripNs = 250
)

func placementOf(roundTripNs float64) placement {
	switch {
	case roundTripNs == 0:
		return ""
	case roundTripNs < farRoundTripNs:
		return near
	}
	return far
}

// A board holds the figures of a contest's runs, for lab and for its baseline.
type board struct {
	contest
	scores [2]map[placement][]figures
}

func newBoard(c contest) *board {
	return &board{contest: c, scores: [2]map[placement][]figures{{}, {}}}
}

// play runs each side once, and keeps the runs during which the CPUs stayed put.
func (b *board) play() error {
	for i, measure := range []side{b.lab, b.baseline} {
		if measure == nil {
			continue
		}
		before := cpu.RoundTrip()
		f, err := measure()
		if err != nil {
			return err
		}
		// A program's own round trips are closer in time to its work.
		where := placementOf(cmp.Or(f["round_trip_ns"], before))
		if where == placementOf(cmp.Or(f["round_trip_after_ns"], cpu.RoundTrip())) {
			b.scores[i][where] = append(b.scores[i][where], f)
		}
	}
	return nil
}

func median(runs []figures, figure string) float64 {
	values := make([]float64, len(runs))
	for i, f := range runs {
		values[i] = f[figure]
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func render(boards []*board) string {
	t := table.NewWriter()
	t.AppendHeader(table.Row{"Contest", "Figure", "CPUs", "lab (runs)", "Baseline (runs)", "lab / baseline"})
	for _, b := range boards {
		for _, figure := range b.figures {
			for _, where := range []placement{near, far} {
				if ours, theirs := b.scores[0][where], b.scores[1][where]; len(ours) > 0 {
					ratio := ""
					if len(theirs) > 0 {
						ratio = number(median(ours, figure) / median(theirs, figure))
					}
					t.AppendRow(table.Row{b.name, figure, where, cell(ours, figure), cell(theirs, figure), ratio})
				}
			}
		}
	}
	return t.RenderMarkdown()
}

func cell(runs []figures, figure string) string {
	if len(runs) == 0 {
		return ""
	}
	return fmt.Sprintf("%s (%d)", number(median(runs, figure)), len(runs))
}

func number(v float64) string {
	if v >= 1000 && v < 1e18 {
		return report.Count(int64(v))
	}
	return fmt.Sprintf("%.3g", v)
}
