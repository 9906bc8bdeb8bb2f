package linear_test

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab/linear"
)

// These tests plant a bug each. Most call runtime.Gosched inside the race window, so
// that the bug shows soon even on a busy machine.

// findBug checks a broken type. The long duration is for a busy machine: a check
// stops at its finding.
func findBug[T any](t *testing.T, spec linear.Spec[T], want linear.Verdict) linear.Report {
	t.Helper()
	spec.Duration = 2 * time.Minute
	return wantVerdict(t, spec, want)
}

// outline lists each call's part and operation, as in "1Add 2Add 4Read".
func outline(rep linear.Report) string {
	var all []string
	for _, c := range rep.Calls {
		all = append(all, fmt.Sprint(c.Thread, c.Op))
	}
	return strings.Join(all, " ")
}

func TestLostUpdateShowsToALaterRead(t *testing.T) {
	needTwoCPUs(t)
	spec := linear.Spec[*Tickets]{
		New: func() *Tickets { return new(Tickets) },
		Ops: []linear.Op[*Tickets]{
			{Name: "Add", Do: func(c *Tickets, _, _ int) any {
				n := c.last.Load()
				runtime.Gosched()
				c.last.Store(n + 1)
				return nil
			}},
			{Name: "Read", Do: func(c *Tickets, _, _ int) any { return c.last.Load() }},
		},
	}
	rep := findBug(t, spec, linear.Violated)
	if got := outline(rep); got != "1Add 2Add 4Read" || rep.Calls[2].Result != "1" || fmt.Sprint(rep.Allowed) != "[[nil nil 2]]" {
		t.Errorf("shrunk to %s, allowing %v", got, rep.Allowed)
	}
	spec.Seed = rep.Seed
	replayed := findBug(t, spec, linear.Violated)
	if outline(replayed) != outline(rep) {
		t.Errorf("its seed gives %s", outline(replayed))
	}
}

// A growingList is a list that lets go of its lock while it grows past 8 items.
type growingList struct {
	mu    sync.Mutex
	items []int
}

func (g *growingList) push(val int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if old := g.items; len(old) == 8 {
		g.mu.Unlock()
		grown := append(make([]int, 0, 16), old...)
		runtime.Gosched()
		g.mu.Lock()
		g.items = grown
	}
	g.items = append(g.items, val)
}

func (g *growingList) size() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.items)
}

func TestBugAtAResize(t *testing.T) {
	needTwoCPUs(t)
	rep := findBug(t, linear.Spec[*growingList]{
		New: func() *growingList { return new(growingList) },
		Ops: []linear.Op[*growingList]{
			{Name: "Push", Do: func(g *growingList, _, val int) any { g.push(val); return nil }},
			{Name: "Len", Do: func(g *growingList, _, _ int) any { return g.size() }},
		},
	}, linear.Violated)
	if pushes := strings.Count(outline(rep), "Push"); pushes < 10 {
		t.Errorf("%d pushes cannot lose one", pushes)
	}
}

// A lazySet links a key before it marks it, and only a read in between can tell.
type lazySet struct{ linked, marked atomic.Bool }

func TestBugThatOnlyAReadBackShows(t *testing.T) {
	needTwoCPUs(t)
	rep := findBug(t, linear.Spec[*lazySet]{
		New: func() *lazySet { return new(lazySet) },
		Ops: []linear.Op[*lazySet]{
			{Name: "Add", Do: func(s *lazySet, _, _ int) any {
				if !s.linked.Swap(true) {
					runtime.Gosched()
					s.marked.Store(true)
				}
				return nil
			}},
			{Name: "Has", Do: func(s *lazySet, _, _ int) any { return s.marked.Load() }},
		},
	}, linear.Violated)
	if got := outline(rep); got != "1Add 2Add 2Has" && got != "1Add 1Has 2Add" {
		t.Errorf("shrunk to %s", got)
	}
}

// overlapSpec returns a spec whose operation calls onOverlap if another is under way.
func overlapSpec(onOverlap func()) linear.Spec[*atomic.Int64] {
	return linear.Spec[*atomic.Int64]{
		Stall: time.Second,
		New:   func() *atomic.Int64 { return new(atomic.Int64) },
		Ops: []linear.Op[*atomic.Int64]{{Name: "Enter", Do: func(inside *atomic.Int64, _, _ int) any {
			if inside.Add(1) > 1 {
				onOverlap()
			}
			runtime.Gosched()
			return inside.Add(-1) < 0
		}}},
	}
}

func TestPanicBetweenThreads(t *testing.T) {
	needTwoCPUs(t)
	rep := findBug(t, overlapSpec(func() { panic("overlap") }), linear.Violated)
	if outline(rep) != "1Enter 2Enter" || !strings.Contains(rep.Stacks, "bugs_test.go") {
		t.Error("want two calls, and the panic's stack")
	}
}

func TestHangBetweenThreads(t *testing.T) {
	needTwoCPUs(t)
	rep := findBug(t, overlapSpec(func() { <-t.Context().Done() }), linear.Hung)
	if !strings.Contains(outline(rep), "2Enter") || !strings.Contains(rep.Stacks, "bugs_test.go") {
		t.Error("want a second thread, and the stuck call's stack")
	}
}

func TestFindingsOnOneThread(t *testing.T) {
	for want, fail := range map[linear.Verdict]func(){
		linear.Violated: func() { panic("not empty") },
		linear.Hung:     func() { <-t.Context().Done() },
	} {
		spec := tableSpec(locked("Finish", func(t *table, _, _ int) any {
			if len(t.entries) > 0 {
				fail()
			}
			return nil
		}))
		spec.Stall = time.Second
		rep := findBug(t, spec, want)
		if outline(rep) != "0Set 0Finish" || !strings.Contains(rep.Stacks, "bugs_test.go") {
			t.Error("want Set and then Finish, with a stack")
		}
	}
}

func TestPanicInNew(t *testing.T) {
	spec := tableSpec()
	spec.New = func() *table { panic("no room") }
	rep := findBug(t, spec, linear.Violated)
	if !strings.Contains(rep.String(), "no room") {
		t.Error("the report lacks the panic")
	}
}
