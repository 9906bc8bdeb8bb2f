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

// pollingRunner has one thread, which says that it is blocked and has retried so often.
type pollingRunner struct {
	Runner
	retries uint64
}

func (p *pollingRunner) Progress(int) uint64 { return 0 }
func (p *pollingRunner) Interrupt()          {}
func (p *pollingRunner) Inspect() []ThreadStatus {
	return []ThreadStatus{{Wait: Blocked, Retries: p.retries}}
}

// A thread that takes a lock and then loses its CPU still says that it waits for that lock.
func TestADeadlockNeedsThreadsThatKeepTrying(t *testing.T) {
	for _, keepsTrying := range []bool{true, false} {
		runner := new(pollingRunner)
		set := &activeSet{setup: Setup{Actors: []int{0}}, runner: runner}
		d := newWatchdog(new(run))
		deadlocked := false
		for check := range 3 * deadlockRounds * checksPerRound {
			if keepsTrying || check < 2 {
				runner.retries++
			}
			deadlocked = deadlocked || d.deadlocked(set)
		}
		if deadlocked != keepsTrying {
			t.Errorf("with a thread that keeps trying = %v, deadlocked = %v", keepsTrying, deadlocked)
		}
	}
}
