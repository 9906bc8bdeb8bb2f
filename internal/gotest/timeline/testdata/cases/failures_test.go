package cases

import (
	"log"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type counter struct{ n atomic.Int64 }

func (c *counter) get() int64 { return c.n.Load() }

func check(t *testing.T, got, want int64) {
	t.Helper()
	if got != want {
		t.Errorf("updates were lost\nin %p at %v", t, time.Now())
	}
}

// failure: ^the test fails at FILE: updates were lost in … at …$
func TestLostUpdateInCrowd(t *testing.T) {
	var hits counter
	var wg sync.WaitGroup
	t.Log("this is not the failure")
	for range 50 {
		wg.Go(func() {
			for range 20 {
				n := hits.get()     // step: ^loads hits.n = \d+
				hits.n.Store(n + 1) // step: ^is preempted before it can store to hits.n ;; ^stores hits.n = \d+
			}
		})
	}
	wg.Wait()
	check(t, hits.get(), 1000) // step: ^fails the test: updates were lost
}

// failure: ^the test fails at FILE: timed out$
func TestTimeoutInSubtest(t *testing.T) {
	t.Run("inner", func(t *testing.T) {
		var mu sync.Mutex
		mu.Lock() // step: ^locks mu$
		defer mu.Unlock()
		done := make(chan int)
		go func() {
			mu.Lock() // step: ^waits to lock mu, which goroutine 1 holds, and still does when the test fails
			close(done)
		}()
		select {
		case <-done:
		case <-time.After(time.Minute):
			t.Fatal("timed out")
		}
	})
}

// failure: calls log.Fatal, and the process exits with status 1: no settings$
func TestLogFatal(t *testing.T) {
	log.Fatal("no settings") // step: ^calls log.Fatal
}

// panic: ^panic at FILE: runtime error: invalid memory address
func TestEarlyTimer(t *testing.T) {
	var current atomic.Pointer[int]
	current.Store(new(int))
	var mu sync.Mutex
	mu.Lock()
	defer mu.Unlock()
	time.AfterFunc(time.Microsecond, func() {
		current.Store(nil) // step: ^stores current = nil \(its timer fired while others could still run\)
	})
	p := current.Load() // step: ^loads current = nil
	*p = 1              // step: ^panics: runtime error
}

// panic: ^fatal error at FILE: sync: unlock of unlocked mutex$
func TestFatalError(t *testing.T) {
	var mu sync.Mutex
	mu.Unlock() // step: ^meets a fatal error
}

// panic: deadlock: main bubble goroutine has exited
func TestBubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		full := make(chan int, 1)
		full <- 1
		go func() {
			full <- 2 // step: ^waits to send on full, which is full
		}()
	})
}

// race: ^data race: at FILE goroutine \d (reads|writes) s.total, and at FILE goroutine \d (reads|writes) s.total$
func TestRace(t *testing.T) {
	var s struct{ total, copy int }
	var wg sync.WaitGroup
	wg.Go(func() {})
	wg.Go(func() {
		s.total = 1 // step: ^writes s.total
	})
	wg.Go(func() {
		s.copy = s.total // step: ^reads s.total
	})
	wg.Wait()
}

// race: goroutine 1 changes n from 0 to 1, and at FILE goroutine 2 reads n$
func TestRaceWithAtomic(t *testing.T) {
	var n, copied int32
	go func() {
		time.Sleep(time.Second)
		copied = n // step: ^reads n
	}()
	atomic.AddInt32(&n, 1) // step: ^changes n
	time.Sleep(time.Minute)
	_ = copied
}

// race: goroutine 1 waits for wg, and at FILE goroutine 2 begins to change the count of wg$
func TestRaceOnWaitGroup(t *testing.T) {
	var wg sync.WaitGroup
	wg.Add(1)
	go func() {
		time.Sleep(time.Second)
		wg.Done()
		wg.Add(1) // step: ^begins to
	}()
	wg.Wait() // step: ^waits for wg
}

// The failure comes after the trace's first half is full, and more steps follow than its ring holds.
// failure: ^the test fails at FILE: early$
func TestFailsInTheMiddleOfALongSchedule(t *testing.T) {
	var count atomic.Int64
	for range 600_000 {
		if count.Add(1) == 300_000 {
			t.Error("early") // step: ^fails the test: early$
		}
	}
}

// No preemption is needed, and the mover has no step near the failure.
// failure: ^the test fails at FILE: the item was in neither box$
func TestReadersMissAMove(t *testing.T) {
	var boxes [2]atomic.Int32
	boxes[0].Store(1)
	go func() {
		boxes[1].Store(1) // step: ^stores
		boxes[0].Store(0) // step: ^stores
	}()
	counts := make(chan int32, len(boxes))
	for i := range boxes {
		go func() { counts <- boxes[i].Load() }()
	}
	if <-counts+<-counts == 0 {
		t.Fatal("the item was in neither box")
	}
}
