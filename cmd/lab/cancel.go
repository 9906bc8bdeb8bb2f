package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/urfave/cli/v2"
)

func cancelCommand() *cli.Command {
	return &cli.Command{
		Name:        "cancel",
		Usage:       "stop runs, and keep their results so far",
		ArgsUsage:   "ID...",
		Description: "A run that has ended is left as it is.\n\nExamples:\n  lab cancel 12\n  lab cancel --group 12",
		Flags:       []cli.Flag{groupFlag("stop all")},
		Action:      withLab(cancelRuns),
	}
}

func cancelRuns(c *cli.Context, l *contentionlab.Lab) error {
	if !c.IsSet("group") {
		if err := wantArgs(c, 1, anyNumber); err != nil {
			return err
		}
	}
	ids, groups, err := targetsOf(c, l)
	if err != nil {
		return err
	}
	for _, group := range groups {
		if err := cancelGroup(c, l, group); err != nil {
			return err
		}
	}
	// The newest goes first, so that stopping one run does not start the next.
	slices.Sort(ids)
	for _, id := range slices.Backward(ids) {
		if err := cancelRun(c, l, id); err != nil {
			return err
		}
	}
	return nil
}

func cancelRun(c *cli.Context, l *contentionlab.Lab, id int64) error {
	ctx, stop := context.WithTimeout(c.Context, stopPatience)
	defer stop()
	run, err := l.Cancel(ctx, id)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("run %d has not stopped; the process that supervises it may be suspended: %w", id, err)
	case err != nil:
		return err
	case c.Bool("json"):
		run.Script = "" // `lab show` has it
		return formats.Runs(c.App.Writer, formats.JSON, run)
	case run.Status != lab.Cancelled:
		return printResult(c, run, "run %d (%s) had already ended: %s", run.ID, run.Title(), run.Status)
	}
	return printResult(c, run, "run %d (%s) is cancelled", run.ID, run.Title())
}

func cancelGroup(c *cli.Context, l *contentionlab.Lab, group string) error {
	ctx, stop := context.WithTimeout(c.Context, stopPatience)
	defer stop()
	ended, err := l.CancelGroup(ctx, group)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("the group has not stopped; the process that supervises it may be suspended: %w", err)
	case err != nil:
		return err
	case c.Bool("json"):
		return formats.Runs(c.App.Writer, formats.JSON, ended...)
	}
	cancelled := 0
	for _, run := range ended {
		if run.Status == lab.Cancelled {
			cancelled++
		}
	}
	return printResult(c, ended, "group %d-%d has ended: %s cancelled, and %d had already ended",
		ended[0].ID, ended[len(ended)-1].ID, countRuns(cancelled), len(ended)-cancelled)
}
