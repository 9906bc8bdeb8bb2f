package scaling_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// timed returns a passed run whose cycles take ns, at 1 and 2 threads.
func timed(ns float64) runs.Run {
	return runs.Run{Result: lab.Result{
		Mode: lab.Throughput, Status: lab.Passed, CPUs: 2, RoundTripNs: 65, RoundTripAfterNs: 70,
		Sets: measure(func(float64) float64 { return 1e9 / ns }, 0.01, 10, 1, 2),
	}}
}

func TestGate(t *testing.T) {
	for name, c := range map[string]struct {
		ns     float64
		edit   func(b *runs.Run)
		want   scaling.Decision
		reason string
	}{
		"the same":            {ns: 100, want: scaling.Pass},
		"faster":              {ns: 50, want: scaling.Pass},
		"slower, not so much": {ns: 109, want: scaling.Pass},
		"slower":              {ns: 112, want: scaling.Fail, reason: "+12.0% at threads = 1"},
		"slower, but noisy": {112, func(b *runs.Run) {
			b.Sets = b.Sets[:1]
			b.Sets[0].Samples = []float64{6e6, 7e6, 8e6, 8e6, 8e6, 10e6, 11e6}
		}, scaling.Pass, "the noise could account for"},
		"slower, and wild": {112, func(b *runs.Run) {
			b.Sets[0].Samples = []float64{1e6, 2e6, 3e6, 5e6, 9e6, 10e6, 11e6}
			b.Sets = b.Sets[:1]
		}, scaling.Undecided, "hides whether"},
		"slower in nearly every sample, but noisy": {100, func(b *runs.Run) {
			b.Sets = b.Sets[:1]
			b.Sets[0].Samples = []float64{5e6, 6e6, 6e6, 7e6, 8e6, 9e6, 9e6}
		}, scaling.Undecided, "hides whether"},
		"few samples":    {100, func(b *runs.Run) { b.Sets[1].Samples = b.Sets[1].Samples[:3] }, scaling.Undecided, "too few samples"},
		"no calls":       {100, func(b *runs.Run) { b.Sets[1].Samples = make([]float64, 10) }, scaling.Undecided, "no call"},
		"no sets":        {100, func(b *runs.Run) { b.Sets = nil }, scaling.Undecided, "no common set"},
		"another mode":   {100, func(b *runs.Run) { b.Mode = lab.Lockstep }, scaling.Undecided, "no common set"},
		"a failed run":   {200, func(b *runs.Run) { b.Status = lab.Failed }, scaling.Undecided, "its status is failed"},
		"fewer CPUs":     {100, func(b *runs.Run) { b.CPUs = 1 }, scaling.Undecided, "unlike CPU placement"},
		"far CPUs":       {100, func(b *runs.Run) { b.RoundTripNs, b.RoundTripAfterNs = 430, 430 }, scaling.Undecided, "unlike CPU placement"},
		"CPUs that move": {100, func(b *runs.Run) { b.RoundTripAfterNs = 430 }, scaling.Undecided, "unlike CPU placement"},
		"other hardware": {100, func(b *runs.Run) { b.Machine.Arch = "arm64" }, scaling.Undecided, "kinds of machine"},
		"one thread has no placement": {100, func(b *runs.Run) {
			b.Sets, b.RoundTripAfterNs = b.Sets[:1], 430
		}, scaling.Pass, ""},
	} {
		b := timed(c.ns)
		if c.edit != nil {
			c.edit(&b)
		}
		comparison := scaling.Compare(timed(100), b).FailOver(0.1)
		if gate := comparison.Gate; gate.Decision != c.want || !strings.Contains(gate.Reason, c.reason) {
			t.Errorf("%s: got %+v, want %s with %q", name, gate, c.want, c.reason)
		}
		if _, err := json.Marshal(comparison); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAGateFinerThanTheNoiseDoesNotPassASlowdown(t *testing.T) {
	for ns, want := range map[float64]scaling.Decision{100: scaling.Pass, 104: scaling.Undecided, 110: scaling.Fail} {
		if gate := scaling.Compare(timed(100), timed(ns)).FailOver(0.02).Gate; gate.Decision != want {
			t.Errorf("at %v ns: got %+v, want %s", ns, gate, want)
		}
	}
}

func TestManySetsNeedMoreSamples(t *testing.T) {
	r := timed(100)
	r.Sets = slices.Repeat(measure(math.Sqrt, 0.01, 6, 1), 30)
	if gate := scaling.Compare(r, r).FailOver(0.1).Gate; gate.Decision != scaling.Undecided {
		t.Errorf("no slowdown could be significant here, but got %+v", gate)
	}
}

func TestARepeatIsSeldomCalledSlower(t *testing.T) {
	const pairs = 200
	random := rand.New(rand.NewPCG(1, 0))
	for _, noise := range []float64{0.005, 0.05, 0.2} {
		repeat := func() runs.Run {
			r := timed(100)
			drift := jitter(random, 1e7, max(0.02, noise/2), 1)[0] // which no sample of the run can show
			r.Sets = make([]lab.Set, 6)
			for i := range r.Sets {
				r.Sets[i] = lab.Set{Threads: i + 1, Samples: jitter(random, drift, noise, 10)}
			}
			return r
		}
		alarms := 0
		for range pairs {
			if scaling.Compare(repeat(), repeat()).FailOver(0).Gate.Decision == scaling.Fail {
				alarms++
			}
		}
		if alarms > pairs/20 {
			t.Errorf("with noise of %v, %d of %d repeats were called slower", noise, alarms, pairs)
		}
	}
}

func TestCompareNamesWhatDiffers(t *testing.T) {
	a, b := timed(100), timed(50)
	a.Script, b.Script = "old", "new"
	b.Params, b.Machine.CPUModel = map[string]string{"n": "3"}, "other"
	a.Sets[0].Outcomes = []lab.Outcome{{Key: "1"}, {Key: "2"}}
	b.Sets[0].Outcomes = []lab.Outcome{{Key: "2"}, {Key: "3"}}
	b.Sets[1].Threads = 4
	c := scaling.Compare(a, b)
	for _, want := range []string{"scripts differ", "machines differ", "n is unset in A, 3 in B", "[2] only in A, [4] only in B"} {
		if !strings.Contains(strings.Join(c.Differences, "\n"), want) {
			t.Errorf("%q lacks %q", c.Differences, want)
		}
	}
	set := c.Sets[0]
	if len(c.Sets) != 1 || set.Verdict != scaling.Faster || !slices.Equal(set.Came, b.Sets[0].Outcomes[1:]) || !slices.Equal(set.Went, a.Sets[0].Outcomes[:1]) {
		t.Errorf("got %+v", c.Sets)
	}
}
