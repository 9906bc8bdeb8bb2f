package page

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
)

const (
	// sideMargin is the share of the x axis that keeps the first and last dots off the chart's edges.
	sideMargin = 0.04
	// headroom keeps the highest point's dot inside the chart.
	headroom = 1.08
	// mostIntervalRoom is how far the y axis goes above the highest point for the sake of
	// an interval. One wide interval would otherwise flatten all the points.
	mostIntervalRoom = 1.3

	longestTickLabel           = 16
	tickLabelGap     vg.Length = 8
	// xAxisLength is what remains of chartWidth beside the labels of the y axis.
	xAxisLength = chartWidth - 50
)

// newAxes returns a plot that has only the axes and the grid.
func newAxes(chart document.Chart) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil // The page's own shows through, light or dark.
	styleAxis(&p.X)
	styleAxis(&p.Y)

	first := chart.Ticks[0].X
	last := chart.Ticks[len(chart.Ticks)-1].X
	margin := sideMargin * max(last-first, 1)
	p.X.Min = first - margin
	p.X.Max = last + margin
	p.X.Label.Text = display.Escape(chart.XTitle)
	p.X.Tick.Marker = xTicks(chart.Ticks, &p.X)

	p.Y.Min = 0
	p.Y.Max = yAxisTop(chart)
	// The grid's lines stand in for the upright axis and its ticks.
	p.Y.Width = 0
	p.Y.Tick.Width = 0
	p.Y.Tick.Marker = yTicks(chart.Format)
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

func yAxisTop(chart document.Chart) float64 {
	if chart.Top > 0 { // Its own intervals must not make it differ from the others.
		return mostIntervalRoom * chart.Top
	}
	var topValue, topInterval float64
	for _, series := range chart.Series {
		for _, point := range series.Points {
			topValue = max(topValue, point.Y)
			topInterval = max(topInterval, point.Hi)
		}
	}
	if topValue == 0 {
		return 1
	}
	return headroom * min(max(topValue, topInterval), mostIntervalRoom*topValue)
}

// xTicks keeps the ticks whose labels do not overlap the one before.
func xTicks(all []document.Tick, axis *plot.Axis) plot.ConstantTicks {
	var kept plot.ConstantTicks
	var freeFrom vg.Length
	for _, tick := range all {
		label := display.Escape(display.Shorten(tick.Label, longestTickLabel))
		middle := vg.Length(axis.Norm(tick.X)) * xAxisLength
		halfWidth := axis.Tick.Label.Width(label) / 2
		if len(kept) == 0 || middle-halfWidth >= freeFrom {
			kept = append(kept, plot.Tick{Value: tick.X, Label: label})
			freeFrom = middle + halfWidth + tickLabelGap
		}
	}
	return kept
}

// yTicks puts our units on the major ticks that the library chooses.
func yTicks(format func(float64) string) plot.Ticker {
	return plot.TickerFunc(func(lo, hi float64) []plot.Tick {
		ticks := slices.DeleteFunc(plot.DefaultTicks{}.Ticks(lo, hi), plot.Tick.IsMinor)
		for i, tick := range ticks {
			ticks[i].Label = format(tick.Value)
		}
		return ticks
	})
}
