package examples

import (
	"runtime"
	"testing"
	"time"

	"github.com/Workiva/go-datastructures/queue"
	"github.com/alphadose/haxmap"

	"github.com/contentionlab/contentionlab/lab/linear"
)

type hashMap = *haxmap.Map[int, int]

func newHashMap() hashMap { return haxmap.New[int, int]() }

// In haxmap v1.4.1, two GetOrSet of one new key can both report that they stored.
var hashMapSpec = linear.Spec[hashMap]{
	New: newHashMap,
	Ops: []linear.Op[hashMap]{
		{Name: "GetOrSet", Do: func(m hashMap, key, val int) any { return pair(m.GetOrSet(key, val)) }},
		{Name: "Get", Do: func(m hashMap, key, _ int) any { return pair(m.Get(key)) }},
	},
}

type ring = *queue.RingBuffer

func newRing() ring { return queue.NewRingBuffer(4) }

// In go-datastructures v1.1.6, Offer gives up when it loses a race, though there is room.
var ringSpec = linear.Spec[ring]{
	New: newRing,
	Ops: []linear.Op[ring]{
		{Name: "Offer", Do: func(r ring, _, val int) any { return pair(r.Offer(val)) }},
	},
}

// pair makes one result of the two values that a call returns.
func pair(a, b any) any { return [2]any{a, b} }

func TestHashMap(t *testing.T) { findBug(t, hashMapSpec) }
func TestRing(t *testing.T)    { findBug(t, ringSpec) }

func findBug[T any](t *testing.T, spec linear.Spec[T]) {
	t.Helper()
	if runtime.GOMAXPROCS(0) < 2 || runtime.NumCPU() < 2 {
		t.Skip("a race needs two CPUs")
	}
	spec.Duration = time.Minute // for a busy machine: the check stops at the bug
	report, err := linear.Check(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(report)
	if report.Verdict != linear.Violated || len(report.Calls) > 4 {
		t.Error("want a violation of at most four calls")
	}
}

// BenchmarkFind times one check with default settings, which finds, shrinks and confirms the bug.
func BenchmarkFind(b *testing.B) {
	b.Run("haxmap", func(b *testing.B) { timeToFind(b, hashMapSpec) })
	b.Run("ring", func(b *testing.B) { timeToFind(b, ringSpec) })
}

func timeToFind[T any](b *testing.B, spec linear.Spec[T]) {
	b.Helper()
	var slowest time.Duration
	for b.Loop() {
		report, err := linear.Check(b.Context(), spec)
		if err != nil || report.Verdict != linear.Violated {
			b.Fatal(report, err)
		}
		slowest = max(slowest, report.Elapsed)
	}
	b.ReportMetric(float64(slowest), "slowest-ns")
}
