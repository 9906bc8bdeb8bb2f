package main

import (
	"fmt"
	"strings"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/urfave/cli/v2"
)

// defaultHistoryLimit is about a screenful of runs.
const defaultHistoryLimit = 20

func historyCommand() *cli.Command {
	return &cli.Command{
		Name:  "history",
		Usage: "list stored runs, newest first",
		Description: "In a table, the runs that one command submitted are one row, and --group lists them.\n\n" +
			"Examples:\n" +
			"  lab history --status failed\n" +
			"  lab history --group 12\n" +
			"  lab history --name lost_update --limit 0 --format csv",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "name", Usage: "only runs with this `TEXT` in their name, script or package, in any letter case"},
			statusFlag(),
			groupFlag("list"),
			parsedFlag("limit", fmt.Sprintf("list at most `N`, or all for 0 (default: %d, or all of a group)", defaultHistoryLimit), parseWhole),
			formatFlag(),
		},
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
	filter, err := historyFilter(c, l)
	if err != nil {
		return err
	}
	if format == formats.Table || format == formats.Markdown || format == formats.HTML {
		entries, err := l.Store().History(c.Context, filter)
		if err != nil {
			return err
		}
		return formats.Document(c.App.Writer, format, report.Entries(entries))
	}
	// A program gets every run on its own, and can tell the groups by their ids.
	found, err := l.List(c.Context, filter)
	if err != nil {
		return err
	}
	return formats.History(c.App.Writer, format, found)
}

func historyFilter(c *cli.Context, l *contentionlab.Lab) (runs.Filter, error) {
	group, err := groupOf(c, l)
	var limit int64 = defaultHistoryLimit
	if group != "" {
		limit = 0
	}
	return runs.Filter{
		Group:  group,
		Search: strings.TrimSpace(c.String("name")),
		Status: flagValue[lab.Status](c, "status"),
		Limit:  int(flagValueOr(c, "limit", limit)),
	}, err
}
