package main

import (
	"fmt"
	"log"
	"sync"
	"sync/atomic"
	"time"
)

// counters is the state of workloads/throughput.lua.
type counters struct {
	plain  int64
	atomic atomic.Int64
	mu     sync.Mutex
	other  int64
	rw     sync.RWMutex
	ring   [16]int64
}

// burst is how many calls a thread makes between two checks of the stop flag.
const burst = 1024

// actors are the twins of those in workloads/throughput.lua. Each makes a burst of
// calls. Both arguments are the same state: reading through an alias keeps the
// compiler from holding a counter in a register.
var actors = map[string]func(s, alias *counters){
	"plain": func(s, alias *counters) {
		for range burst {
			s.plain = alias.plain + 1
		}
	},
	"atomic": func(s, _ *counters) {
		for range burst {
			s.atomic.Add(1)
		}
	},
	"mutex": func(s, _ *counters) {
		for range burst {
			s.mu.Lock()
			s.plain++
			s.mu.Unlock()
		}
	},
	"cas": func(s, _ *counters) {
		for range burst {
			for old := s.atomic.Load(); !s.atomic.CompareAndSwap(old, old+1); {
				old = s.atomic.Load()
			}
		}
	},
	"transfer": func(s, _ *counters) {
		for range burst {
			s.mu.Lock()
			s.plain++
			s.other--
			s.mu.Unlock()
		}
	},
	"read": func(s, _ *counters) {
		for range burst {
			s.rw.RLock()
			negative := s.plain < 0
			s.rw.RUnlock()
			if negative {
				s.other = 1
			}
		}
	},
	"wrap": func(s, alias *counters) {
		for range burst {
			if alias.plain < 1000 {
				s.plain = alias.plain + 1
			} else {
				s.plain = 0
			}
		}
	},
	"ring": func(s, alias *counters) {
		for range burst {
			i := alias.plain & 15
			s.ring[i] = alias.ring[i] + 1
			s.plain = i + 1
		}
	},
}

// throughput runs copies of an actor, and prints their calls a second.
func throughput(length time.Duration, copies int, kind string) {
	actor, ok := actors[kind]
	if !ok {
		log.Fatalf("no work named %q", kind)
	}
	var (
		s       = new(counters)
		stop    = new(paddedCounter)
		calls   atomic.Int64
		threads sync.WaitGroup
	)
	start := time.Now()
	for range copies {
		threads.Go(func() {
			done := int64(0)
			for ; stop.Load() == 0; done += burst {
				actor(s, s)
			}
			calls.Add(done)
		})
	}
	time.Sleep(length)
	stop.Store(1)
	threads.Wait()
	fmt.Printf(`{"ops_per_sec":%.0f}`+"\n", float64(calls.Load())/time.Since(start).Seconds())
}
