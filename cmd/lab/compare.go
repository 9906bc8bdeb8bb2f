package main

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

func compareCommand() *cli.Command {
	return &cli.Command{
		Name:      "compare",
		Usage:     "compare two stored runs, set by set",
		ArgsUsage: "A B",
		Description: "A is the id of the run to compare against. With --fail-over, the exit status is 0 only if\n" +
			"B is shown to be no more than that much slower, in every set and for every actor.\n\n" +
			"Examples:\n" +
			"  lab compare 11 12\n" +
			"  lab compare 11 12 --fail-over 10%",
		Flags: []cli.Flag{
			parsedFlag("fail-over", "fail unless the time per cycle is shown to have grown by at most this `PERCENT`", parsePercent),
			parsedFlag("format", "print in this `FORMAT`: table, json, csv, markdown, junit or html", formats.Parse),
		},
		Action: withLab(compare),
	}
}

func compare(c *cli.Context, l *contentionlab.Lab) error {
	if err := wantArgs(c, 2, 2); err != nil {
		return err
	}
	ids, err := idsOf(c)
	if err != nil {
		return err
	}
	format, err := formatOf(c)
	if err != nil {
		return err
	}
	a, err := l.Get(c.Context, ids[0])
	if err != nil {
		return err
	}
	b, err := l.Get(c.Context, ids[1])
	if err != nil {
		return err
	}
	if err := scaling.Comparable(a, b); err != nil {
		return err
	}

	comparison := scaling.Compare(a, b)
	if c.IsSet("fail-over") {
		comparison = comparison.FailOver(flagValue[float64](c, "fail-over"))
	}
	if err := formats.Comparison(c.App.Writer, format, comparison); err != nil {
		return err
	}
	if format == formats.CSV {
		sayWhatCSVLacks(c, comparison)
	}
	if comparison.Gate != nil && comparison.Gate.Decision != scaling.Pass {
		return exitFailed
	}
	return nil
}

// sayWhatCSVLacks prints the doubts, or the reason of a gate that did not pass. CSV has no place for them.
func sayWhatCSVLacks(c *cli.Context, comparison scaling.Comparison) {
	lines := comparison.AllDoubts()
	if comparison.Gate != nil && comparison.Gate.Decision != scaling.Pass {
		lines = []string{comparison.Gate.Reason}
	}
	for _, line := range lines {
		printLines(c.App.ErrWriter, display.Escape(line))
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
