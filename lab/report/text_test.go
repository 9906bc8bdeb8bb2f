package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func TestATerminalGetsEveryWordAndNoLineTooWide(t *testing.T) {
	var suite []lab.Result
	for i := range 7 {
		suite = append(suite, lab.Result{
			Name: fmt.Sprint("仕事", i), Mode: lab.Throughput, Status: lab.Passed, Message: strings.Repeat("many words ", 20),
			Sets: []lab.Set{{Threads: 1, OpsPerSec: 1e6, NsPerCycle: 1e3}, {Threads: 2, OpsPerSec: 2e6, NsPerCycle: 500}},
		})
	}
	long := Cell{Text: strings.Repeat("a step ", 9) + "ends", Tone: Bad}
	timeline := &Table{
		Columns: []Column{{Title: "Step", Numeric: true}, {Title: "One"}, {Title: "Two"}, {Title: "Three"}, {Title: "Four"}},
		Rows:    [][]Cell{{{Text: "1"}, long, long, long, long}},
	}
	for _, d := range []Document{Results(suite...), {{Table: timeline}}} {
		for _, width := range []int{60, 80, 120} {
			got := text.StripEscape(onTerminal(d, width))
			if text.LongestLineLen(got) > width {
				t.Errorf("wider than %d:\n%s", width, got)
			}
			for word := range strings.FieldsSeq(d.String()) {
				if !strings.ContainsAny(word, "─│") && strings.Count(got, word) < strings.Count(d.String(), word) {
					t.Errorf("at %d, lost %q:\n%s", width, word, got)
				}
			}
		}
		if got := text.StripEscape(onTerminal(d, 1000)); got != d.String() {
			t.Errorf("what fits was changed:\n%s", got)
		}
	}
}

func TestANarrowHistoryLosesOnlyMinorColumns(t *testing.T) {
	r := runs.Run{ID: 1, Submitted: time.Now(), Result: lab.Result{
		Name: "double_checked_locking", Mode: lab.Throughput, Status: lab.Inconclusive, Sets: []lab.Set{{Threads: 2, Cycles: 1e8}},
	}}
	got := onTerminal(History([]runs.Run{r}), 80)
	if strings.Count(got, "ID") != 1 || strings.Contains(got, "Mode") || !strings.Contains(got, "Submitted") {
		t.Errorf("got:\n%s", got)
	}
}

func TestColourIsOnlyForTerminals(t *testing.T) {
	d := Results(lockstep("a\x1b[2J", 2))
	if coloured := onTerminal(d, 0); !strings.Contains(coloured, "\x1b[1;32ma\\x1b[2J: passed") {
		t.Errorf("got %q", coloured)
	}
	var out strings.Builder
	if err := d.WriteText(&out); err != nil || strings.Contains(out.String(), "\x1b") {
		t.Errorf("got %q, %v", &out, err)
	}
}

func TestWideCharactersLineUp(t *testing.T) {
	table := &Table{
		Columns: []Column{{Title: "名前"}, {Title: "N", Numeric: true}},
		Rows:    [][]Cell{{{Text: "计数器"}, {Text: "1"}}, {{Text: "abc"}, {Text: "22"}}},
	}
	const want = " 名前     N\n───────────\n 计数器   1\n abc     22\n"
	if got := (Document{{Table: table}}).String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// onTerminal prints a document as for a colour terminal of some width.
func onTerminal(d Document, width int) string {
	printer := newPrinter()
	printer.Width = width
	printer.Colour = true
	return printer.Print(d)
}
