package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// expect checks for pieces of a document's text, whatever the spacing. A piece after "!" must be absent.
func expect(t *testing.T, d Document, pieces ...string) {
	t.Helper()
	text := strings.Join(strings.Fields(d.String()), " ")
	for _, piece := range pieces {
		if piece, absent := strings.CutPrefix(piece, "!"); strings.Contains(text, piece) == absent {
			t.Errorf("%q should be absent: %v, in\n%s", piece, absent, d)
		}
	}
}

func lockstep(name string, threads ...int) lab.Result {
	r := lab.Result{Name: name, Mode: lab.Lockstep, Status: lab.Passed, CPUs: 2, RoundTripNs: 65}
	for _, n := range threads {
		r.Sets = append(r.Sets, lab.Set{
			Copies: n, Threads: n, Cycles: 1e6, Elapsed: time.Duration(n) * time.Second, NsPerCycle: float64(n) * 1000,
			EmptyCycleNs: 80, Oversubscribed: n > 2,
		})
	}
	return r
}

// steady has a set for each rate, at 1, 2, 3... threads.
func steady(rates ...float64) lab.Result {
	r := lab.Result{Name: "calls", Mode: lab.Throughput, Status: lab.Passed}
	for i, rate := range rates {
		set := lab.Set{Copies: i + 1, Threads: i + 1}
		for j := range 9 {
			set.Samples = append(set.Samples, rate*(0.996+0.001*float64(j)))
		}
		r.Sets = append(r.Sets, set)
	}
	return r
}

func TestLockstep(t *testing.T) {
	r := lockstep("inc", 2, 4)
	r.Status, r.Message, r.Notes, r.RoundTripAfterNs = lab.Failed, "inc.lua:3: lost 5", []string{"set aside"}, 430
	r.State = lab.State{
		"count": {Cells: []int64{1234}}, "done": {Cells: []int64{1}, Bool: true}, "slots": {Cells: make([]int64, 5000), Array: true},
	}
	expect(t, Results(r),
		"inc: failed (lockstep, 2 CPUs) inc.lua:3: lost 5",
		"Threads Total Per cycle Empty cycle Cycles", "2 2.00 s 2.00 µs 80.0 ns 1,000,000 *4 4.00 s",
		"count = 1,234; done = true; slots = {0, 0, 0, 0, 0, 0, 0, 0, … of 5,000}",
		"* More threads than CPUs", "took 65.0 ns", "from 65.0 ns to 430 ns", "set aside", "!Outcome", "!Noisy")
}

func TestASuiteIsOneTable(t *testing.T) {
	d := Results(lockstep("plain", 1, 2, 2), lockstep("atomic", 2, 4), lab.Result{Name: "later", Status: lab.Queued})
	expect(t, d, "plain atomic Threads Total Per cycle Total Per cycle",
		"1 1.00 s 1.00 µs 2 2.00 s 2.00 µs 2.00 s 2.00 µs 2 2.00 s 2.00 µs *4 4.00 s 4.00 µs",
		"plain: passed", "atomic: passed", "later: queued", "An empty cycle costs 80.0 ns at 1 thread")
	if n := strings.Count(d.String(), "Threads"); n != 1 {
		t.Errorf("got %d tables", n)
	}
}

func manyOutcomes() lab.Result {
	r := lockstep("many", 2)
	for i := range lab.MaxOutcomes {
		r.Sets[0].Outcomes = append(r.Sets[0].Outcomes, lab.Outcome{Key: fmt.Sprint("k", i, "_"), Count: int64(i + 1)})
	}
	return r
}

func TestALongListHidesNothingForbidden(t *testing.T) {
	r := manyOutcomes()
	want := []string{"k0_ ", "k65535_ ", "k7777_ ", "(65,404 more)", "!k9000_"}
	r.Sets[0].Outcomes[7777].Grade = lab.Interesting
	for i := 5000; i < 5100; i++ {
		r.Sets[0].Outcomes[i].Grade = lab.Forbidden
		want = append(want, fmt.Sprint("k", i, "_ "))
	}
	expect(t, Results(r), want...)
}

func TestTheModelIsNeverShownAsAnObservation(t *testing.T) {
	r := lockstep("sb", 2)
	r.Sets[0].Outcomes = []lab.Outcome{{Key: "0_0", Count: 1}, {Key: "0_1", Count: 3}}
	r.Sets[0].Model = &explain.Explanation{Complete: true, Outcomes: []explain.Outcome{
		{Key: "0_0", Model: explain.TSO}, {Key: "0_1", Model: explain.SC}, {Key: "1_1", Model: explain.SC},
	}}
	expect(t, Results(r), "0_0 25.00% 1 - needs reordering 0_1 75.00% 3 -", "Possible but not seen: 1_1.", "!1_1 0")
}

func TestThroughput(t *testing.T) {
	r := steady(1e6, 1.5e6)
	r.Sets[1].Calls = &lab.Calls{MedianNs: 40, P99Ns: 9000, Errors: 1200, FirstError: "refused", Actors: []lab.ActorCalls{
		{Name: "get", Calls: 75, Fewest: 25, Most: 50}, {Name: "put", Calls: 25, Fewest: 25, Most: 25},
	}}
	expect(t, Results(r), "1.50 M ±0.2% 1.50× 40.0 ns 9.00 µs 2.00× 1,200 get: 75.00%, put: 25.00%", "refused",
		"1 │"+strings.Repeat("█", 32)+" 1.00 M/s", "!Noisy")
	r.Sets[0].Samples = []float64{1, 1, 2, 2, 3, 3}
	r.Sets[1].Samples = r.Sets[1].Samples[:2]
	expect(t, Results(r), "Noisy: timings vary by ±47% at 1 thread.", "1.49 M ?")
}

func TestPoolAdvice(t *testing.T) {
	advice := func(rates ...float64) Document {
		return Runs(runs.Run{Result: steady(rates...), Request: runs.Request{Settings: runs.Settings{PoolSize: true}}})
	}
	expect(t, advice(100, 196, 200), "Recommended: 2 threads", "within 5% of the best (200 at 3 threads)", "do not support", "!rising")
	expect(t, advice(100, 200, 300, 400, 500), "Recommended: 5 threads", "still rising", "contention 0, coherence 0", "!peak")
	law := scaling.Fit{Single: 100, Contention: 0.1, Coherence: 0.1}
	expect(t, advice(law.At(1), law.At(2), law.At(3), law.At(4), law.At(5)), "contention 0.1, coherence 0.1, predicted peak at 3 threads")
	expect(t, advice(0, 0), "No call finished", "!Recommended")
}

func TestShowAndHistory(t *testing.T) {
	start := time.Date(2030, 1, 2, 3, 4, 5, 0, time.Local)
	r := runs.Run{
		ID: 1234, Result: lockstep("inc", 1, 2), Submitted: start, Started: start, Ended: start.Add(3 * time.Second),
		Machine: runs.Machine{CPUModel: "Some CPU", CPUs: 2, OS: "linux", Arch: "arm64", GoVersion: "go1"},
		Request: runs.Request{
			File: "inc.lua", Script: "return {\r\n}\r\n", Seed: 7, Params: map[string]string{"n": "3", "a": "b"},
			Settings: runs.Settings{Threads: []int{1, 2}, FailFast: true},
		},
	}
	expect(t, Show(r), "run 1234", "Parameters a=b, n=3", "--threads 1,2 --fail-fast", "Seed 7", "Some CPU, 2 CPUs, linux/arm64, go1", "1 return { 2 }")
	expect(t, History([]runs.Run{r}), "1234 inc passed lockstep 1,2 2,000,000 3.00 s 2030-01-02 03:04:05")
	expect(t, History(nil), "No runs.")
}

func TestComparison(t *testing.T) {
	a, b := runs.Run{ID: 1, Result: steady(1e6, 1e6)}, runs.Run{ID: 2, Result: steady(1e6, 5e5)}
	b.Script, b.Sets[0].Outcomes = "new", []lab.Outcome{{Key: "0_0", Count: 4000, Grade: lab.Forbidden}}
	expect(t, Comparison(scaling.Compare(a, b).FailOver(0.1)),
		"1 1.00 µs 1.00 µs +0.0% ±5% 1.000 similar 2 1.00 µs 2.00 µs +100.0% ±5% 0.000 slower",
		"1 0_0 came 4,000 forbidden", "The scripts differ.", "Gate: failed")
	b.Sets = nil
	expect(t, Comparison(scaling.Compare(a, b)), "no common set", "!Gate")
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

func TestMarkdownKeepsTextAsText(t *testing.T) {
	table := &Table{Columns: []Column{{Group: "g*", Title: "t"}}, Rows: [][]Cell{{{Text: "a|b\\|\n<b>"}}}}
	for want, block := range map[string]Block{
		`## \<b\>\[x\](y) \_a\_ 1_2_0 \&amp;`:   {Heading: "<b>[x](y) _a_ 1_2_0 &amp;"},
		`1\. not a list`:                        {Text: "1. not a list"},
		`\---`:                                  {Text: "---"},
		`1.5 is a number`:                       {Text: "1.5 is a number"},
		"````\n```\n# x\n````":                  {Text: "```\n# x"},
		`| g\*: t |`:                            {Table: table},
		`| a\|b` + `\\\\\|` + `\\n\<b\>` + " |": {Table: table},
	} {
		var out strings.Builder
		if err := (Document{block}).WriteMarkdown(&out); err != nil || !strings.Contains("\n"+out.String(), "\n"+want+"\n") {
			t.Errorf("got %s, want %s", &out, want)
		}
	}
}

func TestProgressLine(t *testing.T) {
	r := lockstep("a\nb", 1, 2)
	r.Sets[1].Outcomes = slices.Repeat([]lab.Outcome{{Count: 600, Grade: lab.Forbidden}}, 2)
	if got, want := ProgressLine(r), `a\nb: 2 threads, 2,000,000 cycles, 1,200 forbidden`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkText(b *testing.B) {
	forbidden := manyOutcomes()
	for i := range forbidden.Sets[0].Outcomes {
		forbidden.Sets[0].Outcomes[i].Grade = lab.Forbidden
	}
	for name, r := range map[string]lab.Result{"small": lockstep("a", 1, 2), "most outcomes": manyOutcomes(), "all forbidden": forbidden} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := Text(io.Discard, r); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
