package document

import (
	"fmt"
	"math"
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
			eighths := int(math.Round(rate / topRate * float64(topLength) * 8))
			bar := strings.Repeat("█", eighths/8) + partialBlocks[eighths%8]
			fmt.Fprintf(&out, "%8s │%s %s/s\n", display.Count(set.Threads), bar, display.Rate(rate))
		}
	}
	return out.String()
}
