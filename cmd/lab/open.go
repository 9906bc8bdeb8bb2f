package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/internal/service/worker"
	"github.com/contentionlab/contentionlab/store"
	"github.com/urfave/cli/v2"
)

// A labAction is the action of a command that uses the store.
type labAction func(c *cli.Context, l *contentionlab.Lab) error

// storePath returns the store that a command uses, given the value of --db or "".
func storePath(flag string) string { return cmp.Or(flag, os.Getenv("LAB_DB"), store.DefaultPath) }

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
		l, err := contentionlab.Open(storePath(c.String("db")), contentionlab.Options{Program: self})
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

// submittingCommands are those whose actions begin by telling polls of a submission.
var submittingCommands = []string{"run", "poolsize", "test"}

// announceRefusal tells polls of a submission whose command line was wrong, so that
// its action never began. Otherwise, in `lab run x.lua --typo & lab poll ...`, the
// poll would be met by the run before.
func announceRefusal(ctx context.Context, app *cli.App, args []string) {
	flags, words, _ := splitArgs(app, args) // it returns what it can
	if len(words) == 0 || !slices.Contains(submittingCommands, words[0]) {
		return
	}
	db := ""
	for _, flag := range flags {
		if flagName(flag) == "db" {
			_, db, _ = strings.Cut(flag, "=")
		}
	}
	l, err := contentionlab.Open(storePath(db), contentionlab.Options{})
	if err != nil {
		return // no poll can read that store either
	}
	defer l.Close()
	l.Announce(ctx)
}
