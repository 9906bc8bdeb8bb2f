package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/urfave/cli/v2"
)

func showCommand() *cli.Command {
	return &cli.Command{
		Name:      "show",
		Usage:     "print one run, with its script, machine and log",
		ArgsUsage: "ID",
		Description: "Examples:\n" +
			"  lab show 12\n" +
			"  lab show 12 --format html > run.html\n" +
			"  lab show 12 --records",
		Flags:  []cli.Flag{switchFlag("records", "print its records instead: cycle, value and label"), formatFlag()},
		Action: withLab(show),
	}
}

func show(c *cli.Context, l *contentionlab.Lab) error {
	if err := wantArgs(c, 1, 1); err != nil {
		return err
	}
	id, err := parseID(c.Args().First())
	if err != nil {
		return err
	}
	format, err := formatOf(c)
	if err != nil {
		return err
	}
	run, err := l.Get(c.Context, id)
	if err != nil {
		return err
	}
	if c.Bool("records") {
		return showRecords(c, l, run, format)
	}
	if err := addOutput(c.Context, l, &run, format); err != nil {
		return err
	}
	return formats.Show(c.App.Writer, format, run)
}

// addOutput gives a run its log and, for an HTML report, its first records.
func addOutput(ctx context.Context, l *contentionlab.Lab, run *runs.Run, format formats.Format) (err error) {
	run.Log, err = l.Log(ctx, run.ID)
	if err != nil || format != formats.HTML || run.Records == 0 {
		return err
	}
	run.FirstRecords, err = l.Store().RecordRange(ctx, run.ID, 0, report.MostRecords)
	return err
}

// showRecords reads the records a page at a time, since a run may have millions.
// It stops once it has as many as the run had at first, so it ends even if the run goes on.
func showRecords(c *cli.Context, l *contentionlab.Lab, run runs.Run, format formats.Format) error {
	if format != formats.Table && format != formats.JSON {
		return fmt.Errorf("--records prints plain lines or JSON, not %s", format)
	}
	for shown := int64(0); shown < run.Records && c.Err() == nil; {
		page, err := l.Store().Records(c.Context, run.ID, shown)
		if err != nil || len(page) == 0 {
			return err
		}
		if err := printRecords(c.App.Writer, format, page); err != nil {
			return err
		}
		shown += int64(len(page))
	}
	return c.Err()
}

func printRecords(w io.Writer, format formats.Format, records []runs.Record) error {
	out := bufio.NewWriter(w) // it keeps the error of a failed write for Flush
	encoder := json.NewEncoder(out)
	for _, record := range records {
		if format != formats.JSON {
			fmt.Fprintf(out, "%d\t%s\t%s\n", record.Cycle, report.Escape(record.Text()), report.Escape(record.Label))
		} else if err := encoder.Encode(record); err != nil {
			return err
		}
	}
	return out.Flush()
}
