package main

import (
	"fmt"

	"github.com/contentionlab/contentionlab"
	"github.com/urfave/cli/v2"
)

func importCommand() *cli.Command {
	return &cli.Command{
		Name:      "import",
		Usage:     "add the runs of an export to the store",
		ArgsUsage: "FILE...",
		Description: "Runs get new ids, and those that the store has already are skipped. A file with a bad\n" +
			"line adds nothing. A FILE of - is standard input.\n\n" +
			"Example:\n" +
			"  lab import x86.jsonl arm.jsonl",
		Action: withLab(importFiles),
	}
}

func importFiles(c *cli.Context, l *contentionlab.Lab) error {
	if err := wantArgs(c, 1, anyNumber); err != nil {
		return err
	}
	for _, file := range c.Args().Slice() {
		if err := importFile(c, l, file); err != nil {
			return err
		}
	}
	return nil
}

func importFile(c *cli.Context, l *contentionlab.Lab, file string) error {
	name, input, err := openInput(c, file)
	if err != nil {
		return err
	}
	defer input.Close()
	count, err := l.Store().Import(c.Context, name, input)
	if err != nil {
		return err
	}
	added := countRuns(count.Added)
	if count.Added == 1 {
		added += fmt.Sprintf(" (id %d)", count.IDs[0])
	} else if count.Added > 1 {
		added += fmt.Sprintf(" (ids %d to %d)", count.IDs[0], count.IDs[count.Added-1])
	}
	return printResult(c, count, "%s: imported %s; %d already present", name, added, count.Known)
}
