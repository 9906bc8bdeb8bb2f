package examples

import (
	"sync"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
)

// A race is the state of one cycle, in which two threads each make one call on an object.
type race[T any] struct {
	object    T
	succeeded [2]int // 1 for a thread whose call stored its value, or was accepted
}

// countSuccesses returns a workload whose outcome is how many of the two calls
// succeeded. Any other number than want is the bug.
func countSuccesses[T any](newObject func() T, call func(object T, id int) bool, want int) lab.Workload[race[T]] {
	return lab.Workload[race[T]]{
		Mode: lab.Stress,
		New:  func() *race[T] { return &race[T]{object: newObject()} },
		Actors: []lab.Actor[race[T]]{func(r *race[T], id int) {
			if call(r.object, id) {
				r.succeeded[id-1] = 1
			}
		}},
		Outcome: func(r *race[T]) lab.Key { return lab.KeyOf(r.succeeded[0] + r.succeeded[1]) },
		Allow:   []lab.Key{lab.KeyOf(want)},
	}
}

// BenchmarkHits runs the same functions under lab.Run and in a loop of go and
// WaitGroup, in turns, and reports how often a second each hits the bug.
func BenchmarkHits(b *testing.B) {
	b.Run("haxmap", func(b *testing.B) {
		stores := func(m hashMap, id int) bool {
			_, loaded := m.GetOrSet(1, id)
			return !loaded
		}
		compareWithLoop(b, countSuccesses(newHashMap, stores, 1))
	})
	b.Run("ring", func(b *testing.B) {
		offers := func(r ring, id int) bool {
			accepted, err := r.Offer(id)
			return accepted && err == nil
		}
		compareWithLoop(b, countSuccesses(newRing, offers, 2))
	})
}

// triesPerClockRead is large enough that reading the clock costs the loop nothing.
const triesPerClockRead = 1000

func compareWithLoop[S any](b *testing.B, workload lab.Workload[S]) {
	b.Helper()
	workload.Duration = time.Second
	var labHits, loopHits int64
	var labTime, loopTime time.Duration
	for b.Loop() {
		began := time.Now()
		result, err := lab.Run(b.Context(), workload)
		if err != nil {
			b.Fatal(err)
		}
		labHits += result.Cycles() - result.Count(workload.Allow[0])
		labTime += time.Since(began)

		began = time.Now()
		for time.Since(began) < workload.Duration {
			loopHits += goAndWait(workload, triesPerClockRead)
		}
		loopTime += time.Since(began)
	}
	labRate := float64(labHits) / labTime.Seconds()
	loopRate := float64(loopHits) / loopTime.Seconds()
	b.ReportMetric(0, "ns/op") // zero leaves it out
	b.ReportMetric(labRate, "lab-hits/s")
	b.ReportMetric(loopRate, "loop-hits/s")
	if loopHits > 0 {
		b.ReportMetric(labRate/loopRate, "ratio")
	}
}

// goAndWait races the two calls as a test without lab would, and counts the tries that hit the bug.
func goAndWait[S any](workload lab.Workload[S], tries int) (hits int64) {
	for range tries {
		state := workload.New()
		var wg sync.WaitGroup
		wg.Go(func() { workload.Actors[0](state, 1) })
		wg.Go(func() { workload.Actors[0](state, 2) })
		wg.Wait()
		if workload.Outcome(state) != workload.Allow[0] {
			hits++
		}
	}
	return hits
}
