package main

import (
	"strings"
	"testing"
)

// Round trips, in nanoseconds.
const (
	nearTrip = 70
	farTrip  = 450
)

type cannedRun struct{ hits, tripBefore, tripAfter float64 }

// replay returns a side that gives these runs, one after another.
func replay(runs ...cannedRun) side {
	return func() (figures, error) {
		run := runs[0]
		runs = runs[1:]
		return figures{hitsPerSec: run.hits, roundTripNs: run.tripBefore, roundTripAfterNs: run.tripAfter}, nil
	}
}

func TestMediansAreComparedWithinAPlacement(t *testing.T) {
	board := newScoreboard(contest{
		name:    "race",
		figures: []string{hitsPerSec},
		lab: replay(
			cannedRun{10, nearTrip, nearTrip},
			cannedRun{30, nearTrip, nearTrip},
			cannedRun{999, nearTrip, farTrip}, // the CPUs moved, so it is dropped
			cannedRun{6, farTrip, farTrip}),
		baseline: replay(
			cannedRun{4, nearTrip, nearTrip},
			cannedRun{5, nearTrip, nearTrip},
			cannedRun{100, nearTrip, nearTrip},
			cannedRun{2, farTrip, farTrip}),
	})
	for range 4 {
		if err := board.runRound(); err != nil {
			t.Fatal(err)
		}
	}
	got := markdownTable([]*scoreboard{board})
	for _, row := range []string{"| near | 20 (2) | 5 (3) | 4 |", "| far | 6 (1) | 2 (1) | 3 |"} {
		if !strings.Contains(got, row) {
			t.Errorf("no row %q in:\n%s", row, got)
		}
	}
}
