package lab

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/internal/cpu"
)

// A barrier lets workers meet, and leave as nearly together as their CPUs allow.
type barrier struct {
	parties uint64
	crowded bool // more parties than CPUs
	spins   int  // looks at tickets between two yields
	lag     int  // turns of cpu.Idle for news of a meeting's end to reach another CPU
	broken  atomic.Bool

	_        cpu.Pad
	tickets  atomic.Uint64 // one for each arrival, and one for each release by a leader
	departed atomic.Uint64 // one for each departure from a crowded barrier
	sleepers atomic.Int32
	_        cpu.Pad

	mu   sync.Mutex // orders a sleeper's last look at tickets before the broadcast
	wake sync.Cond
}

// Waking a thread takes tens of microseconds. A worker that slept sooner than
// this would make its partners wait long enough to sleep in their turn.
const parkAfter = 500 * time.Microsecond

func newBarrier(parties, cpus int, roundTripNs float64) *barrier {
	b := &barrier{parties: uint64(parties), crowded: parties > cpus}
	b.wake.L = &b.mu
	if cpus > 1 && parties > 1 {
		b.spins, b.lag = 4096, cpu.Turns(min(roundTripNs, 1000)/2)
	}
	return b
}

// smash makes every meeting, present and future, fail.
func (b *barrier) smash() {
	b.broken.Store(true)
	b.rouse()
}

func (b *barrier) rouse() {
	if b.sleepers.Load() != 0 {
		b.mu.Lock()
		b.wake.Broadcast()
		b.mu.Unlock()
	}
}

// A seat is one worker's place at a barrier.
type seat struct {
	*barrier
	first    bool
	target   uint64 // tickets at the end of its latest meeting
	meetings uint64
	random   rand.PCG
	_        cpu.Pad
}

func (b *barrier) seat(worker int, seed uint64) *seat {
	s := &seat{barrier: b, first: worker == 0}
	s.random.Seed(seed, uint64(worker))
	return s
}

// meet waits for all workers. It returns false if the barrier is broken.
func (s *seat) meet() bool {
	s.target += s.parties
	if s.tickets.Add(1) == s.target {
		s.open()
	} else if !s.await(s.target) {
		return false
	}
	s.depart()
	return true
}

// confer is a meeting in which one worker calls alone while all others wait.
// If that returns an error, the others are left to wait for smash.
func (s *seat) confer(alone func() error) (bool, error) {
	s.target += s.parties + 1
	last := s.tickets.Add(1) == s.target-1
	if last && !s.crowded {
		s.rouse()
	}
	// The same worker leads each time, with its data in its cache, unless it might have no CPU.
	if s.crowded && last || !s.crowded && s.first {
		if !s.await(s.target - 1) {
			return false, nil
		}
		if err := alone(); err != nil {
			return false, err
		}
		s.tickets.Add(1)
		s.open()
	} else if !s.await(s.target) {
		return false, nil
	}
	s.depart()
	return true, nil
}

// open follows the ticket that ends a meeting. Its holder knows first, and would
// always run ahead, so it idles for about as long as the news takes.
func (s *seat) open() {
	s.rouse()
	s.idle(2 * s.lag)
}

// idle passes a random time, of at most so many turns.
func (s *seat) idle(turns int) {
	if turns > 0 {
		cpu.Idle(int(s.random.Uint64() >> 32 * uint64(turns) >> 32))
	}
}

func (s *seat) depart() {
	if s.crowded {
		s.meetings++
		s.departed.Add(1)
	}
}

// await spins, unless some worker still needs a CPU to leave the last meeting.
// So each CPU ends a crowded cycle with a spinning worker, and those start the next together.
func (s *seat) await(target uint64) bool {
	var since time.Time
	for round := 0; ; round++ {
		if !s.crowded || s.departed.Load() >= s.meetings*s.parties {
			for range s.spins {
				if s.tickets.Load() >= target {
					return true
				}
			}
		}
		if s.tickets.Load() >= target {
			return true
		}
		if s.broken.Load() {
			return false
		}
		runtime.Gosched()
		switch {
		case round == 7:
			since = time.Now()
		case round%8 != 7:
		case time.Since(since) > parkAfter:
			return s.park(target)
		default:
			cpu.Yield() // the system may have put a partner on this CPU
		}
	}
}

func (s *seat) park(target uint64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sleepers.Add(1)
	defer s.sleepers.Add(-1)
	for s.tickets.Load() < target && !s.broken.Load() {
		s.wake.Wait()
	}
	return s.tickets.Load() >= target
}
