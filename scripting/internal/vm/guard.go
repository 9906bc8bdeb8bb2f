package vm

// Channels, selects, conditions and wait groups, for threads that must never block.
//
// The problem. A worker that runs several threads cannot block in one of them, and a Go
// channel for each cycle costs far more than the rest of a short actor. A lock can be one
// word that threads poll. These primitives cannot: a step may touch several words or
// several cells, and two threads that only try an unbuffered channel would never meet.
//
// The idea. Each block of states has a guard, which is a spin lock over all such cells in
// those states. A thread takes it once, and then makes its step in every state of its span
// with plain loads and stores. A thread that needs a partner, or a signal, parks: it adds
// itself to its state's list of waiters. As in Go's runtime, whoever comes later takes it off
// the list, and completes its operation for it.
//
// A guard also counts the times that a step has been made under it. A thread that has to
// wait remembers the count, and only reads it until it changes.
//
// The invariants. Every step that changes a cell is made under its guard, so it is atomic
// and a full barrier, as in the model. No thread waits while it holds a guard. And no two
// waiters of a state could be partners, since the later would have found the earlier.

import (
	"sync/atomic"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A guard protects the guarded cells of one block of states, and their lists of waiters.
type guard struct {
	_       cpu.Pad
	version atomic.Int64 // odd while it is held
	_       cpu.Pad
	parked  [statesPerBlock]*waiter // by state, the one that has waited longest
}

// guardedCalls has a thread's calls that have had to wait. As in a register, the states wrap around.
type guardedCalls struct {
	waiters []waiter
	phases  []primitive.Phase
	// retryFrom is set for the first state of a span that waits. It is the least
	// version of the guard at which another try could succeed.
	retryFrom []int64
}

// A guardedOp is an instruction on guarded cells.
type guardedOp struct {
	in          *instr
	cases       []guardedCase // those of a select, or else the instruction's own operation
	givesUp     bool          // it never waits
	parks       bool          // it joins the list to wait
	mayOnlyRead bool          // it may be answered without the guard
}

// A guardedCase is an operation on one cell.
type guardedCase struct {
	instr
	unbuffered bool

	// Neighbouring states are mostly alike, so the last step is kept.
	lastInput stepInput
	lastMove  primitive.Move
}

// A stepInput is all that the next step of a guardedCase depends on.
type stepInput struct {
	header, a int64
	phase     primitive.Phase
	valid     bool
}

// markGuardedOps prepares the thread's instructions on guarded cells.
func (t *thread) markGuardedOps() {
	for i := range t.code {
		in := &t.code[i]
		if !in.layout.guarded {
			continue
		}
		in.guarded = newGuardedOp(in)
		in.op = inBlock
		if t.guardedCalls.waiters == nil {
			// The spare room keeps other threads' data off their cache lines.
			t.guardedCalls = guardedCalls{
				waiters:   make([]waiter, t.width+cpu.Line/wordSize),
				phases:    make([]primitive.Phase, t.width+cpu.Line),
				retryFrom: make([]int64, t.width+cpu.Line/wordSize),
			}
		}
	}
}

func newGuardedOp(in *instr) *guardedOp {
	operations := []instr{*in}
	if in.selection != nil {
		operations = in.selection.cases
	}
	first := &operations[0]
	g := &guardedOp{
		in:          in,
		givesUp:     first.op == ir.TrySend || first.op == ir.TryRecv,
		parks:       first.op == ir.CondWait,
		mayOnlyRead: len(operations) == 1 && first.layout.primitive.MayOnlyRead(first.op, 0, false),
	}
	in.polls = first.layout.primitive.MethodFor(first.op).Awaits != ""
	for _, operation := range operations {
		field := operation.layout.field
		unbuffered := field.Kind == ir.Chan && field.Capacity == 0
		g.cases = append(g.cases, guardedCase{instr: operation, unbuffered: unbuffered})
		g.parks = g.parks || unbuffered && in.polls
	}
	return g
}

// cellIn returns the case's cell in a state, or nil if its index is out of range.
//
//go:norace
func (c *guardedCase) cellIn(state int) *int64 {
	index := *c.index.of(state)
	if !c.inRange(index) {
		return nil
	}
	return (*int64)(c.layout.cell(index, state))
}

// nextMove returns the case's next step in a state whose cell has a header. It lasts until the next call.
//
//go:norace
func (c *guardedCase) nextMove(state int, header int64, phase primitive.Phase) *primitive.Move {
	input := stepInput{header: header, phase: phase, valid: true}
	if !c.op.Sends() { // what is sent makes no difference to the step
		input.a = *c.a.of(state)
	}
	if input != c.lastInput {
		view := c.layout.view(c.op, header, input.a)
		view.Phase = phase
		view.Used = ir.OpSet(0).With(ir.GroupAdd) // so that a wait group counts its waiters, and notices its reuse
		c.lastInput = input
		c.lastMove = c.layout.primitive.Step(view)
	}
	return &c.lastMove
}

// setResults ends the operation in a state. The position is that of a case, or primitive.NoCase if it gives up.
//
//go:norace
func (g *guardedOp) setResults(state, position int, v int64, ok bool) {
	if g.in.selection == nil {
		g.in.setResults(state, v, ok)
		return
	}
	if !ok {
		v = 0 // a select does not give the result of a send
	}
	g.in.setChoice(state, position, v, ok, primitive.Done)
}

// performGuarded tries an operation in some states of one block, and returns those in which it has ended.
//
//go:norace
func (t *thread) performGuarded(w *worker, g *guardedOp, from int, states stateSet) (done stateSet, err error) {
	guard := &t.guards[from/statesPerBlock]
	retryFrom := t.guardedCalls.retryFrom[t.wrap(from):]
	isRetry := retryFrom[0] != 0
	if g.mayOnlyRead && !isRetry {
		done = g.answerByReading(guard, from, states)
		if done == states {
			return done, nil
		}
	}
	version := guard.version.Load()
	if version&1 != 0 || version < retryFrom[0] || !guard.version.CompareAndSwap(version, version+1) {
		return done, nil
	}
	guard.version.Load() // see fence

	var stepped stateSet
	for rest := states &^ done; rest != 0 && err == nil; rest = rest.rest() {
		var ended bool
		ended, err = t.stepGuarded(w, g, guard, from+rest.first(), isRetry)
		if ended {
			stepped |= 1 << rest.first()
		}
	}
	if stepped != 0 {
		version += 2
	}
	guard.version.Store(version)

	done |= stepped
	retryFrom[0] = 0
	if waiting := states &^ done; waiting != 0 {
		retryFrom[waiting.first()] = version + 2
	}
	return done, err
}

// wrap returns a state's place among the thread's guardedCalls.
func (t *thread) wrap(state int) int { return state & (t.width - 1) }

// awaitsChange reports whether the thread has tried a span that begins at a state, and nothing has happened since.
//
//go:norace
func (t *thread) awaitsChange(state int) bool {
	if state == idle {
		return false
	}
	return t.guards[state/statesPerBlock].version.Load() < t.guardedCalls.retryFrom[t.wrap(state)]
}

// answerByReading ends an operation in those states where it changes nothing. Go makes
// such a call with plain loads, so taking the guard would hide reorderings that Go shows.
//
//go:norace
func (g *guardedOp) answerByReading(guard *guard, from int, states stateSet) (done stateSet) {
	c := &g.cases[0]
	for ; states != 0; states = states.rest() {
		state := from + states.first()
		cell := c.cellIn(state)
		if cell == nil {
			continue
		}
		move := c.nextMove(state, atomic.LoadInt64(cell), 0)
		mayFindWaiter := (c.unbuffered && g.givesUp || c.wakes()) && guard.parked[state%statesPerBlock] != nil
		switch {
		case mayFindWaiter:
			continue
		case move.OnlyReads:
			g.setResults(state, 0, move.Result, move.OK)
		case move.NeedsAnotherThread() && g.givesUp:
			g.setResults(state, primitive.NoCase, 0, false)
		default:
			continue
		}
		done |= 1 << states.first()
	}
	return done
}

func (c *guardedCase) wakes() bool { return c.op == ir.Signal || c.op == ir.Broadcast }

// stepGuarded tries an operation in one state, under its guard, and reports whether the operation has ended.
//
//go:norace
func (t *thread) stepGuarded(w *worker, g *guardedOp, guard *guard, state int, isRetry bool) (ended bool, err error) {
	list := &guard.parked[state%statesPerBlock]
	self := &t.guardedCalls.waiters[t.wrap(state)]
	phase := &t.guardedCalls.phases[t.wrap(state)]
	isParked := isRetry && g.parks
	if isParked && self.op == nil { // another thread has completed it
		return true, nil
	}
	if g.in.unlock != nil {
		return false, t.beginWait(g, list, self, state)
	}

	// Each case that is ready has the same chance of being taken.
	ready, position := 0, 0
	var cell *int64
	var move *primitive.Move
	var partner match
	for i := range g.cases {
		c := &g.cases[i]
		itsCell := c.cellIn(state)
		if itsCell == nil {
			return false, t.failure(g.in, c.layout.field.BadIndex(*c.index.of(state)))
		}
		itsMove := c.nextMove(state, *itsCell, *phase)
		var itsPartner match
		if itsMove.NeedsAnotherThread() {
			if c.unbuffered && !isParked {
				itsPartner = findWaiter(list, state, itsCell, c.partnerOp())
			}
			if itsPartner.link == nil {
				continue
			}
		}
		ready++
		if ready == 1 || w.below(ready) == 0 {
			position, cell, move, partner = i, itsCell, itsMove, itsPartner
		}
	}

	switch {
	case ready == 0 && g.givesUp:
		g.setResults(state, primitive.NoCase, 0, false)
		return true, nil
	case ready == 0:
		if g.parks && !isParked {
			park(list, self, g)
		}
		return false, nil
	case isParked:
		unpark(linkTo(list, self))
	}

	c := &g.cases[position]
	a := *c.a.of(state)
	switch {
	case move.Kind == primitive.Fails:
		return false, t.failure(g.in, primitive.Misuse(c.layout.field, c.op, *c.index.of(state), a))
	case c.wakes():
		wake(list, state, cell, c.op == ir.Broadcast)
	case partner.link != nil && c.op.Sends():
		unpark(partner.link).setResults(state, partner.position, a, true)
		g.setResults(state, position, 1, false)
	case partner.link != nil:
		sender := unpark(partner.link)
		g.setResults(state, position, *sender.cases[partner.position].a.of(state), true)
		sender.setResults(state, partner.position, 1, false)
	default:
		v, ok := c.layout.apply(move, cell, a)
		*phase = move.Phase
		if move.Kind == primitive.Continues {
			return false, nil
		}
		g.setResults(state, position, v, ok)
	}
	return true, nil
}

// partnerOp returns the operation that a waiter must be at to meet this one on an unbuffered channel.
func (c *guardedCase) partnerOp() ir.Op {
	if c.op.Sends() {
		return ir.Recv
	}
	return ir.Send
}

// beginWait begins a wait on a condition, unless that has been done. It joins the
// waiters before it unlocks, so a thread that takes the lock next is sure to find it.
//
//go:norace
func (t *thread) beginWait(g *guardedOp, list **waiter, self *waiter, state int) error {
	if self.op != nil {
		return nil
	}
	if g.cases[0].cellIn(state) == nil {
		return t.failure(g.in, g.in.layout.field.BadIndex(*g.in.index.of(state)))
	}
	park(list, self, g)
	_, err := t.performEach(g.in.unlock, state, state+1)
	return err
}
