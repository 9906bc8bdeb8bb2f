package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/contentionlab/contentionlab/internal/service/inspect"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
	"github.com/urfave/cli/v2"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name:      "explain",
		Usage:     "list every possible outcome and fault of one cycle, and show how one comes about",
		ArgsUsage: "SCRIPT...",
		Description: "A model tries every schedule, by plain interleaving, with x86's store buffers and as on Arm,\n" +
			"and lists the data races. Nothing is stored.\n" +
			"The exit status is 1 if a fault or anything forbidden is possible, if an expected outcome\n" +
			"is not, or if the search is incomplete.\n\n" +
			"Examples:\n" +
			"  lab examples three_threads | lab explain - --outcome 1_1_0\n" +
			"  lab explain tests/*.litmus --json",
		Flags: append([]cli.Flag{
			parsedFlag("outcome", "show a shortest schedule that gives the outcome with this `KEY`", parseKey),
			parsedFlag("duration", fmt.Sprintf("search each workload for at most this `TIME` (default: %v)", scripting.DefaultExplainBudget), parseDuration),
		}, requestFlags("mode", "model", "threads", "set", "only", "seed", "stall")...),
		Action: explainScripts,
	}
}

func parseKey(text string) (string, error) {
	if text == "" {
		return "", errors.New("it must be a key, such as 1_1_0")
	}
	return text, nil
}

func explainScripts(c *cli.Context) error {
	opts := scripting.ExplainOptions{
		Budget:  flagValue[time.Duration](c, "duration"),
		Outcome: flagValue[string](c, "outcome"),
		// JSON has room for the witness of every outcome, unless the user asks about one.
		Witnesses: c.Bool("json") && !c.IsSet("outcome"),
	}
	printer := explanationPrinter{c: c}
	return inspectEach(c, func(inspector *inspect.Inspector, req runs.Request) (exit, error) {
		req.Settings.Duration = 0 // here the flag is the model's budget, not the length of a set
		explanations, errScript := inspector.Explain(c.Context, req, opts)
		status := exitOK
		for _, explanation := range explanations {
			if err := printer.print(explanation); err != nil {
				return exitFault, err
			}
			if !explanation.Passes() {
				status = exitFailed
			}
		}
		if errScript != nil {
			status = scriptFailed(c, errScript)
		}
		return status, nil
	})
}

// An explanationPrinter prints explanations as JSON lines, or as text with a blank line between two.
type explanationPrinter struct {
	c       *cli.Context
	printed bool
}

func (p *explanationPrinter) print(explanation explain.Explanation) error {
	out := p.c.App.Writer
	if p.c.Bool("json") {
		return json.NewEncoder(out).Encode(explanation)
	}
	if p.printed {
		fmt.Fprintln(out)
	}
	p.printed = true
	if p.c.IsSet("outcome") {
		return report.Cause(explanation, flagValue[string](p.c, "outcome")).WriteText(out)
	}
	return report.Explanation(explanation).WriteText(out)
}
