package scaling_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// A system is a throughput curve that a search can measure without waiting.
type system struct {
	rate   func(copies float64) float64
	noise  float64          // of one sample, as a fraction
	actors []lab.ActorCalls // that share the calls equally; nil for one that is scaled
}

// plateau is a curve that rises in a straight line up to its knee, and is flat after it.
func plateau(call time.Duration, knee float64) func(float64) float64 {
	return func(copies float64) float64 { return min(copies, knee) / call.Seconds() }
}

// search runs a search in place of the engine, and returns its sets and the time that they took.
func (s system) search(next lab.Search, seed uint64) (sets []lab.Set, spent time.Duration) {
	random := seeded(seed)
	for {
		counts, each := next(slices.Clone(sets))
		if len(counts) == 0 {
			return sets, spent
		}
		for _, copies := range counts {
			i := slices.IndexFunc(sets, func(set lab.Set) bool { return set.Copies == copies })
			if i < 0 {
				i = len(sets)
				sets = append(sets, s.newSet(copies))
			}
			spent += s.visit(&sets[i], each, random)
		}
	}
}

func (s system) newSet(copies int) lab.Set {
	if s.actors == nil {
		return lab.Set{Copies: copies, Threads: copies}
	}
	return setOfActors(copies, s.actors...)
}

// visit measures a set for some more time, as the engine does. Slow calls give
// fewer samples. Each thread makes two calls at least, and its last is waited for.
func (s system) visit(set *lab.Set, each time.Duration, random *rand.Rand) (took time.Duration) {
	const mostSamples, callsPerSample = 10, 5
	rate := s.rate(float64(set.Copies))
	call := time.Duration(float64(set.Copies) / rate * float64(time.Second))
	count := min(mostSamples, max(1, int(each/call/callsPerSample)))
	samples := slices.Concat(set.Samples, jitter(random, rate, s.noise, count))

	took = max(each+call, 2*call)
	set.Elapsed += took
	set.Samples = samples
	set.OpsPerSec = mean(samples)
	return took
}

func TestSearchFindsTheKneeWithinItsBudget(t *testing.T) {
	for _, call := range []time.Duration{5, 40 * time.Millisecond} {
		for _, knee := range []float64{1, 2, 3, 8, 11, 50, 100, 300, 600} {
			for seed := range uint64(3) {
				sets, spent := system{rate: plateau(call, knee), noise: 0.01}.search(scaling.Search(0, 0), seed)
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
		sets, spent := system{rate: plateau(500*time.Millisecond, knee), noise: 0.005}.search(scaling.Search(0, 0), 1)
		if got := float64(scaling.Recommend(sets).Threads); got < 0.9*knee || got > 1.1*knee || spent > scaling.DefaultBudget {
			t.Errorf("knee at %v: got %v after %v", knee, got, spent)
		}
	}
}

func TestSearchGivesAnUnluckyCountAnotherTry(t *testing.T) {
	search := scaling.Search(0, 32)
	search(nil)
	sets := measure(plateau(time.Millisecond, 8), 0, 1, 1, 2, 4, 8, 16, 32)
	sets[3] = setOf(8, 0.75*sets[3].OpsPerSec)
	if counts, _ := search(sets); !slices.Contains(counts, 8) {
		t.Errorf("tries %v next", counts)
	}
}

func TestSearchFindsAPeakBetweenDoublings(t *testing.T) {
	peak := func(n float64) float64 { return 1e6 * min(n, 12*12/n) }
	sets, _ := system{rate: peak, noise: 0.01}.search(scaling.Search(0, 0), 1)
	if got := scaling.Recommend(sets).Threads; got != 12 {
		t.Errorf("got %d threads, want 12", got)
	}
}

func TestSearchKeepsToItsBounds(t *testing.T) {
	rising := plateau(time.Millisecond, math.Inf(1))
	tenAndAMonitor := append(slices.Repeat([]lab.ActorCalls{{Calls: 1}}, 10), lab.ActorCalls{Calls: 1, Fixed: true})
	for name, c := range map[string]struct {
		most, wantThreads int
		actors            []lab.ActorCalls
	}{
		"the default":         {wantThreads: scaling.DefaultMost},
		"the user's":          {most: 48, wantThreads: 48},
		"the engine's":        {most: 1 << 20, wantThreads: lab.MaxThreads},
		"with several actors": {wantThreads: 4091, actors: tenAndAMonitor},
	} {
		sets, _ := system{rate: rising, noise: 0.01, actors: c.actors}.search(scaling.Search(0, c.most), 1)
		if pool := scaling.Recommend(sets); pool.BestThreads != c.wantThreads || !pool.Rising {
			t.Errorf("%s: got %+v, want it still rising at %d", name, pool, c.wantThreads)
		}
	}
}

func TestSearchEndsAtOnceIfNoActorIsScaled(t *testing.T) {
	fixed := system{rate: math.Sqrt, actors: []lab.ActorCalls{{Calls: 1, Fixed: true}}}
	if sets, _ := fixed.search(scaling.Search(0, 0), 1); len(sets) != 1 {
		t.Errorf("got %d sets", len(sets))
	}
}

func TestACurveThatFlattensIsStillRising(t *testing.T) {
	law := scaling.Fit{Single: 1000, Contention: 0.1}
	for most, want := range map[int]bool{32: true, 1024: false} {
		sets, _ := system{rate: law.At, noise: 0.005}.search(scaling.Search(0, most), 1)
		if pool := scaling.Recommend(sets); pool.Rising != want {
			t.Errorf("up to %d threads: got %+v", most, pool)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	for b.Loop() {
		system{rate: plateau(5, 100), noise: 0.1}.search(scaling.Search(0, 0), 1)
	}
}
