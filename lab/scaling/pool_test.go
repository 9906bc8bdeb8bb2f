package scaling_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

func TestRecommend(t *testing.T) {
	// rates makes a set for each rate, at 1, 2, 3... threads.
	rates := func(noise float64, samples int, list ...float64) []lab.Set {
		counts := []int{1, 2, 3}[:len(list)]
		return measure(func(threads float64) float64 { return list[int(threads)-1] }, noise, samples, counts...)
	}
	noisy := func(threads int, rate float64) lab.Set {
		return setOf(threads, slices.Repeat([]float64{0.7 * rate, 1.3 * rate}, 5)...)
	}
	reversed := rates(0.001, 10, 50, 100, 100)
	slices.Reverse(reversed)
	for name, c := range map[string]struct {
		sets []lab.Set
		want int
	}{
		"within 5%":                   {rates(0.001, 10, 50, 96, 100), 2},
		"just outside":                {rates(0.001, 10, 50, 94, 100), 3},
		"in any order":                {reversed, 2},
		"lost in the noise":           {[]lab.Set{noisy(1, 10), noisy(2, 88), noisy(3, 100)}, 2},
		"a lucky sample is no best":   {[]lab.Set{noisy(1, 10), noisy(2, 100), setOf(9, 115)}, 2},
		"noise excuses only so much":  {[]lab.Set{noisy(1, 80), noisy(2, 100)}, 2},
		"few samples excuse no count": {rates(0.001, 2, 10, 90, 100), 3},
		"pauses count":                {[]lab.Set{setOf(1, 100, 100, 100, 100, 0, 0, 0), setOf(2, 90, 90, 90, 90, 90, 90)}, 2},
	} {
		if got := scaling.Recommend(c.sets).Threads; got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

// steadyActor makes the same number of calls in each sample.
func steadyActor(name string, rate float64, fixed bool) lab.ActorCalls {
	calls := actor(name, slices.Repeat([]float64{rate}, 10))
	calls.Fixed = fixed
	return calls
}

func TestRecommendCountsOnlyTheScaledActors(t *testing.T) {
	var sets []lab.Set
	for copies := 1; copies <= 16; copies *= 2 {
		// The monitor makes nearly all of the calls, and most where it has the fewest rivals.
		monitor := steadyActor("monitor", 1e6/float64(copies), true)
		sets = append(sets, setOfActors(copies, steadyActor("worker", 100*float64(min(copies, 4)), false), monitor))
	}
	pool := scaling.Recommend(sets)
	if pool.Copies != 4 || pool.Threads != 5 || pool.Fixed != 1 || math.Round(pool.Rate.PerSecond) != 400 {
		t.Errorf("got %+v, want 4 workers that make 400 calls a second, and the monitor", pool)
	}
}

func TestRecommendRefuses(t *testing.T) {
	monitor := steadyActor("monitor", 1000, true)
	for want, sets := range map[string][]lab.Set{
		"give the search more time": nil,
		"no call succeeded":         {setOf(1, 0, 0), setOf(2, 0, 0)},
		"no pool to size":           {setOfActors(1, monitor)},
		"worker finished no call at 3 threads": {
			setOfActors(1, steadyActor("worker", 100, false), monitor),
			setOfActors(2, steadyActor("worker", 0, false), monitor),
		},
	} {
		if pool := scaling.Recommend(sets); pool.Threads != 0 || !strings.Contains(pool.Refusal, want) {
			t.Errorf("got %+v, want a refusal with %q", pool, want)
		}
	}
}

func TestPoolSizeNeverTakesErrorsForFastCalls(t *testing.T) {
	const connections = 2
	var busy atomic.Int64
	pool, res, err := scaling.PoolSize(t.Context(), func(context.Context) error {
		inUse := busy.Add(1)
		defer busy.Add(-1)
		if inUse > connections {
			return errors.New("too many connections")
		}
		time.Sleep(time.Millisecond)
		return nil
	}, 3*time.Second, 4)
	if err != nil {
		t.Fatal(err)
	}
	if limit := connections * 1000.0; pool.BestRate.PerSecond > 1.5*limit {
		t.Errorf("got %v calls a second, where %v can succeed", pool.BestRate.PerSecond, limit)
	}
	if !slices.ContainsFunc(res.Sets, func(set lab.Set) bool { return set.Calls.Errors > 0 }) {
		t.Errorf("no call was refused, in %d sets", len(res.Sets))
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
