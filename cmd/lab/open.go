package main

import (
	"cmp"
	"errors"
	"os"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/contentionlab/contentionlab/store"
	"github.com/urfave/cli/v2"
)

// A labAction is the action of a command that uses the store.
type labAction func(c *cli.Context, l *contentionlab.Lab) error

// withLab opens the store for an action. That creates no file.
func withLab(action labAction) cli.ActionFunc {
	return func(c *cli.Context) error {
		// An unset shell variable must not fall back to the default store.
		if c.IsSet("db") && c.String("db") == "" {
			return errors.New("--db needs a path")
		}
		self, err := worker.Self()
		if err != nil {
			return err
		}
		path := cmp.Or(c.String("db"), os.Getenv("LAB_DB"), store.DefaultPath)
		l, err := contentionlab.Open(path, contentionlab.Options{Program: self})
		if err != nil {
			return err
		}
		defer l.Close()
		return action(c, l)
	}
}

// withSubmission is withLab for an action that submits runs. It tells polls so
// at once, because reading the scripts may be slow or may fail.
func withSubmission(action labAction) cli.ActionFunc {
	return withLab(func(c *cli.Context, l *contentionlab.Lab) error {
		l.Announce(c.Context)
		return action(c, l)
	})
}
