package timeline

// This file follows the locks, channels and variables through a history. Two steps of
// different goroutines on one object conflict unless both only read. Their order is what
// tells one schedule from another, so each step is related to the conflicting ones next to it.

import (
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// mostRelatedReads is how many of the reads before a write are related to it. The latest say enough.
const mostRelatedReads = 3

// mostAncestors bounds the work on a chain of goroutines in which each starts the next.
const mostAncestors = 8

type object struct {
	lastWrite *step
	reads     []*step // the latest since then, one for each goroutine
	// contested says that two goroutines have made conflicting steps on it.
	contested bool

	holders []*step // the steps that took the lock, or the first call of a Once
	writer  *step   // the wait of a writer that keeps new readers out
	count   int64   // of a WaitGroup
	closed  bool    // the channel is closed, or the context is cancelled
}

func (h *history) object(address uint64) *object {
	o, ok := h.objects[address]
	if !ok {
		o = &object{}
		h.objects[address] = o
	}
	return o
}

// touch relates a step to those that it conflicts with on one object.
func (h *history) touch(s *step, address uint64, writes bool) {
	if address == 0 {
		return
	}
	o := h.object(address)
	related := len(s.related)
	s.readsFrom = o.lastWrite
	if o.lastWrite != nil {
		conflict(o.lastWrite, s)
	}
	if writes {
		for _, read := range o.reads {
			conflict(read, s)
		}
		o.lastWrite = s
		o.reads = o.reads[:0]
	} else {
		o.reads = slices.DeleteFunc(o.reads, func(read *step) bool { return read.by == s.by })
		o.reads = append(o.reads, s)
		o.reads = o.reads[max(len(o.reads)-mostRelatedReads, 0):]
	}
	o.contested = o.contested || len(s.related) > related
}

// conflict relates two steps, unless the earlier is set-up that has to come before the later's goroutine starts.
func conflict(earlier, later *step) {
	starter := later.by.starter
	for range mostAncestors {
		if starter == nil || starter.index < earlier.index {
			break
		}
		if starter.by == earlier.by {
			return
		}
		starter = starter.by.starter
	}
	relate(earlier, later)
}

// apply gives a complete operation its effect.
func (h *history) apply(s *step) {
	switch s.Op {
	case protocol.OpLock, protocol.OpRLock:
		h.acquire(s, s.Object)
	case protocol.OpTryLock, protocol.OpTryRLock:
		if s.Before != s.After {
			h.acquire(s, s.Object)
		} else {
			h.touch(s, s.Object, false)
		}
	case protocol.OpUnlock, protocol.OpRUnlock:
		h.release(s, s.Object)
	case protocol.OpCondWait:
		h.acquire(s, uint64(s.Detail))
	case protocol.OpOnce:
		h.enterOnce(s)
	case protocol.OpGroupAdd:
		h.object(s.Object).count = s.After
		h.touch(s, s.Object, true)
	case protocol.OpExit:
		// The call of Done that WaitGroup.Go makes is no step.
		if add := s.by.addedBy(); add != nil {
			h.object(add.Object).count--
		}
	case protocol.OpCancel:
		h.cancel(s)
	case protocol.OpContextErr:
		if h.object(s.Object).closed {
			s.After = 1
		}
		h.touch(s, s.Object, false)
	case protocol.OpSend, protocol.OpReceive, protocol.OpTrySend, protocol.OpTryReceive, protocol.OpSelect:
		h.communicate(s)
	case protocol.OpClose:
		h.object(s.Object).closed = true
		h.touch(s, s.Object, true)
	case protocol.OpCompareAndSwap:
		h.touch(s, s.Object, s.Before != s.After)
	case protocol.OpLoad, protocol.OpMapRead, protocol.OpLen, protocol.OpGroupWait:
		h.touch(s, s.Object, false)
	default:
		h.touch(s, s.Object, true)
	}
}

const groupGo = "sync.(*WaitGroup).Go"

// addedBy returns the step in which WaitGroup.Go counted a goroutine in, or nil.
func (g *goroutine) addedBy() *step {
	if g.starter == nil || g.starter.stack.callee != groupGo {
		return nil
	}
	add := g.starter.previous
	for add != nil && add.Op != protocol.OpGroupAdd {
		add = add.previous
	}
	return add
}

// block notes that a step has begun to wait.
func (h *history) block(wait *step) {
	if wait.Op == protocol.OpCondWait && wait.reason == condReason {
		h.release(wait, uint64(wait.Detail))
	}
	if wait.Op == protocol.OpGroupWait {
		h.object(wait.Object).count = wait.Before
	}
	if wait.reason == writerReason {
		h.object(wait.Object).writer = wait
	}
	wait.blocker = h.blockerOf(wait)
	if wait.blocker != nil {
		relate(wait.blocker, wait)
	}
	h.touch(wait, wait.Object, false)
	for _, c := range wait.cases {
		h.touch(wait, c.Object, false)
	}
}

// Some of the runtime's reasons for a wait.
const (
	condReason        = "sync.Cond.Wait"
	writerReason      = "sync.RWMutex.Lock" // a writer waits for the readers ahead of it
	networkReason     = "IO wait"
	emptySelectReason = "select (no cases)"
)

// lockAwaited returns the address of the lock or the Once that a wait needs, or 0.
func (s *step) lockAwaited() uint64 {
	switch {
	case s.locks() || s.Op == protocol.OpOnce:
		return s.Object
	case s.Op == protocol.OpCondWait && strings.Contains(s.reason, "Mutex"):
		return uint64(s.Detail)
	}
	return 0
}

// blockerOf returns the step that now keeps a wait from its lock, or nil.
func (h *history) blockerOf(wait *step) *step {
	address := wait.lockAwaited()
	if address == 0 {
		return nil
	}
	lock := h.object(address)
	switch {
	case lock.writer != nil && lock.writer != wait:
		return lock.writer
	case len(lock.holders) == 0:
		return nil
	}
	// Of several readers, the waiting goroutine itself is the one to blame.
	own := slices.IndexFunc(wait.by.held, func(hold *step) bool { return hold.Object == address })
	if own >= 0 {
		return wait.by.held[own]
	}
	return lock.holders[0]
}

func (s *step) locks() bool { return s.Op == protocol.OpLock || s.Op == protocol.OpRLock }

func (s *step) readLocks() bool { return s.Op == protocol.OpRLock || s.Op == protocol.OpTryRLock }

func (h *history) acquire(s *step, address uint64) {
	lock := h.object(address)
	if !s.readLocks() {
		// No earlier hold can stand, even if its unlock is missing from the trace.
		for len(lock.holders) > 0 {
			lock.drop(len(lock.holders) - 1)
		}
		lock.writer = nil
	}
	lock.holders = append(lock.holders, s)
	s.by.held = append(s.by.held, s)
	h.touch(s, address, !s.readLocks())
}

// release ends the goroutine's latest hold on a lock. If it has none, it unlocks for another.
func (h *history) release(s *step, address uint64) {
	lock := h.object(address)
	if len(lock.holders) == 0 {
		return
	}
	index := 0
	for i, hold := range slices.Backward(lock.holders) {
		if hold.by == s.by {
			index = i
			break
		}
	}
	hold := lock.holders[index]
	hold.sequel = s
	lock.drop(index)
}

func (o *object) drop(index int) {
	hold := o.holders[index]
	o.holders = slices.Delete(o.holders, index, index+1)
	hold.by.held = slices.DeleteFunc(hold.by.held, func(other *step) bool { return other == hold })
}

// enterOnce treats the first caller of a Once as its holder: only that call can make others wait.
func (h *history) enterOnce(s *step) {
	once := h.object(s.Object)
	first := len(once.holders) == 0
	if first {
		once.holders = []*step{s}
		s.After = 1
	}
	h.touch(s, s.Object, first)
}

func (h *history) cancel(s *step) {
	context := h.object(s.Object)
	// One call also cancels each of the context's children.
	forChild := s.repeatsLine() && s.previous.Op == protocol.OpCancel
	s.hidden = s.hidden || forChild || context.closed
	h.touch(s, s.Object, !context.closed)
	if !context.closed {
		h.lastCancel = s
	}
	context.closed = true
}

func (h *history) communicate(s *step) {
	if s.Op != protocol.OpSelect {
		h.useChannel(s, s.Event, s.selected >= 0)
		return
	}
	for i, c := range s.cases {
		h.useChannel(s, c, i == s.selected)
	}
}

// useChannel notes a send or a receive, which may only have been tried.
func (h *history) useChannel(s *step, use protocol.Event, done bool) {
	channel := h.object(use.Object)
	if use.Before < 0 && !channel.closed && h.lastCancel != nil {
		// A context closes its channel without a step, so the latest cancellation is the likely cause.
		channel.closed = true
		channel.lastWrite = h.lastCancel
	}
	h.touch(s, use.Object, done && !channel.closed)
}
