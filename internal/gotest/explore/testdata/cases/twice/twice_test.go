package twice

import (
	"os"
	"sync"
	"sync/atomic"
	"testing"
)

var add func(*atomic.Int32)

// TestMain runs the tests for each of two implementations.
func TestMain(m *testing.M) {
	add = func(sum *atomic.Int32) { sum.Add(1) }
	code := m.Run()
	add = func(sum *atomic.Int32) { sum.Store(sum.Load() + 1) }
	os.Exit(max(code, m.Run()))
}

// want: failure
func TestBugInSecondRun(t *testing.T) {
	var sum atomic.Int32
	var group sync.WaitGroup
	group.Go(func() { add(&sum) })
	group.Go(func() { add(&sum) })
	group.Wait()
	if sum.Load() != 2 {
		t.Fatal("an update was lost")
	}
}

// want: pass
func TestPassesBothRuns(*testing.T) {}
