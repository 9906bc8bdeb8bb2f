package scaling_test

import (
	"math"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

func TestFitRecoversTheLaw(t *testing.T) {
	law := scaling.Fit{Single: 1000, Contention: 0.05, Coherence: 0.002}
	fit := scaling.Recommend(measure(law.At, 0.005, 10, 1, 2, 4, 8, 16, 32, 64)).Fit
	if fit == nil {
		t.Fatal("got no fit")
	}
	near := func(got, want float64) bool { return math.Abs(got/want-1) < 0.1 }
	if !near(fit.Contention, law.Contention) || !near(fit.Coherence, law.Coherence) || !near(fit.Peak, 21.8) {
		t.Errorf("got %+v, want %+v with its peak at 21.8", fit, law)
	}
}

func TestPointsThatOnlyRiseLocateNoPeak(t *testing.T) {
	law := scaling.Fit{Single: 1000, Contention: 0.05, Coherence: 0.002}
	if fit := scaling.Recommend(measure(law.At, 0.005, 10, 1, 2, 3, 4, 6, 8)).Fit; fit == nil || fit.Peak != 0 {
		t.Errorf("got %+v", fit)
	}
}

func TestFitNeedsSupport(t *testing.T) {
	for name, sets := range map[string][]lab.Set{
		"few points":   measure(scaling.Fit{Single: 1, Contention: 0.1}.At, 0, 10, 1, 2, 4, 8),
		"a sharp knee": measure(plateau(time.Second, 8), 0, 10, 1, 2, 4, 7, 8, 16, 32),
		"a cliff":      measure(func(n float64) float64 { return max(2, 10-8*(n-1)) }, 0, 10, 1, 2, 4, 8, 16),
		"superlinear":  measure(func(n float64) float64 { return n * n }, 0, 10, 1, 2, 4, 8, 16),
		"a dead set":   measure(func(n float64) float64 { return n - 1 }, 0, 10, 1, 2, 4, 8, 16),
	} {
		if fit := scaling.Recommend(sets).Fit; fit != nil {
			t.Errorf("%s: got %+v", name, fit)
		}
	}
}
