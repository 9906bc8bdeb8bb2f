package model

import (
	"errors"
	"math"
	"slices"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// rules say which machine to model, and how.
type rules struct {
	// repeats is how many equal stores a thread's buffer holds. With 0 there are
	// no buffers, which is SC.
	repeats int
	fold    bool      // fold further repeats together; otherwise they wait
	fences  []storeAt // stores to treat as if a fence followed
	// fine is how many states are found move by move, before strides begin.
	fine  node
	plain bool // take no short cuts: the measure that tests hold them to
}

// storeAt names a Store in an actor's code.
type storeAt struct{ actor, pc int }

// A machine makes the moves of a program. A move is one step that other threads
// can tell, and then every step of the same thread that they cannot.
type machine struct {
	*program
	rules
	state
	budget *budget

	folded bool // the last move folded a buffer
	held   bool // some store has had to wait because its buffer held too many repeats
	native bool // some thread has needed the result of a Go function

	tracing       bool
	trace         []event
	privateEvents int
}

// An agent is what moves: a thread, or that thread's store buffer.
type agent int

func (t *thread) agent() agent   { return agent(2 * t.index) }
func (t *thread) flusher() agent { return agent(2*t.index + 1) }
func (a agent) flushes() bool    { return a&1 != 0 }

func (m *machine) threadOf(a agent) *thread { return &m.threads[a>>1] }

// start takes the machine to the cycle's first state.
func (m *machine) start() {
	m.state = state{queued: slices.Clone(m.initialQueued), sharedTouched: true}
	for _, c := range m.classes {
		for i := c.first; i < c.first+c.count; i++ {
			t := thread{class: c, index: i, regs: make([]int64, c.Regs), touched: true}
			t.regs[ir.ID] = int64(i + 1)
			m.threads = append(m.threads, t)
		}
	}
	for i := range m.threads {
		m.advance(&m.threads[i])
	}
	m.commit()
}

// choices returns in how many ways the agent can move.
func (m *machine) choices(a agent) int64 {
	t := m.threadOf(a)
	if a.flushes() {
		return t.flushChoices()
	}
	if !t.active() {
		return 0
	}
	switch in := t.instr(); {
	case in.Op == ir.Load:
		return 1
	case in.Op == ir.Random:
		return int64(min(uint64(t.value(in.B)-t.value(in.A)), math.MaxInt64-1)) + 1
	case in.Op == ir.Store && m.buffers(t):
		waits := !m.fold && m.full(t)
		m.held = m.held || waits
		return ir.Bit(!waits)
	case in.Op.Class() == ir.Sync:
		return m.syncChoices(t)
	default:
		return ir.Bit(len(t.buffer) == 0)
	}
}

// move makes one of the agent's choices.
func (m *machine) move(a agent, choice int64) {
	t := m.threadOf(a)
	m.touch(t)
	m.folded = false
	if a.flushes() {
		m.flush(t, int(choice))
	} else {
		m.perform(t, choice)
	}
	m.advance(t)
}

// advance runs a thread up to its next step that others can tell.
func (m *machine) advance(t *thread) {
	var laps lapCounter
	lastBuffered := -1
	for t.status == running {
		m.budget.work++
		switch in := t.instr(); {
		case in.Op.Class() == ir.Arithmetic:
			m.compute(t, in)
		case in.Op == ir.Jump || in.Op == ir.Branch && in.Cond.Holds(t.value(in.A), t.value(in.B)):
			if in.Target <= t.pc {
				laps.lap(m, t)
			}
			t.pc = in.Target
		case in.Op.HasCell() && !m.inRange(in.Field, t.value(in.Index)):
			m.fail(t)
		case in.Op == ir.Store && m.buffers(t):
			// A loop of stores stops once round, so that its buffer grows by moves.
			if m.plain || t.pc <= lastBuffered || m.full(t) {
				return
			}
			lastBuffered = t.pc
			m.perform(t, 0)
		case in.Op.HasCell() || m.drains(in):
			if in.Op.HasCell() && !t.sites[t.pc].private || len(t.buffer) > 0 && m.drains(in) {
				return
			}
			m.perform(t, 0)
		case in.Op == ir.Random && t.value(in.A) <= t.value(in.B):
			if t.value(in.A) < t.value(in.B) && t.liveness.At(t.pc+1, in.Dst) {
				return
			}
			m.perform(t, 0)
		case in.Op == ir.Fail || in.Op == ir.Random:
			m.fail(t)
		case in.Op == ir.Call && t.liveness.At(t.pc+1, in.Dst):
			t.status, m.native = unknown, true
		case in.Op == ir.Return:
			t.status = done
		default:
			t.pc++
		}
	}
}

func (m *machine) compute(t *thread, in *ir.Instr) {
	v, err := ir.Eval(in.Op, in.Cond, t.value(in.A), t.value(in.B))
	if err != nil {
		m.fail(t)
		return
	}
	t.regs[in.Dst] = v
	t.pc++
}

// cellOf returns the cell of the thread's next instruction, whose index is in range.
func (m *machine) cellOf(t *thread) cell {
	in := t.instr()
	return m.cellAt(in.Field, t.value(in.Index))
}

// perform carries out a thread's next instruction, which chooses, drains or has a cell.
func (m *machine) perform(t *thread, choice int64) {
	in := t.instr()
	e := event{thread: t.index, pc: t.pc, cell: anyCell, a: t.value(in.A), b: t.value(in.B)}
	if in.Op.HasCell() {
		e.cell = m.cellOf(t)
	}
	switch {
	case in.Op.Class() == ir.Sync:
		m.synchronize(t, &e, choice)
		return
	case in.Op == ir.Store && m.buffers(t):
		e.kind, e.says = buffered, primitive.Apply(ir.Store, 0, e.a, 0).Says
		m.buffer(t, entry{cell: e.cell, value: e.a})
	case in.Op == ir.Load:
		access := primitive.Apply(ir.Load, m.load(t, e.cell), 0, 0)
		e.result, e.says, e.onlyReads = access.Result, access.Says, true
	case in.Op.Class() == ir.Access:
		access := primitive.Apply(in.Op, m.read(e.cell), e.a, e.b)
		m.write(e.cell, access.Value)
		e.result = access.Result
		e.says = access.Says
	case in.Op == ir.Random:
		e.result = e.a + choice
	}
	m.finish(t, &e, false)
}

// finish gives an instruction its results, and steps past it.
func (m *machine) finish(t *thread, e *event, ok bool) {
	in := t.instr()
	if in.Op.HasDst() {
		t.regs[in.Dst] = e.result
	}
	if in.Op.HasOK() {
		t.regs[in.OK] = ir.Bit(ok)
	}
	t.pc, t.phase = t.pc+1, 0
	m.record(e)
}

func (m *machine) read(c cell) int64 {
	if i := find(m.memory, c); i < len(m.memory) && m.memory[i].cell == c {
		return m.memory[i].value
	}
	return m.initial[c]
}

func (m *machine) write(c cell, v int64) {
	m.sharedTouched = true
	i := find(m.memory, c)
	differed, differs := i < len(m.memory) && m.memory[i].cell == c, v != m.initial[c]
	switch {
	case differed && differs:
		m.memory[i].value = v
		return
	case differed:
		m.memory = slices.Delete(m.memory, i, i+1)
	case differs:
		m.memory = slices.Insert(m.memory, i, entry{cell: c, value: v})
	default:
		return
	}
	m.budget.work += int64(len(m.memory)-i) >> 4
}

// fail halts the thread at its next instruction. The others go on, as they
// could have before it got there.
func (m *machine) fail(t *thread) {
	t.status = failed
	if m.tracing {
		e := event{kind: fails, thread: t.index, pc: t.pc, cell: anyCell, err: m.failure(t)}
		if in := t.instr(); in.Op.HasCell() && m.inRange(in.Field, t.value(in.Index)) {
			e.cell = m.cellOf(t)
		}
		m.record(&e)
	}
}

// failure says why the thread's next instruction fails.
func (m *machine) failure(t *thread) error {
	switch in := t.instr(); {
	case in.Op == ir.Fail:
		return in.Failure(t.values(in.Args))
	case in.Op == ir.Random:
		return ir.EmptyRange(t.value(in.A), t.value(in.B))
	case !in.Op.HasCell():
		return ir.ErrZeroDivisor
	case !m.inRange(in.Field, t.value(in.Index)):
		return m.Fields[in.Field].BadIndex(t.value(in.Index))
	default:
		return primitive.Misuse(&m.Fields[in.Field], in.Op, t.value(in.Index))
	}
}

func (t *thread) values(operands []ir.Operand) []int64 {
	values := make([]int64, len(operands))
	for i, o := range operands {
		values[i] = t.value(o)
	}
	return values
}

// judge runs the outcome's function on the state, and returns its thread as that ends.
func (m *machine) judge() *thread {
	t := &thread{class: m.outcome, index: -1, regs: make([]int64, m.outcome.Regs)}
	m.advance(t)
	return t
}

// A lapCounter notices, by Brent's method, a loop that advance would never leave.
type lapCounter struct {
	laps   int
	pc     int
	regs   []int64
	memory []entry
}

func (c *lapCounter) lap(m *machine, t *thread) {
	const firstSaved = 8 // most loops end sooner, and then nothing is copied
	switch c.laps++; {
	case m.budget.spent():
		t.status = unknown
	case c.laps > firstSaved && c.repeats(m, t):
		t.status = looping
	case c.laps >= firstSaved && c.laps&(c.laps-1) == 0:
		c.pc, c.regs, c.memory = t.pc, slices.Clone(t.regs), slices.Clone(m.memory)
	}
}

func (c *lapCounter) repeats(m *machine, t *thread) bool {
	if c.pc != t.pc || slices.ContainsFunc(t.liveAt(t.pc), func(r ir.Reg) bool { return c.regs[r] != t.regs[r] }) {
		return false
	}
	m.budget.work += int64(len(c.memory)) >> 2
	return slices.Equal(c.memory, m.memory)
}

var errNative = errors.New("an actor uses the result of a registered Go function, which the model cannot know")
