package scaling_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

func TestVerdictsOnSteadyRuns(t *testing.T) {
	for ns, want := range map[float64]scaling.Verdict{
		50: scaling.Faster, 97: scaling.Similar, 100: scaling.Similar, 103: scaling.Similar, 109: scaling.Slower,
	} {
		comparison := scaling.Compare(steadyRun(100), steadyRun(ns))
		if got := comparison.Sets[0].Verdict; got != want || len(comparison.AllDoubts()) > 0 {
			t.Errorf("from 100 ns to %v: got %s with the doubts %q, want %s", ns, got, comparison.AllDoubts(), want)
		}
	}
}

func TestSimilarMeansShownToBeClose(t *testing.T) {
	random := seeded(1)
	for _, noise := range []float64{0.3, 0.6, 1.25} {
		for _, ns := range []float64{35, 100, 289} {
			for range 50 {
				comparison := scaling.Compare(noisyRun(random, 100, noise, 0, 1), noisyRun(random, ns, noise, 0, 1))
				set := comparison.Sets[0]
				if set.Verdict == scaling.Similar {
					t.Fatalf("with noise of %v, from 100 ns to %v: got %+v", noise, ns, set)
				}
				doubts := strings.Join(comparison.AllDoubts(), "\n")
				if set.Verdict == scaling.Unknown && !strings.Contains(doubts, "at 1 thread, noise of ±") {
					t.Fatalf("got the doubts %q about %+v", doubts, set)
				}
			}
		}
	}
}

func TestARepeatIsSeldomCalledSlowerOrFaster(t *testing.T) {
	const pairs = 200
	random := seeded(1)
	differs := func(set scaling.Change) bool { return set.Verdict == scaling.Slower || set.Verdict == scaling.Faster }
	for _, noise := range []float64{0.005, 0.05, 0.2} {
		drift := max(0.02, noise/2)
		alarms := 0
		for range pairs {
			comparison := scaling.Compare(noisyRun(random, 100, noise, drift, 6), noisyRun(random, 100, noise, drift, 6))
			if slices.ContainsFunc(comparison.Sets, differs) {
				alarms++
			}
		}
		if alarms > pairs/20 {
			t.Errorf("with noise of %v, %d of %d repeats were said to differ", noise, alarms, pairs)
		}
	}
}

func TestADoubtAboutSeveralSetsIsSaidOnce(t *testing.T) {
	run := runOf(setOf(1, 5), setOf(2, 5), setOf(4, 5))
	want := []string{"at 1, 2 and 4 threads, too few samples (run for longer)"}
	if got := scaling.Compare(run, run).AllDoubts(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCompareNamesWhatDiffers(t *testing.T) {
	a := steadyRun(100)
	a.Script = "old"
	a.Sets[0].Outcomes = []lab.Outcome{{Key: "1"}, {Key: "2"}}
	b := steadyRun(50)
	b.Script = "new"
	b.Params = map[string]string{"n": "3"}
	b.Machine.CPUModel = "other"
	b.Sets[0].Outcomes = []lab.Outcome{{Key: "2"}, {Key: "3"}}
	b.Sets[1].Threads = 4

	comparison := scaling.Compare(a, b)
	for _, want := range []string{"scripts differ", "machines differ", "n is unset in A, 3 in B", "only B was measured at 4 threads"} {
		if !strings.Contains(strings.Join(comparison.Differences, "\n"), want) {
			t.Errorf("%q lacks %q", comparison.Differences, want)
		}
	}
	if len(comparison.Sets) != 1 {
		t.Fatalf("got %d sets, want the one that both runs have", len(comparison.Sets))
	}
	set := comparison.Sets[0]
	if !slices.Equal(set.Came, []lab.Outcome{{Key: "3"}}) || !slices.Equal(set.Went, []lab.Outcome{{Key: "1"}}) {
		t.Errorf("%v came and %v went, want 3 and 1", set.Came, set.Went)
	}
}
