package main

import (
	"github.com/contentionlab/contentionlab"
	"github.com/urfave/cli/v2"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name:      "export",
		Usage:     "print whole runs as JSON lines, for lab import",
		ArgsUsage: "[ID...]",
		Description: "With no ids or flags, it prints every run that has ended, oldest first.\n\n" +
			"Examples:\n" +
			"  lab export > runs.jsonl\n" +
			"  lab export --group 12 > sweep.jsonl\n" +
			"  lab export 12 13 | lab import - --db other.db",
		Flags:  filterFlags(),
		Action: withLab(exportRuns),
	}
}

func exportRuns(c *cli.Context, l *contentionlab.Lab) error {
	ids, err := selectFinished(c, l)
	if err != nil {
		return err
	}
	if len(ids) == 0 {
		printLines(c.App.ErrWriter, l.Store().Path()+" holds no such run that has ended")
	}
	return l.Store().Export(c.Context, c.App.Writer, ids)
}
