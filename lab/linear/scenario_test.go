package linear

import (
	"fmt"
	"slices"
	"testing"
)

func TestOrdersAreEveryInterleavingOnce(t *testing.T) {
	ops := []traits{{writes: true, keyed: true}, {tells: true, keyed: true}, {writes: true, tells: true}}
	for seed := range uint64(2 * seedRound) {
		s := generate(seed, ops, 5)
		if !slices.Equal(s, generate(seed, ops, 5)) {
			t.Fatalf("seed %d gives two scenarios", seed)
		}
		if slices.ContainsFunc(s, func(c call) bool { return c.key < 1 || c.key > 5 || c.val < 1 }) {
			t.Fatalf("seed %d: an argument is out of range in %v", seed, s)
		}
		want, placed := 1, 0 // the multinomial coefficient
		for _, thread := range s.threads() {
			for i := range thread {
				placed++
				want = want * placed / (i + 1)
			}
		}
		orders, distinct := s.orders(), map[string]bool{}
		for _, order := range orders {
			from, to := s.span(1, maxThreads)
			var parts []int
			for _, c := range order[from:to] {
				parts = append(parts, c.part)
			}
			distinct[fmt.Sprint(parts)] = true
			if !slices.Equal(slices.Clone(order).tidy(), s) {
				t.Fatalf("seed %d: %v is not an order of %v", seed, order, s)
			}
		}
		if want < 2 || len(orders) != want || len(distinct) != want {
			t.Fatalf("seed %d: %d orders, %d distinct, want %d", seed, len(orders), len(distinct), want)
		}
	}
}
