package plain

import (
	"encoding/json"
	"math/rand"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// want: pass
func TestParallelSubtests(t *testing.T) {
	t.Parallel()
	var ran atomic.Int32
	t.Cleanup(func() {
		if ran.Load() != 6 {
			t.Error("the cleanup came early")
		}
	})
	for _, name := range []string{"a", "b", "c", "d", "e", "f"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if t.Name() != "TestParallelSubtests/"+name {
				t.Error("the name is", t.Name())
			}
			ran.Add(1)
		})
	}
}

// want: failure
func TestParallelSubtestsCollide(t *testing.T) {
	var owner atomic.Value
	for _, name := range []string{"a", "b"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			owner.Store(name)
			if owner.Load() != name {
				t.Error("another subtest came between")
			}
		})
	}
}

// want: pass
func TestSynctest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var woke atomic.Int32
		for range 3 {
			go func() {
				time.Sleep(time.Minute)
				woke.Add(1)
			}()
		}
		time.Sleep(time.Minute)
		synctest.Wait()
		if woke.Load() != 3 || time.Since(start) != time.Minute || start.Year() > 2000 {
			t.Error(woke.Load(), "woke after", time.Since(start), "from", start)
		}
	})
}

// want: failure
func TestBugInSynctest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var n atomic.Int32
		for range 2 {
			go func() {
				time.Sleep(time.Second)
				n.Store(n.Load() + 1)
			}()
		}
		time.Sleep(time.Minute)
		if n.Load() != 2 {
			t.Error("an update was lost")
		}
	})
}

var registered atomic.Bool

// want: pass
func TestCannotRepeat(t *testing.T) {
	together(func() {}, func() {})
	if registered.Swap(true) {
		panic("registered twice")
	}
}

var calls atomic.Int32

// want: failure
func TestCannotRepeatAndHasBug(t *testing.T) {
	add := func() { calls.Store(calls.Load() + 1) }
	together(add, add)
	if calls.Load() != 2 {
		t.Error("calls is", calls.Load())
	}
}

var instance atomic.Pointer[int]

// want: failure
func TestFirstUse(t *testing.T) {
	var got [2]*int
	get := func(i int) func() {
		return func() {
			if instance.Load() == nil {
				instance.Store(new(int))
			}
			got[i] = instance.Load()
		}
	}
	together(get(0), get(1))
	if got[0] != got[1] {
		t.Error("there are two instances")
	}
}

var table = sync.OnceValue(func() *sync.Map {
	var m sync.Map
	for i := range 10 {
		m.Store(i, i)
	}
	return &m
})

// The first schedule in a process has steps that the others lack.
//
// want: failure
func TestBugBehindCaches(t *testing.T) {
	var n atomic.Int32
	add := func() {
		table()
		json.Marshal(map[string]struct{ A int }{"a": {}, "b": {}})
		if rand.Intn(3) == 0 {
			n.Store(n.Load() + 1)
		} else {
			n.Add(1)
		}
	}
	together(add, add)
	if n.Load() != 2 {
		t.Error("an update was lost")
	}
}

// want: failure
func TestSeedFromClock(t *testing.T) {
	together(func() {}, func() {})
	time.Sleep(time.Millisecond)
	if n := rand.New(rand.NewSource(time.Now().UnixNano())).Intn(1000); n < 50 {
		t.Error("drew", n)
	}
}

var prepared bool

// want: once
func TestPrepares(t *testing.T) { prepared = true }

// want: once, after TestPrepares
func TestNeedsEarlierTest(t *testing.T) {
	if !prepared {
		t.Fatal("nothing is prepared")
	}
}

// want: failure
func TestExits(t *testing.T) { os.Exit(3) }

// want: once
func TestSeesFourCPUs(t *testing.T) {
	if runtime.NumCPU() != 4 || runtime.GOMAXPROCS(9) != 4 || runtime.GOMAXPROCS(0) != 9 {
		t.Error("the CPUs are not as documented")
	}
}

var shared int

// want: once
func TestSharesOne(t *testing.T) {
	t.Parallel()
	shared = 1
}

// want: race, beside TestSharesOne
func TestSharesTwo(t *testing.T) {
	t.Parallel()
	shared = 2
}

var meeting = make(chan bool)

// want: pass, beside TestMeetsTwo
func TestMeetsOne(t *testing.T) {
	t.Parallel()
	meeting <- true
}

// want: deadlock
func TestMeetsTwo(t *testing.T) {
	t.Parallel()
	<-meeting
}

func TestNamesake(*testing.T) {}

// want: failure
func TestSkipsInPlainSchedule(t *testing.T) {
	var started atomic.Bool
	go started.Store(true)
	if !started.Load() {
		t.Skip("the goroutine was too slow")
	}
	t.Fatal("only other schedules come here")
}

// want: once
func TestHasDeadline(t *testing.T) {
	if deadline, ok := t.Deadline(); !ok || time.Until(deadline) < 9*time.Minute {
		t.Fatal(deadline, ok)
	}
}
