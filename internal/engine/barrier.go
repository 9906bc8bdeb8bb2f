package engine

// The barrier at which workers meet between cycles.
//
// A race shows only if the threads start within nanoseconds of each other. A
// usual barrier fails at that: the last to arrive knows that it is the last, and
// runs on at once, while the others must first hear the news or even be woken.
//
// Here each CPU has a flag, which counts the meetings that it has come to. (No
// worker is pinned, but there are never more flags than CPUs.) A worker raises
// its own flag and then spins until it has seen all the others raised. So the last
// to arrive must also fetch the others' flags from their caches, which takes about
// as long as they take to fetch its flag.
//
// With more workers than CPUs, spinning would keep a CPU from the very workers
// that are awaited. So workers are dealt into one group for each CPU. The last of
// a group to arrive is its spinner, and does the above for the whole group while
// the rest sleep. On leaving, each worker wakes the next of its group before it
// runs its own actor. Go queues the woken goroutine on the same CPU, and an actor
// may wait for any other without a deadlock.
//
// Some meetings have work to be done while no thread runs, such as recording the
// outcomes. The spinner of the first group does it, and is called the leader. It
// waits for the other flags first, and raises its own only after that action.
//
// The invariant: a group's flag reaches n only after all of its workers have come
// to meeting n. Flags are written and finally read with atomics, so whatever a
// worker did before a meeting happens before whatever any does after it.

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
)

type barrier struct {
	waiters []waiter
	groups  []cpuGroup
	latency int // turns of cpu.Idle in which a store reaches another CPU

	aborted atomic.Bool
	overdue atomic.Bool // the set should end as soon as it can
	// lastMeeting is the meeting at which an overdue set ends, or 0. The workers
	// see overdue at different times, but must all stop at the same meeting.
	lastMeeting atomic.Uint64

	_      cpu.Pad
	parked atomic.Int32 // spinners that have given up spinning
	mu     sync.Mutex   // orders a parking spinner's last look at a flag before the broadcast
	wake   sync.Cond
}

// A cpuGroup is the workers that share one CPU.
type cpuGroup struct {
	_       cpu.Pad
	flag    uint64 // the meetings that all its workers have come to
	scratch uint64 // for delayStores, on the line that the other groups keep reading

	_       cpu.Pad
	members []*waiter
	arrived atomic.Int64
	spinner *waiter
	_       cpu.Pad
}

// A waiter is one worker's handle on a barrier.
type waiter struct {
	*barrier
	group    *cpuGroup
	next     *waiter // in its group, in a ring
	wakeUp   chan struct{}
	meetings uint64
	random   rand.PCG

	longWaits    time.Duration // spent in spinLong
	lastLongSpin time.Time     // when it last waited without yielding
	// whileSpinning, if set, is called over and over during a spin.
	whileSpinning func()
	_             cpu.Pad
}

const (
	// spinsPerRound is how many looks at a flag lie between two looks at the clock.
	spinsPerRound = 4096
	// roundsPerSystemYield keeps system calls a small part of a long wait.
	roundsPerSystemYield = 8
	// parkAfter is how long a spinner yields before it sleeps. Waking a thread takes
	// tens of microseconds, so one that slept much sooner would make the others
	// wait long enough to sleep in their turn.
	parkAfter = 500 * time.Microsecond
	// yieldAfter is how long a spinner may go without runtime.Gosched: about one time
	// slice of the system's. A wait that begins within longSpinInterval of the end
	// of such a wait yields from the start. spinLong gives the reasons.
	yieldAfter       = 4 * time.Millisecond
	longSpinInterval = time.Millisecond
	// The workers of a group never run at once, so they could never race. The groups
	// are dealt anew at one in this many calls of waitAndRun.
	regroupOdds = 8
	// maxRoundTripNs caps a measured round trip, which a busy machine can inflate.
	maxRoundTripNs = 1000
)

func newBarrier(workers, cpus int, roundTripNs float64, seed uint64) *barrier {
	b := &barrier{waiters: make([]waiter, workers), groups: make([]cpuGroup, min(workers, cpus))}
	b.wake.L = &b.mu
	if len(b.groups) > 1 {
		b.latency = cpu.Turns(min(roundTripNs, maxRoundTripNs) / 2)
	}
	for i := range b.waiters {
		w := &b.waiters[i]
		w.barrier = b
		w.wakeUp = make(chan struct{}, 1)
		w.random.Seed(seed, uint64(i))
		b.groups[i%len(b.groups)].add(w)
	}
	return b
}

// add puts a worker at the end of the group's ring.
func (g *cpuGroup) add(w *waiter) {
	if len(g.members) > 0 {
		g.members[len(g.members)-1].next = w
	}
	g.members = append(g.members, w)
	w.group = g
	w.next = g.members[0]
}

func (b *barrier) oversubscribed() bool { return len(b.waiters) > len(b.groups) }

// abort makes every wait fail, now and later, unless it is over already.
func (b *barrier) abort() {
	b.aborted.Store(true)
	b.wakeParked()
	for i := range b.waiters {
		notify(b.waiters[i].wakeUp)
	}
}

func (b *barrier) markOverdue() { b.overdue.Store(true) }

// mustStop reports whether an overdue set ends at the meeting that the worker has
// just left. All workers get the same answer: whoever set lastMeeting did so
// before it came to that meeting, and so before any worker left it.
func (w *waiter) mustStop() bool {
	last := w.lastMeeting.Load()
	return last != 0 && last <= w.meetings
}

// wait returns when all workers have come. It returns false if the barrier is aborted.
func (w *waiter) wait() bool {
	ok, _ := w.waitAndRun(nil)
	return ok
}

// waitAndRun is a wait in which one worker, the leader, calls its action after
// all have come and before any leaves. If the action returns an error, the leader
// gets it, and the others wait until the barrier is aborted.
func (w *waiter) waitAndRun(action func() error) (bool, error) {
	w.meetings++
	if w.overdue.Load() {
		w.lastMeeting.CompareAndSwap(0, w.meetings)
	}
	group := w.group
	isSpinner := !w.oversubscribed() || w.arrive()
	switch {
	case !isSpinner:
		<-w.wakeUp
		if w.aborted.Load() {
			return false, nil
		}
	case action != nil && group == &w.groups[0]:
		if ok, err := w.lead(group, action); !ok {
			return false, err
		}
	default:
		w.raiseFlag(group)
		if !w.awaitOthers(group) {
			return false, nil
		}
	}
	// The leader may have changed w.group and w.next.
	if w.oversubscribed() && w.next != w.group.spinner {
		notify(w.next.wakeUp)
	}
	return true, nil
}

// arrive reports whether the worker is the last of its group, and so its spinner.
func (w *waiter) arrive() bool {
	group := w.group
	size := int64(len(group.members)) // once all have arrived, the leader may change it
	arrived := group.arrived.Add(1)
	if arrived < size {
		return false
	}
	group.arrived.Store(0)
	group.spinner = w
	return true
}

// lead holds back its group's flag, and so all workers, until the action has returned.
func (w *waiter) lead(group *cpuGroup, action func() error) (bool, error) {
	if !w.awaitOthers(group) {
		return false, nil
	}
	if err := action(); err != nil {
		return false, err
	}
	if w.oversubscribed() && w.random.Uint64()%regroupOdds == 0 {
		w.regroup()
	}
	w.raiseFlag(group)
	// The leader has no flag left to fetch, so without a pause it would always leave first.
	w.idleUpTo(2 * w.latency)
	return true, nil
}

// regroup deals the workers out anew, except the spinners, which are spinning
// for their groups. Only the leader may call it.
func (w *waiter) regroup() {
	for i := range w.groups {
		group := &w.groups[i]
		group.members = group.members[:0]
		group.add(group.spinner)
	}
	random := rand.New(&w.random)
	next := random.IntN(len(w.groups))
	for _, i := range random.Perm(len(w.waiters)) {
		other := &w.waiters[i]
		if other != other.group.spinner {
			w.groups[next%len(w.groups)].add(other)
			next++
		}
	}
}

func (w *waiter) raiseFlag(group *cpuGroup) {
	atomic.StoreUint64(&group.flag, w.meetings)
	w.wakeParked()
}

func (w *waiter) flagRaised(group *cpuGroup) bool {
	return atomic.LoadUint64(&group.flag) >= w.meetings
}

// wakeParked misses nobody: a spinner counts itself parked before its last look
// at a flag, and this is called after the flag is raised.
func (b *barrier) wakeParked() {
	if b.parked.Load() != 0 {
		b.mu.Lock()
		b.wake.Broadcast()
		b.mu.Unlock()
	}
}

func (w *waiter) awaitOthers(own *cpuGroup) bool {
	for i := range w.groups {
		other := &w.groups[i]
		if other == own || w.spin(other) {
			continue
		}
		if !w.spinLong(other) {
			return false
		}
	}
	return true
}

// spin watches a group's flag for one round. It uses plain loads, because the race
// detector makes atomic ones a hundred times slower.
//
//go:norace
func (w *waiter) spin(group *cpuGroup) bool {
	for range spinsPerRound {
		if group.flag >= w.meetings {
			return w.flagRaised(group) // the atomic load orders what follows
		}
		if w.whileSpinning != nil {
			w.whileSpinning()
		}
	}
	return false
}

// activeRuns counts the runs in this process.
var activeRuns atomic.Int32

// spinLong waits for a group that is late: first by spinning, then by yielding
// between rounds, and at last asleep. It returns false if the barrier is aborted.
func (w *waiter) spinLong(group *cpuGroup) bool {
	start := time.Now()
	// On a busy machine, a partner's thread may be slow to get a CPU. A yield would
	// bring its goroutine onto this thread, where the two could never race. But a
	// yield is much the quickest way to run a partner that this worker has just
	// unblocked, and other workers or runs may need the CPU.
	hasOwnCPU := !w.oversubscribed() && activeRuns.Load() == 1
	var noYield time.Duration
	if hasOwnCPU && start.Sub(w.lastLongSpin) > longSpinInterval {
		noYield = yieldAfter
	}
	defer func() {
		now := time.Now()
		w.longWaits += now.Sub(start)
		if noYield > 0 {
			w.lastLongSpin = now
		}
	}()
	for round := 1; !w.aborted.Load(); round++ {
		waited := time.Since(start)
		if waited > noYield+parkAfter {
			return w.park(group)
		}
		if waited >= noYield {
			runtime.Gosched()
		}
		if round%roundsPerSystemYield == 0 {
			cpu.Yield()
		}
		if w.spin(group) {
			return true
		}
	}
	return false
}

func (w *waiter) park(group *cpuGroup) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.parked.Add(1)
	defer w.parked.Add(-1)
	for !w.flagRaised(group) && !w.aborted.Load() {
		w.wake.Wait()
	}
	return w.flagRaised(group)
}

// delayStores stores to a line that the other groups have just been reading. See
// StoreDelay for what that does.
//
//go:norace
func (w *waiter) delayStores() { w.group.scratch = w.meetings }

// idleUpTo passes a random time, of at most so many turns of cpu.Idle.
func (w *waiter) idleUpTo(turns int) {
	if turns > 0 {
		cpu.Idle(cpu.Below(&w.random, turns))
	}
}
