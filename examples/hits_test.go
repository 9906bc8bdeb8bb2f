package examples

import (
	"sync"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
)

// A duel is two calls on one object. Each notes whether it won: stored, or was accepted.
type duel[T any] struct {
	object T
	won    [2]int
}

// workload counts the winners of a duel. The bug is any other number than right.
func workload[T any](fresh func() T, wins func(object T, id int) bool, right int) lab.Workload[duel[T]] {
	return lab.Workload[duel[T]]{
		Mode: lab.Stress,
		New:  func() *duel[T] { return &duel[T]{object: fresh()} },
		Actors: []lab.Actor[duel[T]]{func(d *duel[T], id int) {
			if wins(d.object, id) {
				d.won[id-1] = 1
			}
		}},
		Outcome: func(d *duel[T]) lab.Key { return lab.KeyOf(d.won[0] + d.won[1]) },
		Allow:   []lab.Key{lab.KeyOf(right)},
	}
}

// BenchmarkHits runs the same functions under lab.Run and in a loop of go and
// WaitGroup, in turns, and reports how often a second each hits the bug.
func BenchmarkHits(b *testing.B) {
	b.Run("haxmap", func(b *testing.B) {
		sideBySide(b, workload(newHashMap, func(m hashMap, id int) bool {
			_, loaded := m.GetOrSet(1, id)
			return !loaded
		}, 1))
	})
	b.Run("ring", func(b *testing.B) {
		sideBySide(b, workload(newRing, func(r ring, id int) bool {
			accepted, err := r.Offer(id)
			return accepted && err == nil
		}, 2))
	})
}

func sideBySide[S any](b *testing.B, w lab.Workload[S]) {
	b.Helper()
	w.Duration = time.Second
	var labHits, loopHits float64
	var labTime, loopTime time.Duration
	for b.Loop() {
		began := time.Now()
		res, err := lab.Run(b.Context(), w)
		if err != nil {
			b.Fatal(err)
		}
		labHits += float64(res.Cycles() - res.Count(w.Allow[0]))
		labTime += time.Since(began)

		began = time.Now()
		for time.Since(began) < w.Duration {
			loopHits += goAndWait(w, 1000)
		}
		loopTime += time.Since(began)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(labHits/labTime.Seconds(), "lab-hits/s")
	b.ReportMetric(loopHits/loopTime.Seconds(), "loop-hits/s")
	if loopHits > 0 {
		b.ReportMetric(labHits/labTime.Seconds()/(loopHits/loopTime.Seconds()), "ratio")
	}
}

func goAndWait[S any](w lab.Workload[S], tries int) (hits float64) {
	for range tries {
		s := w.New()
		var wg sync.WaitGroup
		wg.Go(func() { w.Actors[0](s, 1) })
		wg.Go(func() { w.Actors[0](s, 2) })
		wg.Wait()
		if w.Outcome(s) != w.Allow[0] {
			hits++
		}
	}
	return hits
}
