package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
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
		Usage:     "print one run or a whole group, with its script and machine",
		ArgsUsage: "ID",
		Description: "Examples:\n" +
			"  lab show 12\n" +
			"  lab show 12 --format html > run.html\n" +
			"  lab show 12 --records\n" +
			"  lab show --group 12",
		Flags:  []cli.Flag{groupFlag("print all"), switchFlag("records", "print its records instead: cycle, value and label"), formatFlag()},
		Action: withLab(show),
	}
}

func show(c *cli.Context, l *contentionlab.Lab) error {
	if !c.IsSet("group") {
		if err := wantArgs(c, 1, 1); err != nil {
			return err
		}
	}
	format, err := formatOf(c)
	if err != nil {
		return err
	}
	ids, groups, err := targetsOf(c, l)
	if err != nil {
		return err
	}
	if len(groups) > 0 {
		return showGroup(c, l, groups[0], format)
	}
	return showRun(c, l, ids[0], format)
}

func showGroup(c *cli.Context, l *contentionlab.Lab, group string, format formats.Format) error {
	if c.Bool("records") {
		return errors.New("--records prints the records of one run, not of a group; `lab history --group ID` lists its runs")
	}
	list, err := l.Group(c.Context, group)
	if err != nil {
		return err
	}
	if len(list) == 1 {
		return showRun(c, l, list[0].ID, format)
	}
	// The runs usually share their script, so only the first carries it.
	list[0], err = l.Get(c.Context, list[0].ID)
	if err != nil {
		return err
	}
	for i := range list {
		if err := addOutput(c.Context, l, &list[i], format); err != nil {
			return err
		}
	}
	return formats.ShowGroup(c.App.Writer, format, list)
}

func showRun(c *cli.Context, l *contentionlab.Lab, id int64, format formats.Format) error {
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
