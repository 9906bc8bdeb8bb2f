package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// swept returns a run of a sweep over reads, with a steady rate at 1, 2, 3... threads.
func swept(name, reads string, rates ...float64) runs.Run {
	run := runs.Run{Result: steady(rates...)}
	run.Name = name
	run.Request = runs.Request{File: "locks.lua", Swept: []string{"reads"}, Params: map[string]string{"reads": reads}}
	for i, set := range run.Sets {
		run.Sets[i].Cycles = 1000
		run.Sets[i].NsPerCycle = 1e9 / set.OpsPerSec
	}
	return run
}

// study numbers some runs, and reports on them.
func study(list ...runs.Run) Document {
	for i := range list {
		list[i].ID = int64(i + 1)
	}
	return Runs(list...)
}

func chartsOf(d Document) []document.Chart {
	var charts []document.Chart
	for _, block := range d {
		charts = append(charts, block.Charts...)
	}
	return charts
}

func TestASweepMarksTheFastestInEachRow(t *testing.T) {
	d := study(
		swept("mutex", "50", 4e6, 1e6), swept("atomic", "50", 2e6, 3e6),
		swept("mutex", "99", 4e6, 1e6), swept("atomic", "99", 4.1e6, 8e6))
	expect(t, d, "locks: passed (runs 1-4, throughput)", "reads Threads mutex atomic Fastest Lead",
		"50 1 4.00 M 2.00 M mutex 2.00× 50 2 1.00 M 3.00 M atomic 3.00× 99 1 4.00 M 4.10 M unclear 99 2 1.00 M 8.00 M atomic 8.00×",
		"could explain the difference", "Calls a second, with threads=2 reads=50 mutex 1.00 M █")

	charts := chartsOf(d)
	if len(charts) != 2 || charts[0].XTitle != "reads" || charts[0].Ticks[1].Label != "99" || charts[0].Top != 8e6 {
		t.Fatalf("got %+v", charts)
	}
	if line := charts[1].Series[1]; line.Name != "atomic" || line.Points[1].X != 1 || line.Points[1].Y != 8e6 {
		t.Errorf("got %+v", line)
	}
}

func TestNoWinnerWithoutEvidence(t *testing.T) {
	for name, spoil := range map[string]func(slower *runs.Run){
		"it is still running":  func(run *runs.Run) { run.Status = lab.Running },
		"it has not started":   func(run *runs.Run) { run.Status, run.Sets = lab.Queued, nil },
		"it was cancelled":     func(run *runs.Run) { run.Status = lab.Cancelled },
		"it has another mode":  func(run *runs.Run) { run.Mode = lab.Lockstep },
		"it has a lone sample": func(run *runs.Run) { run.Sets[0].Samples = run.Sets[0].Samples[:1] },
		"it is noisy":          func(run *runs.Run) { run.Sets[0].Samples = []float64{1e5, 1e5, 1e5, 1e5, 1e5, 6e6} },
		"its CPUs were apart":  func(run *runs.Run) { run.RoundTripNs = 400 },
	} {
		list := []runs.Run{swept("a", "1", 2e6), swept("b", "1", 1.2e6), swept("c", "1", 1e6)}
		for i := range list {
			list[i].Sets[0].Threads = 2
			list[i].RoundTripNs = 100
		}
		if _, ok := newGrid(list).rows[0].winner(); !ok {
			t.Fatal("a clear winner is not marked")
		}
		spoil(&list[2])
		if _, ok := newGrid(list).rows[0].winner(); ok {
			t.Errorf("there is a winner though %s", name)
		}
	}
}

func TestAWorkloadThatFailsCannotWin(t *testing.T) {
	broken := swept("none", "50", 9e6)
	broken.Status = lab.Failed
	broken.Message = "lost 5"
	d := study(broken, swept("mutex", "50", 1e6), swept("atomic", "50", 2e6), swept("mutex", "99", 1e6))
	expect(t, d, "locks: 1 failed", "50 1 failed 1.00 M 2.00 M atomic", "none (reads=50): failed (run 1, throughput) lost 5")
}

func TestManyWorkloadsStillFitATerminal(t *testing.T) {
	var sweep, suite []runs.Run
	for _, reads := range []string{"50", "90"} {
		for i := range 15 {
			sweep = append(sweep, swept(fmt.Sprint("workload ", i), reads, float64(int(1e3)<<i), 1e6, 1e6))
		}
	}
	for _, run := range sweep[:15] {
		run.Swept = nil
		suite = append(suite, run)
	}
	for _, d := range []Document{study(sweep...), study(suite...)} {
		table := d[slices.IndexFunc(d, func(block Block) bool { return block.Table != nil })]
		if got := (Document{table}).String(); text.LongestLineLen(got) > terminalWidth || !strings.Contains(got, "by 2.00×") {
			t.Errorf("got:\n%s", got)
		}
		charts := chartsOf(d)
		if len(charts) < 3 || slices.ContainsFunc(charts, func(chart document.Chart) bool { return len(chart.Series) != 5 }) {
			t.Errorf("got %d charts: %+v", len(charts), charts)
		}
	}
}

func TestTheLongestParameterIsOnTheXAxis(t *testing.T) {
	var sweep []runs.Run
	for _, reads := range []string{"50", "90"} {
		for _, shards := range []string{"1", "4", "16"} {
			run := swept("counter", reads, 1e6)
			run.Swept = []string{"reads", "shards"}
			run.Params["shards"] = shards
			sweep = append(sweep, run)
		}
	}
	d := study(sweep...)
	expect(t, d, "reads shards Threads Workload", "90 16 1 counter")
	expectNo(t, d, "Fastest")
	if charts := chartsOf(d); len(charts) != 1 || charts[0].XTitle != "shards" || charts[0].Series[1].Name != "reads=90" {
		t.Errorf("got %+v", charts)
	}
}

func TestWorkloadsOfOneNameKeepTheirOwnColumns(t *testing.T) {
	var sweep []runs.Run
	for _, reads := range []string{"50", "90"} {
		other := swept("b", reads, 4e6)
		other.File = "new.lua"
		sweep = append(sweep, swept("a", reads, 1e6), swept("a", reads, 2e6), swept("b", reads, 3e6), other)
	}
	want := []string{"a", "a (2)", "b in locks.lua", "b in new.lua"}
	if got := newGrid(sweep).workloads; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWorkloadsOfOneNameDifferInASuitesCharts(t *testing.T) {
	suite := []runs.Run{swept("a", "50", 1e6), swept("a", "50", 2e6)}
	suite[0].Swept = nil
	suite[1].Swept = nil
	suite[1].File = "new.lua"
	blocks := suiteTimings(suite)
	plot := blocks[slices.IndexFunc(blocks, func(block Block) bool { return block.Plot != nil })].Plot
	if plot[0].Name != "a in locks.lua" || plot[1].Name != "a in new.lua" {
		t.Errorf("the lines are %q and %q", plot[0].Name, plot[1].Name)
	}
}

func TestASweepShowsItsOutcomes(t *testing.T) {
	sweep := []runs.Run{swept("race", "0", 1e6), swept("race", "9", 1e6)}
	for key := range 7 {
		outcome := lab.Outcome{Key: fmt.Sprint(key), Count: 10}
		sweep[0].Sets[0].Outcomes = append(sweep[0].Sets[0].Outcomes, outcome)
	}
	sweep[1].Sets[0].Outcomes = []lab.Outcome{{Key: "6", Count: 99}, {Key: "7", Count: 1, Grade: lab.Forbidden}}
	d := study(sweep...)
	expect(t, d, "Outcomes of race reads Threads 7 (forbidden) 6 0 1 2 3 others", "0 1 none 14.29% 14.29% 14.29% 14.29% 42.86% 9 1 1.00% 99.00% none")
	if charts := chartsOf(d); len(charts) != 2 || charts[1].Series[0].Points[1].Y != 1 {
		t.Errorf("got %+v", charts)
	}
}

func TestStressRunsAreNotRanked(t *testing.T) {
	sweep := []runs.Run{swept("a", "50", 1e6), swept("b", "50", 9e6)}
	for i := range sweep {
		sweep[i].Mode = lab.Stress
	}
	expect(t, study(sweep...), "none is marked")
	expectNo(t, study(sweep...), "Fastest")
}

func TestASweepWarnsThatTheCPUsMoved(t *testing.T) {
	near, far := swept("a", "50", 1e6, 1e6), swept("a", "90", 1e6, 1e6)
	near.RoundTripNs = 80
	far.RoundTripNs = 100
	expectNo(t, study(near, far), "moved")
	far.RoundTripAfterNs = 420
	expect(t, study(near, far), "The CPUs moved: their round trip varied from 80.0 ns to 420 ns")
}

func TestACancelledSweepDoesNotListEveryIdleRun(t *testing.T) {
	sweep := []runs.Run{swept("a", "0", 1e6), swept("b", "0", 2e6)}
	for i := range 500 {
		idle := swept("c", fmt.Sprint(i))
		idle.Status = lab.Cancelled
		sweep = append(sweep, idle)
	}
	d := study(sweep...)
	expect(t, d, "500 cancelled", "0 c cancelled 499 more runs had not started")
	expectNo(t, d, "Fastest")
}
