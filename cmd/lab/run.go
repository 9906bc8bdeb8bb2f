package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/contentionlab/contentionlab"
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
			"  lab examples choose_a_lock | lab run - --sweep reads=0,50,90,99\n" +
			"  id=$(lab run --detach long.lua --set step=3)",
		Flags: append(allRequestFlags(),
			switchFlag("detach", "print each run's id once it is stored, and leave it to the daemon"),
			formatFlag()),
		Action: withSubmission(runScripts),
	}
}

func runScripts(c *cli.Context, l *contentionlab.Lab) error {
	requests, err := requestsOf(c)
	if err != nil {
		return err
	}
	if c.Bool("detach") {
		return detach(c, l, requests)
	}
	return foreground(c, l, requests)
}

// foreground carries out requests, prints their runs in the chosen format, and returns their exit.
func foreground(c *cli.Context, l *contentionlab.Lab, requests []runs.Request) error {
	format, err := formatOf(c)
	if err != nil {
		return err
	}
	printer := newRunPrinter(c.App.Writer, c.App.ErrWriter, format)
	// A run that Ctrl-C has ended is still printed.
	printer.addOutput = func(run *runs.Run) error { return addOutput(context.WithoutCancel(c.Context), l, run, format) }
	ended, errRun := l.Run(c.Context, printer.events(), requests...)
	errPrint := printer.finish()
	printLoadLog(c, errRun)
	if err := cmp.Or(errRun, errPrint); err != nil {
		return err
	}
	return exitOf(ended)
}

// detach queues requests for the daemon, and prints the ids of their runs.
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
		printLoadLog(c, err)
		return err
	}
	// The daemon comes first: writing to a closed standard output kills this
	// process, which would leave the runs with nothing to serve them.
	errDaemon := ensureDaemon(c.Context, l.Store())
	errPrint := printQueued(c.App.Writer, format, queued)
	return errors.Join(errPrint, errDaemon)
}

func printQueued(out io.Writer, format formats.Format, queued []runs.Run) error {
	for _, run := range queued {
		var err error
		if format == formats.JSON {
			run.Script = "" // `lab show` has it
			err = formats.Runs(out, format, run)
		} else {
			_, err = fmt.Fprintln(out, run.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// printLoadLog shows what a script printed before it failed to load, if err is such a failure.
func printLoadLog(c *cli.Context, err error) {
	if script, ok := errors.AsType[*contentionlab.ScriptError](err); ok {
		printLines(c.App.ErrWriter, script.Log...)
	}
}
