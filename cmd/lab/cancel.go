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
		Description: "A run that has ended is left as it is.\n\nExample:\n  lab cancel 12",
		Action:      withLab(cancelRuns),
	}
}

func cancelRuns(c *cli.Context, l *contentionlab.Lab) error {
	ids, errIDs := idsOf(c)
	if err := errors.Join(errIDs, wantArgs(c, 1, anyNumber)); err != nil {
		return err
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
		return printResult(c, run, "run %d (%s) had already ended: %s", run.ID, run.Name, run.Status)
	}
	return printResult(c, run, "run %d (%s) is cancelled", run.ID, run.Name)
}
