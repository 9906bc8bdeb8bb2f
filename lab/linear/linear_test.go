package linear_test

import (
	"context"
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/lab/linear"
)

var soak = flag.Duration("soak", 200*time.Millisecond, "how long to check each correct type")

func wantVerdict[T any](t *testing.T, spec linear.Spec[T], want linear.Verdict) linear.Report {
	t.Helper()
	rep, err := linear.Check(t.Context(), spec)
	if err != nil || rep.Verdict != want {
		t.Fatalf("want %s, got %v\n%v", want, err, rep)
	}
	t.Log(rep)
	return rep
}

func needTwoCPUs(t *testing.T) {
	t.Helper()
	if cpu.Usable() < 2 {
		t.Skip("a race needs two CPUs")
	}
}

// wantPass checks a correct type. A busy machine may keep the threads from meeting,
// so it follows a report's advice to try for longer.
func wantPass[T any](t *testing.T, spec linear.Spec[T]) {
	t.Helper()
	needTwoCPUs(t)
	spec.Duration = *soak
	spec.Stall = time.Minute
	for {
		rep, err := linear.Check(t.Context(), spec)
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(rep.Message, "less busy machine") {
			spec.Duration *= 2
			continue
		}
		if rep.Verdict != linear.Passed || rep.Overlapped == 0 || rep.Overlapped > rep.Tries {
			t.Fatalf("want a pass with tries that overlap, got %v", rep)
		}
		t.Log(rep)
		return
	}
}

// pair makes one result of the two values that a call returns.
func pair(a, b any) any { return [2]any{a, b} }

func TestSyncMapPasses(t *testing.T) {
	wantPass(t, linear.Spec[*sync.Map]{
		New: func() *sync.Map { return new(sync.Map) },
		Ops: []linear.Op[*sync.Map]{
			{Name: "Load", Do: func(m *sync.Map, k, _ int) any { return pair(m.Load(k)) }},
			{Name: "Store", Do: func(m *sync.Map, k, v int) any { m.Store(k, v); return nil }},
			{Name: "Swap", Do: func(m *sync.Map, k, v int) any { return pair(m.Swap(k, v)) }},
			{Name: "LoadOrStore", Do: func(m *sync.Map, k, v int) any { return pair(m.LoadOrStore(k, v)) }},
			{Name: "LoadAndDelete", Do: func(m *sync.Map, k, _ int) any { return pair(m.LoadAndDelete(k)) }},
			{Name: "CompareAndSwap", Do: func(m *sync.Map, k, v int) any { return m.CompareAndSwap(k, v, v+1) }},
			{Name: "CompareAndDelete", Do: func(m *sync.Map, k, v int) any { return m.CompareAndDelete(k, v) }},
		},
	})
}

// A table is a correct type: locked gives each of its operations the one lock.
type table struct {
	mu      sync.Mutex
	entries map[int]int
	log     []int
}

func newTable() *table { return &table{entries: map[int]int{}} }

func locked(name string, do func(t *table, key, val int) any) linear.Op[*table] {
	return linear.Op[*table]{Name: name, Do: func(t *table, key, val int) any {
		t.mu.Lock()
		defer t.mu.Unlock()
		return do(t, key, val)
	}}
}

// tableSpec returns a spec with Set, Get and Delete, after any other operations.
func tableSpec(more ...linear.Op[*table]) linear.Spec[*table] {
	return linear.Spec[*table]{New: newTable, Ops: append(more,
		locked("Set", func(t *table, k, v int) any { t.entries[k] = v; return nil }),
		locked("Get", func(t *table, k, _ int) any { return t.entries[k] }),
		locked("Delete", func(t *table, k, _ int) any { delete(t.entries, k); return len(t.entries) }),
	)}
}

func TestLockedMapPasses(t *testing.T) {
	spec := tableSpec()
	spec.Model = func() linear.Model {
		entries := map[int]int{}
		return func(op string, key, val int) any {
			switch op {
			case "Set":
				entries[key] = val
				return nil
			case "Delete":
				delete(entries, key)
				return len(entries)
			}
			return entries[key]
		}
	}
	wantPass(t, spec)
}

func TestChannelPasses(t *testing.T) {
	wantPass(t, linear.Spec[chan int]{
		New: func() chan int { return make(chan int, 2) },
		Ops: []linear.Op[chan int]{
			{Name: "TrySend", Do: func(c chan int, _, v int) any {
				select {
				case c <- v:
					return true
				default:
					return false
				}
			}},
			{Name: "TryReceive", Do: func(c chan int, _, _ int) any {
				select {
				case v := <-c:
					return v
				default:
					return nil
				}
			}},
		},
	})
}

func TestAwkwardResultsPass(t *testing.T) {
	wantPass(t, tableSpec(
		locked("SharedMap", func(t *table, _, _ int) any { return t.entries }),
		locked("SharedSlice", func(t *table, _, v int) any { t.log = append(t.log[:0], v); return t.log }),
		locked("Others", func(_ *table, k, _ int) any { return []any{math.NaN(), errors.New("no"), &k, func() {}} }),
	))
}

// A type may leave a goroutine behind in every try, since Close is optional.
func TestTypeWithAGoroutineAndNoClosePasses(t *testing.T) {
	var goroutines atomic.Int64
	spec := tableSpec()
	spec.New = func() *table {
		// The limit keeps a long check from piling up too many.
		started := goroutines.Add(1)
		if started <= 20_000 { // The limit keeps a long check from piling up too many.
			go func() { <-t.Context().Done() }()
		}
		return newTable()
	}
	wantPass(t, spec)
}

func TestTooFewTriesAreInconclusive(t *testing.T) {
	needTwoCPUs(t)
	// There is time for some tries, but not for twenty.
	rep := wantVerdict(t, linear.Spec[int]{
		Duration: time.Millisecond,
		Stall:    time.Minute,
		New:      func() int { return 0 },
		Ops: []linear.Op[int]{{Name: "Slow", Do: func(int, int, int) any {
			time.Sleep(25 * time.Millisecond)
			return nil
		}}},
	}, linear.Inconclusive)
	if !strings.Contains(rep.Message, "fewer than 20 tries") {
		t.Error("the report does not say why")
	}
}

func TestResultsThatVaryAreInconclusive(t *testing.T) {
	var calls atomic.Int64
	for name, do := range map[string]func(*table, int, int) any{
		"map order": func(t *table, _, _ int) any {
			for key := range t.entries {
				return key
			}
			return nil
		},
		"rare chance":   func(*table, int, int) any { return rand.IntN(2000) == 0 },
		"rare and even": func(*table, int, int) any { return calls.Add(1)%1009 == 0 },
		"call stack":    func(*table, int, int) any { pc, _, _, _ := runtime.Caller(3); return pc },
	} {
		t.Run(name, func(t *testing.T) {
			spec := tableSpec(locked("Vary", do))
			spec.Duration = time.Minute
			rep := wantVerdict(t, spec, linear.Inconclusive)
			if !strings.Contains(rep.String(), "Also seen") {
				t.Error("the report does not show the two results")
			}
		})
	}
}

func TestOneCPUIsInconclusive(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	spec := tableSpec()
	spec.Duration = 100 * time.Millisecond
	rep := wantVerdict(t, spec, linear.Inconclusive)
	if !strings.Contains(rep.Message, "one usable CPU") {
		t.Error("the report does not say why")
	}
}

func TestCancellingClosesEveryObjectAndLeavesNothing(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for _, objects := range []int64{1, 50, 5000} {
		ctx, cancel := context.WithCancel(t.Context())
		var made, closed atomic.Int64
		spec := tableSpec()
		spec.Duration = time.Hour
		spec.Close = func(*table) { closed.Add(1) }
		spec.New = func() *table {
			count := made.Add(1)
			if count == objects {
				cancel()
			}
			return newTable()
		}
		rep, err := linear.Check(ctx, spec)
		cancel()
		if err != nil || rep.Verdict != linear.Inconclusive || made.Load() != closed.Load() {
			t.Errorf("made %d, closed %d: %v\n%v", made.Load(), closed.Load(), err, rep)
		}
	}
}

func TestBadSpecs(t *testing.T) {
	for want, spoil := range map[string]func(*linear.Spec[*table]){
		"needs New":     func(s *linear.Spec[*table]) { s.New = nil },
		"one operation": func(s *linear.Spec[*table]) { s.Ops = nil },
		"Ops[1]":        func(s *linear.Spec[*table]) { s.Ops[1].Do = nil },
		`named "Set"`:   func(s *linear.Spec[*table]) { s.Ops[1].Name = "Set" },
		"negative":      func(s *linear.Spec[*table]) { s.Duration = -1 },
	} {
		spec := tableSpec()
		spoil(&spec)
		_, err := linear.Check(t.Context(), spec)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
