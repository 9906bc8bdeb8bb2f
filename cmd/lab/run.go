package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/urfave/cli/v2"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "run scripts, store their results and print them",
		ArgsUsage: "SCRIPT...",
		Description: "Each workload of each script is one run. A SCRIPT of - is standard input.\n\n" +
			"Examples:\n" +
			"  lab run race.lua --threads 1,2,4 --duration 2s\n" +
			"  id=$(lab run --detach long.lua --set step=3)",
		Flags: append(requestFlags(), switchFlag("detach", "print each run's id once it is stored, and leave it to the daemon"), formatFlag()),
		Action: withLab(func(c *cli.Context, l *contentionlab.Lab) error {
			requests, err := requestsOf(c)
			if err != nil {
				return err
			}
			if c.Bool("detach") {
				return detach(c, l, requests)
			}
			return foreground(c, l, requests)
		}),
	}
}

// foreground carries out requests, prints their runs in the chosen format, and returns their exit.
func foreground(c *cli.Context, l *contentionlab.Lab, requests []runs.Request) error {
	format, err := formatOf(c)
	if err != nil {
		return err
	}
	f := &follower{c: c, format: format, progress: progress{w: c.App.ErrWriter}}
	events := daemon.Events{Waiting: f.waiting, Started: f.started, Updated: f.updated, Ended: f.ended}
	ended, err := l.Run(c.Context, events, requests...)
	f.flush()
	return cmp.Or(withLog(c, err), f.err, error(exitOf(ended)))
}

// withLog shows what a script printed before it failed to load.
func withLog(c *cli.Context, err error) error {
	if script, ok := errors.AsType[*contentionlab.ScriptError](err); ok {
		say(c.App.ErrWriter, script.Log...)
	}
	return err
}

// A follower prints runs as soon as the format allows: each in JSON, a script's
// together in a table, and all at the end where the output is one document.
type follower struct {
	c        *cli.Context
	format   formats.Format
	progress progress
	unshown  []runs.Run
	printed  bool
	err      error
}

func (f *follower) waiting(id, ahead int64) {
	say(f.c.App.ErrWriter, fmt.Sprintf("run %d waits for run %d: a store measures one at a time (`lab cancel %[2]d` stops that one)", id, ahead))
}

func (f *follower) started(run runs.Run) {
	if f.format == formats.Table && run.Index == 0 {
		f.flush()
	}
}

func (f *follower) updated(_ int64, u runs.Update) {
	if len(u.Log) > 0 {
		f.progress.erase()
		say(f.c.App.ErrWriter, u.Log...)
	}
	if u.Result != nil && !u.Final() {
		f.progress.show(*u.Result)
	}
}

func (f *follower) ended(run runs.Run) {
	f.progress.erase()
	run.Script = "" // lab show has it
	f.unshown = append(f.unshown, run)
	if f.format == formats.JSON {
		f.flush()
	}
}

func (f *follower) flush() {
	f.progress.erase()
	if len(f.unshown) == 0 {
		return
	}
	if f.printed && f.format == formats.Table {
		fmt.Fprintln(f.c.App.Writer)
	}
	f.err = cmp.Or(f.err, formats.Runs(f.c.App.Writer, f.format, f.unshown...))
	f.unshown, f.printed = nil, true
}

func detach(c *cli.Context, l *contentionlab.Lab, requests []runs.Request) error {
	format, err := formatOf(c)
	if err != nil {
		return err
	}
	if format != formats.Table && format != formats.JSON {
		return fmt.Errorf("--detach prints only ids; once a run has ended, use `lab show ID --format %s`", format)
	}
	queued, err := l.Submit(c.Context, requests...)
	if err != nil {
		return withLog(c, err)
	}
	// The daemon comes first, so that a closed standard output cannot strand the runs.
	unserved := ensureDaemon(c.Context, l.Store())
	var ids strings.Builder
	for i := range queued {
		queued[i].Script = ""
		fmt.Fprintln(&ids, queued[i].ID)
	}
	if format == formats.JSON {
		return errors.Join(formats.Runs(c.App.Writer, format, queued...), unserved)
	}
	_, err = fmt.Fprint(c.App.Writer, &ids)
	return errors.Join(err, unserved)
}
