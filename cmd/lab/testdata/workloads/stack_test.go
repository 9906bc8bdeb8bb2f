package workloads

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab/labtest"
	"github.com/contentionlab/contentionlab/lab/linear"
)

// A stack is Treiber's. If it reuses its nodes, it has the ABA bug.
type stack struct {
	top    atomic.Pointer[node]
	reuses bool

	mu   sync.Mutex
	free []*node
}

type node struct {
	next  atomic.Pointer[node]
	value atomic.Int64
}

func (s *stack) newNode() *node {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.reuses || len(s.free) == 0 {
		return new(node)
	}
	n := s.free[0]
	s.free = s.free[1:]
	return n
}

func (s *stack) push(value int) {
	n := s.newNode()
	n.value.Store(int64(value))
	for {
		top := s.top.Load()
		n.next.Store(top)
		if s.top.CompareAndSwap(top, n) {
			return
		}
	}
}

func (s *stack) pop() int64 {
	for top := s.top.Load(); top != nil; top = s.top.Load() {
		if s.top.CompareAndSwap(top, top.next.Load()) {
			value := top.value.Load()
			s.mu.Lock()
			defer s.mu.Unlock()
			s.free = append(s.free, top)
			return value
		}
	}
	return 0
}

func stackSpec(reuses bool) linear.Spec[*stack] {
	return linear.Spec[*stack]{
		New: func() *stack { return &stack{reuses: reuses} },
		Ops: []linear.Op[*stack]{
			{Name: "Push", Do: func(s *stack, _, value int) any { s.push(value); return nil }},
			{Name: "Pop", Do: func(s *stack, _, _ int) any { return s.pop() }},
		},
	}
}

func TestABA(t *testing.T) {
	spec := stackSpec(true)
	spec.Seed = 2141944320 // Its fifth uneven scenario has the bug, which keeps the test quick.
	labtest.Linear(t, spec)
}

func TestStackWithoutReuse(t *testing.T) {
	spec := stackSpec(false)
	spec.Duration = 100 * time.Millisecond
	if report := labtest.Linear(t, spec); report.Elapsed != 0 {
		t.Error("the report has a time from the fake clock")
	}
}
