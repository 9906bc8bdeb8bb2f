package engine

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
)

// A barrier lets workers meet, and leave as nearly together as their CPUs allow.
//
// Workers sit on benches, one bench for each CPU. The last of a bench to arrive
// is its delegate: it raises the bench's flag and spins on the others' flags, so
// the last delegate learns that it may go no sooner than the rest do. The other
// workers sleep. Each wakes the next before it runs its own actor, which keeps a
// bench on its CPU and lets an actor wait for any other.
type barrier struct {
	seats   []seat
	benches []bench
	lag     int // turns of cpu.Idle for news to reach another CPU
	broken  atomic.Bool
	hurried atomic.Bool   // the set is overdue
	cut     atomic.Uint64 // the meeting at which all workers learn that

	_        cpu.Pad
	sleepers atomic.Int32 // delegates that have tired of spinning
	mu       sync.Mutex   // orders a sleeper's last look at a flag before the broadcast
	wake     sync.Cond
}

type bench struct {
	_       cpu.Pad
	flag    uint64 // meetings that all its workers have come to
	scratch uint64

	_        cpu.Pad
	seats    []*seat
	arrived  atomic.Int64
	delegate *seat
	_        cpu.Pad
}

// A seat is one worker's place at a barrier.
type seat struct {
	*barrier
	bench     *bench
	next      *seat // on its bench, in a ring
	alarm     chan struct{}
	meetings  uint64
	random    rand.PCG
	waited    time.Duration // in long waits
	stoodFirm time.Time
	// meanwhile, if set, is called over and over while the worker spins.
	meanwhile func()
	_         cpu.Pad
}

const (
	spinsPerYield = 4096
	// Waking a thread takes tens of microseconds. A delegate that slept sooner than
	// this would make the others wait long enough to sleep in their turn.
	parkAfter = 500 * time.Microsecond
	firmFor   = 4 * time.Millisecond // about a time slice of the system's
	// Workers on one bench never run at once, so they change places this often.
	conferencesPerSeating = 8
)

func newBarrier(workers, cpus int, roundTripNs float64, seed uint64) *barrier {
	b := &barrier{seats: make([]seat, workers), benches: make([]bench, min(workers, cpus))}
	b.wake.L = &b.mu
	if len(b.benches) > 1 {
		b.lag = cpu.Turns(min(roundTripNs, 1000) / 2)
	}
	for i := range b.seats {
		s := &b.seats[i]
		s.barrier, s.alarm = b, make(chan struct{}, 1)
		s.random.Seed(seed, uint64(i))
		s.join(&b.benches[i%len(b.benches)])
	}
	return b
}

func (s *seat) join(b *bench) {
	b.seats = append(b.seats, s)
	s.bench, s.next = b, b.seats[0]
	b.seats[max(len(b.seats)-2, 0)].next = s
}

// reseat deals out anew all workers but the delegates, which stay where they spin.
func (s *seat) reseat() {
	random := rand.New(&s.random)
	order := random.Perm(len(s.seats))
	for i := range s.benches {
		b := &s.benches[i]
		b.seats = b.seats[:0]
		b.delegate.join(b)
	}
	at := random.IntN(len(s.benches))
	for _, i := range order {
		if other := &s.seats[i]; other.bench.delegate != other {
			other.join(&s.benches[at%len(s.benches)])
			at++
		}
	}
}

func (b *barrier) crowded() bool { return len(b.seats) > len(b.benches) }

// smash makes every meeting that has to be waited for fail.
func (b *barrier) smash() {
	b.broken.Store(true)
	b.rouse()
	for i := range b.seats {
		b.seats[i].ring()
	}
}

func (b *barrier) hurry() { b.hurried.Store(true) }

// cutShort reports whether the set must end at the meeting just left. All workers get the same answer.
func (s *seat) cutShort() bool {
	cut := s.cut.Load()
	return cut != 0 && cut <= s.meetings
}

func (s *seat) ring() {
	select {
	case s.alarm <- struct{}{}:
	default: // smash has rung already
	}
}

func (b *barrier) rouse() {
	if b.sleepers.Load() != 0 {
		b.mu.Lock()
		b.wake.Broadcast()
		b.mu.Unlock()
	}
}

// meet waits for all workers. It returns false if the barrier is broken.
func (s *seat) meet() bool {
	ok, _ := s.confer(nil)
	return ok
}

// confer is a meeting in which one worker calls alone, if that is not nil, while
// all others wait. If it returns an error, they are left to wait for smash.
func (s *seat) confer(alone func() error) (bool, error) {
	if s.meetings++; s.hurried.Load() {
		s.cut.CompareAndSwap(0, s.meetings)
	}
	b := s.bench
	switch {
	case s.crowded() && !s.arrive():
		<-s.alarm
		if s.broken.Load() {
			return false, nil
		}
	case alone == nil || b != &s.benches[0]:
		atomic.StoreUint64(&b.flag, s.meetings)
		s.rouse()
		if !s.awaitOthers(b) {
			return false, nil
		}
	default:
		if ok, err := s.lead(b, alone); !ok {
			return false, err
		}
	}
	if s.crowded() && s.next != s.bench.delegate {
		s.next.ring()
	}
	return true, nil
}

// arrive reports whether the worker is the last of its bench, and so its delegate.
func (s *seat) arrive() bool {
	b := s.bench
	if size := int64(len(b.seats)); b.arrived.Add(1) < size {
		return false
	}
	b.arrived.Store(0)
	b.delegate = s
	return true
}

// lead holds back its bench's flag until alone has returned.
func (s *seat) lead(b *bench, alone func() error) (bool, error) {
	if !s.awaitOthers(b) {
		return false, nil
	}
	if err := alone(); err != nil {
		return false, err
	}
	if s.crowded() && s.random.Uint64()%conferencesPerSeating == 0 {
		s.reseat()
	}
	atomic.StoreUint64(&b.flag, s.meetings)
	s.rouse()
	s.idle(2 * s.lag) // or it would always be first away
	return true, nil
}

// holdStores makes a store to a line that the others have just been reading. It
// misses the cache, and later stores wait behind it while loads go ahead.
//
//go:norace
func (s *seat) holdStores() { s.bench.scratch = s.meetings }

// idle passes a random time, of at most so many turns.
func (s *seat) idle(turns int) {
	if turns > 0 {
		cpu.Idle(cpu.Below(&s.random, turns))
	}
}

func (s *seat) awaitOthers(own *bench) bool {
	for i := range s.benches {
		if b := &s.benches[i]; b != own && !s.spin(b) && !s.await(b) {
			return false
		}
	}
	return true
}

// spin looks with plain loads, since the race detector makes atomic ones a hundred times slower.
//
//go:norace
func (s *seat) spin(b *bench) bool {
	for range spinsPerYield {
		if b.flag >= s.meetings {
			return s.raised(b) // which orders what follows
		}
		if s.meanwhile != nil {
			s.meanwhile()
		}
	}
	return false
}

func (s *seat) raised(b *bench) bool { return atomic.LoadUint64(&b.flag) >= s.meetings }

// activeRuns counts the runs in this process.
var activeRuns atomic.Int32

// await goes on spinning, more and more politely.
func (s *seat) await(b *bench) bool {
	// On a busy machine a partner's thread may be slow to get a CPU. Giving way to
	// its goroutine would put both on this thread, where they could never race. But
	// giving way is much the quickest for a partner that this one has just unblocked.
	var firm time.Duration
	since := time.Now()
	if !s.crowded() && activeRuns.Load() == 1 && since.Sub(s.stoodFirm) > time.Millisecond {
		firm = firmFor
	}
	defer func() {
		now := time.Now()
		if s.waited += now.Sub(since); firm > 0 {
			s.stoodFirm = now
		}
	}()
	for round := 1; !s.broken.Load(); round++ {
		switch waited := time.Since(since); {
		case waited > firm+parkAfter:
			return s.park(b)
		case waited >= firm:
			runtime.Gosched()
		}
		if round%8 == 0 {
			cpu.Yield()
		}
		if s.spin(b) {
			return true
		}
	}
	return false
}

func (s *seat) park(b *bench) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sleepers.Add(1)
	defer s.sleepers.Add(-1)
	for !s.raised(b) && !s.broken.Load() {
		s.wake.Wait()
	}
	return s.raised(b)
}
