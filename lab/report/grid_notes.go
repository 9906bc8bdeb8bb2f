package report

// This file says how far the timings of a grid can be trusted.

import (
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab"
)

// rankingNote says why some rows have no winner.
func (g *grid) rankingNote() []Block {
	switch {
	case len(g.parameters) > 0 && g.hasStress():
		return []Block{document.Note("A stress run's time depends on the schedule that it chose in search of rare outcomes, " +
			"so none is marked as the fastest. To compare speeds, use --mode throughput.")}
	case slices.ContainsFunc(g.rows, func(row gridRow) bool { return len(row.contenders) > 1 }):
		return []Block{document.Note("Where the fastest is unclear, noise or a change in the machine could explain the difference. " +
			"Try a longer --duration, or a quieter machine.")}
	}
	return nil
}

func (g *grid) hasStress() bool {
	return slices.ContainsFunc(g.lines(), func(line gridLine) bool { return line.run.Mode == lab.Stress })
}

// placementNote warns if the host moved the CPUs between one run and another, or during one.
func (g *grid) placementNote() []Block {
	var roundTrips []float64
	for _, line := range g.lines() {
		if line.row.threads > 1 { // one thread shares no cache line
			roundTrips = append(roundTrips, line.run.RoundTripNs, line.run.RoundTripAfterNs)
		}
	}
	roundTrips = slices.DeleteFunc(roundTrips, func(ns float64) bool { return ns == 0 })
	if len(roundTrips) == 0 || !estimate.PlacedDifferently(slices.Min(roundTrips), slices.Max(roundTrips)) {
		return nil
	}
	return []Block{document.Warning(fmt.Sprintf(
		"The CPUs moved: their round trip varied from %s to %s, and the cost of contention with it. Run again before you compare these figures.",
		display.Duration(slices.Min(roundTrips)), display.Duration(slices.Max(roundTrips))))}
}

// noiseNote warns of figures that are too uncertain to rely on. A stress run changes
// its schedule as it goes, so its samples differ on the quietest machine.
func (g *grid) noiseNote() []Block {
	var noisy int
	var widest float64
	lines := g.lines()
	for _, line := range lines {
		if line.run.Status != lab.Passed || line.run.Mode == lab.Stress || line.set == nil {
			continue
		}
		if rate := estimate.RateOf(*line.set); rate.Noisy() {
			noisy++
			margin, _ := rate.Margin()
			widest = max(widest, margin)
		}
	}
	if noisy == 0 {
		return nil
	}
	return []Block{document.Warning(fmt.Sprintf("Noisy: %s of the %s timings vary by more than ±10%%, and up to %s. Run for longer, or on a quieter machine.",
		display.Count(noisy), display.Count(len(lines)), display.Margin(widest)))}
}
