package main

import (
	"strings"
	"testing"
)

func TestBoardComparesMediansWithinAPlacement(t *testing.T) {
	replay := func(runs ...[3]float64) side {
		return func() (figures, error) {
			run := runs[0]
			runs = runs[1:]
			return figures{"hits": run[0], "round_trip_ns": run[1], "round_trip_after_ns": run[2]}, nil
		}
	}
	b := newBoard(contest{
		"race", []string{"hits"},
		replay([3]float64{10, 70, 80}, [3]float64{30, 70, 70}, [3]float64{999, 70, 450}, [3]float64{6, 450, 450}),
		replay([3]float64{4, 70, 70}, [3]float64{5, 70, 70}, [3]float64{100, 70, 70}, [3]float64{2, 450, 450}),
	})
	for range 4 {
		if err := b.play(); err != nil {
			t.Fatal(err)
		}
	}
	got := render([]*board{b})
	for _, row := range []string{"| near | 20 (2) | 5 (3) | 4 |", "| far | 6 (1) | 2 (1) | 3 |"} {
		if !strings.Contains(got, row) {
			t.Errorf("no row %q in:\n%s", row, got)
		}
	}
}
