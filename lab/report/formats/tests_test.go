package formats_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// hungTest has a finding and a workload, and puts the text in every place that a Go test controls.
func hungTest(text string) runs.Run {
	return runs.Run{
		ID: 7,
		Result: lab.Result{
			Name: "TestStop", Mode: runs.Explore, Status: lab.Hung, Message: text, Notes: []string{text},
			Schedules: 14, Searched: 28 * time.Microsecond,
			Workloads: []lab.Result{{Name: text, Mode: lab.Stress, Status: lab.Passed, Sets: []lab.Set{
				{Copies: 1, Threads: 2, Cycles: 9, Outcomes: []lab.Outcome{{Key: "1_2", Count: 9}}},
			}}},
		},
		Request: runs.Request{Kind: runs.Test, Package: "example.com/pool", Seed: 5, Test: runs.TestSettings{
			Packages: []string{"./pool"}, Run: "Stop/it's", BuildFlags: []string{"-tags", text},
		}},
		Finding: &runs.Finding{
			Kind: "deadlock", Replay: "TOKEN", Threads: []string{"the test", "go at " + text}, Cause: text,
			Steps: []explain.Step{{Thread: 2, File: "pool.go", Line: 88, Source: text, Action: "waits"}, {Thread: 99, Action: text}},
		},
		Log: []string{"printed " + text},
	}
}

func TestEachFormatReportsGoTests(t *testing.T) {
	skipped := runs.Run{ID: 8, Request: runs.Request{Kind: runs.Test, Package: "example.com/other"}}
	skipped.Result = lab.Result{Name: "TestLater", Mode: runs.Explore, Status: lab.Passed, Skipped: true}
	for format, words := range map[formats.Format][]string{
		formats.Table: {
			"2 tests (1 hung, 1 skipped), 14 schedules", "TestStop: hung (run 7, example.com/pool, 14 schedules)",
			"printed a b", "TestStop > a b: passed", "1_2", "pool.go:88 | a b", "go at a b", "pool.go:88: waits",
			`lab test ./pool --run 'Stop/it'\''s' --race=false --replay TOKEN -- -tags 'a b'` + "\n",
		},
		formats.JSON:     {`"schedules":14`, `"package":"example.com/pool"`, `"skipped":true`, `"replay":"TOKEN"`},
		formats.CSV:      {",grade,package\n", "7,TestStop,explore,hung,,,14,28000,", "7,TestStop > a b,stress,passed,1,2,9,", "1_2,9,,example.com/pool\n"},
		formats.JUnit:    {`tests="2" failures="1" errors="0" skipped="1"`, `name="TestStop" classname="example.com/pool"`, "--replay TOKEN"},
		formats.Benchfmt: {"pkg: example.com/pool", "BenchmarkLab/name=TestStop/mode=explore/race=false 14 2000 ns/op"},
		formats.Markdown: {"pool.go:88: waits", "--replay TOKEN"},
		formats.HTML:     {"pool.go:88: waits", "--replay TOKEN"},
	} {
		got := output(t, func(w io.Writer) error { return formats.Runs(w, format, hungTest("a b"), skipped) })
		for _, want := range words {
			if !strings.Contains(got, want) {
				t.Errorf("%s: want %q in:\n%s", format, want, got)
			}
		}
	}
}

func TestTextFromAGoTestStaysText(t *testing.T) {
	for _, format := range formats.All() {
		got := output(t, func(w io.Writer) error { return formats.Show(w, format, hungTest("\x1b[2J<script>")) })
		isMarkup := format == formats.HTML || format == formats.JUnit
		if strings.Contains(got, "\x1b") || isMarkup && strings.Contains(got, "<script>") {
			t.Errorf("%s:\n%s", format, got)
		}
	}
}

func TestATimelineOfManyGoroutinesStillNamesThem(t *testing.T) {
	run := hungTest("")
	run.Finding = &runs.Finding{Threads: strings.Fields("a b c d e f seventh")}
	for thread := range run.Finding.Threads {
		run.Finding.Steps = append(run.Finding.Steps, explain.Step{Thread: thread + 1, Action: "waits"})
	}
	got := output(t, func(w io.Writer) error { return formats.Runs(w, formats.Table, run) })
	if !strings.Contains(got, "7  seventh") {
		t.Errorf("got:\n%s", got)
	}
}
