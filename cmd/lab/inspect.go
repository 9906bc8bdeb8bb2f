package main

import (
	"github.com/contentionlab/contentionlab/internal/service/inspect"
	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/urfave/cli/v2"
)

// inspectEach is the action of a command that reports on each of its scripts,
// and stores nothing. It returns the highest exit of their reports.
func inspectEach(c *cli.Context, report func(*inspect.Inspector, runs.Request) (exit, error)) error {
	requests, err := requestsOf(c)
	if err != nil {
		return err
	}
	self, err := worker.Self()
	if err != nil {
		return err
	}
	inspector := inspect.New(self, func(lines ...string) { printLines(c.App.ErrWriter, lines...) })
	defer inspector.Close()

	highest := exitOK
	for _, req := range requests {
		status, err := report(inspector, req)
		if err != nil {
			return err
		}
		if c.Err() != nil {
			return exitStopped
		}
		highest = max(highest, status)
	}
	return highest
}

// scriptFailed prints the error of one script. The command then goes on to the
// next, so that one call shows every script's mistake.
func scriptFailed(c *cli.Context, err error) exit {
	if c.Err() != nil {
		return exitStopped // Ctrl-C is no mistake of the script's
	}
	printError(c.App.ErrWriter, err)
	return exitFault
}
