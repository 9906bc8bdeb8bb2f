package main

import (
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/lab/scaling"
	"github.com/contentionlab/contentionlab/scripting"
)

func poolsizeCommand() *cli.Command {
	return &cli.Command{
		Name:      "poolsize",
		Usage:     "search for the smallest thread count that gives the best throughput",
		ArgsUsage: "SCRIPT",
		Description: "It runs the script in throughput mode, chooses the thread counts itself, and recommends\n" +
			"the smallest that is within 5% of the best, or not significantly below it.\n\n" +
			"Examples:\n" +
			"  lab examples pool_size | lab poolsize -\n" +
			"  lab poolsize task.lua --duration 1m --threads 64",
		Flags: append([]cli.Flag{
			parsedFlag("duration", fmt.Sprintf("end the whole search within this `TIME` (default: %v)", scaling.DefaultBudget), parseBudget),
			parsedFlag("threads", fmt.Sprintf("try at most `N` copies of each actor (default: %d)", scaling.DefaultMost), scripting.ParseThreads),
			formatFlag(),
		}, requestFlags("set", "only", "seed", "cpus", "stall", "timeout")...),
		Action: withSubmission(poolsize),
	}
}

func poolsize(c *cli.Context, l *contentionlab.Lab) error {
	if err := wantArgs(c, 1, 1); err != nil {
		return err
	}
	requests, err := requestsOf(c)
	if err != nil {
		return err
	}
	requests[0].Settings.PoolSize = true
	return foreground(c, l, requests)
}

// leastBudget leaves the first count, which gets a fiftieth of the budget, 2 ms to be measured in.
const leastBudget = 100 * time.Millisecond

func parseBudget(text string) (time.Duration, error) {
	budget, err := parseDuration(text)
	if err != nil {
		return 0, err
	}
	if budget < leastBudget {
		return 0, fmt.Errorf("a search needs at least %v", leastBudget)
	}
	return budget, nil
}
