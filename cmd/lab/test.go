package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/internal/gotest"
	"github.com/contentionlab/contentionlab/internal/gotest/explore"
	"github.com/contentionlab/contentionlab/internal/service/queue"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/urfave/cli/v2"
)

func testCommand() *cli.Command {
	return &cli.Command{
		Name:      "test",
		Usage:     "run ordinary Go tests under many schedules, and explain what fails",
		ArgsUsage: "[PACKAGE...] [-- BUILD FLAG...]",
		Description: "Each top-level test is one run. Packages are named as for go test, and go's build flags follow a --.\n\n" +
			"Examples:\n" +
			"  lab test ./...\n" +
			"  lab test ./pool --run Stop --duration 10s -- -tags slow\n" +
			"  lab test ./pool --replay TOKEN",
		Flags: []cli.Flag{
			parsedFlag("run", "search only the tests that match this `REGEXP`, as go test -run does", gotest.ParsePattern),
			parsedFlag("duration", "search each test for this `TIME` (default: 1s, unless --schedules is given)", parseDuration),
			parsedFlag("schedules", "search at most `N` schedules of each test", parseCount),
			parsedFlag("seed", "draw the schedules from seed `N` (default: a new one)", parseSeed),
			&cli.BoolFlag{Name: "race", Value: true, Usage: "watch for data races; --race=false is quicker"},
			switchFlag("leaks", "also fail a goroutine leak that every schedule leaves"),
			parsedFlag("late", "let timers get ahead of a goroutine that could run by this `TIME` (default: 100us)", parseWait),
			parsedFlag("stall", "give up on a test that computes or waits for I/O for this `TIME` without a step (default: 30s)", parseDuration),
			switchFlag("short", "tell long tests to shorten themselves, as go test -short does"),
			parsedFlag("replay", "run only the schedule that this `TOKEN` stands for", parseToken),
			&cli.BoolFlag{Name: "verbose", Aliases: []string{"v"}, Usage: "also print the tests that pass", DisableDefaultText: true},
			formatFlag(),
		},
		Action: withLab(runTests),
	}
}

// parseToken refuses an empty token, so that an unset shell variable does not start a search.
func parseToken(text string) (string, error) {
	if text == "" {
		return "", errors.New("it needs the token that a failure printed")
	}
	return text, nil
}

func runTests(c *cli.Context, l *contentionlab.Lab) error {
	q := queue.Open(l.Store())
	defer q.Close()
	marker := q.MarkSubmission(c.Context)
	defer marker.Close()
	format, err := formatOf(c)
	if err != nil {
		return err
	}
	printer := newTestPrinter(c.App.Writer, c.App.ErrWriter, format, c.Bool("verbose"))
	errRun := gotest.Run(c.Context, q, marker, testOptionsOf(c), printer)
	errPrint := printer.finish()
	if err := cmp.Or(errRun, errPrint); err != nil {
		return err
	}
	return exitOf(printer.ended)
}

// searchFlags have no effect on a replay. They are accepted, so that --replay can be added to any command line.
var searchFlags = []string{"duration", "schedules", "seed", "leaks", "late", "stall"}

func testOptionsOf(c *cli.Context) gotest.Options {
	opts := gotest.Options{
		Packages: c.Args().Slice(),
		Run:      flagValue[gotest.Pattern](c, "run"),
		Race:     c.Bool("race"),
		Short:    c.Bool("short"),
		Replay:   flagValue[string](c, "replay"),
	}
	// normalizeArgs has dropped the --, but no package starts with a dash.
	if first := slices.IndexFunc(opts.Packages, func(arg string) bool { return strings.HasPrefix(arg, "-") }); first >= 0 {
		opts.BuildFlags = opts.Packages[first:]
		opts.Packages = opts.Packages[:first]
	}
	if len(opts.Packages) == 0 {
		opts.Packages = []string{"."}
	}
	if opts.Replay != "" {
		if i := slices.IndexFunc(searchFlags, c.IsSet); i >= 0 {
			printLines(c.App.ErrWriter, "--"+searchFlags[i]+" has no effect on a replay, which follows its token")
		}
		return opts
	}
	opts.Search = explore.Search{
		Duration:  flagValue[time.Duration](c, "duration"),
		Schedules: flagValue[int64](c, "schedules"),
		Seed:      flagValueOr(c, "seed", runs.NewSeed()),
		Leaks:     c.Bool("leaks"),
		Late:      flagValueOr(c, "late", gotest.DefaultLate),
		Stall:     flagValue[time.Duration](c, "stall"),
	}
	if opts.Search.Duration == 0 && opts.Search.Schedules == 0 {
		opts.Search.Duration = gotest.DefaultDuration
	}
	return opts
}
