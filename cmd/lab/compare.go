package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

func compareCommand() *cli.Command {
	return &cli.Command{
		Name:      "compare",
		Usage:     "compare the speed of two scripts or runs, and gate on a slowdown",
		ArgsUsage: "A B",
		Description: "A is what to compare against. Each of A and B is a script, the id of a run, the ids of a\n" +
			"group (such as 12-15), or a file from `lab export`. Two scripts are run now, in short turns,\n" +
			"until the answer is clear. Any one id of such a comparison shows all of it again.\n" +
			"With --fail-over, the exit status is 0 only if B is shown to be no more than that much\n" +
			"slower, in every set and for every actor.\n\n" +
			"Examples:\n" +
			"  lab compare old.lua new.lua --fail-over 10%\n" +
			"  lab compare 11 12",
		Flags: slices.Concat(
			[]cli.Flag{parsedFlag("fail-over", "fail unless the time per cycle is shown to have grown by at most this `PERCENT`", parsePercent)},
			allRequestFlags(),
			[]cli.Flag{parsedFlag("format", "print in this `FORMAT`: table, json, csv, markdown, junit or html", formats.Parse)}),
		Action: withLab(compare),
	}
}

func compare(c *cli.Context, l *contentionlab.Lab) error {
	if err := wantArgs(c, 1, 2); err != nil {
		return err
	}
	format, err := formatOf(c)
	if err != nil {
		return err
	}
	if format == formats.Benchfmt { // before anything has run
		return formats.ErrBenchfmtComparison
	}
	var limit *float64
	if c.IsSet("fail-over") {
		limit = new(flagValue[float64](c, "fail-over"))
	}
	a, b, err := readSides(c, l)
	if err != nil {
		return err
	}
	ran, err := runSides(c, l, &a, &b, limit)
	if err != nil {
		printLoadLog(c, err)
		return err
	}

	comparisons := scaling.CompareAll(matchSides(a, b))
	for i := range comparisons {
		comparisons[i].FromExports(a.export, b.export)
		if limit != nil {
			comparisons[i] = comparisons[i].FailOver(*limit)
		}
	}
	if err := formats.Comparison(c.App.Writer, format, comparisons...); err != nil {
		return err
	}
	if format == formats.CSV {
		sayWhatCSVLacks(c, comparisons)
	}
	if limit != nil && scaling.Overall(comparisons) != scaling.Pass {
		return max(exitFailed, exitOf(ran))
	}
	return exitOf(ran)
}

func readSides(c *cli.Context, l *contentionlab.Lab) (a, b side, err error) {
	flags, err := requestOfFlags(c)
	if err != nil {
		return a, b, err
	}
	if c.NArg() == 1 {
		a, b, err = readEarlierSides(c, l)
	} else {
		var errA, errB error
		a, errA = readSide(c, l, c.Args().Get(0), flags)
		b, errB = readSide(c, l, c.Args().Get(1), flags)
		err = cmp.Or(errA, errB)
	}
	if err != nil {
		return a, b, err
	}
	if a.script == nil && b.script == nil {
		err = refuseRunFlags(c)
	}
	return a, b, cmp.Or(err, a.keepOnly(flags.Settings.Only), b.keepOnly(flags.Settings.Only))
}

// readEarlierSides returns the sides of the comparison whose run or group the only argument names.
func readEarlierSides(c *cli.Context, l *contentionlab.Lab) (a, b side, err error) {
	id, err := idOfEarlierRun(c, l, c.Args().First())
	if err != nil {
		return a, b, err
	}
	a.runs, b.runs, err = l.RanInTurns(c.Context, id)
	return a, b, err
}

func idOfEarlierRun(c *cli.Context, l *contentionlab.Lab, arg string) (int64, error) {
	if namesGroup(arg) {
		list, err := readGroup(c, l, arg)
		if err != nil {
			return 0, err
		}
		return list[0].ID, nil
	}
	id, err := parseID(arg)
	if err != nil {
		return 0, errors.New("compare needs A and B, or else the id of a run from an earlier comparison of two scripts")
	}
	return id, nil
}

// refuseRunFlags keeps a flag such as --threads from seeming to choose among stored figures.
func refuseRunFlags(c *cli.Context) error {
	for _, flag := range allRequestFlags() {
		if name := flag.Names()[0]; name != "only" && c.IsSet(name) {
			return fmt.Errorf("--%s says how to run a script, but both sides have run already", name)
		}
	}
	return nil
}

// runSides gives each side that is a script its runs, and returns all that ran.
func runSides(c *cli.Context, l *contentionlab.Lab, a, b *side, limit *float64) (ran []runs.Run, err error) {
	printer := newRunPrinter(c.App.Writer, c.App.ErrWriter, formats.Table)
	defer printer.progress.erase()
	events := daemon.Events{Waiting: printer.waiting, Updated: printer.updated}
	script, stored := a, b
	switch {
	case a.script == nil && b.script == nil:
		return nil, nil
	case a.script != nil && b.script != nil:
		a.runs, b.runs, err = l.RunInTurns(c.Context, events, *a.script, *b.script, limit)
		return slices.Concat(a.runs, b.runs), err
	case b.script != nil:
		script, stored = b, a
	}

	requests, err := requestsLike(*script.script, *stored)
	if err != nil {
		return nil, err
	}
	script.runs, err = l.Run(c.Context, events, requests...)
	return script.runs, err
}

// sayWhatCSVLacks prints the doubts, or the reason of a gate that did not pass. CSV has no place for them.
func sayWhatCSVLacks(c *cli.Context, comparisons []scaling.Comparison) {
	for _, comparison := range comparisons {
		lines := comparison.AllDoubts()
		if comparison.Gate != nil && comparison.Gate.Decision != scaling.Pass {
			lines = []string{comparison.Gate.Reason}
		}
		for _, line := range lines {
			if len(comparisons) > 1 {
				line = comparison.Title() + ": " + line
			}
			printLines(c.App.ErrWriter, display.Escape(line))
		}
	}
}

// parsePercent insists on the percent sign, as a bare 0.1 could mean a tenth or a thousandth.
func parsePercent(text string) (float64, error) {
	number, hasSign := strings.CutSuffix(text, "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	finite := !math.IsNaN(percent) && !math.IsInf(percent, 0) // ParseFloat accepts "NaN" and "Inf".
	if !hasSign || err != nil || !finite || percent < 0 {
		return 0, errors.New("it must be a percentage that is not negative, such as 10%")
	}
	return percent / 100, nil
}
