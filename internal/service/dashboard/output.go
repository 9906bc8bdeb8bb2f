package dashboard

// This file shows a run's records and log, a window of each at a time.
//
// A window's first item is fixed when the page opens, and each refresh asks for the same one.
// So new items are added at the end until the window is full, and nothing slides under the reader.

import (
	"cmp"
	"context"
	"net/url"
	"strconv"

	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
)

const (
	recordsPerPage = 100
	linesPerPage   = 200
)

// outputWindows has the position of each window's first item, from 1.
type outputWindows struct{ records, log int64 }

// fillIn chooses the windows that the request has left open. Those of a run in progress
// have its newest items, and room for more. After that, records start at the first, and a log ends at its last line.
func (o *outputWindows) fillIn(run runs.Run) {
	lines := int64(len(run.Log))
	firstRecord := int64(1)
	firstLine := lines - linesPerPage + 1
	if !run.Status.Done() {
		firstRecord = run.Records - recordsPerPage/4 + 1
		firstLine = lines - linesPerPage/4 + 1
	}
	o.records = windowStart(o.records, firstRecord, run.Records)
	o.log = windowStart(o.log, firstLine, lines)
}

// windowStart returns the position that was asked for, or else the usual one, within a list of the given length.
func windowStart(asked, usual, total int64) int64 {
	return max(min(cmp.Or(asked, usual), total), 1)
}

func (o outputWindows) address(id int64) string {
	query := url.Values{"records": {strconv.FormatInt(o.records, 10)}, "log": {strconv.FormatInt(o.log, 10)}}
	return address(runPath(id), query)
}

// recordBlocks is nil for a run that has none.
func (o outputWindows) recordBlocks(ctx context.Context, s *store.Store, run runs.Run) ([]report.Block, error) {
	if run.Records == 0 {
		return nil, nil
	}
	// The run may have stored more since it was read, and the window must agree with its total.
	records, err := s.RecordRange(ctx, run.ID, o.records-1, min(recordsPerPage, run.Records-o.records+1))
	if len(records) == 0 {
		return nil, err
	}
	shown := window{first: o.records, count: int64(len(records)), size: recordsPerPage, total: run.Records}
	addressOf := func(first int64) string { return outputWindows{first, o.log}.address(run.ID) + "#records" }
	heading := report.Block{Heading: "Records", Anchor: "records"}
	return append([]report.Block{heading}, shown.withPager("Records", addressOf, report.Records(o.records, records))...), nil
}

// logBlocks is nil for a run that has printed nothing, and for a Go test whose output fits beside its finding.
func (o outputWindows) logBlocks(run runs.Run) []report.Block {
	if len(run.Log) == 0 || run.Kind == runs.Test && len(run.Log) <= linesPerPage {
		return nil
	}
	lines := run.Log[o.log-1:]
	lines = lines[:min(len(lines), linesPerPage)]
	shown := window{first: o.log, count: int64(len(lines)), size: linesPerPage, total: int64(len(run.Log))}
	addressOf := func(first int64) string { return outputWindows{o.records, first}.address(run.ID) + "#log" }
	listing := report.Block{Listing: &report.Listing{File: "log", Lines: document.NumberLines(int(o.log), lines)}}
	return append([]report.Block{{Heading: "Log", Anchor: "log"}}, shown.withPager("Lines", addressOf, listing)...)
}
