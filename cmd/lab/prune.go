package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/lab/runs"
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

func prune(c *cli.Context, l *contentionlab.Lab) error {
	if c.NArg() == 0 && !c.Bool("all") && filterOf(c) == (runs.Filter{}) && !c.IsSet("older-than") && !c.IsSet("keep") {
		return errors.New("say which runs to delete: ids, --older-than 30d, --keep 100, --name, --status or --all")
	}
	ids, err := finished(c, l)
	if err != nil {
		return err
	}
	result := struct {
		Deleted int     `json:"deleted"`
		IDs     []int64 `json:"ids"`
	}{IDs: append([]int64{}, ids...)}
	if c.Bool("dry-run") {
		return answer(c, result, "would delete %s: %v", countRuns(len(ids)), ids)
	}
	if err := l.Store().Delete(c.Context, ids); err != nil {
		return err
	}
	result.Deleted = len(ids)
	return answer(c, result, "deleted %s", countRuns(len(ids)))
}

// finished returns the runs that have ended and that a command's arguments and flags all select, oldest first.
func finished(c *cli.Context, l *contentionlab.Lab) ([]int64, error) {
	named, err := idsOf(c)
	if err != nil {
		return nil, err
	}
	if c.IsSet("name") && c.String("name") == "" { // an unset shell variable must not select every run
		return nil, errors.New("--name is empty")
	}
	for _, id := range named {
		run, err := l.Get(c.Context, id)
		if err != nil {
			return nil, err
		}
		if !run.Status.Done() {
			return nil, fmt.Errorf("run %d is %s; wait for it with `lab poll --run %[1]d --until done`, or cancel it", id, run.Status)
		}
	}
	var endedBy time.Time
	if c.IsSet("older-than") {
		endedBy = time.Now().Add(-get[time.Duration](c, "older-than"))
	}
	ids, err := l.Store().Finished(c.Context, filterOf(c), int(get[int64](c, "keep")), endedBy)
	slices.Reverse(ids)
	slices.Sort(named)
	return slices.DeleteFunc(ids, func(id int64) bool {
		_, found := slices.BinarySearch(named, id)
		return len(named) > 0 && !found
	}), err
}
