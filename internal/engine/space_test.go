package engine

import (
	"math/rand/v2"
	"slices"
	"testing"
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
