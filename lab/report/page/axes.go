package page

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/contentionlab/contentionlab/lab/report"
)

// newPlot returns empty axes: threads on a log scale, since counts mostly double, and a measure.
func newPlot(counts []float64, label func(float64) string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Color, axis.Tick.Color, axis.Padding = grey, grey, 0
		axis.Tick.Length = 3
		axis.Label.TextStyle.Font.Variant, axis.Label.TextStyle.Font.Size = "Sans", 9
		axis.Tick.Label.Font = axis.Label.TextStyle.Font
	}
	slices.Sort(counts)
	p.X.Label.Text = "threads"
	p.X.Scale, p.X.Min, p.X.Max = plot.LogScale{}, counts[0]/1.12, counts[len(counts)-1]*1.12
	p.X.Tick.Marker = threadTicks(counts)
	p.Y.Width, p.Y.Tick.Width = 0, 0
	p.Y.Tick.Marker = plot.TickerFunc(func(lo, hi float64) []plot.Tick {
		ticks := slices.DeleteFunc(plot.DefaultTicks{}.Ticks(lo, hi), plot.Tick.IsMinor)
		for i, tick := range ticks {
			ticks[i].Label = label(tick.Value)
		}
		return ticks
	})
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.NRGBA{grey.R, grey.G, grey.B, 0x70}
	p.Add(grid)
	return p
}

// threadTicks labels the measured counts, where there is room.
func threadTicks(sorted []float64) plot.ConstantTicks {
	room := math.Pow(sorted[len(sorted)-1]/sorted[0], 1.0/12)
	var ticks plot.ConstantTicks
	for _, n := range sorted {
		if len(ticks) == 0 || n > ticks[len(ticks)-1].Value*room {
			ticks = append(ticks, plot.Tick{Value: n, Label: report.Count(int64(n))})
		}
	}
	return ticks
}
