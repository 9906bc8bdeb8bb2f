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
		return listExamplesInTable(c)
	}
	return listExamplesByLine(c)
}

// listExamplesInTable wraps the summaries to the terminal's width.
func listExamplesInTable(c *cli.Context) error {
	table := &report.Table{Columns: make([]report.Column, 2)}
	for _, script := range scripts.List() {
		table.Rows = append(table.Rows, []report.Cell{{Text: script.Name}, {Text: script.Summary}})
	}
	return report.Document{{Table: table}}.WriteText(c.App.Writer)
}

// listExamplesByLine keeps each script to one line, for other programs to read.
func listExamplesByLine(c *cli.Context) error {
	list := scripts.List()
	nameWidth := 0
	for _, script := range list {
		nameWidth = max(nameWidth, len(script.Name))
	}
	for _, script := range list {
		if err := printResult(c, script, "%-*s  %s", nameWidth, script.Name, script.Summary); err != nil {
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
