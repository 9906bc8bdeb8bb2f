package engine

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab/results"
)

func TestPlacementOnAnyNumberOfCPUs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for cpus := 1; cpus <= 256; cpus++ {
		for _, threads := range []int{1, 2, 3, max(cpus-1, 1), cpus, cpus + 1, 5*cpus + 3} {
			p := space{kind: Multiplexed, threads: threads, workers: min(threads, cpus), random: random}
			spread := Schedule{Groups: p.place(p.workers)}
			if slices.ContainsFunc(spread.Groups, func(g []int) bool { return len(g) == 0 }) {
				t.Fatalf("%d threads leave one of %d CPUs idle: %v", threads, cpus, spread.Groups)
			}
			for _, s := range []Schedule{spread, p.draw(), p.vary(p.draw())} {
				placed := slices.Sorted(slices.Values(slices.Concat(s.Groups...)))
				if len(s.Groups) != p.workers || len(placed) != threads || len(slices.Compact(placed)) != threads {
					t.Fatalf("%d threads on %d CPUs are placed as %v", threads, cpus, s.Groups)
				}
			}
		}
		for _, states := range []int{1, 7, 100, 4096} {
			next := 0
			for worker := range cpus + 2 {
				from, to := shareOfStates(states, worker, cpus)
				if from != next {
					t.Fatalf("worker %d of %d starts at state %d of %d, not %d", worker, cpus, from, states, next)
				}
				next = to
			}
			if next != states {
				t.Fatalf("%d workers share %d of %d states", cpus, next, states)
			}
		}
	}
}

func TestBarrierHoldsEveryWorker(t *testing.T) {
	const rounds = 60
	for _, size := range [][2]int{{1, 1}, {5, 1}, {2, 2}, {3, 2}, {8, 8}, {29, 4}, {70, 64}} {
		workers, b := size[0], newBarrier(size[0], size[1], 100, 1)
		var arrived atomic.Int64
		led := 0 // plain: the barrier must order it
		var wg sync.WaitGroup
		for w := range workers {
			wg.Go(func() {
				for round := 1; round <= rounds; round++ {
					arrived.Add(1)
					ok, _ := b.waiters[w].waitAndRun(func() error { led++; return nil })
					if !ok || led != round || arrived.Load() != int64(round*workers) || !b.waiters[w].wait() {
						t.Errorf("%v: in round %d, %d arrivals and %d conferences", size, round, arrived.Load(), led)
						b.abort()
						return
					}
				}
			})
		}
		wg.Wait()
	}
}

func TestTallyCountsAsAMapDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 100 {
		var tally Tally
		columns := make([][]int64, 1+random.IntN(4))
		counts, firsts, got := map[string]int64{}, map[string]int64{}, map[string]int64{}
		for range 4 { // values grow from batch to batch, past what can be packed
			n, spread, low := random.IntN(600), int64(1)<<random.IntN(9), -random.Int64N(8)/7
			for c := range columns {
				columns[c] = nil
				for len(columns[c]) < n {
					columns[c] = append(columns[c], slices.Repeat([]int64{low + random.Int64N(spread)}, 1+random.IntN(20))...)
				}
			}
			for i := range n {
				var row []int64
				for _, column := range columns {
					row = append(row, column[i])
				}
				key := results.KeyOf(row...).String()
				if counts[key]++; counts[key] == 1 {
					firsts[key] = tally.firstCycle + 5 + int64(i)
				}
			}
			tally.AddColumns(columns, 5, n)
			tally.firstCycle += 1000
			if random.IntN(2) == 0 {
				continue
			}
			tally.collect(func(e *entry) { got[e.key] += e.count })
		}
		tally.collect(func(e *entry) { got[e.key] += e.count })
		if !maps.Equal(got, counts) {
			t.Fatalf("got %v, want %v", got, counts)
		}
		for _, e := range tally.entries {
			if e.firstCycle != firsts[e.key] {
				t.Fatalf("%s first showed in cycle %d, not %d", e.key, firsts[e.key], e.firstCycle)
			}
		}
	}
}

// In this made-up machine only one width shows the bug, and threads on one CPU show it always.
func TestTunerGivesItsTimeToWhatFindsTheBugOnSeparateCPUs(t *testing.T) {
	p := space{kind: Multiplexed, threads: 2, workers: 2, random: rand.New(rand.NewPCG(3, 3))}
	tuner := newTuner(p, 4096, nil)
	var all, good int
	for range 2000 {
		next := tuner.nextTrial()
		s, states, batches := next.schedule, next.states, next.batches
		cycles, bugs := states*batches, 0
		if all += cycles; s.leavesWorkerIdle() {
			bugs = cycles
		} else if s.Width == 16 {
			bugs, good = cycles/100, good+cycles
		}
		tuner.recordTime(cycles, time.Duration(10*cycles), 0)
		tuner.recordOutcome(0, &results.Outcome{Grade: results.Allowed}, int64(cycles-bugs))
		if bugs > 0 {
			tuner.recordOutcome(1, &results.Outcome{Grade: results.Interesting}, int64(bugs))
		}
	}
	if good < all*3/4 {
		t.Errorf("the right width had %d of %d cycles", good, all)
	}
}
