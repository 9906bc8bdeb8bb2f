package engine

import (
	"sync"
	"sync/atomic"
	"testing"
)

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
						t.Errorf("%v: in round %d, %d arrivals and %d actions", size, round, arrived.Load(), led)
						b.abort()
						return
					}
				}
			})
		}
		wg.Wait()
	}
}
