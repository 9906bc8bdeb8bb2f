package main

// A script chooses its names, messages and log, so whatever is printed for people
// has its control characters escaped. Otherwise a script could drive the terminal.

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"
)

// printLines writes lines that are no part of the result: remarks, and what a script
// prints. If they cannot be written, the command goes on.
func printLines(w io.Writer, lines ...string) {
	if len(lines) == 0 {
		return
	}
	var all strings.Builder // one write, since a script may print thousands of lines at once
	for _, line := range lines {
		all.WriteString(report.EscapeLines(line) + "\n")
	}
	_, _ = io.WriteString(w, all.String())
}

func printError(w io.Writer, err error) { printLines(w, "lab: "+err.Error()) }

// printResult writes a command's result: the value with --json, and otherwise one formatted line.
func printResult[T any](c *cli.Context, value T, format string, args ...any) error {
	if c.Bool("json") {
		return json.NewEncoder(c.App.Writer).Encode(value)
	}
	_, err := fmt.Fprintln(c.App.Writer, report.Escape(fmt.Sprintf(format, args...)))
	return err
}

// printScript writes a script's text: exactly for a file or a pipe, and escaped for a terminal.
func printScript(w io.Writer, text string) error {
	if _, isTerminal := terminal(w); isTerminal {
		text = report.EscapeLines(strings.ReplaceAll(text, "\r\n", "\n"))
	}
	_, err := io.WriteString(w, text)
	return err
}

// terminal reports whether w is a terminal, and returns its descriptor if so.
func terminal(w io.Writer) (fd int, ok bool) {
	file, ok := w.(*os.File)
	if !ok {
		return 0, false
	}
	fd = int(file.Fd())
	return fd, term.IsTerminal(fd)
}

// countRuns returns "1 run", or "1,000 runs".
func countRuns(n int) string {
	if n == 1 {
		return "1 run"
	}
	return report.Count(int64(n)) + " runs"
}
