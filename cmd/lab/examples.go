package main

import (
	"encoding/json"
	"strings"

	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/scripts"
	"github.com/urfave/cli/v2"
)

func examplesCommand() *cli.Command {
	return &cli.Command{
		Name:      "examples",
		Usage:     "list the built-in scripts in reading order, or print one",
		ArgsUsage: "[NAME]",
		Description: "Examples:\n" +
			"  lab examples\n" +
			"  lab examples store_buffering | lab run -",
		Action: func(c *cli.Context) error {
			if err := wantArgs(c, 0, 1); err != nil {
				return err
			}
			if c.NArg() == 0 {
				return listExamples(c)
			}
			return printExample(c, c.Args().First())
		},
	}
}

func listExamples(c *cli.Context) error {
	list, width := scripts.List(), 0
	if _, ok := terminal(c.App.Writer); ok && !c.Bool("json") { // a table wraps the summaries
		table := &report.Table{Columns: make([]report.Column, 2)}
		for _, script := range list {
			table.Rows = append(table.Rows, []report.Cell{{Text: script.Name}, {Text: script.Summary}})
		}
		return report.Document{{Table: table}}.WriteText(c.App.Writer)
	}
	for _, script := range list {
		width = max(width, len(script.Name))
	}
	for _, script := range list {
		if err := answer(c, script, "%-*s  %s", width, script.Name, script.Summary); err != nil {
			return err
		}
	}
	return nil
}

func printExample(c *cli.Context, name string) error {
	text, err := scripts.Text(name)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return json.NewEncoder(c.App.Writer).Encode(map[string]string{"name": strings.TrimSuffix(name, ".lua"), "script": text})
	}
	return verbatim(c.App.Writer, text)
}
