package page

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/contentionlab/contentionlab/internal/base/display"
)

const (
	// sideMargin keeps the first and last dots off the chart's edges. On a log scale it is a factor.
	sideMargin = 1.12
	// mostThreadLabels is how many counts of up to four digits fit under a chart.
	mostThreadLabels = 12
)

// newAxes returns an empty plot. Threads are on a log scale, since their counts
// mostly double, and label writes the values of the other axis.
func newAxes(threadCounts []float64, label func(float64) string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil // The page's own shows through, light or dark.
	styleAxis(&p.X)
	styleAxis(&p.Y)

	sorted := slices.Sorted(slices.Values(threadCounts))
	p.X.Label.Text = "threads"
	p.X.Scale = plot.LogScale{}
	p.X.Min = sorted[0] / sideMargin
	p.X.Max = sorted[len(sorted)-1] * sideMargin
	p.X.Tick.Marker = threadTicks(sorted)

	// The grid's lines stand in for the upright axis and its ticks.
	p.Y.Width = 0
	p.Y.Tick.Width = 0
	p.Y.Tick.Marker = valueTicks(label)
	grid := plotter.NewGrid()
	grid.Vertical.Color = nil
	grid.Horizontal.Color = color.NRGBA{grey.R, grey.G, grey.B, 0x70}
	p.Add(grid)
	return p
}

func styleAxis(axis *plot.Axis) {
	axis.Color = grey
	axis.Padding = 0
	axis.Label.TextStyle.Font.Variant = "Sans"
	axis.Label.TextStyle.Font.Size = 9
	axis.Tick.Color = grey
	axis.Tick.Length = 3
	axis.Tick.Label.Font = axis.Label.TextStyle.Font
}

// threadTicks labels the measured counts, but none that would overlap the one before.
func threadTicks(sorted []float64) plot.ConstantTicks {
	leastRatio := math.Pow(sorted[len(sorted)-1]/sorted[0], 1.0/mostThreadLabels)
	var ticks plot.ConstantTicks
	for _, count := range sorted {
		if len(ticks) == 0 || count > ticks[len(ticks)-1].Value*leastRatio {
			ticks = append(ticks, plot.Tick{Value: count, Label: display.Count(int(count))})
		}
	}
	return ticks
}

// valueTicks puts our units on the major ticks that the library chooses.
func valueTicks(label func(float64) string) plot.Ticker {
	return plot.TickerFunc(func(lo, hi float64) []plot.Tick {
		ticks := slices.DeleteFunc(plot.DefaultTicks{}.Ticks(lo, hi), plot.Tick.IsMinor)
		for i, tick := range ticks {
			ticks[i].Label = label(tick.Value)
		}
		return ticks
	})
}
