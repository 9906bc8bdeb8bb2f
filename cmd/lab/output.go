package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"
)

// say writes remarks that may hold a script's text. If they cannot be written, the command goes on.
func say(w io.Writer, lines ...string) {
	var all strings.Builder
	for _, line := range lines {
		all.WriteString(report.EscapeLines(line) + "\n")
	}
	if all.Len() > 0 {
		_, _ = io.WriteString(w, all.String())
	}
}

// answer writes a command's result: value with --json, and else one line.
func answer[T any](c *cli.Context, value T, format string, args ...any) error {
	if c.Bool("json") {
		return json.NewEncoder(c.App.Writer).Encode(value)
	}
	_, err := fmt.Fprintln(c.App.Writer, report.Escape(fmt.Sprintf(format, args...)))
	return err
}

// terminal returns the descriptor of w, if it is a terminal.
func terminal(w io.Writer) (fd int, ok bool) {
	file, ok := w.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// verbatim writes a script's text: exactly for a file or a pipe, and escaped for a terminal.
func verbatim(w io.Writer, text string) error {
	if _, ok := terminal(w); ok {
		text = report.EscapeLines(strings.ReplaceAll(text, "\r\n", "\n"))
	}
	_, err := io.WriteString(w, text)
	return err
}

// A progress keeps one line at the foot of a terminal up to date. Elsewhere it writes nothing.
type progress struct {
	w     io.Writer
	shown bool
}

const eraseLine = "\r\x1b[K"

func (p *progress) show(result lab.Result) {
	fd, ok := terminal(p.w)
	if !ok || os.Getenv("TERM") == "dumb" {
		return
	}
	line := report.ProgressLine(result)
	if width, _, err := term.GetSize(fd); err == nil && width > 1 {
		line = text.Snip(line, width-1, "…") // a line that wraps could not be erased
	}
	fmt.Fprint(p.w, eraseLine+line)
	p.shown = true
}

func (p *progress) erase() {
	if p.shown {
		fmt.Fprint(p.w, eraseLine)
		p.shown = false
	}
}

func countRuns(n int) string {
	if n == 1 {
		return "1 run"
	}
	return report.Count(int64(n)) + " runs"
}
