package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A machine makes the moves of a program. A move is one step that other threads can
// observe or affect, followed by all the private steps of the same thread (see
// sharing.go). So between moves, each running thread stands at a step that needs a move.
type machine struct {
	*program
	options
	state
	budget *budget
	trace  *trace      // nil unless the machine is replaying a witness
	arm    *arm        // its memory, if that is Arm's, which must see every instruction
	races  *raceSearch // nil unless it looks for races

	// A memory may depart from its model, to keep the states finite. It then sets these.
	refusedMove bool // it has refused some move that the model allows
	inexactMove bool // the last move may be one that the model does not allow

	// deadEnd says that the last move is to be dropped: it has broken a promise
	// (arm.go), or it can lead to no new race (race.go).
	deadEnd bool

	neededNative bool // some thread has needed the result of a Go function

	lastSync syncCache
}

// An agent is something that moves. Each thread has two. One runs its instructions, and
// the other, its memory agent, makes accesses take effect out of turn, as a store buffer does.
type agent int

const agentsPerThread = 2

func (t *thread) agent() agent       { return agent(agentsPerThread * t.index) }
func (t *thread) memoryAgent() agent { return t.agent() + 1 }
func (a agent) isMemory() bool       { return a.kind() != 0 }

// kind is an agent's position among those of its thread.
func (a agent) kind() uint { return uint(a) % agentsPerThread }

func (m *machine) threadOf(a agent) *thread { return &m.threads[uint(a)/agentsPerThread] }

// newMachine returns a machine in the cycle's first state. It records its events if it is given a trace.
func newMachine(p *program, opts options, b *budget, tr *trace) *machine {
	m := &machine{program: p, options: opts, budget: b, trace: tr}
	m.queued = slices.Clone(p.initialQueued)
	m.noteChange()
	if p.sought != nil {
		m.races = &raceSearch{raceCandidates: p.sought, found: map[race]bool{}}
		m.watch = &watch{}
		m.deferSteps = false // any store may be the one to watch
	}
	for _, c := range p.classes {
		for range c.threadCount {
			t := thread{class: c, index: len(m.threads), regs: make([]int64, c.Regs), touched: true}
			t.regs[ir.ID] = int64(t.index + 1)
			m.threads = append(m.threads, t)
		}
	}
	m.memory = opts.newMemory(m)
	for i := range m.threads {
		m.runPrivateSteps(&m.threads[i])
	}
	m.commit()
	return m
}

// An enabledAgent is an agent that can move, and in how many ways it can.
type enabledAgent struct {
	agent
	choices int64
}

// appendEnabled appends the agents that can move, in order.
func (m *machine) appendEnabled(enabled []enabledAgent) []enabledAgent {
	if m.arm != nil && m.urgentFirst {
		if urgent, found := m.arm.appendUrgent(enabled); found {
			return urgent
		}
	}
	for i := range m.threads {
		t := &m.threads[i]
		if n := m.choices(t); n > 0 {
			enabled = append(enabled, enabledAgent{t.agent(), n})
		}
		if !t.pending {
			continue
		}
		if n := m.memory.pendingChoices(t); n > 0 {
			enabled = append(enabled, enabledAgent{t.memoryAgent(), n})
		}
	}
	return enabled
}

// choices returns in how many ways a thread can take its next step.
func (m *machine) choices(t *thread) int64 {
	if t.status != running {
		return 0
	}
	in := t.instr()
	switch {
	case in.Op.Class() == ir.Sync && m.arm != nil:
		return m.syncChoices(t) + int64(len(m.arm.findEarlySyncs(t)))
	case in.Op.Class() == ir.Sync:
		return m.syncChoices(t)
	case in.Op == ir.Random:
		span := uint64(t.value(in.B) - t.value(in.A))
		return int64(min(span, math.MaxInt64-1)) + 1 // no search gets through that many
	case m.races != nil && m.mayChoose(t):
		return 2 * m.memory.choices(t)
	default:
		return m.memory.choices(t)
	}
}

// isDraw reports whether the next move of an enabled agent is a call of lab.random.
func (m *machine) isDraw(a agent) bool { return !a.isMemory() && m.threadOf(a).instr().Op == ir.Random }

// move makes one of an agent's moves. The choice counts from 0.
func (m *machine) move(a agent, choice int64) {
	t := m.threadOf(a)
	m.touch(t)
	m.inexactMove = false
	m.deadEnd = false
	switch {
	case a.isMemory():
		m.memory.completePending(t, choice)
	case t.instr().Op.Class() == ir.Sync:
		m.performSync(t, choice)
	case t.instr().Op == ir.Random:
		m.draw(t, choice)
	case m.races != nil && m.mayChoose(t):
		m.races.chosen = choice%2 == 1
		m.memory.perform(t, choice/2)
	default:
		m.memory.perform(t, choice)
	}
	m.runPrivateSteps(t)
	if m.races != nil && m.watchIsUseless() {
		m.deadEnd = true
	}
}

// runPrivateSteps runs a thread until its next step needs a move, or it stops running.
func (m *machine) runPrivateSteps(t *thread) {
	m.runUntilMove(t)
	if m.arm != nil {
		m.arm.endMove(t)
	}
}

func (m *machine) runUntilMove(t *thread) {
	var loops divergenceCheck
	lastDeferred := -1 // the position of the last access that was left pending here
	for t.status == running {
		m.budget.work++
		in := t.instr()
		if m.arm != nil {
			m.arm.follow(t, in)
		}
		switch in.Op.Class() {
		case ir.Arithmetic:
			m.compute(t, in)
			continue
		case ir.Control:
			m.transferControl(t, in, &loops)
			continue
		case ir.Effect:
			if !isFence(in) {
				needsMove := m.tryEffect(t, in)
				if needsMove {
					return
				}
				continue
			}
		case ir.Access:
			if !m.inRange(in.Field, t.value(in.Index)) {
				m.fail(t)
				return
			}
		case ir.Sync:
			if m.badIndex(t) != nil {
				m.fail(t)
			} else if t.actor == noActor { // the outcome function reads a channel's length
				m.performSync(t, 0)
				continue
			}
			return
		default:
			panic(unknownOp(in))
		}

		// This is an access or a fence, which is the memory's business.
		switch m.memory.visibility(t) {
		case visible:
			return
		case deferred:
			// A loop of such steps stops each time round, or it could go on for ever within one move.
			if !m.deferSteps || t.pc <= lastDeferred {
				return
			}
			lastDeferred = t.pc
		case invisible:
		}
		m.memory.perform(t, 0)
	}
}

func unknownOp(in *ir.Instr) string { return fmt.Sprintf("model: unknown operation %v", in.Op) }

func (m *machine) compute(t *thread, in *ir.Instr) {
	result, err := ir.Eval(in.Op, in.Cond, t.value(in.A), t.value(in.B))
	if err != nil {
		m.fail(t)
		return
	}
	t.regs[in.Dst] = result
	t.pc++
}

func (m *machine) transferControl(t *thread, in *ir.Instr, loops *divergenceCheck) {
	switch in.Op {
	case ir.Branch:
		if !in.Cond.Holds(t.value(in.A), t.value(in.B)) {
			t.pc++
			return
		}
		fallthrough
	case ir.Jump:
		if in.Target <= t.pc {
			loops.jumpBack(m, t)
		}
		t.pc = in.Target
	case ir.Fail:
		m.fail(t)
	case ir.Return:
		t.status = done
	default:
		panic(unknownOp(in))
	}
}

// tryEffect runs an instruction of the class ir.Effect that is no fence, unless it needs a move.
func (m *machine) tryEffect(t *thread, in *ir.Instr) (needsMove bool) {
	switch in.Op {
	case ir.Random:
		low := t.value(in.A)
		high := t.value(in.B)
		switch {
		case low > high:
			m.fail(t)
		case low < high && t.resultIsUsed(t.pc):
			return true
		default:
			m.draw(t, 0)
		}
	case ir.Call: // the function is never called
		if t.resultIsUsed(t.pc) {
			t.status = unknown
			m.neededNative = true
		} else {
			t.pc++
		}
	case ir.Yield, ir.Spin, ir.Sleep: // these only affect timing, and every timing is tried
		t.pc++
	default:
		panic(unknownOp(in))
	}
	return false
}

// draw performs a Random.
func (m *machine) draw(t *thread, choice int64) {
	if m.arm != nil {
		m.arm.drawn(t)
	}
	m.finish(t, effect{result: t.value(t.instr().A) + choice})
}

// cellOf returns the cell of a thread's next instruction, whose index must be in range.
func (m *machine) cellOf(t *thread) cell {
	in := t.instr()
	return m.cellAt(in.Field, t.value(in.Index))
}

// performAtOnce applies a thread's next instruction, an access or a fence, to main memory.
func (m *machine) performAtOnce(t *thread) {
	in := t.instr()
	if in.Op.Class() != ir.Access {
		t.observeFence()
		m.finish(t, effect{})
		return
	}
	c := m.cellOf(t)
	old := m.read(c)
	if m.races != nil {
		wrote := writes(in.Op, old, t.value(in.A))
		carries := m.observeAccess(t, wrote, m.carries(c, valueClock))
		if wrote {
			m.setCarries(c, valueClock, carries)
		}
	}
	if in.Op == ir.Load {
		m.finishLoad(t, old)
		return
	}
	access := primitive.Apply(in.Op, old, t.value(in.A), t.value(in.B))
	m.write(c, access.Value)
	m.finish(t, effect{result: access.Result, words: access.Says})
}

// writes reports whether an access with the operand a writes a cell that holds old.
func writes(op ir.Op, old, a int64) bool { return op != ir.Load && (!op.Compares() || old == a) }

// loadWords are the words for a load in a timeline.
var loadWords = primitive.Apply(ir.Load, 0, 0, 0).Says

// finishLoad ends a load that has read a value.
func (m *machine) finishLoad(t *thread, value int64) {
	m.finish(t, effect{result: value, onlyReads: true, words: loadWords})
}

// finish gives a thread's next instruction its results, and steps past it.
func (m *machine) finish(t *thread, eff effect) {
	if m.races != nil {
		eff.racing = m.races.chosen
		m.races.chosen = false
	}
	if m.trace != nil {
		m.recordStep(t, eff)
	}
	in := t.instr()
	if in.Op.HasDst() {
		t.regs[in.Dst] = eff.result
	}
	if in.Op.HasOK() {
		t.regs[in.OK] = ir.Bit(eff.ok)
	}
	if in.Op == ir.Select {
		taken := cmp.Or(eff.op, in) // it has the number for giving up itself
		t.regs[in.Chosen] = int64(taken.Target)
		t.regs[in.Dst] *= ir.Bit(eff.ok)
	}
	t.pc++
	t.phase = 0
}

// fail halts a thread at its next instruction. The others go on, as they could have
// before it got there, so that one failure hides no other.
func (m *machine) fail(t *thread) {
	t.status = failed
	if m.trace != nil {
		m.recordStep(t, effect{kind: failure, words: m.failureOf(t).Error()})
	}
}

// failureOf says why a thread's next instruction fails.
func (m *machine) failureOf(t *thread) error {
	in := t.instr()
	switch {
	case in.Op == ir.Fail:
		return in.Failure(t.values(in.Args))
	case in.Op == ir.Random:
		return ir.EmptyRange(t.value(in.A), t.value(in.B))
	case in.Op.Class() == ir.Arithmetic:
		_, err := ir.Eval(in.Op, in.Cond, t.value(in.A), t.value(in.B))
		return err
	case in.Op.HasCell() && m.badIndex(t) != nil:
		return m.badIndex(t)
	case in.Op.Class() == ir.Sync:
		op := m.misusedOperation(t)
		return primitive.Misuse(&m.Fields[op.Field], op.Op, t.value(op.Index), t.value(op.A))
	default:
		panic(unknownOp(in))
	}
}

// runOutcome runs the outcome function on the state, and returns its thread as that stops.
func (m *machine) runOutcome() *thread {
	t := &thread{class: m.outcome, index: -1, regs: make([]int64, m.outcome.Regs)}
	m.runUntilMove(t)
	return t
}
