package setup

import (
	"os"
	"sync/atomic"
	"testing"
	"time"
	_ "unsafe" // for go:linkname
)

//go:linkname nanotime runtime.nanotime
func nanotime() int64

//go:linkname now time.now
func now() (sec int64, nsec int32, mono int64)

var (
	started  = time.Now()
	requests = make(chan func())
	ticks    atomic.Int64
)

func init() {
	for range 2 {
		go func() {
			for request := range requests {
				request()
			}
		}()
	}
}

func TestMain(m *testing.M) {
	stop := make(chan struct{})
	go func() {
		for ticker := time.NewTicker(100 * time.Millisecond); ; {
			select {
			case <-ticker.C:
				ticks.Add(1)
			case <-stop:
				return
			}
		}
	}()
	code := m.Run()
	stop <- struct{}{}
	if dirty {
		code = 1
	}
	os.Exit(code)
}

// want: pass
// want with leaks: pass
func TestUsesWorkersOfInit(t *testing.T) {
	answers := make(chan int)
	for i := range 2 {
		requests <- func() { answers <- i }
	}
	if <-answers+<-answers != 1 {
		t.Error("an answer is wrong")
	}
}

// want: failure
func TestBugInWorkersOfInit(t *testing.T) {
	var n atomic.Int32
	done := make(chan bool, 2)
	for range 2 {
		requests <- func() {
			n.Store(n.Load() + 1)
			done <- true
		}
	}
	<-done
	<-done
	if n.Load() != 2 {
		t.Error("an update was lost")
	}
}

// want: pass
func TestOneClock(t *testing.T) {
	if age := time.Since(started); age < 0 {
		t.Error("init ran", -age, "from now")
	}
	before, ticksBefore := nanotime(), ticks.Load()
	time.Sleep(1050 * time.Millisecond)
	if sec, _, _ := now(); sec < started.Unix()+1 || nanotime()-before < 1e9 || ticks.Load()-ticksBefore < 10 {
		t.Error("a clock stood still")
	}
}

// want: deadlock
func TestHangsBesideTicker(t *testing.T) { <-make(chan int) }

var dirty bool

// want: failure
func TestDispleasesTestMain(t *testing.T) { dirty = true }
