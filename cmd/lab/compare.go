package main

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/scaling"
	"github.com/urfave/cli/v2"
)

func compareCommand() *cli.Command {
	return &cli.Command{
		Name:      "compare",
		Usage:     "compare two stored runs, set by set",
		ArgsUsage: "A B",
		Description: "A is the id of the run to compare against. With --fail-over, the exit status is 1 if B\n" +
			"is significantly slower by that much, and also if that cannot be decided.\n\n" +
			"Examples:\n" +
			"  lab compare 11 12\n" +
			"  lab compare 11 12 --fail-over 10%",
		Flags: []cli.Flag{
			parsedFlag("fail-over", "fail if a set's time per cycle grew significantly, and by this `PERCENT`", parsePercent),
			parsedFlag("format", "print in this `FORMAT`: table, json, csv, markdown, junit or html", formats.Parse),
		},
		Action: withLab(compare),
	}
}

func compare(c *cli.Context, l *contentionlab.Lab) error {
	ids, errIDs := idsOf(c)
	format, errFormat := formatOf(c)
	if err := cmp.Or(wantArgs(c, 2, 2), errIDs, errFormat); err != nil {
		return err
	}
	a, errA := l.Get(c.Context, ids[0])
	b, errB := l.Get(c.Context, ids[1])
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	comparison := scaling.Compare(a, b)
	if c.IsSet("fail-over") {
		comparison = comparison.FailOver(get[float64](c, "fail-over"))
	}
	if err := formats.Comparison(c.App.Writer, format, comparison); err != nil {
		return err
	}
	if gate := comparison.Gate; gate != nil && gate.Decision != scaling.Pass {
		if format == formats.CSV { // which has no place for it
			say(c.App.ErrWriter, gate.Reason)
		}
		return exitFailed
	}
	return nil
}

// parsePercent needs the sign: a bare 0.1 could mean a tenth or a thousandth.
func parsePercent(text string) (float64, error) {
	number, signed := strings.CutSuffix(text, "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if !signed || err != nil || percent < 0 || math.IsNaN(percent) || math.IsInf(percent, 0) {
		return 0, errors.New("it must be a percentage that is not negative, such as 10%")
	}
	return percent / 100, nil
}
