package page

import (
	"fmt"
	"html/template"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// The colours stand out on light and dark backgrounds alike.
var (
	palette = []color.NRGBA{
		{0x3b, 0x82, 0xf6, 0xff}, {0xe8, 0x7a, 0x1e, 0xff}, {0x1f, 0xa8, 0x7c, 0xff},
		{0xc0, 0x5c, 0xe0, 0xff}, {0xe5, 0x48, 0x6b, 0xff}, {0x9a, 0x9a, 0x1c, 0xff},
	}
	grey = color.NRGBA{0x88, 0x92, 0xa2, 0xff}
)

// dashes has the pattern of each style of line. The names are also the legend's CSS classes.
var dashes = map[string][]vg.Length{"solid": nil, "dashed": {5, 3}, "dotted": {1.5, 2.5}}

const (
	// The size is in points. The style sheet scales a chart to its column.
	chartWidth  = 340
	chartHeight = 170
	// headroom keeps the highest point's dot inside the chart.
	headroom = 1.08
	// fitPoints is how many points make the fitted curve look smooth.
	fitPoints = 64
)

// A chart plots one measure against threads. Its legend is HTML, which the
// template escapes, so no text of a user's enters the SVG.
type chart struct {
	Title  string
	SVG    template.HTML
	Legend []legendEntry

	plot *plot.Plot
}

type legendEntry struct {
	Name, Colour, Line string
}

// A measure is a way to show a set's rate of calls.
type measure struct {
	title    string
	valueOf  func(mode lab.Mode, set lab.Set, rate float64) float64
	label    func(value float64) string
	showsFit bool // The Universal Scalability Law predicts it.
}

var measures = []measure{
	{title: "Cost of a cycle", valueOf: estimate.CycleNs, label: display.Duration},
	{title: "Calls a second", valueOf: rateItself, label: display.Rate, showsFit: true},
}

func rateItself(_ lab.Mode, _ lab.Set, rate float64) float64 { return rate }

// charts draws a chart of each measure, if there is more than one point to draw.
func charts(results []lab.Result) ([]chart, error) {
	results = slices.Clone(results)
	var threadCounts []float64
	for i := range results {
		results[i].Sets = plottable(results[i].Sets)
		for _, set := range results[i].Sets {
			threadCounts = append(threadCounts, float64(set.Threads))
		}
	}
	if len(threadCounts) < 2 {
		return nil, nil
	}
	list := make([]chart, len(measures))
	for i, m := range measures {
		list[i] = chart{Title: m.title, plot: newAxes(threadCounts, m.label)}
		if err := list[i].draw(m, results); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// plottable returns the sets that have a point, in order. Gonum's log scale panics on a count below 1.
func plottable(sets []lab.Set) []lab.Set {
	return slices.DeleteFunc(estimate.ByThreads(sets), func(set lab.Set) bool {
		return set.Threads < 1 || estimate.RateOf(set).PerSecond <= 0
	})
}

func (c *chart) draw(m measure, results []lab.Result) error {
	for i, result := range results {
		if len(result.Sets) == 0 {
			continue
		}
		colour := palette[i%len(palette)]
		c.addSeries(m, result, colour)
		if m.showsFit && result.Mode == lab.Throughput {
			c.addFit(result.Sets, colour)
		}
	}
	c.plot.Y.Min = 0
	c.plot.Y.Max *= headroom
	c.markCPUs(results)

	canvas := vgsvg.New(chartWidth, chartHeight)
	c.plot.Draw(draw.New(canvas))
	var svg strings.Builder
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	// The canvas writes an XML prologue, which has no place inside HTML.
	_, element, _ := strings.Cut(svg.String(), "<svg")
	c.SVG = template.HTML("<svg" + element)
	return nil
}

// addSeries draws a result's points, a line through them, and their confidence intervals.
func (c *chart) addSeries(m measure, result lab.Result, colour color.NRGBA) {
	var points plotter.XYs
	for _, set := range result.Sets {
		pointAt := func(rate float64) plotter.XY {
			return plotter.XY{X: float64(set.Threads), Y: m.valueOf(result.Mode, set, rate)}
		}
		rate := estimate.RateOf(set)
		points = append(points, pointAt(rate.PerSecond))
		if rate.Lo > 0 {
			interval := plotter.XYs{pointAt(rate.Lo), pointAt(rate.Hi)}
			c.plot.Add(&plotter.Line{XYs: interval, LineStyle: draw.LineStyle{Color: colour, Width: 1}})
		}
	}
	c.addLine(result.Name, points, colour, "solid")
	c.plot.Add(&plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: colour, Radius: 2.5, Shape: draw.CircleGlyph{}}})
}

func (c *chart) addFit(sets []lab.Set, colour color.NRGBA) {
	fit := scaling.Recommend(sets).Fit
	if fit == nil {
		return
	}
	first := float64(sets[0].Threads)
	last := float64(sets[len(sets)-1].Threads)
	points := make(plotter.XYs, fitPoints)
	for i := range points {
		threads := first * math.Pow(last/first, float64(i)/(fitPoints-1)) // These are evenly spaced on the log scale.
		points[i] = plotter.XY{X: threads, Y: fit.At(threads)}
	}
	c.addLine("Universal Scalability Law", points, colour, "dashed")
}

// markCPUs draws an upright line at each number of CPUs that the results had.
func (c *chart) markCPUs(results []lab.Result) {
	marked := map[int]bool{}
	for _, result := range results {
		x := float64(result.CPUs)
		if marked[result.CPUs] || x < c.plot.X.Min || x > c.plot.X.Max {
			continue
		}
		marked[result.CPUs] = true
		c.addLine(fmt.Sprint("CPUs: ", result.CPUs), plotter.XYs{{X: x}, {X: x, Y: c.plot.Y.Max}}, grey, "dotted")
	}
}

func (c *chart) addLine(name string, points plotter.XYs, colour color.NRGBA, style string) {
	c.plot.Add(&plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: colour, Width: 1.4, Dashes: dashes[style]}})
	c.Legend = append(c.Legend, legendEntry{Name: name, Colour: fmt.Sprintf("#%02x%02x%02x", colour.R, colour.G, colour.B), Line: style})
}
