package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab/runs"
)

const (
	// MostRecords is how many of a run's first records are worth giving to an HTML report.
	MostRecords = 1000
	// recordsPerFold of them are shown at a time.
	recordsPerFold = 100
	// longestRecord is in characters. A record may have megabytes.
	longestRecord = 500
)

// Records returns a table of some consecutive records. The position of the first counts from 1.
func Records(first int64, records []runs.Record) Block {
	indexes := make([]int, len(records))
	for i := range indexes {
		indexes[i] = i
	}
	table := document.NewTable(indexes)
	table.AddNumbers("Record", func(i int) string { return display.Count(first + int64(i)) })
	table.AddText(Column{Title: "Value"}, func(i int) string { return display.Shorten(records[i].Text(), longestRecord) })
	table.AddText(Column{Title: "Label"}, func(i int) string { return display.Shorten(records[i].Label, longestRecord) })
	table.AddNumbers("Cycle", func(i int) string { return strconv.FormatInt(records[i].Cycle, 10) })
	return table.Block()
}

// Span names some consecutive items of a list, which count from 1: "101 to 200 of 5,230".
func Span(first, last, total int64) string {
	return fmt.Sprintf("%s to %s of %s", display.Count(first), display.Count(last), display.Count(total))
}

// firstRecords shows a run's FirstRecords on a page, in folds of which the first is open.
func firstRecords(run runs.Run) []Block {
	if len(run.FirstRecords) == 0 {
		return nil
	}
	// The run may have gone on since it was read.
	total := max(run.Records, int64(len(run.FirstRecords)))
	blocks := []Block{{Heading: "Records"}}
	var shown int64
	for records := range slices.Chunk(run.FirstRecords, recordsPerFold) {
		first := shown + 1
		shown += int64(len(records))
		fold := &Fold{Title: Span(first, shown, total), Blocks: []Block{Records(first, records)}, Open: first == 1}
		blocks = append(blocks, Block{Fold: fold})
	}
	if shown < total {
		blocks = append(blocks, document.Note(fmt.Sprintf("The rest are in the dashboard, and `lab show %d --records` prints them all.", run.ID)))
	}
	return document.OnlyOnPages(blocks...)
}
