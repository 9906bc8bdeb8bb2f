package report

// This file draws a grid. The swept parameter that has the most values is on the
// x axis, or else the number of threads. Each workload is a line, and each setting
// of the other parameters and of the threads gets a chart of its own.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab"
)

const (
	mostLines   = 6  // in one chart; a page has as many colours
	mostCharts  = 24 // of one measure
	mostBars    = 24 // in a chart that is also drawn as text
	longestTick = 12
)

// A measure is what a chart shows of each set.
type measure struct {
	title   string
	format  func(float64) string
	pointOf func(cell gridCell) document.Point // without its X
}

// speed is the measure that the grid's table shows.
func (g *grid) speed() measure {
	if g.showsRates {
		return measure{"Calls a second", display.Rate, func(cell gridCell) document.Point {
			rate := estimate.RateOf(*cell.set)
			return document.Point{Y: rate.PerSecond, Lo: rate.Lo, Hi: rate.Hi}
		}}
	}
	return measure{"Cost of a cycle", display.Duration, func(cell gridCell) document.Point {
		rate := estimate.RateOf(*cell.set)
		point := document.Point{Y: cell.set.NsPerCycle}
		if rate.Lo > 0 { // the highest rate is the lowest cost
			point.Lo = estimate.CycleNs(cell.run.Mode, *cell.set, rate.Hi)
			point.Hi = estimate.CycleNs(cell.run.Mode, *cell.set, rate.Lo)
		}
		return point
	}}
}

// A dimension is a parameter, or the number of threads.
type dimension struct {
	name    string
	values  numbering
	valueOf func(row gridRow) string
	spell   func(value string) string // in a title or a legend
}

// dimensions returns those that have several values, with the one for the x axis first.
func (g *grid) dimensions() []dimension {
	var list []dimension
	for i, name := range g.parameters {
		d := dimension{
			name:    name,
			valueOf: func(row gridRow) string { return row.values[i] },
			spell:   func(value string) string { return shortLabel(name) + "=" + shortLabel(value) },
		}
		for _, row := range g.rows {
			d.values.number(d.valueOf(row))
		}
		list = append(list, d)
	}
	if len(list) > 0 {
		longest := slices.MaxFunc(list, func(a, b dimension) int { return len(a.values.keys) - len(b.values.keys) })
		list = slices.DeleteFunc(list, func(d dimension) bool { return d.name == longest.name })
		list = slices.Insert(list, 0, longest)
	}
	list = append(list, g.threadDimension())
	return slices.DeleteFunc(list, func(d dimension) bool { return len(d.values.keys) < 2 })
}

func (g *grid) threadDimension() dimension {
	d := dimension{
		name:    "threads",
		valueOf: func(row gridRow) string { return strconv.Itoa(row.threads) },
		spell:   func(value string) string { return "threads=" + value },
	}
	for _, row := range slices.SortedFunc(slices.Values(g.rows), func(a, b gridRow) int { return a.threads - b.threads }) {
		if row.threads > 0 {
			d.values.number(d.valueOf(row))
		}
	}
	return d
}

// charts returns the charts of a measure, all on one scale. Only the runs that shows accepts have points.
func (g *grid) charts(m measure, shows func(lab.Status) bool) []Block {
	dimensions := g.dimensions()
	if len(dimensions) == 0 {
		return nil
	}
	axis := dimensions[0]
	panels := g.panels(axis, dimensions[1:], m, shows)

	var ticks []document.Tick
	for i, value := range axis.values.keys {
		ticks = append(ticks, document.Tick{X: float64(i), Label: display.Shorten(value, longestTick)})
	}
	var charts []document.Chart
	top := highestPoint(panels)
	for _, panel := range panels {
		title := m.title
		if panel.setting != "" {
			title += ", with " + panel.setting
		}
		// Fifteen lines become three charts of five, and not two of six and one of three.
		parts := (len(panel.series) + mostLines - 1) / mostLines
		for series := range slices.Chunk(panel.series, (len(panel.series)+parts-1)/parts) {
			charts = append(charts, document.Chart{Title: title, XTitle: axis.name, Ticks: ticks, Format: m.format, Series: series, Top: top})
		}
	}
	if len(charts) == 0 || top == 0 {
		return nil
	}
	if len(charts) > mostCharts {
		omitted := fmt.Sprintf("Only the first %d of %s charts are drawn.", mostCharts, display.Count(len(charts)))
		charts[mostCharts-1].Title += " (" + omitted + ")"
		charts = charts[:mostCharts]
	}
	return []Block{{Charts: charts}}
}

// A panel is the lines for one setting of the dimensions that are not on the x axis.
type panel struct {
	setting string
	series  []document.Series
	numbers numbering // of the series, by name
}

func (g *grid) panels(axis dimension, others []dimension, m measure, shows func(lab.Status) bool) []*panel {
	var panels []*panel
	var settings numbering
	for _, line := range g.lines() {
		if line.set == nil || line.set.Cycles == 0 || !shows(line.run.Status) {
			continue
		}
		var words []string
		for _, d := range others {
			words = append(words, d.spell(d.valueOf(*line.row)))
		}
		setting := strings.Join(words, ", ")
		name := g.workloads[line.workload]
		if len(g.workloads) == 1 { // then the settings are what there is to compare
			name = cmp.Or(setting, name)
			setting = ""
		}
		number := settings.number(setting)
		if number == len(panels) {
			panels = append(panels, &panel{setting: setting})
		}
		point := m.pointOf(line.gridCell)
		point.X = float64(axis.values.number(axis.valueOf(*line.row)))
		panels[number].add(name, point)
	}
	return panels
}

func (p *panel) add(name string, point document.Point) {
	number := p.numbers.number(name)
	if number == len(p.series) {
		p.series = append(p.series, document.Series{Name: name})
	}
	p.series[number].Points = append(p.series[number].Points, point)
}

func highestPoint(panels []*panel) float64 {
	var top float64
	for _, panel := range panels {
		for _, series := range panel.series {
			for _, point := range series.Points {
				top = max(top, point.Y)
			}
		}
	}
	return top
}
