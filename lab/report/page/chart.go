package page

import (
	"fmt"
	"html/template"
	"image/color"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/contentionlab/contentionlab/internal/document"
)

// The colours stand out on light and dark backgrounds alike.
var (
	palette = []color.NRGBA{
		{0x3b, 0x82, 0xf6, 0xff}, {0xe8, 0x7a, 0x1e, 0xff}, {0x1f, 0xa8, 0x7c, 0xff},
		{0xc0, 0x5c, 0xe0, 0xff}, {0xe5, 0x48, 0x6b, 0xff}, {0x9a, 0x9a, 0x1c, 0xff},
	}
	grey      = color.NRGBA{0x88, 0x92, 0xa2, 0xff}
	paleGreen = color.NRGBA{0x2f, 0xb3, 0x5f, 0x50}
)

// A dot is the shape of a series' points, with the character that stands for it in the legend.
type dot struct {
	shape  draw.GlyphDrawer
	symbol string
}

// dots tell series apart once the palette has been used up.
var dots = []dot{{draw.CircleGlyph{}, "●"}, {draw.SquareGlyph{}, "□"}, {draw.CrossGlyph{}, "×"}, {draw.RingGlyph{}, "○"}}

// lineStyles are named as the legend's CSS classes are.
var lineStyles = map[string]draw.LineStyle{
	"solid":  {Width: 1.4},
	"dashed": {Width: 1.4, Dashes: []vg.Length{5, 3}},
	"dotted": {Width: 1.4, Dashes: []vg.Length{1.5, 2.5}},
	"band":   {Width: 9},
}

// The size is in points. The style sheet scales a chart to its column.
const (
	chartWidth  = 340
	chartHeight = 170
)

// A figure is a chart that has been drawn. The SVG's only text of a user's is
// on the x axis, and the canvas escapes it.
type figure struct {
	Title, XTitle string
	SVG           template.HTML
	Legend        []legendEntry

	plot *plot.Plot
}

type legendEntry struct {
	Name, Colour, Line, Symbol string
}

func drawFigures(charts []document.Chart) ([]figure, error) {
	var figures []figure
	for _, chart := range charts {
		if len(chart.Ticks) == 0 {
			continue
		}
		f := figure{Title: chart.Title, XTitle: chart.XTitle, plot: newAxes(chart)}
		if err := f.draw(chart); err != nil {
			return nil, err
		}
		figures = append(figures, f)
	}
	return figures, nil
}

func (f *figure) draw(chart document.Chart) error {
	top := f.plot.Y.Max
	for _, mark := range chart.Marks {
		f.addMark(mark)
	}
	for i, series := range chart.Series {
		f.addSeries(series, palette[i%len(palette)], dots[i/len(palette)%len(dots)], top)
	}
	// Adding to a plot widens its axes to hold everything.
	f.plot.Y.Min = 0
	f.plot.Y.Max = top

	canvas := vgsvg.New(chartWidth, chartHeight)
	f.plot.Draw(draw.New(canvas))
	var svg strings.Builder
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	// The canvas writes an XML prologue, which has no place inside HTML.
	_, element, _ := strings.Cut(svg.String(), "<svg")
	f.SVG = template.HTML("<svg" + element)
	return nil
}

// addSeries draws the points, a line through them, their intervals and their fit.
// An interval that goes past the top of the chart ends there in an arrowhead.
func (f *figure) addSeries(series document.Series, colour color.NRGBA, dot dot, top float64) {
	var cutOff plotter.XYs
	for _, point := range series.Points {
		if point.Hi == 0 {
			continue
		}
		interval := plotter.XYs{{X: point.X, Y: point.Lo}, {X: point.X, Y: min(point.Hi, top)}}
		f.plot.Add(&plotter.Line{XYs: interval, LineStyle: draw.LineStyle{Color: colour, Width: 1}})
		if point.Hi > top {
			cutOff = append(cutOff, interval[1])
		}
	}
	f.addLine(coordinates(series.Points), colour, legendEntry{Name: series.Name, Line: "solid", Symbol: dot.symbol})
	f.addDots(coordinates(series.Points), colour, dot.shape)
	if series.Fit != nil {
		f.addLine(coordinates(series.Fit), colour, legendEntry{Name: series.FitName, Line: "dashed"})
	}
	if cutOff != nil {
		f.addDots(cutOff, colour, draw.PyramidGlyph{})
		f.addToLegend(colour, legendEntry{Name: "interval is off the chart", Line: "none", Symbol: "▲"})
	}
}

func coordinates(points []document.Point) plotter.XYs {
	xys := make(plotter.XYs, len(points))
	for i, point := range points {
		xys[i] = plotter.XY{X: point.X, Y: point.Y}
	}
	return xys
}

func (f *figure) addMark(mark document.Mark) {
	if mark.X < f.plot.X.Min || mark.X > f.plot.X.Max {
		return
	}
	upright := plotter.XYs{{X: mark.X}, {X: mark.X, Y: f.plot.Y.Max}}
	if mark.Tone == document.Good {
		f.addLine(upright, paleGreen, legendEntry{Name: mark.Name, Line: "band"})
	} else {
		f.addLine(upright, grey, legendEntry{Name: mark.Name, Line: "dotted"})
	}
}

func (f *figure) addDots(points plotter.XYs, colour color.NRGBA, shape draw.GlyphDrawer) {
	f.plot.Add(&plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: colour, Radius: 2.8, Shape: shape}})
}

func (f *figure) addLine(points plotter.XYs, colour color.NRGBA, entry legendEntry) {
	style := lineStyles[entry.Line]
	style.Color = colour
	f.plot.Add(&plotter.Line{XYs: points, LineStyle: style})
	f.addToLegend(colour, entry)
}

func (f *figure) addToLegend(colour color.NRGBA, entry legendEntry) {
	entry.Colour = fmt.Sprintf("#%02x%02x%02x%02x", colour.R, colour.G, colour.B, colour.A)
	f.Legend = append(f.Legend, entry)
}
