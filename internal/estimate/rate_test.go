package estimate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/contentionlab/contentionlab/lab/results"
)

func TestStudent975AgreesWithGonum(t *testing.T) {
	for _, degrees := range []float64{FewestSamples - 1, 9, 30, 500} {
		want := distuv.StudentsT{Sigma: 1, Nu: degrees}.Quantile(0.975)
		if got := student975(degrees); math.Abs(got/want-1) > 0.002 {
			t.Errorf("with %v degrees of freedom: got %v, want %v", degrees, got, want)
		}
	}
}

func TestSamplesNeverChangeTheFigure(t *testing.T) {
	rate := RateOf(results.Set{OpsPerSec: 220, Samples: []float64{1000, 1000, 1000, 1000, 150, 150, 150}})
	if rate.PerSecond != 220 || rate.Lo >= 220 || rate.Hi <= 220 {
		t.Errorf("got %+v, want an interval around 220", rate)
	}
}

func TestTheIntervalHoldsTheTrueRate(t *testing.T) {
	const sets, trueRate = 2000, 1000
	random := rand.New(rand.NewPCG(1, 0))
	held := 0
	for range sets {
		var set results.Set
		for range 10 {
			set.Samples = append(set.Samples, trueRate*(1+0.1*random.NormFloat64()))
		}
		if rate := RateOf(set); rate.Lo <= trueRate && trueRate <= rate.Hi {
			held++
		}
	}
	if share := float64(held) / sets; share < 0.93 || share > 0.97 {
		t.Errorf("%v of the intervals held it, want about 0.95", share)
	}
}

func TestALongStallWeighsByItsLength(t *testing.T) {
	set := results.Set{
		Samples:  append(slices.Repeat([]float64{1000}, 9), 100),
		SampleNs: append(slices.Repeat([]float64{1e8}, 9), 9e8),
	}
	rate := RateOf(set)
	if margin, _ := rate.Margin(); math.Abs(rate.PerSecond-550) > 1e-6 || margin < 0.9 {
		t.Errorf("half of the time went on one stall, but got %+v", rate)
	}
}

func TestFewSamplesGiveNoInterval(t *testing.T) {
	for n := range FewestSamples + 1 {
		rate := RateOf(results.Set{OpsPerSec: 5, Samples: slices.Repeat([]float64{5}, n)})
		if _, known := rate.Margin(); known != (n == FewestSamples) {
			t.Errorf("with %d samples: got %+v", n, rate)
		}
	}
}

func TestAnActorHasItsOwnRateAndNoise(t *testing.T) {
	steady := results.ActorCalls{Calls: 900, Samples: slices.Repeat([]float64{900}, 6)}
	erratic := results.ActorCalls{Calls: 100, Samples: slices.Repeat([]float64{50, 150}, 3)}
	set := results.Set{
		OpsPerSec: 1000,
		Samples:   slices.Repeat([]float64{950, 1050}, 3),
		Calls:     &results.Calls{Actors: []results.ActorCalls{steady, erratic}},
	}
	if rate := RateOfActors(set, steady); math.Round(rate.PerSecond) != 900 || rate.Noisy() {
		t.Errorf("the steady actor: got %+v", rate)
	}
	if rate := RateOfActors(set, erratic); math.Round(rate.PerSecond) != 100 || !rate.Noisy() {
		t.Errorf("the erratic actor: got %+v", rate)
	}
	erratic.Samples = nil
	if rate := RateOfActors(set, erratic); rate.PerSecond != 100 || math.Abs(rate.Scatter-RateOf(set).Scatter) > 1e-9 {
		t.Errorf("without samples of its own: got %+v, want a tenth of the rate, and the set's scatter", rate)
	}
}
