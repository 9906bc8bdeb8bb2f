package main

import (
	"cmp"
	"errors"
	"os"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
	"github.com/urfave/cli/v2"
)

// withLab makes the action of a command that uses the store. Opening it creates nothing.
func withLab(action func(c *cli.Context, l *contentionlab.Lab) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		if c.IsSet("db") && c.String("db") == "" {
			return errors.New("--db needs a path")
		}
		self, err := worker.Self()
		if err != nil {
			return err
		}
		l, err := contentionlab.Open(cmp.Or(c.String("db"), os.Getenv("LAB_DB"), store.DefaultPath), contentionlab.Options{Program: self})
		if err != nil {
			return err
		}
		defer l.Close()
		return action(c, l)
	}
}

// callJob does a job, which must be in jobs, in a worker process. What its scripts print goes to standard error.
func callJob[In, Out any](c *cli.Context, job worker.Job[In, Out], in In) (out Out, err error) {
	self, err := worker.Self()
	if err != nil {
		return out, err
	}
	return job.Call(c.Context, worker.Runner{Program: self}, in, func(u runs.Update) error {
		say(c.App.ErrWriter, u.Log...)
		return nil
	})
}
