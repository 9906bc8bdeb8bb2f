// Each test says in a comment what a search must find: see explore_test.go.
package plain

import (
	"context"
	cryptorand "crypto/rand"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// together runs functions at once, and waits for them.
func together(functions ...func()) {
	var group sync.WaitGroup
	for _, f := range functions {
		group.Go(f)
	}
	group.Wait()
}

// want: failure
func TestAtomicFunctions(t *testing.T) {
	var n int64
	add := func() { atomic.StoreInt64(&n, atomic.LoadInt64(&n)+1) }
	together(add, add)
	if n != 2 {
		t.Fatal("an update was lost")
	}
}

// want: failure
func TestAtomicValue(t *testing.T) {
	var v atomic.Value
	v.Store(0)
	add := func() { v.Store(v.Load().(int) + 1) }
	together(add, add)
	if v.Load() != 2 {
		t.Fatal("an update was lost")
	}
}

// want: failure
func TestSyncMap(t *testing.T) {
	var m sync.Map
	var made atomic.Int32
	get := func() {
		if _, ok := m.Load("k"); !ok {
			m.Store("k", 1)
			defer made.Add(1)
		}
	}
	together(get, get)
	if made.Load() != 1 {
		t.Fatal("made twice")
	}
}

// want: failure
func TestTryLock(t *testing.T) {
	var mu sync.Mutex
	try := func() {
		if !mu.TryLock() {
			t.Error("the lock was held")
			return
		}
		mu.Unlock()
	}
	together(try, try)
}

// want: panic
func TestCloseTwice(t *testing.T) {
	done := make(chan struct{})
	stop := func() {
		select {
		case <-done:
		default:
			close(done)
		}
	}
	together(stop, stop)
}

// want: deadlock
func TestLockOrder(t *testing.T) {
	var a, b sync.Mutex
	both := func(first, second *sync.Mutex) func() {
		return func() {
			first.Lock()
			defer first.Unlock()
			second.Lock()
			defer second.Unlock()
		}
	}
	together(both(&a, &b), both(&b, &a))
}

// want: deadlock
func TestLostWakeUp(t *testing.T) {
	cond := sync.NewCond(new(sync.Mutex))
	var ready atomic.Bool
	together(func() {
		cond.L.Lock()
		defer cond.L.Unlock()
		for !ready.Load() {
			cond.Wait()
		}
	}, func() {
		ready.Store(true)
		cond.Signal()
	})
}

// want: race
func TestRace(t *testing.T) {
	n := 0
	together(func() { n++ }, func() { n++ })
}

// want: race
func TestRaceBetweenLogs(t *testing.T) {
	n := 0
	add := func() {
		t.Log("before")
		n++
		t.Log("after")
	}
	together(add, add)
}

// want: race
func TestRaceWithLongSpin(t *testing.T) {
	settings := map[int]int{1: 1}
	var stop atomic.Bool
	together(func() {
		for !stop.Load() {
			_ = fmt.Sprint(settings[1])
		}
	}, func() {
		time.Sleep(time.Millisecond)
		settings[2] = 2
		stop.Store(true)
	})
}

// want: failure
func TestSelectOrder(t *testing.T) {
	a, b := make(chan int, 1), make(chan int, 1)
	for range 3 {
		a <- 1
		b <- 2
		select {
		case <-a:
			<-b
			return
		case <-b:
			<-a
		}
	}
	t.Fatal("the second case won three times")
}

// want: failure
func TestMapOrder(t *testing.T) {
	m := map[string]bool{}
	for i := range 20 {
		m[fmt.Sprint(i)] = true
	}
	for key := range m {
		if key < "12" {
			t.Fatal("first came", key)
		}
		return
	}
}

// want: failure
func TestRandom(t *testing.T) {
	if n := rand.IntN(1000); n < 150 {
		t.Fatal("drew", n)
	}
}

// want: failure
func TestEarlyTimeout(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Microsecond)
	defer cancel()
	answer := make(chan int, 1)
	go func() { answer <- 1 }()
	select {
	case <-answer:
	case <-ctx.Done():
		t.Fatal("timed out")
	}
}

// want: pass
func TestGenerousTimeout(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	ticker := time.NewTicker(10 * time.Microsecond)
	defer ticker.Stop()
	answer := make(chan int, 1)
	go func() {
		var n atomic.Int32
		for n.Add(1) < 1000 {
		}
		answer <- 1
	}()
	for {
		select {
		case <-answer:
			return
		case <-ticker.C:
		case <-ctx.Done():
			t.Fatal("timed out")
		}
	}
}

// want: once
func TestSleepsCostNothing(t *testing.T) {
	start := time.Now()
	time.Sleep(24 * time.Hour)
	if slept := time.Since(start); slept < 24*time.Hour || slept > 24*time.Hour+time.Millisecond {
		t.Fatal("slept for", slept)
	}
}

// want: once
func TestNothingToInterleave(t *testing.T) {
	var mu sync.Mutex
	for _, name := range []string{"a", "b"} {
		t.Run(name, func(t *testing.T) {
			mu.Lock()
			defer mu.Unlock()
			t.Log(map[int]int{1: 1, 2: 2})
		})
	}
}

// want: pass
func TestPipeAndIterator(t *testing.T) {
	reader, writer := io.Pipe()
	var mu sync.Mutex
	next, stop := iter.Pull(func(yield func(byte) bool) {
		for b := byte(0); yield(b); b++ {
			mu.Lock()
			mu.Unlock()
		}
	})
	together(func() {
		defer writer.Close()
		defer stop()
		for range 3 {
			b, _ := next()
			writer.Write([]byte{b})
		}
	}, func() {
		mu.Lock()
		mu.Unlock()
		if got, _ := io.ReadAll(reader); !slices.Equal(got, []byte{0, 1, 2}) {
			t.Error("read", got)
		}
	})
}

// want: pass
func TestLockedThreads(t *testing.T) {
	c := make(chan int)
	together(func() {
		runtime.LockOSThread()
		c <- 1
	}, func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		<-c
	})
}

// want: pass
func TestFinalizer(t *testing.T) {
	finalized := make(chan bool, 1)
	together(func() { runtime.AddCleanup(new([64]byte), func(int) { finalized <- true }, 0) })
	runtime.GC()
	select {
	case <-finalized:
	case <-time.After(time.Second):
		t.Fatal("the cleanup did not run")
	}
}

// want: failure
func TestMapOfRandomIDs(t *testing.T) {
	adds := map[string]bool{}
	for i := range 20 {
		adds[cryptorand.Text()] = i < 2
	}
	var sum atomic.Int32
	var group sync.WaitGroup
	for _, add := range adds {
		group.Go(func() {
			if add {
				sum.Store(sum.Load() + 1)
			}
		})
	}
	group.Wait()
	if len(adds) == 20 && sum.Load() != 2 {
		t.Fatal("an update was lost")
	}
}

// One worker must be held up while the others pass the turn back and forth.
// want: failure
func TestWorkerFallsBehind(t *testing.T) {
	jobs := make(chan int)
	var stop atomic.Bool
	var done atomic.Int32
	work := func() {
		for job := range jobs {
			if job == 5 {
				stop.Store(true)
			}
			if !stop.Load() {
				done.Add(1)
			}
		}
	}
	together(work, work, work, func() {
		for job := range 60 {
			jobs <- job
		}
		close(jobs)
	})
	if done.Load() > 50 {
		t.Fatal("the workers did not stop")
	}
}
