package main

// Commands select stored runs by their ids, and by the flags --name, --status and --group.

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/urfave/cli/v2"
)

// filterFlags returns the flags that selectFinished reads.
func filterFlags() []cli.Flag {
	return []cli.Flag{&cli.StringFlag{Name: "name", Usage: "only runs with exactly this `NAME`"}, statusFlag(), groupFlag("only")}
}

func statusFlag() cli.Flag {
	return parsedFlag("status", "only runs with this `STATUS`", func(text string) (lab.Status, error) {
		return runs.ParseStatus(strings.ToLower(text))
	})
}

func parseID(text string) (int64, error) {
	id, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || id < 1 {
		return 0, fmt.Errorf("%q is not the id of one run; `lab history` lists them", text)
	}
	return id, nil
}

// selectFinished returns the runs that have ended and that a command's arguments and flags all select, oldest first.
func selectFinished(c *cli.Context, l *contentionlab.Lab) ([]int64, error) {
	if c.IsSet("name") && c.String("name") == "" {
		return nil, errors.New("--name is empty") // an unset shell variable must not select every run
	}
	named, err := namedFinished(c, l)
	if err != nil {
		return nil, err
	}
	var endedBy time.Time
	if c.IsSet("older-than") {
		endedBy = time.Now().Add(-flagValue[time.Duration](c, "older-than"))
	}
	group, err := groupOf(c, l)
	if err != nil {
		return nil, err
	}
	filter := runs.Filter{Group: group, Name: c.String("name"), Status: flagValue[lab.Status](c, "status")}
	ids, err := l.Store().Finished(c.Context, filter, int(flagValue[int64](c, "keep")), endedBy)
	if err != nil {
		return nil, err
	}
	if len(named) > 0 {
		ids = slices.DeleteFunc(ids, func(id int64) bool { return !named[id] })
	}
	slices.Reverse(ids)
	return ids, nil
}

// namedFinished returns the ids of the runs that a command names, alone or in groups. Each must have ended.
func namedFinished(c *cli.Context, l *contentionlab.Lab) (map[int64]bool, error) {
	ids, groups, err := targetsOf(c, l)
	if err != nil {
		return nil, err
	}
	named := map[int64]bool{}
	for _, id := range ids {
		run, err := l.Get(c.Context, id)
		if err != nil {
			return nil, err
		}
		if !run.Status.Done() {
			return nil, fmt.Errorf("run %d is %s; wait for it with `lab poll --run %[1]d --until done`, or cancel it", id, run.Status)
		}
		named[id] = true
	}
	for _, group := range groups {
		marks, err := l.Store().Marks(c.Context, runs.Filter{Group: group})
		if err != nil {
			return nil, err
		}
		if len(marks) == 0 { // with no ids, the command would take every run
			return nil, fmt.Errorf("group %s has just been pruned", group)
		}
		for _, mark := range marks {
			if !mark.Status.Done() {
				return nil, fmt.Errorf("run %d is %s; wait for its group with `lab poll --group %[1]d --until done`, or cancel it", mark.ID, mark.Status)
			}
			named[mark.ID] = true
		}
	}
	return named, nil
}
