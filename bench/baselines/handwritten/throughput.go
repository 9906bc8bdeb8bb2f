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

	jobs, quit chan int64
	changed    *sync.Cond
	group      sync.WaitGroup
	permits    chan struct{}
}

// burst is how many calls a thread makes between two additions to its count.
const burst = 1024

// actors are the twins of those in workloads/throughput.lua. Each makes a burst of
// calls. The first two arguments are the same state: reading through an alias keeps the
// compiler from holding a counter in a register.
var actors = map[string]func(s, alias *counters, id int64){
	"plain": func(s, alias *counters, _ int64) {
		for range burst {
			s.plain = alias.plain + 1
		}
	},
	"atomic": func(s, _ *counters, _ int64) {
		for range burst {
			s.atomic.Add(1)
		}
	},
	"mutex": func(s, _ *counters, _ int64) {
		for range burst {
			s.mu.Lock()
			s.plain++
			s.mu.Unlock()
		}
	},
	"cas": func(s, _ *counters, _ int64) {
		for range burst {
			for old := s.atomic.Load(); !s.atomic.CompareAndSwap(old, old+1); {
				old = s.atomic.Load()
			}
		}
	},
	"transfer": func(s, _ *counters, _ int64) {
		for range burst {
			s.mu.Lock()
			s.plain++
			s.other--
			s.mu.Unlock()
		}
	},
	"read": func(s, _ *counters, _ int64) {
		for range burst {
			s.rw.RLock()
			negative := s.plain < 0
			s.rw.RUnlock()
			if negative {
				s.other = 1
			}
		}
	},
	"wrap": func(s, alias *counters, _ int64) {
		for range burst {
			if alias.plain < 1000 {
				s.plain = alias.plain + 1
			} else {
				s.plain = 0
			}
		}
	},
	"ring": func(s, alias *counters, _ int64) {
		for range burst {
			i := alias.plain & 15
			s.ring[i] = alias.ring[i] + 1
			s.plain = i + 1
		}
	},
	"locked_wrap": func(s, _ *counters, _ int64) {
		for range burst {
			s.mu.Lock()
			if s.plain < 1000 {
				s.plain++
			} else {
				s.plain = 0
			}
			s.mu.Unlock()
		}
	},
	"locked_ring": func(s, _ *counters, _ int64) {
		for range burst {
			s.mu.Lock()
			i := s.plain & 15
			s.ring[i]++
			s.plain = i + 1
			s.mu.Unlock()
		}
	},
	"withdraw": func(s, _ *counters, _ int64) {
		for range burst {
			s.mu.Lock()
			if s.plain < 7 {
				s.plain = 1000
				s.mu.Unlock()
				continue
			}
			s.plain -= 7
			s.mu.Unlock()
		}
	},
	"channel": func(s, _ *counters, _ int64) {
		for range burst {
			s.jobs <- 1
			<-s.jobs
		}
	},
	"select": func(s, _ *counters, _ int64) {
		for range burst {
			s.jobs <- 1
			select {
			case <-s.jobs:
			case <-s.quit:
			}
		}
	},
	"poll_one": func(s, _ *counters, _ int64) {
		for range burst {
			select {
			case <-s.quit:
				s.other = 1
			default:
			}
		}
	},
	"poll_two": func(s, _ *counters, _ int64) {
		for range burst {
			select {
			case <-s.quit:
				s.other = 1
			case <-s.jobs:
			default:
			}
		}
	},
	"length": func(s, _ *counters, _ int64) {
		for range burst {
			if len(s.jobs) > 0 {
				s.other = 1
			}
		}
	},
	"signal": func(s, _ *counters, _ int64) {
		for range burst {
			s.mu.Lock()
			s.changed.Signal()
			s.mu.Unlock()
		}
	},
	"waitgroup": func(s, _ *counters, _ int64) {
		for range burst {
			s.group.Add(1)
			s.group.Done()
		}
	},
	"semaphore": func(s, _ *counters, _ int64) {
		for range burst {
			s.permits <- struct{}{}
			<-s.permits
		}
	},
	"cond_ping_pong": func(s, _ *counters, id int64) {
		for range burst {
			s.mu.Lock()
			for s.plain != id-1 {
				s.changed.Wait()
			}
			s.plain = 2 - id
			s.changed.Signal()
			s.mu.Unlock()
		}
	},
	"handover": func(s, _ *counters, id int64) {
		for range burst {
			if id == 1 {
				s.quit <- 1
			} else {
				<-s.quit
			}
		}
	},
}

// throughput runs copies of an actor, and prints their calls a second. It does not wait for
// the threads to stop, since one may be waiting for another. They end with the program.
func throughput(length time.Duration, copies int, kind string) {
	actor, ok := actors[kind]
	if !ok {
		log.Fatalf("no work named %q", kind)
	}
	s := &counters{jobs: make(chan int64, 2), quit: make(chan int64), permits: make(chan struct{}, 2)}
	s.changed = sync.NewCond(&s.mu)
	calls := make([]paddedCounter, copies)
	start := time.Now()
	for thread := range copies {
		go func() {
			for {
				actor(s, s, int64(thread+1))
				calls[thread].Add(burst)
			}
		}()
	}
	time.Sleep(length)
	var total int64
	for thread := range calls {
		total += calls[thread].Load()
	}
	fmt.Printf(`{"ops_per_sec":%.0f}`+"\n", float64(total)/time.Since(start).Seconds())
}
