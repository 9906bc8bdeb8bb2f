package main

// Commands select stored runs by their ids, and by the flags --name and --status.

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

// filterFlags returns the flags that filterOf reads.
func filterFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "name", Usage: "only runs with this `NAME`"},
		parsedFlag("status", "only runs with this `STATUS`", func(text string) (lab.Status, error) {
			return runs.ParseStatus(strings.ToLower(text))
		}),
	}
}

func filterOf(c *cli.Context) runs.Filter {
	return runs.Filter{Name: c.String("name"), Status: flagValue[lab.Status](c, "status")}
}

func parseID(text string) (int64, error) {
	id, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || id < 1 {
		return 0, fmt.Errorf("%q is not the id of one run; `lab history` lists them", text)
	}
	return id, nil
}

// idsOf returns a command's arguments as the ids of runs.
func idsOf(c *cli.Context) ([]int64, error) {
	var ids []int64
	for _, text := range c.Args().Slice() {
		id, err := parseID(text)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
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
	ids, err := l.Store().Finished(c.Context, filterOf(c), int(flagValue[int64](c, "keep")), endedBy)
	if err != nil {
		return nil, err
	}
	if len(named) > 0 {
		ids = slices.DeleteFunc(ids, func(id int64) bool { return !named[id] })
	}
	slices.Reverse(ids)
	return ids, nil
}

// namedFinished returns the ids among a command's arguments. Each must be that of a run that has ended.
func namedFinished(c *cli.Context, l *contentionlab.Lab) (map[int64]bool, error) {
	ids, err := idsOf(c)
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
	return named, nil
}
