package formats_test

import (
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/perf/benchfmt"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

func Example() {
	run := runs.Run{ID: 7, Result: lab.Result{Name: "counter", Mode: lab.Throughput, Sets: []lab.Set{
		{Threads: 1, Cycles: 400, OpsPerSec: 4e6},
		{Threads: 2, Cycles: 500, OpsPerSec: 5e6},
	}}}
	if err := formats.Runs(os.Stdout, formats.Benchfmt, run); err != nil {
		log.Fatal(err)
	}
	// Output:
	// BenchmarkLab/name=counter/mode=throughput/threads=1 400 250 ns/op
	// BenchmarkLab/name=counter/mode=throughput/threads=2 500 200 ns/op
}

// awkward has names that mean something to one format or another.
var awkward = []string{"=1+1", " @SUM(A1)", "-1_0", "<b>", "a|b", `"a", b`, "a\nb\x00\x1b[2J", "a b/c\u00a0d", "]]>", "\xff"}

// named puts a name in every place that a script controls.
func named(name string) runs.Run {
	set := lab.Set{
		Copies: 1, Threads: 1, Cycles: 10, Samples: []float64{1, 2, 3, 4, 5, 6},
		Outcomes: []lab.Outcome{{Key: name, Count: 10}},
		Calls:    &lab.Calls{FirstError: name, Actors: []lab.ActorCalls{{Name: name, Calls: 1}, {Calls: 1}}},
	}
	r := runs.Run{ID: 1, Machine: runs.Machine{CPUModel: name, CPUs: 2}}
	r.Request = runs.Request{File: name, Script: name, Params: map[string]string{name: name}}
	r.Result = lab.Result{
		Name: name, Mode: lab.Throughput, Status: lab.Failed, Message: name, Notes: []string{name}, CPUs: 2,
		OutcomeFields: []string{name}, State: lab.State{name: {Cells: []int64{1}}}, Sets: []lab.Set{set, set},
	}
	r.Sets[1].Copies = 2
	r.Sets[1].Threads = 2
	return r
}

func output(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func runsIn(t *testing.T, f formats.Format, rs ...runs.Run) string {
	t.Helper()
	return output(t, func(w io.Writer) error { return formats.Runs(w, f, rs...) })
}

// reports returns each kind of report on a run.
func reports(t *testing.T, f formats.Format, r runs.Run) []string {
	t.Helper()
	list := []string{
		runsIn(t, f, r), runsIn(t, f, r, r),
		output(t, func(w io.Writer) error { return formats.Show(w, f, r) }),
		output(t, func(w io.Writer) error { return formats.History(w, f, []runs.Run{r}) }),
	}
	if f != formats.Benchfmt {
		bare := named("bare")
		list = append(list, output(t, func(w io.Writer) error { return formats.Comparison(w, f, scaling.Compare(bare, r).FailOver(0.1)) }))
	}
	return list
}

func TestNamesStayText(t *testing.T) {
	checks := map[formats.Format]func(out string) error{
		formats.Table: lacks(`\x1b`),
		formats.Markdown: func(out string) error {
			return lacks(`(?m)<b>|^\|.*a\|b`)(regexp.MustCompile("(?s)```.*?```").ReplaceAllString(out, ""))
		},
		formats.HTML:     lacks(`<b>|<script|<link|src=|href="[^#]|url\(|ZgotmplZ`),
		formats.Benchfmt: lacks(`(?m)^b`),
		formats.JUnit:    func(out string) error { return xml.Unmarshal([]byte(out), &struct{}{}) },
		formats.JSON: func(out string) error {
			first, _, _ := strings.Cut(out, "\n")
			return json.Unmarshal([]byte(first), &struct{}{})
		},
		formats.CSV: func(out string) error {
			rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
			if err != nil {
				return err
			}
			return lacks(`(?m)^\s*([=@+]|-1_)`)(strings.Join(slices.Concat(rows...), "\n"))
		},
	}
	for f, check := range checks {
		for _, name := range awkward {
			for _, out := range reports(t, f, named(name)) {
				if err := check(out); err != nil || strings.ContainsAny(out, "\x00\x1b") {
					t.Errorf("%s of %q: %v, in\n%s", f, name, err, out)
				}
			}
		}
	}
}

// lacks returns a check that some output has no match of a pattern.
func lacks(pattern string) func(string) error {
	re := regexp.MustCompile(pattern)
	return func(out string) error {
		if found := re.FindString(out); found != "" {
			return fmt.Errorf("found %q", found)
		}
		return nil
	}
}

func TestEveryFormatTakesARunWithoutFigures(t *testing.T) {
	for _, name := range []string{"table", "JSON", " csv", "markdown", "junit", "benchfmt", "html"} {
		f, err := formats.Parse(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, sets := range [][]lab.Set{nil, {{Threads: 1}, {Threads: 2}}} {
			r := runs.Run{Result: lab.Result{Mode: lab.Throughput, Status: lab.Running, Sets: sets}}
			if err := lacks(`NaN|Inf\b|null`)(strings.Join(reports(t, f, r), "")); err != nil {
				t.Errorf("%s: %v", f, err)
			}
		}
	}
	if _, err := formats.Parse("xml"); err == nil || !strings.Contains(err.Error(), "junit") {
		t.Errorf("got %v", err)
	}
}

func TestCSV(t *testing.T) {
	want := `id,name,mode,status,copies,threads,cycles,elapsed_ns,ns_per_cycle,ops_per_sec,median_ns,p99_ns,outcome,count,grade
1,'=1+1,throughput,failed,1,1,10,0,0,0,0,0,-1,10,
1,'=1+1,throughput,failed,2,2,10,0,0,0,0,0,,,
`
	r := named("=1+1")
	r.Sets[0].Outcomes[0].Key = "-1"
	r.Sets[1].Outcomes = nil
	if got := runsIn(t, formats.CSV, r); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestOnlyAPassIsASuccessInJUnit(t *testing.T) {
	for status, want := range map[lab.Status]string{
		lab.Passed: `failures="0" errors="0" skipped="0"`, lab.Failed: "<failure", lab.Hung: "<failure", lab.Inconclusive: "<failure",
		lab.Errored: "<error", lab.Cancelled: "<error", lab.Interrupted: "<error", lab.Queued: "<skipped", lab.Running: "<skipped",
	} {
		if out := runsIn(t, formats.JUnit, runs.Run{Result: lab.Result{Status: status}}); !strings.Contains(out, want) {
			t.Errorf("%s lacks %s:\n%s", status, want, out)
		}
	}
}

func TestJUnitNamesSuitGitLabAndJenkins(t *testing.T) {
	run := func(file, name string) runs.Run {
		return runs.Run{Request: runs.Request{File: file}, Result: lab.Result{Name: name}}
	}
	out := runsIn(t, formats.JUnit, run("./locks/v1.2.lua", "plain"), run("b.lua", "plain (2)"), run("b.lua", "plain"), run("", "plain"))

	type test struct {
		Class string `xml:"classname,attr"`
		Name  string `xml:"name,attr"`
	}
	var got struct {
		Tests []test `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal([]byte(out), &got); err != nil {
		t.Fatal(err)
	}
	want := []test{{"locks/v1_2", "plain"}, {"b", "plain (2)"}, {"b", "plain (3)"}, {"lab", "plain (4)"}}
	if !slices.Equal(got.Tests, want) {
		t.Errorf("got %q, want %q", got.Tests, want)
	}
}

func TestBenchstatsReaderGetsEverySet(t *testing.T) {
	for _, name := range awkward {
		reader := benchfmt.NewReader(strings.NewReader(runsIn(t, formats.Benchfmt, named(name))), "out")
		sets := 0
		for reader.Scan() {
			sets++
			result, ok := reader.Result().(*benchfmt.Result)
			if !ok {
				t.Fatalf("%q: %v", name, reader.Result())
			}
			_, parts := result.Name.Parts()
			if _, timed := result.Value("sec/op"); len(parts) != 3 || !timed {
				t.Errorf("%q: got %s %v", name, result.Name, result.Values)
			}
		}
		if sets != 2 {
			t.Errorf("%q: got %d lines for 2 sets", name, sets)
		}
	}
}

func TestEveryFormatGivesTheSameCost(t *testing.T) {
	// Most samples miss the pauses, which make the set four times as slow.
	paused := lab.Set{Copies: 1, Threads: 1, Cycles: 750, OpsPerSec: 250, NsPerCycle: 4e6, Samples: []float64{1000, 1000, 1000, 1000, 100, 100}}
	steady := lab.Set{Copies: 2, Threads: 2, Cycles: 1500, OpsPerSec: 500, NsPerCycle: 2e6}
	r := runs.Run{Result: lab.Result{Mode: lab.Throughput, Status: lab.Passed, Sets: []lab.Set{paused, steady}}}
	for format, pattern := range map[formats.Format]string{
		formats.Table:    `(?s)4.00 ms +250 .* 2.00×.*█ 250/s`,
		formats.Markdown: `\| 4.00 ms \| 250 \|`,
		formats.HTML:     `>4.00 ms</td><td[^>]*>250<`,
		formats.CSV:      `,4000000,250,`,
		formats.JSON:     `"ns_per_cycle":4000000,"ops_per_sec":250`,
		formats.Benchfmt: `\A\S+threads=1 750 4e\+06 ns/op\n\S+threads=2`,
	} {
		if out := runsIn(t, format, r); !regexp.MustCompile(pattern).MatchString(out) {
			t.Errorf("%s has no match of %s:\n%s", format, pattern, out)
		}
	}
	if got := scaling.Compare(r, r).Sets[0].ANs; got != 4e6 {
		t.Errorf("a comparison takes it for %v ns", got)
	}
}

func TestHTMLDrawsTheFitAndMarksTheCPUs(t *testing.T) {
	r := runs.Run{Result: lab.Result{Name: "pool", Mode: lab.Throughput, CPUs: 4}}
	law := scaling.Fit{Single: 100, Contention: 0.1, Coherence: 0.01}
	for n := 1; n <= 32; n *= 2 {
		r.Sets = append(r.Sets, lab.Set{Copies: n, Threads: n, OpsPerSec: law.At(float64(n))})
	}
	out := runsIn(t, formats.HTML, r)
	if strings.Count(out, "<svg") != 2 || !strings.Contains(out, "Universal Scalability Law") || !strings.Contains(out, "CPUs: 4") {
		t.Errorf("got\n%s", out)
	}
	if err := formats.Document(io.Discard, formats.CSV, report.Runs(r)); err == nil {
		t.Error("a document has no CSV")
	}
}
