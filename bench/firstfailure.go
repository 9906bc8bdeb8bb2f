package main

// This file times the first failure of tests with known bugs, under `lab test` and
// under `go test -race -count`. Neither side is charged for its build. The peer is not
// charged for a hang either, though a user would wait for its -timeout to learn of one.

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// bugsFolder is a module with a package for each bug.
const bugsFolder = "bench/testdata/bugs"

const (
	// searchLimit is how long either side looks for a bug.
	searchLimit = 5 * time.Second
	// hangSilence is how long one try of the peer must take to count as a hang.
	hangSilence = 500 * time.Millisecond
)

// More names of figures. milliseconds is the time until the failure, or until the search gave up.
const (
	tries       = "tries"
	explainedMs = "explained_ms" // with confirming and shrinking
	missed      = "missed"       // 1 if the search gave up
)

func compareFirstFailures(out io.Writer, p programs, rounds int, wanted *regexp.Regexp) error {
	packages, err := filepath.Glob(filepath.Join(bugsFolder, "*", "bug_test.go"))
	if err != nil {
		return err
	}
	results := table.NewWriter()
	results.AppendHeader(table.Row{"Bug", "CPUs", "lab: tries", "ms", "ms explained", "missed", "go test: tries", "ms", "missed"})
	allowed := cpu.Set()
	for _, cpus := range []int{2, 1} {
		if err := cpu.Confine(allowed[:min(cpus, len(allowed))], cpus); err != nil {
			return err
		}
		for _, file := range packages {
			bug := filepath.Base(filepath.Dir(file))
			if !wanted.MatchString(bug) {
				continue
			}
			log.Printf("%s on %d CPUs", bug, cpus)
			cells, err := p.timeBug(bug, rounds)
			if err != nil {
				return fmt.Errorf("%s: %w", bug, err)
			}
			results.AppendRow(append(table.Row{bug, cpus}, cells...))
		}
	}
	_, err = fmt.Fprintf(out, "%s\n\n%s\n", cpu.Model(), results.RenderMarkdown())
	return err
}

// timeBug runs the two sides in turns, and returns their medians and how often each missed the bug.
func (p programs) timeBug(bug string, rounds int) (table.Row, error) {
	binary := p.path(bug + ".test")
	if output, err := exec.Command("go", "test", "-C", bugsFolder, "-race", "-c", "-o", binary, "./"+bug).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, output)
	}
	var ours, theirs []figures
	for range rounds {
		our, err := p.labTest(bug)
		if err != nil {
			return nil, err
		}
		their, err := repeatUntilFailure(binary)
		if err != nil {
			return nil, err
		}
		ours = append(ours, our)
		theirs = append(theirs, their)
	}
	middle := func(side []figures, figure string) string { return formatNumber(median(side, figure)) }
	misses := func(side []figures) string {
		count := 0.0
		for _, run := range side {
			count += run[missed]
		}
		return fmt.Sprintf("%.0f of %d", count, rounds)
	}
	return table.Row{
		middle(ours, tries), middle(ours, milliseconds), middle(ours, explainedMs), misses(ours),
		middle(theirs, tries), middle(theirs, milliseconds), misses(theirs),
	}, nil
}

func (p programs) labTest(bug string) (figures, error) {
	command := exec.Command(p.path("lab"), "test", "./"+bug, "--duration", searchLimit.String(), "--json", "--db", p.path("lab.db"))
	command.Dir = bugsFolder
	run, err := outputOf[runs.Run](command)
	if err != nil {
		return nil, err
	}
	measured := figures{
		tries:        float64(run.Schedules),
		milliseconds: 1000 * run.Searched.Seconds(),
		explainedMs:  1000 * run.Ended.Sub(run.Started).Seconds(),
	}
	if run.Finding == nil {
		measured[missed] = 1
	}
	return measured, nil
}

// repeatUntilFailure runs a test binary as go test does with a huge -count. It counts the tries by their -v lines.
func repeatUntilFailure(binary string) (figures, error) {
	lines, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer lines.Close()
	command := exec.Command(binary, "-test.count=1000000000", "-test.failfast", "-test.v")
	command.Stdout, command.Stderr = writer, writer
	start := time.Now()
	err = command.Start()
	writer.Close()
	if err != nil {
		return nil, err
	}
	defer command.Wait()         //nolint:errcheck // The test fails or is killed.
	defer command.Process.Kill() //nolint:errcheck // It may have ended.

	measured := figures{}
	for scanner := bufio.NewScanner(lines); ; {
		if err := lines.SetReadDeadline(time.Now().Add(hangSilence)); err != nil {
			return nil, err
		}
		if !scanner.Scan() {
			return measured, nil // The time is that of the last line.
		}
		measured[milliseconds] = 1000 * time.Since(start).Seconds()
		switch line := scanner.Text(); {
		case strings.HasPrefix(line, "=== RUN"):
			measured[tries]++
		case !strings.HasPrefix(line, "--- PASS"):
			return measured, nil // It is the start of a failure's report.
		case time.Since(start) > searchLimit:
			measured[missed] = 1
			return measured, nil
		}
	}
}
