package main

import (
	"context"
	"time"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/condition"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/store"
	"github.com/urfave/cli/v2"
)

const defaultPollTimeout = 10 * time.Second

func pollCommand() *cli.Command {
	return &cli.Command{
		Name:  "poll",
		Usage: "wait until a run, or one of its records, meets a condition",
		Description: "A condition may name count, cycles, records, runs, status, done, state.NAME, outcomes[\"KEY\"],\n" +
			"forbidden and interesting; --find also has value, label and cycle.\n" +
			"Without --run or --group, it watches all the runs of the latest command: each must meet --until, and any may meet --fail-if.\n" +
			"It exits 0 if the condition is met, 1 at the timeout, and 3 if it can no longer be met.\n\n" +
			"Examples:\n" +
			"  lab poll --run 12 --until \"count >= 1000000\" --timeout 5s\n" +
			"  lab poll --find \"value % 4 == 0\"",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "until", Usage: "wait for every watched run to meet this `CONDITION`"},
			&cli.StringFlag{Name: "find", Usage: "print the value of the first record that meets this `CONDITION`"},
			&cli.StringFlag{Name: "fail-if", Usage: "exit 3 as soon as a watched run meets this `CONDITION`"},
			parsedFlag("run", "watch only the run with this `ID`", parseID),
			groupFlag("watch"),
			&cli.StringFlag{Name: "name", Usage: "watch only the newest runs with this `NAME`"},
			switchFlag("new", "never count runs that had all ended before the poll began"),
			parsedFlag("timeout", "give up after this `TIME`; 0 checks once (default: "+defaultPollTimeout.String()+")", parseWait),
			parsedFlag("for", "the condition must hold for this `TIME`", parseWait),
			parsedFlag("every", "between notifications, check once in this `TIME` (default: "+condition.DefaultEvery.String()+")", parseDuration),
		},
		Action: withLab(pollRuns),
	}
}

func pollRuns(c *cli.Context, l *contentionlab.Lab) error {
	if err := wantArgs(c, 0, 0); err != nil {
		return err
	}
	ctx := c.Context
	timeout := flagValueOr(c, "timeout", defaultPollTimeout)
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	group, err := groupOf(c, l)
	if err != nil {
		return err
	}
	result, err := l.Poll(ctx, condition.Query{
		Run:    flagValue[int64](c, "run"),
		Group:  group,
		Name:   c.String("name"),
		New:    c.Bool("new"),
		Until:  c.String("until"),
		Find:   c.String("find"),
		FailIf: c.String("fail-if"),
		For:    flagValue[time.Duration](c, "for"),
		Every:  flagValue[time.Duration](c, "every"),
		Once:   timeout == 0,
	})
	if err != nil {
		return err
	}
	if err := printPollAnswer(c, result); err != nil {
		return err
	}
	switch result.Verdict {
	case condition.Met:
		return nil
	case condition.Never:
		return exitNever
	case condition.TimedOut:
		if result.Status == lab.Queued && isUnserved(c.Context, l.Store()) {
			printLines(c.App.ErrWriter, "no daemon serves the queue; `lab daemon` starts one")
		}
		return exitFailed
	}
	panic("unknown verdict " + result.Verdict)
}

func printPollAnswer(c *cli.Context, result condition.Answer) error {
	if c.Bool("json") || c.String("find") == "" {
		return printResult(c, result, "%v", result)
	}
	// Standard output is for the record's value alone, so that a shell can capture it.
	printLines(c.App.ErrWriter, report.Escape(result.String()))
	if result.Record == nil {
		return nil
	}
	return printResult(c, result, "%s", result.Record.Text())
}

// isUnserved reports whether nothing takes runs from the queue. It is for a hint, so it does not wait for a busy store.
func isUnserved(ctx context.Context, s *store.Store) bool {
	ctx, cancel := context.WithTimeout(ctx, 0)
	defer cancel()
	status, err := readDaemonStatus(ctx, s)
	return err == nil && !status.Serving && status.Run == 0
}
