package scaling_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// A system is a throughput curve that a search can measure without waiting.
type system struct {
	rate    func(threads float64) float64
	noise   float64 // of one sample, as a fraction
	threads func(copies int) int
}

func plateau(call time.Duration, knee float64) func(float64) float64 {
	return func(n float64) float64 { return min(n, knee) / call.Seconds() }
}

func jitter(random *rand.Rand, centre, noise float64, n int) []float64 {
	samples := make([]float64, n)
	for i := range samples {
		samples[i] = centre * math.Exp(noise*random.NormFloat64())
	}
	return samples
}

// visit measures as the engine does: a warm-up first, fewer samples where calls are
// slow, none unless each thread starts a second call, and a wait for the last calls.
func (s system) visit(set *lab.Set, each time.Duration, random *rand.Rand) (took time.Duration) {
	n := float64(set.Threads)
	call := time.Duration(n / s.rate(n) * float64(time.Second))
	if set.Elapsed == 0 {
		took = call
		set.OpsPerSec = n / (call + time.Duration(1e9/s.rate(1)-1e9/s.rate(n))).Seconds()
		if s.rate(n) > 0.99*n*s.rate(1) {
			set.OpsPerSec = s.rate(n)
		}
	}
	if left := each - took; left > call {
		set.Samples = append(set.Samples, jitter(random, s.rate(n), s.noise, int(min(10, max(1, left/call/5))))...)
	}
	if took < each {
		took = each + call
	}
	set.Elapsed += took
	return took
}

// run stands in for the engine.
func (s system) run(search lab.Search, seed uint64) (sets []lab.Set, spent time.Duration) {
	random := rand.New(rand.NewPCG(seed, 0))
	for counts, each := search(nil); len(counts) > 0; counts, each = search(slices.Clone(sets)) {
		for _, copies := range counts {
			at := slices.IndexFunc(sets, func(set lab.Set) bool { return set.Copies == copies })
			if at < 0 {
				at, sets = len(sets), append(sets, lab.Set{Copies: copies, Threads: copies})
			}
			if s.threads != nil {
				sets[at].Threads = s.threads(copies)
			}
			spent += s.visit(&sets[at], each, random)
		}
	}
	return sets, spent
}

func TestSearchFindsTheKneeWithinItsBudget(t *testing.T) {
	for _, call := range []time.Duration{5, 40 * time.Millisecond} {
		for _, knee := range []float64{1, 2, 3, 8, 11, 50, 100, 300, 600} {
			for seed := range uint64(3) {
				sets, spent := system{rate: plateau(call, knee), noise: 0.01}.run(scaling.Search(0, 0), seed)
				pool := scaling.Recommend(sets)
				if got := float64(pool.Threads); got < 0.9*knee || got > 1.1*knee || pool.Rising {
					t.Errorf("calls of %v, knee at %v, seed %d: got %+v", call, knee, seed, pool)
				}
				if spent > scaling.DefaultBudget {
					t.Errorf("calls of %v, knee at %v: took %v", call, knee, spent)
				}
			}
		}
	}
}

func TestSearchFindsTheKneeOfSlowCalls(t *testing.T) {
	for _, knee := range []float64{1, 2, 3, 6, 13, 50, 200} {
		sets, spent := system{rate: plateau(500*time.Millisecond, knee), noise: 0.005}.run(scaling.Search(0, 0), 1)
		if got := float64(scaling.Recommend(sets).Threads); got < 0.9*knee || got > 1.1*knee || spent > scaling.DefaultBudget {
			t.Errorf("knee at %v: got %v after %v", knee, got, spent)
		}
	}
}

func TestSearchGivesAnUnluckyCountAnotherTry(t *testing.T) {
	search := scaling.Search(0, 32)
	search(nil)
	sets := measure(plateau(time.Millisecond, 8), 0, 1, 1, 2, 4, 8, 16, 32)
	sets[3].Samples[0] *= 0.75
	if counts, _ := search(sets); !slices.Contains(counts, 8) {
		t.Errorf("tries %v next", counts)
	}
}

func TestSearchFindsAPeakBetweenDoublings(t *testing.T) {
	peak := func(n float64) float64 { return 1e6 * min(n, 12*12/n) }
	sets, _ := system{rate: peak, noise: 0.01}.run(scaling.Search(0, 0), 1)
	if got := scaling.Recommend(sets).Threads; got != 12 {
		t.Errorf("got %d threads, want 12", got)
	}
}

func TestSearchKeepsToItsBounds(t *testing.T) {
	rising := plateau(time.Millisecond, math.Inf(1))
	for name, c := range map[string]struct {
		most, top int
		threads   func(int) int
	}{
		"the default":        {top: scaling.DefaultMost},
		"the user's":         {most: 48, top: 48},
		"the engine's":       {most: 1 << 20, top: lab.MaxThreads},
		"with several roles": {top: 4091, threads: func(copies int) int { return 10*copies + 1 }},
	} {
		sets, _ := system{rate: rising, noise: 0.01, threads: c.threads}.run(scaling.Search(0, c.most), 1)
		if pool := scaling.Recommend(sets); pool.BestThreads != c.top || !pool.Rising {
			t.Errorf("%s: got %+v, want it still rising at %d", name, pool, c.top)
		}
	}
	sets, _ := system{rate: rising, threads: func(int) int { return 3 }}.run(scaling.Search(0, 0), 1)
	if pool := scaling.Recommend(sets); len(sets) > 2 || pool.Threads != 3 || pool.Rising {
		t.Errorf("with fixed copies: got %d sets and %+v", len(sets), pool)
	}
}

func TestACurveThatFlattensIsStillRising(t *testing.T) {
	law := scaling.Fit{Single: 1000, Contention: 0.1}
	for most, want := range map[int]bool{32: true, 1024: false} {
		sets, _ := system{rate: law.At, noise: 0.005}.run(scaling.Search(0, most), 1)
		if pool := scaling.Recommend(sets); pool.Rising != want {
			t.Errorf("up to %d threads: got %+v", most, pool)
		}
	}
}

func measure(rate func(float64) float64, noise float64, samples int, counts ...int) []lab.Set {
	random := rand.New(rand.NewPCG(1, 0))
	var sets []lab.Set
	for _, n := range counts {
		sets = append(sets, lab.Set{Copies: n, Threads: n, Samples: jitter(random, rate(float64(n)), noise, samples)})
	}
	return sets
}

func TestRecommend(t *testing.T) {
	rates := func(list ...float64) func(float64) float64 { return func(n float64) float64 { return list[int(n)-1] } }
	for name, c := range map[string]struct {
		sets []lab.Set
		want int
	}{
		"within 5%":                   {measure(rates(50, 96, 100), 0.001, 10, 1, 2, 3), 2},
		"just outside":                {measure(rates(50, 94, 100), 0.001, 10, 1, 2, 3), 3},
		"lost in the noise":           {measure(rates(10, 85, 100), 0.4, 10, 1, 2, 3), 2},
		"few samples excuse no count": {measure(rates(10, 50, 100), 0.001, 2, 1, 2, 3), 3},
		"a lucky few make no best": {
			append(measure(rates(10, 100), 0.3, 10, 1, 2), lab.Set{Copies: 9, Threads: 9, Samples: []float64{130}}), 2,
		},
		"stalls excuse no count": {
			append(measure(rates(10), 0.1, 10, 1), lab.Set{Copies: 9, Threads: 9, Samples: []float64{1, 2, 3, 99, 100, 101, 102}}), 9,
		},
		"noise elsewhere excuses no count": {append(measure(rates(60), 0, 1, 1), measure(rates(0, 100), 0.5, 5, 2)...), 2},

		"in any order": {measure(rates(50, 100, 100), 0.001, 10, 3, 1, 2), 2},
		"no calls":     {measure(rates(0, 0), 0, 10, 1, 2), 0},
		"no sets":      {nil, 0},
	} {
		if got := scaling.Recommend(c.sets).Threads; got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestFitRecoversTheLaw(t *testing.T) {
	law := scaling.Fit{Single: 1000, Contention: 0.05, Coherence: 0.002}
	fit := scaling.Recommend(measure(law.At, 0.005, 10, 1, 2, 4, 8, 16, 32, 64)).Fit
	if fit == nil || math.Abs(fit.Contention-0.05) > 0.005 || math.Abs(fit.Coherence-0.002) > 0.0002 || math.Abs(fit.Peak-21.8) > 1 {
		t.Errorf("got %+v", fit)
	}
	if fit = scaling.Recommend(measure(law.At, 0.005, 10, 1, 2, 3, 4, 6, 8)).Fit; fit == nil || fit.Peak != 0 {
		t.Errorf("points that only rise locate no peak, but got %+v", fit)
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

func TestPoolSizeNeverTakesErrorsForFastCalls(t *testing.T) {
	const connections = 2
	var busy atomic.Int64
	pool, res, err := scaling.PoolSize(t.Context(), func(context.Context) error {
		defer busy.Add(-1)
		if busy.Add(1) > connections {
			return errors.New("too many connections")
		}
		time.Sleep(time.Millisecond)
		return nil
	}, time.Second, 4)
	if err != nil {
		t.Fatal(err)
	}
	if limit := connections * 1000.0; pool.BestRate.Median > 1.5*limit {
		t.Errorf("got %v calls a second, where %v can succeed", pool.BestRate.Median, limit)
	}
	if last := res.Sets[len(res.Sets)-1]; last.Threads > connections && last.Calls.Errors == 0 {
		t.Errorf("no errors were counted at %d threads", last.Threads)
	}
}

func TestPoolSizeSaysWhyItHasNoAnswer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		want string
		call func(context.Context) error
	}{
		{"give a function", nil},
		{"refused", func(context.Context) error { return errors.New("refused") }},
		{"boom", func(context.Context) error { panic("boom") }},
		{"canceled", func(ctx context.Context) error { cancel(); return ctx.Err() }},
	} {
		pool, _, err := scaling.PoolSize(ctx, c.call, 200*time.Millisecond, 2)
		if err == nil || !strings.Contains(err.Error(), c.want) || pool.Threads != 0 {
			t.Errorf("got %+v and %v, want an error with %q", pool, err, c.want)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	for b.Loop() {
		system{rate: plateau(5, 100), noise: 0.1}.run(scaling.Search(0, 0), 1)
	}
}
