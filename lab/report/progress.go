package report

import (
	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/lab"
)

// longestProgressName leaves room for the figures on a terminal of 80 columns.
const longestProgressName = 32

// ProgressLine describes a run in progress, in one short line.
func ProgressLine(r lab.Result) string {
	line := display.Escape(display.Shorten(r.Name, longestProgressName)) + ": "
	if len(r.Sets) == 0 {
		return line + string(r.Status)
	}
	// Throughput sets take turns, so there the last set is not the one in progress.
	if r.Mode != lab.Throughput {
		line += display.Plural(r.Sets[len(r.Sets)-1].Threads, "thread") + ", "
	}
	line += display.Plural(r.Cycles(), "cycle")
	if forbidden := forbiddenCycles(r); forbidden > 0 {
		line += ", " + display.Count(forbidden) + " forbidden"
	}
	return line
}

func forbiddenCycles(r lab.Result) int64 {
	var cycles int64
	for _, set := range r.Sets {
		for _, outcome := range set.Outcomes {
			if outcome.Grade == lab.Forbidden {
				cycles += outcome.Count
			}
		}
	}
	return cycles
}
