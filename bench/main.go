// Bench runs lab and its baselines in turns on two CPUs, and prints medians and
// ratios for each placement of those CPUs. Run it in the root of the repository:
//
//	go run ./bench [-runs 7] [-tests] [PATTERN]
//
// PATTERN is a regular expression that picks contests by name. Those against the
// JVM need java on the PATH. With -tests, the contests are between `lab test` and
// `go test -race -count`, on two CPUs and on one.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
)

func main() {
	log.SetFlags(0)
	runs := flag.Int("runs", 7, "how often to run each side of each contest")
	tests := flag.Bool("tests", false, "time the first failure of Go tests with known bugs")
	flag.Parse()
	if err := run(os.Stdout, *runs, *tests, flag.Arg(0)); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(out io.Writer, runs int, tests bool, pattern string) error {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	if err := confineToTwoCPUs(); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "lab-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	programs, err := build(dir)
	if err != nil {
		return err
	}

	if tests {
		return compareFirstFailures(out, programs, runs, wanted)
	}

	var boards []*scoreboard
	for _, c := range allContests(programs) {
		if wanted.MatchString(c.name) {
			boards = append(boards, newScoreboard(c))
		}
	}
	if len(boards) == 0 {
		return fmt.Errorf("no contest matches %q", pattern)
	}
	// A round runs every contest once. That spreads the runs of a contest over time,
	// so that it has a chance to meet both placements.
	for round := range runs {
		log.Printf("round %d of %d", round+1, runs)
		for _, board := range boards {
			if err := board.runRound(); err != nil {
				return fmt.Errorf("%s: %w", board.contest.name, err)
			}
		}
	}
	_, err = fmt.Fprintf(out, "%s\n\n%s\n", cpu.Model(), markdownTable(boards))
	return err
}

// confineToTwoCPUs keeps this process, and so all that it starts, to one pair of CPUs.
func confineToTwoCPUs() error {
	if cpu.Usable() < 2 {
		return errors.New("it needs two CPUs")
	}
	allowed := cpu.Set() // empty where the system does not say
	return cpu.Confine(allowed[:min(2, len(allowed))], 2)
}
