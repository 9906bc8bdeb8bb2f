package main

// A command takes a whole group in two ways: with the flag --group, or with an
// argument that can only mean a group, such as the 12-23 that a history shows.

import (
	"errors"
	"regexp"
	"strings"

	"github.com/contentionlab/contentionlab"
	"github.com/urfave/cli/v2"
)

// groupFlag returns the flag that groupOf reads. The verb says what the command does with the group.
func groupFlag(verb string) cli.Flag {
	return &cli.StringFlag{Name: "group", Usage: verb + " the runs that were submitted together with the run that has this `ID`"}
}

// groupOf returns the group that --group names, or "" if the flag was not given.
func groupOf(c *cli.Context, l *contentionlab.Lab) (string, error) {
	if !c.IsSet("group") {
		return "", nil
	}
	return l.Store().FindGroup(c.Context, c.String("group"))
}

// groupArgument matches a range of ids, and the "group" of a run's JSON.
var groupArgument = regexp.MustCompile(`^(\d+-\d+|[A-Za-z2-7]{26})$`)

func namesGroup(arg string) bool { return groupArgument.MatchString(strings.TrimSpace(arg)) }

// targetsOf returns the runs and the groups that a command's arguments name, or else its --group.
func targetsOf(c *cli.Context, l *contentionlab.Lab) (ids []int64, groups []string, err error) {
	if c.IsSet("group") {
		if c.NArg() > 0 {
			return nil, nil, errors.New("give either ids or --group, not both")
		}
		group, err := groupOf(c, l)
		return nil, []string{group}, err
	}
	for _, text := range c.Args().Slice() {
		if !namesGroup(text) {
			id, err := parseID(text)
			if err != nil {
				return nil, nil, err
			}
			ids = append(ids, id)
			continue
		}
		group, err := l.Store().FindGroup(c.Context, text)
		if err != nil {
			return nil, nil, err
		}
		groups = append(groups, group)
	}
	return ids, groups, nil
}
