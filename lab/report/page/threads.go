package page

// This file turns a document's Plot into charts against the number of threads.

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// fitPoints is how many points make the fitted curve look smooth.
const fitPoints = 64

// A measure is a way to show a set's rate of calls.
type measure struct {
	title    string
	valueOf  func(mode lab.Mode, set lab.Set, rate float64) float64
	format   func(value float64) string
	showsFit bool // The Universal Scalability Law predicts it.
}

var measures = []measure{
	{title: "Cost of a cycle", valueOf: estimate.CycleNs, format: display.Duration},
	{title: "Calls a second", valueOf: rateItself, format: display.Rate, showsFit: true},
}

func rateItself(_ lab.Mode, _ lab.Set, rate float64) float64 { return rate }

// threadsX puts threads on a log scale, since their counts mostly double.
func threadsX(threads int) float64 { return math.Log2(float64(threads)) }

// threadCharts returns a chart of each measure, if there is more than one point to draw.
func threadCharts(results []lab.Result, recommended int) []document.Chart {
	var plotted []lab.Result
	var threadCounts []int
	for _, result := range results {
		result.Sets = plottable(result.Sets)
		if len(result.Sets) > 0 {
			plotted = append(plotted, result)
		}
		for _, set := range result.Sets {
			threadCounts = append(threadCounts, set.Threads)
		}
	}
	if len(threadCounts) < 2 {
		return nil
	}
	slices.Sort(threadCounts)
	var ticks []document.Tick
	for _, count := range slices.Compact(threadCounts) {
		ticks = append(ticks, document.Tick{X: threadsX(count), Label: display.Count(count)})
	}

	var charts []document.Chart
	for _, m := range measures {
		chart := document.Chart{Title: m.title, XTitle: "threads", Ticks: ticks, Format: m.format, Marks: threadMarks(plotted, recommended)}
		for _, result := range plotted {
			chart.Series = append(chart.Series, m.series(result))
		}
		charts = append(charts, chart)
	}
	return charts
}

// plottable returns the sets that have a point, in order.
func plottable(sets []lab.Set) []lab.Set {
	return slices.DeleteFunc(estimate.ByThreads(sets), func(set lab.Set) bool {
		return set.Threads < 1 || estimate.RateOf(set).PerSecond <= 0
	})
}

func (m measure) series(result lab.Result) document.Series {
	series := document.Series{Name: result.Name}
	for _, set := range result.Sets {
		rate := estimate.RateOf(set)
		point := document.Point{X: threadsX(set.Threads), Y: m.valueOf(result.Mode, set, rate.PerSecond)}
		if rate.Lo > 0 {
			// A cost falls as the rate rises, so either end of the rate's interval may be the lower.
			atLo := m.valueOf(result.Mode, set, rate.Lo)
			atHi := m.valueOf(result.Mode, set, rate.Hi)
			point.Lo = min(atLo, atHi)
			point.Hi = max(atLo, atHi)
		}
		series.Points = append(series.Points, point)
	}
	if m.showsFit && result.Mode == lab.Throughput {
		series.Fit = fittedCurve(result.Sets)
		series.FitName = "Universal Scalability Law"
	}
	return series
}

// fittedCurve is nil if the sets support no fit.
func fittedCurve(sets []lab.Set) []document.Point {
	fit := scaling.Recommend(sets).Fit
	if fit == nil {
		return nil
	}
	first := threadsX(sets[0].Threads)
	last := threadsX(sets[len(sets)-1].Threads)
	points := make([]document.Point, fitPoints)
	for i := range points {
		x := first + (last-first)*float64(i)/(fitPoints-1)
		points[i] = document.Point{X: x, Y: fit.At(math.Exp2(x))}
	}
	return points
}

// threadMarks marks the recommended number of threads, and each number of CPUs that the results had.
func threadMarks(results []lab.Result, recommended int) []document.Mark {
	var marks []document.Mark
	if recommended > 0 {
		name := "Recommended: " + display.Plural(recommended, "thread")
		marks = append(marks, document.Mark{X: threadsX(recommended), Name: name, Tone: document.Good})
	}
	cpuCounts := map[int]bool{}
	for _, result := range results {
		if result.CPUs > 0 {
			cpuCounts[result.CPUs] = true
		}
	}
	for _, cpus := range slices.Sorted(maps.Keys(cpuCounts)) {
		marks = append(marks, document.Mark{X: threadsX(cpus), Name: fmt.Sprint("CPUs: ", cpus)})
	}
	return marks
}
