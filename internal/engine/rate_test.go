package engine

import (
	"math"
	"testing"
	"time"
)

// sampleOf makes the sample of one actor whose threads ended their calls at these milliseconds.
func sampleOf(callEnds [][]int) *sample {
	set := &throughputSet{run: &run{plan: Plan{Actors: []Actor{{}}}}, setup: Setup{Actors: make([]int, len(callEnds))}}
	s := &sample{set: set, started: time.Now().Add(-time.Minute)}
	for _, ends := range callEnds {
		s.threads = append(s.threads, threadLog{
			done:       int64(len(ends)),
			firstDone:  1,
			firstEnded: time.Duration(ends[0]) * time.Millisecond,
			stopped:    time.Duration(ends[len(ends)-1]) * time.Millisecond,
		})
	}
	return s
}

func TestRateOfASample(t *testing.T) {
	for name, c := range map[string]struct {
		callEnds [][]int
		want     float64
	}{
		"a queue for a lock that is held for 1 ms": {[][]int{{1, 5, 9}, {2, 6, 10}, {3, 7, 11}, {4, 8, 12}}, 1000},
		"independent calls, one of them late":      {[][]int{{10, 20, 30}, {10, 20, 30, 40, 50, 60}}, 200},
		"a pause in the first call":                {[][]int{{97, 98, 99, 100}}, 40},
		"a pause in the last call":                 {[][]int{{1, 2, 3, 100}}, 40},
		"a starved thread":                         {[][]int{{1, 2, 3, 4}, {5}}, 1000},
	} {
		s := sampleOf(c.callEnds)
		rates, elapsed := s.rates()
		if math.Abs(rates[0]-c.want) > 0.001 {
			t.Errorf("%s: %v calls a second, want %v", name, rates[0], c.want)
		}

		// As many calls again from the drain double the time, and so leave the rate alone.
		for i := range s.threads {
			s.threads[i].extraDone = s.threads[i].done
		}
		if _, longer := s.rates(); (longer - 2*elapsed).Abs() > time.Microsecond {
			t.Errorf("%s: %v with the extra calls, and %v without", name, longer, elapsed)
		}
	}
}

func TestASampleCountsForNoMoreTimeThanHasPassed(t *testing.T) {
	s := sampleOf([][]int{{10, 20, 30}})
	s.threads[0].extraDone = 1e9
	if _, elapsed := s.rates(); elapsed > time.Since(s.started) {
		t.Errorf("a sample of %v counts for %v", time.Since(s.started), elapsed)
	}
}
