package main

import (
	"fmt"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/urfave/cli/v2"
)

// defaultHistoryLimit is about a screenful of runs.
const defaultHistoryLimit = 20

func historyCommand() *cli.Command {
	return &cli.Command{
		Name:  "history",
		Usage: "list stored runs, newest first",
		Description: "Examples:\n" +
			"  lab history --status failed\n" +
			"  lab history --name lost_update --limit 0 --format csv",
		Flags: append(filterFlags(),
			parsedFlag("limit", fmt.Sprintf("list at most `N`, or all for 0 (default: %d)", defaultHistoryLimit), parseWhole),
			formatFlag()),
		Action: withLab(history),
	}
}

func history(c *cli.Context, l *contentionlab.Lab) error {
	if err := wantArgs(c, 0, 0); err != nil {
		return err
	}
	format, err := formatOf(c)
	if err != nil {
		return err
	}
	filter := filterOf(c)
	filter.Limit = int(flagValueOr[int64](c, "limit", defaultHistoryLimit))
	// The formats for people show one row for each run, so its outcomes need not be read.
	filter.Brief = format == formats.Table || format == formats.Markdown || format == formats.HTML
	found, err := l.List(c.Context, filter)
	if err != nil {
		return err
	}
	return formats.History(c.App.Writer, format, found)
}
