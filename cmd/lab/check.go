package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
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
		Flags:  append(requestFlags("mode", "cycles", "duration", "threads", "set", "seed", "stall"), switchFlag("print", "print the Lua that a litmus file stands for")),
		Action: check,
	}
}

// A checked is what checkJob finds.
type checked struct {
	Workloads []worker.Outline
	Lua       string
}

var checkJob = worker.Job[runs.Request, checked]{Name: "check", Do: func(ctx context.Context, s *worker.Session, req runs.Request) (c checked, err error) {
	if c.Workloads, err = worker.Describe.Do(ctx, s, req); err == nil {
		c.Lua, err = scripting.Translate(req.File, req.Script)
	}
	return c, err
}}

// check goes on after a script that does not load, so that one call shows every script's mistake.
func check(c *cli.Context) error {
	requests, err := requestsOf(c)
	if err != nil {
		return err
	}
	worst := exitOK
	for _, req := range requests {
		result, err := callJob(c, checkJob, req)
		switch {
		case c.Err() != nil:
			return exitStopped
		case err != nil:
			say(c.App.ErrWriter, "lab: "+worker.Blame(req.File, err).Error())
			worst = exitFault
		default:
			if err := printChecked(c, req.File, result); err != nil {
				return err
			}
		}
	}
	return worst
}

func printChecked(c *cli.Context, file string, result checked) error {
	if !c.Bool("print") {
		result.Lua = ""
	} else if !c.Bool("json") {
		return verbatim(c.App.Writer, result.Lua)
	}
	for _, w := range result.Workloads {
		line := struct {
			File string `json:"file"`
			worker.Outline
			Lua string `json:"lua,omitempty"`
		}{file, w, result.Lua}
		threads := strings.ReplaceAll(strings.Trim(fmt.Sprint(w.Threads), "[]"), " ", ",")
		if err := answer(c, line, "%s: ok: %s (%s; threads: %s)", file, w.Name, w.Mode, threads); err != nil {
			return err
		}
		say(c.App.ErrWriter, w.Notes...)
	}
	return nil
}
