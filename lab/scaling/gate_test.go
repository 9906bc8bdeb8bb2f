package scaling_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// expectGate checks a gate of 10%, and returns the comparison.
func expectGate(t *testing.T, a, b runs.Run, want scaling.Decision, reason string) scaling.Comparison {
	t.Helper()
	comparison := scaling.Compare(a, b).FailOver(0.1)
	if gate := comparison.Gate; gate.Decision != want || !strings.Contains(gate.Reason, reason) {
		t.Errorf("got %+v, want %s with %q", gate, want, reason)
	}
	if _, err := json.Marshal(comparison); err != nil {
		t.Errorf("a figure is not finite: %v", err)
	}
	return comparison
}

func TestGateOnSteadyRuns(t *testing.T) {
	for _, c := range []struct {
		ns, limit float64
		want      scaling.Decision
	}{
		{ns: 100, limit: 0.1, want: scaling.Pass},
		{ns: 50, limit: 0.1, want: scaling.Pass},
		{ns: 105, limit: 0.1, want: scaling.Pass},
		{ns: 109, limit: 0.1, want: scaling.Undecided},
		{ns: 112, limit: 0.1, want: scaling.Fail},
		{ns: 200, limit: 1.5, want: scaling.Pass},
		{ns: 100, limit: 0.05, want: scaling.Pass},
		// Two runs cannot show that B is within 2%, unless it is faster.
		{ns: 90, limit: 0.02, want: scaling.Pass},
		{ns: 104, limit: 0.02, want: scaling.Undecided},
		{ns: 110, limit: 0.02, want: scaling.Fail},
	} {
		if gate := scaling.Compare(steadyRun(100), steadyRun(c.ns)).FailOver(c.limit).Gate; gate.Decision != c.want {
			t.Errorf("from 100 ns to %v: got %+v, want %s", c.ns, gate, c.want)
		}
	}
}

func TestGateDoesNotPassWhatItCannotJudge(t *testing.T) {
	for reason, edit := range map[string]func(b *runs.Run){
		"at 2 threads, too few samples":                func(b *runs.Run) { b.Sets[1].Samples = b.Sets[1].Samples[:5] },
		"finished no call":                             func(b *runs.Run) { b.Sets[1] = setOf(2, make([]float64, 10)...) },
		"may be over 10%":                              func(b *runs.Run) { b.Sets[0] = setOf(1, 6e6, 7e6, 9e6, 10e6, 12e6, 13e6, 13e6) },
		"at 2 threads, the runs are too short to time": func(b *runs.Run) { b.Sets[1].SampleNs = slices.Repeat([]float64{100e3}, 10) },
		"a fault that it expects":                      func(b *runs.Run) { b.Message = "the run ended in the deadlock that it expects" },
		"(B) is still running":                         func(b *runs.Run) { b.Status = lab.Running },
		"no common set":                                func(b *runs.Run) { b.Sets = nil },
		"with the same mode":                           func(b *runs.Run) { b.Mode = lab.Lockstep },
		"lacks what A measured at 2":                   func(b *runs.Run) { b.Sets = b.Sets[:1] },
		"its status is failed":                         func(b *runs.Run) { b.Status = lab.Failed },
		"different numbers of CPUs":                    func(b *runs.Run) { b.CPUs = 1 },
		"430 then 430 ns in B":                         func(b *runs.Run) { b.RoundTripNs, b.RoundTripAfterNs = 430, 430 },
		"65 then 430 ns in B":                          func(b *runs.Run) { b.RoundTripAfterNs = 430 },
		"different kinds of machine":                   func(b *runs.Run) { b.Machine.Arch = "arm64" },
		"are different workloads (":                    func(b *runs.Run) { b.Name = "queue" },
		"different workloads of one suite":             func(b *runs.Run) { b.Index = 1 },
	} {
		t.Run(reason, func(t *testing.T) {
			b := steadyRun(100)
			edit(&b)
			expectGate(t, steadyRun(100), b, scaling.Undecided, reason)
		})
	}
}

func TestGateDoesNotBlameBForAnotherMachine(t *testing.T) {
	b := steadyRun(200)
	b.Machine.CPUModel = "slow"
	expectGate(t, steadyRun(100), b, scaling.Undecided, "kinds of machine")
}

func TestGateComparesAnEditedWorkload(t *testing.T) {
	b := steadyRun(100)
	b.File = "new.lua"
	b.Script = "edited"
	b.Params = map[string]string{"padded": "true"}
	b.Sets = append(b.Sets, setOf(4, 1))
	expectGate(t, steadyRun(100), b, scaling.Pass, "")
}

func TestGateKnowsAWorkloadByANameThatIsItsOwn(t *testing.T) {
	for _, c := range []struct {
		name, fileA, fileB string
		inSuite            bool
		want               scaling.Decision
	}{
		{"stdin", "stdin", "stdin", false, scaling.Undecided},
		{"63", "/dev/fd/63", "/dev/fd/63", false, scaling.Undecided},
		{"counter", "stdin", "stdin", false, scaling.Pass},
		{"counter", "old.lua", "new.lua", false, scaling.Pass},
		{"63", "63.lua", "63.lua", false, scaling.Pass},
		{"plain", "locks.lua", "queues.lua", true, scaling.Undecided},
		{"plain", "stdin", "stdin", true, scaling.Undecided},
		{"plain", "base/locks.lua", "head/locks.lua", true, scaling.Pass},
	} {
		t.Run(c.name+" "+c.fileB, func(t *testing.T) {
			a := steadyRun(100)
			a.Name = c.name
			a.Request = runs.Request{File: c.fileA, Script: "old", InSuite: c.inSuite}
			b := a
			b.File = c.fileB
			expectGate(t, a, b, scaling.Pass, "") // the same text is the same workload, wherever it came from
			b.Script = "new"
			expectGate(t, a, b, c.want, "")
		})
	}
}

func TestPlacementDoesNotMatterToOneThread(t *testing.T) {
	a := runOf(steadyRun(100).Sets[0])
	b := a
	b.RoundTripAfterNs = 430
	expectGate(t, a, b, scaling.Pass, "")
}

// metered gives a run the mean numbers of its threads that ran, and that waited for a CPU.
func metered(run runs.Run, running, waiting float64) runs.Run {
	run.MeanRunning = running
	run.MeanWaiting = waiting
	return run
}

func TestGateAllowsForTheMachinesOtherWork(t *testing.T) {
	alone := func(ns float64) runs.Run { return metered(steadyRun(ns), 1, 0) }
	onHalfACPU := func(ns float64) runs.Run { return metered(steadyRun(2*ns), 0.5, 0.5) }

	comparison := expectGate(t, alone(100), onHalfACPU(100), scaling.Undecided, "quieter machine")
	if want := "the machine was busier during B, which may have slowed it by up to 100%"; !slices.Contains(comparison.Differences, want) {
		t.Errorf("got %q, want %q", comparison.Differences, want)
	}
	expectGate(t, onHalfACPU(100), alone(150), scaling.Undecided, "quieter machine")
	expectGate(t, alone(100), onHalfACPU(150), scaling.Fail, "")
	expectGate(t, onHalfACPU(100), alone(300), scaling.Fail, "")
	expectGate(t, onHalfACPU(100), onHalfACPU(100), scaling.Pass, "")
	expectGate(t, alone(100), metered(steadyRun(104), 1, 0.04), scaling.Pass, "")
}

func TestTheCPUsDoNotMatterToRunsThatMostlySleep(t *testing.T) {
	a := metered(steadyRun(1e6), 0.05, 0.01)
	b := metered(steadyRun(1e6), 0.05, 0.2)
	b.RoundTripAfterNs = 430
	expectGate(t, a, b, scaling.Pass, "")
	expectGate(t, a, metered(b, 1, 0), scaling.Undecided, "placement")
}

func TestGateSeesPauses(t *testing.T) {
	for _, seconds := range []int{1, 2, 3, 5, 30} {
		comparison := scaling.Compare(pausingRun(seconds, 0), pausingRun(seconds, 500)).FailOver(0.1)
		if set := comparison.Sets[0]; set.Change < 3 || set.Verdict == scaling.Similar {
			t.Errorf("in %d s: got %+v, want it over four times as slow", seconds, set)
		}
		// A short run has too few pauses to tell them from stalls of the machine.
		decision := comparison.Gate.Decision
		if decision == scaling.Pass || seconds >= 3 && decision != scaling.Fail {
			t.Errorf("in %d s: got %+v", seconds, comparison.Gate)
		}
	}
}

func TestGateSeesPausesInARunWithoutSampleLengths(t *testing.T) {
	b := runOf(setOf(1, 1000, 1000, 150, 1000, 150, 1000, 150))
	b.Sets[0].OpsPerSec = 220
	expectGate(t, pausingRun(3, 0), b, scaling.Fail, "at 1 thread")
}

func TestOneStallIsNeitherAPassNorAFailure(t *testing.T) {
	stalled := pausingRun(1, 0)
	set := &stalled.Sets[0]
	set.Samples[4] /= 11
	set.SampleNs[4] *= 11
	set.OpsPerSec /= 2
	expectGate(t, pausingRun(1, 0), stalled, scaling.Undecided, "may be over")
	// Nor may a stall in A hide that B is slower than A really is.
	expectGate(t, stalled, runOf(setOf(1, slices.Repeat([]float64{500}, 10)...)), scaling.Undecided, "may be over")
}

func TestGateJudgesEachActor(t *testing.T) {
	random := seeded(1)
	reader := func() lab.ActorCalls { return actor("reader", jitter(random, 1e6, 0.01, 10)) }
	writer := func(rate, noise float64) lab.ActorCalls { return actor("writer", jitter(random, rate, noise, 10)) }
	a := runOf(setOfActors(1, reader(), writer(1000, 0.01)))

	comparison := expectGate(t, a, runOf(setOfActors(1, reader(), writer(200, 0.01))), scaling.Fail, "for writer at 2 threads")
	if set := comparison.Sets[0]; set.Verdict != scaling.Slower || set.Actors[0].Verdict != scaling.Similar {
		t.Errorf("want the set slower and its reader similar, got %+v", set)
	}
	erratic := actor("writer", slices.Repeat([]float64{400, 1400}, 5))
	comparison = expectGate(t, a, runOf(setOfActors(1, reader(), erratic)), scaling.Undecided, "for writer")
	if set := comparison.Sets[0]; set.Verdict != scaling.Unknown {
		t.Errorf("a set is not similar while its writer may be slower, but got %+v", set)
	}
	expectGate(t, a, runOf(setOfActors(1, reader(), writer(0, 0))), scaling.Undecided, "for writer, one of the runs finished no call")
	expectGate(t, a, runOf(setOfActors(2, reader())), scaling.Undecided, "the actors differ")
	expectGate(t, a, runOf(setOfActors(1, writer(1000, 0.01), reader())), scaling.Pass, "")

	withoutSamples := writer(200, 0.01)
	b := runOf(setOfActors(1, reader(), withoutSamples))
	b.Sets[0].Calls.Actors[1].Samples = nil
	expectGate(t, a, b, scaling.Fail, "for writer")
}

// TestGateErrorRates tries many made-up pairs of runs against a gate of 10%.
func TestGateErrorRates(t *testing.T) {
	const pairs = 200
	type machine struct{ noise, drift float64 }
	var (
		quiet = machine{noise: 0.02, drift: 0.01}
		busy  = machine{noise: 0.05, drift: 0.025}
		wild  = machine{noise: 0.3, drift: 0.15}
	)
	for _, c := range []struct {
		name string
		machine
		sets        int
		slowdown    float64
		decision    scaling.Decision
		least, most float64 // the share of the pairs that may get the decision
	}{
		{"a quiet repeat passes", quiet, 4, 0, scaling.Pass, 0.97, 1},
		{"a busy repeat mostly passes", busy, 1, 0, scaling.Pass, 0.8, 1},
		{"a quiet repeat never fails", quiet, 6, 0, scaling.Fail, 0, 0},
		{"a busy repeat hardly fails", busy, 6, 0, scaling.Fail, 0, 0.02},
		{"a wild repeat hardly fails", wild, 6, 0, scaling.Fail, 0, 0.02},
		{"just over the limit never passes when quiet", quiet, 1, 0.12, scaling.Pass, 0, 0},
		{"just over the limit seldom passes when busy", busy, 1, 0.12, scaling.Pass, 0, 0.1},
		{"a quarter slower never passes when busy", busy, 1, 0.25, scaling.Pass, 0, 0},
		{"twice as slow never passes when wild", wild, 1, 1, scaling.Pass, 0, 0},
		{"a quarter slower always fails when quiet", quiet, 4, 0.25, scaling.Fail, 1, 1},
		{"twice as slow always fails when busy", busy, 4, 1, scaling.Fail, 1, 1},
	} {
		random := seeded(1)
		var count float64
		for range pairs {
			a := noisyRun(random, 100, c.noise, c.drift, c.sets)
			b := noisyRun(random, 100*(1+c.slowdown), c.noise, c.drift, c.sets)
			if scaling.Compare(a, b).FailOver(0.1).Gate.Decision == c.decision {
				count++
			}
		}
		if share := count / pairs; share < c.least || share > c.most {
			t.Errorf("%s: %v of the pairs were %s, want %v to %v", c.name, share, c.decision, c.least, c.most)
		}
	}
}
