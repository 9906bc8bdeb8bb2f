// Each test has a fault. The comment before it gives the kind and a pattern for the message.
// A comment "step: A ;; B" says that the timeline has steps on that line whose actions match A and B.
// In both, FILE stands for this file's name and a line.
package cases

import (
	"context"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

type account struct{ mu sync.Mutex }

func transfer(from, to *account) {
	from.mu.Lock() // step: ^locks from.mu \(#1\) ;; ^locks from.mu \(#2\)
	defer from.mu.Unlock()
	to.mu.Lock() // step: lock to.mu \(#1\), which goroutine \d holds, and never wakes$ ;; lock to.mu \(#2\), which goroutine \d holds, and never wakes$
	defer to.mu.Unlock()
}

// deadlock: ^deadlock: at FILE goroutine \d waits to lock .*; at FILE goroutine \d waits to lock
func TestLockOrder(t *testing.T) {
	var a, b account
	var wg sync.WaitGroup
	wg.Go(func() { transfer(&a, &b) })
	wg.Go(func() { transfer(&b, &a) })
	wg.Go(func() {})
	wg.Wait() // step: waits for wg, whose count stays at 2
}

// deadlock: goroutine 1 waits to read-lock mu behind goroutine 2, a writer that is queued ahead
func TestNestedReadLock(t *testing.T) {
	var mu sync.RWMutex
	mu.RLock() // step: ^read-locks mu$
	go func() {
		mu.Lock() // step: waits to lock mu, which goroutine 1 holds for reading
	}()
	time.Sleep(time.Second)
	mu.RLock()
}

// deadlock: goroutine 1 waits for a signal on changed
func TestLostSignal(t *testing.T) {
	var mu sync.Mutex
	var ready atomic.Bool
	changed := sync.NewCond(&mu)
	go func() {
		ready.Store(true) // step: ^stores ready = true
		changed.Signal()  // step: ^signals changed, and ends
	}()
	mu.Lock()
	if !ready.Load() { // step: ^loads ready = false
		changed.Wait() // step: ^is preempted before it can wait on changed
	}
	mu.Unlock()
}

// deadlock: waits for once, which goroutine 2 is running; .* waits in io.ReadAll
func TestStuckInOnce(t *testing.T) {
	var once sync.Once
	reader, _ := io.Pipe()
	go once.Do(func() {
		io.ReadAll(reader)
	})
	time.Sleep(time.Second)
	once.Do(func() {})
}

// deadlock: waits to lock mu, which goroutine \d holds though it has ended
func TestCrowd(t *testing.T) {
	var wg sync.WaitGroup
	var mu sync.Mutex
	entered := 0
	for range 100 {
		wg.Go(func() {
			mu.Lock() // step: \(like 58 more goroutines\)
			entered++
			if entered <= 40 {
				mu.Unlock()
			}
		})
	}
	wg.Wait()
}

// deadlock: waits in select to receive from a or send on b or receive from never \(nil\)$
func TestSelect(t *testing.T) {
	a, b := make(chan int), make(chan int)
	var never chan int
	select {
	case <-a:
	case b <- 1:
	case <-never:
	}
}

// deadlock: goroutine 1 waits to receive from ready$
func TestNobodyIsWoken(t *testing.T) {
	ready, quit := make(chan int), make(chan int)
	var mu sync.Mutex
	go func() {
		time.Sleep(time.Second)
		mu.Lock()
		defer mu.Unlock()
		select {
		case <-quit:
			close(ready)
		default: // step: ^select cannot receive from quit, and takes its default
		}
	}()
	<-ready // step: ^still waits
}

// endless: ^endless loop: at FILE goroutine 1 goes round this loop for ever$
func TestSpin(t *testing.T) {
	var owner int32
	atomic.StoreInt32(&owner, 1)             // step: ^stores owner = 1
	atomic.CompareAndSwapInt32(&owner, 0, 2) // step: ^tries to swap owner, which stays 1
	for {                                    // step: ^goes round
		runtime.Gosched()
		if atomic.LoadInt32(&owner) == 2 { // step: ^loads owner = 1
			return
		}
	}
}

// leak: ^goroutine leak: .* goroutine 2 waits to send on result$
func TestLeak(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	result, other := make(chan int), make(chan int)
	go func() { result <- 1 }()
	go cancel() // step: ^cancels
	select {
	case <-other:
	case <-ctx.Done(): // step: ^select receives from ctx.Done\(\)
	case other <- 1:
	case <-result:
	}
}

type ownLock struct{ sync.Mutex }

func (l *ownLock) Unlock() { l.Mutex.Unlock() }

// deadlock: waits
func TestCondWithOwnLock(t *testing.T) {
	cond := sync.NewCond(&ownLock{})
	cond.L.Lock()
	cond.Wait() // step: ^begins to wait on cond$ ;; never wakes
}
