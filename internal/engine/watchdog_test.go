package engine

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestOnlyEvidenceMakesAWaitSure(t *testing.T) {
	r := new(run)
	var exited sync.WaitGroup
	defer exited.Wait()
	var stop atomic.Bool
	defer stop.Store(true)
	release := make(chan struct{})
	defer close(release)

	const parkedThread, runnableThread = 0, 1
	exited.Add(2)
	started := make(chan struct{}, 2)
	r.spawn(owner{new(Setup), parkedThread}, func() error {
		started <- struct{}{}
		<-release
		return nil
	}, exited.Done)
	r.spawn(owner{new(Setup), runnableThread}, func() error {
		started <- struct{}{}
		for !stop.Load() {
			runtime.Gosched()
		}
		return nil
	}, exited.Done)
	<-started
	<-started

	blocked := func(thread int, retries uint64) []ThreadStatus {
		return []ThreadStatus{{Thread: thread, Wait: Blocked, Retries: retries}}
	}
	deadline := time.Now().Add(time.Minute)
	for !r.surelyWaiting(blocked(parkedThread, 0), blocked(parkedThread, 0), Blocked) {
		if time.Now().After(deadline) {
			t.Fatal("a parked goroutine is not taken to be waiting")
		}
	}
	if r.surelyWaiting(blocked(runnableThread, 0), blocked(runnableThread, 0), Blocked) {
		t.Error("a goroutine that only needs a CPU is taken to be waiting")
	}
	if r.surelyWaiting(blocked(runnableThread, 5), blocked(runnableThread, 5), Blocked) {
		t.Error("a thread that has not tried again is taken to be waiting")
	}
	if !r.surelyWaiting(blocked(runnableThread, 5), blocked(runnableThread, 6), Blocked) {
		t.Error("a thread that has tried again in vain is not taken to be waiting")
	}
}
