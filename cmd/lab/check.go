package main

import (
	"strconv"
	"strings"

	"github.com/contentionlab/contentionlab/internal/service/inspect"
	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/urfave/cli/v2"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "load and compile scripts, without running or storing them",
		ArgsUsage: "SCRIPT...",
		Description: "Examples:\n" +
			"  lab check race.lua --threads 1-8\n" +
			"  lab check --print sb.litmus",
		Flags: append(requestFlags("mode", "model", "cycles", "duration", "threads", "set", "only", "seed", "stall"),
			switchFlag("print", "print the Lua that a litmus file stands for")),
		Action: checkScripts,
	}
}

func checkScripts(c *cli.Context) error {
	return inspectEach(c, func(inspector *inspect.Inspector, req runs.Request) (exit, error) {
		script, err := inspector.Check(c.Context, req)
		if err != nil {
			return scriptFailed(c, err), nil
		}
		return exitOK, printChecked(c, req.File, script)
	})
}

// A checkedWorkload is a line of `lab check --json`.
type checkedWorkload struct {
	File string `json:"file"`
	worker.Outline
	Lua string `json:"lua,omitempty"` // only with --print
}

func printChecked(c *cli.Context, file string, script inspect.Script) error {
	if c.Bool("print") && !c.Bool("json") {
		return printScript(c.App.Writer, script.Lua)
	}
	for _, workload := range script.Workloads {
		line := checkedWorkload{File: file, Outline: workload}
		if c.Bool("print") {
			line.Lua = script.Lua
		}
		err := printResult(c, line, "%s: ok: %s (%s; threads: %s)", file, workload.Name, workload.Mode, joinCounts(workload.Threads))
		if err != nil {
			return err
		}
		printLines(c.App.ErrWriter, workload.Notes...)
	}
	return nil
}

// joinCounts writes thread counts as --threads reads them.
func joinCounts(counts []int) string {
	texts := make([]string, len(counts))
	for i, count := range counts {
		texts[i] = strconv.Itoa(count)
	}
	return strings.Join(texts, ",")
}
