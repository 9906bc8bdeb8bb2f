package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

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
	id, errID := parseID(c.Args().First())
	format, errFormat := formatOf(c)
	if err := errors.Join(errID, errFormat); err != nil {
		return err
	}
	run, err := l.Get(c.Context, id)
	if err != nil {
		return err
	}
	if c.Bool("records") {
		return showRecords(c, l, run, format)
	}
	if run.Log, err = l.Log(c.Context, id); err != nil {
		return err
	}
	return formats.Show(c.App.Writer, format, run)
}

func showRecords(c *cli.Context, l *contentionlab.Lab, run runs.Run, format formats.Format) error {
	if format != formats.Table && format != formats.JSON {
		return fmt.Errorf("--records prints plain lines or JSON, not %s", format)
	}
	out := bufio.NewWriter(c.App.Writer)
	lines := json.NewEncoder(out)
	for shown := int64(0); shown < run.Records && c.Err() == nil; {
		records, err := l.Store().Records(c.Context, run.ID, shown)
		if len(records) == 0 {
			return errors.Join(err, out.Flush())
		}
		for _, r := range records {
			if format == formats.JSON {
				_ = lines.Encode(r) // Flush reports a failed write
			} else {
				fmt.Fprintf(out, "%d\t%s\t%s\n", r.Cycle, report.Escape(bare(r)), report.Escape(r.Label))
			}
		}
		shown += int64(len(records))
	}
	return errors.Join(out.Flush(), c.Err())
}

// bare returns a record's value with no quotes or separators.
func bare(r runs.Record) string {
	if f, ok := r.Value.(float64); ok {
		return strconv.FormatFloat(f, 'g', 14, 64) // as Lua prints it
	}
	return fmt.Sprint(r.Value)
}
