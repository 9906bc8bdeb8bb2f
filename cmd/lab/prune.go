package main

import (
	"errors"
	"slices"

	"github.com/contentionlab/contentionlab"
	"github.com/urfave/cli/v2"
)

func pruneCommand() *cli.Command {
	return &cli.Command{
		Name:      "prune",
		Usage:     "delete old runs",
		ArgsUsage: "[ID...]",
		Description: "It deletes the runs that have ended and that meet every condition given.\n\n" +
			"Examples:\n" +
			"  lab prune --older-than 30d\n" +
			"  lab prune --name lost_update --keep 10 --dry-run",
		Flags: append(filterFlags(),
			parsedFlag("older-than", "only runs that ended more than this `TIME` ago, such as 12h or 30d", parseWait),
			parsedFlag("keep", "spare the newest `N` of those selected", parseWhole),
			switchFlag("all", "every run that has ended"),
			switchFlag("dry-run", "say what would be deleted, and delete nothing")),
		Action: withLab(prune),
	}
}

// A pruneResult is the output of `lab prune --json`.
type pruneResult struct {
	Deleted int     `json:"deleted"` // 0 in a dry run
	IDs     []int64 `json:"ids"`
}

func prune(c *cli.Context, l *contentionlab.Lab) error {
	hasCondition := c.NArg() > 0 || slices.ContainsFunc([]string{"name", "status", "group", "older-than", "keep"}, c.IsSet)
	if !hasCondition && !c.Bool("all") {
		return errors.New("say which runs to delete: ids, --group, --older-than 30d, --keep 100, --name, --status or --all")
	}
	ids, err := selectFinished(c, l)
	if err != nil {
		return err
	}
	result := pruneResult{IDs: append([]int64{}, ids...)} // never null in JSON
	if c.Bool("dry-run") {
		return printResult(c, result, "would delete %s: %v", countRuns(len(ids)), ids)
	}
	if err := l.Store().Delete(c.Context, ids); err != nil {
		return err
	}
	result.Deleted = len(ids)
	return printResult(c, result, "deleted %s", countRuns(len(ids)))
}
