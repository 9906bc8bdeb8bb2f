package main

import (
	"cmp"
	"context"
	"time"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/condition"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
	"github.com/urfave/cli/v2"
)

func pollCommand() *cli.Command {
	return &cli.Command{
		Name:  "poll",
		Usage: "wait until a run, or one of its records, meets a condition",
		Description: "A condition may name count, cycles, records, runs, status, done, state.NAME, outcomes[\"KEY\"],\n" +
			"forbidden and interesting; --find also has value, label and cycle.\n" +
			"It exits 0 if the condition is met, 1 at the timeout, and 3 if it can no longer be met.\n\n" +
			"Examples:\n" +
			"  lab poll --run 12 --until \"count >= 1000000\" --timeout 5s\n" +
			"  lab poll --find \"value % 4 == 0\"",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "until", Usage: "wait for the run to meet this `CONDITION`"},
			&cli.StringFlag{Name: "find", Usage: "print the value of the first record that meets this `CONDITION`"},
			&cli.StringFlag{Name: "fail-if", Usage: "exit 3 as soon as this `CONDITION` holds"},
			parsedFlag("run", "watch the run with this `ID` (default: whichever is newest)", parseID),
			&cli.StringFlag{Name: "name", Usage: "watch the newest run with this `NAME`"},
			switchFlag("new", "never count a run that ended before the poll began"),
			parsedFlag("timeout", "give up after this `TIME`; 0 checks once (default: 10s)", parseWait),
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
	ctx, timeout := c.Context, getOr(c, "timeout", 10*time.Second)
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	a, err := l.Poll(ctx, condition.Query{
		Run: get[int64](c, "run"), Name: c.String("name"), New: c.Bool("new"),
		Until: c.String("until"), Find: c.String("find"), FailIf: c.String("fail-if"),
		For: get[time.Duration](c, "for"), Every: get[time.Duration](c, "every"), Once: timeout == 0,
	})
	if err != nil {
		return err
	}
	if c.Bool("json") || c.String("find") == "" {
		err = answer(c, a, "%v", a)
	} else { // standard output is for the value alone
		if a.Record != nil {
			err = answer(c, a, "%s", bare(*a.Record))
		}
		say(c.App.ErrWriter, report.Escape(a.String()))
	}
	if a.Verdict == condition.TimedOut && a.Status == lab.Queued && stranded(c.Context, l.Store()) {
		say(c.App.ErrWriter, "no daemon serves the queue; `lab daemon` starts one")
	}
	return cmp.Or(err, error(map[condition.Verdict]exit{condition.TimedOut: exitFailed, condition.Never: exitNever}[a.Verdict]))
}

// stranded reports whether nothing takes runs from the queue. It is for a hint, so it does not wait for the store.
func stranded(ctx context.Context, s *store.Store) bool {
	ctx, cancel := context.WithTimeout(ctx, 0)
	defer cancel()
	_, serving, errDaemon := s.Daemon()
	current, errRun := s.Mark(ctx, runs.Filter{Status: lab.Running})
	return !serving && current.ID == 0 && errDaemon == nil && errRun == nil
}
