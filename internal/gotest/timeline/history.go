package timeline

// The trace says when an operation starts, but not how it ends. The same goroutine's next
// event tells: if that is a wait in the same call, the operation has blocked, and otherwise
// it is complete. So each goroutine has an open operation until then. An operation that
// blocks becomes two steps: its wait, and its completion when the goroutine runs again.

import (
	"cmp"
	"slices"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// A history is a schedule as a list of steps.
type history struct {
	Case
	steps      []*step
	goroutines map[uint32]*goroutine
	objects    map[uint64]*object
	stacks     map[uint32]*stack
	sources    sources
	log        []logEntry

	running *goroutine
	// firstOfInterest is the index of the step with which the test or its last round begins.
	firstOfInterest int
	hasRounds       bool
	lastCancel      *step
	// idle says that the clock last moved because every goroutine was blocked.
	idle bool
}

type goroutine struct {
	protocol.Goroutine
	test string // the name of the test or subtest that it runs, if any
	// start is the line of the user's that started it, or started its nearest ancestor. It may be zero.
	start place
	// outermost is the first of the user's frames that it was seen in. It may be zero.
	outermost  frame
	starter    *step // the go statement, if it is in the history
	last       *step
	open       *step // its latest operation or wait, until that is known to be over
	waker      *step // the step that ended its wait
	wokenBy    wakeCause
	outOfOrder bool    // it has got the turn out of order, and has taken no step since
	panicked   *step   // its latest panic that no other has caused
	held       []*step // the steps that took the locks that it holds
}

// A wakeCause says whether the clock made a goroutine ready.
type wakeCause uint8

const (
	noTimer    wakeCause = iota
	idleTimer            // a timer fired because nothing else could run
	earlyTimer           // a timer fired while a goroutine could run
)

type stepKind uint8

const (
	operation  stepKind = iota // Op is complete
	waiting                    // the goroutine blocks in Op, or in the callee if Op is OpNone
	preemption                 // it loses the turn before Op
	statement                  // text says what happens
)

// A step is something that a timeline may show.
type step struct {
	protocol.Event
	kind  stepKind
	index int // in history.steps
	by    *goroutine
	stack *stack
	place place // zero if the user's code has no part in the step
	text  string

	previous, next *step   // of the same goroutine
	related        []*step // the steps of others that it conflicts with, wakes or is woken by
	readsFrom      *step   // the latest write to its object
	// sequel is the unlock of a lock, or the completion of a wait.
	sequel *step

	cases    []protocol.Event // of a select
	selected int              // the index of the case that ran, or one of the constants below
	reason   string           // the runtime's, for a wait
	blocker  *step            // the step that holds, or is queued for, the lock that a wait needs
	wokenBy  wakeCause
	delay    int64 // the nanoseconds for which a preemption holds up the goroutine
	// pause is the preemption that directly follows an unlock or a go statement.
	pause *step

	outOfOrder bool // it is the first since its goroutine got the turn ahead of another that had waited longer
	hidden     bool // it is only ever shown as part of a fault
	forever    bool // the wait never ends
	racing     bool
	foldedInto *step // the wait whose alike counts this one
	alike      int   // how many more goroutines end in the same wait or loop
}

const (
	defaultCase = -1
	noCaseYet   = -2
)

func readHistory(c Case) *history {
	h := &history{
		Case:       c,
		goroutines: map[uint32]*goroutine{},
		objects:    map[uint64]*object{},
		stacks:     map[uint32]*stack{},
		sources:    sources{},
		log:        parseLog(c.Output),
	}
	for _, event := range keptEvents(c.Trace) {
		h.read(event)
		// What the test does after it has failed would only hide the state that it failed in.
		if c.Kind == Failure && event.Op == protocol.OpFail && h.loggedAt(h.stack(event.Stack)) != nil {
			break
		}
	}
	if h.running != nil && h.running.open != nil && h.running.open.kind == operation {
		h.complete(h.running)
	}
	return h
}

// keptEvents returns the trace's events in order. Where the ring has overwritten some,
// the last step and wait of each goroutine that has been still since then stand in for them.
func keptEvents(trace *protocol.Trace) []protocol.Event {
	if trace.EventCount <= protocol.MaxEvents {
		return trace.Events[:trace.EventCount]
	}
	first, ring := trace.Events[:protocol.EventRing], trace.Events[protocol.EventRing:]
	oldest := trace.EventCount % protocol.EventRing
	var lost []protocol.Event
	for _, record := range trace.Goroutines[:min(trace.GoroutineCount+1, protocol.MaxGoroutines)] {
		for _, event := range []protocol.Event{record.LastStep, record.LastWait} {
			overwritten := event.Time > first[len(first)-1].Time && event.Time <= ring[oldest].Time
			if overwritten && !record.Ended && event.Op != protocol.OpNone {
				lost = append(lost, event)
			}
		}
	}
	slices.SortStableFunc(lost, func(a, b protocol.Event) int { return cmp.Compare(a.Time, b.Time) })
	return slices.Concat(first, lost, ring[oldest:], ring[:oldest])
}

func (h *history) read(event protocol.Event) {
	if event.Goroutine == 0 {
		h.readClockEvent(event)
		return
	}
	g := h.goroutine(event.Goroutine)
	switch event.Op {
	case protocol.OpRun:
		h.running = g
		g.outOfOrder = event.Detail == 1
		h.idle = false
	case protocol.OpCase:
		if g.open != nil {
			g.open.cases = append(g.open.cases, event)
		}
	case protocol.OpSelected:
		if g.open != nil {
			g.open.selected = int(event.Detail)
		}
	case protocol.OpWake:
		h.goroutine(uint32(event.Detail)).waker = g.last
	case protocol.OpWait:
		h.readWait(g, event)
	case protocol.OpPreempt:
		h.complete(g)
		h.readPreemption(g, event)
	case protocol.OpPanic:
		// An operation that panics after its wait, as a send on a closed channel does, is never complete.
		if g.open != nil && g.open.kind == operation {
			h.complete(g)
		}
		g.open = nil
		s := h.add(g, operation, event)
		if s.stack.panics <= 1 {
			g.panicked = s
		}
	default:
		// Package testing marks each parent of a test as failed too.
		if event.Op == protocol.OpFail && g.isIn(h.stack(event.Stack)) && g.open.Op == event.Op {
			return
		}
		h.complete(g)
		g.open = h.add(g, operation, event)
		if event.Op == protocol.OpExit {
			g.Ended = true
			h.complete(g)
		}
	}
}

func (h *history) readClockEvent(event protocol.Event) {
	cause := earlyTimer
	if h.idle {
		cause = idleTimer
	}
	switch event.Op {
	case protocol.OpLeap:
		h.idle = true
	case protocol.OpDelay:
		if h.running != nil && h.running.last != nil {
			h.running.last.delay = event.Detail
		}
	case protocol.OpWake, protocol.OpGo:
		g := h.goroutine(uint32(event.Detail))
		byNetwork := g.blocked() && g.open.reason == networkReason
		if !byNetwork {
			g.wokenBy = cause
		}
	case protocol.OpRound:
		h.hasRounds = true
		h.firstOfInterest = len(h.steps)
	case protocol.OpPhase:
		if protocol.Phase(event.Detail) == protocol.Testing {
			h.firstOfInterest = len(h.steps)
		}
	}
}

// isIn reports whether a goroutine's open operation or wait is part of the same call of the user's as a stack.
func (g *goroutine) isIn(calls *stack) bool {
	return g.open != nil && g.open.stack.callee == calls.callee && slices.Equal(g.open.stack.user, calls.user)
}

func (h *history) readWait(g *goroutine, event protocol.Event) {
	wait := g.open
	switch {
	case !g.isIn(h.stack(event.Stack)):
		h.complete(g)
		wait = h.add(g, waiting, protocol.Event{Stack: event.Stack, Time: event.Time})
	case wait.kind == waiting:
		// It was woken, but another goroutine got there first.
		wait.hidden = true
		cases := wait.cases
		wait = h.add(g, waiting, wait.Event)
		wait.cases = cases
	}
	wait.kind = waiting
	wait.reason = textAt(h.Trace, uint32(event.Detail))
	g.open = wait
	h.block(wait)
}

func (h *history) readPreemption(g *goroutine, event protocol.Event) {
	event.Op = protocol.Op(event.Detail)
	if event.Op == protocol.OpYield {
		return // It gives up the turn by itself.
	}
	before := g.last
	s := h.add(g, preemption, event)
	if s.Op == protocol.OpPause && before != nil && before.place == s.place && !before.hidden {
		before.pause = s
		s.hidden = true
	}
}

func (s *step) selects() bool {
	return s.Op == protocol.OpSelect || s.Op == protocol.OpTrySend || s.Op == protocol.OpTryReceive
}

// forced reports whether a preemption is not the search's choice: a timer is due, or the time slice has ended.
func (s *step) forced() bool { return s.Before == 1 }

// complete ends a goroutine's open operation or wait.
func (h *history) complete(g *goroutine) {
	done := g.open
	if done == nil {
		return
	}
	g.open = nil
	if done.kind == waiting {
		wait := done
		done = h.add(g, operation, wait.Event)
		done.cases = wait.cases
		done.selected = wait.selected
		done.reason = wait.reason
		wait.sequel = done
	}
	h.apply(done)
}

// add appends a step.
func (h *history) add(g *goroutine, kind stepKind, event protocol.Event) *step {
	s := &step{Event: event, kind: kind, index: len(h.steps), by: g, previous: g.last}
	s.setStack(h.stack(event.Stack))
	if s.selects() {
		s.selected = noCaseYet
	}
	if g.last != nil {
		g.last.next = s
		if g.last.kind == preemption && g.last.Op == s.Op {
			g.last.Object = s.Object // The trace has it only now.
		}
	}
	if g.waker != nil {
		relate(g.waker, s)
	}
	if event.Op == protocol.OpGo {
		child := h.goroutine(uint32(event.Detail))
		child.waker = s
		child.starter = s
		if child.Stack == 0 && !s.hidden {
			child.start = s.place // Its record has been overwritten.
		}
	}
	s.wokenBy = g.wokenBy
	s.outOfOrder = g.outOfOrder
	g.outOfOrder = false
	g.waker = nil
	g.wokenBy = noTimer
	g.last = s
	h.steps = append(h.steps, s)
	return s
}

// setStack places a step. One with none of the user's frames, as after `go cancel()`, is where its goroutine was started.
func (s *step) setStack(calls *stack) {
	s.stack = calls
	switch {
	case len(calls.user) > 0:
		s.place = calls.user[0].place
		if !calls.ours {
			s.by.outermost = cmp.Or(s.by.outermost, calls.user[len(calls.user)-1])
		}
	case !calls.ours:
		s.place = s.by.start
	}
	// The go statement says all that there is to say about WaitGroup.Go.
	implied := s.kind == operation && s.Op == protocol.OpGroupAdd && calls.callee == groupGo
	// One call into the standard library may take many steps.
	sameCall := calls.indirect() && s.repeatsLine()
	s.hidden = s.place == place{} || calls.ours || calls.onlyLibrary() || implied || sameCall || s.Op == protocol.OpExit
}

// repeatsLine reports whether an operation directly follows another on the same line.
func (s *step) repeatsLine() bool {
	return s.kind == operation && s.previous != nil && s.previous.kind == operation && s.previous.place == s.place
}

func relate(a, b *step) {
	if a.by != b.by {
		a.related = append(a.related, b)
		b.related = append(b.related, a)
	}
}

func (h *history) goroutine(number uint32) *goroutine {
	if g, ok := h.goroutines[number]; ok {
		return g
	}
	g := &goroutine{Goroutine: h.Trace.Goroutines[number%protocol.MaxGoroutines]}
	if g.Number != number {
		// A later goroutine has taken its place in the trace.
		g.Goroutine = protocol.Goroutine{Number: number, Ended: true}
	}
	if h.Trace.EventCount <= protocol.MaxEvents {
		g.Ended = false // Its event tells when.
	}
	h.goroutines[number] = g
	g.test = textAt(h.Trace, g.Test)
	calls := h.stack(g.Stack)
	switch parent := h.goroutines[g.Parent]; {
	case calls.ours || g.test == h.Test:
	case len(calls.user) > 0:
		g.start = calls.user[0].place
	case parent != nil:
		g.start = parent.start
	}
	return g
}

func (h *history) stack(offset uint32) *stack {
	calls, ok := h.stacks[offset]
	if !ok {
		calls = newStack(parseFrames(textAt(h.Trace, offset)), h.GOROOT)
		h.stacks[offset] = calls
	}
	return calls
}

// insert adds a statement to a goroutine, before one of its steps or, if that is nil, at the end of the history.
func (h *history) insert(g *goroutine, before *step, calls *stack, text string) *step {
	s := &step{kind: statement, index: len(h.steps), by: g, text: text, previous: g.last, next: before}
	s.setStack(calls)
	if before == nil {
		g.last = s
	} else {
		s.index = before.index
		s.previous = before.previous
		before.previous = s
	}
	if s.previous != nil {
		s.previous.next = s
	}
	h.steps = slices.Insert(h.steps, s.index, s)
	for _, later := range h.steps[s.index+1:] {
		later.index++
	}
	return s
}
