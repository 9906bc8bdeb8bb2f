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

// finds checks a broken type. The long duration is for a busy machine: a check stops at its finding.
func finds[T any](t *testing.T, spec linear.Spec[T], want linear.Verdict) linear.Report {
	t.Helper()
	spec.Duration = 2 * time.Minute
	return check(t, spec, want)
}

func names(rep linear.Report) string {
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
				runtime.Gosched() // so that it shows soon, even on a busy machine
				c.last.Store(n + 1)
				return nil
			}},
			{Name: "Read", Do: func(c *Tickets, _, _ int) any { return c.last.Load() }},
		},
	}
	rep := finds(t, spec, linear.Violated)
	if got := names(rep); got != "1Add 2Add 4Read" || rep.Calls[2].Result != "1" || fmt.Sprint(rep.Allowed) != "[[nil nil 2]]" {
		t.Errorf("shrunk to %s, allowing %v", got, rep.Allowed)
	}
	spec.Seed = rep.Seed
	finds(t, spec, linear.Violated)
}

// A growing is a list that lets go of its lock while it grows past 8 items.
type growing struct {
	mu    sync.Mutex
	items []int
}

func (g *growing) push(val int) {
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

func (g *growing) size() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.items)
}

func TestBugAtAResize(t *testing.T) {
	needTwoCPUs(t)
	rep := finds(t, linear.Spec[*growing]{
		New: func() *growing { return new(growing) },
		Ops: []linear.Op[*growing]{
			{Name: "Push", Do: func(g *growing, _, val int) any { g.push(val); return nil }},
			{Name: "Len", Do: func(g *growing, _, _ int) any { return g.size() }},
		},
	}, linear.Violated)
	if pushes := strings.Count(names(rep), "Push"); pushes < 10 {
		t.Errorf("%d pushes cannot lose one", pushes)
	}
}

// A lazy set links a key before it marks it, and only a read in between can tell.
type lazy struct{ linked, marked atomic.Bool }

func TestBugThatOnlyAReadBackShows(t *testing.T) {
	needTwoCPUs(t)
	rep := finds(t, linear.Spec[*lazy]{
		New: func() *lazy { return new(lazy) },
		Ops: []linear.Op[*lazy]{
			{Name: "Add", Do: func(s *lazy, _, _ int) any {
				if !s.linked.Swap(true) {
					runtime.Gosched()
					s.marked.Store(true)
				}
				return nil
			}},
			{Name: "Has", Do: func(s *lazy, _, _ int) any { return s.marked.Load() }},
		},
	}, linear.Violated)
	if got := names(rep); got != "1Add 2Add 2Has" && got != "1Add 1Has 2Add" {
		t.Errorf("shrunk to %s", got)
	}
}

// crowded returns a spec whose operation calls meet when another is under way.
func crowded(meet func()) linear.Spec[*atomic.Int64] {
	return linear.Spec[*atomic.Int64]{
		Stall: time.Second,
		New:   func() *atomic.Int64 { return new(atomic.Int64) },
		Ops: []linear.Op[*atomic.Int64]{{Name: "Enter", Do: func(inside *atomic.Int64, _, _ int) any {
			if inside.Add(1) > 1 {
				meet()
			}
			return inside.Add(-1) < 0
		}}},
	}
}

func TestPanicBetweenThreads(t *testing.T) {
	needTwoCPUs(t)
	rep := finds(t, crowded(func() { panic("crowded") }), linear.Violated)
	if names(rep) != "1Enter 2Enter" || !strings.Contains(rep.Stacks, "bugs_test.go") {
		t.Error("want two calls, and the panic's stack")
	}
}

func TestHangBetweenThreads(t *testing.T) {
	needTwoCPUs(t)
	rep := finds(t, crowded(func() { <-t.Context().Done() }), linear.Hung)
	if !strings.Contains(names(rep), "2Enter") || !strings.Contains(rep.Stacks, "bugs_test.go") {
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
		if rep := finds(t, spec, want); names(rep) != "0Set 0Finish" || !strings.Contains(rep.Stacks, "bugs_test.go") {
			t.Error("want Set and then Finish, with a stack")
		}
	}
}

func TestPanicInNew(t *testing.T) {
	spec := tableSpec()
	spec.New = func() *table { panic("no room") }
	if rep := finds(t, spec, linear.Violated); !strings.Contains(rep.String(), "no room") {
		t.Error("the report lacks the panic")
	}
}
