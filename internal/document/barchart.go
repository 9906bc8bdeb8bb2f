package document

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab/results"
)

const (
	longestBar = 48 // With its labels, it leaves a margin on a terminal of 80 columns.
	labelWidth = 20 // This holds the thread count before a bar and the rate after it.
)

// partialBlocks are the characters that fill 0 to 7 eighths of a column.
var partialBlocks = []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}

// BarChart is the text form of a plot: a bar for the rate of each set, all on
// one scale, within any limit on the width. It draws only throughput results
// that have several sets, and returns "" if there is none.
func BarChart(plotted []results.Result, width int) string {
	var topRate float64
	for _, result := range plotted {
		for _, set := range result.Sets {
			topRate = max(topRate, estimate.RateOf(set).PerSecond)
		}
	}
	if topRate == 0 {
		return ""
	}
	topLength := longestBar
	if width > labelWidth {
		topLength = min(longestBar, width-labelWidth)
	}

	var out strings.Builder
	for _, result := range plotted {
		if result.Mode != results.Throughput || len(result.Sets) < 2 {
			continue
		}
		if len(plotted) > 1 {
			fmt.Fprintf(&out, " %s\n", display.Escape(result.Name))
		}
		for _, set := range estimate.ByThreads(result.Sets) {
			rate := estimate.RateOf(set).PerSecond
			fmt.Fprintf(&out, "%8s │%s %s/s\n", display.Count(set.Threads), bar(rate/topRate, topLength), display.Rate(rate))
		}
	}
	return out.String()
}

// bar draws a share, from 0 to 1, of a length in columns.
func bar(share float64, length int) string {
	eighths := int(math.Round(share * float64(length) * 8))
	return strings.Repeat("█", eighths/8) + partialBlocks[eighths%8]
}

// ChartsAsText draws those charts that ask for it: a group of bars for each tick, with a bar for each series.
func (p Printer) ChartsAsText(charts []Chart) string {
	var out strings.Builder
	for _, chart := range charts {
		if chart.AsText {
			out.WriteString(p.wrap(display.Escape(chart.Title), p.Width) + "\n")
			out.WriteString(p.table(p.bars(chart)))
		}
	}
	return out.String()
}

// bars returns a table with no header, which has a row for each point of a chart.
func (p Printer) bars(chart Chart) *Table {
	table := &Table{Columns: []Column{{}, {}, {Numeric: true}}}
	var values []float64
	for _, tick := range chart.Ticks {
		label := chart.XTitle + "=" + tick.Label
		for _, series := range chart.Series {
			for _, point := range series.Points {
				if point.X == tick.X {
					table.Rows = append(table.Rows, []Cell{{Text: label}, {Text: series.Name}, {Text: chart.Format(point.Y)}})
					values = append(values, point.Y)
					label = ""
				}
			}
		}
	}
	const shortestBar = 8
	room := cmp.Or(p.Width, usualWidth) - tableWidth(p.columnWidths(table)) - len(gutter) - 1
	length := min(max(room, shortestBar), longestBar)
	top := slices.Max(append(values, math.SmallestNonzeroFloat64))
	table.Columns = append(table.Columns, Column{})
	for i, value := range values {
		table.Rows[i] = append(table.Rows[i], Cell{Text: bar(value/top, length)})
	}
	return table
}
