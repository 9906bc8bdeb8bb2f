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
		Usage:     "list the built-in scripts by topic, in reading order, or print one",
		ArgsUsage: "[NAME]",
		Description: "Examples:\n" +
			"  lab examples\n" +
			"  lab examples store_buffering | lab run -",
		Action: examples,
	}
}

func examples(c *cli.Context) error {
	if err := wantArgs(c, 0, 1); err != nil {
		return err
	}
	if c.NArg() == 1 {
		return printExample(c, c.Args().First())
	}
	if _, isTerminal := terminal(c.App.Writer); isTerminal && !c.Bool("json") {
		return listExamplesInTables(c)
	}
	return listExamplesByLine(c)
}

// listExamplesInTables gives each topic a table, which wraps the summaries to the terminal's width.
func listExamplesInTables(c *cli.Context) error {
	list := scripts.List()
	var page report.Document
	var table *report.Table
	for i, script := range list {
		if i == 0 || script.Topic != list[i-1].Topic {
			table = &report.Table{Columns: make([]report.Column, 2)}
			page = append(page, report.Block{Heading: script.Topic}, report.Block{Table: table})
		}
		table.Rows = append(table.Rows, []report.Cell{{Text: script.Name}, {Text: script.Summary}})
	}
	return page.WriteText(c.App.Writer)
}

// listExamplesByLine keeps each script to one line that starts with its name, for other programs to read.
func listExamplesByLine(c *cli.Context) error {
	list := scripts.List()
	nameWidth, topicWidth := 0, 0
	for _, script := range list {
		nameWidth = max(nameWidth, len(script.Name))
		topicWidth = max(topicWidth, len(script.Topic))
	}
	for _, script := range list {
		if err := printResult(c, script, "%-*s  %-*s  %s", nameWidth, script.Name, topicWidth, script.Topic, script.Summary); err != nil {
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
	return printScript(c.App.Writer, text)
}
