package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// words returns a document's text with single spaces between its words.
func words(d Document) string { return strings.Join(strings.Fields(d.String()), " ") }

// expect checks that a document has some pieces of text, whatever their spacing.
func expect(t *testing.T, d Document, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(words(d), piece) {
			t.Errorf("%q is missing from\n%s", piece, d)
		}
	}
}

func expectNo(t *testing.T, d Document, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if strings.Contains(words(d), piece) {
			t.Errorf("%q should not be in\n%s", piece, d)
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

// steady has a throughput set for each rate, at 1, 2, 3... threads.
func steady(rates ...float64) lab.Result {
	r := lab.Result{Name: "calls", Mode: lab.Throughput, Status: lab.Passed}
	for i, rate := range rates {
		set := lab.Set{Copies: i + 1, Threads: i + 1, OpsPerSec: rate}
		for j := range 9 {
			set.Samples = append(set.Samples, rate*(0.996+0.001*float64(j)))
		}
		r.Sets = append(r.Sets, set)
	}
	return r
}

func TestLockstep(t *testing.T) {
	r := lockstep("inc", 2, 4)
	r.Status = lab.Failed
	r.Message = "inc.lua:3: lost 5"
	r.Notes = []string{"set aside"}
	r.RoundTripAfterNs = 430
	r.State = lab.State{
		"count": {Cells: []int64{1234}}, "done": {Cells: []int64{1}, Bool: true}, "slots": {Cells: make([]int64, 5000), Array: true},
	}
	expect(t, Results(r),
		"inc: failed (lockstep, 2 CPUs) inc.lua:3: lost 5",
		"Threads Total Per cycle Empty cycle Cycles", "2 2.00 s 2.00 µs 80.0 ns 1,000,000 *4 4.00 s",
		"count = 1,234; done = true; slots = {0, 0, 0, 0, 0, 0, 0, 0, … of 5,000}",
		"* More threads than CPUs", "took 65.0 ns", "from 65.0 ns to 430 ns", "set aside")
	expectNo(t, Results(r), "Outcome", "Noisy")
}

func TestASuiteIsOneTable(t *testing.T) {
	d := Results(lockstep("plain", 1, 2, 2), lockstep("atomic", 2, 4), lab.Result{Name: "later", Status: lab.Queued})
	expect(t, d, "1 plain lockstep 1.00 s 1.00 µs 1,000,000 later queued 2 plain lockstep 2.00 s 2.00 µs 1,000,000 2 atomic",
		"2 plain lockstep 2.00 s 2.00 µs 1,000,000 *4 atomic lockstep 4.00 s",
		"plain: passed", "atomic: passed", "later: queued", "An empty cycle costs 80.0 ns at 1 thread")
	if n := strings.Count(d.String(), "Threads"); n != 1 {
		t.Errorf("got %d tables", n)
	}
}

func TestThroughput(t *testing.T) {
	r := steady(1e6, 1.5e6)
	r.Sets[1].Calls = &lab.Calls{MedianNs: 40, P99Ns: 9000, Errors: 1200, FirstError: "refused", Actors: []lab.ActorCalls{
		{Name: "get", Calls: 75, Fewest: 25, Most: 50}, {Name: "put", Calls: 25, Fewest: 25, Most: 25},
	}}
	expect(t, Results(r),
		"1.50 M ±0.2% 1.50× 40.0 ns 9.00 µs 2.00× 1,200 get: 75.00%, put: 25.00%",
		"The first said: refused",
		"1 │"+strings.Repeat("█", 32)+" 1.00 M/s")
	expectNo(t, Results(r), "Noisy", "?")

	r.Sets[0].Samples = []float64{5e5, 5e5, 1e6, 1e6, 15e5, 15e5}
	r.Sets[1].Samples = r.Sets[1].Samples[:2]
	expect(t, Results(r), "Noisy: timings vary by ±47% at 1 thread.", "1.50 M ?", "? Too few samples")
}

func poolReport(r lab.Result) Document {
	return Runs(runs.Run{Result: r, Request: runs.Request{Settings: runs.Settings{PoolSize: true}}})
}

func TestPoolAdvice(t *testing.T) {
	flat := poolReport(steady(100, 196, 200))
	expect(t, flat, "Recommended: 2 threads That", "within 5% of the best (200 at 3 threads)", "do not support")
	expectNo(t, flat, "rising")

	straight := poolReport(steady(100, 200, 300, 400, 500))
	expect(t, straight, "Recommended: 5 threads", "still rising", "contention 0, coherence 0")
	expectNo(t, straight, "peak")

	law := scaling.Fit{Single: 100, Contention: 0.1, Coherence: 0.1}
	peaked := poolReport(steady(law.At(1), law.At(2), law.At(3), law.At(4), law.At(5)))
	expect(t, peaked, "contention 0.1, coherence 0.1, predicted peak at 3 threads")

	expect(t, poolReport(steady(0, 0)), "There is no pool size to recommend: no call succeeded")
	hung := steady(100, 200)
	hung.Status = lab.Hung
	expectNo(t, poolReport(hung), "Recommended")
}

func TestStoredPoolAdviceStands(t *testing.T) {
	run := runs.Run{Result: steady(100, 150, 200), RecommendedThreads: 2}
	run.Settings.PoolSize = true
	expect(t, Runs(run), "Recommended: 2 threads", "Another version")
	run.RecommendedThreads = 3
	expect(t, Runs(run), "Recommended: 3 threads That pool makes 200")
}

func TestPoolAdviceTellsCopiesFromThreads(t *testing.T) {
	r := steady(100, 200, 200)
	for i := range r.Sets {
		r.Sets[i].Threads *= 2
	}
	expect(t, poolReport(r), "Recommended: 4 threads (2 copies of each actor)")

	for i := range r.Sets {
		r.Sets[i].Threads = r.Sets[i].Copies + 1
		r.Sets[i].Calls = &lab.Calls{Actors: []lab.ActorCalls{{Calls: 10}, {Calls: 30, Fixed: true}}}
	}
	expect(t, poolReport(r), "Recommended: 3 threads (2 copies of each scaled actor, and 1 fixed)", "makes 50.0 calls a second")
}

func TestComparison(t *testing.T) {
	a := runs.Run{ID: 1, Result: steady(1e6, 1e6)}
	b := runs.Run{ID: 2, Result: steady(1e6, 5e5)}
	b.Script = "new"
	b.Sets[0].Outcomes = []lab.Outcome{{Key: "0_0", Count: 4000, Grade: lab.Forbidden}}
	expect(t, Comparison(scaling.Compare(a, b).FailOver(0.1)),
		"1 1.00 µs 1.00 µs +0.0% ±3.6% 1.000 similar",
		"2 1.00 µs 2.00 µs +100.0% ±3.6% 0.000 slower",
		"1 0_0 came 4,000 forbidden", "The scripts differ.", "Gate: failed")

	b.Sets = nil
	expect(t, Comparison(scaling.Compare(a, b)), "no common set")
	expectNo(t, Comparison(scaling.Compare(a, b)), "Gate")
}

func TestComparisonHasARowForEachActor(t *testing.T) {
	withCalls := func(get, put int64) runs.Run {
		r := steady(1e6)
		r.Sets[0].Calls = &lab.Calls{Actors: []lab.ActorCalls{{Name: "get", Calls: get}, {Name: "put", Calls: put}}}
		return runs.Run{Result: r}
	}
	expect(t, Comparison(scaling.Compare(withCalls(995, 5), withCalls(999, 1))),
		"1 (all) 1.00 µs 1.00 µs +0.0% ±3.6% 1.000 slower get", "similar put 200 µs 1.00 ms +400.0% ±3.6% 0.000 slower")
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

func TestProgressLine(t *testing.T) {
	r := lockstep("a\nb", 1, 2)
	r.Sets[1].Outcomes = slices.Repeat([]lab.Outcome{{Count: 600, Grade: lab.Forbidden}}, 2)
	if got, want := ProgressLine(r), `a\nb: 2 threads, 2,000,000 cycles, 1,200 forbidden`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func manyOutcomes() lab.Result {
	r := lockstep("many", 2)
	for i := range lab.MaxOutcomes {
		r.Sets[0].Outcomes = append(r.Sets[0].Outcomes, lab.Outcome{Key: fmt.Sprint("k", i, "_"), Count: int64(i + 1)})
	}
	return r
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
