package plain

import (
	"crypto/sha256"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// want: leak
func TestLeakInSomeSchedules(t *testing.T) {
	answer := make(chan int)
	stop := make(chan struct{})
	go func() { answer <- 1 }()
	go close(stop)
	select {
	case <-answer:
	case <-stop:
	}
}

// want: pass
// want with leaks: leak
func TestLeakInEverySchedule(t *testing.T) {
	go func() {
		for range time.Tick(time.Millisecond) {
		}
	}()
	go func() { select {} }()
}

// want: pass
// want with leaks: pass
func TestLeftoversEndLater(t *testing.T) {
	go func() {
		deadline := time.After(time.Hour)
		for ticks := time.Tick(time.Millisecond); ; {
			select {
			case <-ticks:
			case <-deadline:
				return
			}
		}
	}()
	go func() {
		for range 30_000 {
			time.Sleep(time.Second)
		}
	}()
}

// want: pass
func TestWatchdogOutlivesTest(t *testing.T) {
	go func() {
		time.Sleep(10 * time.Second)
		panic("under go test the process is gone by now")
	}()
	together(func() {}, func() {})
}

// want: panic
func TestPanicJustAfterTest(t *testing.T) {
	var closed atomic.Bool
	defer closed.Store(true)
	go func() {
		if closed.Load() {
			panic("used after close")
		}
	}()
}

// want: endless
func TestSpinsInSomeSchedules(t *testing.T) {
	var arrived atomic.Int32
	arrive := func() {
		arrived.Store(arrived.Load() + 1)
		for tries := 0; arrived.Load() < 2; tries++ {
			runtime.Gosched()
		}
	}
	together(arrive, arrive)
}

// want: endless
func TestAlwaysSpins(t *testing.T) {
	var mu sync.Mutex
	for done := new(atomic.Bool); !done.Load(); {
		mu.Lock()
		mu.Unlock()
	}
}

// want: pass
func TestSpinsUntilDeadline(t *testing.T) {
	var stop atomic.Bool
	time.AfterFunc(time.Minute, func() { stop.Store(true) })
	together(func() {
		for !stop.Load() {
		}
	}, func() {
		for start := time.Now(); time.Since(start) < time.Hour; {
		}
	})
}

// want: pass
func TestLongWithTimeout(t *testing.T) {
	var n atomic.Int64
	done := make(chan bool)
	go func() {
		for range 1_500_000 {
			n.Add(1)
		}
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(time.Second):
		t.Fatal("timed out")
	}
}

// want: failure
func TestSpinsUntilTimeout(t *testing.T) {
	var n atomic.Int32
	add := func() { n.Store(n.Load() + 1) }
	go add()
	go add()
	for start := time.Now(); n.Load() < 2; runtime.Gosched() {
		if time.Since(start) > 30*time.Second {
			t.Fatal("timed out")
		}
	}
}

// want: pass
func TestComputesUntilDeadline(t *testing.T) {
	for start := time.Now(); time.Since(start) < 100*time.Millisecond; {
		sha256.Sum256(make([]byte, 1<<20))
	}
}
