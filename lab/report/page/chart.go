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

	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// The colours stand out on light and dark alike.
var (
	palette = []color.NRGBA{
		{0x3b, 0x82, 0xf6, 0xff}, {0xe8, 0x7a, 0x1e, 0xff}, {0x1f, 0xa8, 0x7c, 0xff},
		{0xc0, 0x5c, 0xe0, 0xff}, {0xe5, 0x48, 0x6b, 0xff}, {0x9a, 0x9a, 0x1c, 0xff},
	}
	grey = color.NRGBA{0x88, 0x92, 0xa2, 0xff}

	dashes = map[string][]vg.Length{"dashed": {5, 3}, "dotted": {1.5, 2.5}}
)

// A chart plots one measure against threads. Its legend is HTML, so no name of a user's enters the SVG.
type chart struct {
	Title  string
	SVG    template.HTML
	Legend []entry

	plot *plot.Plot
}

type entry struct {
	Name, Colour, Line string
}

// A measure is a way to show a set's rate of calls.
type measure struct {
	title string
	of    func(mode lab.Mode, set lab.Set, rate float64) float64
	label func(float64) string
	fit   bool // the Universal Scalability Law predicts it
}

var measures = []measure{
	{"Cost of a cycle", scaling.CycleNs, report.Duration, false},
	{"Calls a second", func(_ lab.Mode, _ lab.Set, rate float64) float64 { return rate }, report.Rate, true},
}

// charts draws cost and throughput, if there is more than one point to draw.
func charts(results []lab.Result) ([]chart, error) {
	results = slices.Clone(results)
	var counts []float64
	for i, r := range results {
		results[i].Sets = slices.DeleteFunc(estimate.ByThreads(r.Sets), func(set lab.Set) bool {
			return set.Threads < 1 || scaling.RateOf(set).Median <= 0
		})
		for _, set := range results[i].Sets {
			counts = append(counts, float64(set.Threads))
		}
	}
	if len(counts) < 2 {
		return nil, nil
	}
	list := make([]chart, len(measures))
	for i, m := range measures {
		list[i] = chart{Title: m.title, plot: newPlot(counts, m.label)}
		if err := list[i].draw(m, results); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (c *chart) draw(m measure, results []lab.Result) error {
	for i, r := range results {
		if len(r.Sets) == 0 {
			continue
		}
		ink := palette[i%len(palette)]
		c.addSeries(m, r, ink)
		if m.fit && r.Mode == lab.Throughput {
			c.addFit(r.Sets, ink)
		}
	}
	c.plot.Y.Min, c.plot.Y.Max = 0, c.plot.Y.Max*1.08
	c.markCPUs(results)

	canvas := vgsvg.New(340, 170)
	c.plot.Draw(draw.New(canvas))
	var svg strings.Builder
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	_, element, _ := strings.Cut(svg.String(), "<svg") // less the XML prologue
	c.SVG = template.HTML("<svg" + element)
	return nil
}

func (c *chart) addSeries(m measure, r lab.Result, ink color.NRGBA) {
	points := make(plotter.XYs, len(r.Sets))
	for i, set := range r.Sets {
		rate, x := scaling.RateOf(set), float64(set.Threads)
		points[i] = plotter.XY{X: x, Y: m.of(r.Mode, set, rate.Median)}
		if rate.Lo > 0 {
			interval := plotter.XYs{{X: x, Y: m.of(r.Mode, set, rate.Lo)}, {X: x, Y: m.of(r.Mode, set, rate.Hi)}}
			c.plot.Add(&plotter.Line{XYs: interval, LineStyle: draw.LineStyle{Color: ink, Width: 1}})
		}
	}
	c.addLine(r.Name, points, ink, "solid")
	c.plot.Add(&plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: ink, Radius: 2.5, Shape: draw.CircleGlyph{}}})
}

func (c *chart) addFit(sets []lab.Set, ink color.NRGBA) {
	fit := scaling.Recommend(sets).Fit
	if fit == nil {
		return
	}
	first, last := float64(sets[0].Threads), float64(sets[len(sets)-1].Threads)
	points := make(plotter.XYs, 64)
	for i := range points {
		x := first * math.Pow(last/first, float64(i)/float64(len(points)-1))
		points[i] = plotter.XY{X: x, Y: fit.At(x)}
	}
	c.addLine("Universal Scalability Law", points, ink, "dashed")
}

func (c *chart) markCPUs(results []lab.Result) {
	var marked []int
	for _, r := range results {
		x := float64(r.CPUs)
		if slices.Contains(marked, r.CPUs) || x < c.plot.X.Min || x > c.plot.X.Max {
			continue
		}
		marked = append(marked, r.CPUs)
		c.addLine(fmt.Sprint("CPUs: ", r.CPUs), plotter.XYs{{X: x}, {X: x, Y: c.plot.Y.Max}}, grey, "dotted")
	}
}

func (c *chart) addLine(name string, points plotter.XYs, ink color.NRGBA, line string) {
	c.plot.Add(&plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: ink, Width: 1.4, Dashes: dashes[line]}})
	c.Legend = append(c.Legend, entry{name, fmt.Sprintf("#%02x%02x%02x", ink.R, ink.G, ink.B), line})
}
