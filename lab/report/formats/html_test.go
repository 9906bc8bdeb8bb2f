package formats_test

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/report/formats"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// wantInOrder checks that a text has some pieces, one after another.
func wantInOrder(t *testing.T, text string, pieces ...string) {
	t.Helper()
	rest := text
	for _, piece := range pieces {
		_, after, found := strings.Cut(rest, piece)
		if !found {
			t.Errorf("%q is missing, or out of order, in\n%s", piece, text)
			return
		}
		rest = after
	}
}

func TestOnlyAPageHasTheTimelinesOfOutcomesThatAreNoFault(t *testing.T) {
	witness := &explain.Witness{Threads: []string{"left"}, Steps: []explain.Step{{Thread: 1, Line: 2, Action: "reads"}}, Cause: "No cure."}
	model := &explain.Explanation{
		Outcomes: []explain.Outcome{
			{Key: "1", Model: explain.SC, Grade: "allowed", Witness: witness},
			{Key: "2", Model: explain.SC, Grade: "interesting", Witness: witness},
		},
		Races: []explain.Race{{Field: "x", Lines: [2]int{1, 2}, Witness: witness}, {Field: "y", Lines: [2]int{2, 2}, Witness: witness}},
	}
	run := runs.Run{Result: lab.Result{Status: lab.Passed, Sets: []lab.Set{{Model: model}}}, Request: runs.Request{Script: "one\ntwo"}}
	const link = `<a href="#listing1-line2">2</a>`
	wantInOrder(t, runsIn(t, formats.HTML, run),
		"the interesting outcome 2</h2>", link, "No cure.",
		`lines <a href="#listing1-line1">1</a> and `+link, "race on s.x, at lines 1 and 2</h2>", "race on s.y, at line 2</summary>",
		"the allowed outcome 1</summary>", "an ordinary interleaving: each",
		`id="listing1-line2"`)
	wantInOrder(t, runsIn(t, formats.HTML, run, run), "interesting outcome 2</h2>", "interesting outcome 2</h2>")
	for _, format := range []formats.Format{formats.Table, formats.Markdown} {
		if out := runsIn(t, format, run); strings.Contains(out, "outcome") || strings.Contains(out, "race on s.y") {
			t.Errorf("%s has a timeline that is for pages:\n%s", format, out)
		}
	}
}

func TestAPageHasTheFirstRecords(t *testing.T) {
	run := runs.Run{ID: 3, Records: 5000}
	for n := range int64(150) {
		run.FirstRecords = append(run.FirstRecords, runs.Record{Value: fmt.Sprint("<v", n+1), Cycle: n})
	}
	wantInOrder(t, runsIn(t, formats.HTML, run), " open>", "1 to 100 of 5,000", "&lt;v1<", "101 to 150 of 5,000", "&lt;v150<", "lab show 3 --records")
}

func TestAFindingsStepsLinkToItsOwnSource(t *testing.T) {
	first := hungTest("a")
	first.Finding.Excerpts = []runs.Excerpt{{File: "pool.go", FirstLine: 87, Lines: []string{"before", "<-first"}}, {File: "pool.go", FirstLine: 3, Lines: []string{"top"}}}
	second := hungTest("b")
	second.ID++
	second.Finding.Excerpts = []runs.Excerpt{{File: "pool.go", FirstLine: 88, Lines: []string{"<-second"}}}
	wantInOrder(t, runsIn(t, formats.HTML, first, second),
		`<a href="#listing1-line88">pool.go:88</a>`, "--replay TOKEN", "top", "before", `id="listing1-line88"`, "&lt;-first",
		`<a href="#listing2-line88">pool.go:88</a>`, `id="listing2-line88"`, "&lt;-second")
	if out := runsIn(t, formats.Table, first); strings.Contains(out, "before") {
		t.Errorf("a terminal gets the excerpts:\n%s", out)
	}
}

func TestTestsAreListedByPackageWithFailuresFirst(t *testing.T) {
	var tests []runs.Run
	add := func(pkg, name string, status lab.Status) {
		tests = append(tests, runs.Run{
			ID: int64(len(tests) + 1), Result: lab.Result{Name: name, Status: status}, Request: runs.Request{Kind: runs.Test, Package: pkg},
		})
	}
	add("a", "TestA", lab.Passed)
	add("b", "TestB", lab.Inconclusive)
	add("c", "TestC", lab.Passed)
	add("c", "TestD", lab.Failed)
	wantInOrder(t, output(t, func(w io.Writer) error { return formats.Runs(w, formats.Markdown, tests...) }),
		"c: 2 tests (1 failed)", "TestD", "TestC", "b: 1 test", "TestB", "a: 1 test", "TestA", "TestD: failed", "TestB: inconclusive")
}

func TestThePoolSizeComesFirstAndIsMarked(t *testing.T) {
	run := runs.Run{Result: lab.Result{Mode: lab.Throughput, Status: lab.Passed}, Request: runs.Request{Settings: runs.Settings{PoolSize: true}}}
	for threads := 1; threads <= 8; threads *= 2 {
		rate := 100 * float64(min(threads, 4))
		run.Sets = append(run.Sets, lab.Set{Copies: threads, Threads: threads, Cycles: 100, OpsPerSec: rate, Samples: []float64{rate, rate, rate}})
	}
	run.RecommendedThreads = scaling.Recommend(run.Sets).Threads
	wantInOrder(t, runsIn(t, formats.HTML, run), "Recommended: 4 threads</h2>", `>4</td><td class="good" data-title="Pool"`, ">recommended<", "Recommended: 4 threads</li>")
}

func TestAWideIntervalDoesNotFlattenAChart(t *testing.T) {
	steady := lab.Set{Threads: 1, OpsPerSec: 100, Samples: []float64{100, 100, 100, 100, 100, 100}}
	noisy := lab.Set{Threads: 2, OpsPerSec: 100, Samples: []float64{30, 170, 30, 170, 30, 170}}
	out := runsIn(t, formats.HTML, runs.Run{Result: lab.Result{Mode: lab.Throughput, Sets: []lab.Set{steady, noisy}}})
	costTicks := regexp.MustCompile(`>([\d.]+) ms</text>`).FindAllStringSubmatch(out, -1)
	if len(costTicks) == 0 || !strings.Contains(out, "interval is off the chart") {
		t.Fatalf("got\n%s", out)
	}
	var top float64
	if _, err := fmt.Sscan(costTicks[len(costTicks)-1][1], &top); err != nil || top > 15 {
		t.Errorf("the points are at 10 ms, and the axis goes up to %v (%v)", top, err)
	}
}
